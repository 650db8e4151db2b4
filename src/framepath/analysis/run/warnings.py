"""Which warnings a run has."""

from collections.abc import Iterator

import numpy as np

from framepath.analysis.distribution import percentile
from framepath.analysis.names import series_name, time_phrase
from framepath.analysis.run.mark_warnings import about_the_clock, about_the_signals
from framepath.analysis.run.performance import failed_tests
from framepath.analysis.run.score import series_by_block
from framepath.analysis.run.timeline import Timeline
from framepath.analysis.run.window_warnings import about_the_window
from framepath.findings import Finding, machine, run
from framepath.results.modes import LOADED
from framepath.results.records import Result
from framepath.results.trace import mean_suspects

MAX_BLOCK_ERROR = 0.01
BUSY_CORES = 0.5
NAMED_SUSPECTS = 3
STEAL_CORES = 0.05
LOADED_TOLERANCE = 0.02
SUSPEND_S = 0.1
CALIBRATION_FAULTS = {
    "unstable": run.calibration_unstable,
    "too_slow": run.calibration_too_slow,
    "too_fast": run.calibration_too_fast,
}


def find_warnings(result: Result, timeline: Timeline) -> list[Finding]:
    return [
        *_about_the_run(result),
        *_about_the_load(result, timeline),
        *about_the_clock(result, timeline),
        *_about_the_machine(result),
        *about_the_window(result, timeline),
        *about_the_signals(result, timeline),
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
    if calibration.status not in ("ok", "skipped"):
        yield CALIBRATION_FAULTS.get(calibration.status, run.calibration_unknown)(calibration)
    medians = (
        percentile(block.stage_ms("gpu_execution"), 50) for block in timeline.of_mode(LOADED.key).by_block()
    )
    worst_ms = max((ms for ms in medians if ms is not None), key=lambda ms: abs(ms - target_ms), default=None)
    tolerance_ms = calibration.tolerance_ms or LOADED_TOLERANCE * target_ms
    if worst_ms is not None and abs(worst_ms - target_ms) > tolerance_ms:
        yield run.loaded_off_target(worst_ms, target_ms)
    if failed := failed_tests(result):
        yield run.wrong_output(failed)


def _about_the_machine(result: Result) -> Iterator[Finding]:
    readings = [block.telemetry for block in result.blocks]
    cores = max((reading.other_cpu_cores or 0 for reading in readings), default=0)
    if cores > BUSY_CORES and not result.settings.background:
        suspects = mean_suspects([block.suspects for block in result.blocks if block.suspects is not None])
        names = [suspect.name for suspect in suspects if suspect.kind == "process"]
        yield machine.busy_machine(cores, names[:NAMED_SUSPECTS])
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
