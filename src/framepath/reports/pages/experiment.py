"""An experiment's page: a comparison's answer, then the rounds and what each side did."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from framepath.actions import NextStep, Resume
from framepath.analysis.comparison.result import Comparison
from framepath.analysis.experiment.summary import ExperimentSummary
from framepath.analysis.figures import MS
from framepath.analysis.public import as_json
from framepath.findings import gravest_first
from framepath.reports.page import Axis, Chart, Form, Group, Line, Page, Panel, Section, Table
from framepath.reports.pages.changes import shown_figures
from framepath.reports.pages.charts import nth_look
from framepath.reports.pages.comparison import comparison_page
from framepath.reports.pages.comparison_details import (
    MAX_LINES,
    best_and_worst,
    contrasts_section,
    side_by_side,
)
from framepath.reports.pages.glossary import GLOSSARY
from framepath.reports.pages.names import counted, credit, fact_name, figure_name, hardware
from framepath.reports.pages.play import with_play
from framepath.reports.pages.tables import record_table
from framepath.reports.verdict.amounts import US_PER_MS
from framepath.reports.verdict.headline import headline
from framepath.results.reader import Runs
from framepath.results.sealing import without_digest

# With more rounds than this, the axis picks its own round numbers.
MAX_NUMBERED_ROUNDS = 11


def experiment_page(summary: ExperimentSummary, _sources: Sequence[Runs]) -> Page:
    record, comparison, first = summary.record, summary.comparison, summary.first
    if comparison:
        page = comparison_page(comparison, ())
    else:
        page = Page("", "", headline(None), warnings=gravest_first(summary.warnings), terms=GLOSSARY)
    if not record.complete:
        step = (record.next_step or "Apply it").rstrip(".")
        text = f"For {record.next_side}: {step}." if record.next_side else "The experiment is unfinished."
        page.next_step = NextStep(text, Resume())
    page = with_play(page, summary) if record.game else page
    label = record.label.strip()
    return replace(
        page,
        title=f"{label or 'Experiment'}: {len(record.sides)} sides, {counted(summary.rounds, 'round')}",
        machine=page.machine or (hardware(first.system.cpu, first.system.gpu) if first else ""),
        details=lambda: list(_details(summary)),
        names=[*(side.name for side in record.sides), *([label] if label else [])],
        credit=credit(record.framepath_version),
    )


def _details(summary: ExperimentSummary) -> Iterator[Section]:
    if comparison := summary.comparison:
        note = (
            "Where the sides rise and fall together, the PC drifted. The answer rests on the changes within "
            "each round, which cancel that."
        )
        if len(comparison.sides) > MAX_LINES:
            note += " Only the reference and the best and worst sides are drawn."
        yield Group(
            list(_rounds(comparison)), title="Round by round", note=note, id="rounds", forms=Form.HTML
        )
        yield side_by_side(comparison, Form.TEXT)
        yield contrasts_section(comparison)
    yield _plan(summary)


def _rounds(comparison: Comparison) -> Iterator[Section]:
    """One visit has too few frames for a tail, so where only tails are judged, a median stands in."""
    reference = comparison.reference
    measured = [f for f in comparison.focus.main if any(v is not None for v in reference.figures[f.key].runs)]
    sides = [reference, *(contrast.side for contrast in best_and_worst(comparison, MAX_LINES - 1))]
    for figure in [each for each in shown_figures(comparison) if each in measured] or measured[:1]:
        name, theirs = figure_name(figure), reference.figures[figure.key].runs
        values = [value for side in sides for value in side.figures[figure.key].runs if value is not None]
        small = figure.unit is MS and max(values) - min(values) < 1
        unit, scale = ("µs", US_PER_MS) if small else (figure.unit.symbol, 1)
        levels, changes = [], []
        for index, side in enumerate(sides):
            own = side.figures[figure.key].runs
            levels.append(Line(side.name, range(1, len(own) + 1), own, nth_look(index), index, 1.5, "dots"))
            if index and len(own) == len(theirs):
                pairs = zip(theirs, own, strict=True)
                deltas = [None if a is None or b is None else (b - a) * scale for a, b in pairs]
                changes.append(levels[-1]._replace(y=deltas))
        numbers = range(1, len(theirs) + 1) if len(theirs) <= MAX_NUMBERED_ROUNDS else ()
        x, symbol = Axis("round", ticks=[(n, str(n)) for n in numbers]), figure.unit.symbol
        yield Chart([Panel(levels, Axis(symbol, symbol))], x, title=f"{name} in each round", half=True)
        if changes:
            panel = Panel(changes, Axis(unit, unit, zero=True))
            yield Chart([panel], x, title=f"{name}: change within each round", half=True)


def _does(what: Mapping[str, str | Mapping[str, object] | None]) -> str:
    def text(each: str | Mapping[str, object]) -> str:
        if isinstance(each, str):
            return without_digest(each)
        return " ".join(f"{name}={without_digest(str(value))}" for name, value in each.items())

    said = (f"{verb}: {text(each)}" for verb, each in what.items() if each)
    return "; ".join(said) or "Nothing."


def _options_text(options: Mapping[str, str]) -> str:
    return ", ".join(f"{fact_name(name)} {without_digest(value)}" for name, value in options.items())


def _plan(summary: ExperimentSummary) -> Section:
    record = summary.record
    visits = {
        "slice": f"A visit lasted {round(record.visit_s, 2):g} s, after {record.settle_s:g} s to settle.",
        "run": f"Each visit to a side was a fresh {'launch' if record.game else 'run'}.",
        "boot": "Each side was set by hand.",
    }
    long = f"To catch a slow setting, {record.long_rounds} rounds have long visits, which are not drawn."
    said = [
        f"{summary.rounds} of {counted(record.planned_rounds, 'round')} finished.",
        visits.get(record.switching),
        long if record.long_rounds else None,
        record.stop_reason,
    ]
    rows = []
    for side in record.sides:
        commands = {"Runs": side.run, "Keeps running": side.hold, "By hand": side.manual}
        rows.append(
            [side.name, _does({**commands, "Options": _options_text(side.options), "Environment": side.env})]
        )
    rows += [["Every side", _does({"Options": _options_text(record.options)})]] if record.options else []
    rows += [["At the end", _does({"Runs": record.restore})]] if record.restore else []
    sections: list[Section] = [Table(["Side", "What it does"], rows)]
    if first := summary.first:
        facts = (
            record_table("System", as_json(first.system)),
            *([] if record.game else [record_table("Settings", as_json(first.settings), "Not set")]),
        )
        title, note = "The machine and the settings", "as the reference had them"
        sections.append(Group(facts, title=title, note=note, id="machine", fold="closed"))
    return Group(sections, title="What was tried", note=" ".join(filter(None, said)), id="plan")
