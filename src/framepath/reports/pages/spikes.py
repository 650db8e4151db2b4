"""A run's spikes in detail: who caused them, and the worst frames."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from framepath.analysis.causes.bystanders import NAMED_SHARE, programs_in
from framepath.analysis.causes.summary import Causes, FrameSpan, ModeCauses
from framepath.analysis.names import capitalized, listed, series_name
from framepath.analysis.run.summary import RunSummary
from framepath.analysis.run.tails import Tail, WorstFrame
from framepath.reports.page import Bar, Bars, Cell, Form, Group, Look, Paragraph, Section, Segment, Table
from framepath.reports.pages.causes import (
    KIND_NAMES,
    cause_sentences,
    holder_name,
    known_parts,
    suspects_sentence,
    trace_caveat,
)
from framepath.reports.pages.charts import STAGE_LOOKS
from framepath.reports.pages.missing import measured_modes
from framepath.reports.pages.names import counted, duration, stage_name
from framepath.reports.text import ABSENT, ms
from framepath.results.modes import MODES
from framepath.results.trace import ANOTHER_PROGRAM, ASLEEP, LOST, OWN, PROCESS

TAIL_CAUSES = {
    "run_queue": "waiting for a free CPU",
    "backlog": "waiting for the frame before",
    "slow_wake": "in a slow wake-up",
}
HOLDERS = {
    "muted": "framepath",
    "program": "Another program",
    "system": "An interrupt, a driver or waking from idle",
    "unknown": "Gap in the trace",
}
HOLDERS_NAMED = 3
INTERRUPTS_UNFOLDED = 12


def _stretch(start_ms: float, length_ms: float, look: Look, name: str) -> Segment:
    return Segment(start_ms, start_ms + length_ms, look, name, duration(length_ms))


def stacked(stages_ms: Mapping[str, float], mode: str = "") -> list[Segment]:
    starts_ms = accumulate(stages_ms.values(), initial=0.0)
    return [
        _stretch(start_ms, length_ms, STAGE_LOOKS[stage], stage_name(stage, mode))
        for (stage, length_ms), start_ms in zip(stages_ms.items(), starts_ms, strict=False)
    ]


def tail_place(tail: Tail, mode: str) -> str:
    """As it follows "the slowest 1%"."""
    where = TAIL_CAUSES.get(tail.cause or "") or f"in {series_name(tail.stages[0].stage, mode)}"
    period = f", every {duration(tail.period_ms)}" if tail.period_ms else ""
    return f"lost {duration(tail.excess_ms or 0)}, mostly {where}{period}"


def freeze_sentence(tail: Tail) -> str:
    """For a tail that has freezes. It follows the mode's phrase."""
    if tail.freezes == 1:
        return f"the PC froze once, and a frame took {duration(tail.worst[0].latency_ms)}."
    return f"the PC froze {tail.freezes} times, and a frame took up to {duration(tail.worst[0].latency_ms)}."


def _look(kind: str) -> Look:
    return {OWN: "muted", PROCESS: "program", LOST: "unknown"}.get(kind, "system")


def culprits_section(summary: RunSummary) -> Iterator[Section]:
    if (causes := summary.causes).status != "ok":
        return
    modes = [
        Group(list(_culprits(causes.of_mode(mode), mode)), title=MODES[mode].name, half=True)
        for mode in measured_modes(summary)
    ]
    note = (
        "A culprit held the CPU while the slowest frames waited for it, and more than in typical frames. "
        f"What was only busy elsewhere is not named. {trace_caveat(causes) or ''}"
    )
    yield Group([*modes, *_interrupts(causes)], title="Who caused the spikes", note=note.strip(), id="causes")


def _culprits(causes: ModeCauses, mode: str) -> Iterator[Section]:
    if causes.reason:
        yield Paragraph(causes.reason, "quiet")
    yield from map(Paragraph, cause_sentences(causes, advice=True))
    if causes.reason or not causes.excess_ms or causes.excess_ms <= 0:
        return
    known = [(t, f"Time that {text}") for t, text in known_parts(causes) if t >= causes.excess_ms / 100]
    parts = [
        *(
            _stretch(0, c.excess_ms, _look(c.kind), holder_name(c.kind, c.name, c.detail))
            for c in causes.culprits
        ),
        *(_stretch(0, t, "muted", name) for t, name in known),
        _stretch(0, max(causes.unexplained_ms or 0, 0), "unknown", "Unexplained"),
    ]
    note = "Each bar is what it added to the slowest frames, on average."
    if sum(part.end for part in parts) > 1.01 * causes.excess_ms:
        note += " Together that is more than they lost, because their other steps were quicker than usual."
    bars = [Bar(part.name, part.text, [part]) if part.end else Bar(part.name, "none") for part in parts]
    yield Bars(bars, title=f"Culprits {MODES[mode].phrase}", note=note)


def _interrupts(causes: Causes) -> Iterator[Section]:
    rows: list[list[str | Cell]] = [
        [
            Cell(row.name, note=f"It stands for {row.stands_for}." if row.stands_for else ""),
            *(KIND_NAMES.get(row.kind, row.kind), f"{row.count:,}", ms(row.total_ms), ms(row.longest_ms)),
        ]
        for row in causes.interrupts
    ]
    if rows:
        yield Group(
            [Table(["Name", "Kind", "Count", "Total, ms", "Longest, ms"], rows, range(2, 5))],
            title="Interrupts and driver calls",
            note="as LatencyMon lists them: the longest first, whether or not they delayed a frame",
            id="interrupts",
            fold="open" if len(rows) <= INTERRUPTS_UNFOLDED else "closed",
        )


def worst_frames_section(summary: RunSummary) -> Section:
    modes = [
        Group(list(_worst_frames(summary, mode)), title=MODES[mode].name, half=True)
        for mode in measured_modes(summary)
    ]
    untraced = summary.causes.reason if summary.causes.status != "ok" else None
    select = Paragraph("Select a frame for its exact times.", "quiet", forms=Form.HTML)
    return Group([*modes, select], title="The worst frames", note=untraced or "", id="worst")


def _worst_frames(summary: RunSummary, mode: str) -> Iterator[Section]:
    tail, causes = summary.tails[mode].to_show, summary.causes.of_mode(mode)
    yield Paragraph(tail.reason, "quiet") if tail.reason else Paragraph(_tail_sentences(tail, mode))
    if late := summary.tails[mode].late_signals:
        period = f", every {duration(late.period_ms)}" if late.period_ms else ""
        yield Paragraph(
            f"{counted(late.count, 'input')} ({late.share:.1%}) went out late, typically by "
            f"{duration(late.median_ms)} and by up to {duration(late.max_ms)}{period}. "
            "Latency leaves that timer delay out."
        )
    if not causes.culprits and (suspects := suspects_sentence(causes.suspects)):
        yield Paragraph(suspects)
    if not tail.worst:
        return
    traced = {each.signal_id: each.spans for each in causes.worst}
    bars = [_frame_bar(summary, mode, frame, traced.get(frame.signal_id, [])) for frame in tail.worst]
    held = {part.look for bar in bars for part in bar.beneath}
    legend = [(part.look, part.name) for part in bars[0].pieces]
    legend += [(look, name) for look, name in HOLDERS.items() if look in held]
    origin = "the time that its input was due" if "timer_lateness" in tail.worst[0].stages_ms else "its input"
    note = f"Each bar starts at {origin}.{' The thin bar is who held the CPU.' if held else ''}"
    yield Bars(bars, legend=legend, title=f"The worst frames {MODES[mode].phrase}", note=note)


def _tail_sentences(tail: Tail, mode: str) -> str:
    if tail.without_freezes and not tail.without_freezes.reason:
        rest = _tail_sentences(tail.without_freezes, mode)
        return f"{capitalized(freeze_sentence(tail))} The other frames are judged without that. {rest}"
    if tail.cause is None:
        return "The slowest 1% were no slower than the rest."
    top, queued_ms = tail.stages[0], tail.run_queue_excess_ms
    queued = "is unknown" if queued_ms is None else f"changed by {queued_ms:+z.3f} ms"
    return (
        f"The slowest 1% {tail_place(tail, mode)}. {stage_name(top.stage, mode)} took "
        f"{duration(top.excess_ms)} longer "
        f"than in the rest. {tail.backlog_share:.0%} of them waited for the frame before, and their wait for "
        f"a CPU {queued}."
    )


def _frame_bar(summary: RunSummary, mode: str, frame: WorstFrame, spans: list[FrameSpan]) -> Bar:
    # Spans count from the signal, and the bar may start at the deadline.
    signal_ms = frame.marks_ms["signal"] or 0
    held, rows, others_ms = [], [], defaultdict[str, float](float)
    programs = programs_in(frame, spans) | {each.name for each in summary.causes.of_mode(mode).culprits}
    for span in spans:
        start_ms, name = max(span.start_ms + signal_ms, 0), holder_name(span.kind, span.name, span.detail)
        # A file of an earlier release names everyone.
        name = ANOTHER_PROGRAM if span.kind == PROCESS and span.name not in programs else name
        length_ms = min(span.end_ms + signal_ms, frame.latency_ms) - start_ms
        if span.kind != ASLEEP and length_ms > 0:
            held.append(_stretch(start_ms, length_ms, _look(span.kind), name))
            rows.append([name, ABSENT if span.cpu is None else str(span.cpu), ms(start_ms), ms(length_ms)])
            others_ms[name] += 0 if span.kind in (OWN, LOST) else length_ms
    others = [
        f"{name} for {duration(held_ms)}"
        for name, held_ms in sorted(others_ms.items(), key=lambda each: -each[1])[:HOLDERS_NAMED]
        if held_ms >= NAMED_SHARE * frame.latency_ms
    ]
    # The stage that made it slow need not be its longest.
    excess_ms = {s: t - (summary.stage(mode, s).p50_ms or 0) for s, t in frame.stages_ms.items()}
    slowed_by, queued_ms = max(excess_ms, key=excess_ms.__getitem__), frame.run_queue_ms or 0
    said = [
        f"{stage_name(slowed_by, mode)} took {duration(excess_ms[slowed_by])} more than is typical.",
        "It waited for the frame before." if frame.backlog else "",
        f"It waited {duration(queued_ms)} for a CPU." if queued_ms > NAMED_SHARE * frame.latency_ms else "",
        f"The CPU was held by {listed(others)}." if others else "",
        "The timer fired late, with nobody in its way."
        if spans and slowed_by == "timer_lateness" and not others
        else "",
    ]
    marks = [[mark, ms(mark_ms)] for mark, mark_ms in frame.marks_ms.items() if mark_ms is not None]
    details = [
        *([Table(["Who held the CPU", "CPU", "from, ms", "for, ms"], rows, range(1, 4))] if rows else []),
        Table(["Mark", "ms after the bar's start"], marks, range(1, 2)),
    ]
    cpu = "" if frame.consumer_cpu is None else f", on CPU {frame.consumer_cpu}"
    name, note = f"Frame {frame.frame_id}, at {frame.time_s:.2f} s{cpu}", " ".join(filter(None, said))
    return Bar(name, f"{ms(frame.latency_ms)} ms", stacked(frame.stages_ms, mode), note, held, details)
