"""What every CPU did during a block: the form that both systems' traces are reduced to."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from framepath.results.marks import Ints, Mask
from framepath.results.trace import MAX_NAME_CHARACTERS, Holder

IDLE = 0
"""The thread id of a CPU with nothing to run."""
NOBODY = -1
NO_ROWS: Ints = np.empty(0, np.int64)
FOREVER = (-(2**62), 2**62)


class Switches(NamedTuple):
    time_ns: Ints
    old: Ints
    new: Ints
    preempted: Mask
    """The old thread still wanted the CPU."""


class Interrupts(NamedTuple):
    """Handlers of every kind, in any order. They may nest."""

    start_ns: Ints
    end_ns: Ints
    source: Ints
    """A place in the activity's `sources`."""


class ThreadEvents(NamedTuple):
    time_ns: Ints = NO_ROWS
    thread: Ints = NO_ROWS
    value: Ints = NO_ROWS


class Wait(IntEnum):
    """Why a thread left its CPU, where the kernel says more than that it slept."""

    STOPPED = 1
    BLOCKED = 2
    """On a device or a page of memory, and no signal can wake it."""
    TIMED = 3


class Cpu(NamedTuple):
    number: int
    switches: Switches
    interrupts: Interrupts
    wakes: ThreadEvents
    """`value` is 1 where an interrupt did the waking, and 0 where this CPU's thread did."""
    migrations: ThreadEvents = ThreadEvents()
    """`value` is the CPU that the thread left."""
    notes: ThreadEvents = ThreadEvents()
    """`value` is what the thread turned to: a work item's function, or for IDLE an idle state."""
    waits: ThreadEvents = ThreadEvents()
    """`value` is a Wait."""


class Activity(NamedTuple):
    cpus: list[Cpu]
    sources: list[Holder]
    gaps: list[tuple[int, int]]
    """When events were lost, on any CPU."""
    lost_events: int
    holder_of: Callable[[int, int, int | None], Holder]
    """Names a thread, given its id, a time and its latest note."""
    punctual_timers: bool
    """A timer's interrupt comes at its deadline, so an idle CPU's delay is the time it took to wake."""


class Numbering:
    """Gives each distinct holder its place in a list."""

    def __init__(self) -> None:
        self.places: dict[Holder, int] = {}

    def __call__(self, holder: Holder) -> int:
        return self.places.setdefault(holder, len(self.places))

    def of_each(self, keys: Ints, holder_of: Callable[[int], Holder]) -> Ints:
        distinct, rows = np.unique(keys, return_inverse=True)
        return np.array([self(holder_of(key)) for key in distinct.tolist()], np.int64)[rows]


def as_name(raw: bytes) -> str:
    """A name that ends at its first NUL. Any program can choose its own, so it may be long or not text."""
    return raw.decode(errors="replace").partition("\0")[0][:MAX_NAME_CHARACTERS]


def waits_of(switches: Switches, reasons: dict[Wait, Mask]) -> ThreadEvents:
    wait = np.select(list(reasons.values()), list(reasons), 0) * ~switches.preempted
    rows = np.flatnonzero(wait)
    return ThreadEvents(switches.time_ns[rows], switches.old[rows], wait[rows])


def joined(*tables: tuple[Ints, ...]) -> list[Ints]:
    return [np.concatenate(columns) for columns in zip(*tables, strict=True)]
