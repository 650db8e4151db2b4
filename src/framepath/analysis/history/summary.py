"""A history: its series, its warnings and its gate."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from framepath.analysis.comparison.result import EXIT_CODES, Gate
from framepath.analysis.comparison.threshold import Threshold, parse_threshold
from framepath.analysis.figures import Figure, find_figure
from framepath.analysis.history.folder import read_folder
from framepath.analysis.history.observation import Observation
from framepath.analysis.history.series import Move, Series, Track, follow
from framepath.analysis.history.steps import MIN_POINTS
from framepath.errors import FramepathError, UsageError
from framepath.events import Tell, tell_nobody
from framepath.findings import Finding, gravest_first, repeats
from framepath.findings import history as found
from framepath.results.modes import LOAD_MODES
from framepath.results.reader import PathLike

# A level is new until it has more points than this.
NEW_POINTS = 10


@dataclass
class History:
    name: str
    series: list[Series]
    """The one that was measured last comes first."""
    threshold: Threshold
    gate: Gate
    unreadable: list[str]
    warnings: list[Finding]


def read_history(
    folder: PathLike, *, metrics: Sequence[str] = (), threshold: str = "2%", tell: Tell = tell_nobody
) -> History:
    parse_threshold(threshold)
    figures = []
    for text in metrics:
        with suppress(UsageError):
            figures.append(find_figure(text, "capture"))
        with suppress(UsageError):
            figures.append(find_figure(text, "benchmark"))
    observations, unreadable = read_folder(Path(folder), [figure.key for figure in figures], tell)
    kinds = sorted({run.series["kind"] for run in observations})
    named = list(dict.fromkeys(_figure(text, kinds) for text in metrics))
    return describe_history(Path(folder).resolve().name, observations, named, threshold, unreadable)


def _figure(text: str, kinds: Sequence[str]) -> Figure:
    with suppress(UsageError):
        return find_figure(text, kinds[-1])
    return find_figure(text, kinds[0])


def describe_history(
    name: str,
    observations: Sequence[Observation],
    named: Sequence[Figure] = (),
    threshold: str = "2%",
    unreadable: Sequence[str] = (),
) -> History:
    complete = [run for run in observations if run.complete]
    if not complete:
        raise FramepathError(f"Every run in {name} stopped early, so there is nothing to follow. Add runs.")
    # The shortest name is likeliest to be the original's.
    by_name = sorted(complete, key=lambda run: -len(run.name))
    runs = list({(run.fingerprint, run.label): run for run in by_name}.values())
    apart: dict[tuple[str, ...], list[Observation]] = {}
    for run in runs:
        apart.setdefault(tuple(run.series.values()), []).append(run)
    limit = parse_threshold(threshold)
    series = [follow(own, named, limit) for own in apart.values()]
    series.sort(key=lambda each: (each.latest_s, len(each.points)), reverse=True)
    warnings = list(_about_the_series(series))
    if unreadable:
        warnings.append(found.unreadable_results(unreadable))
    if stopped := len(observations) - len(complete):
        warnings.append(repeats.incomplete_left_out(stopped))
    if copies := len(complete) - len(runs):
        warnings.append(repeats.copies_left_out(copies))
    if doubted := sum(run.doubtful for run in runs):
        warnings.append(repeats.doubtful_runs(doubted, len(runs)))
    gates = [_gate(each, named) for each in current(series) if each.tracks or not named]
    if any(not run.complete and (run.time_s or 0) > series[0].latest_s for run in observations):
        gates.append(Gate("undecided", found.LATEST_INCOMPLETE))
    worst = (gate for status in EXIT_CODES for gate in gates if gate.status == status)
    gate = next(worst, Gate("undecided", found.NO_FIGURES))
    return History(name, series, limit, gate, list(unreadable), gravest_first(warnings))


def _about_the_series(series: Sequence[Series]) -> Iterator[Finding]:
    if not all(each.dated for each in series):
        yield found.ordered_by_name()
    tracks = [track for each in series for track in each.tracks if track.left_out]
    if loaded := [track.left_out for track in tracks if track.figure.mode in LOAD_MODES]:
        yield found.other_loads_left_out(max(loaded))
    if others := [track.left_out for track in tracks if track.figure.mode not in LOAD_MODES]:
        yield found.other_sources_left_out(max(others))


def current(series: Sequence[Series]) -> list[Series]:
    """The latest, and those measured alongside it. A retired machine or a stray run must not hold a gate."""
    latest, *others = series
    since_s = latest.points[-NEW_POINTS:][0].runs[0].time_s or 0
    if len(latest.points) < MIN_POINTS and others:
        since_s = min(since_s, max(others, key=lambda each: len(each.points)).latest_s)
    return [latest, *(each for each in others if each.latest_s >= since_s and len(each.points) >= MIN_POINTS)]


def regressions(series: Series) -> list[Move]:
    """The steps to a latest level that is worse, and still new."""
    latest = (track.steps[-1] for track in series.tracks if track.steps)
    return [step for step in latest if step.worse and len(series.points) - step.last <= NEW_POINTS]


def unsettled(series: Series) -> list[Track]:
    """Those whose latest point is bad, and may begin a step. A tail is often bad once."""
    last = len(series.points) - 1
    return [
        track
        for track in series.tracks
        if {move.last for move in track.bad} >= {last, last - track.figure.statistic.is_tail}
    ]


def _gate(series: Series, named: Sequence[Figure]) -> Gate:
    points = series.points
    if worse := regressions(series):
        return Gate("regression", found.regressed([s.figure.key for s in worse], points[worse[0].last].name))
    if len(points) < MIN_POINTS:
        return Gate("undecided", found.too_short(len(points), MIN_POINTS))
    judged = [track.figure.key for track in series.tracks if track.judged and len(points) - 1 in track.values]
    # A figure that was followed until lately can't be vouched for.
    lost = [t.figure for t in series.tracks if t.judged and len(points) - max(t.values) <= NEW_POINTS]
    wanted = [figure for figure in named or lost if figure.kind == series.identity["kind"]]
    if lacking := [figure.key for figure in wanted if figure.key not in judged]:
        return Gate("undecided", found.not_followed(lacking, MIN_POINTS))
    if not judged:
        return Gate("undecided", found.NO_FIGURES)
    if unsettled(series):
        return Gate("undecided", found.latest_is_bad(points[-1].name))
    return Gate("pass", found.no_new_step(judged, NEW_POINTS))
