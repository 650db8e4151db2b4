"""Finds out, before anything is measured, whether the GPU's clock needs a pair for every frame."""

import time

import numpy as np

from framepath.clocks import loses_time
from framepath.gpu.scene import NO_PASSES
from framepath.measure.latency import driver_pair
from framepath.measure.rig import Rig, new_unpaced_run
from framepath.measure.stimulus import LONGEST_NS
from framepath.results.marks import NS_PER_S, PAIR_COLUMNS

IDLE_GAPS = 10


def clock_stops_while_idle(rig: Rig) -> bool:
    """Takes pairs as the frame loop would: each after a fence, with the longest gap between two frames."""
    if rig.backend.clock is None:
        return False
    taken = []
    for _ in range(IDLE_GAPS + 1):
        time.sleep(LONGEST_NS / NS_PER_S)
        rig.repeat(rig.scene(NO_PASSES), new_unpaced_run(at_least=1, drawing=True))
        taken.append(driver_pair(rig))
    pairs = {name: np.concatenate([pair[name] for pair in taken]) for name in PAIR_COLUMNS}
    return loses_time(rig.backend.clock, pairs)
