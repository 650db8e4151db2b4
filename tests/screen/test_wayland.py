"""Presentation under a real Weston, with lavapipe. They assert order and counts, as load moves any time."""

import numpy as np
import pytest

from framepath.results.marks import MISSING, NS_PER_MS, ScreenState
from framepath.results.stages import PATH_STAGES
from framepath.session.experiment.plan import make_plan

from support import desktops
from support.command import faulty, framepath, framepath_json
from support.measuring import Measured, baseline, complaints, validation

pytestmark = [pytest.mark.linux, pytest.mark.measures]

SIGNALS = 60
# On X11, Weston reports a frame 10 ms after painting it, and paints again a refresh later, less its window.
REPAINT_WINDOWS_MS = {"mailbox": 1, "fifo": 15}
SLOW_CYCLE_MS = 24
# The images of Mesa's swap chain, and the frame that was being made when the signal came.
MAX_QUEUED_FRAMES = 6


@pytest.fixture(scope="module")
def weston():
    with desktops.weston(repaint_window_ms=REPAINT_WINDOWS_MS["mailbox"]) as server:
        yield server


@pytest.fixture(scope="module")
def mailbox(weston, tmp_path_factory):
    arguments = *baseline(2, SIGNALS), "--require", "screen"
    return Measured(tmp_path_factory.mktemp("mailbox"), *arguments, env=weston.env | validation())


@pytest.fixture(scope="module")
def fifo(tmp_path_factory):
    arguments = "--blocks", 1, "--signals", 2 * SIGNALS, "--present-mode", "fifo"
    with desktops.weston(repaint_window_ms=REPAINT_WINDOWS_MS["fifo"]) as server:
        env = server.env | validation()
        return Measured(
            tmp_path_factory.mktemp("fifo"), *arguments, env=env, command=faulty("count_presents")
        )


@pytest.mark.parametrize("mode", ["mailbox", "fifo"])
def test_every_present_is_accounted_for_and_the_validation_layer_is_silent(request, mode):
    run = request.getfixturevalue(mode)
    assert not complaints(run.done.stderr)
    shown = run.summary["presentation"]
    assert (shown["status"], shown["source"], shown["present_mode"]) == ("ok", "wayland", mode)
    assert (shown["session_type"], shown["compositor"], shown["refresh_hz"]) == ("wayland", "weston", 60)
    assert (shown["width"], shown["height"]) == (desktops.WIDTH, desktops.HEIGHT)
    assert shown["displayed"] + shown["discarded"] == shown["presented"]
    assert shown["flags"]["hardware_clock"] == 0
    stages = run.summary["latency_path"]["baseline"]
    assert all(stages[stage.name]["count"] for stage in PATH_STAGES)
    assert stages["signal_to_first_display"]["count"] == 2 * SIGNALS
    # On the right clock, a frame is shown after it was finished, and before its block is closed.
    assert not run.timeline["screen_time_impossible"].any()
    for block in run.timeline.blocks:
        assert block.column("first_display").max() < block.record.tables["bracket_pairs"]["cpu_ns"][-1]


def test_in_mailbox_a_discarded_frames_signals_show_in_the_next_displayed_one(mailbox):
    frames = mailbox.timeline.blocks[0].frames
    displayed = np.flatnonzero(frames["screen_state"] == ScreenState.DISPLAYED)
    discarded = np.flatnonzero(frames["screen_state"][: displayed[-1]] == ScreenState.DISCARDED)
    assert len(discarded)
    assert (frames["screen_time"][discarded] == MISSING).all()
    following = displayed[np.searchsorted(displayed, discarded)]
    assert (frames["first_display"][discarded] == frames["screen_time"][following]).all()


def screen_times_ns(run):
    times_ns = np.unique(run.timeline["screen_time"])
    return times_ns[times_ns != MISSING]


def test_screen_time_follows_westons_repaint_window(mailbox, fifo):
    slow_ms, fast_ms = (np.diff(screen_times_ns(run)).min() / NS_PER_MS for run in (mailbox, fifo))
    assert fast_ms < SLOW_CYCLE_MS < slow_ms


def test_a_slow_display_keeps_the_queue_bounded_and_loses_no_signal(fifo):
    timeline, shown_ns = fifo.timeline, screen_times_ns(fifo)
    assert timeline["first_of_frame"].sum() < len(timeline)
    # With a frame for each signal, the queue would grow for as long as the block lasts.
    ahead = np.searchsorted(shown_ns, timeline["first_display"]) - np.searchsorted(
        shown_ns, timeline["signal"]
    )
    assert 0 < ahead.max() <= MAX_QUEUED_FRAMES


def test_a_fifo_run_has_no_score_and_performance_presents_nothing(fifo):
    assert fifo.summary["score"]["value"] is None
    assert "paced" in fifo.summary["score"]["reason"]
    assert "before Performance, 0 in it" in fifo.done.stderr
    assert "presents: 0 before" not in fifo.done.stderr


def test_blocks_that_do_not_wait_for_their_reports_are_completed_later(weston, tmp_path):
    run = Measured(tmp_path, *baseline(2, 20), env=weston.env, command=faulty("deferred_screen"))
    assert run.summary["latency_path"]["baseline"]["signal_to_first_display"]["count"] == 40
    assert not run.timeline["screen_time_impossible"].any()


def test_a_mode_that_the_display_lacks_is_refused_with_the_choices(weston, tmp_path):
    done = framepath(
        "run", *baseline(), "--present-mode", "immediate", env=weston.env, cwd=tmp_path, expect=1
    )
    assert "only mailbox and fifo. Use --present-mode mailbox." in done.stderr


def test_all_present_modes_are_the_two_that_wayland_has(weston, monkeypatch):
    for name, value in weston.env.items():
        monkeypatch.setenv(name, value)
    plan = make_plan(vary=["present-mode=all"])
    assert [side.options["present_mode"] for side in plan.sides] == ["mailbox", "fifo"]


def test_a_compositor_with_no_seat_is_named(tmp_path):
    with desktops.weston(seat=False) as server:
        run = Measured(tmp_path, *baseline(1, 5), env=server.env | {"DISPLAY": ""})
    assert "no seat" in run.result.presentation.reason
    assert "Running without a window" in run.done.stderr


def test_doctor_foresees_the_source(weston, mailbox):
    display, shown = framepath_json("doctor", env=weston.env)["display"], mailbox.summary["presentation"]
    for key in "session_type", "compositor", "source":
        assert display[key] == shown[key]
