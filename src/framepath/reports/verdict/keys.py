"""Comparisons and experiments, as --json prints them. Keys may be added; none may be renamed or removed."""

from framepath.actions import with_hint
from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.result import Comparison, Contrast, SideSummary
from framepath.analysis.comparison.threshold import parse_threshold
from framepath.analysis.experiment.summary import ExperimentSummary
from framepath.analysis.figures import FPS, JOULES, MS, PER_MINUTE, POINTS, WATTS, Figure, Unit
from framepath.analysis.public import Json, as_json
from framepath.analysis.welch import CONFIDENCE
from framepath.findings import action_of
from framepath.findings.experiment import NO_PLAY
from framepath.reports.verdict.advice import advice_text
from framepath.reports.verdict.headline import headline, sentences

RECORD_KEYS = (
    *("label", "created_utc", "framepath_version", "complete", "stop_reason", "switching"),
    *("planned_rounds", "long_rounds", "settle_s", "applied", "next_side", "next_step", "game"),
)


def comparison_json(comparison: Comparison) -> Json | list[Json]:
    """With more than two sides, a list of each against the first."""
    pairs = [_pair_json(comparison, contrast) for contrast in comparison.contrasts]
    return pairs if len(pairs) > 1 else pairs[0]


def _contrast_json(comparison: Comparison, contrast: Contrast) -> Json:
    """What is said of one side against the reference, whatever the statistics rest on."""
    advice, (first, *details) = contrast.advice, sentences(comparison, contrast)
    return {
        "headline": first,
        "details": details,
        "advice": {
            "kind": advice.kind,
            "text": advice_text(advice),
            "figure": advice.change.figure.key if advice.change else None,
            "runs_needed": advice.units_needed,
        },
        "stage": contrast.stage.stage if contrast.stage else None,
        "differences": [as_json(difference) for difference in contrast.differences],
        "metrics": _changes_json(contrast, MS),
        "rates": _changes_json(contrast, FPS) | _changes_json(contrast, PER_MINUTE),
        "power": _changes_json(contrast, WATTS) | _changes_json(contrast, JOULES),
        "score": next(iter(_changes_json(contrast, POINTS).values()), None),
        "left_out": contrast.left_out,
        "attribution": as_json(contrast.attribution),
        "culprits": [as_json(culprit) for culprit in contrast.culprits],
        "gate": as_json(contrast.gate._asdict()) | {"exit_code": contrast.gate.exit_code},
    }


def _pair_json(comparison: Comparison, contrast: Contrast) -> Json:
    pair = comparison.reference, contrast.side
    return {
        "kind": comparison.kind,
        **_contrast_json(comparison, contrast),
        "provisional": contrast.provisional,
        "unit": "block" if contrast.provisional else "run",
        "confidence": CONFIDENCE,
        "threshold": comparison.threshold._asdict(),
        "primary": [figure.key for figure in comparison.focus.primary],
        **{key: _side_json(side, comparison.focus.main) for key, side in zip("ab", pair, strict=True)},
        **_odd_json(comparison, contrast),
        "ranked_by": comparison.ranked_by.key if comparison.ranked_by else None,
        "ranking": [rank.side.letter for rank in comparison.ranking if rank.place],
        "best": [rank.side.letter for rank in comparison.ranking if rank.among_best],
        "warnings": [as_json(warning) | {"side": None} for warning in contrast.warnings]
        + [as_json(warning) | {"side": side.letter} for side in pair for warning in side.warnings],
    }


def _odd_json(comparison: Comparison, contrast: Contrast) -> Json:
    odd = [run for run in comparison.odd_runs if run.side in (comparison.reference.name, contrast.side.name)]
    rest = comparison.without_odd_runs if odd else None
    return {
        "odd_runs": [{"side": run.side, "run": run.name, "figure": run.figure.key} for run in odd],
        "without_odd_runs": rest
        and _contrast_json(rest, rest.contrasts[comparison.contrasts.index(contrast)]),
    }


def experiment_json(summary: ExperimentSummary) -> Json:
    record, comparison = summary.record, summary.comparison
    nothing: Json = {"ranked_by": None, "reference_figures": {}}
    nothing |= {key: [] for key in ("primary", "ranking", "best", "sides")}
    return {
        "kind": "experiment",
        **{name: getattr(record, name) for name in RECORD_KEYS},
        "rounds": summary.rounds,
        "rounds_set_aside": summary.set_aside,
        "launch_options": {name: each._asdict() for name, each in summary.launches().items()},
        "reference": record.sides[0].name,
        "headline": NO_PLAY if summary.set_aside and not comparison else headline(comparison),
        "confidence": CONFIDENCE,
        "threshold": parse_threshold(record.threshold)._asdict(),
        "plan": [as_json(side) for side in record.sides],
        "system": as_json(summary.first.system) if summary.first else None,
        **(_rounds_json(comparison) if comparison else nothing),
        "warnings": [
            as_json(warning) | {"sides": comparison.sides_with(warning.code) if comparison else []}
            for warning in summary.warnings
        ],
    }


def _rounds_json(comparison: Comparison) -> Json:
    main = comparison.focus.main
    return {
        "primary": [figure.key for figure in comparison.focus.primary],
        "ranked_by": comparison.ranked_by.key if comparison.ranked_by else None,
        "ranking": [rank.side.name for rank in comparison.ranking if rank.place],
        "best": comparison.best,
        "reference_figures": _figures_json(comparison.reference, main, "rounds"),
        "sides": [
            {"name": each.side.name, **_contrast_json(comparison, each)}
            | {"figures": _figures_json(each.side, main, "rounds")}
            for each in comparison.contrasts
        ],
    }


def _figures_json(side: SideSummary, figures: list[Figure], units: str) -> Json:
    def own(figure: Figure) -> Json:
        each = side.figures[figure.key]
        fields = {"value": each.value, "ci_low": each.ci_low, "ci_high": each.ci_high, units: each.runs}
        return {name + figure.unit.suffix: value for name, value in fields.items()}

    return {figure.key: own(figure) for figure in figures}


def _side_json(side: SideSummary, figures: list[Figure]) -> Json:
    return {
        "name": side.letter,
        "display_name": side.name,
        "label": side.label,
        "source": side.source,
        "runs": side.runs,
        "cpu": side.cpu,
        "gpu": side.gpu,
        "complexity": side.complexity,
        "gpu_clock_mhz": side.gpu_clock_mhz,
        "figures": _figures_json(side, figures, "runs"),
    }


def _changes_json(contrast: Contrast, unit: Unit) -> Json:
    return {key: _change_json(each) for key, each in contrast.changes.items() if each.figure.unit is unit}


def _change_json(change: Change) -> Json:
    in_own_unit = {
        "a": change.a,
        "b": change.b,
        "delta": change.delta,
        "ci_low": change.ci_low,
        "ci_high": change.ci_high,
        "threshold": change.threshold if change.evidence else None,
        "detectable": change.detectable,
    }
    return {name + change.figure.unit.suffix: value for name, value in in_own_unit.items()} | {
        "delta_percent": change.delta_percent,
        "verdict": change.verdict,
        "real": change.real,
        "reason": change.reason and with_hint(change.reason, action_of(change.reason)),
        "p_adjusted": change.p_adjusted,
        "runs_needed": change.units_needed,
    }
