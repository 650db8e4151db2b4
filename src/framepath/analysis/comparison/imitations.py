"""What can imitate a change between sets of runs, or hide one: drift, unlike lengths, or an odd run."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.lengths import UnlikeLengths
from framepath.analysis.comparison.result import Contrast, Focus, OddRun
from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.repeats.sides import Side
from framepath.analysis.welch import MIN_RUNS, Estimate
from framepath.findings import Finding
from framepath.findings import imitations as found
from framepath.results.order import recorded_order

# Two-sided levels. Where a trend shows, a step must be as sure as a verdict. Where none does, the sides'
# order alone leaves room for one, and the step need only be likely.
TREND_LEVEL, PLAIN_TREND_LEVEL = 0.01, 0.002
SURE_STEP_LEVEL, SURE_OTHER_STEP_LEVEL, LIKELY_STEP_LEVEL = 0.002, 0.0005, 0.1
# A change that is less sure than this is seldom firm, so there is no verdict to overrule.
FIRM_LEVEL = 0.02
# Between a run's side and its place in time. It is 0.87 for one side after the other, and 0 for ABBA.
MAX_INTERLEAVED_CORRELATION = 0.5
# The chance of calling any of the runs odd where they scatter normally.
ODD_LEVEL = 0.002


def check_for_imitations(contrast: Contrast, a: Side, b: Side, focus: Focus, threshold: Threshold) -> None:
    """Overrules each change that drift or unlike lengths could explain."""
    order = recorded_order([run.result for run in a.runs + b.runs])
    changes = [change for change in contrast.changes.values() if not change.reason and change.a is not None]
    fits = {change: [] if contrast.provisional else list(_fits(change, a, b, order)) for change in changes}
    # Drift is the machine's, so where one figure shows it plainly, none gets the benefit of the doubt.
    drifting = any(
        fit.slope.p_value < PLAIN_TREND_LEVEL
        for c in changes
        if c.figure in focus.required
        for fit in fits[c]
    )
    lengths = UnlikeLengths(a, b)
    for change in changes:
        limit = threshold.of_figure(change.figure, change.a or 0)
        level = SURE_STEP_LEVEL if change.figure in focus.stated else SURE_OTHER_STEP_LEVEL
        drifts = (_drift(change, fit, limit, level, drifting=drifting) for fit in fits[change])
        if doubt := lengths.doubt(change, limit) or next(filter(None, drifts), None):
            large = change.figure in focus.primary and abs(change.delta or 0) > limit
            contrast.overrule(change, doubt, warn=large or change.figure in focus.required)


class LineFit(NamedTuple):
    """Analysis of covariance: one straight line through both sides' runs, with a step between the sides."""

    step: Estimate
    slope: Estimate
    one_after_the_other: bool


def _fits(change: Change, a: Side, b: Side, order: list[int] | None) -> Iterator[LineFit]:
    values = np.array([run.value(change.figure) for run in a.runs + b.runs], float)
    if not change.evidence or np.isnan(values).any():
        return
    in_turn = np.arange(len(values))
    is_b, degrees = in_turn >= len(a.runs), len(values) - 3
    # Without times, each side's runs are taken in their own order, and either side may have come first.
    for places in [np.argsort(order)] if order else [in_turn, np.roll(in_turn, len(a.runs))]:
        design = np.column_stack([np.ones(len(values)), is_b, places])
        inverse = np.linalg.inv(design.T @ design)
        _, step, slope = fitted = inverse @ design.T @ values
        errors = np.sqrt(np.sum((values - design @ fitted) ** 2) / degrees * np.diag(inverse))
        apart = bool(order) and abs(np.corrcoef(places, is_b)[0, 1]) > MAX_INTERLEAVED_CORRELATION
        yield LineFit(Estimate(step, errors[1], degrees), Estimate(slope, errors[2], degrees), apart)


def _drift(
    change: Change, fit: LineFit, limit: float, sure_level: float, *, drifting: bool
) -> Finding | None:
    delta, step = change.delta or 0, fit.step
    agrees = step.delta * delta > 0
    if (drifting or fit.slope.p_value < TREND_LEVEL) and abs(step.delta - delta) > limit / 2:
        if agrees and min(abs(step.delta), abs(delta)) > limit and step.p_value < sure_level:
            return None
        return found.drift(change.figure.bare_phrase, change.percent(fit.slope.delta))
    firm = abs(delta) > limit and change.evidence and change.evidence.p_value < FIRM_LEVEL
    if firm and fit.one_after_the_other and not (agrees and step.p_value < LIKELY_STEP_LEVEL):
        return found.drift(change.figure.bare_phrase, None)
    return None


def find_odd_run(side: Side, sides: Sequence[Side], focus: Focus, threshold: Threshold) -> OddRun | None:
    """The run that is far from its side's others, by the scatter of all other runs. Tails always scatter."""
    for figure in focus.required:
        values = np.array(side.values(figure))
        if len(values) < max(MIN_RUNS, len(side.runs)) or figure.statistic.is_tail:
            continue
        place = int(np.argmax(np.abs(values - np.median(values))))
        rest = np.delete(values, place)
        groups = [rest, *(np.array(each.values(figure)) for each in sides if each is not side)]
        degrees = sum(len(group) - 1 for group in groups if len(group))
        pooled = sum(len(group) * group.var() for group in groups if len(group)) / degrees
        # Another side's own odd run must not hide this one, nor its calm make an odd run of ordinary scatter.
        tests = (rest.var(ddof=1), len(rest) - 1), (max(pooled, rest.var(ddof=1)), degrees)
        gap, runs = float(values[place] - rest.mean()), sum(len(each.runs) for each in sides)
        chance = min(Estimate(gap, math.sqrt(v * (1 + 1 / len(rest))), df).p_value for v, df in tests)
        if chance * runs < ODD_LEVEL and abs(gap) > 2 * threshold.of_figure(figure, float(rest.mean())):
            return OddRun(
                side.name, place, side.runs[place].name, figure, values[place], rest.min(), rest.max()
            )
    return None
