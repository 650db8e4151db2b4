"""Reads the container of an ETL file, as a 64-bit Windows kernel logger writes it."""

from typing import NamedTuple

import numpy as np

from framepath.results.marks import NS_PER_S, Ints
from framepath.tracing.activity import FOREVER, NO_ROWS, joined
from framepath.tracing.raw import numbers, require
from framepath.tracing.tracer.protocol import TraceError

BUFFER_HEADER_BYTES, BUFFER_CPU, BUFFER_USED, BUFFER_FLAGS = 72, 40, 48, 52
MAX_BUFFER_BYTES = 2**20
BUFFER_LOST_EVENTS, BUFFER_COMPRESSED = 0x2 | 0x4, 0x40
# By an event's header type: where its time and its payload start. Other types are not the kernel's.
KERNEL_HEADERS = {
    0x01: (16, 32),
    0x02: (16, 32),
    0x03: (16, 24),
    0x04: (16, 24),
    0x10: (8, 16),
    0x11: (8, 16),
}
TIME_AT, PAYLOAD_AT = np.array([KERNEL_HEADERS.get(kind, (0, 0)) for kind in range(256)], np.int64).T
END_OF_BUFFER = 2**32 - 1
LOGFILE_HEADER_HOOK, LOGFILE_HEADER_BYTES = 0, 280
CLOCK_QPC, POINTER_BYTES = 1, 8


class Header(NamedTuple):
    cpus: int
    pointer_bytes: int
    lost_events: int
    frequency_hz: int
    clock: int
    lost_buffers: int


HEADER_FIELDS = ((12, 4), (44, 4), (48, 4), (256, 8), (272, 4), (276, 4))


class EtlEvents(NamedTuple):
    """The kernel's events, in the file's order. Only each CPU's own are in order of time."""

    payload: Ints
    length: Ints
    hook: Ints
    version: Ints
    ticks: Ints
    cpu: Ints
    buffer: Ints


class Etl(NamedTuple):
    data: bytes
    header: Header
    events: EtlEvents
    other_cpus: Ints
    """The CPU of each event that is not the kernel's."""
    lossy_buffers: Ints

    def of(self, *hooks: int) -> EtlEvents:
        rows = np.flatnonzero(np.isin(self.events.hook, hooks))
        return EtlEvents(*(column[rows] for column in self.events))

    def field(self, events: EtlEvents, offset: int, size: int) -> Ints:
        """Later versions of an event only add fields, so a longer payload is accepted."""
        require((events.length >= offset + size).all())
        return numbers(self.data, events.payload + offset, size)

    def to_ns(self, ticks: Ints) -> Ints:
        seconds, rest = np.divmod(ticks, self.header.frequency_hz)
        require(((seconds >= 0) & (seconds < FOREVER[1] // NS_PER_S)).all())
        time_ns: Ints = seconds * NS_PER_S + rest * NS_PER_S // self.header.frequency_hz
        return time_ns


def _buffers(data: bytes) -> Ints:
    starts, at = [], 0
    while at < len(data):
        starts.append(at)
        size = int.from_bytes(data[at : at + 4], "little")
        require(BUFFER_HEADER_BYTES <= size <= min(MAX_BUFFER_BYTES, len(data) - at))
        at += size
    return np.array(starts, np.int64)


def read_etl(data: bytes) -> Etl:
    """Takes one step in every buffer at once, since only an event's header says where the next one starts."""
    starts = _buffers(data)
    flags = numbers(data, starts + BUFFER_FLAGS, 2)
    if (flags & BUFFER_COMPRESSED).any():
        raise TraceError("The kernel's trace is compressed, which framepath never asks for.")
    at, end = starts + BUFFER_HEADER_BYTES, starts + numbers(data, starts + BUFFER_USED, 4)
    require((end <= np.append(starts[1:], len(data))).all())
    found, others = [(NO_ROWS, NO_ROWS)], [NO_ROWS]
    while (unread := at < end).any():
        at, end = at[unread], end[unread]
        unread = numbers(data, at, 4) != END_OF_BUFFER
        at, end = at[unread], end[unread]
        payload_at = PAYLOAD_AT[numbers(data, at + 2, 1)]
        kernel = payload_at > 0
        size = numbers(data, at + 4 * kernel, 2)
        require(((size >= np.maximum(payload_at, 8)) & (at + size <= end)).all())
        found.append((at[kernel], size[kernel]))
        others.append(at[~kernel])
        at = at + (size + 7 & ~7)
    at, size = joined(*found)
    order = np.argsort(at)
    at, size = at[order], size[order]
    kind = numbers(data, at + 2, 1)
    # The second byte announces counters before the payload, which framepath never asks for.
    require(len(at) and not numbers(data, at + 1, 1).any())
    buffer, cpus = np.searchsorted(starts, at) - 1, numbers(data, starts + BUFFER_CPU, 2)
    events = EtlEvents(
        payload=at + PAYLOAD_AT[kind],
        length=size - PAYLOAD_AT[kind],
        hook=numbers(data, at + 6, 2),
        version=numbers(data, at, 1),
        ticks=numbers(data, at + TIME_AT[kind], 8),
        cpu=cpus[buffer],
        buffer=buffer,
    )
    require(events.hook[0] == LOGFILE_HEADER_HOOK and events.length[0] >= LOGFILE_HEADER_BYTES)
    header = Header(*(int(numbers(data, events.payload[:1] + at, size)[0]) for at, size in HEADER_FIELDS))
    require(header.pointer_bytes == POINTER_BYTES and header.clock == CLOCK_QPC)
    require(0 < header.frequency_hz < FOREVER[1] // NS_PER_S)
    other_cpus = cpus[np.searchsorted(starts, np.concatenate(others)) - 1]
    return Etl(data, header, events, other_cpus, np.flatnonzero(flags & BUFFER_LOST_EVENTS))
