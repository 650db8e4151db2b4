"""Which warnings a run has."""

from collections.abc import Iterator

import numpy as np

from framepath.analysis.distribution import percentile, samples_needed
from framepath.analysis.names import series_name, time_phrase
from framepath.analysis.run.clock import describe_clock
from framepath.analysis.run.game import about_the_game
from framepath.analysis.run.lateness import find_late_signals
from framepath.analysis.run.performance import failed_tests
from framepath.analysis.run.score import PACED_SHARE, held_by_display_share, series_by_block
from framepath.analysis.run.timeline import Timeline
from framepath.findings import Finding, machine, marks, pacing, run, window
from framepath.results.marks import MISSING, ScreenState, span_ms
from framepath.results.modes import LATENCY_MODES, LOADED, MODES, Mode
from framepath.results.records import Result

MAX_BLOCK_ERROR = 0.01
BUSY_CORES = 0.5
STEAL_CORES = 0.05
LOADED_TOLERANCE = 0.02
SUSPEND_S = 0.1
COARSE_TIMER_MS = 1.0
STALL_MS = 250
GPU_BOUND_SHARE = 0.85
MAX_UNMATCHED_SHARE = 0.02
# Of Core Latency, each at its 99th percentile.
MAX_COPY_WAIT_SHARE = 0.02
CALIBRATION_FAULTS = {
    "unstable": run.calibration_unstable,
    "too_slow": run.calibration_too_slow,
    "too_fast": run.calibration_too_fast,
}


def find_warnings(result: Result, timeline: Timeline) -> list[Finding]:
    return [
        *_about_the_run(result),
        *_about_the_load(result, timeline),
        *about_the_game(result, timeline),
        *_about_the_clock(result, timeline),
        *_about_the_machine(result),
        *_about_the_window(result, timeline),
        *_about_the_signals(result, timeline),
        *_about_agreement(result, timeline),
    ]


def _about_the_run(result: Result) -> Iterator[Finding]:
    if not result.complete:
        yield run.incomplete(len(result.blocks), result.stop_reason)
    if delays_ms := result.settings.inject_ms:
        yield run.injected({series_name(stage): delay_ms for stage, delay_ms in delays_ms.items()})
    if reason := result.workload.no_gpu_reason:
        yield run.no_gpu(reason)
    elif result.workload.profile == "software":
        yield run.software_adapter(result.system.gpu)
    if result.system.wine:
        yield run.wine(result.system.wine)


def _about_the_load(result: Result, timeline: Timeline) -> Iterator[Finding]:
    calibration, target_ms = result.calibration, result.calibration.target_ms
    # The Game mode checks its own load.
    if LOADED.key in result.settings.modes and calibration.status not in ("ok", "skipped"):
        yield CALIBRATION_FAULTS.get(calibration.status, run.calibration_unknown)(calibration)
    medians = (
        percentile(block.stage_ms("gpu_execution"), 50) for block in timeline.of_mode(LOADED.key).by_block()
    )
    worst_ms = max((ms for ms in medians if ms is not None), key=lambda ms: abs(ms - target_ms), default=None)
    tolerance_ms = calibration.tolerance_ms or LOADED_TOLERANCE * target_ms
    if worst_ms is not None and abs(worst_ms - target_ms) > tolerance_ms:
        yield run.loaded_off_target(worst_ms, target_ms)
    # With a GPU time of the user's choosing, the model no longer stands for the game as it ran.
    fps = None if result.settings.gpu_ms else result.settings.like_fps
    gpu_ms = next((block.pacing.gpu_ms for block in result.blocks if block.pacing), None)
    if fps and gpu_ms and (busy_share := fps * gpu_ms / 1000) < GPU_BOUND_SHARE:
        yield pacing.game_not_gpu_bound(busy_share, fps)
    if failed := failed_tests(result):
        yield run.wrong_output(failed)


def _about_the_machine(result: Result) -> Iterator[Finding]:
    readings = [block.telemetry for block in result.blocks]
    cores = max((reading.other_cpu_cores or 0 for reading in readings), default=0)
    if cores > BUSY_CORES and not result.settings.background:
        yield machine.busy_machine(cores)
    if (cores := max((reading.steal_cores or 0 for reading in readings), default=0)) > STEAL_CORES:
        yield machine.steal_time(cores)
    if throttled := [reading.gpu_throttling for reading in readings if reading.gpu_throttling]:
        reasons = sorted({reason for block in throttled for reason in block})
        yield machine.throttling(len(throttled), len(readings), reasons)
    if (seconds := sum(reading.suspended_s or 0 for reading in readings)) > SUSPEND_S:
        yield machine.suspended(seconds)
    if count := sum(bool(reading.other_framepath) for reading in readings):
        yield machine.concurrent_run(count, len(readings))
    if result.system.on_battery:
        yield machine.on_battery()


def _about_agreement(result: Result, timeline: Timeline) -> Iterator[Finding]:
    errors = {}
    for key, blocks in series_by_block(result, timeline).items():
        medians_ms = np.array([percentile(samples, 50) for samples in blocks if len(samples)])
        if len(medians_ms) > 1 and medians_ms.mean() > 0:
            errors[key] = float(medians_ms.std(ddof=1) / np.sqrt(len(medians_ms)) / medians_ms.mean())
    if loose := {key: error for key, error in errors.items() if error > MAX_BLOCK_ERROR}:
        yield run.blocks_disagree({time_phrase(*key.split(".")): error for key, error in loose.items()})


def _about_the_clock(result: Result, timeline: Timeline) -> Iterator[Finding]:
    if result.workload.backend == "none":
        return
    clock = describe_clock(result, timeline)
    if clock.method == "bracketed":
        yield marks.clock_bracketed(clock.uncertainty_ms or 0, clock.offset_ms)
    if clock.method == "per_frame":
        yield marks.clock_per_frame(clock.uncertainty_ms or 0)
    if lost := int((timeline["gpu_end"] == MISSING).sum()):
        yield marks.gpu_marks_missing(lost)


def _about_the_signals(result: Result, timeline: Timeline) -> Iterator[Finding]:
    """Each is given once, for the mode that has it worst."""
    in_order = timeline["out_of_order"] == 0
    if count := int((~in_order).sum()):
        yield marks.marks_out_of_order(count)
    modes = {MODES[key]: signals for key in LATENCY_MODES if len(signals := timeline.of_mode(key))}
    if found := {mode: late for mode, signals in modes.items() if (late := find_late_signals(signals))}:
        mode, late = max(found.items(), key=lambda item: (item[1].period_ms is not None, item[1].share))
        yield marks.late_signals(mode, late.count, late.max_ms, late.period_ms, traced=result.settings.trace)
    shares = {mode: float(signals["backlog"].mean()) for mode, signals in modes.items()}
    if behind := {mode: share for mode, share in shares.items() if share > mode.max_backlog_share}:
        yield marks.backlog(*max(behind.items(), key=lambda item: item[1]))
    if modes and (fewest := min(map(len, modes.values()))) < samples_needed(99):
        yield marks.few_samples(fewest, samples_needed(99))
    lateness_ms = percentile(timeline.stage_ms("generator_wake_lateness"), 50)
    if lateness_ms is not None and lateness_ms > COARSE_TIMER_MS:
        yield marks.coarse_timer(lateness_ms)
    if (stall_ms := max((_stall_ms(*each) for each in modes.items()), default=0)) > STALL_MS:
        yield marks.stall(stall_ms)


def _stall_ms(mode: Mode, signals: Timeline) -> float:
    """A loop with a rate of its own may be slow by design, so there it counts from the typical time."""
    last_ns = np.maximum(signals["submit_start"], signals["fence_seen"])
    took_ms = span_ms(signals["deadline"], last_ns)[signals["out_of_order"] == 0]
    return float(np.nanmax(took_ms, initial=0)) - (mode.has_rate * (percentile(took_ms, 50) or 0))


def _about_the_window(result: Result, timeline: Timeline) -> Iterator[Finding]:
    if count := sum(bool(block.telemetry.occluded) for block in result.blocks):
        yield window.occluded(count, len(result.blocks))
    if count := sum(bool(block.telemetry.lost_focus) for block in result.blocks):
        yield window.lost_focus(count, len(result.blocks))
    if result.presentation.present_mode and len(timeline):
        yield from _about_presenting(result, timeline)
    if result.presentation.status == "ok" and len(timeline):
        yield from _about_screen_time(result, timeline)


def _about_presenting(result: Result, timeline: Timeline) -> Iterator[Finding]:
    waits_ms = {}
    for mode in LATENCY_MODES:
        signals = timeline.of_mode(mode)
        wait_ms = percentile(signals.stage_ms("window_copy_wait"), 99)
        core_ms = percentile(signals.stage_ms("core_latency"), 99)
        if wait_ms and core_ms and wait_ms > MAX_COPY_WAIT_SHARE * core_ms:
            waits_ms[MODES[mode]] = wait_ms
    if waits_ms:
        yield window.window_copy(*max(waits_ms.items(), key=lambda item: item[1]))
    replaced_none = not (timeline["screen_state"] == ScreenState.DISCARDED).any()
    mailbox = result.presentation.present_mode == "mailbox"
    if mailbox and replaced_none and (share := held_by_display_share(result, timeline)) > PACED_SHARE:
        yield window.mailbox_paced(share)
    if result.presentation.cross_gpu:
        yield window.cross_gpu()


def _about_screen_time(result: Result, timeline: Timeline) -> Iterator[Finding]:
    source = result.presentation.source
    refused = timeline["screen_time_refused"] == 1
    if (share := float(refused.mean())) > MAX_UNMATCHED_SHARE:
        count = int(timeline["screen_time_impossible"][timeline["first_of_frame"] == 1].sum())
        yield window.screen_time_impossible(share, count, result.presentation.compositor or source)
    if (share := float(((timeline["screen_state"] == MISSING) & ~refused).mean())) > MAX_UNMATCHED_SHARE:
        yield window.screen_time_unmatched(share, source)
    if source == "presentmon" and result.system.hags:
        yield window.hags_presentmon()
