"""A recorded game as the Game mode's load."""

import numpy as np
import pytest

import framepath
from framepath.results.writer import save
from framepath.session.like import read_model
from framepath.session.pacing import cap_percent

from support import captures
from support.captures import LOGS, make_capture
from support.synthetic import make_result

TINY = {"blocks": 1, "signals": 50}


def with_gpu_times(times_ms, **options):
    return make_capture(adjust=lambda series: np.copyto(series["gpu_busy"], times_ms), **options)


@pytest.mark.portable
def test_a_log_and_its_capture_give_one_model_and_no_path_is_stored(machine, tmp_path):
    log = captures.write_log(tmp_path / "private-name.csv", 300)
    framepath.import_capture(log, tmp_path / "saved.framepath")
    model = read_model(log)
    assert model == read_model(tmp_path / "saved.framepath")
    framepath.experiment(None, tmp_path / "out", vary=["fps-cap=none,97%"], like=log, rounds=1)
    assert machine.jobs[0].gpu_times_ms == model.gpu_times_ms
    stored = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))
    assert b"game.exe" in stored
    assert b"private-name" not in stored


def test_a_run_follows_the_capture_and_is_continued_only_with_it(machine, tmp_path):
    game = with_gpu_times(14.0, frame_time_ms=14.2)
    (first,) = framepath.run(tmp_path, runs=1, like=game, **TINY)
    summary = framepath.summarize(first)
    assert summary["game"]["gpu_ms"] == pytest.approx(14, rel=0.02)
    assert "game_not_gpu_bound" not in {warning["code"] for warning in summary["warnings"]}
    for other in None, with_gpu_times(9.0):
        with pytest.raises(framepath.UsageError, match="--like"):
            framepath.run(tmp_path, append=True, like=other)
    assert len(framepath.run(tmp_path, append=True, like=game)) == 2


def test_a_game_that_its_gpu_did_not_limit_is_warned_of(machine):
    summary = framepath.summarize(framepath.run(like=with_gpu_times(6.0, frame_time_ms=16.7), **TINY))
    assert "game_not_gpu_bound" in {warning["code"] for warning in summary["warnings"]}


def test_the_caps_suit_the_games_ups_and_downs(machine):
    scenes_ms = np.tile(np.repeat([7.0, 11.0], 25), 40)
    assert (cap_percent((), 0.97), cap_percent((8.0,) * 100, 0.97)) == (97, 97)
    assert cap_percent(tuple(scenes_ms), 0.97) > 110
    answer = framepath.pacing(like=with_gpu_times(scenes_ms, frame_time_ms=9), duration="50s")
    uncapped, chosen = answer["points"][0], answer["recommended"]
    assert chosen["fps_cap"] > uncapped["fps"] > chosen["fps"] > 0.95 * uncapped["fps"]
    assert "2 frames in flight" in answer["headline"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (LOGS / "mangohud-per-frame.csv", "can't give GPU times. MangoHud logs how long each frame took"),
        (LOGS / "mangohud-0.6.8.csv", "can't give GPU times"),
        (LOGS / "capframex-two-runs.json", "holds 2 recordings"),
        (LOGS / "absent.csv", "absent.csv"),
        (with_gpu_times(np.nan), "can't give GPU times"),
        (with_gpu_times(np.tile([8, np.nan], 1000)), "1,000 of its 2,000 frames"),
        (with_gpu_times(8.0, frames=50), "needs 100 frames"),
        (with_gpu_times(0.1), "not in a menu"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_give_gpu_times_is_refused_with_the_reason(machine, source, cause):
    with pytest.raises(framepath.FramepathError, match=cause):
        framepath.pacing(like=source)
    assert not machine.jobs


def test_a_benchmark_is_no_game(tmp_path):
    save(make_result(blocks=1), tmp_path / "run.framepath")
    with pytest.raises(framepath.FramepathError, match="is a benchmark's result"):
        read_model(tmp_path / "run.framepath")
