"""Whatever happens to an experiment, the user's own setting comes back."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import framepath as package
from framepath.claims import Claim, writing
from framepath.errors import FramepathError, UsageError
from framepath.events import Notice
from framepath.results.experiment import read_record
from framepath.session.experiment.plan import make_plan

from support.command import framepath

pytestmark = pytest.mark.usefixtures("machine")

RESTORE = """test ! -e stuck && printf %s "$FRAMEPATH_SAVED" > setting"""
SIDES = {"stock": None, "tweak": "printf tweak > setting"}


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FRAMEPATH_STATE_DIR", str(tmp_path / "state"))
    Path("setting").write_text("mine")


def measure(output="out", *, save="cat setting", restore=RESTORE, said=None, **given):
    """Gives what the user was told."""
    said = [] if said is None else said
    Path("plan.toml").write_text(f"save = '{save}'")
    given = {"sides": SIDES, "rounds": 1, "signals": 5} | given
    package.experiment("plan.toml", output, restore=restore, progress=said.append, **given)
    return " ".join(event.text for event in said if isinstance(event, Notice))


def setting():
    return Path("setting").read_text()


@pytest.mark.parametrize(
    "given",
    [
        {"sides": ["stock", "tweak=echo on"]},
        {"sides": ["tweak=echo on", "stock"]},
        {"sides": ["tweak=echo on"], "holds": ["stock=hog"]},
        {"sides": {"tweak": "echo on", "stock": {"manual": "Turn it off"}}},
        {"sides": ["a=echo a", "stock", "tweak=echo on"], "vary": ["priority=all"]},
    ],
)
def test_a_side_that_would_be_measured_under_anothers_setting_is_refused(given):
    with pytest.raises(UsageError, match=r"Side stock.* has no command.* Add a restore .*--restore COMMAND"):
        make_plan(**given)
    assert make_plan(**given, restore="echo off")


def test_one_tweak_is_not_measured_on_top_of_another(machine):
    seen = set()
    machine.delay("cpu_processing", lambda _: seen.add(setting()) or 0)
    measure(sides={"stock": None, "a": "printf +a >> setting", "b": "printf +b >> setting"})
    assert seen == {"mine", "mine+a", "mine+b"}


@pytest.mark.parametrize(
    "own", ["mine", "  cpu0 powersave\n\ncpu1 é", "\n".join(map(str, range(1000)))], ids=len
)
def test_save_takes_its_whole_output_and_no_warning(own):
    Path("setting").write_text(own)
    measure(save="echo deprecated >&2; cat setting; echo")
    assert setting() == own


def test_a_second_experiment_is_refused_before_it_saves_anything(machine):
    def second():
        assert setting() == "tweak"
        with pytest.raises(FramepathError, match="Another experiment is running"):
            measure("other")
        with pytest.raises(FramepathError, match="Another framepath is writing to"):
            package.run(Path("out").absolute(), append=True)

    # After the reference's trial and its opening.
    machine.at_block(6, second)
    measure()
    assert (len(machine.blocks) > 6, setting(), Path("other").exists()) == (True, "mine", False)
    measure("other")


@pytest.mark.portable
def test_a_claim_is_refused_while_any_process_holds_it():
    with writing(Path("out")), pytest.raises(FramepathError, match="Another"), writing(Path("x/../out")):
        pass
    claim = Claim(str(Path.cwd()))
    with subprocess.Popen(
        [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, **claim.for_child()
    ) as child:
        claim.close()
        second = Claim(str(Path.cwd()))
        second.close()
        child.communicate(b"\n")
    third = Claim(str(Path.cwd()))
    third.close()
    assert (claim.held, second.held, third.held) == (True, False, True)


def leave_applied(machine):
    def stop():
        Path("stuck").touch()
        raise KeyboardInterrupt

    said = []
    machine.at_block(6, stop)
    with pytest.raises(KeyboardInterrupt):
        measure(said=said)
    Path("stuck").unlink()
    assert setting() == "tweak"
    assert f'To undo it, run: {RESTORE} (FRAMEPATH_SAVED was "mine".)' in said[-1].text


@pytest.mark.parametrize(
    "again", [{}, {"force": True}, {"output": "other"}, {"restore": RESTORE + " # mended"}]
)
def test_a_setting_that_was_left_applied_is_not_saved_as_the_users(machine, again):
    leave_applied(machine)
    assert "Run its restore command (test …)" in " ".join(framepath("show", "out").stdout.split())
    assert '"mine" will be put back' in measure(**again)
    assert setting() == "mine"
    # From then on, the setting is the user's again.
    Path("setting").write_text("my new one")
    measure("third")
    assert setting() == "my new one"


@pytest.mark.parametrize(
    ("gone", "known"), [("out", 'and gave "mine"'), ("state", "which may be what tweak left")]
)
def test_where_the_own_setting_is_in_doubt_the_user_chooses(machine, gone, known):
    leave_applied(machine)
    for path in Path("state").glob("saved-*") if gone == "state" else ():
        path.unlink()
    if gone == "out":
        shutil.rmtree("out")
    with pytest.raises(FramepathError, match=f'gives "tweak", {known}.* Set the one'):
        measure()
    Path("setting").write_text("chosen")
    measure()
    assert setting() == "chosen"


def test_the_same_command_undoes_a_finished_experiment_whose_restore_failed(machine):
    sides = SIDES | {"stock": "printf stock > setting"}
    Path("stuck").touch()
    with pytest.raises(FramepathError, match="restore command failed"):
        measure(sides=sides)
    Path("stuck").unlink()
    blocks = len(machine.blocks)
    measure(sides=sides)
    record = read_record("out")
    assert (setting(), record.complete, record.applied, len(machine.blocks)) == ("mine", True, None, blocks)


@pytest.mark.linux
def test_a_second_ctrl_c_does_not_record_a_restored_setting_as_applied(machine):
    restore = f"if rm second 2>/dev/null; then kill -INT {os.getpid()}; sleep 9; fi; {RESTORE}"

    def first():
        Path("second").touch()
        signal.raise_signal(signal.SIGINT)

    said = []
    machine.at_block(6, first)
    with pytest.raises(KeyboardInterrupt):
        measure(restore=restore, said=said)
    assert (setting(), read_record("out").applied, Path("second").exists()) == ("mine", None, False)
    assert not [event for event in said if "left applied" in event.text]
