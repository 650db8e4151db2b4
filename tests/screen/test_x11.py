"""Presentation on a bare Xvfb, which says nothing of when a frame appears."""

import numpy as np
import pytest

from framepath.results.stages import SCREEN_STAGES

from support import desktops
from support.command import faulty, framepath
from support.faulty import PRESENT_WAIT_S
from support.measuring import Measured, baseline, complaints, validation

pytestmark = [pytest.mark.linux, pytest.mark.measures]


@pytest.fixture(scope="module")
def xvfb():
    with desktops.xvfb() as server:
        yield server


def test_the_present_is_measured_and_screen_time_is_missing_with_its_reason(xvfb, tmp_path):
    run = Measured(tmp_path, *baseline(2, 50), env=xvfb.env | validation())
    assert not complaints(run.done.stderr)
    shown, stages = run.summary["presentation"], run.summary["latency_path"]["baseline"]
    assert (shown["status"], shown["session_type"], shown["present_mode"]) == (
        "unavailable",
        "x11",
        "immediate",
    )
    assert "fifo present mode" in shown["reason"]
    assert shown["reason"] in run.done.stderr
    assert stages["present_call"]["count"] == stages["signal_to_present"]["count"] == 100
    assert all((stages[name]["count"], stages[name]["mean_ms"]) == (0, None) for name in SCREEN_STAGES)


def test_present_wait_is_an_upper_bound_in_fifo(xvfb, tmp_path):
    run = Measured(
        tmp_path, *baseline(2, 50), "--present-mode", "fifo", env=xvfb.env, command=faulty("present_wait")
    )
    shown = run.summary["presentation"]
    assert (shown["source"], shown["upper_bound"], shown["discarded"]) == ("present_wait", True, 0)
    assert shown["displayed"] == shown["presented"]
    assert np.min(run.timeline.stage_ms("present_to_screen_time")) >= 1000 * PRESENT_WAIT_S
    assert "reaches the screen within" in " ".join(run.done.stdout.split())


def test_present_wait_is_not_used_where_a_frame_can_be_replaced_and_gamescope_is_named(xvfb, tmp_path):
    env = xvfb.env | {"GAMESCOPE_WAYLAND_DISPLAY": "gamescope-0", "XDG_SESSION_TYPE": "x11"}
    shown = Measured(tmp_path, *baseline(1, 5), env=env, command=faulty("present_wait")).result.presentation
    assert shown.source is None and "fifo present mode" in shown.reason
    assert (shown.session_type, shown.compositor) == ("gamescope", "gamescope")


def test_the_copy_is_timed_and_costs_far_less_than_filling_the_window(tmp_path):
    with desktops.xvfb(1600, 900) as server:
        ours, filling = (
            Measured(tmp_path, *baseline(1, 20), env=server.env, command=faulty(fault)).timeline
            for fault in ("none", "enlarged_picture")
        )
    assert np.isfinite(ours.stage_ms("window_copy_wait")).all()
    assert 0 < 10 * ours.stage_ms("window_copy").min() < filling.stage_ms("window_copy").min()


@pytest.mark.parametrize("has_display", [True, False])
def test_require_screen_fails_before_measuring(xvfb, tmp_path, has_display):
    env = xvfb.env if has_display else {}
    done = framepath("run", *baseline(), "--require", "screen", env=env, cwd=tmp_path, expect=1)
    assert ("X11 tells" if has_display else "There is no display") in done.stderr
    assert "block 1" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("env", [{}, {"DISPLAY": "no-server", "WAYLAND_DISPLAY": "/nonexistent"}])
def test_with_no_working_display_the_run_goes_headless_and_says_so(tmp_path, env):
    run = Measured(tmp_path, *baseline(1, 5), env=env)
    assert "Running without a window" in run.done.stderr
    assert run.summary["latency_path"]["baseline"]["present_call"]["count"] == 0
