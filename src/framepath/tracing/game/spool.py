"""Holds a long trace on disk, packed, and gives back any short stretch of it."""

import zlib
from functools import lru_cache
from typing import IO, Any, NamedTuple

import numpy as np

from framepath.results.marks import Ints
from framepath.tracing.activity import (
    FOREVER,
    IDLE,
    Cpu,
    Interrupts,
    Numbering,
    Switches,
    ThreadEvents,
    joined,
)
from framepath.tracing.tracer.protocol import TraceError

MAX_BYTES = 2 * 10**9
FULL = f"The trace reached its limit of {MAX_BYTES // 10**9} GB on disk. Record for less time."
# Each takes about 25 bytes when unpacked, and a few times that while a path is followed through it.
MAX_LOADED_EVENTS = 2_000_000
CACHED_CHUNKS = 3
WIDTHS = (np.int8, np.int16, np.int32, np.int64)
# The tables of a Cpu, each of which begins with a column of times.
TABLES = (Switches, Interrupts, ThreadEvents, ThreadEvents, ThreadEvents, ThreadEvents)


class Reading(NamedTuple):
    """What one read of the tracer gave."""

    cpus: list[Cpu]
    gaps: list[tuple[int, int]]


class Chunk(NamedTuple):
    start_ns: int
    end_ns: int
    events: int
    offset: int
    size: int
    running: dict[int, int]
    """The thread that each CPU had when the chunk before ended."""


def _packed(column: Ints) -> bytes:
    """Its length, width and first value, then each byte of the others in turn, since like bytes pack well."""
    rest = column[1:]
    reach = max(int(rest.max(initial=0)), -int(rest.min(initial=0)))
    width = next(width for width in WIDTHS if reach <= np.iinfo(width).max or width is np.int64)
    size = np.dtype(width).itemsize
    head = np.array([len(column), size, column[0] if len(column) else 0], np.int64)
    return head.tobytes() + rest.astype(width).view(np.uint8).reshape(-1, size).T.tobytes()


class Unpacker:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def column(self) -> Ints:
        count, size, first = np.frombuffer(self.data, np.int64, 3, self.at).tolist()
        planes = np.frombuffer(self.data, np.uint8, max(count - 1, 0) * size, self.at + 24)
        self.at += 24 + len(planes)
        rest = planes.reshape(size, -1).T.copy().view(f"i{size}").ravel()
        return np.append(np.full(min(count, 1), first, np.int64), rest)

    def table(self, kind: Any) -> Any:
        time_ns = np.cumsum(self.column())
        others = [self.column() for _ in kind._fields[1:]]
        if kind is Interrupts:
            others[0] += time_ns
        return kind(time_ns, *others)


def _columns(cpu: Cpu) -> list[Ints]:
    handlers = cpu.interrupts._replace(end_ns=cpu.interrupts.end_ns - cpu.interrupts.start_ns)
    columns: list[Ints] = []
    for time_ns, *others in cpu._replace(interrupts=handlers)[1:]:
        columns += [np.diff(time_ns, prepend=0), *(column.astype(np.int64) for column in others)]
    return columns


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.chunks: list[Chunk] = []
        self.sources = Numbering()
        """The readings' handlers are numbered by this."""
        self.gaps: list[tuple[int, int]] = []
        self.size = 0
        self._running: dict[int, int] = {}
        self.whole_until_ns = FOREVER[0]
        self._load = lru_cache(CACHED_CHUNKS)(self._read)

    def add(self, reading: Reading) -> None:
        times = [cpu.switches.time_ns for cpu in reading.cpus if len(cpu.switches.time_ns)]
        times += [cpu.interrupts.end_ns for cpu in reading.cpus if len(cpu.interrupts.end_ns)]
        if not times:
            return
        start_ns, end_ns = int(min(map(np.min, times))), int(max(map(np.max, times)))
        self.gaps += [(max(since, self.whole_until_ns), min(until, end_ns)) for since, until in reading.gaps]
        packer, events = zlib.compressobj(1, strategy=zlib.Z_RLE), 0
        data = packer.compress(_packed(np.array([cpu.number for cpu in reading.cpus], np.int64)))
        for cpu in reading.cpus:
            data += packer.compress(b"".join(map(_packed, _columns(cpu))))
            events += len(cpu.switches.old) + len(cpu.wakes.thread) + len(cpu.interrupts.source)
        data += packer.flush()
        if self.size + len(data) > MAX_BYTES:
            raise TraceError(FULL)
        self.file.seek(self.size)
        self.file.write(data)
        self.file.flush()
        self.chunks.append(Chunk(start_ns, end_ns, events, self.size, len(data), dict(self._running)))
        self.size += len(data)
        self._running |= {
            cpu.number: int(cpu.switches.new[-1]) for cpu in reading.cpus if len(cpu.switches.new)
        }
        self.whole_until_ns = int(min(map(np.max, times)))

    def _read(self, index: int) -> list[Cpu]:
        self.file.seek(self.chunks[index].offset)
        unpacker = Unpacker(zlib.decompress(self.file.read(self.chunks[index].size)))
        return [Cpu(number, *map(unpacker.table, TABLES)) for number in unpacker.column().tolist()]

    def _overlapping(self, start_ns: int, end_ns: int) -> list[int]:
        return [
            n for n, chunk in enumerate(self.chunks) if chunk.start_ns < end_ns and chunk.end_ns > start_ns
        ]

    def hides(self, start_ns: int, end_ns: int) -> bool:
        """Events were lost in that interval, or it has too many to hold in memory."""
        events = sum(self.chunks[index].events for index in self._overlapping(start_ns, end_ns)[1:-1])
        return events > MAX_LOADED_EVENTS or any(
            since < end_ns and until > start_ns for since, until in self.gaps
        )

    def between(self, start_ns: int, end_ns: int) -> list[Cpu]:
        """Nothing where the trace does not reach."""
        if not (wanted := self._overlapping(start_ns, end_ns)):
            return []
        start_ns, end_ns = max(start_ns, self.chunks[0].start_ns), min(end_ns, self.chunks[-1].end_ns)
        running = dict(self.chunks[wanted[0]].running)
        pieces: dict[int, list[Cpu]] = {}
        for index in range(wanted[0], wanted[-1] + 1):
            for cpu in self._load(index):
                if before := int(cpu.switches.time_ns.searchsorted(start_ns)):
                    running[cpu.number] = int(cpu.switches.new[before - 1])
                pieces.setdefault(cpu.number, []).append(_within(cpu, start_ns, end_ns))
        return [_closed(parts, running.get(number), start_ns, end_ns) for number, parts in pieces.items()]


def _within(cpu: Cpu, start_ns: int, end_ns: int) -> Cpu:
    tables: list[Any] = list(cpu[1:])
    for at, table in enumerate(tables):
        rows = (table[1 if isinstance(table, Interrupts) else 0] >= start_ns) & (table[0] <= end_ns)
        tables[at] = type(table)(*(column[rows] for column in table))
    return Cpu(cpu.number, *tables)


def _closed(parts: list[Cpu], first: int | None, start_ns: int, end_ns: int) -> Cpu:
    """Joins one CPU's parts. A made-up switch at each end shows a thread that runs past that end."""
    tables: list[Any] = [
        kind(*joined(*same)) for kind, same in zip(TABLES, list(zip(*parts, strict=True))[1:], strict=True)
    ]
    time_ns, old, new, preempted = tables[0]
    if first is None:
        first = int(old[0]) if len(old) else IDLE
    new = np.append(first, new)
    tables[0] = Switches(
        np.concatenate([[start_ns - 1], time_ns, [end_ns + 1]]),
        np.concatenate([[IDLE], old, new[-1:]]),
        np.append(new, IDLE),
        np.concatenate([[1], preempted, [1]]).astype(bool),
    )
    return Cpu(parts[0].number, *tables)
