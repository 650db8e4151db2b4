"""A secret, typed in every place that takes one, reaches no stored file and no report."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from msgspec.structs import replace

import framepath as package
from framepath.errors import CancelledError, FramepathError, UsageError
from framepath.results.experiment import RECORD_NAME, read_record
from framepath.results.sealing import digest, program_of
from framepath.results.writer import save

from support.command import framepath, wait_until
from support.fake_machine import HANG
from support.synthetic import make_result

pytestmark = [pytest.mark.linux, pytest.mark.usefixtures("machine")]

SECRET = "hunter2"
LOAD = f"sleep 99 || {SECRET}"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FRAMEPATH_STATE_DIR", str(tmp_path / "state"))


def command(name):
    """It prints the secret, and fails or hangs once a file of its name says so."""
    return f"KEY={SECRET} echo {SECRET} >&2; [ ! -e {name}-hangs ] || sleep 99; [ ! -e {name}-fails ]"


def write_plan(*, fresh_runs=False, hangs=False):
    Path("plan.toml").write_text(f"""
        save = "{command("save")}"
        restore = "{command("restore")}"
        rounds = 3
        command_timeout = {1 if hangs else 30}
        options = {{ background = "{LOAD}", signals = 5 }}
        [[side]]
        name = "a"
        env = {{ TOKEN = "{SECRET}" }}
        [[side]]
        name = "b"
        run = "{command("run")}"
        hold = "{command("hold")} && sleep 99"
        env = {{ TOKEN = "{SECRET * (1 + fresh_runs)}" }}
        options = {{ background = "{LOAD} b" }}
    """)


def assert_unseen(folder="out", *, forms=("md",)):
    assert (
        SECRET not in framepath("show", folder, "--full").stdout + framepath("show", folder, "--json").stdout
    )
    for form in forms:
        framepath("report", folder, "-o", f"{folder}.{form}")
    stored = [path for path in Path().rglob("*") if path.is_file() and path.name != "plan.toml"]
    assert [path for path in stored if SECRET.encode() in path.read_bytes() + bytes(path)] == []


ENDINGS = {
    "interrupt": KeyboardInterrupt(),
    "cancel": CancelledError("It was cancelled."),
    "crash": FramepathError("The GPU was lost."),
    "silence": HANG,
    **{name: Path(name).touch for name in ("run-fails", "restore-fails", "hold-fails", "run-hangs")},
}


@pytest.mark.parametrize("ending", [*ENDINGS, "save-fails"])
def test_no_ending_stores_a_secret(machine, ending):
    write_plan(hangs=ending == "run-hangs")
    if ending == "save-fails":
        Path(ending).touch()
    else:
        # In the second round. A held process needs real time to fail in.
        machine.at_block(9, ENDINGS[ending])
        for block in range(10, 14) if ending == "hold-fails" else ():
            machine.at_block(block, lambda: time.sleep(0.2))
    with pytest.raises((FramepathError, KeyboardInterrupt)) as caught:
        package.experiment("plan.toml", "out")
    # Whoever typed it is still shown what it printed.
    assert (SECRET in str(caught.value)) == ("-" in ending)
    assert read_record("out").stop_reason
    assert_unseen()


def test_nor_does_finishing_replacing_or_naming_sides_after_their_loads():
    write_plan(fresh_runs=True)
    package.experiment("plan.toml", "out", rounds=1)
    assert_unseen(forms=("html", "md"))
    answer = package.experiment(
        output="out", vary={"background": [None, LOAD, LOAD + "!"]}, rounds=1, force=True
    )
    assert [side["name"] for side in answer["plan"]] == [
        f"background={x}" for x in ("none", "sleep 1", "sleep 2")
    ]
    assert_unseen(forms=())


def test_nor_does_a_kill():
    write_plan()
    script = """
import os, sys, pytest, framepath
sys.path.append(sys.argv[1])
from support.fake_machine import FakeMachine
FakeMachine().install(pytest.MonkeyPatch()).at_block(9, lambda: os.kill(os.getpid(), 9))
framepath.experiment("plan.toml", "out")
"""
    assert (
        subprocess.run([sys.executable, "-c", script, Path(__file__).parents[1]], check=False).returncode
        == -9
    )
    wait_until(lambda: not read_record("out").applied)
    assert_unseen()


def test_nor_does_a_runs_background_load_which_must_still_be_the_same_to_append():
    options = {"output": "out", "blocks": 1, "signals": 5, "only": "baseline", "append": True}
    for _ in range(2):
        package.run(**options, background=LOAD)
    with pytest.raises(UsageError, match="--background is sleep"):
        package.run(**options, background=LOAD + "!")
    assert_unseen(forms=("html",))


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("sudo -n /opt/hunter2/cpupower set hunter2", "cpupower"),
        ("A=hunter2 B='a hunter2' env C=\"a hunter2\" curl", "curl"),
        (r'"C:\My hunter2\tool.exe" /key hunter2', "tool.exe"),
        ("sudo -p hunter2 tool", "sudo"),
        ("A=$(echo hunter2 x) tool", "command"),
        ("A=`echo hunter2 x` tool", "command"),
        (r"A=x\ hunter2 tool", "command"),
        ("A=hunter2", "command"),
    ],
)
def test_only_a_word_that_is_surely_the_program_is_kept(text, program):
    assert program_of(text) == program


def test_a_guess_cannot_be_tested_on_another_pc(monkeypatch):
    here = digest("pin 1234")
    assert here == digest("pin 1234") != digest("pin 1235")
    monkeypatch.setenv("FRAMEPATH_STATE_DIR", str(Path("elsewhere").absolute()))
    assert digest("pin 1234") != here


def test_a_folder_that_holds_whole_commands_prints_none_and_resumes(machine):
    """As 1.1.0 wrote it."""
    env = {"TOKEN": SECRET}
    sides = {
        "a": {"run": f"echo a {SECRET}", "env": env},
        "b": {"run": f"echo {Path.home()}/{SECRET}", "env": env},
    }
    plan = {"output": "out", "sides": sides, "rounds": 3, "signals": 5, "background": LOAD}
    machine.at_block(10, KeyboardInterrupt())
    with suppress(KeyboardInterrupt):
        package.experiment(**plan)
    shutil.rmtree("out/1-a/opening")
    record = json.loads(Path("out", RECORD_NAME).read_text())
    del record["opened"], record["forced"]
    record["sides"][0] |= sides["a"]
    record["sides"][1] |= {"run": f"echo ~/{SECRET}", "env": env}
    record["options"]["background"], record["restore"] = LOAD, f"echo {SECRET}"
    record["stop_reason"] = (
        f'The command of side b failed with status 1. It said: "{SECRET}" Mend the command.'
    )
    Path("out", RECORD_NAME).write_text(json.dumps(record))
    result = make_result()
    result.settings = replace(result.settings, background=LOAD)
    save(result, Path("old.framepath"))
    for source in "out", "old.framepath":
        assert SECRET not in framepath("show", source, "--full").stdout + json.dumps(
            package.summarize(source)
        )
    Path("old.framepath").unlink()

    with pytest.raises(UsageError, match="differs in its commands"):
        package.experiment(**plan | {"sides": sides | {"a": {"run": "echo a other", "env": env}}})
    said = []
    assert package.experiment(**plan, progress=said.append)["complete"]
    assert any("last 3 of 4 rounds" in event.text for event in said)
    assert_unseen()
