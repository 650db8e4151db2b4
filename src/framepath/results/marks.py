"""The raw tables of a block. Every column is int64; a time is in ns on the host's monotonic clock."""

from collections.abc import Iterable
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Table: TypeAlias = dict[str, Ints]

MISSING = -(2**63)
NS_PER_MS = 1_000_000
NS_PER_S = 1_000_000_000

PERFORMANCE_TESTS = ("cpu_single", "cpu_multi", "gpu", "combined")

# Within a chain, no mark comes before the one to its left.
CHAINS = {
    "cpu": (
        "deadline",
        "generator_wake",
        "signal",
        "consumer_wake",
        "cpu_end",
        "submit_start",
        "submit_end",
        "present_start",
        "present_end",
    ),
    "gpu": ("submit_start", "gpu_begin", "gpu_end", "fence_seen", "slot_ready"),
    "screen": ("present_start", "screen_time"),
}
MARKS = tuple(dict.fromkeys(mark for chain in CHAINS.values() for mark in chain))

SIGNAL_COLUMNS = (
    "deadline",
    "generator_wake",
    "signal",
    "frame_id",  # a row of the block's frames
    "ready_at",  # the previous frame's slot_ready: a signal sent before it is backlog
)
FRAME_COLUMNS = (
    "consumer_wake",
    "cpu_end",
    "submit_start",
    "submit_end",
    "present_start",
    "present_end",
    "fence_wait",  # when the consumer began to wait for this frame's fence
    "fence_seen",
    "slot_ready",
    "gpu_begin_ticks",
    "gpu_end_ticks",
    "copy_begin_ticks",  # of the previous frame's copy to the window, which the GPU ran before this frame
    "copy_end_ticks",
    "consumer_cpu",
    "run_queue_ns",
    "screen_time",
    "screen_state",
    "screen_flags",
    "presentmon_gpu_busy_ns",
    "presentmon_gpu_time_ns",
)
PAIR_COLUMNS = ("gpu_ticks", "cpu_ns", "deviation_ns")
PERFORMANCE_COLUMNS = ("duration_ns", "units")

LATENCY_TABLES = {
    "signals": SIGNAL_COLUMNS,
    "frames": FRAME_COLUMNS,
    "driver_pairs": PAIR_COLUMNS,
    "bracket_pairs": PAIR_COLUMNS,
}
PERFORMANCE_TABLES = dict.fromkeys(PERFORMANCE_TESTS, PERFORMANCE_COLUMNS)


class ScreenState(IntEnum):
    """A frame that its source never reported has neither: its state is MISSING."""

    DISCARDED = 0
    DISPLAYED = 1


class ScreenFlag(IntEnum):
    """The bits of `screen_flags`, as wp_presentation_feedback.kind defines them."""

    VSYNC = 1
    HARDWARE_CLOCK = 2
    HARDWARE_COMPLETION = 4
    ZERO_COPY = 8


def empty_table(columns: Iterable[str], rows: int = 0) -> Table:
    return {name: np.full(rows, MISSING, np.int64) for name in columns}


def to_ms(duration_ns: Ints) -> Floats:
    """Milliseconds, with NaN for what is missing."""
    duration_ms = duration_ns / NS_PER_MS
    duration_ms[duration_ns == MISSING] = np.nan
    return duration_ms


def span_ms(start_ns: Ints, end_ns: Ints) -> Floats:
    length_ms = (end_ns - start_ns) / NS_PER_MS
    length_ms[(start_ns == MISSING) | (end_ns == MISSING)] = np.nan
    return length_ms
