"""One machine's or game's results as points in order, and what happened to each figure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.figures import FIGURES, SCORE, Figure
from framepath.analysis.history.observation import OWN_WAKE, WAKE, Observation, parts_of
from framepath.analysis.history.steps import MIN_POINTS, find_course
from framepath.results.modes import GAME, LOAD_MODES
from framepath.results.stages import SCREEN_STAGES

# Noise is taken as at least this share of the threshold, since runs may agree exactly.
LEAST_NOISE = 1 / 8
# Each figure is another chance to be wrong, so those after the first need this much more evidence.
OTHER_DOUBT, TAIL_DOUBT = 2.0, 4.0
# A stage is named if it holds this share of a step, over this many points either side.
STAGE_SHARE, STAGE_POINTS = 0.5, 10
# Stages that together hold less of a step than this did not cause its backlog.
LEAST_ROOT_SHARE = 0.05


class Point(NamedTuple):
    name: str
    runs: list[Observation]


class Move(NamedTuple):
    """A figure's change between two points, by their places: a step, a drift, or one point's own."""

    figure: Figure
    first: int
    last: int
    before: float
    after: float
    stage: str | None = None

    @property
    def worse(self) -> bool:
        return (self.after > self.before) != self.figure.higher_is_better


class ChangedFact(NamedTuple):
    fact: str
    before: str
    after: str
    place: int
    """Of the first point that has the new value."""


class HistoryStep(NamedTuple):
    moves: list[Move]
    """The figures that stepped here, the leading one first."""
    facts: list[ChangedFact]


@dataclass
class Track:
    """One figure through a series."""

    figure: Figure
    values: dict[int, float]
    """By the place of each point that has it."""
    left_out: int
    """How many points have it only at another load, or from another source."""
    steps: list[Move]
    drifts: list[Move]
    bad: list[Move]

    @property
    def judged(self) -> bool:
        return len(self.values) >= MIN_POINTS

    @property
    def levels(self) -> list[tuple[int, int, float]]:
        """Each one's first and last place, and its median."""
        firsts = [min(self.values), *(step.last for step in self.steps)]
        lasts = [*(step.first for step in self.steps), max(self.values)]
        return [
            (first, last, median(value for at, value in self.values.items() if first <= at <= last))
            for first, last in zip(firsts, lasts, strict=True)
        ]


@dataclass
class Series:
    identity: dict[str, str]
    points: list[Point]
    dated: bool
    """If not, the points are in the order of their names."""
    tracks: list[Track]
    steps: list[HistoryStep]

    @property
    def latest_s(self) -> float:
        return max(run.time_s or 0 for point in self.points for run in point.runs)


def follow(runs: Sequence[Observation], named: Sequence[Figure], threshold: Threshold) -> Series:
    dated = all(run.time_s is not None for run in runs)
    groups: dict[str, list[Observation]] = {}
    for run in sorted(runs, key=lambda run: (run.time_s if dated else 0, _naturally(run.name))):
        groups.setdefault(run.group, []).append(run)
    points = [Point(own[0].name, own) for own in groups.values()]
    usual = dict.fromkeys(key for point in points[::-1] for run in point.runs for key in run.usual)
    # A step is told by its first figure, and a median says more than a tail or the score.
    figures = named or sorted(
        map(FIGURES.__getitem__, usual), key=lambda f: (f is SCORE, f.statistic.is_tail)
    )
    tracks: list[Track] = []
    for figure in figures:
        doubt = 0 if not tracks else TAIL_DOUBT if figure.statistic.is_tail else OTHER_DOUBT
        if (track := _track(figure, points, threshold, doubt)).values:
            tracks.append(track)
    return Series(runs[0].series, points, dated, tracks, _steps(tracks, points))


def _naturally(name: str) -> list[tuple[int, str]]:
    """build-9 comes before build-10."""
    return [(len(part), part) if at % 2 else (0, part) for at, part in enumerate(re.split(r"(\d+)", name))]


def _conditions(figure: Figure, run: Observation) -> tuple[str, ...]:
    """What must stay the same for the figure to be followed."""
    return (
        run.load if figure.mode in LOAD_MODES else "",
        run.game if figure.mode == GAME.key else "",
        run.screen_source if figure.stage and figure.series in SCREEN_STAGES else "",
    )


def _track(figure: Figure, points: Sequence[Point], threshold: Threshold, doubt: float) -> Track:
    found: dict[tuple[str, ...], dict[int, list[float]]] = {}
    for place, point in enumerate(points):
        for run in point.runs:
            if (value := run.values.get(figure.key)) is not None:
                found.setdefault(_conditions(figure, run), {}).setdefault(place, []).append(value)
    # The latest conditions that have enough points, or else those that have the most.
    chosen = max(found.values(), key=lambda own: (min(len(own), MIN_POINTS), max(own)), default={})
    values = {place: median(own) for place, own in chosen.items()}
    left_out = len({place for own in found.values() for place in own}) - len(values)
    if not values:
        return Track(figure, {}, 0, [], [], [])
    places, numbers = list(values), np.array(list(values.values()))
    least_noise = LEAST_NOISE * threshold.of_figure(figure, float(np.median(numbers)))
    course = find_course(numbers, least_noise, doubt)

    def that_matter(spans: Sequence[tuple[int, int, float, float]]) -> list[Move]:
        return [
            Move(figure, places[first], places[last], before, after)
            for first, last, before, after in spans
            if abs(after - before) > threshold.of_figure(figure, before)
        ]

    steps = that_matter([(at - 1, at, before, after) for at, before, after in course.shifts])
    edges = [0, *(step.last for step in steps), len(points)]
    steps = [
        step._replace(stage=_stage(step, points, [at for at in places if start <= at < end]))
        for step, start, end in zip(steps, edges, edges[2:], strict=False)
    ]
    odd = that_matter([(at, at, usual, float(numbers[at])) for at, usual in course.odd.items()])
    bad = [move for move in odd if move.worse]
    return Track(figure, values, left_out, steps, that_matter(course.slopes), bad)


def _stage(step: Move, points: Sequence[Point], places: Sequence[int]) -> str | None:
    """`places` are those of the two levels."""
    cut = places.index(step.last)
    sides = places[:cut][-STAGE_POINTS:], places[cut:][:STAGE_POINTS]
    shares = {}
    for part in parts_of(step.figure):
        before, after = (
            [
                value
                for at in side
                for run in points[at].runs
                if (value := run.values.get(part.key)) is not None
            ]
            for side in sides
        )
        if before and after:
            shares[part.series] = (median(after) - median(before)) / (step.after - step.before)
    # Longer frames make signals wait behind them. That shows in the wake-up, but began in another stage.
    own_wake, wake = shares.pop(OWN_WAKE, 0), shares.get(WAKE, 0)
    whole = 1.0
    if wake >= STAGE_SHARE and own_wake < wake / 2 and step.figure.mode != GAME.key:
        shares[WAKE] = own_wake
        whole = max(sum(max(share, 0) for share in shares.values()), LEAST_ROOT_SHARE)
    largest = max(shares.values(), default=0)
    return max(shares, key=shares.__getitem__) if largest >= STAGE_SHARE * whole else None


def _steps(tracks: Sequence[Track], points: Sequence[Point]) -> list[HistoryStep]:
    """Figures that step within a point of each other make one step."""
    together: dict[int, list[Move]] = {}
    for move in (move for track in tracks for move in track.steps):
        near = (place for place in (move.last, move.last - 1, move.last + 1) if place in together)
        together.setdefault(next(near, move.last), []).append(move)
    return [HistoryStep(moves, _facts_at(moves[0], points)) for _, moves in sorted(together.items())]


def _facts_at(step: Move, points: Sequence[Point]) -> list[ChangedFact]:
    """Noise can misplace a step by a point, so where nothing changed at it, its neighbours are looked at."""
    own = list(changed_facts(points, range(step.first + 1, step.last + 1)))
    beside = list(changed_facts(points, [step.first, step.last + 1]))
    # What changes at every point, such as a nightly kernel's name, says nothing of a neighbour.
    counts = Counter(each.fact for each in own + beside)
    return own + [each for each in beside if counts[each.fact] == 1 and not own]


def changed_facts(points: Sequence[Point], places: Sequence[int]) -> Iterator[ChangedFact]:
    """From the point before each place. A fact that one of the two does not know is no change."""
    for place in (place for place in places if 0 < place < len(points)):
        before, after = points[place - 1].runs[-1].facts, points[place].runs[0].facts
        # A table lists only the entries that it has.
        delays = [name for name in before | after if name.startswith("settings.inject_ms.")]
        before, after = (dict.fromkeys(delays, "0") | facts for facts in (before, after))
        for name, value in after.items():
            if before.get(name, value) != value and name != "calibration.complexity":
                yield ChangedFact(name, before[name], value, place)
