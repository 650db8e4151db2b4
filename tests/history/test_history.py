import json
import os
import shutil

import numpy as np
import pytest

import framepath as api
from framepath.analysis.history import folder as reading
from framepath.output import cache_folder
from framepath.results.writer import save

from support.codes import Warnings
from support.command import framepath, framepath_json
from support.histories import save_night
from support.synthetic import make_result

pytestmark = pytest.mark.portable
IDLE, LOADED = "baseline.core_latency.p50", "loaded.core_latency.p50"
STEP = "Idle latency rose by 0.31 ms between build-12 and build-13, in CPU work."


def nightly(folder, delays_ms, **each):
    for night, delay_ms in enumerate(delays_ms):
        save_night(folder, night, delay_ms=delay_ms, **{name: of(night) for name, of in each.items()})
    return folder


@pytest.fixture(scope="module")
def stepped(tmp_path_factory):
    delays_ms = [0] * 5 + [1] + [0] * 6 + [0.31] * 5
    folder = tmp_path_factory.mktemp("nightly")
    return nightly(folder, delays_ms, system=lambda night: {"kernel": "6.17" if night < 12 else "6.18"})


def test_twenty_runs_with_a_delay_from_the_thirteenth_and_one_bad_run(machine, tmp_path):
    for number in range(1, 21):
        inject = {"cpu_processing": 1.0} if number == 7 or number >= 13 else None
        output = tmp_path / f"{number}.framepath"
        api.run(
            output=output, label=f"build-{number}", only=["baseline"], blocks=2, signals=50, inject=inject
        )
    (series,) = api.history(tmp_path)["series"]
    (step,) = series["steps"]
    assert (step["from"], step["to"], step["stage"]) == ("build-12", "build-13", "cpu_processing")
    assert step["delta_ms"] == pytest.approx(1, abs=0.05)
    assert "delay added to CPU work, in ms, went from 0 to 1." in step["text"]
    assert {each["to"] for each in series["outliers"]} == {"build-7"}


def test_every_form_tells_the_step_and_the_bad_run(stepped, tmp_path):
    said = " ".join(framepath("history", stepped).stdout.split())
    assert f"{STEP} The kernel went from 6.17 to 6.18." in said
    assert "build-06 was one bad run" in said
    for ending in "md", "html", "png":
        framepath("report", stepped, "--history", "-o", tmp_path / f"out.{ending}")
    assert "| build-13 to build-17 |" in (tmp_path / "out.md").read_text(encoding="utf-8")
    assert STEP in framepath_json("history", stepped)["series"][0]["steps"][0]["text"]
    assert "Step 1" in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("delays_ms", "code"),
    [
        ([0] * 7, 4),
        ([0] * 8, 0),
        ([0] * 8 + [0.5], 4),
        ([0] * 8 + [0.5, 0], 0),
        ([0] * 6 + [0.5] * 3, 3),
        ([0] * 4 + [0.5] * 10, 3),
        ([0] * 4 + [0.5] * 11, 0),
        ([0] * 5 + [0.5] * 4 + [0] * 3, 0),
    ],
)
def test_the_gate(delays_ms, code, tmp_path):
    assert (
        "Gate: "
        in framepath("history", nightly(tmp_path, delays_ms), "--fail-on-regression", expect=code).stdout
    )


def test_a_latest_run_that_stopped_early_does_not_pass(tmp_path):
    nightly(tmp_path, [0] * 9, complete=lambda night: night < 8)
    assert api.history(tmp_path)["gate"]["status"] == "undecided"


def test_the_threshold_and_the_metric_choose_what_counts(stepped):
    assert api.history(stepped, threshold="0.5ms")["gate"]["status"] == "pass"
    assert api.history(stepped, metrics=["baseline.gpu_execution.p50"])["gate"]["status"] == "pass"
    assert api.history(stepped, metrics=["baseline.cpu_processing.mean"])["gate"]["status"] == "regression"
    assert api.history(stepped, metrics=["game.fps"])["gate"]["status"] == "undecided"
    assert "the nearest is" in framepath("history", stepped, "--metric", "latency", expect=2).stderr


def test_drift_is_called_drift(tmp_path):
    (series,) = api.history(nightly(tmp_path, [0.004 * night for night in range(20)]))["series"]
    assert series["steps"] == []
    assert (series["drifts"][0]["figure"], series["drifts"][0]["worse"]) == (IDLE, True)


def test_machines_form_series_and_labels_form_points(tmp_path):
    def gpu(night):
        return {"gpu": f"llvmpipe (LLVM {night}.0, 256 bits)"}

    nightly(tmp_path, [0] * 16, label=lambda night: f"b{night // 2}", system=gpu)
    save_night(tmp_path / "other", 3, delay_ms=5, system={"cpu": "Another CPU"})
    answer = api.history(tmp_path)
    assert [[point["runs"] for point in each["points"]] for each in answer["series"]] == [[2] * 8, [1]]
    assert answer["gate"]["status"] == "pass"


def test_time_orders_the_points_and_names_do_where_there_is_none(tmp_path):
    def order(folder):
        return [point["label"] for point in api.history(folder)["series"][0]["points"]]

    names = ["b-10", "b-9", "a"]
    assert order(nightly(tmp_path / "dated", [0] * 3, label=names.__getitem__)) == names
    undated = nightly(tmp_path / "undated", [0] * 3, label=names.__getitem__, created_utc=lambda _: None)
    assert order(undated) == names[::-1]
    assert "ordered_by_name" in Warnings(api.history(undated)["warnings"])


def test_loaded_is_followed_at_one_load(tmp_path):
    answer = api.history(nightly(tmp_path, [0] * 12, load=lambda night: 100.0 + (night < 3)))
    figures = answer["series"][0]["figures"]
    assert [value is None for value in figures[LOADED]] == [True] * 3 + [False] * 9
    assert None not in figures[IDLE]
    assert "other_loads_left_out" in Warnings(answer["warnings"])


def test_the_cache_notices_a_change_and_may_be_lost(stepped, tmp_path, monkeypatch):
    folder, read, load = shutil.copytree(stepped, tmp_path / "copy"), [], reading.load
    monkeypatch.setattr(reading, "load", lambda path: read.append(path.name) or load(path))
    first = api.history(folder)
    assert (api.history(folder), len(read)) == (first, 17)
    for cache in cache_folder().iterdir():
        cache.write_bytes(b'{"version": ')
    assert api.history(folder) == first
    shutil.rmtree(cache_folder())
    assert api.history(folder) == first
    read.clear()
    status = (folder / "build-06.framepath").stat()
    os.utime(save_night(folder, 5), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert api.history(folder)["series"][0]["outliers"] == []
    assert read == ["build-06.framepath"]
    (folder / "build-02.framepath").write_bytes(b"SQLite format 3\0")
    answer = api.history(folder)
    assert (answer["skipped"], len(answer["series"][0]["steps"])) == (["build-02.framepath"], 1)
    assert "build-02.framepath" in Warnings(answer["warnings"])["unreadable_results"]


def test_show_points_nightly_builds_to_history(stepped, tmp_path):
    assert "framepath history" in framepath("show", stepped, expect=1).stderr
    said = framepath("show", nightly(tmp_path, [0] * 3)).stdout
    assert "framepath history" in said
    assert said.startswith("build-01 to build-03: 3 runs")


def test_bmf_has_benchers_shape_and_units(tmp_path):
    for seed in range(3):
        save(make_result(seed=seed, blocks=2), tmp_path / "runs" / f"run-{seed}.framepath")
    framepath("export", tmp_path / "runs", "--format", "bmf", "-o", tmp_path / "out.json")
    document = json.loads((tmp_path / "out.json").read_bytes())
    for metric in (metric for measures in document.values() for metric in measures.values()):
        assert metric["lower_value"] <= metric["value"] <= metric["upper_value"]
    mean_ms = api.summarize(tmp_path / "runs")["figures"][IDLE]["mean_ms"]
    assert document[IDLE]["latency"]["value"] == pytest.approx(mean_ms * 1e6)
    with pytest.raises(api.FramepathError, match="different labels"):
        api.export(nightly(tmp_path / "builds", [0, 0]), tmp_path / "builds.json", format="bmf")


def test_a_games_frame_rate_steps_in_a_series_of_its_own(stepped, tmp_path):
    folder = shutil.copytree(stepped, tmp_path / "all")
    for day in range(10):
        frames_ms = np.random.default_rng(day).normal(10 if day < 6 else 12.5, 0.2, 300)
        rows = (
            f"game.exe,1,0x1,{at / 1000},{ms}" for at, ms in zip(frames_ms.cumsum(), frames_ms, strict=True)
        )
        log = tmp_path / f"day-{day + 5}.csv"
        log.write_text(
            "\n".join(["Application,ProcessID,SwapChainAddress,TimeInSeconds,MsBetweenPresents", *rows])
        )
        framepath("import", log, "-o", folder / f"{log.stem}.framepath")
    _, game = api.history(folder)["series"]
    (step,) = game["steps"]
    assert (step["figure"], step["to"], step["worse"]) == ("capture.average_fps", "day-11", True)
    assert step["delta"] == pytest.approx(-20, abs=1)


def test_a_backlog_is_laid_to_the_stage_that_caused_it(tmp_path):
    answer = api.history(nightly(tmp_path, [0] * 5 + [2] * 4), metrics=[LOADED])
    (step,) = answer["series"][0]["steps"]
    assert step["delta_ms"] > 4
    assert step["stage"] == "cpu_processing"
