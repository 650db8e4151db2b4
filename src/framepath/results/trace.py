"""What a block keeps of the kernel's trace, and of the counters that stand in for one.

Names alone are kept: no command line, path, process id or kernel address.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from itertools import chain
from typing import Annotated, TypeAlias

import numpy as np
from msgspec import Meta, Struct

from framepath.results.marks import MISSING, Ints, Table

Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**62)]
Rate: TypeAlias = Annotated[float, Meta(ge=0, le=1e12)]

MAX_NAME_CHARACTERS = 80

SPANS_TABLE = "trace_spans"
# A row says who had the CPU that a timed thread needed. One thread's rows are in order and never overlap.
SPAN_COLUMNS = (
    "thread",  # a TimedRole
    "start",
    "end",
    "cpu",
    "holder",  # a place in the block's `trace.holders`
)

# The kinds of holder that can be culprits.
PROCESS, INTERRUPT, SOFTIRQ, DPC, IDLE_EXIT = "process", "interrupt", "softirq", "dpc", "idle_exit"
# In a game, so can its own threads, the disk and the GPU.
GAME, DISK, GPU = "game", "disk", "gpu"
CULPRIT_KINDS = (PROCESS, INTERRUPT, SOFTIRQ, DPC, IDLE_EXIT, GAME, DISK, GPU)
# The others: a thread of framepath ran; the thread slept with nobody in its way; the trace has a gap.
OWN, ASLEEP, LOST = "own", "asleep", "lost"
UNKNOWN_DRIVER, UNKNOWN_PROCESS = "an unknown driver", "an unknown program"
# In place of each name that the answer does not need. It stands for many programs, so it is never a culprit.
ANOTHER_PROGRAM = "another program"
# The detail of a holder of the kind GAME, whose name is a thread's.
RAN, SLEPT, STOPPED = "running", "asleep", "stopped"
# The kind of a charge that lies off the path: other programs kept some thread of the game from its CPU.
CROWDED = "crowded"
WHOLE_GAME, UNNAMED_THREAD = "the game", "an unnamed thread"

# The longest stutters are examined. More would take minutes.
MAX_STUTTERS = 500
# A traced capture's. `frame` is the `time_ns` of a stutter's row, and the other times are on that axis.
STUTTER_CHARGES, STUTTER_SPANS = "stutter_charges", "stutter_spans"
STUTTER_TABLES = {
    STUTTER_CHARGES: ("frame", "holder", "extra_ns"),  # beyond what it is charged in the frames just before
    STUTTER_SPANS: ("frame", "start", "end", "cpu", "holder"),
}


class TimedRole(IntEnum):
    GENERATOR = 0
    CONSUMER = 1


class Holder(Struct, frozen=True, omit_defaults=True):
    kind: str
    name: str = ""
    detail: str | None = None
    """A process's thread, a kernel worker's work item, or an idle state."""


class InterruptTotal(Struct, frozen=True):
    """One driver's or device's handlers, on all CPUs. Times leave out what was nested in them."""

    kind: str
    name: str
    count: Count
    total_ns: Count
    longest_ns: Count


class BlockTrace(Struct, kw_only=True, frozen=True):
    source: str | None = None
    reason: str | None = None
    """Why the block has no spans, although they were asked for."""
    lost_events: Count = 0
    holders: list[Holder] = []
    interrupts: list[InterruptTotal] = []


class Suspect(Struct, frozen=True):
    """Something that was busy during a block. Whether it delayed a frame is unknown."""

    kind: str
    name: str
    cores: Rate | None = None
    per_second: Rate | None = None


class GpuUser(Struct, frozen=True):
    """Another program that used the GPU during a block. The counters do not say when."""

    name: str
    busy_share: Annotated[float, Meta(ge=0, le=1)] | None = None
    """Of the time, on its busiest engine. None if it had the GPU open, and the driver says no more."""


def path_end_ns(frames: Table) -> Ints:
    """Where each frame's path ends: at its fence, or with no GPU where it would have been submitted."""
    return np.where(frames["fence_seen"] == MISSING, frames["submit_start"], frames["fence_seen"])


def mean_suspects(by_block: Sequence[Sequence[Suspect]]) -> list[Suspect]:
    """Over the blocks whose counters were read. Those that took most CPU time come first."""
    cores: defaultdict[tuple[str, str], float] = defaultdict(float)
    rates: defaultdict[tuple[str, str], float] = defaultdict(float)
    for suspect in chain.from_iterable(by_block):
        for totals, value in (cores, suspect.cores), (rates, suspect.per_second):
            if value is not None:
                totals[suspect.kind, suspect.name] += value / len(by_block)
    suspects = [Suspect(*key, cores.get(key), rates.get(key)) for key in cores | rates]
    return sorted(suspects, key=lambda suspect: (-(suspect.cores or 0), -(suspect.per_second or 0)))


def mean_gpu_users(by_block: Sequence[Sequence[GpuUser]]) -> list[GpuUser]:
    """The busiest first, and then those that had the GPU open."""
    shares: defaultdict[str, float] = defaultdict(float)
    for user in chain.from_iterable(by_block):
        shares[user.name] += (user.busy_share or 0) / len(by_block)
    return [GpuUser(name, shares[name] or None) for name in sorted(shares, key=lambda name: -shares[name])]
