"""`framepath record` on Windows, against the stand-in for PresentMon. Its fixture checks that none stays."""

import os
import sys
from pathlib import Path

import pytest

from framepath.analysis.capture.summary import describe_capture
from framepath.errors import FramepathError
from framepath.processes import kill_all
from framepath.results.reader import load, load_runs
from framepath.session.recording import RecordOptions, record

from support.captures import simulate, table, text

pytestmark = pytest.mark.windows

OTHERS = simulate(200, application="private.exe", process_id=7, seed=1)
# Has the stand-in give rows under its own process's number, and exits once a second PresentMon has started.
GAME = """
import ctypes.wintypes, os, pathlib, sys, time
WS_VISIBLE, PM_REMOVE, WM_CLOSE = 0x10000000, 1, 0x10
folder, leaves = pathlib.Path(sys.argv[1]), sys.argv[2] == "leaves"
(folder / "game").write_text(str(os.getpid()))
with (folder / "output").open("ab") as output:
    output.write((folder / "rows").read_bytes().replace(b",4242,", b",%d," % os.getpid()))
user32, message = ctypes.windll.user32, ctypes.wintypes.MSG()
window = user32.CreateWindowExW(0, "STATIC", "game", WS_VISIBLE, 0, 0, 9, 9, None, None, None, None)
while not leaves or sum('"qpc_time": true' in call.read_text() for call in folder.glob("*.call")) < 2:
    time.sleep(0.05)
    if user32.PeekMessageW(ctypes.byref(message), None, 0, 0, PM_REMOVE) and message.message == WM_CLOSE:
        (folder / "asked").touch()
        if sys.argv[2] == "closes":
            sys.exit()
time.sleep(1)
"""
LAUNCHER = """
import os, pathlib, subprocess, sys, time
pathlib.Path(sys.argv[1]).write_text(str(os.getpid()))
subprocess.Popen(sys.argv[2:])
time.sleep(300)
"""


def output(frames):
    return text(table(frames), line_end="\r\n").encode()


def plan(presentmon, **changes):
    return RecordOptions(length_s=1, delay_s=0, silent=True, presentmon=presentmon.program)._replace(
        **changes
    )


def test_a_running_game_is_recorded_alone_and_losses_are_told(stand_in, tmp_path):
    presentmon = stand_in("lost events", output(simulate(process_id=os.getpid()) + OTHERS))
    record(tmp_path / "runs", plan(presentmon, process=str(os.getpid()), runs=2, silent=False))
    runs = load_runs(tmp_path / "runs")
    assert [(run.capture.rows, run.capture.lost_events, run.complete) for run in runs] == [(60, 12, True)] * 2
    assert describe_capture(runs[0]).capture.average_fps == pytest.approx(100, rel=0.05)
    assert b"private" not in (tmp_path / "runs" / "run-001.framepath").read_bytes()


@pytest.mark.parametrize(("game", "length_s"), [("closes", 1), ("stays", 1), ("leaves", 120)])
def test_a_launched_game_is_asked_to_close_and_its_launcher_is_left(
    stand_in, tmp_path, monkeypatch, game, length_s
):
    monkeypatch.setattr("framepath.session.recording.game.CLOSE_S", 1 if game == "stays" else 20)
    presentmon = stand_in("success", output(OTHERS))
    (presentmon.folder / "rows").write_bytes(output(simulate()).partition(b"\n")[2])
    command = [sys.executable, "-I", "-S", "-c", GAME, str(presentmon.folder), game]
    if game != "leaves":
        command = [sys.executable, "-I", "-S", "-c", LAUNCHER, str(presentmon.folder / "launcher"), *command]
    record(tmp_path / "game.framepath", plan(presentmon, command=command, length_s=length_s))
    left = presentmon.processes()
    kill_all(left)
    result = load(tmp_path / "game.framepath")
    assert (result.capture.application, result.capture.rows, result.complete) == (
        "game.exe",
        60,
        game != "leaves",
    )
    assert (presentmon.folder / "asked").exists() == (game != "leaves")
    ids = {one.pid for one in left}
    assert (int((presentmon.folder / "game").read_text()) in ids) == (game == "stays")
    assert game == "leaves" or int((presentmon.folder / "launcher").read_text()) in ids


def test_what_is_missing_is_named(stand_in, tmp_path):
    presentmon, path = stand_in("denied", b""), tmp_path / "game.framepath"
    with pytest.raises(FramepathError, match=r"No program absent\.exe is running"):
        record(path, plan(presentmon, process="absent.exe"))
    with pytest.raises(FramepathError, match="Performance Log Users"):
        record(path, plan(presentmon, process=Path(sys.executable).stem.upper()))
    assert not path.exists()
