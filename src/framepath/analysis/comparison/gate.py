"""The gate for CI. It passes on evidence alone."""

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.result import Contrast, Focus, Gate, SideSummary
from framepath.analysis.welch import MIN_RUNS
from framepath.findings import comparison as found


def decide(reference: SideSummary, contrast: Contrast, focus: Focus) -> Gate:
    """It judges the figures that the advice does, unless the user named others."""
    judged = contrast.of(focus.primary if focus.named else focus.stated)
    if contrast.provisional:
        return Gate("undecided", found.gate_provisional(MIN_RUNS))
    if slower := [change.figure.key for change in judged if change.verdict == "slower"]:
        return Gate("regression", found.gate_regression(contrast.side.name, slower))
    if not focus.primary:
        return Gate("undecided", found.GATE_WITHOUT_FIGURES)
    if not (reference.complete and contrast.side.complete):
        return Gate("undecided", found.GATE_INCOMPLETE)
    obstacles = {f.key: found.UNLIKE_SCREEN_SOURCES for f in focus.primary if f.key in contrast.left_out}
    obstacles |= {change.figure.key: why for change in judged if (why := _obstacle(change, focus))}
    if obstacles:
        return Gate("undecided", found.gate_obstacles(obstacles))
    return Gate("pass", found.gate_passed([figure.key for figure in focus.required]))


def _obstacle(change: Change, focus: Focus) -> str | None:
    """What keeps the gate from passing, in this figure."""
    if change.figure not in focus.required:
        unjudged = change.figure in focus.primary and (
            change.verdict is None or (change.doubt and change.is_large)
        )
        return change.reason or found.LIKELY_WORSE if unjudged or change.is_likely_worse else None
    if change.reason:
        return change.reason
    if not change.in_every_run:
        return found.LACKING_IN_SOME_RUNS
    if change.worsening + (change.half_width or 0) > max(change.threshold or 0, change.slack):
        return found.INTERVAL_BEYOND_THRESHOLD
    return None
