"""The statistics: Welch's interval, Holm's correction, and what more runs would buy."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import gammaincinv, ndtri, stdtr, stdtrit

from framepath.results.marks import Floats

Key = TypeVar("Key")

CONFIDENCE = 0.95
FALSE_ALARM = 0.05
POWER = 0.8
MIN_RUNS = 3
MAX_RUNS_ADVISED = 1000
MAX_ROUNDS_ADVISED = 100_000
# Imagined repeats of a measurement, from which its power is found.
REPLAYS = 1000


class Sample(NamedTuple):
    """One side's figure, and how its units (runs or blocks) scatter."""

    mean: float
    variance: float
    units: int
    runs: int

    @property
    def squared_error(self) -> float:
        return self.variance / self.units

    @property
    def half_width(self) -> float:
        return _t(self.units - 1, 1 - CONFIDENCE) * math.sqrt(self.squared_error)

    def at_runs(self, runs: int) -> "Sample":
        return Sample(self.mean, self.squared_error * self.runs, runs, runs)


def _t(degrees: float, two_sided_level: float) -> float:
    return float(stdtrit(degrees, 1 - two_sided_level / 2))


class Difference(NamedTuple):
    """B − A. `bias` bounds an error of the instrument that no number of runs averages out."""

    a: Sample
    b: Sample
    bias: float = 0.0

    @property
    def delta(self) -> float:
        return self.b.mean - self.a.mean

    def _errors(self) -> list[tuple[float, float]]:
        """Standard errors and their degrees of freedom. Every use takes the more cautious one.

        With unequal counts, Welch's alone trusts a small side whose few runs happen to agree, and raises
        false alarms at the levels that Holm's correction asks for. Student's pooled error stops that.
        With equal counts, Welch's is always the more cautious.
        """
        a, b = self.a, self.b
        squared = a.squared_error + b.squared_error
        if squared == 0:
            return []
        welch_degrees = 1 / sum((side.squared_error / squared) ** 2 / (side.units - 1) for side in (a, b))
        degrees = a.units + b.units - 2
        pooled = (a.variance * (a.units - 1) + b.variance * (b.units - 1)) / degrees
        return [
            (math.sqrt(squared), welch_degrees),
            (math.sqrt(pooled * (1 / a.units + 1 / b.units)), degrees),
        ]

    @property
    def half_width(self) -> float:
        return self.bias + max((error * _t(df, 1 - CONFIDENCE) for error, df in self._errors()), default=0)

    @property
    def p_value(self) -> float:
        distance = max(abs(self.delta) - self.bias, 0)
        p_values = (2 * float(stdtr(df, -distance / error)) for error, df in self._errors())
        return max(p_values, default=float(distance == 0))

    def detectable(self, level: float, threshold: float = 0.0) -> float:
        """The true change that as many runs again would find with at least the chance POWER.

        A few runs tell their variance poorly, and the next few would scatter differently. So the comparison
        is replayed, with true variances that could have given these, and new estimates of them.
        Letting the two variances differ errs high where they are equal; pooling them errs low where not.
        """
        a, b = self.a, self.b
        if a.squared_error + b.squared_error == 0:
            return max(self.bias, threshold)
        true_a, true_b = (
            a.squared_error / _scatter(a.units - 1, 0),
            b.squared_error / _scatter(b.units - 1, 1),
        )
        seen_a, seen_b = true_a * _scatter(a.units - 1, 2), true_b * _scatter(b.units - 1, 3)
        degrees = a.units + b.units - 2
        welch_inverse = (seen_a**2 / (a.units - 1) + seen_b**2 / (b.units - 1)) / (seen_a + seen_b) ** 2
        # Student's t is slow to invert, and smooth in 1 / degrees.
        inverses = np.linspace(1 / degrees, 1 / (min(a.units, b.units) - 1), 12)
        critical = np.exp(np.interp(welch_inverse, inverses, np.log(stdtrit(1 / inverses, 1 - level / 2))))
        pooled = (seen_a * a.units * (a.units - 1) + seen_b * b.units * (b.units - 1)) / degrees
        needed = np.maximum(
            critical * np.sqrt(seen_a + seen_b),
            _t(degrees, level) * np.sqrt(pooled * (1 / a.units + 1 / b.units)),
        )
        return _found_with_power(np.maximum(needed + self.bias, threshold), np.sqrt(true_a + true_b))

    def powered(self, level: float) -> float:
        """The textbook figure for `detectable`, which takes the variances as known."""
        changes = (error * (_t(df, level) + float(stdtrit(df, POWER))) for error, df in self._errors())
        return self.bias + max(changes, default=0)

    def units_needed(self, threshold: float, level: float) -> int | None:
        """About how many runs a side would give a verdict; None if it is over MAX_RUNS_ADVISED."""
        counts = range(max(min(self.a.runs, self.b.runs) + 1, MIN_RUNS), MAX_RUNS_ADVISED + 1)
        return _fewest(
            counts,
            self,
            lambda n: Difference(self.a.at_runs(n), self.b.at_runs(n), self.bias),
            threshold,
            level,
        )


class Estimate(NamedTuple):
    """A side less the reference, from paired rounds: one more of them than `degrees`."""

    delta: float
    error: float
    """The standard error."""
    degrees: float
    bias: float = 0.0
    """As a Difference's."""

    @property
    def half_width(self) -> float:
        return self.bias + self.error * _t(self.degrees, 1 - CONFIDENCE)

    @property
    def p_value(self) -> float:
        distance = max(abs(self.delta) - self.bias, 0)
        return 2 * float(stdtr(self.degrees, -distance / self.error)) if self.error else float(distance == 0)

    def detectable(self, level: float, threshold: float = 0.0) -> float:
        true_errors = self.error / np.sqrt(_scatter(self.degrees, 0))
        needed = _t(self.degrees, level) * true_errors * np.sqrt(_scatter(self.degrees, 2))
        return _found_with_power(np.maximum(needed + self.bias, threshold), true_errors)

    def powered(self, level: float) -> float:
        return self.bias + self.error * (_t(self.degrees, level) + float(stdtrit(self.degrees, POWER)))

    def units_needed(self, threshold: float, level: float) -> int | None:
        rounds = self.degrees + 1
        counts = range(int(rounds) + 1, MAX_ROUNDS_ADVISED + 1)
        return _fewest(
            counts,
            self,
            lambda n: Estimate(self.delta, self.error * math.sqrt(rounds / n), n - 1, self.bias),
            threshold,
            level,
        )


@cache
def _chances(stream: int) -> Floats:
    """Evenly spread over 0 to 1, in an order of each stream's own. The same data give the same answer."""
    return (np.random.default_rng(stream).permutation(REPLAYS) + 0.5) / REPLAYS


@cache
def _scatter(degrees: float, stream: int) -> Floats:
    """An estimated variance over the true one: chi-squared over its degrees of freedom."""
    ratios: Floats = 2 * gammaincinv(degrees / 2, _chances(stream)) / degrees
    return ratios


def _found_with_power(needed: Floats, true_errors: Floats) -> float:
    """The true change that, with each replay's luck added, exceeds what POWER of the replays need."""
    return float(np.quantile(needed + true_errors * ndtri(_chances(4)), POWER))


def _fewest(
    counts: range,
    now: Difference | Estimate,
    at: Callable[[int], Difference | Estimate],
    threshold: float,
    level: float,
) -> int | None:
    size = abs(now.delta)
    # The change may lie at the threshold by chance, so the margin left to it is not taken at its word.
    margin = max(threshold - size, min(threshold, now.half_width) / 2)

    def suffice(count: int) -> bool:
        return at(count).powered(level) <= size if size > threshold else at(count).half_width <= margin

    first = bisect_left(counts, True, key=suffice)
    return counts[first] if first < len(counts) else None


def holm(p_values: Mapping[Key, float], weights: Mapping[Key, float]) -> dict[Key, float]:
    """Adjusted p-values, by Holm's step-down procedure with weights."""
    order = sorted(p_values, key=lambda key: p_values[key] / weights[key])
    adjusted = {}
    highest = 0.0
    remainders = np.cumsum([weights[key] for key in reversed(order)])[::-1].tolist()
    for key, remaining in zip(order, remainders, strict=True):
        highest = max(highest, min(p_values[key] * remaining / weights[key], 1.0))
        adjusted[key] = highest
    return adjusted
