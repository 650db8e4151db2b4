"""The details of a run, in the analysis's own terms: for --full, and below the HTML report's first screen."""

from framepath.analysis.distribution import Distribution
from framepath.analysis.run.score import Score
from framepath.analysis.run.summary import RunSummary
from framepath.analysis.run.tails import Tail, WorstFrame
from framepath.reports.text import ms
from framepath.results.modes import LATENCY_MODES
from framepath.results.stages import CONSECUTIVE, PRESENTATION_STAGES, SCREEN_STAGES, STAGES

NO_GPU = "No GPU was measured."
HEADLINES = {"core_latency": "Core Latency", "signal_to_first_display": "Signal to first display"}
BACKENDS = {"d3d12": "Direct3D 12", "vulkan": "Vulkan", "none": "no GPU"}
SPANS = {
    "signal_to_submit_start": " to reach submit_start",
    "deadline_to_submit_start": " from the deadline to submit_start",
    "deadline_to_gpu_end": ", counted from the deadline",
}
CAUSES = {
    "run_queue": "The consumer waited for a CPU.",
    "backlog": "They waited for the previous frame.",
    "slow_wake": "The consumer woke slowly, without waiting for a CPU.",
}


def measured_modes(summary: RunSummary) -> list[str]:
    return [mode for mode in LATENCY_MODES if summary.backlog[mode].signals]


def leading_stages(summary: RunSummary, mode: str) -> list[str]:
    """The consecutive stages up to the first that is missing: past a gap, nothing can be stacked."""
    counts = [summary.latency_path[mode][stage].count for stage in CONSECUTIVE]
    return list(CONSECUTIVE[: [*counts, 0].index(0)])


def setup(summary: RunSummary) -> str:
    workload, present_mode = summary.workload, summary.presentation.present_mode
    parts = [
        summary.system.cpu,
        summary.system.gpu if workload.backend != "none" else None,
        BACKENDS.get(workload.backend, workload.backend),
        f"present mode {present_mode}" if present_mode else "headless",
        f"preset {summary.settings.preset}",
    ]
    return ", ".join(part for part in parts if part)


def score_interval(score: Score) -> str:
    if score.ci_low is None:
        return "too few blocks for an interval"
    return f"95% interval {score.ci_low:.0f} to {score.ci_high:.0f} within this run"


def why_not_run(summary: RunSummary, mode: str) -> str:
    if mode not in summary.settings.modes:
        return f"{mode.title()} was left out of the run."
    if not summary.complete:
        return f"The run stopped before {mode.title()}."
    if summary.workload.backend == "none":
        return f"{mode.title()} needs a GPU."
    return f"The run has no {mode.title()} block."


def why_missing(summary: RunSummary, mode: str, stage: str) -> str:
    """For a stage without a single sample."""
    presentation = summary.presentation
    if mode not in measured_modes(summary):
        return why_not_run(summary, mode)
    if stage.startswith("presentmon_"):
        used = presentation.source == "presentmon"
        return "PresentMon gave no such figure." if used else "PresentMon did not record this run."
    if stage in PRESENTATION_STAGES and presentation.status != "ok":
        return str(presentation.reason or "The run has no ScreenTime.")
    if stage in SCREEN_STAGES and not presentation.displayed:
        return "No frame was reported as displayed."
    if any(mark and mark.startswith("gpu_") for mark in (STAGES[stage].start, STAGES[stage].end)):
        if summary.workload.backend == "none":
            return NO_GPU
        if not summary.latency_path[mode]["core_latency"].count:
            return str(summary.clock.reason or "No frame could be placed on the CPU's clock.")
    return {
        "run_queue_wait": "The system did not report it; Linux does.",
        "wake_without_backlog": "Every signal waited for the previous frame.",
        "gpu_end_to_fence_seen": "The GPU always finished before the consumer began to wait.",
    }.get(stage, "Its marks were not recorded.")


def why_missing_throughout(summary: RunSummary, stage: str) -> str | None:
    """None if any mode has the stage."""
    if not (modes := measured_modes(summary)):
        return "The run has no Baseline or Loaded block."
    if any(summary.stage(mode, stage).count for mode in modes):
        return None
    return " ".join(dict.fromkeys(why_missing(summary, mode, stage) for mode in modes))


def why_no_test(summary: RunSummary) -> str:
    """For a Performance test without a single sample."""
    if not any(block.mode == "performance" for block in summary.blocks):
        return why_not_run(summary, "performance")
    performance = summary.performance
    if performance.verified and summary.workload.backend == "none":
        return NO_GPU
    return str(performance.reason or "Its times were not recorded.")


def calibration_sentence(summary: RunSummary) -> str:
    calibration = summary.calibration
    if calibration.status == "skipped" or calibration.complexity is None:
        return "Not calibrated."
    origin = "Reused complexity" if calibration.reused else "Complexity"
    verified_ms = calibration.verified_ms
    took = "was not verified" if verified_ms is None else f"took {ms(verified_ms)} ms"
    return (
        f"{origin} {calibration.complexity:g} {took} (target {ms(calibration.target_ms)}): "
        f"{calibration.status}."
    )


def clock_sentence(summary: RunSummary) -> str:
    clock = summary.clock
    if clock.method is None:
        return NO_GPU if summary.workload.backend == "none" else str(clock.reason)
    failures = clock.causality_failures
    checked = f"{failures} frames broke causality" if failures else "no frame broke causality"
    return f"GPU marks within {clock.uncertainty_ms:.4f} ms ({clock.method}); {checked}."


def screen_sentence(summary: RunSummary) -> str:
    shown = summary.presentation
    if shown.status != "ok":
        return str(shown.reason or "The run has no ScreenTime.")
    refresh = f" at {shown.refresh_hz:.5g} Hz" if shown.refresh_hz else ""
    bound = " Its times are upper bounds." if shown.upper_bound else ""
    return (
        f"{shown.source}{refresh}: {shown.displayed} frames displayed, {shown.discarded} discarded, "
        f"{shown.unmatched} unknown.{bound}"
    )


def tail_sentences(tails: Tail) -> str:
    if tails.reason:
        return str(tails.reason)
    if tails.cause is None:
        return "The slowest 1% were no slower than the rest."
    top = tails.stages[0]
    span = SPANS.get(tails.span, "")
    run_queue_ms, period_ms = tails.run_queue_excess_ms, tails.period_ms
    run_queue = "unknown" if run_queue_ms is None else f"{run_queue_ms:+z.3f} ms"
    sentences = (
        f"The slowest 1% took {ms(tails.excess_ms)} ms longer than the rest{span}; "
        f"{top.stage} took {ms(top.excess_ms)} ms longer.",
        CAUSES.get(tails.cause),
        f"Backlog {tails.backlog_share:.0%}, run-queue wait {run_queue}.",
        None if period_ms is None else f"Spikes recur every {period_ms:.0f} ms.",
    )
    return " ".join(sentence for sentence in sentences if sentence)


def furthest_above_median(frame: WorstFrame, path: dict[str, Distribution]) -> tuple[str, float]:
    """The stage that made one of the worst frames slow, which need not be its longest."""
    excesses_ms = {
        stage: value_ms - ((path[stage].p50_ms or 0) if stage in path else 0)
        for stage, value_ms in frame.stages_ms.items()
    }
    return max(excesses_ms.items(), key=lambda item: item[1])


def frame_note(frame: WorstFrame) -> str:
    """What else is known about one of the worst frames."""
    run_queue_ms = frame.run_queue_ms
    notes = [
        None if frame.consumer_cpu is None else f"CPU {frame.consumer_cpu}",
        "backlog" if frame.backlog else None,
        f"queued {ms(run_queue_ms)}" if run_queue_ms and run_queue_ms > frame.latency_ms / 20 else None,
    ]
    return ", ".join(note for note in notes if note)
