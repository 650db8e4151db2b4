"""A comparison whose independent units are runs, or their blocks where the runs are too few."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from framepath.analysis.comparison.change import Evidence
from framepath.analysis.comparison.conclusion import conclude
from framepath.analysis.comparison.contrasts import StageKey, build_contrast, measure_change, summarize_side
from framepath.analysis.comparison.differences import why_unlike
from framepath.analysis.comparison.focus import focus_on
from framepath.analysis.comparison.imitations import check_for_imitations, find_odd_run
from framepath.analysis.comparison.presets import are_presets
from framepath.analysis.comparison.reference import reference_first
from framepath.analysis.comparison.result import Comparison, Focus, Gate, OddRun, Repetition, SideFigure
from framepath.analysis.comparison.threshold import Threshold, parse_threshold
from framepath.analysis.figures import Figure
from framepath.analysis.repeats.run_figures import mean_of
from framepath.analysis.repeats.sides import Side, load_sides, sample_of
from framepath.analysis.repeats.warnings import about_the_repeats
from framepath.analysis.welch import MIN_RUNS, Difference
from framepath.errors import FramepathError
from framepath.findings import Finding, action_of
from framepath.findings.comparison import REFERENCE_UNKNOWN
from framepath.findings.imitations import odd_run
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
    in_order: bool = True,
) -> Comparison:
    """The reference is the side of that name; else the first, or the earliest if they are not `in_order`."""
    limit = parse_threshold(threshold)
    sides, assumed = reference_first(load_sides(sources), reference, in_order=in_order)
    comparison = compare_sides(sides, [metrics] if isinstance(metrics, str) else metrics, limit)
    if assumed:
        comparison.warnings.append(assumed)
        for contrast in comparison.contrasts:
            contrast.warnings.append(assumed)
            contrast.gate = Gate("undecided", REFERENCE_UNKNOWN)
    return comparison


def compare_sides(sides: Sequence[Side], metrics: Sequence[str], threshold: Threshold) -> Comparison:
    """Each side against the first. No run is left out, but if one is odd, there is a second answer."""
    for side in sides[1:]:
        if unlike := why_unlike(sides[0], side):
            raise FramepathError(unlike, action_of(unlike))
    focus = focus_on([[run.samples for run in side.runs] for side in sides], metrics)
    comparison = _compare(sides, focus, threshold, {})
    odd = {side.name: run for side in sides if (run := find_odd_run(side, sides, focus, threshold))}
    if not odd or comparison.provisional:
        return comparison
    without = _compare([_less(side, odd.get(side.name)) for side in sides], focus, threshold, {})
    doubts = {}
    for whole, rest in zip(comparison.contrasts, without.contrasts, strict=True):
        if run := odd.get(whole.side.name) or odd.get(sides[0].name):
            decisive = whole.advice.kind != rest.advice.kind
            doubts[whole.side.name] = _about(run, decisive=decisive), decisive
    comparison = _compare(sides, focus, threshold, doubts)
    comparison.odd_runs, comparison.without_odd_runs = list(odd.values()), without
    return comparison


def _less(side: Side, odd: OddRun | None) -> Side:
    return (
        replace(side, runs=[run for place, run in enumerate(side.runs) if place != odd.place])
        if odd
        else side
    )


def _about(run: OddRun, *, decisive: bool) -> Finding:
    digits, unit = run.figure.decimals, run.figure.unit.symbol
    value, others = (
        f"{run.value:.{digits}f} {unit}",
        f"{run.others_low:.{digits}f} to {run.others_high:.{digits}f}",
    )
    return odd_run(run.side, run.name, run.figure.phrase, value, others, decisive=decisive)


def _compare(
    sides: Sequence[Side], focus: Focus, threshold: Threshold, odd: Mapping[str, tuple[Finding, bool]]
) -> Comparison:
    """`odd` has, by side, the warning of an odd run and whether it decides the answer."""
    named = {side.name: SideRuns(side) for side in sides}
    reference, *others = named.values()
    contrasts = [build_contrast(reference, side, focus) for side in others]
    for contrast, side in zip(contrasts, sides[1:], strict=True):
        contrast.presets = are_presets(sides[0], side)
        if side.name in odd:
            doubt, decisive = odd[side.name]
            contrast.warnings.append(doubt)
            for change in contrast.changes.values() if decisive else ():
                if not change.reason:
                    contrast.overrule(change, doubt)
        check_for_imitations(contrast, sides[0], side, focus, threshold)
    return conclude(
        summarize_side(reference, focus.main),
        contrasts,
        focus=focus,
        threshold=threshold,
        between=lambda figure, first, second: measure_change(figure, named[first], named[second]).evidence,
        kind=sides[0].first.kind,
        unit="block" if any(contrast.provisional for contrast in contrasts) else "run",
    )
