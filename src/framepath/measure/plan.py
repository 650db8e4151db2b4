"""The order of a run's blocks, and how long each settles."""

from typing import NamedTuple

from framepath.results.modes import MODES
from framepath.results.records import Settings

# Blocks a mode, and signals a block.
PRESETS = {"quick": (4, 150), "standard": (6, 500), "long": (10, 2000)}

# A GPU raises its clock within a second, but takes 3 s to lower it.
SETTLE_DOWN_S = 3.5
SETTLE_UP_S = 1.0
SETTLE_AGAIN_S = 0.5
# Without a GPU clock to wait for, only caches and threads need warming.
SETTLE_CPU_S = 0.3
# About what the Game mode takes to settle its queue. It is part of a block's settling time.
SETTLE_QUEUE_S = 0.4


class PlannedBlock(NamedTuple):
    mode: str
    round: int
    settle_s: float
    signals: int
    """For Performance, it sets how long the block lasts."""


def plan_blocks(settings: Settings, modes: tuple[str, ...], *, hardware: bool) -> list[PlannedBlock]:
    """Every other round is reversed, so that slow drift falls on all modes alike."""
    planned: list[PlannedBlock] = []
    for round_index in range(settings.blocks):
        for mode in modes[:: -1 if round_index % 2 else 1]:
            settling_s = settle_s(mode, planned[-1].mode if planned else None, hardware=hardware)
            planned.append(PlannedBlock(mode, round_index, settling_s, settings.signals))
    return planned


def settle_s(mode: str, previous: str | None, *, hardware: bool) -> float:
    if not hardware:
        return SETTLE_CPU_S
    if MODES[mode].needs_load or not MODES[mode].latency:
        return SETTLE_UP_S
    return SETTLE_AGAIN_S if previous == mode else SETTLE_DOWN_S
