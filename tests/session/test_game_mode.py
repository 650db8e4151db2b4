"""The Game mode above the worker: its options, its figures and its experiments, on the fake machine."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

import framepath
from framepath.analysis.run.timeline import build_timeline
from framepath.reports.export import trace
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import first_screen
from framepath.results.trace import OWN, PROCESS, SPAN_COLUMNS, SPANS_TABLE, BlockTrace, Holder, TimedRole

G, C = 8.333, 3.0
SHORT = {"blocks": 2, "signals": 300}


def summary_of(**options):
    return framepath.summarize(framepath.run(**SHORT | options))


@pytest.mark.parametrize(
    ("options", "fps", "latency_ms", "limit"),
    [
        ({"only": "game"}, 120, 2.5 * G, "gpu"),
        ({"frames_in_flight": 3}, 120, 3.5 * G, "gpu"),
        ({"frames_in_flight": 1}, 86.5, 1.5 * (C + G), "one_in_flight"),
        ({"frames_in_flight": 3, "fps_cap": "97%"}, 116.4, G / 0.97 / 2 + C + G, "cap"),
        ({"frames_in_flight": 3, "fps_cap": "102%"}, 120, 3.5 * G, "gpu"),
        ({"fps_cap": 60}, 60, G + C + G, "cap"),
        ({"just_in_time": True}, 120, G / 2 + C + G, "gpu"),
        ({"gpu_ms": 4, "cpu_ms": 10}, 98, 5 + 10 + 4, "cpu"),
    ],
)
def test_each_rule_has_its_rate_its_latency_and_its_limit(machine, options, fps, latency_ms, limit):
    summary = summary_of(**options)
    assert summary["settings"]["modes"] == ["game"]
    assert summary["game"]["fps"] == pytest.approx(fps, rel=0.01)
    assert summary["latency_path"]["game"]["core_latency"]["mean_ms"] == pytest.approx(latency_ms, abs=0.7)
    assert summary["game"]["limited_by"] == limit
    assert summary["score"]["value"] is None


def test_a_run_without_it_has_none_of_its_settings(machine):
    summary = summary_of()
    assert (summary["game"], summary["settings"]["frames_in_flight"]) == (None, None)


def test_its_options_switch_by_slice_and_choose_the_mode(machine):
    answer = framepath.experiment(vary=["fps-cap=none,97%", "gpu-ms=8,4.5"], rounds=4)
    assert len(machine.jobs) == 1
    assert {moment.mode for moment in machine.blocks} == {"game"}
    assert {(at.settings.fps_cap, at.settings.gpu_ms) for at in machine.blocks} == {
        (cap, gpu_ms) for cap in (None, "97%") for gpu_ms in (8, 4.5)
    }
    assert answer["kind"] == "experiment"


def test_repeats_share_the_cpus_work(machine):
    first, _ = framepath.run(runs=2, only="game", blocks=1, signals=10)
    assert machine.jobs[1].load.game == first.game_load is not None


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ({"frames_in_flight": 3}, set()),
        ({"fps_cap": "97%"}, set()),
        ({"gpu_ms": 100, "frames_in_flight": 3}, set()),
        ({"fps_cap": 5}, set()),
        ({"fps_cap": 144}, {"cap_above_gpu_rate"}),
        ({"fps_cap": "100.5%"}, {"cap_above_gpu_rate"}),
        ({"fps_cap": 110, "frames_in_flight": 1}, {"cap_not_reached"}),
        ({"fps_cap": 110, "cpu_ms": 12}, {"cap_not_reached", "cpu_bound"}),
        ({"cpu_ms": 12}, {"cpu_bound"}),
        ({"cpu_ms": 12, "fps_cap": 60}, set()),
    ],
)
def test_what_holds_the_rate_back_is_said_and_no_other_warning_is(machine, options, codes):
    assert {warning["code"] for warning in summary_of(**options)["warnings"]} == codes


def test_a_gpu_time_that_was_not_reached_is_said(machine):
    result = framepath.run(gpu_ms=4, **SHORT)
    for block in result.blocks:
        block.pacing = replace(block.pacing, gpu_ms=1)
    (warning,) = framepath.summarize(result)["warnings"]
    assert "250 FPS, not the 1000" in warning["finding"]


def test_the_first_screen_has_the_rate_and_the_queue_as_a_step(machine):
    text = " ".join(
        first_screen(subject_of([framepath.run(frames_in_flight=3, **SHORT)]).page, "utf-8").plain.split()
    )
    assert "ms in a game loop, at 120 FPS." in text
    assert "the queue takes longest: 13.6 ms" in text
    assert re.search(r"Queue 4[678]%", text)
    assert "None worth hunting" in text


def test_frames_that_serve_no_signal_are_counted_and_exported(machine):
    machine.has_screen = True
    result = framepath.run(gpu_ms=2, cpu_ms=1, blocks=1, signals=100)
    (block,) = build_timeline(result).blocks
    made = len(block.frames["consumer_wake"])
    assert made > 400
    assert framepath.summarize(result)["presentation"]["presented"] == made
    assert sum(piece.name == "gpu_execution" for piece in trace._block_slices(block)) == made


@pytest.mark.parametrize("suffix", ["md", "html"])
def test_reports_give_the_queue(machine, tmp_path, suffix):
    framepath.report(framepath.run(only="game", **SHORT), output=tmp_path / f"report.{suffix}")
    assert "Queue" in (tmp_path / f"report.{suffix}").read_text(encoding="utf-8")


def test_a_trace_blames_who_delayed_a_frame_while_the_gpu_drew_the_last(machine):
    machine.delay("cpu_processing", lambda at: 4 * (round(at.now_s * 100) % 30 == 0))
    result = framepath.run(fps_cap="97%", **SHORT)
    result.settings = replace(result.settings, trace=True)
    for block in result.blocks:
        frames = block.tables["frames"]
        start_ns = frames["consumer_wake"][frames["cpu_end"] - frames["consumer_wake"] > 6e6]
        ones = np.ones_like(start_ns)
        columns = ones * TimedRole.CONSUMER, start_ns, start_ns + 4_000_000, ones, ones
        own = (TimedRole.GENERATOR, 0, 2**62, 0, 0)
        block.tables[SPANS_TABLE] = dict(zip(SPAN_COLUMNS, map(np.append, own, columns), strict=True))
        block.trace = BlockTrace(source="tracefs", holders=[Holder(OWN), Holder(PROCESS, "backup")])
    (culprit,) = framepath.summarize(result)["causes"]["game"]["culprits"]
    assert (culprit["name"], culprit["each_ms"]) == ("backup", pytest.approx(4, abs=0.5))


def test_runs_with_and_without_a_cap_compare_though_each_fitted_its_own_load(machine):
    sides = [framepath.run(runs=3, frames_in_flight=3, fps_cap=cap, **SHORT) for cap in (None, "97%")]
    answer = framepath.compare(*sides)
    assert answer["metrics"]["game.core_latency.p50"]["verdict"] == "faster"
    assert answer["rates"]["game.fps"]["b"] == pytest.approx(116.4, abs=0.1)
