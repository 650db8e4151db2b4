"""Each kind of section as lines of 80 columns."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from framepath.reports.page import (
    Bar,
    Bars,
    Cell,
    FactList,
    Group,
    Intervals,
    Paragraph,
    Section,
    Segment,
    Table,
    Tiles,
    hinted,
)
from framepath.reports.text import ABSENT, printable, short_name, shortened

WIDTH = 80
GAP = 2
MAX_NAME = 40
MAX_HEADER = 16
LEAST_TEXT = 11
# A piece with less of the whole than this would get no character in the bar.
LEAST_SHARE = 0.005
TONES = {"": "", "good": "green", "bad": "red", "unsure": "yellow", "quiet": "dim"}
# A look is told by its character, of which the second is for a plain encoding. Colour only repeats it.
SHADES = {
    "late": ("·_", "red"),
    "step-0": ("░.", "yellow"),
    "step-1": ("▓=", "cyan"),
    "step-2": ("│|", "default"),
    "step-3": ("▒+", "magenta"),
    "queue": ("■*", "red"),
    "step-4": ("█#", "blue"),
}
OTHER_SHADE = ("■*", "default")
# Keeps a number on one line with its unit and its interval. It is no character, so no text holds it.
GLUE = "\ufdd0"
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:ms|µs|s|FPS|Hz)\b|±)|(?<=±) ")


def wrapped(text: str, style: str = "", head: str = "", indent: int = 0) -> list[Text]:
    """Lines that hang from `head`. An empty text has none."""
    glued = Text(_BEFORE_UNIT.sub(GLUE, printable(hinted(text))))
    lines: list[Text] = []
    for line in glued.wrap(Console(width=WIDTH), WIDTH - indent, overflow="fold") if text else ():
        start = "" if lines else printable(head)
        body = line.plain.replace(GLUE, " ").rstrip()
        lines.append(Text.assemble((start, "bold"), " " * (indent - cell_len(start)), (body, style)))
    return lines


def section_lines(section: Section, encoding: str) -> list[Text]:
    """Of a group, its heading alone."""
    if isinstance(section, Paragraph):
        return wrapped(f"{section.title} {hinted(section.text)}".strip(), TONES[section.tone])
    if isinstance(section, Group):
        return wrapped(section.title, "bold underline") + wrapped(section.note, "dim")
    if isinstance(section, Intervals):
        return section_lines(section.as_table(), encoding)
    if isinstance(section, Table):
        return table_lines(section)
    if isinstance(section, FactList):
        body = _by_topic([(fact.topic, fact.text) for fact in section.facts])
    elif isinstance(section, Tiles):
        body = _by_topic([(t.name, f"{t.value}  ({t.note})" if t.note else t.value) for t in section.tiles])
    elif isinstance(section, Bars):
        body = list(_bars(section, encoding))
    else:
        return []
    return wrapped(section.title, "bold") + body + wrapped(section.note, "dim")


def _by_topic(items: Sequence[tuple[str, str]]) -> list[Text]:
    topics = [shortened(printable(topic), MAX_NAME) for topic, _ in items]
    indent = max(map(cell_len, topics), default=0) + GAP
    heads = ["" if topic == before else topic for before, topic in zip([None, *topics], topics, strict=False)]
    pairs = zip(heads, items, strict=True)
    return [line for head, (_, text) in pairs for line in wrapped(text, "", head, indent)]


def _shade(look: str, encoding: str, count: int = 1) -> tuple[str, str]:
    fine = "".join(characters[0] for characters, _ in (*SHADES.values(), OTHER_SHADE))
    characters, colour = SHADES.get(look, OTHER_SHADE)
    return characters[fine.encode(encoding, "replace").decode(encoding) != fine] * count, colour


def _track(pieces: Iterable[Segment], whole: float, width: int, encoding: str) -> Text:
    track = Text()
    for piece in pieces if whole > 0 else ():
        # Rounding each edge, not each length, keeps the total right.
        start, end = (min(round(edge / whole * width), width) for edge in (piece.start, piece.end))
        track.append(" " * (start - len(track)))
        track.append(*_shade(piece.look, encoding, end - len(track)))
    return track


def share_lines(bar: Bar, indent: int, encoding: str) -> list[Text]:
    """A bar that fills the width, and its pieces' shares."""
    whole = max((piece.end for piece in bar.pieces), default=0)
    legend = Text("  ").join(
        Text.assemble(_shade(piece.look, encoding), f" {printable(piece.name)} {share:.0%}")
        for piece in bar.pieces
        if whole > 0 and (share := (piece.end - piece.start) / whole) > LEAST_SHARE
    )
    lines = [_track(bar.pieces, whole, WIDTH - indent, encoding), *legend.wrap(Console(), WIDTH - indent)]
    return [Text.assemble(" " * indent, line) for line in lines]


def _bars(section: Bars, encoding: str) -> Iterator[Text]:
    names = [shortened(printable(bar.name), MAX_NAME) for bar in section.bars]
    heads = [(name, printable(bar.text)) for name, bar in zip(names, section.bars, strict=True)]
    width = max((cell_len(name + text) for name, text in heads), default=0) + GAP
    whole = max((piece.end for bar in section.bars for piece in bar.pieces), default=0)
    keys = [(look, name) for look, name in section.legend if look in SHADES]
    legend = Text("  ").join(Text.assemble(_shade(look, encoding), f" {printable(n)}") for look, n in keys)
    yield from legend.wrap(Console(), WIDTH) if keys else ()
    for bar, (name, text) in zip(section.bars, heads, strict=True):
        head = name + " " * (width - cell_len(name + text)) + text
        track = Text() if section.shares else _track(bar.pieces, whole, WIDTH - width - 1, encoding)
        yield Text(" ").join(filter(None, [Text(head), track]))
        yield from share_lines(bar, GAP, encoding) if section.shares else ()
        yield from wrapped(bar.note, "dim", indent=GAP)


def table_lines(table: Table, count: int | None = None) -> list[Text]:
    """`count` of its rows: the first ones and the last, since readers look for the best and the worst."""
    columns = max(map(len, [table.head, *table.body]))
    titles = [printable(cell.key or cell.text) for cell in table.head] or [""] * columns
    titles = [short_name(title, titles, MAX_NAME) for title in titles]
    reasons = dict.fromkeys(hinted(row[-1].text) for row in table.body if len(row) < columns)
    rows = [
        row if len(row) == columns else (row[:-1] + [Cell(ABSENT)] * columns)[:columns] for row in table.body
    ]
    rows = [[Cell(printable(cell.key or cell.text), cell.tone) for cell in row] for row in rows]
    if count:
        # The last cell may be our advice, which must be read whole. Others may hold a name of any length.
        texts = [[cell.text for cell in column] for column in zip(*rows, strict=True)]
        rows = [
            [
                *(Cell(short_name(c.text, texts[at], MAX_NAME), c.tone) for at, c in enumerate(row[:-1])),
                row[-1],
            ]
            for row in rows
        ]
    kept = _kept_columns(table, titles, rows)
    left_out = max(len(rows) - count, 0) if count else 0
    rows = rows[: -left_out - 1] + rows[-1:]
    drawn = RichTable(
        box=None, padding=(0, GAP, 0, 0), pad_edge=False, header_style="bold", show_header=any(titles)
    )
    for at, width in _widths(kept, titles, rows, table.numeric).items():
        drawn.add_column(
            Text(titles[at]), justify="right" if at in table.numeric else "left", width=width, overflow="fold"
        )
    for row in rows:
        drawn.add_row(*(Text(row[at].text, TONES[row[at].tone]) for at in kept))
    rendered = Console(width=WIDTH).render_lines(drawn, pad=False)
    lines = [Text.assemble(*((part.text, part.style or "") for part in line)) for line in rendered]
    for line in lines:
        line.rstrip()
    notes = [
        f"{left_out} more rows: see --full." if left_out else "",
        f"Missing ({ABSENT}): {' '.join(reasons)}" if reasons else "",
        table.note,
    ]
    return wrapped(table.title, "bold") + lines + wrapped(" ".join(filter(None, notes)), "dim")


def _longest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def _kept_columns(table: Table, titles: list[str], rows: list[list[Cell]]) -> list[int]:
    """Spare columns go where rows would wrap."""
    widths = {
        at: _longest([*title.split(), *(row[at].text for row in rows)]) for at, title in enumerate(titles)
    }
    widths = {at: width for at, width in widths.items() if width or not rows}
    for at in table.spare:
        if sum(widths.values()) + GAP * (len(widths) - 1) > WIDTH:
            del widths[at]
            for row in rows:
                # A row with no other number keeps this one beside its words.
                if row[at].text and not any(row[other].text for other in table.numeric if other in widths):
                    row[-1] = row[-1]._replace(text=f"{row[-1].text}, at {row[at].text}")
    return list(widths)


def _widths(kept: list[int], titles: list[str], rows: list[list[Cell]], numeric: range) -> dict[int, int]:
    """Headers wrap first, then the last column, and then the widest words. Numbers never do."""
    cells = {at: _longest(row[at].text for row in rows) for at in kept}
    widths = {at: max(cells[at], cell_len(titles[at]), 1) for at in kept}
    numbers, words = [at for at in kept if at in numeric], [at for at in kept if at not in numeric]
    least = [
        *((at, max(cells[at], MAX_HEADER)) for at in numbers),
        *((at, max(cells[at], min(_longest(titles[at].split()), MAX_HEADER))) for at in numbers),
        *((at, LEAST_TEXT) for at in sorted(words, key=lambda at: (at != kept[-1], -widths[at]))),
    ]
    for at, narrowest in least:
        excess = sum(widths.values()) + GAP * (len(widths) - 1) - WIDTH
        widths[at] -= max(min(excess, widths[at] - narrowest), 0)
    return widths
