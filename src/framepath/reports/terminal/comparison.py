"""A comparison or an experiment on the terminal, and the tables that --full prints of it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.result import Comparison, Contrast
from framepath.analysis.figures import MS, Figure
from framepath.analysis.welch import CONFIDENCE
from framepath.reports.subject import Subject
from framepath.reports.terminal.cells import margin, paragraphs, plain_table, verdict_text
from framepath.reports.terminal.screens import print_subject
from framepath.reports.terminal.sides import CALIBRATED_NOTE, sides_sections
from framepath.reports.text import ABSENT, console, ms, printable

if TYPE_CHECKING:
    from framepath.analysis.experiment.summary import ExperimentSummary


def print_comparison(
    summary: "Comparison | ExperimentSummary", *, gate: bool = False, full: bool = False
) -> None:
    subject = Subject(summary)
    print_subject(subject, full=full)
    if gate and subject.comparison:
        console().print(Group(Text(), _gates(subject.comparison)))


def print_tables(comparison: Comparison, *, each_side: bool = False) -> None:
    """`each_side` adds, below the ranking, where each side's change went."""
    contrast, *more = comparison.contrasts
    sections = list(sides_sections(comparison) if more else _sections(comparison, contrast))
    for each in comparison.contrasts if more and each_side else []:
        sections += [Text(printable(each.headline), "bold"), *_attribution(each)]
    out = console()
    for index, section in enumerate(sections):
        out.print(Group(Text(), section) if index else section)


def print_aside(comparison: Comparison, *, warnings: bool, gate: bool) -> None:
    """On stderr, what a reader of the JSON or the CSV would otherwise miss."""
    out = console(stderr=True)
    if warnings and comparison.reference.complexity:
        out.print(Text(CALIBRATED_NOTE))
    if warnings and comparison.warnings:
        out.print(_warnings(comparison))
    if gate:
        out.print(_gates(comparison))


def _warnings(comparison: Comparison) -> RenderableType:
    return paragraphs("Warnings", [warning.line for warning in comparison.warnings], "bold yellow")


def _sections(comparison: Comparison, contrast: Contrast) -> Iterator[RenderableType]:
    yield Group(
        Text(printable(contrast.headline), "bold"),
        *(Text(printable(sentence)) for sentence in contrast.details),
    )
    yield _sides(comparison, contrast)
    yield from _tables(comparison, contrast)
    yield from _attribution(contrast)
    yield _legend(comparison)
    if notes := _notes(contrast):
        yield paragraphs("Figures with no interval", notes)
    if comparison.warnings:
        yield _warnings(comparison)


def _sides(comparison: Comparison, contrast: Contrast) -> RenderableType:
    a, b = comparison.reference, contrast.side
    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, header_style="bold")
    for header in "", "A", "B":
        table.add_column(header, overflow="fold")
    rows = [("name", a.name, b.name)]
    if comparison.unit != "round":
        rows.append(("runs", str(a.runs), str(b.runs)))
    if a.source and b.source and (a.source, b.source) != (a.name, b.name):
        rows.insert(0, ("from", a.source, b.source))
    rows += [(fact.field, fact.a_text, fact.b_text) for fact in contrast.differences]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if contrast.differences:
        return table
    return Group(table, Text("No recorded fact about the machine or the settings differs.", "dim"))


def _place(figure: Figure) -> tuple[str, str]:
    """A figure's table, and its row's name there."""
    if figure.stage:
        return f"{figure.mode.title()} {figure.statistic.key}, ms", figure.series
    row = f"{figure.series} {figure.statistic.key}" if figure.unit is MS else figure.name
    return f"{figure.mode.title()}, {figure.unit.symbol}", row


def _measured(contrast: Contrast) -> list[Change]:
    return [change for change in contrast.changes.values() if (change.a, change.b) != (None, None)]


def _tables(comparison: Comparison, contrast: Contrast) -> Iterator[Table]:
    tables: dict[str, list[list[Text]]] = {}
    for change in _measured(contrast):
        title, name = _place(change.figure)
        tables.setdefault(title, []).append(_row(name, change, change.figure in comparison.focus.primary))
    rows = [row for table in tables.values() for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = sum(widths) + len(widths) <= console().width
    for title, cells in tables.items():
        table = plain_table(title, "A", "B", "change", "+/-", "%", "verdict")
        for column, width in zip(table.columns, widths, strict=True):
            column.min_width = width if aligned else None
        for row in cells:
            table.add_row(*row)
        yield table


def _row(name: str, change: Change, primary: bool) -> list[Text]:
    decimals = change.figure.decimals
    percent = change.delta_percent if change.verdict else None
    cells = [
        name,
        *(ABSENT if value is None else f"{value:.{decimals}f}" for value in (change.a, change.b)),
        f"{change.delta:+z.{decimals}f}" if change.verdict else ABSENT,
        margin(change.half_width, decimals),
        ABSENT if percent is None else f"{percent:+z.{1 if abs(percent) < 100 else 0}f}",
    ]
    return [*(Text(cell, "bold" if primary else "") for cell in cells), verdict_text(change.verdict)]


def _attribution(contrast: Contrast) -> Iterator[Table]:
    for mode, stages in contrast.attribution.items():
        if not stages:
            continue
        table = plain_table(f"Where {mode.title()} went, ms", "all signals", "+/-", "middle half", "+/-")
        for stage in stages:
            table.add_row(
                stage.stage,
                f"{stage.delta_mean_ms:+z.3f}",
                margin(stage.margin_mean_ms),
                f"{stage.delta_typical_ms:+z.3f}",
                margin(stage.margin_typical_ms),
            )
        mean_ms = sum(stage.delta_mean_ms for stage in stages)
        typical_ms = sum(stage.delta_typical_ms for stage in stages)
        table.add_row("change in the mean", ms(mean_ms, signed=True), "", ms(typical_ms, signed=True), "")
        yield table


def _legend(comparison: Comparison) -> Text:
    threshold = comparison.threshold
    return Text(
        f"change is B - A, and +/- its {CONFIDENCE:.0%} interval over {comparison.unit}s. slower and faster: "
        f"beyond {threshold}, and beyond chance among this many figures. equivalent: the interval lies "
        f"within {threshold}.",
        "dim",
    )


def _notes(contrast: Contrast) -> list[str]:
    keys_by_reason: dict[str, list[str]] = {}
    for change in _measured(contrast):
        if change.reason:
            keys_by_reason.setdefault(change.reason, []).append(change.figure.key)
    return [
        f"{', '.join(keys) if len(keys) <= 4 else f'{len(keys)} figures'}: {reason}"
        for reason, keys in keys_by_reason.items()
    ]


def _gates(comparison: Comparison) -> RenderableType:
    styles = {"pass": "bold green", "regression": "bold red", "undecided": "bold yellow"}
    lines = (
        Text(
            printable(f"Gate for {each.side.name}: {each.gate.status}. {each.gate.reason}"),
            styles[each.gate.status],
        )
        for each in comparison.contrasts
    )
    return Group(*lines)
