"""The figures of a capture, and how the terminal shows them."""

import numpy as np
import pytest

from framepath import summarize
from framepath.analysis.capture.summary import describe_capture
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import whole_page
from framepath.results.capture import CAPTURE_SERIES

from support.captures import make_capture


def stutter(times_ms):
    times_ms["frame_time"][:] = 10
    times_ms["frame_time"][100:105] = 100
    times_ms["frame_time"][200:245] = 20


def test_rates_follow_their_definitions():
    capture = summarize(make_capture(frames=5000, adjust=stutter))["capture"]
    assert capture["average_fps"] == pytest.approx(5000 / 50.9)
    assert capture["one_percent_low_fps"] == pytest.approx(1000 / 28)
    assert capture["point_one_percent_low_fps"] == pytest.approx(10)
    assert "slowest 1% " in capture["one_percent_low_definition"]
    assert capture["not_displayed_share"] == pytest.approx(1 / 7, abs=1e-3)


@pytest.mark.parametrize(("frames", "enough"), [(499, False), (500, True)])
def test_a_low_needs_five_frames_beyond_it(frames, enough):
    summary = summarize(make_capture(frames=frames))
    assert (summary["capture"]["one_percent_low_fps"] is not None) == enough
    assert summary["capture"]["point_one_percent_low_fps"] is None
    assert [warning["code"] for warning in summary["warnings"]] == ([] if enough else ["few_frames"])


def test_a_loading_screen_is_kept_and_warned_of():
    summary = summarize(make_capture(adjust=lambda times_ms: np.put(times_ms["frame_time"], 9, 2500)))
    assert summary["capture"]["frame_time"]["max_ms"] == 2500
    assert [(warning["code"], warning["value"]) for warning in summary["warnings"]] == [("long_frame", 2500)]


def test_the_terminal_shows_the_figures_and_names_what_is_absent():
    lines = whole_page(subject_of([make_capture(frames=5000, adjust=stutter)]).page).plain.splitlines()
    rows = {line.split()[0]: line.split()[1:] for line in lines if line}
    assert "1% low 35.7 1000 / mean ms of the slowest 1% of frames" in [" ".join(x.split()) for x in lines]
    assert rows["frame_time"][:2] + rows["frame_time"][-1:] == ["10.180", "10.000", "5000"]
    absent = [name for name in CAPTURE_SERIES if set(rows[name]) == {"-"}]
    assert absent == ["input_to_present", "click_to_screen_time", "pc_latency", "animation_error"]
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("rows", [0, 3])
def test_a_result_with_no_usable_time_has_no_figures(rows):
    result = make_capture()
    presents = result.blocks[0].tables["presents"]
    presents.update({name: np.full(rows, -1) for name in presents})
    summary = summarize(result)
    assert (summary["capture"]["average_fps"], summary["capture"]["not_displayed_share"]) == (None, None)
    assert "has no average FPS." in whole_page(subject_of([result]).page).plain


def with_times(frame_time_ms, screen_ms=None):
    """A capture whose frames are displayed at `screen_ms`, or as they are presented."""

    def adjust(times_ms):
        times_ms["frame_time"][:] = frame_time_ms
        times_ms["present_to_screen_time"][:] = 50 + (
            0 if screen_ms is None else screen_ms - np.cumsum(frame_time_ms)
        )

    return describe_capture(make_capture(frames=len(frame_time_ms), adjust=adjust))


@pytest.mark.parametrize("group_ms", [[2, 18], [1, 1, 28], [1, 1, 1, 37]])
def test_unmarked_generation_adds_the_screens_lows(group_ms):
    frame_time_ms = np.resize(group_ms, 1200) * np.random.default_rng(0).uniform(0.97, 1.03, 1200)
    frame_time_ms[600] += 100
    summary = with_times(frame_time_ms, 10.0 * np.arange(1200) + 100 * (np.arange(1200) >= 600))
    capture = summary.capture
    assert (capture.generation, capture.stutters.count) == ("evident", 1)
    assert capture.displayed_one_percent_low_fps == pytest.approx(1000 / (10 + 100 / 12))
    assert [(warning.code, warning.value) for warning in summary.warnings] == [
        ("evident_generation", len(group_ms))
    ]


def test_a_rhythm_that_reaches_the_screen_is_not_called_generation():
    summary = with_times(np.resize([16.7, 33.3], 600))
    assert (summary.capture.generation, [warning.code for warning in summary.warnings]) == (
        None,
        ["uneven_pacing"],
    )


def test_noise_and_a_slower_scene_are_neither_rhythm_nor_stutter():
    frame_time_ms = np.repeat([8.0, 30, 8], 400) * np.random.default_rng(0).uniform(0.7, 1.3, 1200)
    summary = with_times(frame_time_ms)
    assert (summary.capture.stutters.count, summary.warnings) == (0, [])
