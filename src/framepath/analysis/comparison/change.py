"""One figure on two sides: its change, its interval and its verdict."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol, TypeAlias

from msgspec import Struct

from framepath.analysis.figures import MIN_STAGE_CHANGE_MS, Figure
from framepath.analysis.names import series_name
from framepath.analysis.welch import FALSE_ALARM
from framepath.findings import Finding

Verdict: TypeAlias = Literal["slower", "faster", "equivalent", "inconclusive"]


class Evidence(Protocol):
    """A side less the reference. `welch.Difference` has it from runs, and `welch.Estimate` from rounds."""

    @property
    def delta(self) -> float: ...
    @property
    def half_width(self) -> float: ...
    @property
    def p_value(self) -> float: ...

    def detectable(self, level: float, threshold: float) -> float:
        """A true change that measuring as much again would find at least four times in five."""

    def units_needed(self, threshold: float, level: float) -> int | None:
        """About how many runs or rounds would give a verdict; None if no number would."""


@dataclass(eq=False)
class Change:
    """In the figure's own unit. `a` is the reference's value, and `b` the side's."""

    figure: Figure
    a: float | None
    b: float | None
    evidence: Evidence | None = None
    reason: str | None = None
    """Why there is no verdict. With evidence, it overrules that evidence: the verdict is inconclusive."""
    withheld: bool = False
    """Both sides have the figure, but it would mislead to compare them."""
    in_every_run: bool = True
    doubt: Finding | None = None
    """What could imitate this change or hide it, where that is the reason."""

    slack: float = 0.0
    """A change within this is settled enough, though its interval reaches past the threshold."""

    # `judge` fills these in.
    threshold: float | None = None
    verdict: Verdict | None = None
    real: bool | None = None
    """The change is beyond chance, however small it is. None where there is no interval."""
    p_adjusted: float | None = None
    level: float = FALSE_ALARM
    """The strictest level at which Holm's procedure may test this figure."""

    @property
    def delta(self) -> float | None:
        if self.evidence:
            return self.evidence.delta
        return None if self.a is None or self.b is None else self.b - self.a

    @property
    def half_width(self) -> float | None:
        return self.evidence.half_width if self.evidence else None

    @property
    def ci_low(self) -> float | None:
        return self.evidence.delta - self.evidence.half_width if self.evidence else None

    @property
    def ci_high(self) -> float | None:
        return self.evidence.delta + self.evidence.half_width if self.evidence else None

    @property
    def delta_percent(self) -> float | None:
        return self.percent(self.delta)

    @property
    def worsening(self) -> float:
        """The change, positive where the side is worse than the reference."""
        return (self.delta or 0) * (-1 if self.figure.higher_is_better else 1)

    @property
    def changed(self) -> bool:
        return self.verdict in ("slower", "faster")

    @property
    def looks_worse(self) -> bool:
        """Worse by more than the threshold as measured, though that may be chance."""
        return self.verdict == "inconclusive" and self.worsening > (self.threshold or 0)

    @property
    def is_large(self) -> bool:
        """Beyond the threshold as measured, whatever the verdict."""
        return abs(self.delta or 0) > (self.threshold or 0)

    @property
    def is_a_worry(self) -> bool:
        """Half an interval is about one standard error: a smaller loss is as likely as not to be chance."""
        return self.looks_worse and self.worsening > (self.half_width or 0) / 2 and self.reach > self.slack

    @property
    def is_likely_worse(self) -> bool:
        """It has no firm verdict, yet its whole interval is worse than the threshold."""
        return self.looks_worse and self.worsening - (self.half_width or 0) > (self.threshold or 0)

    @property
    def reach(self) -> float:
        """The far end of its interval."""
        return abs(self.delta or 0) + (self.half_width or 0)

    @cached_property
    def detectable(self) -> float | None:
        return self.evidence.detectable(self.level, self.threshold or 0) if self.evidence else None

    @cached_property
    def units_needed(self) -> int | None:
        if self.verdict != "inconclusive" or self.reason or not self.evidence or self.threshold is None:
            return None
        return self.evidence.units_needed(self.threshold, self.level)

    def percent(self, amount: float | None) -> float | None:
        """None for a stage that is nearly zero, of which one tick would be a large share."""
        if amount is None or not self.a or self.a < MIN_STAGE_CHANGE_MS:
            return None
        return 100 * amount / self.a


class StageChange(Struct):
    """The change in a consecutive stage's mean, over all signals and over their middle half.

    A margin is the half-width of the change's interval.
    """

    stage: str
    delta_mean_ms: float
    margin_mean_ms: float | None
    delta_typical_ms: float
    margin_typical_ms: float | None
    mode: str

    @property
    def name(self) -> str:
        return series_name(self.stage, self.mode)
