from itertools import pairwise

import pytest

from framepath.measure.plan import PRESETS, plan_blocks
from framepath.results.modes import DEFAULT_MODES
from framepath.results.records import Settings


def planned(preset):
    blocks, signals = PRESETS[preset]
    return plan_blocks(Settings(blocks=blocks, signals=signals), DEFAULT_MODES, hardware=True)


@pytest.mark.parametrize(("preset", "signals"), [("quick", 500), ("standard", 3000), ("long", 20_000)])
def test_every_mode_has_its_signals_and_the_same_mean_place_in_the_run(preset, signals):
    plan = planned(preset)
    places = [[place for place, block in enumerate(plan) if block.mode == mode] for mode in DEFAULT_MODES]
    assert len({sum(each) for each in places}) == 1
    assert all(sum(plan[place].signals for place in each) >= signals for each in places)


def test_baseline_waits_three_seconds_after_heavier_work():
    plan = planned("standard")
    after_heavier = [now for before, now in pairwise(plan) if now.mode == "baseline" != before.mode]
    assert after_heavier
    assert all(block.settle_s >= 3 for block in [plan[0], *after_heavier])
