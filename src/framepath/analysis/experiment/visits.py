"""One side of an experiment: its samples, and any figure of them, round by round."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from framepath.analysis.comparison.contrasts import StageKey
from framepath.analysis.comparison.result import Repetition, SideFigure
from framepath.analysis.distribution import PERCENTILES
from framepath.analysis.experiment.paired import from_resamples, mean_of_rounds, resampled_tail
from framepath.analysis.figures import Figure
from framepath.analysis.repeats.run_figures import Run, stage_means_ms
from framepath.analysis.repeats.sides import Side
from framepath.analysis.repeats.warnings import about_the_repeats
from framepath.analysis.samples import Samples
from framepath.analysis.welch import Estimate
from framepath.findings import Finding
from framepath.findings.comparison import too_few_signals_in_rounds
from framepath.results.marks import Floats
from framepath.results.records import Result
from framepath.results.stages import CONSECUTIVE

ByRound = dict[int, float]
# Rounds cancel drift, and pool their samples, so these warnings about a single run don't apply.
OF_SINGLE_RUNS = ("blocks_disagree", "few_samples")


def _only(results: Sequence[Result], *, long_visits: bool) -> Iterator[Result]:
    """Whether a run was cut short says nothing here: only whole rounds are left in it."""
    for result in results:
        if blocks := [block for block in result.blocks if block.long_visit == long_visits]:
            yield replace(result, blocks=blocks, complete=True)


def _by_round(runs: Sequence[Samples], figure: Figure) -> dict[int, Floats]:
    samples_ms: dict[int, Floats] = {}
    for run in runs:
        rounds = (block.round or 0 for block in run.result.blocks if block.mode == figure.mode)
        samples_ms |= dict(zip(rounds, figure.samples_by_block_ms(run), strict=True))
    return {number: visit for number, visit in sorted(samples_ms.items()) if len(visit)}


def change_in(reference: ByRound, side: ByRound) -> Estimate | None:
    return mean_of_rounds(
        np.array([side[number] - reference[number] for number in side if number in reference])
    )


class Visits:
    """A side's `Units`, where those are rounds."""

    def __init__(self, name: str, results: Sequence[Result], *, varies_delay: bool = False) -> None:
        """With `varies_delay`, an injected delay is what the experiment is about, and no cause for doubt."""
        self.name = name
        self.irrelevant = (*OF_SINGLE_RUNS, "injected") if varies_delay else OF_SINGLE_RUNS
        self.side = Side(name, [Run(result) for result in _only(results, long_visits=False)])
        """The ordinary visits, as repeats, for what `compare` asks of any side."""
        self.runs = [run.samples for run in self.side.runs]
        self.long_runs = [Samples(result) for result in _only(results, long_visits=True)]
        self._values: dict[Figure, ByRound] = {}
        self._tails: dict[tuple[Figure, tuple[int, ...]], Floats] = {}

    def samples_ms(self, figure: Figure) -> dict[int, Floats]:
        return _by_round(self.runs, figure)

    def long_samples_ms(self, figure: Figure) -> dict[int, Floats]:
        return _by_round(self.long_runs, figure)

    def values(self, figure: Figure) -> ByRound:
        """The figure in each round that has samples enough for it."""
        if figure not in self._values:
            found = {number: figure.of(visit) for number, visit in self.samples_ms(figure).items()}
            # A figure of several modes, as the score is, exists where a visit is a whole run.
            found = found or {
                run.result.blocks[0].round or 0: self._of_visit(run, figure) for run in self.runs
            }
            self._values[figure] = {number: value for number, value in found.items() if value is not None}
        return self._values[figure]

    @staticmethod
    def _of_visit(run: Samples, figure: Figure) -> float | None:
        return figure.read(run) if len({block.round for block in run.result.blocks}) == 1 else None

    def value(self, figure: Figure) -> float | None:
        if figure.statistic.is_tail:
            return figure.of(np.concatenate([np.empty(0), *self.samples_ms(figure).values()]))
        return float(np.mean(list(values.values()))) if (values := self.values(figure)) else None

    def own(self, figure: Figure) -> SideFigure:
        """Drift counts in its interval, which is therefore wider than a difference's."""
        value, values, rounds = self.value(figure), self.values(figure), tuple(self.samples_ms(figure))
        if figure.statistic.is_tail:
            found = None if value is None else from_resamples(self._tail(figure, rounds), len(rounds))
        else:
            found = mean_of_rounds(np.array(list(values.values())))
        by_round = [values.get(number) for number in rounds or values]
        return SideFigure(value, found.half_width if found else None, by_round)

    def unit_against(self, reference: "Visits") -> Repetition:
        return "round"

    def has_throughout(self, figure: Figure) -> bool:
        return True

    def why_missing(self, figure: Figure) -> str | None:
        return too_few_signals_in_rounds(figure.statistic.samples_needed) if self.samples_ms(figure) else None

    def warnings(self) -> list[Finding]:
        return [warning for warning in about_the_repeats(self.side) if warning.code not in self.irrelevant]

    def difference(self, reference: "Visits", figure: Figure, bias_ms: float = 0) -> Estimate | None:
        rounds = tuple(sorted(self.samples_ms(figure).keys() & reference.samples_ms(figure).keys()))
        if not figure.statistic.is_tail:
            found = change_in(reference.values(figure), self.values(figure))
        elif not rounds or self.value(figure) is None or reference.value(figure) is None:
            return None
        else:
            found = from_resamples(self._tail(figure, rounds) - reference._tail(figure, rounds), len(rounds))
        return found and found._replace(bias=bias_ms)

    def stage_difference_ms(
        self, reference: "Visits", key: StageKey, bias_ms: float
    ) -> tuple[float, float | None] | None:
        found = change_in(reference.stage_means_ms.get(key, {}), self.stage_means_ms.get(key, {}))
        return found and (found.delta, found.half_width + bias_ms)

    def _tail(self, figure: Figure, rounds: tuple[int, ...]) -> Floats:
        if (figure, rounds) not in self._tails:
            samples_ms = self.samples_ms(figure)
            self._tails[figure, rounds] = self._resampled(figure, [samples_ms[number] for number in rounds])
        return self._tails[figure, rounds]

    def _resampled(self, figure: Figure, visits_ms: Sequence[Floats]) -> Floats:
        return resampled_tail(visits_ms, PERCENTILES.get(figure.statistic.key, 100))

    @cached_property
    def stage_means_ms(self) -> dict[StageKey, ByRound]:
        means_ms: dict[StageKey, ByRound] = {}
        for run in self.runs:
            for visit in run.timeline.by_block():
                record = visit.blocks[0].record
                stages = [stage for stage in CONSECUTIVE if len(run.pooled_ms(record.mode, stage))]
                for (stage, which), mean_ms in stage_means_ms(visit, stages).items() if stages else ():
                    means_ms.setdefault((record.mode, stage, which), {})[record.round or 0] = mean_ms
        return means_ms
