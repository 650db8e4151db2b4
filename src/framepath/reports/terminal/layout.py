"""What the terminal's screens share: their width, their paragraphs, and the bar of stages."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate

from rich.console import Console
from rich.text import Text

from framepath.analysis.warning import ResultWarning
from framepath.reports.text import printable
from framepath.reports.wording.cautions import gravity
from framepath.results.stages import CONSECUTIVE

WIDTH = 80
DRAWN = ("timer_lateness", *CONSECUTIVE)
# A stage is told by its character; colour only repeats it.
SHADES, ASCII_SHADES = "·░▓│▒█", "_.=|+#"
COLOURS = dict(zip(DRAWN, ("red", "yellow", "cyan", "default", "magenta", "blue"), strict=True))
# Keeps a number on one line with its unit and its interval. It is no character, so no text holds it.
GLUE = "\ufdd0"
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:ms|µs|s|FPS|Hz)\b|±)|(?<=±) ")


def shades_for(encoding: str) -> dict[str, str]:
    encodable = SHADES.encode(encoding, "replace").decode(encoding) == SHADES
    return dict(zip(DRAWN, SHADES if encodable else ASCII_SHADES, strict=True))


def stage_bar(stages_ms: Mapping[str, float], full_ms: float, width: int, shades: Mapping[str, str]) -> Text:
    bar = Text()
    # Rounding each edge, not each length, keeps the total right.
    edges_ms = accumulate(max(value_ms, 0) for value_ms in stages_ms.values())
    for stage, edge_ms in zip(stages_ms, edges_ms, strict=True):
        edge = min(round(edge_ms / full_ms * width), width) if full_ms > 0 else 0
        bar.append(shades[stage] * (edge - len(bar)), COLOURS[stage])
    return bar


def wrapped(head: str, text: str, indent: int, *, head_style: str = "bold", style: str = "") -> list[Text]:
    """Lines that hang from `head`."""
    glued = Text(_BEFORE_UNIT.sub(GLUE, printable(text)))
    lines: list[Text] = []
    for line in glued.wrap(Console(width=WIDTH), WIDTH - indent, overflow="fold"):
        body = line.plain.replace(GLUE, " ").rstrip()
        lines.append(Text.assemble((("" if lines else head).ljust(indent), head_style), (body, style)))
    return lines


def paragraph(head: str, text: str, indent: int, head_style: str = "bold") -> Text:
    return Text("\n").join(wrapped(head, text, indent, head_style=head_style))


def warning_lines(warnings: Iterable[ResultWarning]) -> Iterator[Text]:
    """In the analysis's own words, which go with the tables of --full."""
    for warning in sorted(warnings, key=gravity):
        yield paragraph("!", warning.message, 2, "bold yellow")
