"""What `run` will do on this machine, what it lacks, and how to get that. JSON keys may only be added."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from framepath.analysis.distribution import percentile
from framepath.analysis.run.clock import describe_clock
from framepath.analysis.run.score import reason_withheld
from framepath.analysis.run.timeline import Timeline, build_timeline
from framepath.errors import CancelledError, FramepathError
from framepath.events import Status, Tell, as_part, tell_nobody
from framepath.measure.messages import Job
from framepath.results.machine import System
from framepath.results.marks import MISSING, NS_PER_MS
from framepath.results.modes import BASELINE
from framepath.results.records import LOADED_TARGET_MS, Result, Settings
from framepath.results.survey import Ability, ListedAdapter, ListedDisplay, ListedMonitor, Survey
from framepath.session.recording import check_recording
from framepath.session.supervisor import call_in_worker, supervise
from framepath.tracing.launch import check_tracing
from framepath.version import __version__

SURVEY = "framepath.measure.survey"
# A real run, so that the forecast comes from the code that `run` uses.
TRIAL = Settings(modes=(BASELINE.key,), blocks=1, signals=50)
CANNOT_MEASURE = "measuring"


class GpuClockFound(Struct, kw_only=True):
    period_ns: float
    valid_bits: int
    method: str | None
    deviation_ms: float | None
    uncertainty_ms: float | None
    offset_ms: float | None


class ScoreForecast(Struct):
    expected: bool
    reason: str | None = None


class Missing(Struct):
    what: str
    message: str


class Diagnosis(Struct, kw_only=True):
    framepath_version: str = __version__
    system: System
    adapters: list[ListedAdapter]
    gpu_clock: GpuClockFound | None
    display: ListedDisplay | None
    monitors: list[ListedMonitor]
    present_mode: str | None
    presentmon_version: str | None
    score: ScoreForecast
    tracing: Ability
    recording: Ability
    missing: list[Missing]

    @property
    def can_measure(self) -> bool:
        return all(item.what != CANNOT_MEASURE for item in self.missing)


def diagnose(tell: Tell = tell_nobody) -> Diagnosis:
    found, trial = _survey_and_try(tell)
    clock, score = None, ScoreForecast(False, "Nothing can be measured.")
    if trial:
        timeline = build_timeline(trial)
        clock, score = _clock(trial, timeline), forecast_score(trial, timeline)
        _learn_from_trial(found, trial, timeline, clock)
    return Diagnosis(
        system=found.system,
        adapters=found.adapters,
        gpu_clock=clock,
        display=found.display,
        monitors=found.monitors,
        present_mode=trial.presentation.present_mode if trial else None,
        presentmon_version=found.presentmon_version,
        score=score,
        tracing=check_tracing(),
        recording=check_recording(),
        missing=[Missing(*item) for item in found.missing.items()],
    )


def _survey_and_try(tell: Tell) -> tuple[Survey, Result | None]:
    """A driver that crashes or hangs is a finding, and the rest is still reported."""
    found = Survey()
    with _noting_failure(found, CANNOT_MEASURE):
        found = call_in_worker(f"{SURVEY}:survey", tell=as_part(tell, "Drivers", 0, 2))
    if CANNOT_MEASURE in found.missing:
        with _noting_failure(found, CANNOT_MEASURE):
            found.system = call_in_worker(f"{SURVEY}:describe_without_drivers")
        return found, None

    def try_run(settings: Settings) -> Result:
        tell_part = as_part(tell, "Trial run", 1, 2)
        # Its notices would repeat the survey's findings.
        return supervise(
            Job(settings), lambda _: None, lambda news: tell_part(news) if isinstance(news, Status) else None
        )

    if found.display and any(adapter.default for adapter in found.adapters):
        with _noting_failure(found, "window"):
            return found, try_run(replace(TRIAL, windowed=True))
    with _noting_failure(found, CANNOT_MEASURE):
        return found, try_run(replace(TRIAL, headless=True))
    found.missing.pop("window", None)
    return found, None


@contextmanager
def _noting_failure(found: Survey, what: str) -> Iterator[None]:
    try:
        yield
    except CancelledError:
        raise
    except FramepathError as error:
        found.missing.setdefault(what, error.message)


def _clock(trial: Result, timeline: Timeline) -> GpuClockFound | None:
    if trial.gpu_clock is None:
        return None
    clock, pairs = describe_clock(trial, timeline), trial.blocks[0].tables["driver_pairs"]
    deviations_ms = pairs["deviation_ns"][pairs["gpu_ticks"] != 0] / NS_PER_MS
    return GpuClockFound(
        period_ns=trial.gpu_clock.period_ns,
        valid_bits=trial.gpu_clock.valid_bits,
        method=clock.method,
        deviation_ms=float(deviations_ms.min()) if len(deviations_ms) else None,
        uncertainty_ms=clock.uncertainty_ms,
        offset_ms=clock.offset_ms,
    )


def forecast_score(trial: Result, timeline: Timeline) -> ScoreForecast:
    reason: str | None = reason_withheld(trial, timeline)
    if not reason and np.all(timeline["gpu_end"] == MISSING):
        reason = "No latency will be measured."
    # Its quickest frames, since a GPU speeds up under load.
    lightest_ms = percentile(timeline.stage_ms("gpu_execution"), 10)
    if not reason and lightest_ms and lightest_ms > LOADED_TARGET_MS:
        reason = f"The lightest frame takes the GPU {lightest_ms:.1f} ms, more than the load's target."
    # msgspec encodes no subclass of str, which a Reason is.
    return ScoreForecast(reason is None, reason and str(reason))


def _learn_from_trial(found: Survey, trial: Result, timeline: Timeline, clock: GpuClockFound | None) -> None:
    if clock and clock.method is None:
        found.missing["clock"] = (
            "The GPU's timestamps make no sense, so latency is missing. Update the driver."
        )
    elif clock and clock.method == "bracketed":
        found.missing["clock"] = (
            f"The driver's clock calibration is absent or wrong, so GPU marks are only known to "
            f"±{clock.uncertainty_ms:.3f} ms. Update the driver."
        )
    if found.display is None:
        return
    presentation = trial.presentation
    timed = bool(np.any(timeline["screen_time"] != MISSING))
    found.display.source = presentation.source if timed else None
    if timed:
        found.missing.pop("screen_time", None)
    elif "window" in found.missing:
        found.missing["window"] += " The forecast is for a run without a window."
    else:
        impossible = (
            f"The times that {presentation.source} gave are impossible. Update the compositor and driver."
        )
        found.missing.setdefault("screen_time", presentation.reason or impossible)
