"""A pacing experiment's page: latency against FPS, the setting to use, and how to set it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from framepath.actions import Extend, FindCap, NextStep
from framepath.analysis.names import capitalized
from framepath.analysis.pacing.choice import KEPT_FPS_SHARE, TIE_SHARE, PacingSide
from framepath.analysis.pacing.summary import V_SYNC, PacingSummary
from framepath.findings import gravest_first
from framepath.reports.page import Axis, Cell, Chart, Fact, FactList, Form, Line, Page, Panel, Table
from framepath.reports.pages.experiment import experiment_page
from framepath.reports.pages.names import counted
from framepath.reports.text import ABSENT
from framepath.reports.verdict.pacing import (
    MODE_NAMES,
    in_flight,
    lag_text,
    limits_the_queue,
    pacing_headline,
    setting_text,
    trade_text,
)
from framepath.results.reader import Runs

BAR_CHARACTERS = 20
EXAMPLE_RATES = (60, 144)
MANGOHUD_V_SYNC = {"immediate": 1, "mailbox": 2, "fifo": 3}
LOOKS = {"no cap": "series-0", "capped": "series-5", "just in time": "series-3"}
MODE_LOOKS = {"immediate": "series-1", "mailbox": "series-4", "fifo": "series-1"}


def pacing_page(summary: PacingSummary, sources: Sequence[Runs]) -> Page:
    page, label = experiment_page(summary, sources), summary.record.label.strip()
    sections = [_chart(summary), *_tables(summary), FactList(list(_facts(summary)))] if summary.sides else []
    return replace(
        page,
        title=f"{label or 'Frame pacing'}, {counted(summary.rounds, 'round')}",
        headline=pacing_headline(summary),
        answer=sections,
        next_step=_next_step(summary) if summary.record.complete else page.next_step,
        warnings=gravest_first(summary.warnings),
        key=_key(summary),
    )


def _key(summary: PacingSummary) -> str:
    end = "the screen" if summary.on_screen else "its finished frame"
    return f"Lag is the average time from an input to {end}. Frames in flight are those begun and unfinished."


def _chart(summary: PacingSummary) -> Chart:
    reference, chosen = summary.sides[0], summary.choice.side
    groups: dict[tuple[str, str], list[PacingSide]] = {}
    for side in summary.sides:
        kind = "just in time" if side.game.just_in_time else "capped" if side.cap else "no cap"
        group = kind, LOOKS[kind]
        if (mode := side.present_mode or "") != (reference.present_mode or ""):
            group = MODE_NAMES.get(mode, mode), MODE_LOOKS.get(mode, "muted")
        groups.setdefault(("recommended", "series-2") if side is chosen else group, []).append(side)
    lines = [
        Line(
            capitalized(name),
            [side.fps for side in sides],
            [side.latency_ms for side in sides],
            look,
            style="points",
            labels=[_point_label(side) for side in sides],
        )
        for (name, look), sides in groups.items()
    ]
    return Chart(
        [Panel(lines, Axis("lag, ms", "ms"))],
        Axis("FPS"),
        title="Lag against frame rate",
        note=f"Lower and further right is better. A number by a point is its cap. {_key(summary)}",
        id="pacing",
    )


def _point_label(side: PacingSide) -> str:
    """Short, since the best settings lie close together."""
    if side.game.just_in_time:
        return ""
    return str(side.cap) if side.cap else f"{side.game.frames_in_flight} in flight"


def _tables(summary: PacingSummary) -> Iterator[Table]:
    """Text has no chart, so its table has bars. The reference is last: a short screen keeps that row."""
    reference, chosen = summary.sides[0], summary.choice.side
    sides = sorted(summary.ranking, key=lambda side: side is reference and side is not chosen)
    most_ms = max(side.latency_ms for side in sides)
    header = ["", "Setting", "Cap", "FPS", "Slowest 1%", "Lag"]
    rows = [
        [
            Cell("*" if side is chosen else ""),
            Cell(side.name, "good" if side is chosen else ""),
            Cell(str(side.cap or "")),
            Cell(f"{side.fps:.1f}"),
            Cell(ABSENT if side.slowest_ms is None else f"{side.slowest_ms:.1f} ms"),
            Cell(f"{side.latency_ms:.1f} ms"),
        ]
        for side in sides
    ]
    if not any(side.slowest_ms for side in sides):
        del header[-2]
        rows = [row[:-2] + row[-1:] for row in rows]
    numeric = range(2, len(header))
    bars = [Cell("█" * round(BAR_CHARACTERS * side.latency_ms / most_ms)) for side in sides]
    with_bars = [[*row, bar._replace(tone=row[1].tone)] for row, bar in zip(rows, bars, strict=True)]
    starred = f"* The least lag that keeps {KEPT_FPS_SHARE:.0%} of the FPS. A tie goes to the safer setting."
    note = starred if chosen else ""
    yield Table([*header, ""], with_bars, numeric, numeric[2:-1], note=note, forms=Form.TEXT)
    yield Table(header, rows, numeric, note=note, id="main", forms=Form.HTML)


def _facts(summary: PacingSummary) -> Iterator[Fact]:
    reference, (outcome, chosen) = summary.sides[0], summary.choice
    yield _model(summary)
    if chosen and outcome == "gain":
        yield from _how_to_set(chosen, reference)
        if (
            (ours := chosen.slowest_ms)
            and (theirs := reference.slowest_ms)
            and ours > theirs * (1 + TIE_SHARE)
        ):
            yield Fact("But", f"The slowest 1% of inputs waited {lag_text(ours - theirs)} longer.")
    yield from _v_sync(summary)
    if timed := summary.just_in_time:
        reach = f"{timed.latency_ms:.1f} ms at {timed.fps:.0f} FPS"
        yield Fact("Also", f"A game's own low-lag option (just in time): {reach}.")


def _model(summary: PacingSummary) -> Fact:
    """Games differ in the depth of their queue, and most of the gain depends on that."""
    (reference, *others), chosen = summary.sides, summary.choice.side
    game = f"A model of {reference.game.like}," if reference.game.like else "A game"
    text = f"{game} at {reference.fps:.0f} FPS with {in_flight(reference)}."
    uncapped = {
        side.game.frames_in_flight: side
        for side in others
        if not (side.cap or side.game.just_in_time) and side.present_mode == reference.present_mode
    }
    if chosen and chosen.cap and (shallower := uncapped.get(chosen.game.frames_in_flight)):
        gain_ms = max(shallower.latency_ms - chosen.latency_ms, 0)
        text += f" With {shallower.game.frames_in_flight}, the cap saves {lag_text(gain_ms)}."
    return Fact("Model", text)


def _how_to_set(chosen: PacingSide, reference: PacingSide) -> Iterator[Fact]:
    if cap := chosen.cap:
        yield Fact(
            "Set it",
            f"Use the game's own frame limit, or MangoHud's fps_limit={cap}, or the GPU's control panel: Max "
            "Frame Rate (NVIDIA) or Radeon Chill (AMD).",
        )
    if limits_the_queue(chosen, reference):
        yield Fact(
            "Set it",
            "For fewer frames in flight, use the game's buffering option, or the control panel's Low Latency "
            "Mode (NVIDIA) or Anti-Lag (AMD).",
        )
    if chosen.present_mode != reference.present_mode and chosen.present_mode in MANGOHUD_V_SYNC:
        yield Fact(
            "Set it",
            "V-Sync is in the game's options and the GPU's control panel. MangoHud has it as "
            f"vsync={MANGOHUD_V_SYNC[chosen.present_mode]}.",
        )
    # A share above the whole is owed to one game's ups and downs, and would do nothing for another.
    if cap and (percent := round(100 * cap / reference.fps)) < 100:
        examples = ", ".join(f"{rate * percent // 100} for {rate}" for rate in EXAMPLE_RATES)
        yield Fact("Games", f"Cap another at {percent}% of its uncapped FPS: {examples}.")
    elif cap:
        yield Fact("Games", "Cap another at 97% of the uncapped FPS of its heavy scenes.")


def _v_sync(summary: PacingSummary) -> Iterator[Fact]:
    synced = [side for side in summary.sides if side.present_mode == V_SYNC]
    if not summary.on_screen:
        yield Fact(
            "V-Sync", "Time to the screen was not measured, so there is no advice on it.", essential=False
        )
    elif summary.with_v_sync and (side := summary.with_v_sync.side):
        if summary.with_v_sync.outcome == "gain":
            text = f"If you keep it on, {setting_text(side, synced[0])}: {trade_text(side, synced[0])}."
        else:
            text = "If you keep it on, no cap helps."
        yield Fact("V-Sync", f"{text} Its lag is then {side.latency_ms:.1f} ms.")


def _next_step(summary: PacingSummary) -> NextStep | None:
    if not summary.sides:
        return None
    (outcome, chosen), reference = summary.choice, summary.sides[0]
    if chosen is None:
        return NextStep("Change nothing yet. Close other programs, and measure for longer.", Extend())
    if outcome == "no_gain":
        cpu_bound = " Less CPU work a frame is what would cut the lag." * (reference.game.limited_by == "cpu")
        return NextStep(f"Leave the frame rate uncapped.{cpu_bound}")
    advice = setting_text(chosen, reference)
    if reference.game.like:
        return NextStep(f"In that game, {advice}.")
    return NextStep(
        f"In a game that reaches {reference.fps:.0f} FPS, {advice}. Or model a recording of your own game:",
        FindCap(like=True),
    )
