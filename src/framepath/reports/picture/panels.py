"""What a picture's bar charts hold. Nothing here draws."""

from typing import TYPE_CHECKING, NamedTuple

from framepath.analysis.figures import FPS, Figure
from framepath.analysis.repeats.sides import sample_of
from framepath.reports.text import printable
from framepath.reports.wording.answer import Tone
from framepath.reports.wording.comparison import change_tone, ranked_rows, shown_figures
from framepath.reports.wording.names import change_text, change_unit, figure_name, value_text
from framepath.reports.wording.repeats import leading_figures

if TYPE_CHECKING:
    from framepath.analysis.comparison.result import Comparison
    from framepath.analysis.repeats.spread import Spread

MAX_SIDES = 24
MAX_PANELS = 6


class Bar(NamedTuple):
    name: str
    label: str
    value: float | None
    half_width: float | None = None
    tone: Tone = ""


class Panel(NamedTuple):
    title: str
    bars: list[Bar]
    changes: bool = False
    """Its values are changes, drawn as dots either side of zero."""


def _title(figure: Figure, unit: str, what: str = "") -> str:
    name = figure_name(figure)
    in_unit = "" if figure.unit is FPS and "FPS" in name else f", {unit}"
    return f"{name}{what}{in_unit} ({'higher' if figure.higher_is_better else 'lower'} is better)"


def _own(name: str, figure: Figure, value: float | None, half_width: float | None, tone: Tone = "") -> Bar:
    label = "not measured" if value is None else value_text(value, figure, half_width)
    return Bar(name, label, value, half_width, tone)


def _abridged(bars: list[Bar]) -> list[Bar]:
    if len(bars) <= MAX_SIDES:
        return bars
    return [*bars[: MAX_SIDES - 2], Bar(f"and {len(bars) - MAX_SIDES + 1} more", "", None), bars[-1]]


def spread_panels(spread: "Spread") -> list[Panel]:
    panels = []
    for each in leading_figures(spread)[:MAX_PANELS]:
        values = [value for value in each.runs if value is not None]
        sample = sample_of(values, values)
        bar = _own("Average of the runs", each.figure, each.mean, sample.half_width if sample else None)
        panels.append(Panel(_title(each.figure, each.figure.unit.symbol), [bar]))
    return panels


def comparison_panels(comparison: "Comparison") -> list[Panel]:
    """Games get reviewers' bars. A setting's few microseconds would not show in those."""
    panel = _values if comparison.kind == "capture" else _changes
    return [panel(comparison, figure) for figure in shown_figures(comparison)[:MAX_PANELS]]


def _values(comparison: "Comparison", figure: Figure) -> Panel:
    bars = []
    for side, contrast, _, _ in comparison.ranking:
        value, half_width, _ = side.figures[figure.key]
        tone = change_tone(contrast.changes.get(figure.key)) if contrast else "quiet"
        bar = _own(printable(side.name), figure, value, half_width, tone)
        word = {"good": ", better", "bad": ", worse"}.get(tone, "")
        bars.append(bar._replace(label=bar.label + word))
    return Panel(_title(figure, figure.unit.symbol), _abridged(bars))


def _changes(comparison: "Comparison", figure: Figure) -> Panel:
    changes = {
        each.side.name: change
        for each in comparison.contrasts
        if (change := each.changes.get(figure.key)) and change.verdict
    }
    unit = change_unit(figure, [max(abs(c.delta or 0), c.half_width or 0) for c in changes.values()])
    symbol, scale = unit
    bars = []
    for row in ranked_rows(comparison):
        side, leads = row.rank.side, figure is comparison.ranked_by
        name = f"{row.place} {row.name}" if leads else row.name
        if row.rank.contrast is None:
            value = side.figures[figure.key].value
            label = "not measured" if value is None else f"{value_text(value, figure)}: {row.advice.text}"
            bars.append(Bar(name, label, None if value is None else 0, tone="quiet"))
        elif (change := changes.get(side.name)) and change.delta is not None:
            label = change_text(change.delta, change.half_width, figure, unit)
            if change is row.rank.contrast.advice.change:
                label += f"{f' in {row.step}' if row.step and change.real else ''}: {row.advice.text}"
            half_width = None if change.half_width is None else change.half_width * scale
            bars.append(Bar(name, label, change.delta * scale, half_width, change_tone(change)))
        else:
            bars.append(Bar(name, "no verdict", None))
    return Panel(_title(figure, symbol, ": change"), _abridged(bars), changes=True)
