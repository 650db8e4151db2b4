"""The sources of ScreenTime that a hardware driver has on X11, from a layer over lavapipe."""

import numpy as np
import pytest

from framepath.results.marks import ScreenState

from support import desktops, timing_layer
from support.command import framepath_json
from support.measuring import Measured, baseline
from support.timing_layer import DEQUEUED, FIRST_PIXEL_OUT, QUEUE_END, SHOWN_AFTER_MS

pytestmark = [pytest.mark.linux, pytest.mark.measures]


@pytest.fixture(scope="module")
def driver_with(tmp_path_factory):
    layer = timing_layer.build(tmp_path_factory.mktemp("layer"))
    with desktops.xvfb() as server:
        yield lambda stages: server.env | layer(stages)


def test_each_frame_gets_the_time_that_the_driver_gave_its_own_present(driver_with, tmp_path):
    env = driver_with(QUEUE_END | DEQUEUED | FIRST_PIXEL_OUT)
    run = Measured(tmp_path, *baseline(2, 40), env=env)
    shown = run.summary["presentation"]
    assert (shown["source"], shown["upper_bound"], shown["unmatched"]) == ("present_timing", False, 0)
    for block in run.result.blocks:
        frames = block.tables["frames"]
        served = slice(block.tables["signals"]["frame_id"][-1] + 1)
        assert set(np.diff(np.flatnonzero(frames["screen_state"][served] == ScreenState.DISCARDED))) == {3}
        displayed = frames["screen_state"] == ScreenState.DISPLAYED
        stamped_ns = frames["screen_time"][displayed] - SHOWN_AFTER_MS * 1_000_000
        slack_ns = 200_000
        assert (frames["present_start"][displayed] - slack_ns <= stamped_ns).all()
        assert (stamped_ns <= frames["present_end"][displayed] + slack_ns).all()
    assert framepath_json("doctor", env=env)["display"]["source"] == "present_timing"


def test_a_stage_before_the_screen_is_refused_and_present_wait_is_not_hidden(driver_with, tmp_path):
    run = Measured(tmp_path, *baseline(1, 5), "--present-mode", "fifo", env=driver_with(QUEUE_END | DEQUEUED))
    assert run.result.presentation.source == "present_wait"
