"""Experiments of whole runs, the question for a password, and the folders that 1.1.0's `ab` wrote."""

import json
import os
import sys
from pathlib import Path

import pytest

import framepath as package
from framepath.errors import UsageError
from framepath.results.modes import DEFAULT_MODES, LOAD_MODES
from framepath.results.reader import load_runs
from framepath.session import sudo
from framepath.session.experiment.plan import make_plan
from framepath.session.experiment.run import prepare

from support.command import framepath, framepath_json, started

FIXTURES = Path(__file__).parent.parent / "fixtures"
SIDES = {"a": "exit 0", "b": "exit 0"}
# Like sudo, it reads a password from the terminal, remembers it, and with -n fails rather than asks.
SUDO = """#!/bin/sh
echo "$*" >> calls
if [ ! -e remembered ]; then
    [ "$1" = -n ] && { echo "a password is required"; exit 1; }
    read password < /dev/tty && [ "$password" = right ] && touch remembered
fi
"""


def schedule_of(options=None, **keys):
    return prepare(make_plan(sides=SIDES, options=options or {}, **keys))[0]


@pytest.mark.parametrize(
    ("options", "signals"), [({}, 3000), ({"preset": "quick"}, 600), ({"blocks": 2, "signals": 10}, 20)]
)
def test_a_visit_has_the_modes_and_the_signals_of_a_run(options, signals):
    schedule = schedule_of(options, runs=6)
    assert schedule.switching == "run"
    assert [(one.modes, one.signals) for one in schedule.rounds] == [(DEFAULT_MODES, signals)] * 6


def test_whole_runs_without_a_gpu_leave_out_the_modes_that_need_one():
    modes = schedule_of({"backend": "none"}, runs=1).rounds[0].modes
    assert set(modes) == set(DEFAULT_MODES) - set(LOAD_MODES)


@pytest.mark.parametrize(
    ("keys", "words"), [({"runs": 0}, "--runs takes"), ({"runs": 2, "rounds": 2}, "Choose one")]
)
def test_wrong_counts_are_refused(keys, words):
    with pytest.raises(UsageError, match=words):
        schedule_of(**keys)


@pytest.mark.measures
def test_each_visit_is_a_run_of_every_mode_on_one_load(tmp_path):
    answer = package.experiment(
        output=tmp_path, sides=["a", "b"], runs=1, blocks=1, signals=10, headless=True
    )
    runs = load_runs(tmp_path / "1-a") + load_runs(tmp_path / "2-b")
    assert [tuple(block.mode for block in run.blocks) for run in runs] == [DEFAULT_MODES] * 2
    assert len({run.calibration.complexity for run in runs}) == 1
    assert answer["complete"]


def test_the_scores_are_compared(machine, tmp_path):
    machine.delay("cpu_processing", lambda at: 2.0 * (at.command == "echo slow"))
    sides = "--side", "fast=echo fast", "--side", "slow=echo slow"
    answer = framepath_json("experiment", "-o", tmp_path, *sides, "--runs", 4, "--preset", "quick")
    assert answer["sides"][0]["score"]["verdict"] == "slower"
    assert "PC Score" in framepath("show", tmp_path).stdout


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Puts a stand-in for sudo first on the PATH. Gives the arguments of each call so far."""
    (tmp_path / "sudo").write_text(SUDO)
    (tmp_path / "sudo").chmod(0o755)
    (tmp_path / "calls").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    return lambda: (tmp_path / "calls").read_text().splitlines()


@pytest.mark.linux
@pytest.mark.measures
@pytest.mark.parametrize(("typed", "status"), [("right", 0), ("wrong", 1)])
def test_the_password_is_asked_for_before_the_first_command(calls, typed, status):
    ours, theirs = os.openpty()
    try:
        os.write(ours, f"{typed}\n".encode())
        command = ["setsid", "--ctty", "--wait", sys.executable, "-m", "framepath"]
        sides = "--side", "a=sudo -n set a", "--side", "b=sudo -n set b"
        length = "--rounds", "1", "--signals", "5", "--backend", "none"
        with started("experiment", "-o", "out", *sides, *length, command=command, stdin=theirs) as run:
            said = run.outcome(status)
    finally:
        os.close(ours)
        os.close(theirs)
    assert calls()[:3] == ["-n -v", "-v", "-n set a"]
    assert ("a password is required" in said) == bool(status)


@pytest.mark.linux
def test_the_password_is_renewed_when_due_and_only_for_commands_that_name_sudo(calls, monkeypatch):
    Path("remembered").touch()
    sudo.Sudo(["pseudo x", "./no-sudo x"]).renew()
    assert not calls()
    keeper = sudo.Sudo(["echo 1 | sudo tee x"])
    keeper.renew()
    keeper.renew()
    assert calls() == ["-n -v"]
    keeper.renew_at_s -= sudo.RENEW_AFTER_S
    keeper.renew()
    assert calls() == ["-n -v"] * 2


def test_a_folder_that_ab_wrote_gives_the_comparison_that_it_gave():
    then = json.loads((FIXTURES / "1.1.0-ab" / "figures.json").read_text("utf-8"))
    now = framepath_json("compare", FIXTURES / "1.1.0-ab")
    assert [(now[side]["label"], now[side]["runs"]) for side in "ab"] == [("BIOS (A)", 2), ("BIOS (B)", 2)]
    for key, figures in then.items():
        # These follow the figure's share of the false-alarm rate, which a release may change.
        del figures["detectable_ms"], figures["p_adjusted"]
        assert {name: now["metrics"][key][name] for name in figures} == pytest.approx(figures)
