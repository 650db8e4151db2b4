"""Finds the complexity at which a frame takes the target GPU time."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from framepath.actions import Measure
from framepath.errors import FramepathError
from framepath.results.marks import Floats
from framepath.results.records import (
    LOADED_TARGET_MS,
    MAX_COMPLEXITY,
    Calibration,
    CalibrationStep,
)

TOLERANCE = 0.02
AIM = 0.003
MAX_GROWTH = 8
# Windows resets a GPU whose submission takes 2 s.
MAX_FRAME_MS = 500
NEAR = 0.1
MAX_BRACKETS, MAX_REFINEMENTS, MAX_VERIFICATIONS = 12, 10, 4
# Above this, a whole unit is a fine enough step.
QUARTER_STEPS_BELOW = 256


class Probe(NamedTuple):
    """Each gives the GPU times, in ms, of some frames at a complexity."""

    burst: Callable[[float], Floats]
    at_cadence: Callable[[float], Floats]


class Search:
    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.steps: list[CalibrationStep] = []
        self.steady = True

    def measure(self, phase: Literal["bracket", "refine", "verify"], complexity: float) -> CalibrationStep:
        times_ms = (self.probe.at_cadence if phase == "verify" else self.probe.burst)(complexity)
        times_ms = times_ms[~np.isnan(times_ms)]
        if not len(times_ms):
            raise FramepathError(
                "The GPU's timestamps make no sense, so the load can't be calibrated. "
                "Update the driver, or measure only at idle.",
                Measure({"only": "baseline"}),
            )
        step = CalibrationStep(phase, complexity, float(np.median(times_ms)))
        self.steps.append(step)
        halves_ms = [np.median(half) for half in np.array_split(times_ms, min(2, len(times_ms)))]
        self.steady = float(np.ptp(halves_ms)) <= 2 * TOLERANCE * step.gpu_ms
        return step

    def half_step_ms(self, step: CalibrationStep) -> float:
        # A frame's fixed cost is no part of a step. A clock that was still low flattens a slope, so the
        # steepest counts.
        slopes_ms = [
            (step.gpu_ms - other.gpu_ms) / (step.complexity - other.complexity)
            for other in self.steps
            if other.complexity != step.complexity
        ]
        unit_ms = min(step.gpu_ms / step.complexity, max(slopes_ms, default=math.inf))
        return unit_ms * _grain(step.complexity) / 2

    def within(self, step: CalibrationStep, share: float) -> bool:
        return abs(step.gpu_ms - LOADED_TARGET_MS) <= self.tolerance_ms(step, share)

    def tolerance_ms(self, step: CalibrationStep, share: float) -> float:
        return max(share * LOADED_TARGET_MS, self.half_step_ms(step))

    def conclude(self, step: CalibrationStep, *, reused: bool) -> Calibration:
        status: str = "ok" if self.steady and self.within(step, TOLERANCE) else "unstable"
        if not self.within(step, TOLERANCE) and (reused or _out_of_reach(step)):
            status = "too_slow" if step.gpu_ms > LOADED_TARGET_MS else "too_fast"
        return Calibration(
            status=status,
            complexity=step.complexity,
            verified_ms=step.gpu_ms,
            tolerance_ms=self.tolerance_ms(step, TOLERANCE),
            reused=reused,
            steps=self.steps,
        )


def _grain(complexity: float) -> float:
    return 0.25 if complexity < QUARTER_STEPS_BELOW else 1.0


def _predict(step: CalibrationStep) -> float:
    """From the last step alone: the GPU's clock may have changed since any earlier one.

    A frame has a fixed cost too, so scaling falls short of the target and never overshoots it.
    """
    wanted = step.complexity * min(LOADED_TARGET_MS / step.gpu_ms, MAX_GROWTH)
    grain = _grain(wanted)
    rounded = round(wanted / grain) * grain
    if rounded == step.complexity:
        rounded += math.copysign(grain, LOADED_TARGET_MS - step.gpu_ms)
    return float(min(max(rounded, 1), MAX_COMPLEXITY))


def _out_of_reach(step: CalibrationStep) -> bool:
    return step.complexity == (1 if step.gpu_ms > LOADED_TARGET_MS else MAX_COMPLEXITY)


def calibrate(probe: Probe) -> Calibration:
    search = Search(probe)
    step = search.measure("bracket", 1.0)
    for _ in range(MAX_BRACKETS):
        if search.within(step, NEAR) or _out_of_reach(step):
            break
        step = search.measure("bracket", _predict(step))
    for _ in range(MAX_REFINEMENTS):
        if search.within(step, AIM) or _out_of_reach(step):
            break
        step = search.measure("refine", _predict(step))
    # Only the real cadence shows the clock that the GPU will keep in a block.
    step = search.measure("verify", step.complexity)
    for attempt in range(1, MAX_VERIFICATIONS):
        # A noisy GPU may never meet the aim, so the last attempts stop at the tolerance.
        on_target = search.within(step, AIM if attempt == 1 else TOLERANCE)
        if (on_target and search.steady) or (_out_of_reach(step) and not on_target):
            break
        step = search.measure("verify", step.complexity if on_target else _predict(step))
    return search.conclude(step, reused=False)


def verify_reused(probe: Probe, complexity: float) -> Calibration:
    """The complexity stays whatever it takes: a miss is the change in GPU speed that the user looks for."""
    search = Search(probe)
    # It may come from a far faster GPU, so it is approached as carefully as the target is.
    step = search.measure("bracket", 1.0)
    while step.complexity < complexity:
        following = min(step.complexity * MAX_GROWTH, complexity)
        if step.gpu_ms * following / step.complexity > MAX_FRAME_MS:
            raise FramepathError(
                f"The reused load (complexity {complexity:g}) would take over {MAX_FRAME_MS} ms a frame on "
                "this GPU, which its driver may take for a hang.",
                Measure({"load_from": None}),
            )
        step = search.measure("bracket", following)
    step = search.measure("verify", complexity)
    if not (search.steady and search.within(step, TOLERANCE)):
        step = search.measure("verify", complexity)
    return search.conclude(step, reused=True)
