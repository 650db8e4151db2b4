"""What a report is about, read and described once for whichever front end shows it."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, cast, overload

from msgspec.structs import replace

from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.comparison.of_runs import compare_runs
from framepath.analysis.comparison.result import Comparison
from framepath.analysis.experiment.summary import ExperimentSummary, describe_experiment
from framepath.analysis.history.summary import History, read_history
from framepath.analysis.pacing.summary import PacingSummary, describe_pacing
from framepath.analysis.public import Json
from framepath.analysis.repeats.facts import check_repeats
from framepath.analysis.repeats.sides import find_reference, sides_in
from framepath.analysis.repeats.spread import Spread, spread_of
from framepath.analysis.run.summary import RunSummary, describe_result
from framepath.analysis.study.summary import Study, describe_study
from framepath.errors import UsageError
from framepath.events import Tell, tell_nobody
from framepath.reports.page import Page
from framepath.reports.pages.capture import capture_page
from framepath.reports.pages.comparison import comparison_page
from framepath.reports.pages.experiment import experiment_page
from framepath.reports.pages.history import history_page
from framepath.reports.pages.pacing import pacing_page
from framepath.reports.pages.repeats import repeats_page
from framepath.reports.pages.run import run_page
from framepath.reports.pages.study import study_page
from framepath.reports.verdict.history import history_json
from framepath.reports.verdict.keys import comparison_json, experiment_json
from framepath.reports.verdict.pacing import pacing_json
from framepath.reports.verdict.study_keys import study_json
from framepath.results.experiment import PACING, StoredExperiment, is_experiment, load_experiment
from framepath.results.file import SUFFIX
from framepath.results.reader import PathLike, Runs, load_runs
from framepath.results.records import Result
from framepath.results.study import find_study

Described: TypeAlias = RunSummary | CaptureSummary | Spread | Comparison | Study | ExperimentSummary | History
# Each takes a summary, and the results or sources that it was made from.
PAGES: dict[type, Callable[[Any, Any], Page]] = {
    RunSummary: run_page,
    CaptureSummary: capture_page,
    Spread: repeats_page,
    Comparison: comparison_page,
    Study: study_page,
    History: history_page,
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
        if isinstance(summary, History):
            return history_json(summary)
        if isinstance(summary, Study):
            return study_json(summary)
        return comparison_json(summary) if isinstance(summary, Comparison) else summary.as_json()

    @property
    def comparison(self) -> Comparison | None:
        """A comparison itself, or an experiment's once it has one."""
        summary = self.summary
        return summary if isinstance(summary, Comparison) else getattr(summary, "comparison", None)


def subject_of(
    sources: Sequence[Runs],
    *,
    metrics: Sequence[str] = (),
    threshold: str = "2%",
    reference: str | None = None,
) -> Subject:
    """One source is a result, repeats, an experiment, a study or a folder of sides. Several are compared."""
    if not sources:
        raise UsageError(f"There is nothing to report. Give a {SUFFIX} file, or a folder of them.")
    first, in_order = sources[0], len(sources) > 1
    if len(sources) == 1 and isinstance(first, str | os.PathLike):
        if folders := find_study(first):
            study = describe_study(folders, metrics=metrics, threshold=threshold, reference=reference)
            return Subject(study, sources=sources)
        if is_experiment(first) and (metrics or reference is not None):
            return Subject(
                describe_experiment(_asked_anew(load_experiment(first), metrics, reference)), [], sources
            )
        if _may_hold_sides(Path(first)):
            sources = sides_in([Path(first)])
    if len(sources) > 1:
        comparison = compare_runs(
            sources, metrics=metrics, threshold=threshold, reference=reference, in_order=in_order
        )
        return Subject(comparison, sources=sources)
    if reference is not None:
        raise UsageError("A reference is one side of several, and only one was given. Give the others too.")
    return _read(sources[0])


def _asked_anew(stored: StoredExperiment, metrics: Sequence[str], reference: str | None) -> StoredExperiment:
    """The same rounds, judged by other figures or against another side."""
    sides = list(stored.record.sides)
    if reference is not None:
        sides.insert(0, sides.pop(find_reference(reference, [(side.name, side.folder) for side in sides])))
    if stored.openings and sides[0] != stored.record.sides[0]:
        raise UsageError(
            f"This experiment keeps {stored.record.sides[0].name} as its reference, since only that side was "
            "measured before any setting could linger."
        )
    record = replace(stored.record, sides=sides, metrics=tuple(metrics) or stored.record.metrics)
    return dataclasses.replace(
        stored, record=record, results={side.name: stored.results[side.name] for side in sides}
    )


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


def summarize(source: Runs, *, reference: str | None = None) -> Json:
    """As `show --json` prints it: a result's figures, the spread of repeats, or an experiment or a study."""
    judged = reference is not None or find_study(source)
    return cast(Json, (subject_of([source], reference=reference) if judged else _read(source)).as_json())


def history(
    folder: PathLike, *, metrics: Sequence[str] = (), threshold: str = "2%", progress: Tell = tell_nobody
) -> Json:
    """The steps in a folder's results, in order of time, as `history --json` prints them."""
    return history_json(read_history(folder, metrics=metrics, threshold=threshold, tell=progress))


@overload
def compare(
    a: Runs,
    b: Runs | None = None,
    *,
    metrics: Sequence[str] = (),
    threshold: str = "2%",
    reference: str | None = None,
) -> Json: ...
@overload
def compare(
    a: Runs,
    b: Runs,
    *more: Runs,
    metrics: Sequence[str] = (),
    threshold: str = "2%",
    reference: str | None = None,
) -> Json | list[Json]: ...
def compare(
    a: Runs,
    b: Runs | None = None,
    *more: Runs,
    metrics: Sequence[str] = (),
    threshold: str = "2%",
    reference: str | None = None,
) -> Json | list[Json]:
    """B against A, as `compare --json` prints it. With more sides, a list of each against A.

    A side is a result, a result file, a folder of repeats or a list of these. A alone is a study or a folder
    of sides. `metrics` names the figures that the headline and the gate judge, in place of the usual ones,
    and `reference` the side to take for A.
    """
    sources = [a] if b is None else [a, b, *more]
    subject = subject_of(sources, metrics=metrics, threshold=threshold, reference=reference)
    if not isinstance(subject.summary, Comparison | Study):
        raise UsageError("A comparison needs two sides or more, or a study.")
    return subject.as_json()
