"""An answer, as every front end gets it. Its text is plain and printable: escape it, and add nothing."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple, TypeAlias

Tone: TypeAlias = Literal["", "good", "bad", "unsure", "quiet"]
Topic: TypeAlias = Literal["Speed", "Screen", "Steady", "Steps", "Spikes", "Score", "Latency", "Setup"]


class Tile(NamedTuple):
    """A figure that leads. One that is missing has no tile."""

    name: str
    value: str
    note: str = ""


class Finding(NamedTuple):
    topic: Topic
    text: str
    essential: bool = True
    """A screen that is short of room leaves out the others."""


class Cell(NamedTuple):
    text: str
    tone: Tone = ""


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    numeric: range
    """The columns that hold numbers."""
    note: str = ""
    spare: int | None = None
    """A column of numbers that a narrow screen may leave out."""

    def abridged(self, count: int) -> tuple[list[list[Cell]], int]:
        """The first rows and the last, and how many are left out between them."""
        left_out = max(len(self.rows) - count, 0)
        return (self.rows[: count - 1] + self.rows[-1:] if left_out else self.rows), left_out


class Step(NamedTuple):
    stage: str
    name: str
    mean_ms: float


class Severity(IntEnum):
    UNSOUND = 0
    """The figures may not describe this PC, or this game, at all."""
    CARE = 1
    NOTE = 2


class Caution(NamedTuple):
    """A warning in plain words. Its code is for programs, and is never shown."""

    code: str
    severity: Severity
    finding: str
    cause: str
    next_step: str

    @property
    def brief(self) -> str:
        return f"{self.finding} {self.next_step}".strip()

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.finding, self.cause, self.next_step]))


class NextStep(NamedTuple):
    """It holds no path, since answers get shared."""

    text: str
    command: str | None = None


@dataclass
class Answer:
    """In the order in which a first screen gives it."""

    title: str
    machine: str
    headline: str
    tiles: list[Tile] = field(default_factory=list)
    table: Table | None = None
    findings: list[Finding] = field(default_factory=list)
    steps: dict[str, list[Step]] = field(default_factory=dict)
    """By mode: the consecutive stages, whose means add up."""
    cautions: list[Caution] = field(default_factory=list)
    """The gravest first, each once."""
    next_step: NextStep | None = None
    key: str = ""
    """What the screen's main terms mean, in two lines, for where nothing can be clicked."""
    names: list[str] = field(default_factory=list)
    """The sides' names, which a narrow screen may shorten wherever they stand."""
    of_games: bool = False
    version: str = ""
    """Of the framepath that measured, where one result says so."""

    @property
    def trust(self) -> str:
        return {
            None: "Nothing was found that casts doubt on these figures.",
            Severity.NOTE: "Nothing serious was found.",
            Severity.CARE: "Read these figures with care.",
            Severity.UNSOUND: "Don't rely on these figures as they are.",
        }[self.severity]

    @property
    def severity(self) -> Severity | None:
        return min((caution.severity for caution in self.cautions), default=None)

    @property
    def text(self) -> str:
        """All that a first screen says."""
        cells = [*self.table.header, *(c.text for row in self.table.rows for c in row)] if self.table else []
        parts = [
            self.title,
            self.headline,
            *(f"{tile.name} {tile.value} {tile.note}" for tile in self.tiles),
            *cells,
            self.table.note if self.table else "",
            *(f"{finding.topic} {finding.text}" for finding in self.findings),
            *(step.name for steps in self.steps.values() for step in steps),
            *(caution.text for caution in self.cautions),
            self.next_step.text if self.next_step else "",
        ]
        return "\n".join(parts)
