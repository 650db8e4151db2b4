"""The gate for CI. It passes on evidence alone."""

from collections.abc import Sequence

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.result import Contrast, Gate, SideSummary
from framepath.analysis.figures import Figure
from framepath.analysis.welch import MIN_RUNS
from framepath.findings import comparison as found


def decide(reference: SideSummary, contrast: Contrast, judged: Sequence[Figure]) -> Gate:
    changes = {figure.key: contrast.changes.get(figure.key) for figure in judged}
    if contrast.provisional:
        return Gate("undecided", found.gate_provisional(MIN_RUNS))
    if slower := [key for key, change in changes.items() if change and change.verdict == "slower"]:
        return Gate("regression", found.gate_regression(contrast.side.name, slower))
    if not judged:
        return Gate("undecided", found.GATE_WITHOUT_FIGURES)
    if not (reference.complete and contrast.side.complete):
        return Gate("undecided", found.GATE_INCOMPLETE)
    if obstacles := {key: why for key, change in changes.items() if (why := _obstacle(change))}:
        return Gate("undecided", found.gate_obstacles(obstacles))
    return Gate("pass", found.gate_passed(list(changes)))


def _obstacle(change: Change | None) -> str | None:
    """What keeps a regression in this figure from being ruled out."""
    if change is None:
        return found.UNLIKE_SCREEN_SOURCES
    if change.reason:
        return change.reason
    if not change.in_every_run:
        return found.LACKING_IN_SOME_RUNS
    if change.worsening + (change.half_width or 0) > (change.threshold or 0):
        return found.INTERVAL_BEYOND_THRESHOLD
    return None
