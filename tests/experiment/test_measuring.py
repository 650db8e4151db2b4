"""Real experiments, kept short: how sides are switched, and what becomes of their processes."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import framepath as package
from framepath.analysis.run.timeline import build_timeline
from framepath.errors import CancelledError, FramepathError
from framepath.events import Notice, cancelled_by
from framepath.results.experiment import load_experiment
from framepath.results.marks import MISSING
from framepath.session.experiment import schedule, slices
from framepath.session.experiment.plan import read_plan

from support import desktops
from support.command import framepath, started, wait_until
from support.measuring import baseline

pytestmark = pytest.mark.measures

SHORT = {"backend": "none", "signals": 10}
# It leaves a grandchild in a session of its own, as a daemon does.
HOLDER = """
import os, subprocess, sys, time
if len(sys.argv) == 1:
    subprocess.run([sys.executable, __file__, "middle"])
elif sys.argv[1] == "middle":
    subprocess.Popen([sys.executable, __file__, "daemon"], start_new_session=True)
    sys.exit()
with open("pids", "a") as file:
    print(os.getpid(), file=file)
time.sleep(120)
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(schedule, "LONG_VISIT_S", 0.2)
    monkeypatch.setattr(schedule, "SETTLE_AFTER_COMMAND_S", 0.02)
    Path("holder.py").write_text(HOLDER)


def python(*arguments):
    return subprocess.list2cmdline([sys.executable, *arguments])


def note(word):
    return f"echo {word}>>log"


def noted():
    return Path("log").read_text().split() if Path("log").exists() else []


def held():
    return Path("pids").read_text().split() if Path("pids").exists() else []


def held_survivors():
    alive = []
    for pid in map(int, held()):
        try:
            alive += [pid] if "holder.py" in " ".join(psutil.Process(pid).cmdline()) else []
        except psutil.Error:
            continue
    return alive


def measure(*plan, **given):
    """Gives what the user was told."""
    events = []
    package.experiment(*plan, output="out", progress=events.append, **SHORT | given)
    return " ".join(event.text for event in events if isinstance(event, Notice))


@pytest.mark.portable
@pytest.mark.cores
def test_slices_switch_options_and_commands_in_one_worker():
    cpu = psutil.Process().cpu_affinity()[-1]
    slow = {
        "run": note("b"),
        "options": {"inject": {"cpu_processing": 5}, "pin_consumer": cpu},
    }
    said = measure(sides={"a": note("a"), "b": slow}, rounds=4, restore=note("restored"))
    assert "5 rounds of 2 sides" in said
    assert "It will take about" in said
    record, results, rounds = load_experiment("out")
    assert (record.complete, record.switching, record.applied, rounds) == (
        True,
        "slice",
        None,
        [0, 1, 2, 3, 4],
    )
    assert record.sides[1].run.startswith("echo #")
    (a,), (b,) = results.values()
    assert [block.long_visit for block in a.blocks] == [False, False, True, False, False]

    def starts(result):
        return [block.tables["signals"]["signal"][0] for block in result.blocks]

    visited = [name for _, name in sorted([(ns, "a") for ns in starts(a)] + [(ns, "b") for ns in starts(b)])]
    assert noted()[-11:] == [*visited, "restored"]
    assert all({*visited[index : index + 2]} == {"a", "b"} for index in range(0, 10, 2))
    for ours, theirs in zip(a.blocks, b.blocks, strict=True):
        assert np.array_equal(*(np.diff(block.tables["signals"]["deadline"]) for block in (ours, theirs)))
        assert set(theirs.tables["frames"]["consumer_cpu"]) == {cpu}
    fastest_a_ms, fastest_b_ms = (np.nanmin(build_timeline(one).stage_ms("cpu_processing")) for one in (a, b))
    assert fastest_a_ms < 5 < fastest_b_ms
    assert (a.label, a.settings.inject_ms, b.settings.inject_ms) == ("a", {}, {"cpu_processing": 5})


@pytest.mark.linux
def test_fresh_runs_have_their_own_environment():
    # Mesa's shader cache ignores the width, and code of another width would write past its buffers.
    uncached = {"MESA_SHADER_CACHE_DISABLE": "true"}
    sides = {width: {"env": {"LP_NATIVE_VECTOR_WIDTH": width} | uncached} for width in ("256", "128")}
    measure(sides=sides, rounds=1, backend="vulkan", headless=True)
    record, results, _ = load_experiment("out")
    (one,), (two,) = results.values()
    assert record.switching == "run"
    assert "128 bits" in two.system.gpu
    assert "256 bits" in one.system.gpu
    assert (record.complete, one.complete, two.complete) == (True, True, True)


@pytest.mark.portable
def test_a_command_that_hangs_is_ended_with_its_tree_and_restore_runs():
    with pytest.raises(FramepathError, match="side b did not finish in 2 s"):
        measure(
            sides={"a": note("a"), "b": python("holder.py")}, command_timeout="2s", restore=note("restored")
        )
    assert (set(noted()[:-1]), noted()[-1]) == ({"a"}, "restored")
    assert held()
    assert not held_survivors()


@pytest.mark.portable
def test_a_held_process_that_ends_by_itself_stops_it():
    with pytest.raises(FramepathError, match="held process of side b ended by itself, with status 7"):
        measure(sides=["a"], holds={"b": "exit 7"}, rounds=2)


@pytest.mark.portable
def test_restore_gets_what_save_printed_and_applies_a_side_with_no_command():
    saved = "%FRAMEPATH_SAVED%" if sys.platform == "win32" else "$FRAMEPATH_SAVED"
    Path("plan.toml").write_text(f"save = 'echo before'\nrestore = '{note(saved)}'\n")
    with pytest.raises(FramepathError, match="status 1"):
        measure("plan.toml", sides=["as it is", "b=exit 1"])
    assert set(noted()) == {"before"}
    assert len(noted()) > 1


@pytest.mark.linux
def test_a_command_that_asks_for_a_password_stops_it():
    ours, theirs = os.openpty()
    try:
        command = ["setsid", "--ctty", "--wait", sys.executable, "-m", "framepath"]
        arguments = "experiment", "-o", "out", "--side", "a=true", "--side", "b=read password </dev/tty"
        arguments += "--backend", "none", "--signals", "10"
        with started(*arguments, command=command, stdin=theirs) as run:
            assert "side b stopped to ask for a password" in run.outcome(1)
    finally:
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("ending", ["kill", pytest.param("interrupt", marks=pytest.mark.linux)])
@pytest.mark.portable
def test_no_held_process_stays_behind_and_restore_runs(ending):
    sides = "--side", f"a={note('a')}", "--side", f"b={note('b')}", "--hold", f"b={python('holder.py')}"
    arguments = "-o", "out", "--restore", note("restored"), "--backend", "none", "--for", "5min"
    with started("experiment", *sides, *arguments) as run:
        run.await_step("Round 2 of")
        wait_until(lambda: len(held_survivors()) == 2)
        if ending == "kill":
            run.kill()
            wait_until(lambda: not run.survivors())
        else:
            run.send_signal(signal.SIGINT)
            assert "give the same command again" in run.outcome(130)
        assert not held_survivors()
        assert not run.survivors()
    assert noted().count("restored") == 1
    assert noted()[-1] == "restored"
    record, _, rounds = load_experiment("out")
    assert (record.complete, record.applied, rounds[:1]) == (False, None, [0])


@pytest.mark.portable
def test_cancelling_from_another_thread_ends_a_slow_command_and_restores():
    request = threading.Event()
    threading.Thread(target=lambda: (wait_until(held), request.set()), daemon=True).start()
    with cancelled_by(request), pytest.raises(CancelledError):
        measure(sides={"a": python("holder.py"), "b": "exit 0"}, restore=note("restored"))
    assert noted() == ["restored"]
    assert not held_survivors()


def test_a_background_load_runs_beside_a_run_and_is_never_taken_from_a_result():
    load = python("holder.py")
    with started(
        "run", *baseline(50, 10), "--backend", "none", "--background", load, "-o", "runs", "--runs", 1
    ) as run:
        run.await_step("block 2 of")
        wait_until(lambda: len(held_survivors()) == 2)
        run.kill()
        wait_until(lambda: not held_survivors())
    assert package.load("runs/run-001.framepath").settings.background.startswith("python")
    assert "Use --background COMMAND." in framepath("run", "-o", "runs", "--append", expect=2).stderr
    with pytest.raises(FramepathError, match="background load ended by itself"):
        package.run(background="exit 0", only="baseline", blocks=1, **SHORT)


@pytest.mark.portable
@pytest.mark.cores
def test_background_cpu_has_a_spinner_for_each_cpu():
    def spinners():
        found = []
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                found += [child] if "while True: pass" in child.cmdline() else []
        return found

    seen = []
    result = package.run(
        background="cpu", only="baseline", blocks=1, progress=lambda _: seen.append(len(spinners())), **SHORT
    )
    assert max(seen) >= len(psutil.Process().cpu_affinity())
    assert not spinners()
    assert result.settings.background == "cpu"


@pytest.mark.linux
def test_slices_in_a_window_have_their_screen_time(monkeypatch):
    # The middle round is saved before its frames are reported.
    monkeypatch.setattr(slices, "SCREEN_WAIT_SHARE", 1e-9)
    with desktops.weston() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        measure(sides=["a", "b"], rounds=3, backend="vulkan", require="screen")
    for (result,) in load_experiment("out").results.values():
        assert result.presentation.status == "ok"
        for block in result.blocks:
            measured = block.tables["frames"]["screen_state"][block.tables["signals"]["frame_id"]]
            assert MISSING not in measured


@pytest.mark.linux
def test_the_example_for_a_process_that_no_signal_reaches_ends_when_its_input_closes():
    hold = read_plan(Path(__file__).parents[2] / "docs" / "plans" / "sched-ext.toml").sides[1].hold
    command = hold.replace("sudo -n", "exec").replace("scx_lavd", "sleep 100")
    with subprocess.Popen(command, shell=True, stdin=subprocess.PIPE) as process:
        wait_until(lambda: psutil.Process(process.pid).name() == "sleep")
        process.stdin.close()
        assert process.wait(60) == -signal.SIGTERM
