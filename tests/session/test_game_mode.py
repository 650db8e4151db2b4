"""The Game mode above the worker: its options, its figures and its experiments, on the fake machine."""

import pytest

import framepath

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
