"""What `experiment` and `show` say of an experiment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from framepath.analysis.comparison.result import EXIT_CODES, Comparison
from framepath.analysis.comparison.threshold import parse_threshold
from framepath.analysis.experiment.of_play import compare_play
from framepath.analysis.experiment.of_rounds import compare_rounds
from framepath.analysis.experiment.visits import Visits
from framepath.analysis.figures import Figure, find_figure
from framepath.findings import Finding
from framepath.findings import experiment as found
from framepath.results.experiment import ExperimentRecord, StoredExperiment, load_experiment
from framepath.results.launch import Launch, launch_of
from framepath.results.reader import PathLike
from framepath.results.records import Result
from framepath.results.sealing import without_digest


@dataclass
class ExperimentSummary:
    record: ExperimentRecord
    rounds: int
    """How many are finished, long ones included."""
    comparison: Comparison | None
    """None until a round of ordinary visits is finished."""
    warnings: list[Finding]
    first: Result | None
    """The reference's first result, which describes the machine."""
    set_aside: int = field(default=0, kw_only=True)
    """How many of a game's rounds are left out, for a loading screen or a pause."""

    @property
    def exit_code(self) -> int:
        """The gate's."""
        return self.comparison.exit_code if self.comparison else EXIT_CODES["undecided"]

    def launches(self) -> dict[str, Launch]:
        """By side, for those that set a game's cores, priority or environment."""
        if not (self.first and self.first.capture):
            return {}
        windows = self.first.capture.log_format == "presentmon"
        found = {side.name: launch_of(self.record, side, windows=windows) for side in self.record.sides}
        return {name: launch for name, launch in found.items() if launch}


def check_question(metrics: Sequence[str], threshold: str, kind: str = "benchmark") -> list[Figure]:
    """Refuses a wrong --metric or --threshold before anything is measured. Gives the figures named."""
    parse_threshold(threshold)
    return [find_figure(text, kind) for text in metrics]


def describe_experiment(source: StoredExperiment | PathLike) -> ExperimentSummary:
    stored = source if isinstance(source, StoredExperiment) else load_experiment(source)
    record, results, rounds, openings = stored.record, stored.results, stored.rounds, stored.openings
    warnings = list(_about_the_experiment(record, len(rounds)))
    if record.game:
        comparison, first, set_aside, warnings = compare_play(stored, warnings)
        return ExperimentSummary(record, len(rounds), comparison, warnings, first, set_aside=set_aside)
    varies_delay = len({side.options.get("inject", "none") for side in record.sides}) > 1
    sides = [Visits(name, runs, varies_delay=varies_delay) for name, runs in results.items()]
    if not all(side.runs for side in sides):
        return ExperimentSummary(record, len(rounds), None, warnings, None)
    comparison = compare_rounds(sides, record, warnings, openings)
    return ExperimentSummary(record, len(rounds), comparison, comparison.warnings, sides[0].side.first)


def _about_the_experiment(record: ExperimentRecord, rounds: int) -> Iterator[Finding]:
    if record.applied:
        yield found.still_applied(record.applied, record.restore and without_digest(record.restore))
    if not record.complete:
        by_hand = bool(record.next_side)
        yield found.experiment_incomplete(rounds, record.planned_rounds, record.stop_reason, by_hand=by_hand)
