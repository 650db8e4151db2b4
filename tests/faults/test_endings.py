"""However a run ends, its finished blocks stay readable, it says why, and no process stays behind."""

import signal
import sys
import time

import pytest

import framepath

from support.command import faulty, started, wait_until
from support.measuring import baseline

pytestmark = pytest.mark.measures

RUN = "run", *baseline(100, 50), "--headless"
SWALLOWING_AN_INTERRUPT = """
import contextlib, signal, sys
import framepath.cli

class Swallower:
    def find_spec(self, name, *_):
        if name == "numpy":
            with contextlib.suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGTERM)

sys.meta_path.insert(0, Swallower())
framepath.cli.main()
"""
# Both limits, the supervisor's and the worker's, are 3 s once the start is over.
IMPATIENT = """
import sys
import framepath
from framepath.session import supervisor

def tell(event):
    print(event.text, file=sys.stderr, flush=True)
    if "block 1 of" in event.text:
        supervisor.SILENCE_S = 3

supervisor.WORKER_COMMAND = sys.argv[1:]
framepath.run("a.framepath", only="baseline", blocks=2, signals=100, headless=True, progress=tell)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.framepath"


def check_kept(path, cause):
    summary = framepath.summarize(path)
    assert not summary["complete"]
    assert summary["latency_path"]["baseline"]["core_latency"]["count"] == 50 * len(summary["blocks"]) > 0
    assert cause in next(
        warning["message"] for warning in summary["warnings"] if warning["code"] == "incomplete"
    )


@pytest.mark.linux
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_does_not_wait_for_a_block_that_will_never_end(path, number):
    with started(*RUN, "-o", path, command=faulty("main_thread_hangs")) as run:
        run.await_step("block 2 of")
        run.send_signal(number)
        assert path.name in run.outcome(130)
        assert not run.survivors()
    check_kept(path, "interrupted")


def test_an_interrupt_that_a_loading_library_swallows_still_ends_the_run(path):
    with started(*RUN, "-o", path, command=[sys.executable, "-c", SWALLOWING_AN_INTERRUPT]) as run:
        assert "block" not in run.outcome(130)


def test_killing_the_parent_ends_the_worker(path):
    with started(*RUN, "-o", path) as run:
        run.await_step("block 3 of")
        run.kill()
        assert run.family
        wait_until(lambda: not run.survivors())
    check_kept(path, "killed")


def test_killing_the_worker_is_reported(path):
    with started(*RUN, "-o", path) as run:
        run.await_step("block 3 of")
        run.kill_worker()
        assert "was ended" in run.outcome(1)
    check_kept(path, "was ended")


@pytest.mark.linux
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash", "crashed or was ended (Segmentation fault)"),
        ("device_lost", "The GPU was lost"),
        ("gpu_never_answers", "The GPU did not answer"),
        ("main_thread_hangs", "no sign of life"),
    ],
)
def test_a_fault_in_the_driver(path, fault, cause):
    with started(*RUN, "-o", path, command=faulty(fault)) as run:
        run.await_step("block 1 of")
        said = run.outcome(1)
        assert cause in said
        assert "--headless" not in said
        assert not run.survivors()
    check_kept(path, cause)


@pytest.mark.linux
def test_a_pause_of_the_whole_machine_is_not_taken_for_a_hang(path):
    command = [sys.executable, "-c", IMPATIENT, *faulty("none"), "--worker"]
    with started(command=command, cwd=path.parent) as run:
        run.await_step("block 2 of")
        for member in run, *run.family:
            member.send_signal(signal.SIGSTOP)
        time.sleep(4)
        # The supervisor wakes first, so that no heartbeat can hide a limit that is timed.
        for member in run, *run.family:
            member.send_signal(signal.SIGCONT)
            time.sleep(0.3)
        run.outcome(0)
    assert framepath.load(path).complete


@pytest.mark.linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_signal_to_the_worker_is_not_blamed_on_the_driver(path, name):
    with started(*RUN, "-o", path) as run:
        run.await_step("block 3 of")
        (worker,) = run.family
        worker.send_signal(signal.Signals[name])
        said = run.outcome(1)
    assert f"ended from outside ({signal.strsignal(signal.Signals[name])})" in said
    assert "driver" not in said


def test_an_errors_path_is_told_and_not_stored(machine, path):
    def fail(event):
        if "block 2 of" in event.text:
            raise framepath.FramepathError(f"Can't write {path}: the disk is full.")

    with pytest.raises(framepath.FramepathError, match=path.parent.name):
        framepath.run(path, only="baseline", blocks=2, signals=5, backend="none", progress=fail)
    assert framepath.load(path).stop_reason == "Can't write PATH: the disk is full."
