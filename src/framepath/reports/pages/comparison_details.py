"""The details of a comparison: each side's own figures, every change, and the machines."""

from collections import Counter
from collections.abc import Iterator, Sequence

from framepath.analysis.comparison.change import Change, StageChange
from framepath.analysis.comparison.result import Comparison, Contrast
from framepath.analysis.figures import FPS, MEDIAN, MS, SCORE, Figure, figure_at
from framepath.analysis.names import STATISTIC_NAMES, listed
from framepath.analysis.repeats.facts import usable_repeats
from framepath.analysis.welch import MIN_RUNS
from framepath.reports.page import Cell, Form, Group, Interval, Intervals, Paragraph, Section, Table
from framepath.reports.pages import charts
from framepath.reports.pages.changes import (
    UNIT_TITLES,
    band_around,
    better_way,
    change_plot,
    change_row,
    own_row,
    unit_for,
)
from framepath.reports.pages.names import (
    change_text,
    change_unit,
    fact_name,
    figure_name,
    stage_name,
    value_text,
)
from framepath.reports.text import ABSENT
from framepath.reports.verdict.advice import advice_text
from framepath.reports.verdict.headline import sentences
from framepath.results.modes import LATENCY_MODES, LOAD_MODES, MODES
from framepath.results.reader import load_runs
from framepath.results.stages import CONSECUTIVE, SCREEN_STAGES

# More lines than this can't be told apart.
MAX_LINES = 12
# A side's details are about 50 kB.
MAX_DETAILED = 32
PARTS = {
    **dict.fromkeys(("core_latency", *CONSECUTIVE), "latency and its steps"),
    **dict.fromkeys(SCREEN_STAGES, "on to the screen"),
}


def comparison_details(comparison: Comparison) -> list[Section]:
    shown = {comparison.reference.name, *(c.side.name for c in best_and_worst(comparison, MAX_LINES - 1))}
    curves = charts.pooled_curves(
        (side.name, usable_repeats(load_runs(side.origin)).results)
        for side in comparison.sides
        if side.name in shown and side.origin is not None
    )
    about = "Each side's runs are pooled here. The verdicts rest on the runs, not on these lines."
    return [
        side_by_side(comparison, Form.ALL if len(comparison.contrasts) > 1 else Form.HTML),
        contrasts_section(comparison),
        charts.percentiles(curves, about),
        Group([_machines(comparison)], title="The machines", id="machine"),
    ]


def best_and_worst(comparison: Comparison, count: int) -> list[Contrast]:
    ranked = [rank.contrast for rank in comparison.ranking if rank.contrast]
    return ranked if len(ranked) <= count else ranked[: count // 2] + ranked[-(count - count // 2) :]


def side_by_side(comparison: Comparison, forms: Form) -> Section:
    """Each side's own value of each main figure that any side has."""
    focus, reference, plots = comparison.focus, comparison.reference, []
    for figure in dict.fromkeys([*focus.primary, *focus.watched, *focus.main]):
        # On a scale that hugs the points, a change too small to matter would look large.
        changes = (each.changes.get(figure.key) for each in comparison.contrasts)
        band = band_around(reference.figures[figure.key].value, changes)
        rows = [own_row(rank, figure)._replace(band=band) for rank in comparison.ranking]
        if any(row.value is not None for row in rows):
            unit, better, title = figure.unit.symbol, better_way(figure), figure_name(figure)
            plots.append(Intervals(rows, scale="value", unit=unit, better=better, title=title, half=True))
    note = (
        "Each side's average, with its 95% interval. In a chart, a tick is one run, the grey band is the "
        f"threshold around {reference.name}, and the scale need not start at zero."
    )
    if comparison.unit != "round" and any(side.runs < MIN_RUNS for side in comparison.sides):
        note += f" With fewer than {MIN_RUNS} runs, the interval comes from blocks, and may be too narrow."
    return Group(plots, title="Side by side", note=note, id="sides", forms=forms)


def contrasts_section(comparison: Comparison) -> Section:
    contrasts = best_and_worst(comparison, MAX_DETAILED)
    note = (
        f"Each side less {comparison.reference.name}. The 95% intervals come from the spread between "
        f"{comparison.unit}s{', so the verdicts are provisional' if comparison.provisional else ''}. "
        f"A change counts if it passes the threshold of {comparison.threshold}, and is beyond chance among "
        'this many figures. An interval within the threshold (a chart\'s grey band) reads "the same".'
    )
    if len(contrasts) < len(comparison.contrasts):
        note += f" These are the best and the worst {len(contrasts)} sides; the JSON has them all."
    sides = [
        Group(
            list(_contrast(comparison, contrast)),
            title=contrast.side.name,
            note=advice_text(contrast.advice),
            fold="closed" if len(contrasts) > 1 else "open",
        )
        for contrast in contrasts
    ]
    return Group(sides, title="What changed, in detail", note=note, id="contrasts")


def _contrast(comparison: Comparison, contrast: Contrast) -> Iterator[Section]:
    names = comparison.reference.name, contrast.side.name
    headline, *more = sentences(comparison, contrast)
    yield Paragraph(" ".join(more), title=headline)
    groups: dict[str, list[Change]] = {}
    for change in contrast.changes.values():
        groups.setdefault(_group_of(change.figure), []).append(change)
    steps = [_attribution(mode, stages) for mode, stages in contrast.attribution.items() if stages]
    leading: list[Section] = []
    minor = [Group([plot], title=plot.title, fold="closed") for plot in steps]
    for title, changes in groups.items():
        sections, first = list(_changes(title, changes, f"{names[1]} against {names[0]}")), changes[0].figure
        counts = Counter(
            r.verdict.text for each in sections if isinstance(each, Intervals) for r in each.rows
        )
        if counts and (first.unit is FPS or (first.statistic is MEDIAN and first.sums_stages)):
            leading += sections
        elif any(change.a is not None or change.b is not None for change in changes):
            tally = ", ".join(f"{text}: {count}" for text, count in counts.items()) or "not compared"
            minor.append(Group(sections, title=title, note=tally, fold="closed"))
    yield Group([*leading, *minor], forms=Form.HTML)
    # A terminal has no folds, so there each of many sides gets its steps alone.
    unfolded = [*leading, *(section for group in minor for section in group.sections)]
    yield Group(unfolded if len(comparison.contrasts) == 1 else steps, forms=Form.TEXT)
    if contrast.left_out:
        unlike = "Times to the screen are left out, because the two sides got them from different sources."
        yield Paragraph(unlike, "quiet")
    if contrast.differences:
        rows: list[list[str | Cell]] = [
            [Cell(fact_name(fact.field), key=fact.field), fact.a_text, fact.b_text]
            for fact in contrast.differences
        ]
        yield Table(["What differs", *names], rows)
    else:
        yield Paragraph("No fact that a result records differs between the two.", "quiet")


def _group_of(figure: Figure) -> str:
    """Changes of like size, which can share a scale."""
    if figure is SCORE or figure.unit is not MS:
        return UNIT_TITLES.get(figure.unit, figure_name(figure))
    statistic = STATISTIC_NAMES.get(figure.statistic.key, figure.statistic.name)
    part = f": {PARTS.get(figure.series, 'other steps')}" if figure.mode in LATENCY_MODES else ""
    return f"{MODES[figure.mode].name if figure.mode in MODES else 'Times'}{part}, {statistic}"


def _changes(title: str, changes: list[Change], note: str) -> Iterator[Section]:
    first, rows, unjudged = changes[0].figure, [], dict[str, list[str]]()
    unit = unit_for(first, (change for change in changes if change.verdict))
    for change in changes:
        figure, percent = change.figure, change.delta_percent
        name = stage_name(figure.series, figure.mode) if figure.unit is MS else figure_name(figure)
        a, b = (ABSENT if v is None else value_text(v, figure, unit=False) for v in (change.a, change.b))
        values = f"{a} to {b} {figure.unit.symbol}"
        if change.verdict and change.delta is not None:
            values += "" if percent is None else f" ({percent:+z.1f}%)"
            rows.append(
                change_row(name, change, unit, f"{values}. {change.reason}" if change.reason else values)
            )
        else:
            known = change.a is not None or change.b is not None
            unjudged.setdefault(change.reason or "", []).append(f"{name} ({values})" if known else name)
    if rows:
        yield change_plot(rows, first, unit, title, note)
    for reason, names in unjudged.items():
        yield Paragraph(f"Not compared: {listed(names)}. {reason}".strip(), "quiet")


def _attribution(mode: str, stages: Sequence[StageChange]) -> Section:
    figure, title = figure_at(mode, "core_latency"), f"{MODES[mode].name}: each step's average, which add up"
    unit = change_unit(figure, [max(abs(each.delta_mean_ms), each.margin_mean_ms or 0) for each in stages])

    def row(each: StageChange) -> Interval:
        text = change_text(each.delta_mean_ms, each.margin_mean_ms, figure, unit)
        note = f"middle half {change_text(each.delta_typical_ms, each.margin_typical_ms, figure, unit)}"
        return Interval(
            stage_name(each.stage, mode), text, each.delta_mean_ms, each.margin_mean_ms, note=note
        )

    mean_ms, typical_ms = sum(s.delta_mean_ms for s in stages), sum(s.delta_typical_ms for s in stages)
    total = row(StageChange("core_latency", mean_ms, None, typical_ms, None, mode))._replace(name="All steps")
    note = "The middle half of the frames leaves out spikes."
    return change_plot([*map(row, stages), total], figure, unit, title, note)


def _machines(comparison: Comparison) -> Section:
    sides = comparison.sides
    columns: dict[str, Sequence[str | None]] = {
        "Side": [side.name for side in sides],
        "From": [side.source for side in sides],
        "CPU": [side.cpu for side in sides],
        "GPU": [side.gpu for side in sides],
        "Runs": [str(side.runs) for side in sides],
    }
    if all(side.source in (None, side.name) for side in sides):
        del columns["From"]
    if comparison.kind != "capture":
        loads = (side.complexity for side in sides)
        columns["The load's complexity"] = [f"{load:g}" if load else "none, or several" for load in loads]
        clocks_mhz = (side.gpu_clock_mhz.get(LOAD_MODES[0]) for side in sides)
        columns[f"GPU MHz {MODES[LOAD_MODES[0]].phrase}"] = [
            f"{mhz:.0f}" if mhz else None for mhz in clocks_mhz
        ]
    rows = [[cell or "not reported" for cell in row] for row in zip(*columns.values(), strict=True)]
    return Table(list(columns), rows, range(list(columns).index("Runs"), len(columns)))
