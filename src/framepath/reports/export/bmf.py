"""The main figures in Bencher Metric Format: a benchmark for each figure, with its 95% interval."""

from typing import BinaryIO

import msgspec

from framepath.actions import FollowHistory
from framepath.analysis.comparison.focus import focus_on
from framepath.analysis.comparison.of_runs import SideRuns
from framepath.analysis.figures import FPS, JOULES, MS, PER_MINUTE, POINTS, WATTS
from framepath.analysis.history.observation import parts_of
from framepath.analysis.repeats.facts import unlike_labels
from framepath.analysis.repeats.sides import load_sides
from framepath.errors import FramepathError
from framepath.results.collection import Member
from framepath.results.marks import NS_PER_MS
from framepath.results.records import Result

# Bencher's own `latency` is in nanoseconds, and its `throughput` in operations a second.
MEASURES = {
    MS: ("latency", NS_PER_MS),
    FPS: ("throughput", 1),
    POINTS: ("score", 1),
    PER_MINUTE: ("per-minute", 1),
    WATTS: ("watts", 1),
    JOULES: ("joules", 1),
}


def write_bmf(source: Result | list[Member], file: BinaryIO) -> None:
    """Names hold no label, so that a dashboard follows them from build to build. Sides go before a slash."""
    sides: dict[str, list[Member]] = {}
    for member in [Member(None, "", 1, source)] if isinstance(source, Result) else source:
        sides.setdefault("/".join(filter(None, [member.game, member.side])), []).append(member)
    benchmarks: dict[str, object] = {}
    for name, members in sides.items():
        results = [member.result for member in members]
        if unlike_labels(results):
            raise FramepathError(
                f"The runs in {name} have different labels, and their average would hide a change. "
                "Export one build's runs, or follow them all in order of time.",
                FollowHistory(),
            )
        prefix = f"{name}/" if len(sides) > 1 else ""
        benchmarks |= {prefix + key: measures for key, measures in _benchmarks(results).items()}
    if not benchmarks:
        raise FramepathError("No figure was measured, so there is nothing to export. Measure again.")
    file.write(msgspec.json.format(msgspec.json.encode(benchmarks)) + b"\n")


def _benchmarks(results: list[Result]) -> dict[str, dict[str, dict[str, float]]]:
    (side,) = load_sides([results])
    focus = focus_on([[run.samples for run in side.runs]] * 2)
    stages = [part for figure in focus.primary for part in parts_of(figure)]
    benchmarks = {}
    for figure in dict.fromkeys([*focus.main, *stages]):
        value, half_width, _ = SideRuns(side).own(figure)
        if value is not None:
            measure, factor = MEASURES[figure.unit]
            metric = {"value": value}
            if half_width is not None:
                metric |= {"lower_value": max(value - half_width, 0), "upper_value": value + half_width}
            benchmarks[figure.key] = {measure: {key: float(each * factor) for key, each in metric.items()}}
    return benchmarks
