"""A few of the kills of benchmarks/kills.py, and proof that its checks can fail."""

import os
import signal
import subprocess
import sys

import pytest
from msgspec.structs import replace

from framepath.results.writer import save

import kills
from support.measuring import Measured, baseline
from support.synthetic import make_result

pytestmark = [pytest.mark.linux, pytest.mark.measures]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """A run that compiles takes so long that every moment would come after the end of the next."""
    Measured(tmp_path_factory.mktemp("first"), *baseline(1, 5), "--headless")


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize(
    ("kind", "moments"),
    [
        ("run", [(0.7, signal.SIGKILL, "tree"), (0.8, signal.SIGHUP, "framepath")]),
        ("experiment", [(0.5, signal.SIGKILL, "framepath")]),
        ("import", [(0.6, signal.SIGKILL, "framepath"), (0.8, signal.SIGTERM, "tree")]),
    ],
    ids=["run", "experiment", "import"],
)
def test_a_kill_loses_nothing_and_leaves_nothing(tmp_path, kind, moments):
    kills.write_log(tmp_path / "game.csv")
    whole = kills.reference(kind, tmp_path / "whole")
    for number, moment in enumerate(moments):
        outcome = kills.attempt(kills.Kill(kind, *moment), whole, tmp_path / str(number))
        assert (outcome.lost, outcome.survivors, outcome.broken) == ([], [], []), moment


def test_a_setting_comes_back_beside_a_second_experiment():
    done = subprocess.run(
        [sys.executable, kills.__file__, "--kind", "setting", "--count", "3"],
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert b"3 tries" in done.stdout


def test_a_file_that_claims_too_much_is_found(tmp_path):
    result, path = make_result(), tmp_path / "a.framepath"
    result = replace(result, blocks=[block for block in result.blocks if "signals" in block.tables])
    whole = kills.rows(result)
    save(result, path)
    assert kills.inspect(tmp_path, whole) == (len(whole), [])
    path.write_bytes(path.read_bytes()[:5000])
    assert "a.framepath" in kills.inspect(tmp_path, whole)[1][0]
    save(replace(result, blocks=result.blocks[:-1]), path, force=True)
    assert "rows" in kills.inspect(tmp_path, whole)[1][0]


def test_a_process_that_is_left_is_found_and_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(kills, "PATIENCE_S", 0)
    command = [sys.executable, "-c", "print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {kills.TAG: str(tmp_path)}, **pipes) as left:
        left.stdout.readline()
        assert kills.end_survivors(str(tmp_path)) == [" ".join(command)]
        assert left.wait() == -signal.SIGKILL
