"""A setting that lingers spills into the other sides' visits, and hides itself.

The opening shows that. It measures the reference before any other side has been applied.
"""

import math
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.experiment.late import suspects
from framepath.analysis.experiment.visits import Visits
from framepath.analysis.figures import Figure
from framepath.analysis.samples import Samples
from framepath.analysis.welch import Estimate
from framepath.results.experiment import ExperimentRecord, first_round
from framepath.results.order import recorded_at
from framepath.results.records import Result

# The opening is compared with this many of the reference's next visits: few, so that drift has little time.
NEXT_VISITS = 6
# An opening that no round followed stands in for a later one only this long.
FRESH = timedelta(minutes=10)
# The data can't say how long a setting lingers, so the advice starts here, and grows if that was too short.
LEAST_SETTLE_S, SETTLE_FACTOR, MOST_SETTLE_S = 30.0, 2, 120.0


class Spill(NamedTuple):
    figure: Figure
    shift_ms: float
    """Of the reference, from the opening to the visits that follow."""
    settle_s: float
    """The `--settle` to try."""


def find_spill(
    openings: Sequence[Result],
    sides: Sequence[Visits],
    primary: Sequence[Figure],
    threshold: Threshold,
    record: ExperimentRecord,
) -> Spill | None:
    """Every start has an opening, and any of them may show it: a quick resumption's is itself affected."""
    openings = list(_usable(openings))
    starts = sorted(map(first_round, openings))
    for figure, whole, false_alarm in suspects(primary):
        values_ms, level_ms = sides[0].values(figure), sides[0].value(whole)
        for opening in openings:
            start = first_round(opening)
            end = next((later for later in starts if later > start), math.inf)
            numbers = [number for number in values_ms if start <= number < end][:NEXT_VISITS]
            visits_ms = figure.samples_by_block_ms(Samples(opening))
            before_ms = [np.median(visit_ms) for visit_ms in visits_ms if len(visit_ms)]
            if not (numbers and before_ms and level_ms and len(values_ms) > 1):
                continue
            shift_ms = float(np.mean([values_ms[number] for number in numbers]) - np.mean(before_ms))
            # The trials take about a round, and so does half of the opening.
            shift = _against_drift(shift_ms, sides, figure, float(np.mean(numbers)) - start + 2)
            if shift.p_value < false_alarm / len(openings) and abs(shift_ms) > threshold.of_figure(
                whole, level_ms
            ):
                settle_s = min(max(LEAST_SETTLE_S, SETTLE_FACTOR * record.settle_s), MOST_SETTLE_S)
                return Spill(figure, shift_ms, settle_s)
    return None


def _usable(openings: Sequence[Result]) -> Iterator[Result]:
    for place, opening in enumerate(openings):
        latest = [later for later in openings[place:] if first_round(later) == first_round(opening)][-1]
        then, now = recorded_at(opening), recorded_at(latest)
        stale = then and now and now.timestamp() - then.timestamp() > FRESH.total_seconds()
        if opening.system == latest.system and not stale:
            yield opening


def _against_drift(shift_ms: float, sides: Sequence[Visits], figure: Figure, apart: float) -> Estimate:
    """Its error is how much two like visits differ that are as many rounds `apart`."""
    series_ms = [np.array(list(side.values(figure).values())) for side in sides]
    count = len(series_ms[0])
    lag = max(1, min(math.ceil(apart), count // 2))
    steps_ms = np.concatenate([each[lag:] - each[:-lag] for each in series_ms])
    # Where the rounds are too few to look that far, the steady part of the drift is extended.
    beyond_ms = float(steps_ms.mean()) * max(apart / lag - 1, 0)
    return Estimate(shift_ms, math.hypot(float(np.sqrt(np.mean(steps_ms**2))), beyond_ms), len(steps_ms))
