"""Real disturbances, and what a result says about them."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
from msgspec.structs import replace

import framepath

from support import needs
from support.codes import Warnings
from support.command import COMMAND, faulty, started, wait_until
from support.measuring import Measured, baseline
from support.odd_machines import odd

pytestmark = pytest.mark.measures

# At a real-time priority, since the fair scheduler would let the waking consumer go first.
PERIODIC_HOG = """
import os, sys, time
os.sched_setaffinity(0, {int(sys.argv[1])})
os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(2))
print(flush=True)
sys.stdin.read()
for _ in range(120):
    time.sleep(0.5 - time.monotonic() % 0.5)
    until_s = time.monotonic() + 0.02
    while time.monotonic() < until_s:
        pass
"""


@contextmanager
def running(script, *arguments, **options):
    with subprocess.Popen(
        [sys.executable, "-c", script, *map(str, arguments)], stdout=subprocess.PIPE, **options
    ) as hog:
        try:
            yield hog
        finally:
            hog.kill()


def warnings_of(path):
    return {warning["code"]: warning["value"] for warning in framepath.summarize(path)["warnings"]}


@pytest.mark.linux
def test_a_cpu_hog_raises_the_busy_warning(tmp_path):
    path = tmp_path / "a.framepath"
    with started("run", "-o", path, *baseline(2, 50), "--backend", "none") as run:
        run.await_step("block 1 of")
        with running("while True: pass"):
            run.outcome(0)
    assert warnings_of(path)["busy_machine"] > 0.5


@pytest.fixture(scope="module")
def hogged(tmp_path_factory):
    """The summaries of two blocks beside the hog: it holds up the whole run, and then the consumer alone."""
    cpus, path = sorted(os.sched_getaffinity(0)), tmp_path_factory.mktemp("hog") / "a.framepath"
    if len(cpus) < 2 or subprocess.run(["chrt", "--fifo", "2", "true"]).returncode:
        needs.missing("two CPUs and the right to real-time priority")
    arguments = *baseline(2, 400), "--backend", "none", "--pin-consumer", cpus[-1]
    with running(PERIODIC_HOG, cpus[-1], stdin=subprocess.PIPE) as hog:
        hog.stdout.readline()
        with started("run", "-o", path, *arguments, command=odd("real_time")) as run:
            run.await_step("block 1 of")
            hog.stdin.close()
            run.outcome(0)
    result = framepath.load(path)
    return [framepath.summarize(replace(result, blocks=[block])) for block in result.blocks]


@pytest.mark.linux
@pytest.mark.alone
def test_a_hog_that_holds_up_the_generator_too_is_reported_with_its_period_and_lateness(hogged):
    tails, warnings = hogged[0]["tails"]["baseline"], Warnings(hogged[0]["warnings"], field="message")
    late = tails["late_signals"]
    assert tails["from_deadline"]["cause"] == "timer_lateness"
    assert late["period_ms"] == pytest.approx(500, abs=15)
    assert late["count"] >= 7 and late["max_ms"] > 8
    assert f"up to {late['max_ms']:.1f} ms." in warnings["late_signals"]
    assert "It recurs every" in warnings["late_signals"]


@pytest.mark.linux
@pytest.mark.alone
def test_a_hog_on_the_consumers_cpu_is_run_queue_wait_with_its_period(hogged):
    tails = hogged[1]["tails"]["baseline"]
    assert {frame["consumer_cpu"] for frame in tails["worst"]} == {max(os.sched_getaffinity(0))}
    assert tails["cause"] == "run_queue"
    assert tails["period_ms"] == pytest.approx(500, abs=15)


@pytest.mark.linux
def test_a_long_stall_is_flagged_and_loses_no_signal(tmp_path):
    path = tmp_path / "a.framepath"
    with started("run", "-o", path, *baseline(1, 200), "--headless", command=odd("stops_itself")) as run:
        run.await_step("block 1 of")
        wait_until(lambda: run.family[0].status() == psutil.STATUS_STOPPED)
        time.sleep(0.5)
        run.family[0].resume()
        run.outcome(0)
    summary = framepath.summarize(path)
    assert warnings_of(path)["stall"] > 450
    assert summary["diagnostics"]["baseline"]["deadline_to_gpu_end"]["max_ms"] > 450
    assert summary["latency_path"]["baseline"]["core_latency"]["count"] == 200


@pytest.mark.linux
def test_runs_under_chrt_nice_and_taskset_say_so_and_are_not_repeats_of_plain_ones(tmp_path):
    cpu, nice = max(os.sched_getaffinity(0)), os.nice(0) + 1
    wrapped = ["chrt", "--batch", "0", "nice", "-n", "1", "taskset", "-c", str(cpu), *COMMAND]
    arguments = *baseline(1, 5), "--backend", "none"
    Measured(tmp_path, *arguments)
    system = Measured(tmp_path, *arguments, command=wrapped).result.system
    assert (system.scheduling_policy, system.process_priority) == ("batch", f"nice {nice}")
    assert system.cpu_affinity == (str(cpu) if psutil.cpu_count() > 1 else "all")
    with pytest.raises(framepath.FramepathError, match="scheduling_policy"):
        framepath.summarize(tmp_path)


def test_a_suspend_is_flagged(tmp_path):
    run = Measured(tmp_path, *baseline(1, 5), "--headless", command=faulty("suspend"))
    assert "60.0 s" in run.warnings["suspended"]


@pytest.mark.portable
def test_a_second_framepath_is_noticed(tmp_path):
    with started("run", "-o", tmp_path / "first.framepath", *baseline(1000), "--backend", "none") as first:
        first.await_step("block 1 of")
        second = Measured(tmp_path, *baseline(1, 5), "--backend", "none")
    psutil.wait_procs(first.family, 60)
    assert "concurrent_run" in second.warnings
