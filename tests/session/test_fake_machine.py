"""The fake worker behaves as the real one does, and no test starts the real one unawares."""

import pytest

import framepath as package
from framepath.results.experiment import load_experiment
from framepath.results.marks import MISSING

from support.command import COMMAND, framepath
from support.fake_machine import FakeMachine


def shape(result):
    """All that the session's logic reads."""
    blocks = [
        (block.mode, block.round, block.long_visit, len(block.tables["signals"]["signal"]))
        for block in result.blocks
    ]
    has_gpu_marks = MISSING not in result.blocks[0].tables["frames"]["gpu_end_ticks"]
    return result.label, result.settings, result.complete, result.calibration.status, has_gpu_marks, blocks


def a_run(_folder):
    return [package.run(only="baseline,loaded", blocks=2, signals=5, backend="none", label="mine")]


def an_experiment(folder):
    package.experiment(
        output=folder, vary={"inject.cpu_processing": [0, 1]}, rounds=2, signals=5, headless=True
    )
    return [result for results in load_experiment(folder).results.values() for result in results]


@pytest.mark.measures
@pytest.mark.parametrize("measure", [a_run, an_experiment])
def test_the_fake_worker_gives_what_the_real_one_gives(tmp_path, monkeypatch, measure):
    real = measure(tmp_path / "real")
    machine = FakeMachine().install(monkeypatch)
    assert list(map(shape, measure(tmp_path / "fake"))) == list(map(shape, real))
    assert len(machine.jobs) == 1


@pytest.mark.parametrize("command", [None, COMMAND], ids=["in this process", "in its own"])
def test_a_real_run_needs_the_marker(tmp_path, command):
    with pytest.raises(pytest.fail.Exception, match=r"pytest\.mark\.measures"):
        framepath("run", cwd=tmp_path, command=command)
