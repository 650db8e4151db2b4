"""The answer for several sides. Its sentences are the analysis's own; this adds the table and the advice."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.result import Comparison, Contrast, Rank, SideSummary
from framepath.analysis.figures import FPS, MEAN, SCORE, Figure
from framepath.analysis.names import SERIES_NAMES, capitalized, series_name
from framepath.reports.text import ABSENT, printable
from framepath.reports.wording import capture
from framepath.reports.wording.answer import Answer, Cell, Finding, NextStep, Table, Tone
from framepath.reports.wording.cautions import shared_cautions
from framepath.reports.wording.names import (
    change_text,
    change_unit,
    counted,
    figure_name,
    figure_phrase,
    hardware,
    listed,
    machine_of,
    plain,
    value_text,
)

if TYPE_CHECKING:
    from framepath.analysis.experiment.summary import ExperimentSummary

ADVICE_TONES: dict[str, Tone] = {"keep": "good", "hurts": "bad", "mixed": "unsure", "cannot_tell": "unsure"}
VERDICTS = {
    "faster": Cell("better", "good"),
    "slower": Cell("worse", "bad"),
    "equivalent": Cell("the same"),
    "inconclusive": Cell("can't tell", "unsure"),
}
INTERVAL = "± is the 95% interval."
FACTS_NAMED = 3


class RankedRow(NamedTuple):
    """A side in the ranked table. A text is empty where there is nothing to say."""

    rank: Rank
    place: str
    """With a star for the best, and for a side that can't be told from it."""
    name: str
    value: str
    change: str
    step: str
    advice: Cell


def shown_figures(comparison: Comparison) -> list[Figure]:
    """What a first screen and a bar chart give for each side: what is judged, and what is watched."""
    focus = comparison.focus
    figures = dict.fromkeys([*focus.primary, *focus.watched])
    if comparison.kind == "capture" and not focus.watched and len(figures) > 1:
        # Without --metric, the median frame time is judged too, but it says little beside the average FPS.
        figures = {each: None for each in figures if each.key != "capture.frame_time.p50"}
    return [
        figure
        for figure in figures
        if any(side.figures[figure.key].value is not None for side in comparison.sides)
    ]


def change_tone(change: Change | None) -> Tone:
    return VERDICTS[change.verdict].tone if change and change.verdict and change.changed else ""


def _judged(contrast: Contrast | None, figure: Figure | None) -> Change | None:
    change = contrast.changes.get(figure.key) if contrast and figure else None
    return change if change and change.verdict and change.delta is not None else None


def _size(change: Change) -> float:
    return max(abs(change.delta or 0), change.half_width or 0)


def _advice(contrast: Contrast | None) -> Cell:
    if contrast is None:
        return Cell("the reference", "quiet")
    return Cell(printable(contrast.advice.text), ADVICE_TONES.get(contrast.advice.kind, ""))


def ranked_rows(comparison: Comparison) -> list[RankedRow]:
    figure = comparison.ranked_by or next(iter(shown_figures(comparison)), None)
    sizes = [_size(change) for each in comparison.contrasts if (change := _judged(each, figure))]
    rows = []
    for rank in comparison.ranking:
        side, contrast = rank.side, rank.contrast
        value = changed = ""
        if figure and (own := side.figures[figure.key].value) is not None:
            value = value_text(own, figure)
        if figure and (change := _judged(contrast, figure)):
            changed = change_text(change.delta or 0, change.half_width, figure, change_unit(figure, sizes))
        step = series_name(contrast.stage.stage) if contrast and contrast.stage else ""
        place = f"{rank.place or ABSENT}{'*' if rank.among_best else ''}"
        rows.append(RankedRow(rank, place, printable(side.name), value, changed, step, _advice(contrast)))
    return rows


def _side_cell(side: SideSummary, contrast: Contrast | None, figure: Figure, *, unit: bool) -> Cell:
    value, half_width, _ = side.figures[figure.key]
    if value is None:
        return Cell(ABSENT)
    text = value_text(value, figure, half_width, unit=unit).replace(" ± ", "±")
    return Cell(text, change_tone(_judged(contrast, figure)))


def _column_name(figure: Figure) -> str:
    name = capitalized(series_name(figure.series)) if figure.statistic is MEAN else figure_name(figure)
    return name if figure.unit is FPS else f"{name}, {figure.unit.symbol}"


def ranked_table(comparison: Comparison) -> Table:
    rows, figure = ranked_rows(comparison), comparison.ranked_by
    note = f"* The best, or too close to it to tell. {INTERVAL}" if figure else INTERVAL
    if comparison.kind == "capture":
        figures = shown_figures(comparison)
        header = [_column_name(each) for each in figures]
        note += "".join(
            f" {capitalized(series_name(f.series))} is an average." for f in figures if f.statistic is MEAN
        )
        cells = [
            [_side_cell(row.rank.side, row.rank.contrast, each, unit=False) for each in figures]
            for row in rows
        ]
        numeric = range(2, 2 + len(figures))
    else:
        steps = any(row.step for row in rows)
        header = [figure_name(figure) if figure else "", "Change", *(["Where"] if steps else [])]
        cells = [[Cell(row.value), Cell(row.change), *([Cell(row.step)] if steps else [])] for row in rows]
        numeric = range(2, 4)
    body = [[Cell(row.place), Cell(row.name), *own, row.advice] for row, own in zip(rows, cells, strict=True)]
    return Table(
        ["", "Side", *header, "Advice"], body, numeric, note, None if comparison.kind == "capture" else 2
    )


def _pair_table(comparison: Comparison) -> Table:
    """Two sides leave room for a row a figure."""
    reference, contrast = comparison.reference, comparison.contrasts[0]
    figures = shown_figures(comparison)
    if comparison.kind != "capture":
        tails = [each for each in comparison.focus.main if each.statistic.is_tail and each.stage]
        figures = list(dict.fromkeys([*figures, *tails, SCORE]))
    rows = []
    for figure in figures:
        values = [
            side.figures[figure.key].value if figure.key in side.figures else None
            for side in comparison.sides
        ]
        if values == [None, None] or (None in values and figure not in comparison.focus.primary):
            continue
        changed, verdict = "", Cell("no verdict", "quiet")
        if (change := _judged(contrast, figure)) and change.verdict:
            unit = change_unit(figure, [_size(change)])
            changed = change_text(change.delta or 0, change.half_width, figure, unit).removesuffix(" points")
            small = change.real and not change.changed
            verdict = Cell("real, small") if small else VERDICTS[change.verdict]
        texts = [ABSENT if v is None else value_text(v, figure, unit=figure is not SCORE) for v in values]
        rows.append([*map(Cell, [figure_name(figure), *texts, changed]), verdict])
    names = [printable(reference.name), printable(contrast.side.name)]
    return Table(["", *names, "Change", ""], rows, range(1, 4), INTERVAL)


def fact_name(field: str) -> str:
    """A recorded fact, without the record that holds it."""
    own = field.partition(".")[2] or field
    return SERIES_NAMES.get(own, own).replace("_", " ").replace(".", " ") if own != "gpu" else "GPU"


def _findings(comparison: Comparison) -> Iterator[Finding]:
    contrasts = comparison.contrasts
    for contrast in contrasts:
        for change, verb in ("appeared", "now causes"), ("went", "no longer causes"):
            if names := list(dict.fromkeys(each.name for each in contrast.culprits if each.change == change)):
                yield Finding(
                    "Spikes", printable(f"With {contrast.side.name}, {listed(names)} {verb} spikes.")
                )
    if len({side.gpu for side in comparison.sides}) > 1 and comparison.reference.complexity:
        yield Finding("Setup", "The load is fitted to each GPU, so latency under load can't rank GPUs.")
    # An experiment's options are its sides, so they are no news.
    facts = [fact for contrast in contrasts for fact in contrast.differences]
    if comparison.unit == "round":
        chosen = {fact.field for fact in facts if fact.field.startswith("settings.")}
        chosen |= {"system.process_priority"} if "settings.priority" in chosen else set()
        facts = [fact for fact in facts if fact.field not in chosen]
    said = [
        f"{fact_name(fact.field)} ({fact.a_text}, now {fact.b_text})"
        if len(contrasts) == 1
        else fact_name(fact.field)
        for fact in facts
    ]
    if said := list(dict.fromkeys(said)):
        more = [f"{len(said) - FACTS_NAMED} more"] if len(said) > FACTS_NAMED else []
        text = f"The sides differ in {listed(said[:FACTS_NAMED] + more)}."
        yield Finding("Setup", printable(text), essential=False)


def _next_step(comparison: Comparison) -> NextStep:
    if comparison.provisional:
        if comparison.kind == "capture":
            return NextStep("Capture each setting six times, and compare the folders.")
        return NextStep(
            "Measure each side like this, and compare the folders.", "framepath run --runs 6 -o NAME"
        )
    reference = printable(comparison.reference.name)
    ranked = [rank.contrast for rank in comparison.ranking if rank.contrast]
    if kept := next((each for each in ranked if each.advice.kind == "keep"), None):
        return NextStep(f"Keep {printable(kept.side.name)}: it beats {reference}.")
    if traded := next((each for each in ranked if each.advice.kind == "mixed"), None):
        return NextStep(
            f"Choose by what you care about: {printable(traded.side.name)} is {traded.advice.text}."
        )
    if unsure := next((each for each in ranked if each.advice.kind == "cannot_tell"), None):
        return _to_settle(comparison, unsure)
    return NextStep(f"Stay with {reference}: nothing here beats it by enough to matter.")


def _to_settle(comparison: Comparison, contrast: Contrast) -> NextStep:
    advice, name = contrast.advice, printable(contrast.side.name)
    if advice.change is None or advice.change.reason:
        reason = advice.change.reason if advice.change else None
        return NextStep(f"{name} can't be judged yet. {plain(reason or '')}".strip())
    if comparison.unit == "round":
        longer = "for longer, with --for" if advice.units_needed else "with fewer sides, on a quieter PC"
        return NextStep(f"To settle {name}, run the experiment again {longer}.")
    if advice.units_needed:
        return NextStep(
            f"To settle {name}, take about {advice.units_needed} runs a side; --append adds runs."
        )
    if comparison.kind == "capture":
        return NextStep(
            f"The runs vary too much to settle {figure_phrase(advice.change.figure)}. Try a steadier scene."
        )
    return NextStep(
        "More runs won't settle it soon. An experiment sees far smaller changes.",
        "framepath experiment --help",
    )


def comparison_answer(comparison: Comparison) -> Answer:
    sides, pair = comparison.sides, len(comparison.contrasts) == 1
    names = [printable(side.name) for side in sides]
    machines = dict.fromkeys(hardware(side.cpu, side.gpu) for side in sides)
    counts = sorted({side.runs for side in sides})
    runs = counted(counts[0], "run") if len(counts) == 1 else f"{counts[0]} to {counts[-1]} runs"
    what = f"{names[1]} against {names[0]}" if pair else f"{len(sides) - 1} sides against {names[0]}"
    return Answer(
        title=f"{what}, {runs} each" if comparison.unit != "round" else what,
        machine="; ".join(filter(None, machines)) if len(machines) <= 2 else f"{len(machines)} machines",
        headline=printable(comparison.headline),
        table=_pair_table(comparison) if pair and comparison.unit != "round" else ranked_table(comparison),
        findings=list(_findings(comparison)),
        cautions=shared_cautions(comparison.warnings),
        next_step=_next_step(comparison),
        key=capture.KEY if comparison.kind == "capture" else _key(comparison),
        names=names,
        of_games=comparison.kind == "capture",
    )


def _key(comparison: Comparison) -> str:
    loaded = any(figure.mode == "loaded" for figure in shown_figures(comparison))
    modes = "Idle is an almost empty frame" + (
        "; under load is one like a game's at 120 FPS." if loaded else "."
    )
    return f"Latency is from an input to its finished frame. {modes} 1000 µs make 1 ms."


def experiment_answer(summary: "ExperimentSummary") -> Answer:
    record = summary.record
    if summary.comparison:
        answer = comparison_answer(summary.comparison)
    else:
        answer = Answer("", "", summary.headline, cautions=shared_cautions(summary.warnings))
    what = printable(record.label.strip()) or "Experiment"
    answer.title = f"{what}: {len(record.sides)} sides, {counted(summary.rounds, 'round')}"
    answer.machine = answer.machine or (machine_of(summary.first.system) if summary.first else "")
    answer.version = printable(record.framepath_version)
    if record.next_side and not record.complete:
        step = printable(record.next_step or "Apply it").rstrip(".")
        answer.next_step = NextStep(
            f"For {printable(record.next_side)}: {step}. Then give the same command again."
        )
    elif not record.complete:
        answer.next_step = NextStep("Give the same command again, and it carries on.")
    return answer
