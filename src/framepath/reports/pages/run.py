"""A run's page: how fast, how steady, where the time goes, whether to trust it, and what to do next."""

from collections.abc import Iterator, Sequence

from framepath.actions import Doctor, Experiment, FindCap, Measure, NextStep
from framepath.analysis.names import capitalized, listed, series_name, time_phrase
from framepath.analysis.run.summary import RunSummary
from framepath.analysis.run.tails import Tail
from framepath.findings import Reason, gravest_first
from framepath.findings.culprits import GPU_USER
from framepath.reports.page import Bar, Bars, Fact, FactList, Page, Section, Tile, Tiles
from framepath.reports.pages.causes import (
    cause_sentences,
    gpu_leads,
    gpu_program,
    holder_name,
    trace_caveat,
)
from framepath.reports.pages.glossary import GLOSSARY, MS_KEY, modes_key
from framepath.reports.pages.missing import NOT_DISPLAYED, leading_stages, measured_modes, why_not_run
from framepath.reports.pages.names import because, credit, duration, hardware
from framepath.reports.pages.run_details import run_details
from framepath.reports.pages.run_game import QUEUE, at_rate, game_facts, game_tiles, step_means_ms
from framepath.reports.pages.spikes import freeze_sentence, stacked, tail_place
from framepath.results.modes import GAME, LATENCY_MODES, LOADED, MODES
from framepath.results.records import LOADED_TARGET_MS, Result

BACKENDS = {"d3d12": "Direct3D 12", "vulkan": "Vulkan", "none": "no GPU"}
# Spikes are worth hunting where the slowest 1% are this much slower than the rest.
SPIKE_MS = 0.5
COMMON_REFRESH_HZ = 144
GPU_STAGES = ("submit_start_to_gpu_begin", "gpu_execution")
BEST_CASE = "A game queues frames, and so lags more. Find the frame cap with the least lag."


def run_page(summary: RunSummary, results: Sequence[Result]) -> Page:
    modes = measured_modes(summary)
    steps_ms = {mode: found for mode in modes if (found := _steps_ms(summary, mode))}
    next_step = _next_step(summary)
    facts = [
        *game_facts(summary),
        *_speed(summary),
        *_screen(summary),
        *_steadiness(summary),
        *_longest_step(steps_ms),
        *_spikes(summary),
        *_score(summary),
        *_games(summary, next_step),
    ]
    return Page(
        summary.label.strip() or "PC latency",
        _machine(summary),
        _headline(summary, steps_ms),
        [Tiles(list(_tiles(summary))), FactList(facts, half=True), *_steps(steps_ms)],
        lambda: run_details(summary, results[0]),
        gravest_first(summary.warnings),
        next_step,
        key=f"{modes_key(modes)} {MS_KEY}" if modes else "",
        terms=GLOSSARY,
        names=[summary.label.strip()] if summary.label.strip() else [],
        credit=credit(summary.framepath_version),
    )


def _machine(summary: RunSummary) -> str:
    backend, system = summary.workload.backend, summary.system
    gpu = [] if backend == "none" else [system.gpu]
    window = None if summary.presentation.present_mode else "no window"
    return hardware(system.cpu, *gpu, BACKENDS.get(backend, backend), window)


def _by_mode(summary: RunSummary, stage: str, statistic: str = "p50") -> dict[str, float]:
    values_ms = {mode: summary.stage(mode, stage).statistic_ms(statistic) for mode in measured_modes(summary)}
    return {mode: value_ms for mode, value_ms in values_ms.items() if value_ms is not None}


def _each(values_ms: dict[str, float]) -> str:
    return listed([f"{duration(value_ms)} {MODES[mode].phrase}" for mode, value_ms in values_ms.items()])


def _steps_ms(summary: RunSummary, mode: str) -> dict[str, float]:
    return step_means_ms(summary, mode, leading_stages(summary, mode))


def _steps(steps_ms: dict[str, dict[str, float]]) -> list[Section]:
    bars = [Bar(MODES[mode].name, duration(sum(ms.values())), stacked(ms)) for mode, ms in steps_ms.items()]
    note = "Spikes count in averages, so the steps don't quite add up to the typical time."
    section = Bars(
        bars, shares=True, topic="Steps", title="Where an average frame's time goes", note=note, half=True
    )
    return [section] if bars else []


def _headline(summary: RunSummary, steps_ms: dict[str, dict[str, float]]) -> str:
    if typical_ms := _by_mode(summary, "core_latency"):
        each = _each(typical_ms) + at_rate(summary) * (GAME.key in typical_ms)
        return f"This PC's typical latency, from an input to its finished frame, is {each}."
    if means_ms := {mode: sum(found.values()) for mode, found in steps_ms.items()}:
        return f"The CPU's share of a frame takes {_each(means_ms)}, on average. The GPU's was not measured."
    asked = next((mode for mode in summary.settings.modes if mode in LATENCY_MODES), LATENCY_MODES[0])
    return f"Latency was not measured. {why_not_run(summary, asked)}"


def _tiles(summary: RunSummary) -> Iterator[Tile]:
    slowest_ms = _by_mode(summary, "core_latency", "p99")
    for mode, value_ms in _by_mode(summary, "core_latency").items():
        slowest = f"; 99 in 100 under {duration(slowest_ms[mode])}" if mode in slowest_ms else ""
        yield Tile(f"Latency {MODES[mode].phrase}", duration(value_ms), f"typical{slowest}")
    yield from game_tiles(summary)
    for mode, value_ms in _by_mode(summary, "signal_to_first_display").items():
        note = "typical, at most" if summary.presentation.upper_bound else "typical"
        yield Tile(f"To the screen {MODES[mode].phrase}", duration(value_ms), note)
    score = summary.score
    if score.value is not None:
        known = score.ci_low is not None and score.ci_high is not None
        note = f"95% interval {score.ci_low:.0f} to {score.ci_high:.0f}" if known else "higher is better"
        yield Tile("PC Score", f"{score.value:.0f}", note)


def _speed(summary: RunSummary) -> Iterator[Fact]:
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
    if load_ms := summary.stage(LOADED.key, "gpu_execution").p50_ms:
        text += f" {capitalized(LOADED.phrase)}, {duration(load_ms)} is the load itself."
    yield Fact("Speed", text, essential=summary.game is None)


def _screen(summary: RunSummary) -> Iterator[Fact]:
    if shown_ms := _by_mode(summary, "signal_to_first_display"):
        within = "within" if summary.presentation.upper_bound else "after"
        yield Fact("Screen", f"It reaches the screen {within} {_each(shown_ms)}.{_discarded(summary)}")
    elif summary.presentation.present_mode and measured_modes(summary):
        reason = summary.presentation.reason or NOT_DISPLAYED
        if summary.presentation.session_type == "windows" and not summary.presentation.presentmon_version:
            # PresentMon or its rights were lacking, and the check of the PC says how to get either.
            reason = Reason(reason, Doctor())
        yield Fact("Screen", because("The time to the screen is unknown.", reason), essential=False)


def _discarded(summary: RunSummary) -> str:
    """Of the frames whose fate is known."""
    if not (discarded := summary.presentation.discarded):
        return ""
    share = discarded / (discarded + (summary.presentation.displayed or 0))
    amount = "Under 1%" if share < 0.01 else "Over 99%" if share > 0.99 else f"{share:.0%}"
    return f" {amount} of the frames were discarded for a newer one."


def _steadiness(summary: RunSummary) -> Iterator[Fact]:
    slowest_ms, worst_ms = (_by_mode(summary, "core_latency", statistic) for statistic in ("p99", "max"))
    # The same frames as the details show, which may count from the time that their input was due.
    shown = {mode: tail for mode in worst_ms if (tail := summary.tails[mode].to_show).worst}
    worst_ms |= {mode: tail.worst[0].latency_ms for mode, tail in shown.items()}
    late = any(tail is not summary.tails[mode] for mode, tail in shown.items())
    note = ", counting the wait for a late input" if late else ""
    if slowest_ms.keys() == worst_ms.keys() and worst_ms:
        worst = listed([duration(value_ms) for value_ms in worst_ms.values()])
        yield Fact(
            "Steady", f"99 inputs in 100 took under {_each(slowest_ms)}. The worst took {worst}{note}."
        )
    elif worst_ms:
        yield Fact("Steady", f"The worst frame took {_each(worst_ms)}{note}.")


def _longest_step(steps_ms: dict[str, dict[str, float]]) -> Iterator[Fact]:
    """Of the first mode alone: under load the longest step is the load."""
    for mode, found in list(steps_ms.items())[:1]:
        stage = max(found, key=found.__getitem__)
        when, name = capitalized(MODES[mode].phrase), series_name(stage)
        yield Fact(
            "Steps",
            f"{when}, {'the ' * (stage == QUEUE)}{name} takes longest: {duration(found[stage])} on average.",
        )


def _is_spiky(summary: RunSummary, tail: Tail, mode: str) -> bool:
    """Some wait for the frame before is part of the method, and so are a recorded game's ups and downs."""
    frame_ms = LOADED_TARGET_MS if mode == LOADED.key and tail.cause == "backlog" and not tail.freezes else 0
    if mode == GAME.key and (game := summary.game) and game.fps:
        if game.like and tail.cause in ("backlog", *GPU_STAGES):
            return False
        frame_ms = 1000 / game.fps
    expected_ms = min(max(tail.backlog_excess_ms or 0, 0), frame_ms)
    return (tail.excess_ms or 0) - expected_ms >= SPIKE_MS


def _where(summary: RunSummary, tail: Tail, mode: str) -> str:
    if not (rest := tail.without_freezes):
        return f"the slowest 1% {tail_place(tail, mode)}."
    recurring = (
        f" Apart from that, the slowest 1% {tail_place(rest, mode)}."
        if _is_spiky(summary, rest, mode)
        else ""
    )
    return freeze_sentence(tail) + recurring


def _spikes(summary: RunSummary) -> Iterator[Fact]:
    """Who caused the spikes where the run was traced, and otherwise where they were."""
    causes, modes = summary.causes, measured_modes(summary)
    traced = [mode for mode in modes if causes.status == "ok" and not causes.of_mode(mode).reason]
    blamed = [mode for mode in traced if causes.of_mode(mode).culprits or causes.of_mode(mode).gpu_users]
    for mode in blamed or traced[:1]:
        for position, text in enumerate(cause_sentences(causes.of_mode(mode))):
            opening = "" if position else f"{MODES[mode].name}: "
            yield Fact("Spikes", opening + text, essential=not position)
    if caveat := trace_caveat(causes):
        yield Fact("Spikes", caveat, essential=False)
    if traced:
        return
    tails = {mode: tail for mode in modes if not (tail := summary.tails[mode].to_show).reason}
    spiky = [mode for mode, tail in tails.items() if _is_spiky(summary, tail, mode)]
    for mode in spiky:
        text = f"{capitalized(MODES[mode].phrase)}, {_where(summary, tails[mode], mode)}"
        yield Fact("Spikes", text, essential=mode == spiky[0])
    if tails and not spiky:
        queued = LOADED.key in tails and (tails[LOADED.key].excess_ms or 0) >= SPIKE_MS
        usual = " Under load, some inputs wait for the last frame, as they should." if queued else ""
        yield Fact("Spikes", f"None worth hunting.{usual}", essential=False)
    if summary.settings.trace and causes.reason:
        yield Fact("Spikes", because("Their cause could not be traced.", causes.reason))


def _games(summary: RunSummary, next_step: NextStep) -> Iterator[Fact]:
    if _loaded_alone(summary) and not isinstance(next_step.action, FindCap):
        yield Fact("Games", Reason("They queue frames, and so lag more.", FindCap()), essential=False)


def _loaded_alone(summary: RunSummary) -> bool:
    return LOADED.key in measured_modes(summary) and summary.game is None


def _score(summary: RunSummary) -> Iterator[Fact]:
    score = summary.score
    if score.value is None:
        if summary.settings.modes != (GAME.key,):
            yield Fact("Score", because("None.", score.reason), essential=False)
        return
    known = score.ci_low is not None and score.ci_high is not None
    interval = f" (likely {score.ci_low:.0f} to {score.ci_high:.0f})" if known else ""
    yield Fact("Score", f"{score.value:.0f}{interval}, for comparing results. Higher is better.")


def _next_step(summary: RunSummary) -> NextStep:
    codes, modes = {warning.code for warning in summary.warnings}, measured_modes(summary)
    if not summary.complete:
        return NextStep("Measure again, to the end.", Measure())
    for causes in (summary.causes.of_mode(mode) for mode in modes):
        if gpu_leads(causes) and (program := gpu_program(causes)) and (causes.excess_ms or 0) >= SPIKE_MS:
            return NextStep(f"Start with {program}. {GPU_USER}", Measure({"trace": True}))
        if first := next((one for one in causes.culprits if one.recurs and one.each_ms >= SPIKE_MS), None):
            who = holder_name(first.kind, first.name)
            return NextStep(f"Start with {who}. {first.what_to_try}", Measure({"trace": True}))
    if once := [
        culprit
        for mode in modes
        for culprit in summary.causes.of_mode(mode).culprits
        if culprit.each_ms >= SPIKE_MS
    ]:
        who = holder_name(once[0].kind, once[0].name)
        return NextStep(f"See whether {who} strikes again, since it did so once.", Measure({"trace": True}))
    if codes & {"no_gpu", "software_adapter"}:
        return NextStep("See why no graphics card was used.", Doctor())
    if summary.settings.trace and summary.causes.status != "ok":
        return NextStep("See what tracing needs.", Doctor())
    tails = {mode: summary.tails[mode].to_show for mode in modes}
    traceable = any(
        _is_spiky(summary, tail, mode) and (tail.freezes or tail.cause != "backlog")
        for mode, tail in tails.items()
    )
    if traceable and not summary.settings.trace:
        return NextStep("Find out which program or driver causes the spikes.", Measure({"trace": True}))
    if _loaded_alone(summary):
        return NextStep(BEST_CASE, FindCap())
    if summary.game and summary.game.limited_by != "cpu":
        return NextStep("Find the frame cap with the least lag.", FindCap(like=bool(summary.game.like)))
    return NextStep("To test a setting, let an experiment switch it off and on.", Experiment())
