"""The spread between repeats, on the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from framepath.analysis.repeats.spread import Spread
from framepath.reports.terminal.cells import (
    paragraphs,
    plain_table,
    warning_line,
)
from framepath.reports.text import ABSENT, printable


def spread_summary(spread: Spread) -> RenderableType:
    runs, boots = spread.runs, spread.boots or 1
    title = f"{runs} run{'s' if runs > 1 else ''}" + (f" over {boots} boots" if boots > 1 else "")
    loose = {warning.figure for warning in spread.warnings if warning.figure}
    table = plain_table("", "mean", "variation", "lowest", "highest")
    for key, each in spread.figures.items():
        if not each.measured:
            continue
        mean, lowest, highest = (
            f"{value:.{each.figure.decimals}f}" for value in (each.mean, each.min, each.max)
        )
        variation = ABSENT if each.variation is None else f"{each.variation:.2%}"
        name = f"{each.figure.name}, {each.figure.unit.symbol}"
        if each.measured < runs:
            name += f" ({each.measured} of {runs})"
        table.add_row(name, mean, Text(variation, "yellow" if key in loose else ""), lowest, highest)

    parts: list[RenderableType] = [
        Text(f"{printable(spread.label)}: {title}" if spread.label else title, "bold"),
        table,
        Text("variation is the standard deviation between runs over their mean.", "dim"),
    ]
    if spread.score_reason:
        parts.append(Text(f"No score. {printable(spread.score_reason)}"))
    if warnings := [warning_line(warning) for warning in spread.warnings]:
        parts += [Text(), paragraphs("Warnings", warnings, "bold yellow")]
    return Group(*parts)
