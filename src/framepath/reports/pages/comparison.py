"""The page of several sides. The verdict has its headline and advice; this adds the table."""

from collections.abc import Iterator, Sequence

from framepath.analysis.comparison.result import Comparison, Contrast, SideSummary
from framepath.analysis.figures import FPS, MEAN, SCORE, Figure
from framepath.analysis.names import listed
from framepath.findings import gravest_first
from framepath.reports.page import Cell, Fact, FactList, Page, Section, Table, Tone
from framepath.reports.pages.changes import (
    REFERENCE,
    change_plots,
    change_words,
    game_bars,
    judged,
    place_of,
    shown_figures,
    unit_for,
    verdict_of,
)
from framepath.reports.pages.comparison_details import comparison_details
from framepath.reports.pages.glossary import GAME_GLOSSARY, GAME_KEY, GLOSSARY, modes_key
from framepath.reports.pages.names import (
    counted,
    credit,
    fact_name,
    figure_name,
    measured_on,
    stage_name,
    value_text,
)
from framepath.reports.pages.stutters import sides_stutters
from framepath.reports.text import ABSENT
from framepath.reports.verdict.advice import advice_text, next_step
from framepath.reports.verdict.headline import headline
from framepath.results.reader import Runs

ADVICE_TONES: dict[str, Tone] = {"keep": "good", "hurts": "bad", "mixed": "unsure", "cannot_tell": "unsure"}
INTERVAL = "± is the 95% interval."
FACTS_NAMED = 3


def comparison_page(comparison: Comparison, _sources: Sequence[Runs]) -> Page:
    sides, pair, games = comparison.sides, len(comparison.contrasts) == 1, comparison.kind == "capture"
    names = [side.name for side in sides]
    counts = sorted({side.runs for side in sides})
    runs = counted(counts[0], "run") if len(counts) == 1 else f"{counts[0]} to {counts[-1]} runs"
    score = comparison.reference.figures.get(SCORE.key)
    whole_runs = comparison.unit != "round" or (score and score.value is not None)
    table = _pair_table(comparison) if pair and whole_runs else _ranked_table(comparison)
    answer: list[Section] = [*game_bars(comparison), table] if games else [table, *change_plots(comparison)]
    facts, modes = list(_facts(comparison)), modes_key(figure.mode for figure in shown_figures(comparison))
    return Page(
        f"{names[1] if pair else f'{len(sides) - 1} sides'} against {names[0]}, {runs} each",
        measured_on(sides),
        headline(comparison),
        [*answer, FactList(facts)] if facts else answer,
        lambda: comparison_details(comparison),
        gravest_first(comparison.warnings),
        next_step(comparison),
        key=GAME_KEY
        if games
        else f"Latency is from an input to its finished frame. {modes} 1000 µs make 1 ms.",
        terms=GAME_GLOSSARY if games else GLOSSARY,
        names=names,
        credit=credit(""),
    )


def _advice(contrast: Contrast | None, beside: Figure | None) -> Cell:
    """`beside` is the figure of the table's other columns, if they have only one."""
    if contrast is None:
        return REFERENCE
    advice = contrast.advice
    if advice.kind == "no_difference" and advice.change and beside not in (None, advice.change.figure):
        return Cell(f"the same in {advice.change.figure.phrase}")
    return Cell(advice_text(advice), ADVICE_TONES.get(advice.kind, ""))


def _side_cell(side: SideSummary, contrast: Contrast | None, figure: Figure) -> Cell:
    value, half_width, _ = side.figures[figure.key]
    if value is None:
        return Cell(ABSENT)
    text = value_text(value, figure, half_width, unit=False).replace(" ± ", "±")
    change = judged(contrast, figure)
    return Cell(text, verdict_of(change).tone if change and change.changed else "")


def _column_name(figure: Figure) -> str:
    name = stage_name(figure.series) if figure.statistic is MEAN else figure_name(figure)
    return name if figure.unit is FPS else f"{name}, {figure.unit.symbol}"


def _ranked_table(comparison: Comparison) -> Table:
    ranking, shown, games = comparison.ranking, shown_figures(comparison), comparison.kind == "capture"
    note = f"* The best, or too close to it to tell. {INTERVAL}" if comparison.best else INTERVAL
    columns: dict[str, Sequence[str | Cell]] = {}
    if games:
        for each in shown:
            columns[_column_name(each)] = [_side_cell(rank.side, rank.contrast, each) for rank in ranking]
            note += f" {stage_name(each.series)} is an average." if each.statistic is MEAN else ""
    elif figure := comparison.ranked_by or next(iter(shown), None):
        values = [rank.side.figures[figure.key].value for rank in ranking]
        changes = [judged(rank.contrast, figure) for rank in ranking]
        unit = unit_for(figure, changes)
        columns[figure_name(figure)] = [
            "" if value is None else value_text(value, figure) for value in values
        ]
        columns["Change"] = [change_words(change, unit) if change else "" for change in changes]
    beside = None if games else comparison.ranked_by
    numeric = range(2, 2 + len(columns))
    moved = [rank.contrast.stage if rank.contrast else None for rank in ranking]
    if any(moved):
        columns["Where"] = [each.name if each else "" for each in moved]
    rows = [
        [
            place_of(rank),
            rank.side.name,
            *(cells[at] for cells in columns.values()),
            _advice(rank.contrast, beside),
        ]
        for at, rank in enumerate(ranking)
    ]
    spare = () if games else numeric[:1]
    return Table(["", "Side", *columns, "Advice"], rows, numeric, spare, note=note, id="main")


def _pair_table(comparison: Comparison) -> Table:
    """Two sides leave room for a row a figure."""
    reference, contrast = comparison.reference, comparison.contrasts[0]
    figures = shown_figures(comparison)
    if comparison.kind != "capture":
        tails = [each for each in comparison.focus.main if each.statistic.is_tail and each.stage]
        figures = list(dict.fromkeys([*figures, *tails, SCORE]))
    rows: list[list[str | Cell]] = []
    for figure in figures:
        values = [
            side.figures[figure.key].value if figure.key in side.figures else None
            for side in comparison.sides
        ]
        if values == [None, None] or (None in values and figure not in comparison.focus.primary):
            continue
        change = judged(contrast, figure)
        changed = change_words(change, unit_for(figure, [change])) if change else ""
        texts = [ABSENT if v is None else value_text(v, figure, unit=figure is not SCORE) for v in values]
        rows.append([figure_name(figure), *texts, changed, verdict_of(change)])
    header = ["", reference.name, contrast.side.name, "Change", ""]
    return Table(header, rows, range(1, 4), note=INTERVAL, id="main")


def _facts(comparison: Comparison) -> Iterator[Fact]:
    contrasts = comparison.contrasts
    yield from sides_stutters(comparison)
    for contrast in contrasts:
        for change, verb in ("appeared", "now causes"), ("went", "no longer causes"):
            if names := list(dict.fromkeys(each.name for each in contrast.culprits if each.change == change)):
                yield Fact("Spikes", f"With {contrast.side.name}, {listed(names)} {verb} spikes.")
    if len({side.gpu for side in comparison.sides}) > 1 and comparison.reference.complexity:
        yield Fact(
            "Setup",
            "The load is fitted to each GPU, so latency under load can't rank GPUs. The GPU test can.",
        )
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
        yield Fact("Setup", text, essential=False)
