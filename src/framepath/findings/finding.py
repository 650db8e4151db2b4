"""A warning: a reason to read a result, a comparison or an experiment with care."""

from collections.abc import Callable, Iterable
from enum import Enum
from functools import total_ordering, wraps
from typing import NamedTuple, ParamSpec

from msgspec import Struct

from framepath.actions import Action, with_hint

Values = ParamSpec("Values")


@total_ordering
class Severity(Enum):
    """The gravest is the least."""

    UNSOUND = "unsound"
    """The figures may not describe this PC, or this game, at all."""
    CARE = "care"
    NOTE = "note"

    def __lt__(self, other: "Severity") -> bool:
        return list(Severity).index(self) < list(Severity).index(other)


class Wording(NamedTuple):
    """What an entry makes of its values."""

    finding: str
    cause: str
    next_step: str
    action: Action | None = None
    value: float | None = None
    """The figure that set it off."""
    figure: str | None = None
    """The key of the figure that it is about."""
    severity: Severity | None = None
    """Where the values make it graver than its entry says."""


class Finding(Struct):
    """Its fields are the keys of a warning in JSON. Its text may hold a user's, so escape it."""

    code: str
    value: float | None
    finding: str
    cause: str
    next_step: str
    action: Action | None = None
    severity: Severity = Severity.CARE
    figure: str | None = None
    runs: int = 1
    """How many of a set of repeats have it."""
    about: str = ""
    """The sides that it concerns, in words."""
    message: str = ""
    """The three sentences and the action's hint; filled in here."""

    def __post_init__(self) -> None:
        self.message = with_hint(_joined(self.finding, self.cause, self.next_step), self.action)

    @property
    def title(self) -> str:
        about = self.about or (f"In {self.runs} runs" if self.runs > 1 else "")
        return f"{about}: {self.finding}" if about else self.finding

    @property
    def brief(self) -> str:
        return _joined(self.title, self.next_step)

    @property
    def text(self) -> str:
        return _joined(self.title, self.cause, self.next_step)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


class WarningEntry(NamedTuple):
    severity: Severity
    rank: int
    wording: Callable[..., Wording]


WARNINGS: dict[str, WarningEntry] = {}


def warning(
    severity: Severity, rank: int = 5
) -> Callable[[Callable[Values, Wording]], Callable[Values, Finding]]:
    """Makes an entry. Within a severity the lower rank is shown first, and rank 0 before any other at all."""

    def enter(wording: Callable[Values, Wording]) -> Callable[Values, Finding]:
        code = wording.__name__
        assert code not in WARNINGS, f"Two warnings are called {code}."
        WARNINGS[code] = WarningEntry(severity, rank, wording)

        @wraps(wording)
        def find(*values: Values.args, **named: Values.kwargs) -> Finding:
            said = wording(*values, **named)
            return Finding(code, **said._replace(severity=said.severity or severity)._asdict())

        return find

    return enter


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """As a person gets them: a code once, for whom it concerns."""

    def gravity(finding: Finding) -> tuple[bool, Severity, int]:
        rank = WARNINGS[finding.code].rank
        return rank > 0, finding.severity, rank

    once: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=gravity):
        once.setdefault((finding.code, finding.about), finding)
    return list(once.values())
