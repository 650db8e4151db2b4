"""The ready-made experiment that finds the frame cap with the least lag."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np
from msgspec.structs import replace

from framepath.analysis.pacing.choice import KEPT_FPS_SHARE
from framepath.analysis.pacing.summary import RATE, TO_THE_GPU, TO_THE_SCREEN, V_SYNC
from framepath.errors import UsageError
from framepath.events import Tell, tell_nobody
from framepath.measure.plan import SETTLE_QUEUE_S
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.reports.subject import summarize
from framepath.reports.verdict.pacing import MODE_NAMES
from framepath.results.experiment import PACING
from framepath.results.game import (
    CAP_FPS_RANGE,
    CAP_PERCENT_RANGE,
    DEFAULT_FRAMES_IN_FLIGHT,
    MAX_FRAMES_IN_FLIGHT,
)
from framepath.results.modes import GAME
from framepath.results.presentation import Presentation
from framepath.results.reader import PathLike
from framepath.session.experiment.plan import Plan, make_plan
from framepath.session.experiment.run import run_experiment
from framepath.session.experiment.schedule import DURATION_S
from framepath.session.job import make_job
from framepath.session.like import read_model
from framepath.session.options import Options
from framepath.session.window_trial import try_window

# The caps are those that should keep these shares of the frames. None is near 95%, where chance would
# decide whether it may be recommended.
KEPT_SHARES = (0.99, 0.97, 0.9, 0.75)
LIKELY_SHARE = 0.97
# The queue evens out the GPU times of about this many frames.
EVENED_FRAMES = 4
AIMED_ROUNDS = 10
# Starting and calibrating take the rest of a preset's time.
PRESET_SHARE = 0.95
VISIT_RANGE_S = (0.5, 2)


class PacingPlan(Plan, kw_only=True, frozen=True):
    PURPOSE = PACING


def cap_percent(gpu_times_ms: Sequence[float], kept_share: float) -> int:
    """The cap that keeps this share of the frames, as a percentage of the rate that the GPU can hold.

    Under an even load the two are the same. Under an uneven one, a cap also slows the light frames.
    """
    if not gpu_times_ms:
        return round(100 * kept_share)
    times = np.convolve(gpu_times_ms, np.ones(EVENED_FRAMES), "valid")
    times /= times.mean()
    percents = range(CAP_PERCENT_RANGE[0], CAP_PERCENT_RANGE[1] + 1)
    return min(percents, key=lambda percent: abs(1 / np.maximum(times, 100 / percent).mean() - kept_share))


def _sides(
    options: Mapping[str, Any], gpu_times_ms: Sequence[float], window: Presentation
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The first is the reference: a game as it comes, with a full queue."""
    deepest = options.get("frames_in_flight") or MAX_FRAMES_IN_FLIGHT
    usual = {"frames_in_flight": options.get("frames_in_flight") or DEFAULT_FRAMES_IN_FLIGHT}
    for count in range(deepest, 0, -1):
        yield f"{count} in flight", {"frames_in_flight": count}
    caps = [f"{cap_percent(gpu_times_ms, share)}%" for share in KEPT_SHARES]
    caps += [options["fps_cap"]] if options.get("fps_cap") else []
    # Without time to the screen, present modes and the refresh rate can't be judged.
    timed, refresh_hz = window.status == "ok", window.refresh_hz or 0
    rates = [int(LIKELY_SHARE * refresh_hz), round(refresh_hz)] if timed else []
    near_refresh = [str(fps) for fps in rates if CAP_FPS_RANGE[0] <= fps <= CAP_FPS_RANGE[1]]
    for cap in caps + (near_refresh if window.present_mode == V_SYNC else near_refresh[1:]):
        yield f"cap at {cap}", usual | {"fps_cap": cap}
    yield "just in time", usual | {"just_in_time": True}

    free = timed and options.get("present_mode") in (None, "auto")
    for mode in (window.offered_modes or ()) if free else ():
        if mode != window.present_mode:
            yield MODE_NAMES[mode], {"present_mode": mode, "frames_in_flight": deepest}
            for cap in [caps[KEPT_SHARES.index(LIKELY_SHARE)], *(near_refresh if mode == V_SYNC else ())]:
                yield f"{MODE_NAMES[mode]}, cap at {cap}", usual | {"present_mode": mode, "fps_cap": cap}


def plan_pacing(options: Options, duration: str | float | None = None, tell: Tell = tell_nobody) -> Plan:
    """`frames_in_flight` is the game's own, and `fps_cap` is one more cap to try."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if "like" in given:
        given["like"] = read_model(given["like"])
    # Wrong options are refused before a window opens.
    job = make_job(cast(Options, {"only": GAME.key} | given))
    if job.settings.modes != (GAME.key,):
        raise UsageError("pacing measures the Game mode alone. Leave out --only.")
    seconds = Plan(duration=duration).seconds("for") or PRESET_SHARE * DURATION_S[job.settings.preset]
    window = try_window(given, tell)
    sides = dict(_sides(given | {"fps_cap": job.settings.fps_cap}, job.gpu_times_ms, window))
    rounds = given.get("blocks") or AIMED_ROUNDS
    visit_s = float(np.clip(seconds / len(sides) / rounds - SETTLE_QUEUE_S, *VISIT_RANGE_S))
    common = {
        name: value
        for name, value in given.items()
        if name not in ("frames_in_flight", "fps_cap", "just_in_time")
    }
    plan = make_plan(
        PacingPlan(),
        sides={name: {"options": its_options} for name, its_options in sides.items()},
        options={"signals": int(visit_s * SIGNALS_PER_S)} | common,
        duration=seconds,
        # So that each side's own advice calls the same loss of frames small as the recommendation does.
        threshold=f"{1 - KEPT_FPS_SHARE:.0%}",
    )
    return replace(plan, metrics=[(TO_THE_SCREEN if window.status == "ok" else TO_THE_GPU).key, RATE.key])


def pacing(
    output: PathLike | None = None,
    *,
    duration: str | float | None = None,
    force: bool = False,
    progress: Tell = tell_nobody,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Measures, as `framepath pacing` does, and gives what its `--json` prints.

    `duration` is `--for`. With no `output`, nothing is kept.
    """
    plan = plan_pacing(options, duration, progress)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch if output is None else output)
        run_experiment(plan, path, progress, force=force)
        return summarize(path)
