"""Follows the thread that each signal was waiting on, and notes who was in its way at every moment."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from framepath.results.marks import MISSING, Ints, Mask, Table
from framepath.results.records import Block
from framepath.results.trace import (
    ASLEEP,
    LOST,
    OWN,
    SPAN_COLUMNS,
    SPANS_TABLE,
    BlockTrace,
    Holder,
    InterruptTotal,
    TimedRole,
    path_end_ns,
)
from framepath.tracing.activity import IDLE, NOBODY, Activity, Numbering, joined
from framepath.tracing.schedule import READY, RUNNING, SLEEPING, Piece, ThreadSchedule, ThreadStretch
from framepath.tracing.tracer.protocol import TraceError

# A thread may wait for a thread that waits for another, as with a software GPU or an X server.
MAX_WAKERS = 4
# Handlers this close together left no time for the one that was waiting behind them.
BACK_TO_BACK_NS = 10_000
MIN_AGREEING_SHARE, MIN_WOKEN_SHARE = 0.95, 0.25
# A block's record is limited in size.
MAX_HOLDERS = 1000
DISAGREES = (
    "The trace does not show framepath's own threads running when its marks say they did, so it can't be "
    "trusted. Report this, with the file that a traced self-test writes."
)
OURS, NOBODYS, UNSEEN = Holder(OWN), Holder(ASLEEP), Holder(LOST)


class Threads(NamedTuple):
    generator: int
    consumer: int


class PathSpan(NamedTuple):
    start_ns: int
    end_ns: int
    cpu: int
    holder: Holder


class Follower:
    def __init__(self, activity: Activity, schedule: ThreadSchedule, threads: Threads) -> None:
        self.activity, self.schedule, self.threads = activity, schedule, threads

    def spans(self, thread: int, start_ns: int, end_ns: int, wakers: int = 0) -> Iterator[PathSpan]:
        for stretch in self.schedule.stretches(thread, start_ns, end_ns):
            since_ns, until_ns = max(start_ns, stretch.start_ns), min(end_ns, stretch.end_ns)
            if stretch.cpu not in self.schedule.cpus:
                yield PathSpan(since_ns, until_ns, MISSING, UNSEEN)
            elif stretch.state in (RUNNING, READY):
                for piece in self.schedule.cpus[stretch.cpu].pieces(since_ns, until_ns):
                    yield self._held(piece, stretch.cpu)
            elif stretch.state != SLEEPING:
                yield PathSpan(since_ns, until_ns, MISSING, UNSEEN)
            elif stretch.waker == NOBODY or thread == self.threads.generator:
                # The generator sleeps only on its timer, whichever thread that timer interrupts.
                yield from self._until_interrupt(thread, stretch, since_ns, until_ns)
            elif wakers < MAX_WAKERS:
                yield from self.spans(stretch.waker, since_ns, until_ns, wakers + 1)
            else:
                yield PathSpan(since_ns, until_ns, MISSING, NOBODYS)

    def _held(self, piece: Piece, cpu: int) -> PathSpan:
        if piece.source != NOBODY:
            holder = self.activity.sources[piece.source]
        elif piece.thread == NOBODY:
            holder = UNSEEN
        elif piece.thread in self.threads:
            holder = OURS
        else:
            note = self.schedule.note(piece.thread, cpu, piece.start_ns)
            holder = self.activity.holder_of(piece.thread, piece.start_ns, note)
        return PathSpan(piece.start_ns, piece.end_ns, cpu, holder)

    def _until_interrupt(
        self, thread: int, sleep: ThreadStretch, start_ns: int, end_ns: int
    ) -> Iterator[PathSpan]:
        """Only the handlers that ran right up to the wake can have held it back. No process can."""
        pieces = list(self.schedule.cpus[sleep.cpu].pieces(start_ns, sleep.end_ns))
        first, chain_ns = len(pieces), sleep.end_ns
        for row in reversed(range(len(pieces))):
            if pieces[row].source != NOBODY:
                first, chain_ns = row, pieces[row].start_ns
            elif chain_ns - pieces[row].start_ns > BACK_TO_BACK_NS:
                break
        timer_due = thread == self.threads.generator and self.activity.punctual_timers
        for row, piece in enumerate(pieces):
            if piece.start_ns >= end_ns:
                break
            piece = piece._replace(end_ns=min(piece.end_ns, end_ns))
            if row >= first if piece.source != NOBODY else timer_due and piece.thread == IDLE:
                yield self._held(piece, sleep.cpu)
            else:
                yield PathSpan(piece.start_ns, piece.end_ns, MISSING, NOBODYS)


def _merged(start_ns: Ints, end_ns: Ints) -> list[tuple[int, int]]:
    """Intervals in order, with those that overlap made one."""
    end_ns = np.maximum.accumulate(end_ns)
    first = np.flatnonzero(np.append(True, start_ns[1:] > end_ns[:-1]))
    last = np.append(first[1:], len(end_ns)) - 1
    return list(zip(start_ns[first].tolist(), end_ns[last].tolist(), strict=True))


def _clear_of(gaps: list[tuple[int, int]], start_ns: Ints, end_ns: Ints) -> Mask:
    clear = np.ones(len(start_ns), bool)
    for since_ns, until_ns in gaps:
        clear &= (end_ns <= since_ns) | (start_ns >= until_ns)
    return clear


def _woken_for(schedule: ThreadSchedule, thread: int, woke_ns: Ints) -> Mask:
    """Whether it was woken since the mark before. A timer may wake it a little before its deadline."""
    woken: Mask = np.diff(np.searchsorted(schedule.wakes_of(thread), woke_ns, "right"), prepend=0) > 0
    return woken


def find_threads(schedule: ThreadSchedule, signals: Table, frames: Table) -> Threads:
    """In a container the trace has other ids than we do, so the threads are known by their marks."""
    woke_ns, cpus = signals["generator_wake"], schedule.cpus
    at_wakes = Counter(np.concatenate([cpu.thread_at(woke_ns) for cpu in cpus.values()]).tolist())
    at_work = Counter[int]()
    for number, cpu in cpus.items():
        at_work.update(cpu.thread_at(frames["cpu_end"][frames["consumer_cpu"] == number]).tolist())

    def marks_met(thread: int) -> int:
        # A thread that burns a CPU runs at every mark too, but is never woken.
        return min(at_wakes[thread], int(_woken_for(schedule, thread, woke_ns).sum()))

    return Threads(
        max(at_wakes.keys() - {IDLE, NOBODY}, key=marks_met, default=IDLE),
        max(at_work.keys() - {IDLE, NOBODY}, key=at_work.__getitem__, default=IDLE),
    )


def check_threads(schedule: ThreadSchedule, threads: Threads, signals: Table, frames: Table) -> None:
    """A trace on another clock, or read wrongly, would still name somebody."""
    rows, woke_ns = signals["frame_id"], signals["generator_wake"]
    clear = _clear_of(schedule.gaps, signals["deadline"], path_end_ns(frames)[rows])
    if not clear.any():
        return
    running = (
        schedule.runs_at(threads.generator, woke_ns),
        schedule.runs_at(threads.consumer, frames["consumer_wake"][rows]),
    )
    # A generator that has fallen behind does not sleep, so it is not woken for every signal.
    woken = _woken_for(schedule, threads.generator, woke_ns)[clear].mean() >= MIN_WOKEN_SHARE
    if (
        len({IDLE, *threads}) < 3
        or not woken
        or min(ran[clear].mean() for ran in running) < MIN_AGREEING_SHARE
    ):
        raise TraceError(DISAGREES)


def spans_on_path(follower: Follower, signals: Table, frames: Table) -> tuple[Table, list[Holder]]:
    """The generator's from each deadline to its signal, and the consumer's from there to the frame's end."""
    signal_ns, end_ns = signals["signal"], path_end_ns(frames)[signals["frame_id"]]
    clear = _clear_of(follower.schedule.gaps, signals["deadline"], end_ns)
    numbering = Numbering()
    rows: list[list[int]] = []
    windows = (signals["deadline"][clear], signal_ns[clear]), (signal_ns[clear], end_ns[clear])
    for role, thread, window in zip(TimedRole, follower.threads, windows, strict=True):
        for since_ns, until_ns in _merged(*window) if clear.any() else ():
            for span in follower.spans(thread, since_ns, until_ns) if until_ns > since_ns else ():
                known = span.holder in numbering.places or len(numbering.places) < MAX_HOLDERS
                holder = numbering(span.holder if known else UNSEEN)
                if rows and rows[-1][0] == role and rows[-1][2:] == [span.start_ns, span.cpu, holder]:
                    rows[-1][2] = span.end_ns
                else:
                    rows.append([role, span.start_ns, span.end_ns, span.cpu, holder])
    columns = np.array(rows, np.int64).reshape(-1, len(SPAN_COLUMNS)).T.copy()
    return dict(zip(SPAN_COLUMNS, columns, strict=True)), list(numbering.places)


def interrupt_totals(
    activity: Activity, schedule: ThreadSchedule, start_ns: int, end_ns: int
) -> list[InterruptTotal]:
    source, length_ns = joined(*(cpu.handler_times(start_ns, end_ns) for cpu in schedule.cpus.values()))
    totals = []
    for place in np.unique(source)[:MAX_HOLDERS]:
        holder, theirs_ns = activity.sources[place], length_ns[source == place]
        totals.append(
            InterruptTotal(
                holder.kind, holder.name, len(theirs_ns), int(theirs_ns.sum()), int(theirs_ns.max())
            )
        )
    return totals


def add_trace(block: Block, activity: Activity, threads: Threads | None, source: str) -> None:
    signals, frames = block.tables["signals"], block.tables["frames"]
    schedule = ThreadSchedule(activity)
    threads = threads or find_threads(schedule, signals, frames)
    check_threads(schedule, threads, signals, frames)
    spans, holders = spans_on_path(Follower(activity, schedule, threads), signals, frames)
    measured_ns = int(signals["deadline"][0]), int(path_end_ns(frames)[signals["frame_id"][-1]])
    block.tables[SPANS_TABLE] = spans
    block.trace = BlockTrace(
        source=source,
        reason=None if holders else "Events were lost all through a block. Measure in shorter blocks.",
        lost_events=activity.lost_events,
        holders=holders,
        interrupts=interrupt_totals(activity, schedule, *measured_ns),
    )
