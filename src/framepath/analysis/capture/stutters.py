"""A game's stutters, and what its log alone can say of them: their period, and which processor was slow."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.lib.stride_tricks import sliding_window_view

from framepath.analysis.capture.pacing import rhythm
from framepath.analysis.periods import PERIOD_TOLERANCE_MS, find_period_ms
from framepath.results.marks import Floats, Ints, Mask

STUTTER_RATIO = 2.5
# A frame that is late by less than half a refresh at 60 Hz can't be seen, however fast its neighbours are.
STUTTER_EXCESS_MS = 8
# A smaller hitch, such as one missed refresh at 240 Hz, is seen when it keeps coming back.
HITCH_RATIO, HITCH_EXCESS_MS = 1.5, 4
NEIGHBOURS = 20
WORST_LISTED = 5
BATCH_FRAMES = 100_000
MS_PER_MINUTE = 60_000
# Periods are sought up to 5 s, and then with time shrunk by this much, up to a minute.
SLOW_PERIOD_SCALE = 12
# With frames queued, the game waits for a slow frame of the GPU's up to this many presents later.
QUEUED_FRAMES = 3
CPU, GPU = "cpu", "gpu"


class Stutter(Struct, frozen=True):
    end_s: float
    frame_time_ms: float
    slow_on: str | None = None


class Stutters(Struct, frozen=True, kw_only=True):
    count: int
    total_ms: float
    definition: str
    on_screen: bool
    """They are waits between displayed frames, and not between presents."""
    period_ms: float | None
    hitches: int
    """How many of them are smaller, and count because they recur."""
    on_cpu: int | None
    on_gpu: int | None
    """How many owe most of their extra time to each. None unless the log has both processors' times."""
    worst: list[Stutter]
    """The longest first."""


class StutterRows(NamedTuple):
    rows: Ints
    length_ms: Floats
    usual_ms: Floats
    """The length of the frames around each."""
    period_ms: float | None = None
    hitches: int = 0
    rhythm: int = 1


def locate_stutters(times_ms: Floats, end_s: Floats) -> StutterRows:
    known = np.flatnonzero(~np.isnan(times_ms))
    times_ms, end_s = times_ms[known], end_s[known]
    if not len(known):
        return StutterRows(known, times_ms, times_ms)
    group = rhythm(times_ms) or 1
    # In a rhythm the long frames are usual, so they are the yardstick.
    longest_ms = sliding_window_view(np.pad(times_ms, (group - 1, 0), "reflect"), group).max(axis=1)
    around_ms = sliding_window_view(np.pad(longest_ms, NEIGHBOURS, "reflect"), 2 * NEIGHBOURS + 1)
    batches = range(0, len(times_ms), BATCH_FRAMES)
    usual_ms = np.concatenate([np.median(around_ms[at : at + BATCH_FRAMES], axis=1) for at in batches])
    large = (times_ms > STUTTER_RATIO * usual_ms) & (times_ms > usual_ms + STUTTER_EXCESS_MS)
    long = (times_ms > HITCH_RATIO * usual_ms) & (times_ms > usual_ms + HITCH_EXCESS_MS)
    start_ms, frame_ms = 1000 * end_s - times_ms, float(np.median(usual_ms))
    period_ms, _ = _recurrence(start_ms, large, frame_ms)
    hitch_period_ms, recurring = _recurrence(start_ms, long, frame_ms)
    hitches = recurring & ~large
    # Beside stutters that have a period, a few hitches fit it by chance.
    if period_ms and hitches.sum() < large.sum() / 2:
        hitches[:] = False
    found = large | hitches
    period_ms = hitch_period_ms if hitches.any() else period_ms
    return StutterRows(known[found], times_ms[found], usual_ms[found], period_ms, int(hitches.sum()), group)


def _recurrence(start_ms: Floats, chosen: Mask, frame_ms: float) -> tuple[float | None, Mask]:
    """The period of the chosen frames, and those of them that lie one period from another."""
    at_ms, recurring = start_ms[chosen], np.zeros(len(chosen), bool)
    # What strikes at a fixed period may do so anywhere in a frame.
    finest = max(frame_ms / PERIOD_TOLERANCE_MS, 1)
    for scale in finest, max(finest, SLOW_PERIOD_SCALE):
        if period := find_period_ms(at_ms / scale, float(np.ptp(start_ms)) / scale):
            ordered_ms, tolerance_ms = np.sort(at_ms), scale * PERIOD_TOLERANCE_MS
            for due_ms in at_ms - period * scale, at_ms + period * scale:
                first, last = ordered_ms.searchsorted([due_ms - tolerance_ms, due_ms + tolerance_ms])
                recurring[chosen] |= last > first
            return period * scale, recurring
    return None, recurring


def extra_busy_ms(found: StutterRows, busy_ms: Floats, frames_back: int = 0) -> Floats:
    """How much longer a processor worked on each stutter than on the frames around it. NaN is unknown."""
    padded_ms = np.pad(busy_ms, NEIGHBOURS, constant_values=np.nan)
    around_ms = padded_ms[found.rows[:, None] + np.arange(2 * NEIGHBOURS + 1)]
    extra_ms: Floats = np.fmax.reduce(around_ms[:, NEIGHBOURS - frames_back : NEIGHBOURS + 1], axis=1)
    known = ~np.isnan(extra_ms)
    extra_ms[known] -= np.nanmedian(around_ms[known], axis=1)
    return extra_ms


def describe_stutters(
    found: StutterRows, end_s: Floats, cpu_ms: Floats, gpu_ms: Floats, *, on_screen: bool
) -> Stutters:
    """`on_screen` says that the times are display intervals."""
    has_both = not (np.isnan(cpu_ms).all() or np.isnan(gpu_ms).all())
    slow_on = np.full(len(found.rows), None, object)
    if has_both and len(found.rows):
        half_ms = (found.length_ms - found.usual_ms) / 2
        slow_on[extra_busy_ms(found, cpu_ms) >= half_ms] = CPU
        # A game that waits for the GPU outside its Present call is logged as busy on the CPU too.
        slow_on[extra_busy_ms(found, gpu_ms, QUEUED_FRAMES) >= half_ms] = GPU
    definition = (
        f"a {'wait between displayed frames' if on_screen else 'frame'} over {STUTTER_RATIO:g} times as long "
        f"as the median of the {2 * NEIGHBOURS} {'long ones ' if found.rhythm > 1 else ''}around it, "
        f"and at least {STUTTER_EXCESS_MS} ms longer"
    )
    if found.hitches:
        definition += f"; or {HITCH_RATIO:g} times and {HITCH_EXCESS_MS} ms, if it recurs at a steady period"
    return Stutters(
        count=len(found.rows),
        total_ms=float(found.length_ms.sum()),
        definition=definition,
        on_screen=on_screen,
        period_ms=found.period_ms,
        hitches=found.hitches,
        on_cpu=int((slow_on == CPU).sum()) if has_both else None,
        on_gpu=int((slow_on == GPU).sum()) if has_both else None,
        worst=[
            Stutter(float(end_s[found.rows[at]]), float(found.length_ms[at]), slow_on[at])
            for at in np.argsort(-found.length_ms, kind="stable")[:WORST_LISTED]
        ],
    )


def stutters_per_minute(times_ms: Floats) -> float:
    """Of frames that followed one another, none missing."""
    found = locate_stutters(times_ms, np.cumsum(times_ms) / 1000)
    return len(found.rows) * MS_PER_MINUTE / float(times_ms.sum())
