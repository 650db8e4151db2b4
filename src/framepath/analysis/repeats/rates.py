"""Whether captures' frame rates are those of one setting. A log doesn't record its preset or frame cap."""

from collections.abc import Sequence

import numpy as np

from framepath.analysis.capture.parts import breaks_in, without_breaks
from framepath.analysis.capture.series import counted_ms
from framepath.analysis.distribution import present
from framepath.results.capture import SAMPLED_COLUMN
from framepath.results.marks import NS_PER_MS
from framepath.results.records import Result

# Steps are logarithms of ratios. Two settings that are 10% apart are measured at least this far apart.
SETTING_STEP = 0.07
# One disturbed pass lies closer than this to the others. Caps of 60 and 90 FPS don't.
ODD_PASS_STEP = 0.37
# A gap this many times the widest group is seldom chance.
CLEAR = 3


def frame_rate(result: Result) -> float | None:
    """The average FPS in play, since a longer loading screen makes no other setting.

    For a sampled log it is rough. None for a benchmark.
    """
    if result.kind != "capture":
        return None
    result = without_breaks(result, breaks_in(result))
    sampled_ns = result.blocks[0].tables["presents"].get(SAMPLED_COLUMN)
    times_ms = (
        counted_ms(result, "frame_time") if sampled_ns is None else sampled_ns[sampled_ns > 0] / NS_PER_MS
    )
    return 1000 / float(known_ms.mean()) if len(known_ms := present(times_ms)) else None


def span(rates: Sequence[float]) -> float:
    return float(np.log(max(rates) / min(rates)))


def rate_groups(rates: Sequence[float], clearance: float = CLEAR) -> list[list[int]]:
    """The rates' indexes, in groups that plainly differ, the slowest first. Scatter or drift is one group.

    The gaps between groups are over `clearance` times the widest group. With 0, no group spans a step.
    """
    order = np.argsort(rates, kind="stable")
    levels = np.log(np.asarray(rates)[order])
    gaps = np.diff(levels)
    widest_first = np.argsort(-gaps, kind="stable")
    for count in range(1, len(rates)) if span(rates) >= SETTING_STEP else ():
        cuts, least_gap = np.sort(widest_first[:count]) + 1, gaps[widest_first[count - 1]]
        groups = np.split(levels, cuts)
        # Single passes have no width to hold a gap against, so theirs must be a whole step.
        repeated = 2 * sum(len(group) > 1 for group in groups) > len(groups)
        if not clearance or (
            least_gap > clearance * max(map(np.ptp, groups))
            and least_gap >= SETTING_STEP / (2 if repeated else 1)
        ):
            return [
                sorted(int(part[place]) for place in inner)
                for part in np.split(order, cuts)
                for inner in rate_groups([rates[index] for index in part], clearance)
            ]
    return [list(range(len(rates)))]


def odd_pass(rates: Sequence[float], groups: Sequence[Sequence[int]]) -> int | None:
    """The one that differs, where all the others agree and it may have been disturbed."""
    alone, *others = sorted(groups, key=len)
    is_odd = len(alone) == len(others) == 1 and len(others[0]) > 1 and span(rates) < ODD_PASS_STEP
    return alone[0] if is_odd else None


def unlike_rates(rates: Sequence[float]) -> list[float]:
    """Each group's mean, where these can't be one setting's passes however they were named. Else nothing."""
    groups = [[rates[index] for index in group] for group in rate_groups(rates)] if rates else []
    repeated = [group for group in groups if len(group) > 1]
    stepped = len(repeated) > 1 and min(repeated[-1]) / max(repeated[0]) > np.exp(SETTING_STEP)
    plain = stepped or (len(groups) > 1 and span(rates) >= ODD_PASS_STEP)
    return [float(np.mean(group)) for group in groups] if plain else []
