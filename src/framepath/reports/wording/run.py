"""A run's answer: how fast, how steady, where the time goes, whether to trust it, and what to do next."""

from collections.abc import Iterator

from framepath.analysis.names import (
    MODE_NAMES,
    MODE_PHRASES,
    capitalized,
    series_name,
    time_phrase,
)
from framepath.analysis.run.summary import RunSummary
from framepath.analysis.run.tails import Tail
from framepath.reports.text import printable
from framepath.reports.wording.answer import Answer, Caution, Finding, NextStep, Step, Tile
from framepath.reports.wording.causes import cause_findings, holder_name, trace_caveat
from framepath.reports.wording.cautions import cautions_of
from framepath.reports.wording.details import BACKENDS, leading_stages, measured_modes, why_not_run
from framepath.reports.wording.names import duration, hardware, listed, plain, stage_name
from framepath.results.records import LOADED_TARGET_MS

KEY = (
    "Idle is an almost empty frame; under load is one like a game's at 120 FPS. "
    "1 ms is a thousandth of a second."
)
# Spikes are worth hunting where the slowest 1% are this much slower than the rest.
SPIKE_MS = 0.5
COMMON_REFRESH_HZ = 144
TAIL_CAUSES = {
    "run_queue": "waiting for a free CPU",
    "backlog": "waiting for the frame before",
    "slow_wake": "in a slow wake-up",
}
# A trace sees who held a CPU, and so nothing of these.
UNTRACEABLE = ("backlog", "gpu_execution")
TO_COMPARE = NextStep(
    "To test a setting, measure before and after changing it, and compare the two. Start with:",
    "framepath run --runs 6 -o before",
)


def run_answer(summary: RunSummary) -> Answer:
    modes = measured_modes(summary)
    steps = {mode: found for mode in modes if (found := _steps(summary, mode))}
    findings = [
        *_speed(summary),
        *_screen(summary),
        *_steadiness(summary),
        *_longest_step(summary, steps),
        *spike_findings(summary),
        _score(summary),
    ]
    return Answer(
        title=printable(summary.label.strip()) or "PC latency",
        machine=_machine(summary),
        headline=_headline(summary, steps),
        tiles=list(_tiles(summary)),
        findings=findings,
        steps=steps,
        cautions=_cautions(summary),
        next_step=_next_step(summary),
        key=KEY if modes else "",
        version=printable(summary.framepath_version),
    )


def _cautions(summary: RunSummary) -> list[Caution]:
    """Someone who has asked for a trace is not told to."""
    return [
        caution._replace(next_step="Latency misses that; see Spikes.")
        if caution.code == "late_signals" and summary.settings.trace
        else caution
        for caution in cautions_of(summary.warnings)
    ]


def _machine(summary: RunSummary) -> str:
    backend, system = summary.workload.backend, summary.system
    gpu = [] if backend == "none" else [system.gpu]
    window = None if summary.presentation.present_mode else "no window"
    return hardware(system.cpu, *gpu, BACKENDS.get(backend, backend), window)


def _by_mode(summary: RunSummary, stage: str, statistic: str = "p50") -> dict[str, float]:
    values_ms = {mode: summary.stage(mode, stage).statistic_ms(statistic) for mode in measured_modes(summary)}
    return {mode: value_ms for mode, value_ms in values_ms.items() if value_ms is not None}


def _each(values_ms: dict[str, float]) -> str:
    return listed([f"{duration(value_ms)} {MODE_PHRASES[mode]}" for mode, value_ms in values_ms.items()])


def _steps(summary: RunSummary, mode: str) -> list[Step]:
    stages = leading_stages(summary, mode)
    return [Step(stage, stage_name(stage), summary.stage(mode, stage).mean_ms or 0.0) for stage in stages]


def _headline(summary: RunSummary, steps: dict[str, list[Step]]) -> str:
    if typical_ms := _by_mode(summary, "core_latency"):
        return f"This PC's typical latency, from an input to its finished frame, is {_each(typical_ms)}."
    if steps:
        means_ms = {mode: sum(step.mean_ms for step in found) for mode, found in steps.items()}
        return f"The CPU's share of a frame takes {_each(means_ms)}, on average. The GPU's was not measured."
    return f"Latency was not measured. {plain(why_not_run(summary, 'baseline'))}"


def _tiles(summary: RunSummary) -> Iterator[Tile]:
    slowest_ms = _by_mode(summary, "core_latency", "p99")
    for mode, value_ms in _by_mode(summary, "core_latency").items():
        slowest = f"; 99 in 100 under {duration(slowest_ms[mode])}" if mode in slowest_ms else ""
        yield Tile(f"Latency {MODE_PHRASES[mode]}", duration(value_ms), f"typical{slowest}")
    for mode, value_ms in _by_mode(summary, "signal_to_first_display").items():
        note = "typical, at most" if summary.presentation.upper_bound else "typical"
        yield Tile(f"To the screen {MODE_PHRASES[mode]}", duration(value_ms), note)
    score = summary.score
    if score.value is not None:
        known = score.ci_low is not None and score.ci_high is not None
        note = f"95% interval {score.ci_low:.0f} to {score.ci_high:.0f}" if known else "higher is better"
        yield Tile("PC Score", f"{score.value:.0f}", note)


def _speed(summary: RunSummary) -> Iterator[Finding]:
    typical_ms = _by_mode(summary, "core_latency")
    if not typical_ms:
        return
    known_hz = summary.presentation.refresh_hz
    rate_hz = known_hz if known_hz and known_hz > 0 else COMMON_REFRESH_HZ
    monitor = f"{'The' if rate_hz == known_hz else 'A'} {rate_hz:.0f} Hz monitor"
    mode, value_ms = next(iter(typical_ms.items()))
    refreshes = value_ms * rate_hz / 1000
    share = f"{refreshes:.0%} of" if refreshes < 1 else f"{refreshes:.1f} times"
    latency = time_phrase(mode, "core_latency")
    text = f"{monitor} refreshes every {duration(1000 / rate_hz)}; {latency} is {share} that."
    if "loaded" in typical_ms and (load_ms := summary.stage("loaded", "gpu_execution").p50_ms):
        text += f" Under load, {duration(load_ms)} is the load itself."
    yield Finding("Speed", text)


def _screen(summary: RunSummary) -> Iterator[Finding]:
    if shown_ms := _by_mode(summary, "signal_to_first_display"):
        within = "within" if summary.presentation.upper_bound else "after"
        yield Finding("Screen", f"It reaches the screen {within} {_each(shown_ms)}.")
    elif summary.presentation.present_mode and measured_modes(summary):
        reason = plain(summary.presentation.reason or "No frame was reported as displayed.")
        yield Finding("Screen", f"The time to the screen is unknown. {reason}", essential=False)


def _steadiness(summary: RunSummary) -> Iterator[Finding]:
    slowest_ms, worst_ms = (_by_mode(summary, "core_latency", statistic) for statistic in ("p99", "max"))
    if slowest_ms.keys() == worst_ms.keys() and worst_ms:
        worst = listed([duration(value_ms) for value_ms in worst_ms.values()])
        yield Finding("Steady", f"99 frames in 100 took under {_each(slowest_ms)}. The worst took {worst}.")
    elif worst_ms:
        yield Finding("Steady", f"The worst frame took {_each(worst_ms)}.")


def _longest_step(summary: RunSummary, steps: dict[str, list[Step]]) -> Iterator[Finding]:
    """Of the first mode alone: under load the longest step is the load."""
    for mode, found in list(steps.items())[:1]:
        longest = max(found, key=lambda step: step.mean_ms)
        when, name = capitalized(MODE_PHRASES[mode]), series_name(longest.stage)
        yield Finding("Steps", f"{when}, {name} takes longest: {duration(longest.mean_ms)} on average.")


def _is_spiky(tail: Tail, mode: str) -> bool:
    """Under load, some wait for the frame before is part of the method."""
    queued = mode == "loaded" and tail.cause == "backlog"
    expected_ms = min(tail.backlog_excess_ms or 0, LOADED_TARGET_MS) if queued else 0
    return (tail.excess_ms or 0) - expected_ms >= SPIKE_MS


def _tail_sentence(tail: Tail, mode: str) -> str:
    where = TAIL_CAUSES.get(tail.cause or "") or f"in {series_name(tail.stages[0].stage)}"
    period = f", every {duration(tail.period_ms)}" if tail.period_ms else ""
    return (
        f"{capitalized(MODE_PHRASES[mode])}, the slowest 1% lost {duration(tail.excess_ms or 0)}, "
        f"mostly {where}{period}."
    )


def spike_findings(summary: RunSummary) -> Iterator[Finding]:
    """Who caused the spikes where the run was traced, and otherwise where they were."""
    causes, modes = summary.causes, measured_modes(summary)
    traced = [mode for mode in modes if causes.status == "ok" and not causes.of_mode(mode).reason]
    blamed = [mode for mode in traced if causes.of_mode(mode).culprits]
    for mode in blamed or traced[:1]:
        for position, found in enumerate(cause_findings(causes.of_mode(mode))):
            opening = "" if position else f"{MODE_NAMES[mode]}: "
            yield Finding("Spikes", opening + found.text, essential=not position)
    if caveat := trace_caveat(causes):
        yield Finding("Spikes", caveat, essential=False)
    if traced:
        return
    tails = {mode: tail for mode in modes if not (tail := summary.tails[mode].to_show).reason}
    spiky = [mode for mode, tail in tails.items() if _is_spiky(tail, mode)]
    for mode in spiky:
        yield Finding("Spikes", _tail_sentence(tails[mode], mode), essential=mode == spiky[0])
    if tails and not spiky:
        queued = any((tail.excess_ms or 0) >= SPIKE_MS for tail in tails.values())
        usual = " Under load, some frames queue behind the last, as they should." if queued else ""
        yield Finding("Spikes", f"None worth hunting.{usual}", essential=False)
    if summary.settings.trace and causes.reason:
        yield Finding("Spikes", f"Their cause could not be traced. {plain(causes.reason)}")


def no_score(reason: str | None) -> str:
    if reason and reason.startswith("Components are missing"):
        return "None: it needs a whole run, with the idle, load and speed tests."
    return f"None. {plain(reason or '')}"


def _score(summary: RunSummary) -> Finding:
    score = summary.score
    if score.value is None:
        return Finding("Score", no_score(score.reason), essential=False)
    known = score.ci_low is not None and score.ci_high is not None
    interval = f" (likely {score.ci_low:.0f} to {score.ci_high:.0f})" if known else ""
    return Finding("Score", f"{score.value:.0f}{interval}, for comparing results. Higher is better.")


def _next_step(summary: RunSummary) -> NextStep:
    codes, modes = {warning.code for warning in summary.warnings}, measured_modes(summary)
    if not summary.complete:
        return NextStep("Measure again, to the end.", "framepath run")
    for causes in (summary.causes.of_mode(mode) for mode in modes):
        if causes.culprits and (advice := causes.culprits[0].what_to_try):
            first = causes.culprits[0]
            who = holder_name(first.kind, first.name)
            return NextStep(f"Start with {who}. {printable(advice)}", "framepath run --trace")
    if codes & {"no_gpu", "software_adapter"}:
        return NextStep("See why no graphics card was used.", "framepath doctor")
    if summary.settings.trace and summary.causes.status != "ok":
        return NextStep("See what tracing needs.", "framepath doctor")
    tails = {mode: summary.tails[mode].to_show for mode in modes}
    traceable = any(_is_spiky(tail, mode) and tail.cause not in UNTRACEABLE for mode, tail in tails.items())
    if traceable and not summary.settings.trace:
        return NextStep("Find out which program or driver causes the spikes.", "framepath run --trace")
    return TO_COMPARE
