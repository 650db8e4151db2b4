"""One side of an experiment on a game, where each visit is a capture."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from framepath.analysis.capture.series import counted_ms
from framepath.analysis.comparison.result import SideFigure
from framepath.analysis.distribution import present
from framepath.analysis.experiment.paired import mean_of_rounds, resampled_low, swapped_error
from framepath.analysis.experiment.visits import ByRound, Visits, change_in
from framepath.analysis.figures import FIGURES, JOULES, STUTTERS, Figure, PowerFigure
from framepath.analysis.welch import Estimate
from framepath.findings import Finding
from framepath.findings.experiment import too_little_play
from framepath.results.capture import CAPTURE_TABLES, Capture
from framepath.results.marks import Floats
from framepath.results.records import Block, Result

AVERAGE_FPS = FIGURES["capture.average_fps"]
# The other warnings about a capture concern its length and its breaks, which rounds deal with.
OF_ANY_FRAMES = (
    *("gaps", "lost_events", "no_game", "mostly_undisplayed", "present_mode_changed", "uneven_pacing"),
    *("generated_frames", "unlabelled_generation", "evident_generation"),
)


def series_by_round_ms(results: Sequence[Result], series: str) -> dict[int, Floats]:
    by_round = {result.blocks[0].round or 0: present(counted_ms(result, series)) for result in results}
    return {number: visit_ms for number, visit_ms in sorted(by_round.items()) if len(visit_ms)}


def _joined(results: Sequence[Result]) -> Result:
    """One capture of all the visits, which says what kind of frames these are."""
    tables = [result.blocks[0].tables["presents"] for result in results]
    presents = {
        name: np.concatenate([table[name] for table in tables]) for name in CAPTURE_TABLES["presents"]
    }
    presents["time_ns"] = np.cumsum(np.maximum(presents["frame_time_ns"], 0))
    captures = [result.capture or Capture() for result in results]
    fullest = max(results, key=lambda result: result.capture.rows if result.capture else 0)
    capture = replace(
        fullest.capture or Capture(), rows=len(presents["time_ns"]), gaps=sum(each.gaps for each in captures)
    )
    return replace(fullest, capture=capture, blocks=[Block(mode="capture", tables={"presents": presents})])


class GameVisits(Visits):
    def __init__(self, name: str, results: Sequence[Result]) -> None:
        super().__init__(name, [_joined(results)])
        self.results = results
        self._series_ms: dict[str, dict[int, Floats]] = {}

    def samples_ms(self, figure: Figure) -> dict[int, Floats]:
        if isinstance(figure, PowerFigure):
            return {}
        if figure.series not in self._series_ms:
            self._series_ms[figure.series] = series_by_round_ms(self.results, figure.series)
        return self._series_ms[figure.series]

    def values(self, figure: Figure) -> ByRound:
        if isinstance(figure, PowerFigure):
            return self._power(figure)
        if figure not in self._values:
            found = {number: figure.of(visit) for number, visit in self.samples_ms(figure).items()}
            self._values[figure] = {number: value for number, value in found.items() if value is not None}
        return self._values[figure]

    def _power(self, figure: Figure) -> ByRound:
        rates_fps, found = self.values(AVERAGE_FPS), {}
        for visit in self.results:
            number = visit.blocks[0].round or 0
            if (
                visit.capture
                and number in rates_fps
                and (watts := getattr(visit.capture.sensors, figure.series))
            ):
                found[number] = watts / rates_fps[number] if figure.unit is JOULES else watts
        return found

    # Stutters rest on few frames, as a tail does, but each visit has its own count of them.

    def value(self, figure: Figure) -> float | None:
        if figure is not STUTTERS:
            return super().value(figure)
        return float(np.mean(list(values.values()))) if (values := self.values(figure)) else None

    def own(self, figure: Figure) -> SideFigure:
        if figure is not STUTTERS:
            return super().own(figure)
        values = list(self.values(figure).values())
        found = mean_of_rounds(np.array(values))
        return SideFigure(self.value(figure), found.half_width if found else None, [*values])

    def difference(self, reference: Visits, figure: Figure, bias_ms: float = 0) -> Estimate | None:
        if figure is STUTTERS:
            return change_in(reference.values(figure), self.values(figure))
        found = super().difference(reference, figure, bias_ms)
        if not (found and figure.statistic.low_percent):
            return found
        theirs, ours = reference.samples_ms(figure), self.samples_ms(figure)
        first, second = ([side[number] for number in ours if number in theirs] for side in (theirs, ours))
        error = swapped_error(first, second, figure.statistic.low_percent)
        return found._replace(error=max(found.error, error))

    def _resampled(self, figure: Figure, visits_ms: Sequence[Floats]) -> Floats:
        if figure.statistic.low_percent is None:
            return super()._resampled(figure, visits_ms)
        return resampled_low(visits_ms, figure.statistic.low_percent)

    def why_missing(self, figure: Figure) -> str | None:
        return too_little_play(figure.statistic.samples_needed) if self.samples_ms(figure) else None

    def warnings(self) -> list[Finding]:
        return [warning for warning in self.side.runs[0].warnings if warning.code in OF_ANY_FRAMES]


def thirds_fps(visits_ms: Mapping[int, Floats]) -> tuple[ByRound, ByRound]:
    """The rate in the first and in the last third of each visit."""
    first, last = {}, {}
    for number, visit_ms in visits_ms.items():
        ends_ms = np.cumsum(visit_ms)
        early_ms, late_ms = visit_ms[ends_ms <= ends_ms[-1] / 3], visit_ms[ends_ms > ends_ms[-1] * 2 / 3]
        if len(early_ms):
            first[number], last[number] = 1000 / float(early_ms.mean()), 1000 / float(late_ms.mean())
    return first, last
