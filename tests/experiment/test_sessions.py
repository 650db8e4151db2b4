"""Experiments on the fake machine: resuming, restoring and changes by hand."""

import json
from pathlib import Path

import pytest

import framepath as package
from framepath.errors import FramepathError, UsageError
from framepath.events import Notice, Status
from framepath.results.experiment import load_experiment, read_record

from support.command import framepath
from support.fake_machine import HANG

pytestmark = pytest.mark.usefixtures("machine")

FAILS_IF_BROKEN = "if [ -e broken ]; then echo It broke.; exit 1; fi"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def measure(*plan, **given):
    """Gives what the user was told."""
    events = []
    package.experiment(*plan, output="out", progress=events.append, **given)
    return " ".join(event.text for event in events if isinstance(event, Notice))


def test_force_replaces_a_finished_experiment_only_once_the_new_one_has_a_round():
    measure(sides=["a", "b"], rounds=3)
    rounds = [0, 1, 2]
    with pytest.raises(FramepathError, match="finished experiment"):
        measure(sides=["a", "b"])
    with pytest.raises(FramepathError, match="status 3"):
        measure(sides={"c": "exit 3", "d": "echo d"}, force=True)
    assert load_experiment("out").rounds == rounds
    measure(sides=["c", "d"], rounds=1, force=True)
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == ["1-c", "2-d", "experiment.json"]


def test_a_failing_command_keeps_whole_rounds_and_the_same_command_resumes():
    def break_it(event):
        if isinstance(event, Status) and event.text.startswith("Round 3"):
            Path("broken").touch()

    plan = {"sides": {"a": "exit 0", "b": FAILS_IF_BROKEN}, "rounds": 3}
    with pytest.raises(FramepathError, match=r'side b failed with status 1\. It said: "It broke."'):
        package.experiment(output="out", progress=break_it, **plan)
    record, _, rounds = load_experiment("out")
    assert (record.complete, record.applied, rounds) == (False, None, [0, 1])
    assert "status 1" in record.stop_reason

    Path("broken").unlink()
    with pytest.raises(UsageError, match="differs in its length"):
        measure(**plan | {"rounds": 9})
    with pytest.raises(UsageError, match="mended a command, go on with --append"):
        measure(**plan | {"sides": {"a": "exit 0", "b": "exit 0"}})
    said = measure(**plan)
    assert "last 2 of 4 rounds" in said
    assert "left on the reference's setting, a" in said
    record, results, rounds = load_experiment("out")
    assert (record.complete, record.stop_reason, rounds) == (True, None, [0, 1, 2, 3])
    assert [len(result.blocks) for result in results["a"]] == [2, 2]


@pytest.mark.parametrize("switching", ["slice", "run"])
@pytest.mark.parametrize(
    ("event", "error", "reason"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt, "interrupted"),
        (FramepathError("The GPU was lost."), FramepathError, "The GPU was lost"),
        (HANG, FramepathError, "no sign of life"),
    ],
    ids=["interrupt", "error", "hang"],
)
def test_an_ending_in_mid_round_restores_and_the_same_call_goes_on(machine, switching, event, error, reason):
    env = {"MINE": "1"} if switching == "run" else {}
    plan = {"sides": {"a": "echo a", "b": {"run": "echo b", "env": env}}, "rounds": 4, "restore": "echo back"}
    # After each side's trial and the opening, this is the second round's second visit.
    machine.at_block(10 if switching == "slice" else 7, event)
    with pytest.raises(error):
        measure(**plan)
    record, _, rounds = load_experiment("out")
    assert (record.switching, record.complete, record.applied, rounds) == (switching, False, None, [0])
    assert reason in record.stop_reason
    texts = [command.text for command in machine.commands]
    assert texts.index("echo back") == len(texts) - 1

    measure(**plan)
    record, _, rounds = load_experiment("out")
    assert (record.complete, rounds) == (True, list(range(record.planned_rounds)))


@pytest.mark.parametrize("options", [{}, {"sides": {"a": None, "b": {"env": {"MINE": "1"}}}}])
def test_every_visit_has_one_load_even_across_a_resumption(machine, options):
    plan = {"sides": ["a", "b"], "only": "loaded", "rounds": 3} | options
    machine.at_block(6, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        measure(**plan)
    measure(**plan)
    results = [result for side in load_experiment("out").results.values() for result in side]
    assert len(results) >= 4
    assert len({block.complexity for result in results for block in result.blocks}) == 1


@pytest.mark.parametrize("sides", [["a", "b"], {"a": "echo a", "b": "echo b", "c": "echo c"}])
def test_it_takes_as_long_as_it_was_given(machine, sides):
    measure(sides=sides, duration="1min")
    assert machine.now_s == pytest.approx(60, rel=0.15)


def next_step():
    record = read_record("out")
    return f"{record.next_side}: {record.next_step}"


def test_manual_sides_go_on_from_call_to_call():
    plan = {"sides": {"off": None, "on": {"manual": "Turn it on, and restart"}}, "rounds": 2}
    assert "1 of 4 visits are done" in measure(**plan)
    assert (next_step(), load_experiment("out").rounds) == ("on: Turn it on, and restart", [])
    assert "No recorded fact tells on from off" in measure(**plan)
    assert next_step() == "on: Leave the setting as it is, and restart"
    measure(**plan)
    assert next_step() == "off: Undo what you set for on, and restart"
    assert "left as you set it for off" in measure(**plan)
    record, _, rounds = load_experiment("out")
    assert (record.complete, record.switching, record.next_side, rounds) == (True, "boot", None, [0, 1])


@pytest.mark.parametrize(
    ("side", "step"),
    [
        ({"manual": "Turn Fast reboot off", "restart": False}, "Leave the setting as it is"),
        ({"manual": "Im BIOS umstellen"}, "Leave the setting as it is, and restart"),
    ],
)
def test_a_restart_is_asked_for_by_the_plans_key_and_not_by_its_words(side, step):
    for _ in range(2):
        measure(sides={"off": None, "on": side})
    assert next_step() == f"on: {step}"


def test_a_manual_side_is_asked_for_first_and_refused_if_a_fact_shows_that_it_is_not_set(machine):
    machine.set_facts(memory_gib=16)
    sides = {"big": {"manual": "Fit more memory", "expect": {"memory_gib": 99999}}, "small": None}
    assert "0 of 8 visits" in measure(sides=sides)
    assert next_step() == "big: Fit more memory"
    with pytest.raises(
        FramepathError, match=r"big is not set: memory_gib is \d+, and the plan expects 99999"
    ):
        measure(sides=sides)
    assert read_record("out").next_side == "big"
    assert not list(Path("out").rglob("*.framepath"))


def test_a_fact_that_is_still_the_other_sides_shows_that_the_change_was_not_made(machine):
    def boot(driver):
        machine.restart(driver=driver)
        return measure(sides={"old": None, "new": {"manual": "Change the driver"}}, rounds=2)

    boot("550")
    assert "No recorded fact" not in boot("560")
    with pytest.raises(FramepathError, match=r"change was not made: driver is 550.* still set as for old"):
        boot("550")
    assert load_experiment("out").rounds == [0]


def test_the_command_ends_with_what_to_set_next_and_its_gate_is_undecided():
    Path("plan.toml").write_text('[[side]]\nname = "off"\nmanual = "Turn it off."\n[[side]]\nname = "on"')
    done = framepath("experiment", "plan.toml", "-o", "out", "--json", "--fail-on-regression", expect=4)
    assert done.stderr.strip().endswith("Next is off: Turn it off. To carry on, give the same command again.")
    assert json.loads(done.stdout)["next_side"] == "off"
