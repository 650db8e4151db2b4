"""Stages, row by row, and the summary that is made of them."""

import numpy as np
import pytest
from msgspec.structs import replace

from framepath import summarize
from framepath.analysis.run.timeline import build_timeline
from framepath.results.marks import MISSING, PAIR_COLUMNS, ScreenState, empty_table
from framepath.results.stages import CONSECUTIVE, PRESENTATION_STAGES

from support.synthetic import PERFORMANCE_MS, STAGES_MS, make_result

BASELINE = {"modes": ("baseline",)}
SHOWN, DISCARDED = ScreenState.DISPLAYED, ScreenState.DISCARDED


def test_each_stage_reads_its_true_time_and_they_add_up_in_every_row():
    result = make_result(noise=0)
    path = summarize(result)["latency_path"]["baseline"]
    assert {stage: path[stage]["p50_ms"] for stage in STAGES_MS} == pytest.approx(STAGES_MS, abs=2e-6)
    timeline = build_timeline(make_result(noise=0.3))
    total_ms = sum(timeline.stage_ms(stage) for stage in CONSECUTIVE)
    assert total_ms == pytest.approx(timeline.stage_ms("core_latency"), abs=2e-6)


def test_signals_that_share_a_frame_are_each_charged_their_own_wait():
    def stall(mode, round_index, times_ms):
        times_ms["gpu_execution"][10] = 45

    result = make_result(blocks=1, signals=30, adjust=stall, **BASELINE)
    timeline = build_timeline(result)
    shared = timeline["frame_id"] == 11
    assert shared.sum() >= 3
    assert (timeline["backlog"][shared] == 1).all()
    assert (np.diff(timeline.stage_ms("core_latency")[shared]) < -7).all()
    summary = summarize(result)
    diagnostics, backlog = summary["diagnostics"]["baseline"], summary["backlog"]["baseline"]
    assert diagnostics["wake_without_backlog"]["max_ms"] < 0.1
    assert diagnostics["gpu_end_to_fence_seen"]["count"] == backlog["frames"] == 31 - shared.sum()


def test_a_consumer_that_came_late_to_the_fence_is_not_counted_as_an_interrupt():
    result = make_result(blocks=1, signals=10, **BASELINE)
    frames = result.blocks[0].tables["frames"]
    frames["fence_wait"][:4] = frames["fence_seen"][:4]
    figures = summarize(result)["diagnostics"]["baseline"]["gpu_end_to_fence_seen"]
    assert (figures["count"], figures["missing"]) == (6, 0)


def test_first_display_follows_discarded_frames_and_stops_at_an_unknown_one():
    result = make_result(blocks=1, signals=8, screen=True, **BASELINE)
    frames = result.blocks[0].tables["frames"]
    frames["screen_state"][:] = [SHOWN, DISCARDED, DISCARDED, SHOWN, DISCARDED, MISSING, SHOWN, DISCARDED]
    frames["screen_time"] = shown_ns = frames["present_start"] + 5_000_000
    timeline = build_timeline(result)
    assert timeline["first_display"].tolist() == [
        *shown_ns[[0, 3, 3, 3]],
        MISSING,
        MISSING,
        shown_ns[6],
        MISSING,
    ]
    assert np.flatnonzero(~np.isnan(timeline.stage_ms("signal_to_screen_time"))).tolist() == [0, 3, 6]
    presentation = summarize(result)["presentation"]
    assert [presentation[name] for name in ("presented", "displayed", "discarded", "unmatched")] == [
        8,
        3,
        4,
        1,
    ]


def test_displayed_frames_alone_flatter_a_mailbox_and_first_display_does_not():
    path = summarize(make_result(screen=True, **BASELINE))["latency_path"]["baseline"]
    assert path["signal_to_first_display"]["mean_ms"] == pytest.approx(0.54 + 16.67 / 2, abs=0.5)
    assert path["signal_to_screen_time"]["mean_ms"] < 6.5
    assert path["signal_to_first_display"]["missing"] == 0


def test_a_screen_time_before_its_present_or_from_a_failed_source_is_missing():
    result = make_result(blocks=1, signals=20, screen=True, **BASELINE)
    frames = result.blocks[0].tables["frames"]
    frames["screen_state"][:], frames["screen_time"] = SHOWN, frames["fence_seen"] + 1
    frames["screen_time"][:2] = frames["present_start"][:2] - 1
    assert summarize(result)["latency_path"]["baseline"]["present_to_screen_time"]["missing"] == 2
    result.presentation = replace(result.presentation, status="unavailable")
    summary = summarize(result)
    assert summary["latency_path"]["baseline"]["signal_to_first_display"]["count"] == 0
    assert summary["presentation"]["displayed"] is None


def test_a_headless_run_has_empty_presentation_stages():
    path = summarize(make_result(blocks=1, **BASELINE))["latency_path"]["baseline"]
    assert {(path[stage]["count"], path[stage]["p50_ms"]) for stage in PRESENTATION_STAGES} == {(0, None)}


def test_without_a_clock_the_gpus_own_time_survives_and_core_latency_does_not():
    result = make_result(blocks=1, **BASELINE)
    result.blocks[0].tables["driver_pairs"] = empty_table(PAIR_COLUMNS)
    summary = summarize(result)
    path = summary["latency_path"]["baseline"]
    assert (path["core_latency"]["missing"], path["gpu_execution"]["count"]) == (150, 150)
    assert summary["clock"]["method"] is summary["clock"]["uncertainty_ms"] is None
    assert summary["clock"]["reason"]


def test_performance_is_time_a_unit_and_wrong_output_is_left_out():
    result = make_result(blocks=2, noise=0, modes=("performance",))
    for block in result.blocks:
        block.tables["cpu_multi"]["units"] *= 4
    result.blocks[0].failed_checks = ["gpu"]
    performance = summarize(result)["performance"]
    assert performance["cpu_multi"]["p50_ms"] == pytest.approx(PERFORMANCE_MS["cpu_multi"] / 4)
    assert performance["frames_per_second"] == pytest.approx(1000 / PERFORMANCE_MS["combined"])
    assert (performance["gpu"]["count"], performance["gpu"]["missing"]) == (150, 150)
    assert performance["verified"] is False
