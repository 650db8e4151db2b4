"""`framepath record` on Linux: vkcube on lavapipe, under the distribution's MangoHud."""

import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import psutil
import pytest

from framepath.analysis.capture.summary import describe_capture
from framepath.errors import FramepathError, UsageError
from framepath.processes import await_end, kill_all
from framepath.results.reader import load, load_runs
from framepath.results.survey import Ability
from framepath.session.recording import RecordOptions, check_recording, record
from framepath.session.recording.flatpak import EXTENSION_FOLDER, check_sandboxes
from framepath.session.recording.game import Game
from framepath.session.recording.mangohud_config import environment

from support import needs
from support.command import framepath, started, wait_until
from support.desktops import sway, xvfb

pytestmark = pytest.mark.linux

CUBE = ["vkcube", "--width", "64", "--height", "64"]
USERS_FILE = "fps_limit=30\nlog_interval=100\nlog_duration=1\noutput_folder=/nowhere\n"


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    """The user's own configuration caps the frame rate, and would spoil a log."""
    needs.program("mangohud"), needs.program("vkcube")
    home = tmp_path_factory.mktemp("config")
    (home / "MangoHud").mkdir()
    (home / "MangoHud" / "MangoHud.conf").write_text(USERS_FILE)
    with xvfb() as server:
        yield server.env | {"XDG_CONFIG_HOME": str(home)}


def test_repeats_read_the_users_frame_cap_and_leave_nothing_behind(env, tmp_path):
    options = "-o", tmp_path, "--for", "2s", "--delay", "0.3s", "--runs", 2, "--silent"
    with started("record", *options, "--", *CUBE, env=env) as running:
        running.await_step("Run 1 of 2: Recording")
        running.outcome(0)
        assert running.family
        assert not running.survivors()
    runs = load_runs(tmp_path)
    assert [run.complete for run in runs] == [True, True]
    for capture in (describe_capture(run).capture for run in runs):
        assert (capture.application, capture.sample_interval_ms) == ("vkcube", None)
        # A busy machine stretches some frames, so the cap is read from the median.
        assert 1000 / capture.series["frame_time"].p50_ms == pytest.approx(30, rel=0.05)
    assert [path.read_text() for path in Path(env["XDG_CONFIG_HOME"]).rglob("*.*")] == [USERS_FILE]


def test_a_run_under_another_cap_is_not_added_to_the_repeats(env, tmp_path):
    options = "-o", tmp_path / "runs", "--for", "1s", "--delay", "0s", "--append", "--silent"
    for cap in 30, 10:
        (tmp_path / "own.conf").write_text(f"fps_limit={cap}\n")
        own = env | {"MANGOHUD_CONFIGFILE": str(tmp_path / "own.conf")}
        done = framepath("record", *options, "--", *CUBE, env=own)
    assert "kept apart" in done.stderr
    assert [len(list(tmp_path.glob(f"runs/{inside}*.framepath"))) for inside in ("", "*-fps/")] == [1, 1]


def test_a_game_that_exits_early_keeps_what_was_recorded(env, tmp_path):
    output = tmp_path / "game.framepath"
    # The launcher ends at once, and leaves the game running.
    command = "sh", "-c", f"{' '.join(CUBE)} --c 100 &"
    framepath("record", "-o", output, "--for", "2m", "--delay", "0s", "--silent", "--", *command, env=env)
    summary = describe_capture(load(output))
    assert 10 < summary.capture.frames < 100
    assert "ended_early" in [warning.code for warning in summary.warnings]


def test_ctrl_c_keeps_what_was_recorded(env, tmp_path):
    output = tmp_path / "game.framepath"
    with started("record", "-o", output, "--delay", "0s", "--silent", "--", *CUBE, env=env) as running:
        running.await_step("Recording")
        time.sleep(1.5)
        running.send_signal(signal.SIGINT)
        assert "is saved" in running.outcome(130)
        assert not running.survivors()
    assert load(output).stop_reason == "It was cancelled."


NEWER_MANGOHUD = """
import os, sys, time
if sys.argv[1] == "--version":
    sys.exit(print("v0.6.9-1"))
options = dict(line.strip().split("=") for line in open(os.environ["MANGOHUD_CONFIGFILE"]))
assert (options["autostart_log"], options["log_interval"]) == ("1", "0")
with open(options["output_folder"] + "/game_2025-01-02_10-11-12.csv", "w", buffering=1) as log:
    log.write("os,cpu,gpu,ram\\nLinux,CPU,GPU,1\\n")
    log.write("fps,frametime,cpu_load,gpu_load,cpu_temp,gpu_temp,gpu_power,elapsed\\n")
    log.write("1,1000,0,0,0,0,0,1000000000\\n")
    for frame in range(1, 10**5):
        if not os.path.exists(log.name):
            break
        log.write(f"50,20,0,0,0,0,0,{(1000 + 20 * frame) * 10**6}\\n")
        time.sleep(0.02)
"""


def test_a_mangohud_that_writes_as_it_goes_is_followed(tmp_path, monkeypatch):
    """Against a stand-in, whose first frame is a loading screen."""
    (tmp_path / "mangohud").write_text(f"#!{sys.executable}{NEWER_MANGOHUD}")
    (tmp_path / "mangohud").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MANGOHUD_CONFIGFILE", os.devnull)
    assert check_recording() == Ability("ready", "With MangoHud 0.6.9.")
    (result,) = record(
        tmp_path / "game.framepath", RecordOptions(["true"], length_s=1, delay_s=0.3, silent=True)
    )
    capture = describe_capture(result).capture
    assert (capture.average_fps, capture.gaps, capture.saved_parts) == (50, 0, None)


def stand_in_flatpak(folder, monkeypatch):
    """Its sandbox gets only what the options grant. There is no MangoHud outside it."""
    sandbox = """
import os, sys
assert sys.argv[1] == "run" and sys.argv[-1] == "org.example.Game"
os.environ.clear()
os.environ.update(word[6:].split("=") for word in sys.argv if word.startswith("--env="))
assert os.environ["MANGOHUD"] == "1"
assert "--filesystem=" + os.path.dirname(os.environ["MANGOHUD_CONFIGFILE"]) in sys.argv
"""
    (folder / "flatpak").write_text(f"#!{sys.executable}{sandbox}{NEWER_MANGOHUD}")
    (folder / "flatpak").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


def test_a_game_is_followed_into_a_flatpak(tmp_path, monkeypatch):
    stand_in_flatpak(tmp_path, monkeypatch)
    options = RecordOptions(["flatpak", "run", "org.example.Game"], length_s=0.3, delay_s=0.1, silent=True)
    (result,) = record(tmp_path / "game.framepath", options)
    assert describe_capture(result).capture.average_fps == 50


def test_a_sandbox_that_can_never_log_is_refused_at_once(tmp_path):
    (tmp_path / ".flatpak-info").touch()
    for absent, advice in (
        ("app", None),
        ("logs", "flatpak run APP_ID"),
        (EXTENSION_FOLDER, "flatpak install"),
    ):
        with pytest.raises(FramepathError, match=advice) if advice else nullcontext():
            check_sandboxes([tmp_path], Path("/logs"))
        (tmp_path / absent).mkdir(parents=True)
    check_sandboxes([tmp_path], Path("/logs"))


@pytest.mark.parametrize("ending", [None, "SIGINT", "SIGKILL"])
def test_a_game_that_does_not_close_is_left_running(tmp_path, ending):
    """It has no window, and goes on printing after our terminal's pipe has closed."""
    game = NEWER_MANGOHUD.replace("break", "pass").replace("time.sleep", "os.write(2, b'.'), time.sleep")
    game = game.replace(
        "options =", f"open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))\noptions ="
    )
    (tmp_path / "mangohud").write_text(f"#!{sys.executable}{game}")
    (tmp_path / "mangohud").chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    options = [
        "-o",
        tmp_path / "out.framepath",
        "--for",
        "1m" if ending else "1s",
        "--delay",
        "0",
        "--silent",
    ]
    command = [sys.executable, "-m", "framepath", "record", *options, "--", "true"]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as recording:
        wait_until(lambda: any(tmp_path.glob("framepath-*/*.csv")))
        process = psutil.Process(int((tmp_path / "pid").read_text()))
        try:
            if ending:
                recording.send_signal(signal.Signals[ending])
            said = recording.communicate(timeout=60)[1]
            assert await_end([process], 0.2)
            assert ending == "SIGKILL" or b"still open" in said
        finally:
            kill_all([process])


@pytest.mark.parametrize(
    ("desktop", "cube"), [(xvfb, "vkcube"), (partial(sway, "mode 640x360"), "vkcube-wayland")]
)
def test_a_game_is_asked_to_close_and_its_neighbour_is_not(monkeypatch, desktop, cube):
    """It exits with 0 only on the request. Any signal would give another status."""
    with desktop() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        game, neighbour = Game(None), Game(None)
        try:
            for each in neighbour, game:
                each.launch([needs.program(cube), *CUBE[1:], "--present_mode", "2"])
            wait_until(game.close)
            assert (game.launched.wait(), neighbour.is_running()) == (0, True)
        finally:
            kill_all(game.family | neighbour.family)
            neighbour.launched.wait()


@pytest.mark.parametrize(
    ("inline", "kept"),
    [
        ("", ["fps_limit=40"]),
        ("fps_limit=30,log_interval=9", ["fps_limit=30"]),
        ("read_cfg,gpu_temp", ["fps_limit=40", "gpu_temp"]),
    ],
)
def test_the_configuration_is_the_one_that_mangohud_would_read(tmp_path, monkeypatch, inline, kept):
    (tmp_path / "MangoHud").mkdir()
    (tmp_path / "MangoHud" / "MangoHud.conf").write_text("fps_limit=60")
    (tmp_path / "MangoHud" / "wine-Game.conf").write_text("fps_limit=40\ncontrol=mine")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("MANGOHUD_CONFIG", inline)
    env = environment(["proton", "run", "/games/Game.exe"], tmp_path, {})
    lines = Path(env["MANGOHUD_CONFIGFILE"]).read_text().splitlines()
    assert [line for line in lines if not line.startswith(("log_", "permit", "output"))] == kept
    assert [line for line in lines if line.startswith("log_interval")][-1] == "log_interval=0"
    assert "MANGOHUD_CONFIG" not in env


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    output = tmp_path / "game.framepath"
    with pytest.raises(UsageError, match="give its command after --"):
        record(output, RecordOptions(process="game"))
    with pytest.raises(FramepathError, match="no-such-game is not a program"):
        record(output, RecordOptions(["no-such-game"]))
    needs.program("mangohud")
    with pytest.raises(FramepathError, match="closed before any frame"):
        record(output, RecordOptions(["true"]))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert check_recording().status == "unavailable"
    with pytest.raises(FramepathError, match="MangoHud was not found"):
        record(output, RecordOptions([sys.executable]))
    assert not output.exists()
