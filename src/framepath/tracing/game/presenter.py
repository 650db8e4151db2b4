"""Puts a game's frames on the trace's clock, and finds the thread that presents them.

A frame is logged inside its Present call, so the presenter is on a CPU at every frame's time. The thread and
the clock's offset are the pair for which that holds.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from framepath.results.marks import Ints
from framepath.tracing.activity import Cpu, joined

MIN_FRAMES, MIN_FITTING_SHARE = 10, 0.95
# How often the true presenter is taken to miss a frame, in weighing one thread against another.
MISS_CHANCE = 0.01
# The log of a likelihood ratio. A thread that hardly ever sleeps fits any frames, and so falls short of it.
MIN_EVIDENCE = math.log(1000)


class LoggedFrames(NamedTuple):
    """Consecutive rows of a log, on a clock that is the trace's less one offset."""

    time_ns: Ints
    likely_offset_ns: int = 0
    least_offset_ns: int = 0
    most_offset_ns: int = 0


class Presenter(NamedTuple):
    thread: int
    offset_ns: int


def _turns(cpus: list[Cpu]) -> list[Ints]:
    """The thread, start and end of each turn on a CPU, by thread and then by time."""
    tables = []
    for time_ns, old, new, _ in (cpu.switches for cpu in cpus):
        whole = new[:-1] == old[1:]
        tables.append((new[:-1][whole], time_ns[:-1][whole], time_ns[1:][whole]))
    thread, start_ns, end_ns = joined(*tables)
    order = np.lexsort((start_ns, thread))
    return [thread[order], start_ns[order], end_ns[order]]


def _best_offset(start_ns: Ints, end_ns: Ints, frames: LoggedFrames) -> tuple[int, int]:
    """The most frames that fall within these turns, and the likeliest offset at which they do."""
    time_ns, likely_ns, least_ns, most_ns = frames
    first = end_ns.searchsorted(time_ns + least_ns, "right")
    counts = np.maximum(start_ns.searchsorted(time_ns + most_ns, "right") - first, 0)
    if (counts > 0).mean() < MIN_FITTING_SHARE:
        return 0, likely_ns
    frame = np.repeat(np.arange(len(counts)), counts)
    turn = np.arange(len(frame)) - (np.cumsum(counts) - counts - first)[frame]
    # Each frame and turn allow a range of offsets. The best offset lies in the most ranges.
    opens_ns = np.sort(np.maximum(start_ns[turn] - time_ns[frame], least_ns))
    closes_ns = np.sort(end_ns[turn] - time_ns[frame])
    tried_ns = np.append(opens_ns, likely_ns)
    closed = closes_ns.searchsorted(tried_ns, "right")
    fitting = opens_ns.searchsorted(tried_ns, "right") - closed
    best = np.flatnonzero(fitting == fitting.max())
    at = best[np.abs(tried_ns[best] - likely_ns).argmin()]
    if at == len(opens_ns):
        return int(fitting[at]), likely_ns
    return int(fitting[at]), (int(tried_ns[at]) + min(int(closes_ns[closed[at]]), most_ns)) // 2


def find_presenter(
    cpus: list[Cpu], frames: LoggedFrames, may_present: Callable[[int], bool]
) -> Presenter | None:
    count = len(frames.time_ns)
    if count < MIN_FRAMES or not cpus:
        return None
    thread, start_ns, end_ns = _turns(cpus)
    threads, firsts = np.unique(thread, return_index=True)
    whole_ns = max(int(end_ns.max() - start_ns.min()), 1)
    fits, paced = [], set()
    for candidate, turns in zip(threads.tolist(), map(slice, firsts, [*firsts[1:], None]), strict=True):
        if not may_present(candidate):
            continue
        if len(start_ns[turns]) >= count / 2:
            paced.add(candidate)
        hits, offset_ns = _best_offset(start_ns[turns], end_ns[turns], frames)
        if hits >= MIN_FITTING_SHARE * count:
            busy = float(np.clip((end_ns[turns] - start_ns[turns]).sum() / whole_ns, 1e-9, 1 - MISS_CHANCE))
            evidence = hits * math.log((1 - MISS_CHANCE) / busy)
            evidence += (count - hits) * math.log(MISS_CHANCE / (1 - busy))
            fits.append((evidence, Presenter(candidate, offset_ns)))
    if not fits:
        return None
    evidence, presenter = max(fits)
    # Without evidence, it is the presenter only if no other thread could be.
    alone = len(fits) == 1 and paced <= {presenter.thread}
    return presenter if evidence >= MIN_EVIDENCE or alone else None
