"""Reduces the Windows kernel's events: context switches, DPCs and ISRs, with each routine's driver."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

import msgspec
import numpy as np

from framepath.results.marks import Ints
from framepath.results.trace import (
    DPC,
    IDLE_EXIT,
    INTERRUPT,
    OWN,
    PROCESS,
    UNKNOWN_DRIVER,
    UNKNOWN_PROCESS,
    Count,
    Holder,
)
from framepath.tracing.activity import (
    FOREVER,
    IDLE,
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
from framepath.tracing.etl import Etl, EtlEvents, read_etl
from framepath.tracing.raw import require

# A hook is an event's group × 256 + its opcode. Opcodes 3 and 4 list what exists as a trace starts and ends.
PROCESS_START, PROCESS_END, PROCESS_OPENING, PROCESS_CLOSING = range(0x0301, 0x0305)
THREAD_START, THREAD_END, THREAD_OPENING, THREAD_CLOSING = range(0x0501, 0x0505)
IMAGES = (0x030A, 0x1402, 0x1403, 0x1404)
CSWITCH, READY_THREAD, THREAD_NAMED = 0x0524, 0x0532, 0x0548
DPCS, ISRS = (0x0F42, 0x0F44, 0x0F45), (0x0F43, 0x0F32)
# KTHREAD_STATE: Ready, Running, Standby and DeferredReady.
WANTS_CPU = (1, 2, 3, 7)
# KWAIT_REASON: Suspended, PageIn and DelayExecution, each with its twin that begins Wr.
WAIT_REASONS = {Wait.STOPPED: (5, 12), Wait.BLOCKED: (2, 9), Wait.TIMED: (4, 11)}
READIED_FROM_DPC = 1
IMAGE_PATH_AT, PROCESS_SID_AT = 56, 36
# From version 3 a thread's other events end in its name too.
NEW_NAME_AT, THREAD_NAME_AT = 8, 72
Value = TypeVar("Value")


class EtwHead(msgspec.Struct):
    lost_events: Count = 0
    lost_buffers: Count = 0
    ended_early: bool = False


class Image(NamedTuple):
    base: int
    size: int
    name: str


class ValueHistory(Generic[Value]):
    """What an id stood for at a time. Windows reuses ids within seconds."""

    def __init__(self) -> None:
        self.entries: defaultdict[int, list[tuple[int, Value]]] = defaultdict(list)

    def note(self, key: int, time_ns: int, value: Value) -> None:
        """For times that rise. It keeps only changes."""
        entries = self.entries[key]
        if not entries or entries[-1][1] != value:
            entries.append((time_ns, value))

    def extend(self, later: "ValueHistory[Value]") -> None:
        for key, entries in later.entries.items():
            for entry in entries:
                self.note(key, *entry)

    def at(self, key: int, time_ns: int) -> Value | None:
        entries = self.entries.get(key)
        if not entries:
            return None
        return entries[max(bisect_right(entries, time_ns, key=lambda entry: entry[0]) - 1, 0)][1]


def _in_order(events: EtlEvents) -> EtlEvents:
    order = np.argsort(events.ticks, kind="stable")
    return EtlEvents(*(column[order] for column in events))


def _payloads(etl: Etl, events: EtlEvents) -> Iterator[bytes]:
    for at, length in zip(events.payload.tolist(), events.length.tolist(), strict=True):
        yield etl.data[at : at + length]


def read_processes(etl: Etl) -> ValueHistory[str]:
    """Names alone: each is followed by a command line, which is never read."""
    events = _in_order(etl.of(PROCESS_START, PROCESS_END, PROCESS_OPENING, PROCESS_CLOSING))
    names: ValueHistory[str] = ValueHistory()
    ids, times_ns = etl.field(events, 8, 4).tolist(), etl.to_ns(events.ticks).tolist()
    for process, time_ns, version, payload in zip(
        ids, times_ns, events.version, _payloads(etl, events), strict=True
    ):
        # Version 3 lacks four bytes of flags. The user's SID, if any, follows two pointers.
        sid_at = PROCESS_SID_AT - (4 if version < 4 else 0)
        name_at = sid_at + 4
        if any(payload[sid_at:name_at]):
            name_at = sid_at + 24 + 4 * int.from_bytes(payload[sid_at + 17 : sid_at + 18], "little")
        names.entries[process].append((time_ns, as_name(payload[name_at:]) or UNKNOWN_PROCESS))
    return names


def read_threads(etl: Etl) -> ValueHistory[int]:
    events = _in_order(etl.of(THREAD_START, THREAD_END, THREAD_OPENING, THREAD_CLOSING))
    processes: ValueHistory[int] = ValueHistory()
    columns = etl.field(events, 4, 4), etl.to_ns(events.ticks), etl.field(events, 0, 4)
    for thread, time_ns, process in np.column_stack(columns).tolist():
        processes.entries[thread].append((time_ns, process))
    return processes


def read_thread_names(etl: Etl) -> ValueHistory[str]:
    """Empty for a thread that has none."""
    events = _in_order(etl.of(THREAD_START, THREAD_OPENING, THREAD_CLOSING, THREAD_NAMED))
    names: ValueHistory[str] = ValueHistory()
    columns = etl.field(events, 4, 4), etl.to_ns(events.ticks), events.hook, events.version
    for (thread, time_ns, hook, version), payload in zip(
        np.column_stack(columns).tolist(), _payloads(etl, events), strict=True
    ):
        raw = payload[NEW_NAME_AT:] if hook == THREAD_NAMED else payload[THREAD_NAME_AT:] * (version >= 3)
        names.note(thread, time_ns, as_name(raw.decode("utf-16-le", "replace").encode()))
    return names


def read_drivers(etl: Etl) -> list[Image]:
    events = etl.of(*IMAGES)
    in_kernel = (etl.field(events, 16, 4) == 0) & (etl.field(events, 0, 8) < 0)
    events = EtlEvents(*(column[in_kernel] for column in events))
    ranges = zip(etl.field(events, 0, 8).tolist(), etl.field(events, 8, 8).tolist(), strict=True)
    paths = (payload[IMAGE_PATH_AT:].decode("utf-16-le", "replace") for payload in _payloads(etl, events))
    names = (as_name(path.partition("\0")[0].rpartition("\\")[2].encode()) for path in paths)
    return sorted({Image(base % 2**64, size, name) for (base, size), name in zip(ranges, names, strict=True)})


def driver_at(drivers: list[Image], address: int) -> str:
    """An address that two drivers held in turn is nobody's."""
    names = {image.name for image in drivers if 0 <= address % 2**64 - image.base < image.size}
    return names.pop() if len(names) == 1 else UNKNOWN_DRIVER


def _handlers(etl: Etl, kind: str, drivers: list[Image], sources: Numbering) -> tuple[Ints, Ints, Ints, Ints]:
    events = etl.of(*(DPCS if kind == DPC else ISRS))
    source = sources.of_each(
        etl.field(events, 8, 8), lambda routine: Holder(kind, driver_at(drivers, routine))
    )
    # The event is logged as the routine returns, and holds the time of its start.
    return events.cpu, etl.to_ns(etl.field(events, 0, 8)), etl.to_ns(events.ticks), source


def read_gaps(etl: Etl, head: EtwHead) -> list[tuple[int, int]]:
    events, gaps = etl.events, []
    time_ns = etl.to_ns(events.ticks)
    if head.lost_buffers or etl.header.lost_buffers:
        return [FOREVER]
    # A buffer's flag does not say on which side of it the loss was.
    for buffer in etl.lossy_buffers:
        on_its_cpu = np.isin(events.cpu, events.cpu[events.buffer == buffer][:1])
        before_ns = time_ns[on_its_cpu & (events.buffer < buffer)].max(initial=FOREVER[0])
        after_ns = time_ns[on_its_cpu & (events.buffer > buffer)].min(initial=FOREVER[1])
        gaps.append((int(before_ns), int(after_ns)))
    if (head.lost_events or etl.header.lost_events) and not gaps:
        return [FOREVER]
    if head.ended_early:
        gaps.append((min(int(time_ns[events.cpu == cpu].max()) for cpu in np.unique(events.cpu)), FOREVER[1]))
    return gaps


def read_cpus(etl: Etl, drivers: list[Image], sources: Numbering) -> list[Cpu]:
    handler_cpu, *handlers = joined(*(_handlers(etl, kind, drivers, sources) for kind in (DPC, INTERRUPT)))
    switches, readies = _in_order(etl.of(CSWITCH)), _in_order(etl.of(READY_THREAD))
    switch_ns, new, old = etl.to_ns(switches.ticks), etl.field(switches, 0, 4), etl.field(switches, 4, 4)
    preempted, reason = np.isin(etl.field(switches, 14, 1), WANTS_CPU), etl.field(switches, 12, 1)
    wakes = etl.to_ns(readies.ticks), etl.field(readies, 0, 4), etl.field(readies, 6, 1) & READIED_FROM_DPC
    require((etl.events.cpu < etl.header.cpus).all())
    cpus = []
    for number in np.unique(etl.events.cpu).tolist():
        here = switches.cpu == number
        switched = Switches(switch_ns[here], old[here], new[here], preempted[here])
        waits = {wait: np.isin(reason[here], reasons) for wait, reasons in WAIT_REASONS.items()}
        cpus.append(
            Cpu(
                number,
                switched,
                Interrupts(*(column[handler_cpu == number] for column in handlers)),
                ThreadEvents(*(column[readies.cpu == number] for column in wakes)),
                waits=waits_of(switched, waits),
            )
        )
    return cpus


def read_etw(head: EtwHead, data: bytes, own_processes: frozenset[int]) -> Activity:
    etl, sources = read_etl(data), Numbering()
    cpus = read_cpus(etl, read_drivers(etl), sources)
    threads, processes = read_threads(etl), read_processes(etl)

    def holder_of(thread: int, time_ns: int, _note: int | None) -> Holder:
        if thread == IDLE:
            return Holder(IDLE_EXIT, "idle")
        process = threads.at(thread, time_ns)
        if process in own_processes:
            return Holder(OWN)
        return Holder(PROCESS, (process is not None and processes.at(process, time_ns)) or UNKNOWN_PROCESS)

    lost_events = max(head.lost_events, etl.header.lost_events)
    return Activity(cpus, list(sources.places), read_gaps(etl, head), lost_events, holder_of, False)
