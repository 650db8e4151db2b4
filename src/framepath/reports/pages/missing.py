"""Why a run lacks a figure."""

from framepath.analysis.run.summary import RunSummary
from framepath.results.modes import LATENCY_MODES, MODES, PERFORMANCE
from framepath.results.stages import CONSECUTIVE, PRESENTATION_STAGES, SCREEN_STAGES, STAGES

NO_GPU = "No GPU was measured."
NOT_DISPLAYED = "No frame was reported as displayed."


def measured_modes(summary: RunSummary) -> list[str]:
    return [mode for mode in LATENCY_MODES if mode in summary.backlog and summary.backlog[mode].signals]


def leading_stages(summary: RunSummary, mode: str) -> list[str]:
    """The consecutive stages up to the first that is missing: past a gap, nothing can be stacked."""
    counts = [summary.stage(mode, stage).count for stage in CONSECUTIVE]
    return list(CONSECUTIVE[: [*counts, 0].index(0)])


def why_not_run(summary: RunSummary, mode: str) -> str:
    measuring = (
        f"measuring {MODES[mode].phrase}" if MODES[mode].latency else f"the {MODES[mode].name.lower()}"
    )
    if mode not in summary.settings.modes:
        return f"The run left out {measuring}."
    if not summary.complete:
        return f"The run stopped before {measuring}."
    if summary.workload.backend == "none":
        return f"The run had no GPU for {measuring}."
    return f"The run has no block for {measuring}."


def why_missing(summary: RunSummary, mode: str, stage: str) -> str:
    """For a stage without a single sample."""
    presentation = summary.presentation
    if mode not in measured_modes(summary):
        return why_not_run(summary, mode)
    if stage in ("presentmon_gpu_busy", "presentmon_gpu_time"):
        used = presentation.source == "presentmon"
        return "PresentMon gave no such figure." if used else "PresentMon did not record this run."
    if stage in PRESENTATION_STAGES and presentation.status != "ok":
        return presentation.reason or "The run has no time to the screen."
    if stage in SCREEN_STAGES and not presentation.displayed:
        return NOT_DISPLAYED
    if {STAGES[stage].start, STAGES[stage].end} & {"gpu_begin", "gpu_end", "gpu_execution_ns"}:
        if summary.workload.backend == "none":
            return NO_GPU
        if not summary.stage(mode, "core_latency").count:
            return summary.clock.reason or "No frame could be placed on the CPU's clock."
    return {
        "run_queue_wait": "The system did not report it; Linux does.",
        "wake_without_backlog": "Every input waited for the frame before.",
        "gpu_end_to_fence_seen": "The GPU always finished before the CPU began to wait.",
    }.get(stage, "Its marks were not recorded.")


def why_no_test(summary: RunSummary) -> str:
    """For a speed test without a single sample."""
    if not any(block.mode == PERFORMANCE.key for block in summary.blocks):
        return why_not_run(summary, PERFORMANCE.key)
    if summary.performance.verified and summary.workload.backend == "none":
        return NO_GPU
    return summary.performance.reason or "Its times were not recorded."
