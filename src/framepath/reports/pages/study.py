"""The page of a study: the mean across games, and each game by itself. No axis holds two games."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from framepath.actions import AddRuns, NextStep, Report
from framepath.analysis.figures import Figure
from framepath.analysis.names import listed
from framepath.analysis.study.overall import Ratio
from framepath.analysis.study.summary import Study, StudyGame, change_in
from framepath.analysis.welch import MIN_RUNS
from framepath.findings import gravest_first
from framepath.reports.page import (
    Cell,
    Fact,
    FactList,
    Form,
    Group,
    Interval,
    Intervals,
    Page,
    Paragraph,
    Section,
    Table,
)
from framepath.reports.pages.changes import NOT_MEASURED, REFERENCE, VERDICTS, better_way, verdict_of
from framepath.reports.pages.comparison import comparison_page
from framepath.reports.pages.glossary import GAME_GLOSSARY, GAME_KEY
from framepath.reports.pages.names import counted, credit, figure_name, measured_on, value_text
from framepath.reports.text import ABSENT
from framepath.reports.verdict.amounts import rounded_up

MISSING = "missing"
NAMED = 3
# More would not fit a terminal's columns, or make a picture that anyone can post.
SETTINGS_ABREAST, FIGURES_ABREAST, GAMES_PICTURED = 4, 4, 12
# It says little beside the average FPS.
MEDIAN_FRAME_TIME = "capture.frame_time.p50"


def study_page(study: Study, _sources: object) -> Page:
    figures, games = _figures(study, study.shared or study.games), study.games
    answer: list[Section] = [
        *(
            [_overall_table(study, figures), *_overall_plots(study, figures)]
            if _averaged(study, figures)
            else []
        ),
        _games_table(study, figures[0]),
        *(_game_charts(study, game, pictured=len(games) <= GAMES_PICTURED) for game in games),
        FactList(list(_facts(study, figures[0]))),
    ]
    return Page(
        f"{counted(len(games), 'game')} with {counted(len(study.settings), 'setting')}, {_runs_each(games)}",
        measured_on([side for game in games for side in game.sides.values()], with_game=False),
        study_headline(study),
        answer,
        lambda: list(map(_game_details, games)),
        gravest_first(study.warnings),
        _next_step(study),
        key=GAME_KEY,
        terms=GAME_GLOSSARY,
        names=[*study.settings, *(game.name for game in games)],
        credit=credit(""),
    )


def _runs_each(games: Sequence[StudyGame]) -> str:
    counts = sorted({side.runs for game in games for side in game.sides.values()})
    return (
        f"{counts[0]} to {counts[-1]} runs each" if len(counts) > 1 else f"{counted(counts[0], 'run')} each"
    )


def _figures(study: Study, games: Sequence[StudyGame]) -> list[Figure]:
    figures = dict.fromkeys(figure for game in games for figure in game.figures)
    return [figure for figure in figures if study.figures_named or figure.key != MEDIAN_FRAME_TIME]


def _averaged(study: Study, figures: Sequence[Figure]) -> list[Figure]:
    return [figure for figure in figures if any(figure.key in own for own in study.overall.values())]


def _percent(ratio: Ratio) -> tuple[float, float | None]:
    """The change, and the longer arm of its interval."""
    return 100 * (ratio.ratio - 1), None if ratio.ci_high is None else 100 * (ratio.ci_high - ratio.ratio)


def _change_text(ratio: Ratio) -> str:
    change, half_width = _percent(ratio)
    return f"{change:+z.1f}{'' if half_width is None else f' ± {rounded_up(half_width, 1)}'}%"


def _said(ratio: Ratio) -> str:
    if ratio.verdict == "equivalent":
        return "the same"
    size = f"{abs(_percent(ratio)[0]):.1f}% {'higher' if ratio.ratio > 1 else 'lower'}"
    return f"not firmly different ({_change_text(ratio)})" if ratio.verdict == "inconclusive" else size


def study_headline(study: Study) -> str:
    figures = _figures(study, study.shared or study.games)
    first = figures[0]
    leading = {name: own[first.key] for name, own in study.overall.items() if first.key in own}
    if not leading:
        why = f"{study.reference} and another setting with {first.phrase}"
        return f"There is no mean across games, since {'not every' if study.shared else 'no'} game has {why}."
    names = sorted(leading, key=lambda name: leading[name].ratio)
    said = [f"{_said(leading[name])} with {name}" for name in names]
    amounts = listed(said) if len(said) <= NAMED else f"from {said[0]} to {said[-1]}"
    across = (
        f"Across {len(study.shared)} games" if len(study.shared) > 1 else f"In {study.shared[0].name} alone"
    )
    # A gain is never stated without the loss that comes with it.
    losses = [
        f"with {name} {figure.phrase} is {_said(ratio)}"
        for name in names
        for figure in figures[1:]
        if leading[name].verdict != "slower"
        and (ratio := study.overall[name].get(figure.key))
        and ratio.verdict == "slower"
    ]
    but = f" But {_some(losses)}." if losses else ""
    return f"{across}, and against {study.reference}, {first.phrase} is {amounts}.{but}"


def _some(items: Sequence[str]) -> str:
    return listed([*items[:NAMED], *([f"{len(items) - NAMED} more"] if len(items) > NAMED else [])])


def _overall_table(study: Study, figures: Sequence[Figure]) -> Table:
    def cell(ratio: Ratio | None) -> Cell:
        return Cell(_change_text(ratio), VERDICTS[ratio.verdict].tone) if ratio else Cell(ABSENT)

    shown = _averaged(study, figures)
    rows: list[list[str | Cell]] = [
        [name, *(cell(own.get(figure.key)) for figure in shown)] for name, own in study.overall.items()
    ]
    header = [f"Against {study.reference}", *map(figure_name, shown)]
    note = f"The geometric mean over {counted(len(study.shared), 'game')}. ± is the 95% interval."
    numeric = range(1, len(header))
    return Table(header, rows, numeric, numeric[FIGURES_ABREAST - 1 :][::-1], note=note, id="main")


def _overall_plots(study: Study, figures: Sequence[Figure]) -> Iterator[Section]:
    def row(name: str, ratio: Ratio | None) -> Interval:
        if ratio is None:
            return Interval(name, NOT_MEASURED)
        return Interval(name, _change_text(ratio), *_percent(ratio), VERDICTS[ratio.verdict])

    note = "A dot is the geometric mean of the games' changes, and its line the 95% interval."
    plots = [
        Intervals(
            [row(name, own.get(figure.key)) for name, own in study.overall.items()],
            unit="%",
            better=better_way(figure),
            title=figure_name(figure),
            note=note,
            half=True,
            forms=_forms(study, place),
        )
        for place, figure in enumerate(_averaged(study, figures))
    ]
    title = f"Across {counted(len(study.shared), 'game')}: the change from {study.reference}"
    yield Group(plots, title=title, id="overall", forms=Form.HTML | Form.PICTURE)


def _forms(study: Study, place: int) -> Form:
    """A picture has the figures that the user named, or the two leading ones. HTML has them all."""
    return Form.HTML | Form.PICTURE if place < (study.figures_named or 2) else Form.HTML


def _own(game: StudyGame, setting: str, figure: Figure) -> Interval:
    if (side := game.sides.get(setting)) is None:
        return Interval(setting, MISSING)
    value, half_width, _ = side.figures.get(figure.key, (None, None, None))
    if value is None:
        return Interval(setting, NOT_MEASURED)
    is_reference = game.comparison and side is game.comparison.reference
    verdict = REFERENCE if is_reference else verdict_of(change_in(game, setting, figure))
    return Interval(setting, value_text(value, figure, half_width, unit=False), value, half_width, verdict)


def _games_table(study: Study, figure: Figure) -> Table:
    def cell(game: StudyGame, setting: str) -> Cell:
        row = _own(game, setting, figure)
        return Cell(row.text, row.verdict.tone if row.verdict.tone in ("good", "bad") else "")

    rows: list[list[str | Cell]]
    if len(study.settings) <= SETTINGS_ABREAST:
        header = [figure.title, *study.settings]
        rows = [[game.name, *(cell(game, name) for name in study.settings)] for game in study.games]
        return Table(header, rows, range(1, len(header)), id="games")
    rows = [[game.name, name, cell(game, name)] for game in study.games for name in study.settings]
    return Table(["Game", "Setting", figure.title], rows, range(2, 3), id="games")


def _game_charts(study: Study, game: StudyGame, *, pictured: bool) -> Group:
    """The settings keep one order in every game."""
    figures = _figures(study, [game])
    note = "A bar is the average of the runs, and its line the 95% interval."
    note += " Better and worse are against the reference."
    plots = [
        Intervals(
            [_own(game, name, figure) for name in study.settings],
            scale="bars",
            unit=figure.unit.symbol,
            better=better_way(figure),
            title=figure_name(figure),
            note=note,
            half=True,
            forms=_forms(study, place),
        )
        for place, figure in enumerate(figures)
    ]
    forms = Form.HTML | Form.PICTURE if pictured else Form.HTML
    about = filter(None, [_runs_each([game]), measured_on(list(game.sides.values()), with_game=False)])
    return Group(plots, title=game.name, note=", ".join(about), forms=forms)


def _game_details(game: StudyGame) -> Group:
    if game.comparison is None:
        return Group([Paragraph("It has one setting, so nothing is compared.", "quiet")], title=game.name)
    page = comparison_page(game.comparison, ())
    own = [replace(each, id="") for each in page.answer if isinstance(each, Table | FactList)]
    warnings = [Paragraph(warning.text, "unsure") for warning in page.warnings]
    return Group([Paragraph(page.headline), *own, *warnings], title=f"{game.name} in detail", fold="closed")


def _facts(study: Study, figure: Figure) -> Iterator[Fact]:
    if missing := [f"{game} lacks {_some(settings)}" for game, settings in study.missing.items()]:
        yield Fact("Missing", f"{_some(missing)}.")
    # A mean can hide a game that went the other way.
    against = [
        f"{name} is {VERDICTS[change.verdict].text} in {game.name}"
        for name, own in study.overall.items()
        for game in study.games
        if figure.key in own
        and study.reference in game.sides
        and (change := change_in(game, name, figure))
        and change.verdict in ("faster", "slower")
        and change.verdict != own[figure.key].verdict
    ]
    if against:
        yield Fact("Games", f"Unlike the mean, {_some(against)}.")
    if len(study.games) > GAMES_PICTURED:
        yield Fact(
            "Games", f"The mean is over {_some([game.name for game in study.shared])}.", essential=False
        )


def _next_step(study: Study) -> NextStep:
    """It chooses no setting: the logs don't say what a setting does to the picture, or what it costs."""
    if study.missing or any(side.runs < MIN_RUNS for game in study.games for side in game.sides.values()):
        return NextStep(f"Give every game {MIN_RUNS} runs or more with each setting.", AddRuns(MIN_RUNS))
    return NextStep("This is what each setting gains or costs; the choice is yours. To chart it:", Report())
