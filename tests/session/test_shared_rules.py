"""What every command does alike: reading a time, and writing into a folder."""

import sys

import pytest

import framepath as package
from framepath.actions import Resume
from framepath.errors import FramepathError, UsageError
from framepath.events import PROGRESS, Notice, tell_nobody
from framepath.session.options import parse_time_s
from framepath.session.result_folder import ResultFolder

from support.captures import simulate, table, text
from support.command import framepath
from support.synthetic import make_result

TWO_SIDES = "--side", "a", "--side", "b"


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        ("60", 60),
        ("90s", 90),
        ("5m", 300),
        ("5 min", 300),
        ("1H", 3600),
        ("50ms", 0.05),
        (".5", 0.5),
        (1e-5, 1e-5),
    ],
)
def test_a_time_is_read(given, seconds):
    assert parse_time_s("--for", given) == pytest.approx(seconds)


@pytest.mark.parametrize(
    "given", ["", "s", "soon", "1.2.3", "1,5", "-1", "nan", "1e999", "1h30m", "2h", True]
)
def test_what_is_no_time_or_too_long_is_refused(given):
    with pytest.raises(UsageError, match="--for takes a time from 0 to 3,600 s"):
        parse_time_s("--for", given, 0, 3600)


@pytest.mark.parametrize(
    ("command", "option"),
    [
        *((("experiment", *TWO_SIDES), option) for option in ("--for", "--settle", "--command-timeout")),
        *((("record",), option) for option in ("--for", "--delay")),
        *((("import", "log.csv"), option) for option in ("--from", "--to")),
    ],
)
def test_every_option_reads_its_time_alike(tmp_path, command, option):
    said = framepath(*command, "-o", "out", option, "soon", cwd=tmp_path, expect=2).stderr
    assert f"{option} takes a time" in said and "60, 50ms, 90s, 5m or 1h" in said


@pytest.mark.parametrize(
    "command", [("run",), ("experiment", *TWO_SIDES), ("import", "log.csv"), ("record", sys.executable)]
)
def test_every_command_refuses_the_same_of_a_folder(tmp_path, command):
    (tmp_path / "log.csv").write_text(text(table(simulate())))
    (tmp_path / "file").write_text("mine")
    both = framepath(*command, "-o", "out", "--append", "--force", cwd=tmp_path, expect=2)
    assert "Choose one" in both.stderr and not (tmp_path / "out").exists()
    assert "file is a file" in framepath(*command, "-o", "file", "--append", cwd=tmp_path, expect=1).stderr
    assert (tmp_path / "file").read_text() == "mine"


def test_a_next_step_is_an_action_and_not_in_the_sentence(machine, tmp_path):
    events = []
    machine.at_block(5, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        package.experiment(output=tmp_path / "cut", sides=["a", "b"], progress=events.append)
    assert events[-1] == Notice(
        f"The rounds that were finished are in {tmp_path / 'cut'}.", Resume(), PROGRESS
    )

    sides = {"a": {"expect": {"cpu": "another"}}, "b": {"manual": "Change it"}}
    with pytest.raises(FramepathError, match="same command") as refused:
        package.experiment(output=tmp_path / "by-hand", sides=sides)
    assert refused.value.action == Resume() and "command" not in refused.value.message


def test_append_numbers_on_and_force_replaces_only_our_runs_once_there_is_a_new_one(tmp_path):
    first, ninth, theirs = (tmp_path / f"{name}.framepath" for name in ("run-001", "run-009", "mine"))
    for path in first, ninth, theirs:
        path.touch()
    assert ResultFolder(tmp_path, append=True, force=False).next_path().name == "run-010.framepath"
    with pytest.raises(FramepathError, match="--append"):
        ResultFolder(tmp_path, append=False, force=False)
    with pytest.raises(FramepathError, match=r"mine\.framepath.*will not delete"):
        ResultFolder(tmp_path, append=False, force=True)

    theirs.unlink()
    folder = ResultFolder(tmp_path, append=False, force=True)
    assert folder.next_path() == first and ninth.exists()
    folder.next_writer(tell_nobody).commit(make_result(blocks=1, signals=5))
    assert list(tmp_path.glob("*.framepath")) == [first]
    assert folder.next_path().name == "run-002.framepath"
