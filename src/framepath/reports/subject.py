"""What a report is about, read and described once for whichever front end shows it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, cast, overload

from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.comparison.of_runs import compare_runs
from framepath.analysis.comparison.result import Comparison
from framepath.analysis.experiment.summary import ExperimentSummary, describe_experiment
from framepath.analysis.pacing.summary import PacingSummary, describe_pacing
from framepath.analysis.public import Json
from framepath.analysis.repeats.facts import check_repeats
from framepath.analysis.repeats.sides import sides_in
from framepath.analysis.repeats.spread import Spread, spread_of
from framepath.analysis.run.summary import RunSummary, describe_result
from framepath.errors import UsageError
from framepath.reports.page import Page
from framepath.reports.pages.capture import capture_page
from framepath.reports.pages.comparison import comparison_page
from framepath.reports.pages.experiment import experiment_page
from framepath.reports.pages.pacing import pacing_page
from framepath.reports.pages.repeats import repeats_page
from framepath.reports.pages.run import run_page
from framepath.reports.verdict.keys import comparison_json, experiment_json
from framepath.reports.verdict.pacing import pacing_json
from framepath.results.experiment import PACING, is_experiment, load_experiment
from framepath.results.file import SUFFIX
from framepath.results.reader import Runs, load_runs
from framepath.results.records import Result

Described: TypeAlias = RunSummary | CaptureSummary | Spread | Comparison | ExperimentSummary
# Each takes a summary, and the results or sources that it was made from.
PAGES: dict[type, Callable[[Any, Any], Page]] = {
    RunSummary: run_page,
    CaptureSummary: capture_page,
    Spread: repeats_page,
    Comparison: comparison_page,
    ExperimentSummary: experiment_page,
    PacingSummary: pacing_page,
}


@dataclass
class Subject:
    summary: Described
    results: list[Result] = field(default_factory=list)
    """The one result, or the repeats. Empty for a comparison and an experiment."""
    sources: Sequence[Runs] = ()

    @cached_property
    def page(self) -> Page:
        return PAGES[type(self.summary)](self.summary, self.results or self.sources)

    def as_json(self) -> Json | list[Json]:
        """As `show --json` prints it."""
        summary = self.summary
        if isinstance(summary, PacingSummary):
            return pacing_json(summary)
        if isinstance(summary, ExperimentSummary):
            return experiment_json(summary)
        return comparison_json(summary) if isinstance(summary, Comparison) else summary.as_json()

    @property
    def comparison(self) -> Comparison | None:
        """A comparison itself, or an experiment's once it has one."""
        summary = self.summary
        return summary if isinstance(summary, Comparison) else getattr(summary, "comparison", None)


def subject_of(sources: Sequence[Runs], *, metrics: Sequence[str] = (), threshold: str = "2%") -> Subject:
    """One source is a result, repeats, an experiment or a folder of sides. Several are compared."""
    if not sources:
        raise UsageError(f"There is nothing to report. Give a {SUFFIX} file, or a folder of them.")
    first = sources[0]
    if len(sources) == 1 and isinstance(first, str | os.PathLike) and _may_hold_sides(Path(first)):
        sources = sides_in([Path(first)])
    if len(sources) > 1:
        return Subject(compare_runs(sources, metrics=metrics, threshold=threshold), sources=sources)
    return _read(sources[0])


def _read(source: Runs) -> Subject:
    if isinstance(source, str | os.PathLike) and is_experiment(source):
        stored = load_experiment(source)
        describe = describe_pacing if stored.record.purpose == PACING else describe_experiment
        return Subject(describe(stored), [], [source])
    results = load_runs(source)
    named = isinstance(source, str | os.PathLike)
    if isinstance(source, Result) or (named and not os.path.isdir(str(source))):  # noqa: PTH112
        return Subject(describe_result(results[0]), results, [source])
    check_repeats(results, str(source) if named else "The list")
    return Subject(spread_of(results), results, [source])


def _may_hold_sides(path: Path) -> bool:
    return os.path.isdir(path) and not is_experiment(path)  # noqa: PTH112  (as in load_runs)


def summarize(source: Runs) -> Json:
    """As `show --json` prints it: a result's figures, the spread of repeats, or an experiment's answer."""
    return cast(Json, _read(source).as_json())


@overload
def compare(a: Runs, b: Runs, *, metrics: Sequence[str] = (), threshold: str = "2%") -> Json: ...
@overload
def compare(
    a: Runs, b: Runs, *more: Runs, metrics: Sequence[str] = (), threshold: str = "2%"
) -> Json | list[Json]: ...
def compare(
    a: Runs, b: Runs, *more: Runs, metrics: Sequence[str] = (), threshold: str = "2%"
) -> Json | list[Json]:
    """B against A, as `compare --json` prints it. With more sides, a list of each against A.

    A side is a result, a result file, a folder of repeats or a list of these. `metrics` names the figures
    that the headline and the gate judge, in place of the usual ones.
    """
    return subject_of([a, b, *more], metrics=metrics, threshold=threshold).as_json()
