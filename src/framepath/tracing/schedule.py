"""Answers two questions of a trace: who had a CPU, and what a thread was doing."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from framepath.results.marks import Ints, Mask
from framepath.tracing.activity import (
    FOREVER,
    IDLE,
    NOBODY,
    Activity,
    Cpu,
    Interrupts,
    ThreadEvents,
    joined,
)
from framepath.tracing.raw import require

MAX_NESTING = 32


class Piece(NamedTuple):
    """A stretch of one CPU's time in which nothing changed."""

    start_ns: int
    end_ns: int
    source: int
    """The innermost handler's, or NOBODY."""
    thread: int
    """NOBODY where the trace does not say."""


class CpuTimeline:
    """It keeps no copy of its events until a path crosses it, so that CPUs busy elsewhere cost little."""

    def __init__(self, cpu: Cpu) -> None:
        start_ns, end_ns, _ = cpu.interrupts
        require((start_ns <= end_ns).all() and (start_ns > FOREVER[0]).all())
        self.events = cpu

    def _handlers(self) -> Interrupts:
        """In order of their starts. One that can be preempted, such as a threaded DPC, counts until it is."""
        start_ns, end_ns, source = self.events.interrupts
        switch_ns = self.events.switches.time_ns
        end_ns = np.minimum(
            end_ns, np.append(switch_ns, FOREVER[1])[switch_ns.searchsorted(start_ns, "right")]
        )
        order = np.lexsort((-end_ns, start_ns))
        order = order[(end_ns > start_ns)[order]]
        return Interrupts(start_ns[order], end_ns[order], source[order])

    def handler_times(self, start_ns: int, end_ns: int) -> tuple[Ints, Ints]:
        """The source of each handler within the interval, and its length less those nested in it."""
        handlers = self._handlers()
        edges_ns = np.unique(np.concatenate(handlers[:2]))
        innermost = _innermost(handlers, edges_ns[:-1])
        inside = innermost != NOBODY
        length_ns = np.bincount(innermost[inside], np.diff(edges_ns)[inside], len(handlers.source))
        within = (handlers.start_ns >= start_ns) & (handlers.end_ns <= end_ns)
        return handlers.source[within], length_ns[within].astype(np.int64)

    @cached_property
    def _flat(self) -> tuple[Ints, Ints, Ints]:
        """Every moment at which something changed, and the source and the thread from then on."""
        handlers = self._handlers()
        times = FOREVER, self.events.switches.time_ns, self.events.notes.time_ns, *handlers[:2]
        edges_ns = np.unique(np.concatenate(times))
        source = np.append(handlers.source, NOBODY)[_innermost(handlers, edges_ns[:-1])]
        return edges_ns, source, self.thread_at(edges_ns[:-1])

    def pieces(self, start_ns: int, end_ns: int) -> Iterator[Piece]:
        all_edges_ns, source, thread = self._flat
        first, last = all_edges_ns.searchsorted([start_ns + 1, end_ns]).tolist()
        edges_ns, rows = [start_ns, *all_edges_ns[first:last].tolist(), end_ns], slice(first - 1, last)
        return map(Piece, edges_ns, edges_ns[1:], source[rows].tolist(), thread[rows].tolist())

    def thread_at(self, time_ns: Ints) -> Ints:
        switch_ns, old, new, _ = self.events.switches
        if not len(old):
            return np.full(len(time_ns), NOBODY, np.int64)
        after = switch_ns.searchsorted(time_ns, "right")
        came = np.where(after > 0, new[after - 1], old[0])
        went = np.where(after < len(old), old[after % len(old)], new[-1])
        # Between two switches that disagree about the thread, events were lost.
        return np.where(came == went, came, NOBODY)

    def wakes_of(self, thread: int) -> tuple[Ints, Ints, Ints]:
        """When it was woken from this CPU, this CPU's number, and the thread that did it or NOBODY."""
        time_ns, in_interrupt = _of_thread(self.events.wakes, thread)
        running = self.thread_at(time_ns)
        waker = np.where((in_interrupt == 1) | (running == IDLE), NOBODY, running)
        return time_ns, np.full_like(time_ns, self.events.number), waker

    def switches_of(self, thread: int) -> tuple[Ints, Ints, Ints, Ints]:
        """When, whether it came in, this CPU's number, and whether it left by being preempted."""
        time_ns, old, new, preempted = self.events.switches
        rows = np.flatnonzero((old == thread) != (new == thread))
        came = (new[rows] == thread).astype(np.int64)
        return time_ns[rows], came, np.full_like(came, self.events.number), preempted[rows].astype(np.int64)


def _of_thread(events: ThreadEvents, thread: int) -> tuple[Ints, Ints]:
    rows = np.flatnonzero(events.thread == thread)
    return events.time_ns[rows], events.value[rows]


def _innermost(handlers: Interrupts, times_ns: Ints) -> Ints:
    """For handlers in order of their starts. Those of one depth never overlap, so a depth is one search."""
    ended = np.searchsorted(np.sort(handlers.end_ns), handlers.start_ns, "right")
    depth = np.arange(len(ended)) - ended
    require(depth.max(initial=0) < MAX_NESTING)
    innermost = np.full(len(times_ns), NOBODY, np.int64)
    for level in range(depth.max(initial=-1) + 1):
        rows = np.flatnonzero(depth == level)
        latest = np.append(rows, NOBODY)[np.searchsorted(handlers.start_ns[rows], times_ns, "right") - 1]
        innermost = np.where((latest != NOBODY) & (handlers.end_ns[latest] > times_ns), latest, innermost)
    return innermost


RUNNING, READY, SLEEPING, UNKNOWN = range(4)


class ThreadStretch(NamedTuple):
    """One state of a thread."""

    start_ns: int
    end_ns: int
    state: int
    cpu: int = NOBODY
    """Where it ran or queued; for a sleep, where it was woken from."""
    waker: int = NOBODY
    """The thread that ended a sleep, or NOBODY for an interrupt."""


def _by_time(tables: Iterable[tuple[Ints, ...]]) -> list[Ints]:
    """At one moment, a switch out comes before a switch in."""
    columns = joined(*tables)
    order = np.lexsort((columns[1], columns[0]))
    return [column[order] for column in columns]


class ThreadSchedule:
    def __init__(self, activity: Activity) -> None:
        require(activity.cpus)
        self.gaps = activity.gaps
        self.cpus = {cpu.number: CpuTimeline(cpu) for cpu in activity.cpus}
        self._lives: dict[int, tuple[list[int], list[ThreadStretch]]] = {}
        self._waits: dict[int, dict[int, int]] = {}
        self._notes: dict[tuple[int, int], list[Ints]] = {}

    def note(self, thread: int, cpu: int, time_ns: int) -> int | None:
        """The latest, at that time. Each CPU has an idle thread of its own."""
        key = thread, cpu if thread == IDLE else NOBODY
        if key not in self._notes:
            cpus = [self.cpus[cpu]] if thread == IDLE else self.cpus.values()
            self._notes[key] = _by_time(_of_thread(one.events.notes, thread) for one in cpus)
        times_ns, values = self._notes[key]
        row = times_ns.searchsorted(time_ns, "right")
        return int(values[row - 1]) if row else None

    def wait(self, thread: int, left_ns: int) -> int | None:
        """The Wait, if any, for which it left its CPU at that time."""
        if thread not in self._waits:
            times_ns, waits = joined(*(_of_thread(cpu.events.waits, thread) for cpu in self.cpus.values()))
            self._waits[thread] = dict(zip(times_ns.tolist(), waits.tolist(), strict=True))
        return self._waits[thread].get(left_ns)

    def stretches(self, thread: int, start_ns: int, end_ns: int) -> list[ThreadStretch]:
        """Those that overlap the interval. Together they cover it."""
        if thread not in self._lives:
            life = [stretch for stretch in self._life(thread) if stretch.end_ns > stretch.start_ns]
            self._lives[thread] = [stretch.start_ns for stretch in life], life
        starts_ns, life = self._lives[thread]
        return life[bisect_right(starts_ns, start_ns) - 1 : bisect_left(starts_ns, end_ns)]

    def _life(self, thread: int) -> Iterator[ThreadStretch]:
        cpus = self.cpus.values()
        events = np.column_stack(_by_time(cpu.switches_of(thread) for cpu in cpus)).tolist()
        wakes = _by_time(cpu.wakes_of(thread) for cpu in cpus)
        moves = _by_time(_of_thread(cpu.events.migrations, thread) for cpu in cpus)
        wake_ns, wake_cpu, waker, move_ns, left = (column.tolist() for column in (*wakes, *moves))

        def queued(start_ns: int, end_ns: int, runs_on: int) -> Iterator[ThreadStretch]:
            for move in range(bisect_right(move_ns, start_ns), bisect_left(move_ns, end_ns)):
                yield ThreadStretch(start_ns, move_ns[move], READY, left[move])
                start_ns = move_ns[move]
            yield ThreadStretch(start_ns, end_ns, READY, runs_on)

        ran_from_ns = since_ns = FOREVER[0]
        was_in, was_on, was_preempted = False, NOBODY, 0
        for at_ns, is_in, on, is_preempted in events:
            wake = bisect_left(wake_ns, since_ns)
            if is_in == was_in or any(start < at_ns and end > since_ns for start, end in self.gaps):
                yield ThreadStretch(since_ns, at_ns, UNKNOWN)
            elif was_in:
                yield ThreadStretch(since_ns, at_ns, RUNNING if on == was_on else UNKNOWN, on)
                ran_from_ns = since_ns
            elif was_preempted:
                yield from queued(since_ns, at_ns, on)
            elif wake < len(wake_ns) and wake_ns[wake] <= at_ns:
                yield ThreadStretch(since_ns, wake_ns[wake], SLEEPING, wake_cpu[wake], waker[wake])
                yield from queued(wake_ns[wake], at_ns, on)
            elif wake and wake_ns[wake - 1] > ran_from_ns:
                # It was woken while it was still leaving its CPU.
                yield from queued(since_ns, at_ns, on)
            else:
                yield ThreadStretch(since_ns, at_ns, UNKNOWN)
            since_ns, was_in, was_on, was_preempted = at_ns, is_in, on, is_preempted
        yield ThreadStretch(since_ns, FOREVER[1], UNKNOWN)

    def runs_at(self, thread: int, times_ns: Ints) -> Mask:
        running: Mask = np.any([cpu.thread_at(times_ns) == thread for cpu in self.cpus.values()], axis=0)
        return running

    def wakes_of(self, thread: int) -> Ints:
        return _by_time(cpu.wakes_of(thread) for cpu in self.cpus.values())[0]
