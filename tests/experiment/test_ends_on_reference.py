"""Where every side has a command and there is no `restore`, the machine ends on the reference's setting."""

import os
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

import framepath as package
from framepath.claims import Claim
from framepath.errors import CancelledError, FramepathError
from framepath.results.experiment import read_record

from support.command import wait_until

pytestmark = [pytest.mark.linux, pytest.mark.usefixtures("machine")]

PLAN = """
    rounds = 3
    options = { signals = 5 }
    [[side]]
    name = "stock"
    run = '[ ! -e broken ] && echo "$WORD" >setting'
    env = { WORD = "stock" }
    [[side]]
    name = "tweak"
    run = "echo tweak >setting; [ ! -e fails ] && if [ -e kills ]; then kill -9 $(cat kills); fi"
    env = { WORD = "stock" }
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plan.toml").write_text(PLAN)


def setting():
    return Path("setting").read_text().strip()


def measure():
    said = []
    with suppress(FramepathError, KeyboardInterrupt):
        package.experiment("plan.toml", "out", progress=said.append)
    return " ".join(event.text for event in said)


@pytest.mark.parametrize(
    "ending", [None, KeyboardInterrupt(), CancelledError("It was cancelled."), Path("fails").touch]
)
def test_at_every_ending(machine, ending):
    if ending:
        machine.at_block(7, ending)
    said = measure()
    assert (setting(), read_record("out").applied) == ("stock", None)
    assert "left on the reference's setting, stock" in said
    assert "left applied" not in said


def guardian_is_gone():
    with closing(Claim(f"settings {os.environ['FRAMEPATH_STATE_DIR']}")) as claim:
        return claim.held


def test_after_a_kill():
    script = """
import os, pathlib, sys, pytest, framepath
sys.path.append(sys.argv[1])
from support.fake_machine import FakeMachine
FakeMachine().install(pytest.MonkeyPatch())
pathlib.Path("kills").write_text(str(os.getpid()))
framepath.experiment("plan.toml", "out")
"""
    done = subprocess.run([sys.executable, "-c", script, Path(__file__).parents[1]], check=False)
    assert done.returncode == -9
    wait_until(guardian_is_gone)
    assert (setting(), read_record("out").applied) == ("stock", None)


def test_a_failure_to_go_back_is_told_and_the_same_command_mends_it(machine):
    package.experiment("plan.toml", "out")
    blocks = len(machine.blocks)
    Path("out").rename("first")
    machine.at_block(2 * blocks - 1, Path("broken").touch)
    assert "To undo it, run: [ ! -e broken ]" in measure()
    assert read_record("out").applied
    Path("broken").unlink()
    said = measure()
    assert "may still be applied" in said and "reference's setting" in said
    assert (setting(), read_record("out").applied) == ("stock", None)


def test_a_machine_that_no_side_has_touched_is_left_alone():
    Path("plan.toml").write_text('save = "false"\n' + PLAN)
    assert "reference's setting" not in measure()
    assert not Path("setting").exists()
