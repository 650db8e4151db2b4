"""A comparison whose independent units are runs, or their blocks where the runs are too few."""

from collections.abc import Sequence
from dataclasses import dataclass

from framepath.analysis.comparison.change import Evidence
from framepath.analysis.comparison.conclusion import conclude
from framepath.analysis.comparison.contrasts import StageKey, build_contrast, measure_change, summarize_side
from framepath.analysis.comparison.differences import why_unlike
from framepath.analysis.comparison.focus import focus_on
from framepath.analysis.comparison.result import Comparison, Repetition, SideFigure
from framepath.analysis.comparison.threshold import Threshold, parse_threshold
from framepath.analysis.figures import Figure
from framepath.analysis.repeats.run_figures import mean_of
from framepath.analysis.repeats.sides import Side, find_reference, load_sides, sample_of
from framepath.analysis.repeats.warnings import about_the_repeats
from framepath.analysis.welch import MIN_RUNS, Difference
from framepath.errors import FramepathError
from framepath.findings import Finding, action_of
from framepath.results.reader import Runs


@dataclass
class SideRuns:
    """A side's `Units`, where those are whole runs."""

    side: Side

    def unit_against(self, reference: "SideRuns") -> Repetition:
        return "block" if min(len(self.side.runs), len(reference.side.runs)) < MIN_RUNS else "run"

    def value(self, figure: Figure) -> float | None:
        return mean_of(self.side.values(figure))

    def own(self, figure: Figure) -> SideFigure:
        sample = self.side.sample(figure, by_block=len(self.side.runs) < MIN_RUNS)
        values = [run.value(figure) for run in self.side.runs]
        return SideFigure(mean_of(values), sample.half_width if sample else None, values)

    def has_throughout(self, figure: Figure) -> bool:
        return len(self.side.values(figure)) == len(self.side.runs)

    def why_missing(self, figure: Figure) -> str | None:
        reasons = (figure.why_missing(run.samples, self.side.name) for run in self.side.runs)
        return next(filter(None, reasons), None)

    def difference(self, reference: "SideRuns", figure: Figure, bias_ms: float) -> Evidence | None:
        by_block = self.unit_against(reference) == "block"
        a, b = (units.side.sample(figure, by_block=by_block) for units in (reference, self))
        return (
            Difference(a, b, bias_ms) if a and b and (by_block or min(a.runs, b.runs) >= MIN_RUNS) else None
        )

    def stage_difference_ms(
        self, reference: "SideRuns", key: StageKey, bias_ms: float
    ) -> tuple[float, float | None] | None:
        sides = [
            [run.stage_means_ms[key] for run in units.side.runs if key in run.stage_means_ms]
            for units in (reference, self)
        ]
        if not all(sides):
            return None
        in_a, in_b = of_runs = [[means[0] for means in side] for side in sides]
        of_blocks = [[mean for means in side for mean in means[1:]] for side in sides]
        a, b = map(sample_of, of_runs, of_blocks if self.unit_against(reference) == "block" else of_runs)
        margin_ms = Difference(a, b, bias_ms).half_width if a and b else None
        return sum(in_b) / len(in_b) - sum(in_a) / len(in_a), margin_ms

    def warnings(self) -> list[Finding]:
        return about_the_repeats(self.side)


def compare_runs(
    sources: Sequence[Runs],
    *,
    metrics: Sequence[str] = (),
    threshold: str = "2%",
    reference: str | None = None,
) -> Comparison:
    limit, sides = parse_threshold(threshold), load_sides(sources)
    if reference is not None:
        sides.insert(0, sides.pop(find_reference(reference, [(side.name, side.source) for side in sides])))
    return compare_sides(sides, [metrics] if isinstance(metrics, str) else metrics, limit)


def compare_sides(sides: Sequence[Side], metrics: Sequence[str], threshold: Threshold) -> Comparison:
    """Each side against the first."""
    for side in sides[1:]:
        if unlike := why_unlike(sides[0], side):
            raise FramepathError(unlike, action_of(unlike))
    focus = focus_on([[run.samples for run in side.runs] for side in sides], metrics)
    named = {side.name: SideRuns(side) for side in sides}
    reference, *others = named.values()
    contrasts = [build_contrast(reference, side, focus) for side in others]
    return conclude(
        summarize_side(reference, focus.main),
        contrasts,
        focus=focus,
        threshold=threshold,
        between=lambda figure, first, second: measure_change(figure, named[first], named[second]).evidence,
        kind=sides[0].first.kind,
        unit="block" if any(contrast.provisional for contrast in contrasts) else "run",
    )
