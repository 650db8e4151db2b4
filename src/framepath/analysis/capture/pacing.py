"""The short-long rhythm that frame generation leaves in a game's frames."""

import numpy as np

from framepath.analysis.distribution import present
from framepath.results.marks import Floats

MIN_RHYTHM_FRAMES = 60
MAX_MULTIPLIER = 6
# The share of the frame times' variation that a rhythm must explain: for pairs, this is a lag-1 correlation
# of -0.6. Public logs have -0.8 and beyond with generation, and -0.33 at worst without.
RHYTHM_SHARE = 0.6
# The standard deviation, as a share of the mean, under which a rhythm moves no figure that matters.
RHYTHM_DEPTH = 0.1


def rhythm(times_ms: Floats) -> int | None:
    """The length of the group of short and long times that keeps repeating, if there is one."""
    times_ms = present(times_ms)
    if len(times_ms) < MIN_RHYTHM_FRAMES:
        return None
    # A few stutters would otherwise be all of the variation.
    times_ms = np.minimum(times_ms, np.quantile(times_ms, 0.95))
    for period in range(2, MAX_MULTIPLIER + 1):
        # Each time against its own group's mean, so that a slower scene counts for nothing.
        group_ms = np.convolve(times_ms, np.full(period, 1 / period), "valid")
        swing = times_ms[: len(group_ms)] / group_ms - 1
        changes = np.diff(times_ms) / times_ms.mean()
        # In a rhythm, a whole group's length is steadier than chance would make it.
        group_changes = np.diff(group_ms) * period / times_ms.mean()
        steady = np.mean(group_changes**2) < (1 - RHYTHM_SHARE) / (1 + RHYTHM_SHARE) * np.mean(changes**2)
        if steady and swing.std() > RHYTHM_DEPTH:
            return period
    return None
