"""The charts of a folder of repeats."""

from collections.abc import Iterable, Sequence

import numpy as np

from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.figures import SCORE, Figure
from framepath.analysis.repeats.facts import usable_repeats
from framepath.analysis.repeats.spread import Spread
from framepath.analysis.run.summary import RunSummary, describe_result
from framepath.analysis.run.timeline import build_timeline
from framepath.reports import wording
from framepath.reports.html import charts
from framepath.reports.html.axis import Axis
from framepath.reports.html.single import drawn, own_frames_ms, result_context
from framepath.reports.subject import answer_of
from framepath.reports.wording.names import figure_phrase
from framepath.reports.wording.repeats import leading_figures
from framepath.results.marks import Floats
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Result

# The runs' chart spans at least this share of the mean each way, so that agreement looks like agreement.
MIN_REACH = 0.01


def _curve_samples(result: Result) -> dict[str, Floats]:
    if result.kind == "capture":
        names = "frame_time", "present_to_screen_time"
        return {wording.stage_name(name): own_frames_ms(result, name) for name in names}
    timeline = build_timeline(result)
    return {
        f"{wording.stage_name(stage)} {wording.MODE_PHRASES[mode]}": timeline.of_mode(mode).stage_ms(stage)
        for stage in wording.HEADLINES
        for mode in LATENCY_MODES
    }


def pooled_curves(groups: Iterable[tuple[str, Sequence[Result]]]) -> dict[str, charts.Chart]:
    """A chart for each headline series, with a line for each group's pooled samples."""
    series: dict[str, list[tuple[charts.Line, Floats]]] = {}
    for index, (name, results) in enumerate(groups):
        runs = [_curve_samples(result) for result in results]
        for title in runs[0]:
            pooled_ms = np.concatenate([run[title] for run in runs])
            series.setdefault(title, []).append((charts.nth_line(name, index), pooled_ms))
    return drawn({title: charts.percentile_chart(lines) for title, lines in series.items()})


def _why_missing(figure: Figure, run: RunSummary | CaptureSummary) -> str:
    """No run has the figure, so any one of them knows why."""
    too_few = "No run has enough frames for it."
    if isinstance(run, CaptureSummary):
        missing = run.capture.missing
        return missing.get(figure.key.removeprefix("capture.")) or missing.get(figure.series, too_few)
    if figure.mode == "performance":
        return too_few if getattr(run.performance, figure.series).count else wording.why_no_test(run)
    if figure.mode not in wording.measured_modes(run):
        return wording.why_not_run(run, figure.mode)
    if figure.stage and not run.stage(figure.mode, figure.series).count:
        return wording.why_missing(run, figure.mode, figure.series)
    return too_few


def repeats_context(spread: Spread, results: Sequence[Result]) -> dict[str, object]:
    runs = usable_repeats(results).results
    ranked_by = next((each for each in leading_figures(spread) if each.measured == len(runs)), None)
    middle = int(np.argsort(np.array(ranked_by.runs))[(len(runs) - 1) // 2]) if ranked_by else 0
    summary = describe_result(runs[middle])
    missing: dict[str, list[str]] = {}
    for each in spread.figures.values():
        # The first screen says why there is no score.
        if not each.measured and each.figure is not SCORE:
            reason = wording.plain(_why_missing(each.figure, summary))
            missing.setdefault(reason, []).append(figure_phrase(each.figure))
    shares = {
        each.figure: [value / each.mean - 1 for value in each.runs if value is not None]
        for each in spread.figures.values()
        if each.mean
    }
    reach = 1.1 * max([MIN_REACH, *(abs(share) for own in shares.values() for share in own)])
    return result_context(runs[middle], summary) | {
        "spread": spread,
        "shares": shares,
        "shares_scale": Axis(-reach, reach),
        "missing": missing,
        "run_curves": pooled_curves((f"Run {number}", [run]) for number, run in enumerate(runs, 1)),
        "run_number": middle + 1,
        "run_answer": answer_of(summary),
        "ranked_by": ranked_by,
    }
