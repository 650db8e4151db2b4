"""The pieces that the tables of a comparison and of a spread share."""

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from framepath.analysis.comparison.amounts import rounded_up
from framepath.analysis.warning import ResultWarning
from framepath.reports.text import ABSENT, printable

VERDICT_STYLES = {"slower": "bold red", "faster": "bold green", "inconclusive": "yellow"}
NO_VERDICT = "no verdict"


def plain_table(title: str, *headers: str) -> Table:
    """Numbers to the right. A cell folds where it doesn't fit, because a cut number would be a wrong one."""
    table = Table(box=None, padding=(0, 1, 0, 0), pad_edge=False, header_style="bold")
    table.add_column(Text(printable(title)), overflow="fold")
    for header in headers:
        table.add_column(Text(header), justify="left" if header == "verdict" else "right", overflow="fold")
    return table


def paragraphs(title: str, lines: list[str], style: str = "bold") -> RenderableType:
    items = Table.grid(padding=(0, 1))
    items.add_column()
    items.add_column(overflow="fold")
    for line in lines:
        items.add_row("-", Text(printable(line)))
    return Group(Text(title, style), Padding(items, (0, 0, 0, 1), expand=False))


def margin(half_width: float | None, decimals: int = 3) -> str:
    return ABSENT if half_width is None else rounded_up(half_width, decimals)


def verdict_text(verdict: str | None) -> Text:
    return Text(verdict or NO_VERDICT, VERDICT_STYLES.get(verdict or "", "dim"))


def warning_line(warning: ResultWarning) -> str:
    if warning.runs > 1:
        return f"{warning.runs} runs: {warning.message}"
    return warning.message
