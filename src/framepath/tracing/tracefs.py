"""Parses tracefs's binary pages. Each event's layout comes from the kernel's own `format` file."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from framepath.results.marks import Ints
from framepath.results.trace import (
    IDLE_EXIT,
    INTERRUPT,
    OWN,
    PROCESS,
    SOFTIRQ,
    UNKNOWN_PROCESS,
    Count,
    Holder,
)
from framepath.tracing.activity import (
    FOREVER,
    IDLE,
    NO_ROWS,
    Activity,
    Cpu,
    Interrupts,
    Numbering,
    Switches,
    ThreadEvents,
    Wait,
    as_name,
    joined,
    waits_of,
)
from framepath.tracing.raw import numbers, require

FIELD = re.compile(r"field:[^;]*?(\w+)(?:\[\w*\])?;\s*offset:(\d{1,6});\s*size:(\d{1,6});")
EVENT_ID = re.compile(r"^ID: (\d{1,5})$", re.MULTILINE)
CPU_NUMBER_BYTES = 4
BATCH_BYTES = 2**23
TYPE_BITS, DELTA_BITS = 5, 27
LONG_DATA, PADDING, TIME_EXTEND, TIME_STAMP = 0, 29, 30, 31
MISSED_EVENTS, PAGE_LENGTH_MASK = 1 << 31, (1 << 30) - 1
IN_INTERRUPT_FLAGS = 0x08 | 0x10 | 0x40  # TRACE_FLAG_HARDIRQ, SOFTIRQ and NMI
SLEEPING_STATES, UNINTERRUPTIBLE, STOPPED_OR_TRACED = 0xFF, 0x2, 0x4 | 0x8
CLONE_THREAD = 0x10000
IDLE_STATE_EXIT = 2**32 - 1
COMM_BYTES = 16
SOFTIRQS = ("HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU")
IRQ_THREAD = re.compile(r"irq/\d+-(.*)")
# One thread for each CPU or pool, such as kworker/3:1 or ksoftirqd/0.
NUMBERED_THREAD = re.compile(r"([a-z_]+)/(?:u?\d.*|R-.*)")


class TracefsHead(msgspec.Struct):
    formats: dict[str, str]
    page_format: str
    lost_events: Count


class Field(NamedTuple):
    offset: int
    size: int


def _fields(text: str) -> dict[str, Field]:
    return {name: Field(int(offset), int(size)) for name, offset, size in FIELD.findall(text)}


class Records(NamedTuple):
    time_ns: Ints
    offset: Ints
    gaps: list[tuple[int, int]]


def walk_pages(parts: Sequence[bytes], page_format: str) -> Iterator[Records]:
    """Takes one step in every page at once, since only a record's header says where the next one starts.

    A step costs much the same for few pages as for many, so several CPUs' parts are walked together.
    """
    header = _fields(page_format)
    require(header.keys() >= {"commit", "data"})
    page_bytes = sum(header["data"])
    require(page_bytes and not any(len(part) % page_bytes for part in parts))
    data = b"".join(parts)
    pages = np.arange(0, len(data), page_bytes, dtype=np.int64)
    commit = numbers(data, pages + header["commit"].offset, header["commit"].size)
    require(((commit & PAGE_LENGTH_MASK) <= header["data"].size).all())
    page_start_ns = now_ns = numbers(data, pages, 8)
    at = pages + header["data"].offset
    end = at + (commit & PAGE_LENGTH_MASK)
    found = [(NO_ROWS, NO_ROWS)]
    while (unread := at < end).any():
        at, end, now_ns = at[unread], end[unread], now_ns[unread]
        word, extra = numbers(data, at, 4), numbers(data, np.minimum(at + 4, len(data) - 4), 4)
        kind, delta_ns = word & (2**TYPE_BITS - 1), word >> TYPE_BITS
        is_time = kind >= TIME_EXTEND
        step_ns = np.where(kind == PADDING, 0, delta_ns + is_time * (extra << DELTA_BITS))
        now_ns = np.where(kind == TIME_STAMP, step_ns, now_ns + step_ns)
        length = 4 + np.where(is_time, 4, np.where((kind == LONG_DATA) | (kind == PADDING), extra, 4 * kind))
        length = np.where((kind == PADDING) & (delta_ns == 0), end - at, length)
        require((at + length <= end).all())
        is_event = kind < PADDING
        found.append((now_ns[is_event], (at + np.where(kind == LONG_DATA, 8, 4))[is_event]))
        at = at + length
    time_ns, offset = joined(*found)
    order = np.argsort(offset, kind="stable")
    time_ns, offset = time_ns[order], offset[order]
    for start, stop in pairwise(accumulate(map(len, parts), initial=0)):
        rows = slice(*offset.searchsorted([start, stop]))
        require((np.diff(time_ns[rows], prepend=0) >= 0).all() and (time_ns[rows] < FOREVER[1]).all())
        after_loss = np.flatnonzero((commit & MISSED_EVENTS > 0) & (pages >= start) & (pages < stop))
        last_seen_ns = np.append(FOREVER[0], time_ns[rows])[offset[rows].searchsorted(pages[after_loss])]
        gaps = zip(last_seen_ns.tolist(), page_start_ns[after_loss].tolist(), strict=True)
        yield Records(time_ns[rows], offset[rows] - start, list(gaps))


class TracefsEvents:
    """One CPU's events of one kind. `events[name]` is a field of each."""

    def __init__(self, data: bytes, records: Records, ids: Ints, layout: str | None) -> None:
        event_id = EVENT_ID.search(layout or "")
        self.rows = np.flatnonzero(ids == int(event_id[1])) if event_id else NO_ROWS
        self.data, self.fields = data, _fields(layout or "")
        self.time_ns, self.offset = records.time_ns[self.rows], records.offset[self.rows]

    def start_of(self, name: str) -> Ints:
        require(name in self.fields or not len(self.rows))
        return self.offset + self.fields[name].offset if len(self.rows) else NO_ROWS

    def __getitem__(self, name: str) -> Ints:
        return numbers(self.data, self.start_of(name), self.fields[name].size if name in self.fields else 1)


def _handlers(entries: TracefsEvents, exits: TracefsEvents, source: Ints) -> tuple[Ints, Ints, Ints]:
    """Pairs each entry with the exit that comes before the next entry."""
    following = np.searchsorted(exits.rows, entries.rows)
    never = np.iinfo(np.int64).max
    paired = np.append(exits.rows, never)[following] < np.append(entries.rows[1:], never)
    return entries.time_ns[paired], exits.time_ns[following[paired]], source[paired]


class Reducer:
    def __init__(self, head: TracefsHead, sources: Numbering) -> None:
        self.head, self.sources = head, sources
        self.gaps: list[tuple[int, int]] = []
        self.thread_names: dict[int, str] = {}
        self.births: list[tuple[int, int, int]] = []
        """When, the new thread, and the thread whose process it joins: itself, if it begins one."""

    def cpus(self, parts: Iterable[bytes]) -> list[Cpu]:
        cpus: list[Cpu] = []
        batch: dict[int, bytes] = {}
        for part in parts:
            batch[int.from_bytes(part[:CPU_NUMBER_BYTES], "little")] = part[CPU_NUMBER_BYTES:]
            if sum(map(len, batch.values())) >= BATCH_BYTES:
                cpus, batch = cpus + self._batch(batch), {}
        return cpus + self._batch(batch)

    def _batch(self, batch: dict[int, bytes]) -> list[Cpu]:
        walked = walk_pages(list(batch.values()), self.head.page_format)
        return list(map(self._cpu, batch, batch.values(), walked))

    def _cpu(self, number: int, data: bytes, records: Records) -> Cpu:
        ids = numbers(data, records.offset, 2)
        self.gaps += records.gaps

        def events(name: str) -> TracefsEvents:
            return TracefsEvents(data, records, ids, self.head.formats.get(name))

        switches, wakes = events("sched/sched_switch"), events("sched/sched_waking")
        moves, work = events("sched/sched_migrate_task"), events("workqueue/workqueue_execute_start")
        idle = events("power/cpu_idle")
        entered = idle["state"] != IDLE_STATE_EXIT
        old = switches["prev_pid"]
        # The last name, since a new process starts under its parent's.
        threads, rows = np.unique(old[::-1], return_index=True)
        for thread, at in zip(threads.tolist(), switches.start_of("prev_comm")[::-1][rows], strict=True):
            self.thread_names[thread] = as_name(data[at : at + COMM_BYTES])
        notes = joined(
            (work.time_ns, work["common_pid"], work["function"]),
            (idle.time_ns[entered], np.full(entered.sum(), IDLE, np.int64), idle["state"][entered]),
        )
        born = events("task/task_newtask")
        sibling = np.where(born["clone_flags"] & CLONE_THREAD, born["common_pid"], born["pid"])
        self.births += zip(born.time_ns.tolist(), born["pid"].tolist(), sibling.tolist(), strict=True)
        state = switches["prev_state"]
        switched = Switches(switches.time_ns, old, switches["next_pid"], state & SLEEPING_STATES == 0)
        waits = {Wait.STOPPED: state & STOPPED_OR_TRACED > 0, Wait.BLOCKED: state & UNINTERRUPTIBLE > 0}
        return Cpu(
            number,
            switched,
            self._interrupts(events),
            ThreadEvents(wakes.time_ns, wakes["pid"], np.sign(wakes["common_flags"] & IN_INTERRUPT_FLAGS)),
            ThreadEvents(moves.time_ns, moves["pid"], moves["orig_cpu"]),
            ThreadEvents(*notes),
            waits_of(switched, waits),
        )

    def _interrupts(self, events: Callable[[str], TracefsEvents]) -> Interrupts:
        irqs, softirqs, nmis = map(events, ("irq/irq_handler_entry", "irq/softirq_entry", "nmi/nmi_handler"))
        # Devices that share a line have their own names, so each name's first bytes are part of the key.
        name_at = irqs.offset + (irqs["name"] & 0xFFFF)
        name_bytes = np.minimum(irqs["name"] >> 16, 4)
        keys = irqs["irq"] << 32 | numbers(irqs.data, name_at, 4) & ((1 << 8 * name_bytes) - 1)
        at_of = dict(zip(keys.tolist(), name_at.tolist(), strict=True))
        devices = self.sources.of_each(
            keys, lambda key: Holder(INTERRUPT, as_name(irqs.data[at_of[key] : at_of[key] + 256]))
        )
        vectors = self.sources.of_each(
            softirqs["vec"],
            lambda vec: Holder(SOFTIRQ, SOFTIRQS[vec] if 0 <= vec < len(SOFTIRQS) else str(vec)),
        )
        found = [
            _handlers(irqs, events("irq/irq_handler_exit"), devices),
            _handlers(softirqs, events("irq/softirq_exit"), vectors),
            # An NMI is logged once it is over.
            (nmis.time_ns - nmis["delta_ns"], nmis.time_ns, self._all_from(nmis, "NMI")),
        ]
        for name in self.head.formats:
            if vector := re.fullmatch(r"irq_vectors/(\w+)_entry", name):
                entries, exits = events(name), events(f"irq_vectors/{vector[1]}_exit")
                found.append(_handlers(entries, exits, self._all_from(entries, vector[1])))
        return Interrupts(*joined(*found))

    def _all_from(self, events: TracefsEvents, name: str) -> Ints:
        return self.sources.of_each(np.zeros_like(events.rows), lambda _: Holder(INTERRUPT, name))


class Names(NamedTuple):
    """What the trace leaves to be looked up."""

    process_of: Callable[[int, str], tuple[int, str] | None]
    function_at: Callable[[int], str | None]
    own_processes: frozenset[int]


def process_of(thread: int, thread_name: str) -> tuple[int, str] | None:
    """The id and name of a thread's process, while that id still belongs to a thread of that name."""
    with suppress(OSError):
        if as_name(Path(f"/proc/{thread}/comm").read_bytes().removesuffix(b"\n")) == thread_name:
            process = int(Path(f"/proc/{thread}/status").read_bytes().split(b"\nTgid:")[1].split()[0])
            return process, as_name(Path(f"/proc/{process}/comm").read_bytes().removesuffix(b"\n"))
    return None


def _idle_state(state: int | None) -> str | None:
    with suppress(OSError):
        return Path(f"/sys/devices/system/cpu/cpu0/cpuidle/state{state}/name").read_text().strip()
    return None


def kernel_thread(name: str, work: int | None, function_at: Callable[[int], str | None]) -> Holder | None:
    """For a thread that serves an interrupt, or of which the kernel has one for each CPU."""
    if device := IRQ_THREAD.fullmatch(name):
        return Holder(INTERRUPT, device[1], "its thread")
    if numbered := NUMBERED_THREAD.fullmatch(name):
        return Holder(PROCESS, numbered[1], None if work is None else function_at(work % 2**64))
    return None


def read_tracefs(head: TracefsHead, parts: Iterable[bytes], names: Names) -> Activity:
    reducer = Reducer(head, Numbering())
    cpus = reducer.cpus(parts)

    @cache
    def identify(thread: int, note: int | None) -> Holder:
        if thread == IDLE:
            return Holder(IDLE_EXIT, "idle", _idle_state(note))
        thread_name = reducer.thread_names.get(thread, UNKNOWN_PROCESS)
        if holder := kernel_thread(thread_name, note, names.function_at):
            return holder
        process, name = names.process_of(thread, thread_name) or (None, thread_name)
        if process in names.own_processes:
            return Holder(OWN)
        return Holder(PROCESS, name, thread_name if thread_name != name else None)

    def holder_of(thread: int, _time_ns: int, note: int | None) -> Holder:
        return identify(thread, note)

    # Only overwriting marks a page, so any other loss could be anywhere.
    gaps = reducer.gaps or ([FOREVER] if head.lost_events else [])
    return Activity(cpus, list(reducer.sources.places), gaps, head.lost_events, holder_of, True)
