"""A comparison of any number of named sides. `compare` and `experiment` both end in one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from framepath.analysis.comparison.change import Change, StageChange
from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.figures import Figure
from framepath.findings import Finding, Reason
from framepath.results.reader import Runs

AdviceKind: TypeAlias = Literal[
    "keep", "hurts", "mixed", "price", "too_small", "no_difference", "cannot_tell"
]
GateStatus: TypeAlias = Literal["regression", "undecided", "pass"]
# What the statistics count as independent.
Repetition: TypeAlias = Literal["run", "block", "round"]

# Worst first.
EXIT_CODES: dict[GateStatus, int] = {"regression": 3, "undecided": 4, "pass": 0}


class Focus(NamedTuple):
    """Which figures a comparison is about."""

    primary: list[Figure]
    """The answer opens with these, and one of them ranks the sides."""
    watched: list[Figure]
    """A firm change in one of these counts too, though the answer is otherwise silent on them."""
    main: list[Figure]
    """Each side gives these by itself, for tables and charts. They include the two lists above."""
    compared: list[Figure]
    """Every figure that gets a verdict."""
    named: bool = False
    """The user chose the primary figures, so the gate judges those alone."""

    @property
    def stated(self) -> list[Figure]:
        """All that count in the decision."""
        return [*self.primary, *self.watched]

    @property
    def required(self) -> list[Figure]:
        """Those that must be settled. A tail seldom is, so it holds nothing up unless the user named it."""
        return [figure for figure in self.primary if self.named or not figure.statistic.is_tail]


class SideFigure(NamedTuple):
    """A side's own value, the half-width of its interval, and the value in each run or round."""

    value: float | None
    half_width: float | None
    runs: list[float | None]

    @property
    def ci_low(self) -> float | None:
        return None if self.value is None or self.half_width is None else self.value - self.half_width

    @property
    def ci_high(self) -> float | None:
        return None if self.value is None or self.half_width is None else self.value + self.half_width


@dataclass
class SideSummary:
    name: str
    """What the answer calls it. No two sides have the same."""
    runs: int
    figures: dict[str, SideFigure]
    """By key, for the focus's main figures."""
    letter: str = ""
    """Its place on the command line: A, B and so on."""
    label: str = ""
    source: str | None = None
    cpu: str | None = None
    gpu: str | None = None
    application: str | None = None
    resolution: str | None = None
    complexity: float | None = None
    gpu_clock_mhz: dict[str, float | None] = field(default_factory=dict)
    longest_frame_ms: float | None = None
    """Of captures: the mean over the runs."""
    keeping: str = ""
    """How to keep this side's setting, or why that can't be done."""
    keepable: bool = True
    origin: Runs | None = None
    """Where its results can be read again, for charts of their frames."""
    complete: bool = True
    warnings: list[Finding] = field(default_factory=list)


class FactDifference(Struct):
    """A recorded fact about the machine or the settings. `a` is the reference's."""

    field: str
    a: object
    b: object
    a_text: str
    b_text: str


class CulpritChange(Struct):
    """A cause of spikes that one side has and the other has not. `excess_ms` is of the side that has it."""

    change: Literal["appeared", "went"]
    mode: str
    kind: str
    name: str
    excess_ms: float


class Gate(NamedTuple):
    status: GateStatus
    reason: str

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]


class Advice(NamedTuple):
    kind: AdviceKind
    change: Change | None = None
    """The change that it rests on."""
    against: Change | None = None
    """The change in the other direction that stands against it."""
    keepable: bool = True
    sure: bool = True
    """For too_small: the whole interval is within the threshold."""
    units_needed: int | None = None
    """For cannot_tell: the runs a side, or rounds, that would settle it. None if that is too many."""
    minutes_needed: int | None = None
    """What those rounds would take."""


@dataclass(eq=False)
class Contrast:
    """One side against the reference."""

    side: SideSummary
    changes: dict[str, Change]
    """By key, for the focus's compared figures."""
    attribution: dict[str, list[StageChange]] = field(default_factory=dict)
    """By mode, largest first."""
    differences: list[FactDifference] = field(default_factory=list)
    culprits: list[CulpritChange] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    """About the pair. Each side has its own besides."""
    left_out: list[str] = field(default_factory=list)
    """The keys that unlike ScreenTime sources keep out of `changes`."""
    provisional: bool = False
    presets: bool = False
    """The sides differ in picture quality, so we state the price and choose nothing."""

    # `conclude` fills these in.
    stage: StageChange | None = None
    """The stage that clearly moved, if one did."""
    advice: Advice = Advice("cannot_tell")  # noqa: RUF009  (immutable)
    gate: Gate = Gate("undecided", "")  # noqa: RUF009

    def of(self, figures: Iterable[Figure]) -> list[Change]:
        return [self.changes[figure.key] for figure in figures if figure.key in self.changes]

    def overrule(self, change: Change, doubt: Finding, *, warn: bool = True) -> None:
        """The doubt takes the place of the change's verdict."""
        change.reason, change.doubt = Reason(doubt.cause, doubt.action), doubt
        if warn and all(each.code != doubt.code for each in self.warnings):
            self.warnings.append(doubt)


class OddRun(NamedTuple):
    side: str
    place: int
    """Among the side's runs."""
    name: str
    figure: Figure
    value: float
    others_low: float
    others_high: float


class Rank(NamedTuple):
    side: SideSummary
    contrast: Contrast | None
    """None for the reference."""
    place: int | None
    """From 1. None for a side whose figure is missing or can't be compared."""
    among_best: bool
    """It is the side to choose, or that side does not clearly beat it."""


@dataclass
class Comparison:
    kind: str
    unit: Repetition
    threshold: Threshold
    focus: Focus
    reference: SideSummary
    contrasts: list[Contrast]
    ranked_by: Figure | None
    ranking: list[Rank]
    """Every side, best first."""
    warnings: list[Finding]
    """Each code once, about the sides that have it."""
    odd_runs: list[OddRun] = field(default_factory=list)
    without_odd_runs: "Comparison | None" = None

    @property
    def sides(self) -> list[SideSummary]:
        return [self.reference, *(contrast.side for contrast in self.contrasts)]

    def sides_with(self, code: str) -> list[str]:
        """Those that a warning is about, by themselves or against the reference."""
        of_pairs = {each.side.name: each.warnings for each in self.contrasts}
        return [
            side.name
            for side in self.sides
            if any(each.code == code for each in (*side.warnings, *of_pairs.get(side.name, ())))
        ]

    @property
    def best(self) -> list[str]:
        return [rank.side.name for rank in self.ranking if rank.among_best]

    @property
    def provisional(self) -> bool:
        return any(contrast.provisional for contrast in self.contrasts)

    @property
    def exit_code(self) -> int:
        """Of the worst of the sides' gates."""
        statuses = {contrast.gate.status for contrast in self.contrasts}
        return next(code for status, code in EXIT_CODES.items() if status in statuses)
