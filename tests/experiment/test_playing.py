"""Experiments on a game that runs: a stand-in that logs as MangoHud does, and vkcube under the real one."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from framepath import experiment
from framepath.errors import FramepathError, UsageError
from framepath.processes import is_running, kill_all
from framepath.results.experiment import load_experiment
from framepath.session.tuning import Tuning, plan_tuning, put_back, tune

from support import needs
from support.command import framepath, wait_until
from support.desktops import xvfb

pytestmark = pytest.mark.linux

FPS = "capture.average_fps"
# Its frames are as long as its environment, its second thread's cores and its priority say.
GAME = """
import os, sys, threading, time
if sys.argv[1] == "--version":
    sys.exit(print("v0.8.1"))
folder = os.path.dirname(sys.argv[0])
open(f"{folder}/launches", "a").write(f"{os.getpid()}\\n")
worker = threading.Thread(target=time.sleep, args=[300], daemon=True)
worker.start()
options = dict(line.strip().split("=") for line in open(os.environ["MANGOHUD_CONFIGFILE"]))
with open(options["output_folder"] + "/game_2025-01-02_10-11-12.csv", "w", buffering=1) as log:
    log.write("os,cpu,gpu,ram\\nLinux,CPU,GPU,1\\n")
    log.write("fps,frametime,cpu_load,gpu_load,cpu_temp,gpu_temp,gpu_power,elapsed\\n")
    elapsed_ms = 0
    while not os.path.exists(f"{folder}/quit"):
        ms = int(os.environ.get("FRAME_MS", 10))
        ms *= 2 if len(os.sched_getaffinity(worker.native_id)) == 1 else 1
        ms /= 2 if os.getpriority(os.PRIO_PROCESS, worker.native_id) == -10 else 1
        elapsed_ms += ms
        log.write(f"{1000 / ms},{ms},0,0,0,0,0,{int(elapsed_ms * 10**6)}\\n")
        time.sleep(0.005)
"""
QUICK = {"game": ["true", "--token=hunter2"], "delay": 0, "settle": 0.05, "duration": 0.01, "silent": True}


@pytest.fixture
def launches(tmp_path, monkeypatch):
    """Gives the stand-in's processes so far. It has no window, so a signal stands for its button."""
    (tmp_path / "mangohud").write_text(f"#!{sys.executable} -IS{GAME}")
    (tmp_path / "mangohud").chmod(0o755)
    (tmp_path / "launches").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MANGOHUD_CONFIGFILE", os.devnull)
    monkeypatch.setattr("framepath.session.experiment.game_plan.MIN_VISIT_S", 0.1)
    monkeypatch.setattr("framepath.session.experiment.playing.FIRST_LOOK_S", 0.05)
    monkeypatch.setattr(
        "framepath.session.recording.game.ask_to_close", lambda ids: [os.kill(i, signal.SIGTERM) for i in ids]
    )
    yield lambda: list(map(int, (tmp_path / "launches").read_text().split()))
    (tmp_path / "quit").touch()


def fps_of(answer):
    figures = [answer["reference_figures"], *(side["figures"] for side in answer["sides"])]
    return [round(each[FPS]["value"]) for each in figures]


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_sides_set_the_cores_and_priority_of_one_running_game(launches, tmp_path):
    core = needs.two_cpus()[0]
    sides = {"stock": None, "pinned": {"options": {"cores": core}}}
    sides |= {"high": {"options": {"priority": "high"}}} if os.geteuid() == 0 else {}
    answer = experiment(output=tmp_path / "out", sides=sides, **QUICK)
    assert fps_of(answer) == [100, 50, 200][: len(sides)]
    assert (answer["complete"], answer["rounds"], len(launches())) == (True, 4, 1)
    assert answer["launch_options"]["pinned"]["steam"] == f"taskset -c {core} %command%"
    assert b"hunter2" not in stored(tmp_path / "out")


def test_an_environment_gets_a_fresh_launch_for_each_visit(launches, tmp_path):
    sides = {"stock": None, "slow": {"env": {"FRAME_MS": "20", "TOKEN": "hunter2"}}}
    answer = experiment(output=tmp_path / "out", sides=sides, rounds=2, **QUICK)
    assert (fps_of(answer), len(launches()), answer["switching"]) == ([100, 50], 4, "run")
    assert b"hunter2" not in stored(tmp_path / "out") + str(answer).encode()


@pytest.mark.parametrize("command", ["experiment", "record"])
def test_a_secret_among_a_games_arguments_reaches_no_file_and_no_report(launches, tmp_path, command):
    own = {
        "experiment": ["--side", "a", "--side", "b", "--rounds", 2, "--settle", "0.05s", "--for", "1s"],
        "record": ["--runs", 1, "--for", "1s"],
    }
    out, game = tmp_path / "out", ["true", "--token=hunter2", "/hunter2/save", "hunter2"]
    said = framepath(command, "-o", out, *own[command], "--delay", "0s", "--silent", "--", *game).stdout
    for form in "md", "html":
        framepath("report", out, "-o", report := tmp_path / f"report.{form}")
        said += report.read_text()
    said += framepath("show", out, "--full").stdout + framepath("show", out, "--json").stdout
    assert launches() and stored(out)
    assert b"hunter2" not in stored(out) + said.encode()


def test_a_game_that_exits_keeps_its_rounds_and_the_same_command_goes_on(launches, tmp_path):
    def quit_in_round_three(event):
        if event.text.startswith("Round 3"):
            (tmp_path / "quit").touch()

    setting = tmp_path / "setting"
    sides = {
        "sides": {"a": f"echo a >{setting}", "b": f"echo b >{setting}"},
        "restore": f"echo own >{setting}",
    }
    answer = experiment(output=tmp_path / "out", progress=quit_in_round_three, **sides, **QUICK)
    assert (answer["rounds"], answer["complete"], answer["stop_reason"]) == (2, False, "The game closed.")
    assert setting.read_text() == "own\n"
    (tmp_path / "quit").unlink()
    with pytest.raises(UsageError, match="differs in its commands"):
        experiment(output=tmp_path / "out", **sides, **QUICK | {"game": ["false"]})
    assert experiment(output=tmp_path / "out", **sides, **QUICK)["complete"]
    assert [len(visits) for visits in load_experiment(tmp_path / "out").results.values()] == [4, 4]


def test_a_change_by_hand_gets_a_launch_each_call(launches, tmp_path):
    sides = {"before": None, "after": {"manual": "Switch it", "restart": False}}
    answers = [experiment(output=tmp_path / "out", sides=sides, rounds=1, **QUICK) for _ in range(2)]
    assert [(each["next_side"], each["complete"]) for each in answers] == [("after", False), (None, True)]
    assert len(launches()) == 2


def test_a_killed_experiment_leaves_the_game_running_as_it_was(launches, tmp_path):
    cpus = needs.two_cpus()
    options = ["-o", tmp_path / "out", "--vary", f"cores={cpus[0]},{cpus[1]}", "--delay", "0", "--silent"]
    command = [sys.executable, "-m", "framepath", "experiment", *options, "--", "true"]

    def cores():
        return {
            len(os.sched_getaffinity(one.id)) for pid in launches() for one in psutil.Process(pid).threads()
        }

    with subprocess.Popen(
        command, stderr=subprocess.DEVNULL, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as ours:
        try:
            wait_until(lambda: cores() == {1})
        finally:
            ours.kill()
    wait_until(lambda: cores() == {len(cpus)})
    assert is_running(psutil.Process(*launches()))


def test_threads_get_their_own_cores_back_and_new_ones_the_usual():
    first, second, *_ = cpus = needs.two_cpus()
    script = "import _thread, sys, time\nfor _ in sys.stdin: _thread.start_new_thread(time.sleep, (99,))"
    with subprocess.Popen([sys.executable, "-IS", "-c", script], stdin=subprocess.PIPE, bufsize=0) as child:
        game = psutil.Process(child.pid)
        try:
            child.stdin.write(b"\n")
            wait_until(lambda: game.num_threads() == 2)
            os.sched_setaffinity(pinned := max({one.id for one in game.threads()} - {game.pid}), [second])
            tune(planned := plan_tuning([game], Tuning([first])))
            child.stdin.write(b"\n")
            wait_until(lambda: game.num_threads() == 3)
            assert [os.sched_getaffinity(one.id) for one in game.threads()] == [{first}] * 3
            put_back(planned)
            for thread in game.threads():
                assert os.sched_getaffinity(thread.id) == ({second} if thread.id == pinned else set(cpus))
        finally:
            kill_all([game])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vary": {"cores": ["all", 4000]}}, "names core 4000"),
        ({"vary": {"pin_consumer": [0, 1]}}, "means nothing to a game"),
        ({"vary": {"priority": ["normal", "top"]}}, "takes normal"),
        ({"sides": ["a", "b"], "metrics": ["baseline.core_latency.p50"]}, "capture has no figure"),
        ({"vary": {"cores": ["all", 0]}, "game": ()}, "for an experiment on a game"),
        ({"vary": {"env.X": [0, 1]}, "game": (), "process": "game"}, "fresh launch"),
        ({"sides": ["a", "b"], "game": ["no-such-game"]}, "is not a program"),
    ],
)
def test_a_wrong_plan_is_refused_before_the_game_starts(launches, tmp_path, options, words):
    with pytest.raises(FramepathError, match=words):
        experiment(output=tmp_path / "out", **QUICK | options)
    assert not launches()
    assert not (tmp_path / "out").exists()


@pytest.mark.alone
def test_a_held_hog_hurts_vkcube(monkeypatch, tmp_path):
    needs.program("mangohud")
    core = needs.two_cpus()[0]
    cube = ["taskset", "-c", str(core), needs.program("vkcube"), "--present_mode", "0"]
    hog = f"exec taskset -c {core} sh -c 'while :; do :; done'"
    monkeypatch.setenv("MANGOHUD_CONFIGFILE", os.devnull)
    monkeypatch.setattr("framepath.session.experiment.game_plan.MIN_VISIT_S", 0.5)
    with xvfb() as server:
        monkeypatch.setenv("DISPLAY", server.env["DISPLAY"])
        options = QUICK | {"game": [*cube, "--width", "64", "--height", "64"], "rounds": 8}
        answer = experiment(sides=["stock"], holds={"hog": hog}, **options)
    assert (answer["sides"][0]["advice"]["kind"], answer["best"]) == ("hurts", ["stock"])
