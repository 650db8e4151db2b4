"""What --full prints of many sides: tables with a row a side."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from framepath.analysis.comparison.result import Comparison, Contrast, SideSummary
from framepath.analysis.figures import Figure
from framepath.analysis.welch import CONFIDENCE
from framepath.reports.terminal.cells import VERDICT_STYLES, margin, paragraphs, plain_table
from framepath.reports.text import ABSENT, printable

CALIBRATED_NOTE = (
    "Loaded is calibrated to take the same time on every GPU, so it can't rank GPUs. Performance gpu is one "
    "fixed frame, so it can."
)
MAX_COLUMNS = 4
ADVICE_STYLES = {"keep": "bold green", "hurts": "bold red", "mixed": "yellow"}


def sides_sections(comparison: Comparison) -> Iterator[RenderableType]:
    reference = printable(comparison.reference.name)
    yield Text(printable(comparison.headline), "bold")
    if comparison.ranked_by:
        yield _ranking(comparison, comparison.ranked_by)
        yield Text(
            f"* The best, or not told from it. Changes are from {reference}; intervals are {CONFIDENCE:.0%}.",
            "dim",
        )
    if figures := _other_figures(comparison):
        yield _figures(comparison, figures)
    if len({side.gpu for side in comparison.sides}) > 1 and comparison.reference.complexity:
        yield Text(CALIBRATED_NOTE, "dim")
    if differences := [_differences(each) for each in comparison.contrasts if each.differences]:
        yield paragraphs(f"What differs from {reference}", differences)
    if comparison.warnings:
        yield paragraphs("Warnings", [warning.line for warning in comparison.warnings], "bold yellow")


def _ranking(comparison: Comparison, figure: Figure) -> Table:
    table = plain_table("", figure.unit.symbol, "change", "+/-")
    table.add_column("advice (the stage that moved)", overflow="fold")
    table.title, table.title_justify, table.title_style = figure.name, "left", "bold"
    for side, contrast, place, among_best in comparison.ranking:
        value = side.figures[figure.key].value
        change = contrast.changes.get(figure.key) if contrast else None
        advice = Text("the reference", "dim")
        if contrast:
            advice = Text(contrast.advice.text, ADVICE_STYLES.get(contrast.advice.kind, ""))
            advice.append(f" ({contrast.stage.stage})" if contrast.stage else "", "dim")
        table.add_row(
            Text(f"{place or ABSENT}{'*' if among_best else ' '} {printable(side.name)}"),
            ABSENT if value is None else f"{value:.{figure.decimals}f}",
            f"{change.delta:+z.{figure.decimals}f}" if change and change.verdict else "",
            margin(change.half_width, figure.decimals) if change and change.verdict else "",
            advice,
        )
    for column in table.columns[1:4]:
        column.no_wrap = True
    return table


def _other_figures(comparison: Comparison) -> list[Figure]:
    """Those that are judged, then the other main ones. Tails that are not judged are left to the CSV."""
    focus = comparison.focus
    figures = [*focus.primary, *focus.watched, *(each for each in focus.main if not each.statistic.is_tail)]
    return [
        figure
        for figure in dict.fromkeys(figures)
        if figure is not comparison.ranked_by
        and any(side.figures[figure.key].value is not None for side in comparison.sides)
    ][:MAX_COLUMNS]


def _figures(comparison: Comparison, figures: list[Figure]) -> Table:
    table = plain_table("", "runs", *(f"{figure.name}, {figure.unit.symbol}" for figure in figures))
    for side, contrast, _, _ in comparison.ranking:
        cells = (_cell(figure, side, contrast) for figure in figures)
        table.add_row(Text(printable(side.name)), str(side.runs), *cells)
    return table


def _cell(figure: Figure, side: SideSummary, contrast: Contrast | None) -> Text:
    value, half_width, _ = side.figures[figure.key]
    if value is None:
        return Text(ABSENT)
    change = contrast.changes.get(figure.key) if contrast else None
    interval = "" if half_width is None else f" +/-{margin(half_width, figure.decimals)}"
    style = VERDICT_STYLES[change.verdict] if change and change.verdict and change.changed else ""
    return Text(f"{value:.{figure.decimals}f}{interval}", style)


def _differences(contrast: Contrast) -> str:
    facts = (f"{fact.field} {fact.b_text} (was {fact.a_text})" for fact in contrast.differences)
    return f"{contrast.side.name}: {'; '.join(facts)}"
