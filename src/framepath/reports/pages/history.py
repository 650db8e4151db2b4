"""The page of a history: its steps, and each figure over time."""

from collections.abc import Iterator, Sequence

from framepath.actions import Experiment, Measure, NextStep
from framepath.analysis.history.series import HistoryStep, Series, Track, changed_facts
from framepath.analysis.history.steps import MIN_LEVEL_POINTS, MIN_POINTS
from framepath.analysis.history.summary import History, current, regressions, unsettled
from framepath.analysis.names import listed
from framepath.findings import history as found
from framepath.reports import page
from framepath.reports.page import Axis, Chart, Fact, FactList, Form, Group, Line, Page, Section, Table
from framepath.reports.pages.charts import levels_line
from framepath.reports.pages.glossary import GAME_GLOSSARY, GLOSSARY, over_time
from framepath.reports.pages.names import counted, credit, fact_name, figure_name, hardware, value_text
from framepath.reports.text import shortened
from framepath.reports.verdict.history import also_text, drift_text, fact_phrase, step_text

# The scale covers at least this share of the figure, so that chance does not look like a cliff.
LEAST_SPAN = 0.1
MAX_LISTED, MAX_CHARTS, MAX_SERIES, MAX_CHANGES = 5, 2, 4, 50
TICKS, TICK_CHARACTERS = 5, 18
KEY = "A point is the runs of one label. A step is a change that lasts."
_HARDWARE = ("capture.application", "capture.resolution", "system.cpu", "system.gpu")


def history_page(history: History, _sources: object = ()) -> Page:
    # What the gate fails on leads, and failing that the series that says the most.
    lead = max(current(history.series), key=lambda own: (bool(regressions(own)), len(own.points)))
    ordered = [lead, *(each for each in history.series if each is not lead)]
    titles = [_title(each, ordered) for each in ordered]
    answer = [_overview(lead), FactList(list(_facts(lead))), *_charts(lead, _leading(lead))]
    others = [
        Fact("Also", f"{title}: {_headline(each)}")
        for each, title in zip(ordered[1:], titles[1:], strict=True)
    ]
    if len(others) > MAX_SERIES:
        others[MAX_SERIES - 1 :] = [Fact("Also", f"{len(others) - MAX_SERIES + 1} more series.")]
    answer.insert(2, FactList(others))

    def details() -> Iterator[Section]:
        yield from _details(lead, [track for track in lead.tracks if track not in _leading(lead)], "changes")
        for number, (each, title) in enumerate(zip(ordered[1:], titles[1:], strict=True), 2):
            said = [page.Paragraph(_headline(each)), _overview(each), FactList(list(_facts(each)))]
            yield Group([*said, *_details(each, each.tracks, f"changes-{number}")], title=title, fold="open")

    return Page(
        f"{history.name}: {counted(len(lead.points), 'point')}",
        titles[0],
        _headline(lead),
        _filled(answer),
        lambda: list(details()),
        history.warnings,
        _next_step(lead),
        key=KEY,
        terms=over_time(GAME_GLOSSARY if lead.identity["kind"] == "capture" else GLOSSARY),
        names=[history.name, *{lead.points[at].name for s in lead.steps for at in s.moves[0][1:3]}],
        credit=credit(""),
    )


def _filled(sections: Sequence[Section]) -> list[Section]:
    return [each for each in sections if getattr(each, "facts", True) and getattr(each, "rows", True)]


def _title(series: Series, among: Sequence[Series]) -> str:
    """Its machine and game, and whatever else tells it from another series on them."""
    own = series.identity
    alike = [each.identity for each in among if all(each.identity[name] == own[name] for name in _HARDWARE)]
    telling = [
        value if name in ("window", "kind") else f"{fact_name(name)} {value}"
        for name, value in own.items()
        if any(other.get(name) != value for other in alike)
    ]
    return hardware(*(own[name] for name in _HARDWARE if own[name] != "none"), *telling)


def _main_step(series: Series) -> HistoryStep | None:
    worse = regressions(series)
    failing = [step for step in series.steps if any(move in worse for move in step.moves)]
    return (failing or series.steps)[-1] if series.steps else None


def _headline(series: Series) -> str:
    count = len(series.points)
    if step := _main_step(series):
        return step_text(step, series)
    if not series.tracks:
        return "None of the figures was measured."
    if count < MIN_POINTS:
        return found.too_short(count, MIN_POINTS)
    if not any(track.judged for track in series.tracks):
        return found.NO_FIGURES
    drifts = [drift_text(move, series) for track in series.tracks for move in track.drifts]
    latest = [found.latest_is_bad(series.points[-1].name)] if unsettled(series) else []
    return " ".join([f"No step was found in {count:,} points.", *(latest or drifts[:1])])


def _facts(series: Series) -> Iterator[Fact]:
    main, headline = _main_step(series), _headline(series)
    for number, step in list(enumerate(series.steps, 1))[: -MAX_LISTED - 1 : -1]:
        if step is not main:
            yield Fact(f"Step {number}", step_text(step, series), number >= len(series.steps) - 2)
        elif also_text(step):
            yield Fact(f"Step {number}", f"{also_text(step).removesuffix('.')} there too.", essential=False)
    if unsettled(series) and (latest := found.latest_is_bad(series.points[-1].name)) not in headline:
        yield Fact("Latest", latest)
    drifts = [drift_text(move, series) for track in series.tracks for move in track.drifts]
    yield from (Fact("Drift", t, t == drifts[0]) for t in drifts[:MAX_LISTED] if t not in headline)
    # The last points may yet begin a step.
    bad = {move.last for track in series.tracks for move in track.bad}
    last = len(series.points) - 1
    names = [series.points[at].name for at in sorted(bad) if not bad >= {*range(at, last + 1)}]
    if len(names) == 1:
        yield Fact("Odd", f"{names[0]} was one bad run, and no step: the level came back.")
    elif names:
        earlier = [f"{len(names) - MAX_LISTED} earlier ones"] if len(names) > MAX_LISTED else []
        said = listed([*names[-MAX_LISTED:], *earlier])
        yield Fact("Odd", f"{said} were bad runs, and no steps: the level came back.")


def _overview(series: Series) -> Table:
    stepped = bool(series.steps)

    def row(track: Track) -> list[str | page.Cell]:
        levels, figure = track.levels, track.figure
        course = page.Cell("drifts" if track.drifts else "no step" if track.judged else "too few points")
        before = ""
        if track.steps:
            step, before = track.steps[-1], value_text(levels[-2][2], figure)
            since = shortened(series.points[step.last].name, TICK_CHARACTERS)
            course = page.Cell(
                f"{'worse' if step.worse else 'better'}: {since}", "bad" if step.worse else "good"
            )
        first, _, latest = levels[-1]
        # The median of a level that drifts is where it was halfway.
        latest = next((drift.after for drift in track.drifts[-1:] if drift.first >= first), latest)
        return [figure_name(figure), *[before] * stepped, value_text(latest, figure), course]

    tracks = sorted(series.tracks, key=lambda track: not track.steps)
    header = ["", *["Level before"] * stepped, "Latest level", "Last step"]
    return Table(header, list(map(row, tracks)), range(1, len(header) - 1))


def _leading(series: Series) -> list[Track]:
    step = _main_step(series)
    first = step.moves[0].figure if step else None
    tracks = sorted(series.tracks, key=lambda t: (t.figure is not first, not t.steps, len(t.values) < 2))
    return tracks[:MAX_CHARTS]


def _charts(series: Series, tracks: Sequence[Track]) -> Iterator[Section]:
    """Text can't draw them, so it gets the first one's levels as bars."""
    yield from (_chart(series, track) for track in tracks if len(track.values) > 1)
    if tracks and tracks[0].steps:
        figure, points = tracks[0].figure, series.points
        bars = [
            page.Bar(
                f"{points[first].name} to {points[last].name}",
                value_text(level, figure),
                [page.Segment(0, level, "series-0")],
            )
            for first, last, level in tracks[0].levels[-MAX_LISTED:]
        ]
        yield page.Bars(bars, title=f"{figure_name(figure)}, level by level", forms=Form.TEXT)


def _chart(series: Series, track: Track) -> Chart:
    """Points are evenly spaced, since runs come in bursts."""
    figure, points, values = track.figure, series.points, list(track.values.values())
    own = [points[at] for at in track.values]
    links = [point.runs[0].link for point in own] if own[0].runs[0].link else []
    labels = [f"{point.name}:" for point in own]
    lines = [Line("", list(track.values), values, width=1, style="dots", labels=labels, links=links)]
    if track.judged and not track.drifts:
        lines.append(levels_line(track.levels)._replace(name=""))
    markers = [
        page.Marker(
            (move.first + move.last) / 2, f"Step {number}" if len(series.steps) < TICKS else str(number)
        )
        for number, step in enumerate(series.steps, 1)
        for move in step.moves
        if move.figure is figure
    ]
    places = sorted({round(tick * (len(points) - 1) / (TICKS - 1)) for tick in range(TICKS)})
    x = Axis(ticks=[(at, shortened(points[at].name, TICK_CHARACTERS)) for at in places])
    y = Axis(figure.unit.symbol, figure.unit.symbol, least_span=LEAST_SPAN * max(values))
    note = (
        f"A dot is a point, in order of time. {'Higher' if figure.higher_is_better else 'Lower'} is better."
    )
    return Chart([page.Panel(lines, y)], x, markers, title=figure_name(figure), note=note)


def _details(series: Series, tracks: Sequence[Track], anchor: str) -> list[Section]:
    steps = [
        Fact(f"Step {number}", f"{step_text(step, series)} {also_text(step)}".strip())
        for number, step in enumerate(series.steps, 1)
    ]
    changes: dict[int, list[str]] = {}
    for each in changed_facts(series.points, range(len(series.points))):
        changes.setdefault(each.place, []).append(fact_phrase(each))
    facts = [Fact("", f"At {series.points[at].name}, {listed(said)}.") for at, said in changes.items()]
    title = "What changed on the way" + (f", the last {MAX_CHANGES} times" if facts[MAX_CHANGES:] else "")
    return _filled(
        [
            *(_chart(series, track) for track in tracks if len(track.values) > 1),
            FactList(steps, title="Every step"),
            FactList(facts[-MAX_CHANGES:], title=title, id=anchor),
        ]
    )


def _next_step(series: Series) -> NextStep:
    if len(series.points) < MIN_POINTS:
        if series.identity["kind"] == "capture":
            return NextStep("Capture the same scene again, under a new label each time.")
        return NextStep(
            "Add runs, under a new label each time.", Measure({"label": "NAME", "output": "FILE"})
        )
    if (step := _main_step(series)) and (worse := [move for move in step.moves if move.worse]):
        before, after = (series.points[at].name for at in (worse[0].first, worse[0].last))
        return NextStep(f"To confirm the cause, test {before} against {after}.", Experiment())
    if unsettled(series):
        return NextStep(f"Measure again. A step shows once it has lasted {MIN_LEVEL_POINTS} points.")
    if any(move.worse for track in series.tracks for move in track.drifts):
        return NextStep("Measure the oldest build again. If it is slower too, check the PC and its cooling.")
    return NextStep("Keep adding runs.")
