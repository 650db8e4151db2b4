"""Lasting changes of level in a sequence of numbers, told from outliers and from drift.

Optimal partitioning proposes places. Each must then earn its keep against a model without it, the weakest
going first. Both stages take the noise as Student's t, so that no single value can weigh much.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from framepath.results.marks import Floats

MIN_LEVEL_POINTS = 3
MIN_POINTS = 8
T_DEGREES = 4
# Evidence and costs are natural logarithms of likelihood. benchmarks/history.py gives the rates that follow.
PROPOSAL_COST = 3.5
MAX_POINT_COST = 4.0
FAR_SHARE = 0.1
EVIDENCE = 7.5
"""What a step needs in a history of up to `USUAL_POINTS`. A longer one has more places to be wrong in."""
USUAL_POINTS = 100
BRIEF_DOUBT = 2.0
"""What a level of the fewest points needs besides, since outliers sometimes come together."""
SLOPE_EVIDENCE = 4.0
# Sizes are in units of the noise.
LEAST_STEP = 1.5
STEEP = 2.0
"""Drift over `REACH` points."""
ODD = 6.0
# A step is judged on this many points either side, over which drift is nearly straight.
REACH = 40
MAX_PROPOSED_LEVELS = 500
FIT_ROUNDS = 8
CLIP = 3.3
# The noise is taken as 44% more in a history of 8 points, and 1% more in one of 100.
SHORT_POINTS = 10
KEPT_SHARE = 0.8
# The mean of the smallest 80% of the distances between two normal values, in standard deviations.
KEPT_MEAN = 0.79
# Student's t of a rank correlation with time.
DRIFT_T = 5.0


class Shift(NamedTuple):
    place: int
    """Of the first value at the new level."""
    before: float
    after: float


class Slope(NamedTuple):
    first: int
    last: int
    before: float
    after: float


class Course(NamedTuple):
    shifts: list[Shift]
    slopes: list[Slope]
    odd: dict[int, float]
    """Values far from their neighbours, by place, each with the neighbours' level."""


def find_course(values: Floats, least_noise: float = 0, doubt: float = 0) -> Course:
    """`least_noise` is in the values' unit. `doubt` is the further evidence that a step needs."""
    if len(values) < MIN_POINTS:
        return Course([], [], {})
    # Noise grows with the level, so ratios are judged where there are any.
    in_logs = bool(values.min() > 0)
    scaled = np.log(values) if in_logs else values
    noise = max(_whole_noise(scaled), least_noise / (float(np.median(values)) if in_logs else 1), 1e-9)
    # A short history knows its noise poorly.
    noise *= 1 + SHORT_POINTS / len(values) ** 1.5
    scaled = scaled / noise

    def own(level: float) -> float:
        return float(np.exp(level * noise) if in_logs else level * noise)

    needed = EVIDENCE + doubt + max(float(np.log(len(values) / USUAL_POINTS)), 0)
    shifts = _confirmed(scaled, _proposed(scaled), needed)
    levels = list(pairwise([0, *(shift.place for shift in shifts), len(values)]))
    slopes = [slope for start, end in levels if (slope := _slope(scaled[start:end], start))]
    odd = {start + at: own(level) for start, end in levels for at, level in _odd(scaled[start:end]).items()}
    return Course(
        [Shift(place, own(before), own(after)) for place, before, after in shifts],
        [Slope(first, last, own(before), own(after)) for first, last, before, after in slopes],
        odd,
    )


def _noise(values: Floats) -> float:
    """From the distances between near neighbours, few of which span a step or an outlier."""
    distances = np.sort(np.abs(np.concatenate([np.diff(values), values[2:] - values[:-2]])))
    return float(distances[: int(KEPT_SHARE * len(distances))].mean()) / KEPT_MEAN


def _whole_noise(values: Floats) -> float:
    """It counts heavy tails too, up to where outliers begin. A running median keeps steps out of it."""
    residuals, noise = values - _running_median(values), _noise(values)
    for _ in range(3):
        noise = float(np.sqrt(np.mean(residuals[np.abs(residuals) <= CLIP * noise] ** 2)))
    # Where drift outruns the noise, a running median follows every value.
    return max(noise, 0.9 * _noise(values))


def _running_median(values: Floats) -> Floats:
    width = min(len(values) - 1 + len(values) % 2, 2 * MIN_LEVEL_POINTS + 1)
    medians: Floats = np.median(np.lib.stride_tricks.sliding_window_view(values, width), axis=1)
    return medians[np.clip(np.arange(len(values)) - width // 2, 0, len(medians) - 1)]


def _cost(residuals: Floats) -> Floats:
    costs: Floats = (T_DEGREES + 1) / 2 * np.log1p(residuals**2 / (T_DEGREES - 1))
    # Beyond the cap it grows slowly, so that a level far away is still nearer than one further off.
    return np.minimum(costs, MAX_POINT_COST + (costs - MAX_POINT_COST) * FAR_SHARE)


def _proposed(values: Floats) -> list[int]:
    """The cheapest division into flat levels."""
    levels = np.unique(np.round(values * 3) / 3)
    levels = levels[:: len(levels) // MAX_PROPOSED_LEVELS + 1]
    totals = np.cumsum(np.vstack([np.zeros(len(levels)), _cost(values[:, None] - levels)]), axis=0)
    best, starts = np.full(len(totals), np.inf), np.zeros(len(totals), int)
    best[0] = 0
    entry, entered = np.full(len(levels), np.inf), np.zeros(len(levels), int)
    for end in range(MIN_LEVEL_POINTS, len(totals)):
        start = end - MIN_LEVEL_POINTS
        fresh = best[start] + PROPOSAL_COST - totals[start]
        entered[fresh < entry] = start
        entry = np.minimum(entry, fresh)
        level = (entry + totals[end]).argmin()
        best[end], starts[end] = entry[level] + totals[end, level], entered[level]
    places = [int(starts[-1])]
    while places[-1]:
        places.append(int(starts[places[-1]]))
    return places[-2::-1]


def _confirmed(values: Floats, places: Sequence[int], needed: float) -> list[Shift]:
    tested = {place: _tested(values, places, place, needed) for place in places}
    while tested and tested[weakest := min(tested, key=lambda place: tested[place][0])][0] < 1:
        del tested[weakest]
        near = [place for place in tested if abs(place - weakest) < REACH]
        tested |= {place: _tested(values, list(tested), place, needed) for place in near}
    return [shift for _, shift in tested.values()]


def _tested(values: Floats, places: Sequence[int], place: int, needed: float) -> tuple[float, Shift]:
    """The least share that a step has of each thing that it needs."""
    at = np.arange(max(place - REACH, 0), min(place + REACH, len(values)))
    others = [other for other in places if at[0] < other <= at[-1] and other != place]
    edges = [at[0], *sorted([*others, place]), at[-1] + 1]
    sides = [values[start:end] for start, end in pairwise(edges) if place in (start, end)]
    spread, brief = min(map(_own_spread, sides)), min(map(len, sides)) == MIN_LEVEL_POINTS
    # Every column is zero just before the step, so the first coefficient is the level there.
    base = [np.ones(len(at)), *(at >= other if other > place else at < other for other in others)]
    step, time, near = at >= place, (at - place + 0.5) / REACH, values[at] / spread
    flat, flat_cost = _fit(near, [*base, step])
    sloped, sloped_cost = _fit(near, [*base, time, step])
    over_flat = _fit(near, base)[1] - flat_cost
    over_slope = _fit(near, [*base, time])[1] - sloped_cost
    drifts = flat_cost - sloped_cost > SLOPE_EVIDENCE
    before, *_, size = sloped if drifts else flat
    evidence = max(over_flat, over_slope)
    if drifts and abs(sloped[-2]) > STEEP:
        # Steep drift would pass for stairs wherever it bends.
        curve = [*base, time, time**2]
        (before, *_, size), cost = _fit(near, [*curve, step])
        evidence = _fit(near, curve)[1] - cost
    shares = (
        evidence / (needed + BRIEF_DOUBT * brief),
        over_slope / min(float(np.log(len(values))) - 0.5, needed),
        abs(size) / LEAST_STEP,
    )
    return min(shares), Shift(place, before * spread, (before + size) * spread)


def _own_spread(values: Floats) -> float:
    """1, but for a level that is plainly noisier than the rest of its history."""
    return max(_noise(values) / 1.5, 1) if len(values) >= MIN_LEVEL_POINTS else 1


def _fit(values: Floats, columns: Sequence[np.ndarray]) -> tuple[list[float], float]:
    """Coefficients and their cost, by reweighted least squares. The first rounds seek the median."""
    design, weights = np.column_stack(columns), np.ones(len(values))
    for done in range(FIT_ROUNDS):
        weighted = design.T * weights
        coefficients = np.linalg.solve(weighted @ design, weighted @ values)
        residuals = values - design @ coefficients
        squares = T_DEGREES - 1 + residuals**2
        weights = 1 / (np.sqrt(squares) if done < 2 else squares)
    return coefficients.tolist(), float(_cost(residuals).sum())


def _slope(level: Floats, start: int) -> Slope | None:
    count = len(level)
    if count < MIN_POINTS or not np.ptp(level):
        return None
    _, which, ties = np.unique(level, return_inverse=True, return_counts=True)
    time = np.linspace(0, 1, count)
    correlation = np.corrcoef((np.cumsum(ties) - ties / 2)[which], time)[0, 1]
    if correlation**2 * (count - 2) < DRIFT_T**2 * (1 - correlation**2):
        return None
    (before, change), _ = _fit(level, [np.ones(count), time])
    return Slope(start, start + count - 1, before, before + change)


def _odd(level: Floats) -> dict[int, float]:
    usual = _running_median(level)
    limit = ODD * (_own_spread(level) if len(level) >= MIN_POINTS else 1)
    return {int(at): float(usual[at]) for at in np.flatnonzero(np.abs(level - usual) > limit)}
