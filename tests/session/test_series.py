"""--runs, --append and --load-from."""

import pytest

import framepath as package
from framepath.results.reader import load_runs

from support.command import framepath, framepath_json
from support.measuring import baseline

pytestmark = pytest.mark.usefixtures("machine")

LOADED = "--only", "loaded", "--blocks", 1, "--signals", 10, "--headless"
NO_GPU = *baseline(1, 10), "--backend", "none"

pytestmark = pytest.mark.portable


@pytest.mark.linux
@pytest.mark.measures
def test_a_real_repeat_reuses_the_first_runs_load(tmp_path):
    framepath("run", "-o", tmp_path, "--runs", 2, *LOADED)
    first, second = (run.calibration for run in load_runs(tmp_path))
    assert (first.reused, second.reused, second.complexity) == (False, True, first.complexity)


def test_repeats_share_one_load_and_append_keeps_the_folders_settings(machine, tmp_path):
    spread = framepath_json("run", "-o", tmp_path, "--runs", 2, *LOADED, "--label", "stock")
    assert spread["runs"] == 2
    framepath("run", "-o", tmp_path, "--append")
    runs = load_runs(tmp_path)
    assert [run.calibration.reused for run in runs] == [False, True, True]
    assert len({(run.calibration.complexity, run.label, run.settings.signals) for run in runs}) == 1

    assert "--signals is 10" in framepath("run", "-o", tmp_path, "--append", "--signals", 11, expect=2).stderr
    assert "--append" in framepath("run", "-o", tmp_path, "--runs", 2, expect=1).stderr
    other = package.run(only="loaded", blocks=1, signals=10, headless=True, load_from=tmp_path)
    assert (other.calibration.complexity, other.calibration.reused) == (runs[0].calibration.complexity, True)

    framepath("run", "-o", tmp_path, "--runs", 1, "--force", *NO_GPU)
    assert [run.workload.backend for run in load_runs(tmp_path)] == ["none"]
    assert "no load to reuse" in framepath("run", "--load-from", tmp_path, cwd=tmp_path, expect=1).stderr


def test_an_interrupted_series_keeps_its_runs_and_append_goes_on_from_there(machine, tmp_path):
    machine.at_block(3, KeyboardInterrupt())
    framepath("run", "-o", tmp_path, "--runs", 5, *LOADED, expect=130)
    framepath("run", "-o", tmp_path, "--append")
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["run-001", "run-002", "run-003"]
    assert {(run.complete, run.calibration.complexity) for run in load_runs(tmp_path)} == {
        (True, machine.complexity)
    }


def test_append_refuses_a_machine_that_has_changed_before_it_measures(machine, tmp_path):
    framepath("run", "-o", tmp_path, "--runs", 1, *LOADED)
    machine.restart(driver="2")
    assert "driver" in framepath("run", "-o", tmp_path, "--append", expect=1).stderr
    assert len(machine.blocks) == len(load_runs(tmp_path)) == 1


def test_the_api_gives_what_the_file_holds_and_writes_nothing_unasked(machine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"only": ["baseline"], "blocks": 2, "signals": 5, "backend": "none"}
    assert package.summarize(package.run(**options))["backlog"]["baseline"]["signals"] == 10
    assert not list(tmp_path.iterdir())
    assert package.summarize(package.run("a.framepath", **options)) == framepath_json("show", "a.framepath")


def test_a_run_with_no_output_is_saved_under_the_time(machine, tmp_path):
    done = framepath("run", *NO_GPU, cwd=tmp_path)
    (saved,) = tmp_path.glob("framepath-*.framepath")
    assert f"framepath report {saved.name}" in done.stderr
