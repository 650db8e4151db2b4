"""Which rounds of a game are set aside for a loading screen, a menu or a pause.

The rule can't favour a side. Each side's frames are judged against that side's own, and a round goes for all
sides or for none. A side that has the breaks far more often than chance allows caused them, and keeps them.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from framepath.analysis.capture.breaks import (
    MENU_FPS,
    MENU_RATIO,
    STALL_MS,
    STALL_RATIO,
    find_breaks,
    in_play,
)
from framepath.results.marks import Floats

# A visit catches only a part of a break, so less evidence must do than in a whole log.
PAUSE_MS, MENU_MS = 1000, 500
STRETCH = 12
# The chances of so uneven a share of the breaks, under which a side caused them, and may have.
CAUSED, SUSPECTED = 0.01, 0.07


class Breaks(NamedTuple):
    set_aside: set[int]
    counts: dict[str, int]
    """By side: its visits that had one."""
    caused_by: list[str]
    suspected: list[str]


def sort_out_breaks(frame_times_ms: Mapping[str, Mapping[int, Floats]]) -> Breaks:
    """By side and round."""
    broken = {name: _broken_rounds(visits) for name, visits in frame_times_ms.items()}
    calmest = min(broken.values(), key=len)
    chances = {name: len(broken) * _chance_of(rounds, calmest) for name, rounds in broken.items()}
    caused_by = [name for name, chance in chances.items() if chance < CAUSED]
    return Breaks(
        {number for name, rounds in broken.items() if name not in caused_by for number in rounds},
        {name: len(rounds) for name, rounds in broken.items()},
        caused_by,
        [name for name, chance in chances.items() if CAUSED <= chance < SUSPECTED],
    )


def _chance_of(rounds: set[int], others: set[int]) -> float:
    """A sign test, over the rounds in which only one of the two had a break."""
    return float(bdtr(len(others - rounds), len(rounds ^ others), 0.5)) if rounds - others else 1


def _broken_rounds(visits: Mapping[int, Floats]) -> set[int]:
    times_ms = np.concatenate([np.empty(0), *visits.values()])
    if not len(times_ms):
        return set()
    time_s, owners = np.cumsum(times_ms) / 1000, np.repeat(list(visits), list(map(len, visits.values())))
    found = set(owners[~in_play(time_s, find_breaks(time_s, times_ms))].tolist())
    usual_ms = _usual_ms(list(visits.values()))
    return found | {number for number, visit_ms in visits.items() if _has_part_of_one(visit_ms, usual_ms)}


def _usual_ms(visits: Sequence[Floats]) -> float:
    """Each visit counts once, since a menu has most of the frames."""
    means_ms = [visit_ms.mean() for visit_ms in visits if len(visit_ms) and visit_ms.max() < PAUSE_MS]
    return float(np.median(means_ms)) if means_ms else PAUSE_MS


def _has_part_of_one(visit_ms: Floats, usual_ms: float) -> bool:
    stalled = visit_ms >= min(max(STALL_MS, STALL_RATIO * usual_ms), PAUSE_MS)
    stretches_ms = _stretches_ms(visit_ms)
    in_menu = stretches_ms <= min(usual_ms / MENU_RATIO, 1000 / MENU_FPS)
    return bool(visit_ms[stalled].sum() >= PAUSE_MS or stretches_ms[in_menu].sum() * STRETCH >= MENU_MS)


def _stretches_ms(visit_ms: Floats) -> Floats:
    """The mean frame of each stretch, since generated frames come in bursts of short and long."""
    means_ms: Floats = visit_ms[: len(visit_ms) // STRETCH * STRETCH].reshape(-1, STRETCH).mean(axis=1)
    return means_ms
