"""What any result says, as data. `pages` describes each kind of result as a Page, and the renderers draw it.

All text is plain and may be a stranger's, just as it was given. Each renderer escapes it for its own form.
A number that is missing is None or NaN, and is never drawn.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Flag, auto
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from framepath.actions import NextStep, with_hint
from framepath.findings import Finding, Severity, action_of

Tone: TypeAlias = Literal["", "good", "bad", "unsure", "quiet"]
Numbers: TypeAlias = Sequence[float | None] | NDArray[Any]
Look: TypeAlias = str
"""A colour, and for a bar a pattern too. It is one of `series-0` to `series-5` (sides or modes), `step-0` to
`step-4` (a frame's steps), `ink`, `muted`, and, for bars alone, `late`, `queue`, `program`, `system` and
`unknown`."""

# Lines differ in dash as well as colour. The two cycles have unlike lengths, so 30 series stay distinct.
DASHES = ((), (7, 4), (2, 3), (7, 3, 2, 3), (13, 4))
NARROW_CHARACTERS = 18


class Form(Flag):
    TEXT = auto()
    """The terminal, Markdown and a notebook."""
    HTML = auto()
    PICTURE = auto()
    ALL = TEXT | HTML | PICTURE


@dataclass(kw_only=True)
class Section:
    """What every kind has. These are given by keyword."""

    title: str = ""
    note: str = ""
    """How to read it, in small type."""
    id: str = ""
    """Its anchor in HTML, unique in the page."""
    half: bool = False
    """It may stand beside a neighbour that is also `half`."""
    forms: Form = Form.ALL
    """Where it is shown. Narrow it where one form has a table, and another a chart of the same figures."""

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()


@dataclass
class Group(Section):
    """Sections under a heading, with `note` as their introduction. Groups nest. An empty one is left out."""

    sections: Sequence[Section]
    _: KW_ONLY
    fold: Literal["", "open", "closed"] = ""
    """HTML makes a box of it that opens and closes, with `note` beside the title."""


@dataclass
class Paragraph(Section):
    """`title` leads it, in bold. The `quiet` tone is for saying why something is missing."""

    text: str
    tone: Tone = ""


class Tile(NamedTuple):
    name: str
    value: str
    note: str = ""


@dataclass
class Tiles(Section):
    """The leading figures, large. Text leaves them out, but for --full: the headline and facts say them."""

    tiles: Sequence[Tile]


class Fact(NamedTuple):
    topic: str
    """A word or two; on a first screen, 7 letters at most. Neighbours of one topic show it once."""
    text: str
    essential: bool = True
    """A first screen that is short of room leaves out the others, and so does a notebook."""


@dataclass
class FactList(Section):
    """Sentences by topic, or a record's values by name."""

    facts: Sequence[Fact]


class Cell(NamedTuple):
    text: str
    tone: Tone = ""
    note: str = ""
    """Small type beneath it, in HTML alone."""
    key: str = ""
    """Its name in the JSON. HTML gives it beside the text, and the terminal in place of it."""


@dataclass
class Table(Section):
    """The columns before the first numeric one name the row. A short row's last cell spans the rest."""

    header: Sequence[str | Cell]
    """Empty for a table of names and values. The picture draws no tables."""
    rows: Sequence[Sequence[str | Cell]]
    numeric: range = range(0)
    """The columns that hold numbers."""
    spare: Sequence[int] = ()
    """Numeric columns that a terminal leaves out, in this order, until the rows fit."""

    def __post_init__(self) -> None:
        self.head = [Cell(cell) if isinstance(cell, str) else cell for cell in self.header]
        self.body = [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]

    @property
    def is_narrow(self) -> bool:
        """It ends in numbers, and they are short enough to stand beside the names on a phone."""
        rows = [self.head, *self.body]
        widths = (max(len(row[at].text) for row in rows if at < len(row)) for at in self.numeric)
        return self.numeric.stop == len(self.head) > 0 and sum(widths) <= NARROW_CHARACTERS


class Segment(NamedTuple):
    """A piece of a bar."""

    start: float
    end: float
    look: Look = "muted"
    name: str = ""
    text: str = ""
    """Its length in words, such as "0.31 ms"."""


class Bar(NamedTuple):
    name: str
    text: str
    pieces: Sequence[Segment] = ()
    note: str = ""
    beneath: Sequence[Segment] = ()
    """A thin second track on the same scale, such as who held the CPU meanwhile. In HTML alone."""
    details: Sequence[Section] = ()
    """What selecting the bar opens, in HTML alone."""
    total: bool = False
    """It is set off from the bars above it."""


@dataclass
class Bars(Section):
    """Lengths or timelines, on one scale from zero."""

    bars: Sequence[Bar]
    _: KW_ONLY
    legend: Sequence[tuple[Look, str]] = ()
    shares: bool = False
    """Each bar fills the width, and its pieces are listed by name and text, so it needs no legend.
    A first screen draws only the first bar, under the fact whose topic is `topic`."""
    topic: str = ""

    @property
    def parts(self) -> list[Segment]:
        """A piece of each name."""
        return list({piece.name: piece for bar in self.bars for piece in bar.pieces}.values())

    def as_table(self) -> Table:
        if not self.shares:
            return Table(
                [], [[bar.name, bar.text] for bar in self.bars], range(1, 2), title=self.title, note=self.note
            )

        def cell(bar: Bar, name: str) -> Cell:
            longest = max(bar.pieces, key=lambda piece: piece.end - piece.start, default=None)
            cells = (Cell(p.text, "bad" if p is longest else "") for p in bar.pieces if p.name == name)
            return next(cells, Cell("-"))

        rows = [[Cell(part.name), *(cell(bar, part.name) for bar in self.bars)] for part in self.parts]
        header = [self.title, *(bar.name for bar in self.bars)]
        return Table(header, rows, range(1, len(header)))


class Interval(NamedTuple):
    name: str
    text: str
    """The value in words, or why there is none."""
    value: float | None = None
    half_width: float | None = None
    verdict: Cell = Cell("")
    """Its tone colours the point."""
    note: str = ""
    samples: Sequence[float | None] = ()
    """A tick each, such as the runs that were averaged."""
    band: tuple[float, ...] = ()
    """The two ends of what is too small a change to count."""
    key: str = ""
    """The figure's name in the JSON."""
    group: str = ""
    """With the `bars` scale: neighbours of one group, such as a side's average and lows, stand together."""

    @property
    def ends(self) -> tuple[float, ...]:
        value, half_width = self.value, self.half_width
        return () if value is None or half_width is None else (value - half_width, value + half_width)


@dataclass
class Intervals(Section):
    """Values with their intervals, on one axis. Text gives them as a table."""

    rows: Sequence[Interval]
    _: KW_ONLY
    scale: Literal["change", "value", "bars"] = "change"
    """Points either side of zero; points on an axis that need not hold zero; or bars from zero."""
    unit: str = ""
    factor: float = 1
    """How many of the axis's `unit` make one of the rows' values: 1000 for µs, if they are in ms."""
    better: Literal["", "lower", "higher"] = ""
    reach: float = 0
    """The axis spans at least this much each way from zero, so that agreement looks like agreement."""

    @property
    def limits(self) -> tuple[float, float]:
        """The two ends of the axis. Only a change goes below zero, whatever an interval says."""
        drawn = (value for row in self.rows for value in (row.value, *row.ends, *row.samples, *row.band))
        known = [value for value in drawn if value is not None] or [0]
        if self.scale == "bars":
            return 0, max(*known, 0) or 1
        if self.scale == "change":
            known += [-self.reach, self.reach]
        margin = 0.06 * (max(known) - min(known)) or 0.02 * abs(known[0]) or 1
        low, high = min(known) - margin, max(*known, 0) + margin
        return low if self.scale == "change" else max(low, 0), high

    def as_table(self) -> Table:
        rows = [
            [Cell(f"{r.group} {r.name}".strip()), Cell(r.text), Cell(r.note), r.verdict] for r in self.rows
        ]
        return Table([], rows, range(1, 2), title=self.title, note=self.note)


class Line(NamedTuple):
    name: str
    """For the legend, which lists each name once."""
    x: Numbers
    y: Numbers
    """A missing value leaves a gap."""
    look: Look = "series-0"
    dash: int = 0
    """Which of `DASHES`. Greater numbers go round again."""
    width: float = 2
    style: Literal["line", "dots", "points", "guide"] = "line"
    """A line; a line with dots; dots alone, each named by its label; or a line that can't be hovered."""
    labels: Sequence[str] = ()
    """One a point: what hovering says before its value."""
    links: Sequence[str] = ()
    """One a point: the address that selecting it opens."""

    @property
    def dashes(self) -> tuple[int, ...]:
        return DASHES[self.dash % len(DASHES)]


class FrameLine(NamedTuple):
    """A time in ms for each frame, of which there may be millions. In HTML it zooms, down to one frame."""

    name: str
    time_s: NDArray[Any]
    values_ms: NDArray[Any]
    """NaN leaves a gap."""
    look: Look = "series-0"
    notes: Sequence[str] = ()
    """What can be said of a frame, such as "slowed most by CPU work"."""
    note_of: NDArray[Any] | None = None
    """For each frame, its note's number from 1, or 0 for none."""
    counted: bool = True
    """False where another line of the chart holds the same frames."""
    width: float = 0.7
    dashes: tuple[int, ...] = ()
    stretches: Sequence[tuple[float, float]] = ()
    """Where pauses are cut out of `time_s`: each stretch's start in it, and its true start, in seconds."""


class Axis(NamedTuple):
    title: str = ""
    unit: str = ""
    """What follows a value that is hovered."""
    zero: bool = False
    """It holds zero."""
    log: bool = False
    ticks: Sequence[tuple[float, str]] = ()
    """In place of round numbers."""
    least_span: float = 0
    """For a y axis, so that chance does not look like a cliff."""


class Panel(NamedTuple):
    lines: Sequence[Line | FrameLine]
    y: Axis

    @property
    def extent(self) -> tuple[float, float]:
        """The least and the most that the y axis must hold."""
        series = (line.y if isinstance(line, Line) else line.values_ms for line in self.lines)
        values = np.concatenate([[], *(np.asarray(each, float) for each in series)])
        known = values[~np.isnan(values)]
        least, most = (float(known.min()), float(known.max())) if len(known) else (0, 0)
        margin = max(self.y.least_span - (most - least), 0) / 2
        return least - margin, most + margin


class Marker(NamedTuple):
    """An upright line across the panels, or a shaded range if it has an end."""

    x: float
    text: str = ""
    end: float | None = None


@dataclass
class Chart(Section):
    """Lines or points, in panels one above another on one x axis. Text leaves it out."""

    panels: Sequence[Panel]
    x: Axis
    markers: Sequence[Marker] = ()

    @property
    def legend(self) -> dict[str, Line | FrameLine]:
        """The first line of each name."""
        lines: dict[str, Line | FrameLine] = {}
        for line in (line for panel in self.panels for line in panel.lines if line.name):
            lines.setdefault(line.name, line)
        return lines


class Term(NamedTuple):
    name: str
    meaning: str
    pattern: str
    """A regular expression for its words in each of their forms, whatever the case."""
    caption: str = ""
    """A figure's definition, which a picture gives too. Everyday terms have none."""

    @property
    def whole(self) -> str:
        """The pattern, but never inside another word, a flag, a key, a path or a file's name."""
        return rf"(?<![\w/\\=.])(?<![\w-]-)(?i:{self.pattern})(?![\w/\\=]|[-.]\w)"


@dataclass
class Page:
    title: str
    machine: str
    headline: str
    answer: Sequence[Section] = ()
    """The first screen, in order. It is all that Markdown, the picture and a notebook show."""
    details: Callable[[], Sequence[Section]] = tuple
    """What --full and HTML add. It is called only for those, so it may be slow, and import what it needs."""
    warnings: Sequence[Finding] = ()
    """The gravest first, each once. The trust line follows from them."""
    next_step: NextStep | None = None
    key: str = ""
    """What the main terms mean, in two lines, for a terminal."""
    terms: Sequence[Term] = ()
    """The glossary that applies. A renderer explains those that it finds in use."""
    names: Sequence[str] = ()
    """Users' names that stand in the text. They are never linked as terms, and may be shortened."""
    credit: str = ""
    """Which release made it, such as "framepath 2.0.0."."""
    title_leads: bool = False
    """The title is the user's own, so a picture sets it above the headline, and larger."""

    @property
    def severity(self) -> Severity | None:
        return min((warning.severity for warning in self.warnings), default=None)

    @property
    def trust(self) -> str:
        return {
            None: "Nothing was found that casts doubt on these figures.",
            Severity.NOTE: "Nothing serious was found.",
            Severity.CARE: "Read these figures with care.",
            Severity.UNSOUND: "Don't rely on these figures as they are.",
        }[self.severity]

    def terms_in(self, text: str) -> list[Term]:
        words = " ".join(text.split())
        return [term for term in self.terms if re.search(term.whole, words)]


def hinted(text: str) -> str:
    """Text that says why something is missing may come with an action. This adds its command."""
    return with_hint(text, action_of(text))


def shown(sections: Sequence[Section], form: Form) -> list[Section]:
    """Those that this form has, and that hold something."""
    return [
        each
        for each in sections
        if form in each.forms
        and not (isinstance(each, Chart) and form is Form.TEXT)
        and (not isinstance(each, Group) or shown(each.sections, form))
    ]


def flattened(sections: Sequence[Section], form: Form) -> Iterator[Section]:
    """Each group is followed by what it holds."""
    for section in shown(sections, form):
        yield section
        if isinstance(section, Group):
            yield from flattened(section.sections, form)
