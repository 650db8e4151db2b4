"""However a command ends, it leaves no half-written file for long."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import framepath as package
from framepath.output import replacing

from support.command import COMMAND, framepath, wait_until
from support.measuring import baseline

pytestmark = pytest.mark.portable

RESULT = Path(__file__).parents[1] / "fixtures" / "format-1.framepath"
# The command, held at the moment when its output is written but has not yet taken its name.
HELD = """
import sys, time
from framepath import __main__, output

def hold(*_paths):
    print("held", flush=True)
    exec(then)
    for _ in range(1200):
        time.sleep(0.1)

output._rename = hold
then = sys.argv.pop(1)
__main__.main()
"""


def held_export(folder, then="pass"):
    command = [sys.executable, "-c", HELD, then, "export", RESULT, "--format", "csv", "-o", folder / "a.csv"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(list(map(str, command)), text=True, **pipes)
    assert process.stdout.readline() == "held\n"
    return process


@pytest.mark.linux
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_closed_terminal_ends_a_command_as_sigterm_does(tmp_path, name):
    with held_export(tmp_path) as process:
        assert list(tmp_path.iterdir())
        process.send_signal(getattr(signal, name))
        assert (process.wait(), list(tmp_path.iterdir())) == (130, [])


@pytest.mark.windows
def test_a_closed_console_ends_a_command_in_order(tmp_path):
    # Windows calls the handler on a thread of its own, and so does this.
    close = (
        "import threading; from framepath.cli import interrupts as i; "
        "threading.Thread(target=i.on_console_event, args=[i.CTRL_CLOSE_EVENT], daemon=True).start()"
    )
    with held_export(tmp_path, close) as process:
        assert (process.wait(), list(tmp_path.iterdir())) == (130, [])


@pytest.mark.linux
@pytest.mark.measures
def test_a_run_whose_real_terminal_closes_keeps_its_blocks_and_says_why(tmp_path):
    path, (master, terminal) = tmp_path / "a.framepath", os.openpty()
    arguments = "run", "-o", path, *baseline(500, 10), "--backend", "none"
    command = ["setsid", "--ctty", *COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        wait_until(path.exists)
        os.close(master)
        assert process.wait() == 130
    assert "interrupted" in package.load(path).stop_reason


def test_the_next_write_sweeps_up_after_a_killed_process_alone(tmp_path):
    with held_export(tmp_path) as killed, held_export(tmp_path) as alive:
        killed.kill()
        killed.wait()
        (tmp_path / f".framepath-{killed.pid}.partial-journal").touch()
        framepath("export", RESULT, "--format", "csv", "-o", tmp_path / "b.csv")
        names = sorted(path.name for path in tmp_path.iterdir())
        alive.kill()
    assert names == [f".framepath-{alive.pid}-0.partial", "b.csv"]


def test_a_failed_write_takes_its_journal_with_it(tmp_path):
    with pytest.raises(package.FramepathError), replacing(tmp_path / "a") as partial:
        Path(f"{partial}-journal").touch()
        raise OSError("disk full")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.windows
def test_a_file_that_a_scanner_holds_for_a_moment_still_gets_its_name(tmp_path):
    with replacing(tmp_path / "a") as partial:
        partial.write_text("whole")
        threading.Timer(0.5, partial.open().close).start()
    assert (tmp_path / "a").read_text() == "whole"


def test_ctrl_c_while_the_command_line_loads_is_quiet():
    code = """
import runpy, sys

class Interrupt:
    def find_spec(name, *_):
        if name == "typer":
            raise KeyboardInterrupt

sys.meta_path.insert(0, Interrupt)
runpy.run_module("framepath", run_name="__main__")
"""
    assert framepath("--help", command=[sys.executable, "-c", code], expect=130).stderr == ""


def test_the_version():
    assert framepath("--version", command=COMMAND).stdout == f"framepath {package.__version__}\n"
