"""With the real kernel. The planted bursts are long, so that they stand out on a busy machine too."""

import os
import pty
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress

import psutil
import pytest

import framepath as package
from framepath.session.hog import PERIOD_MS
from framepath.session.selftest import planted_hog
from framepath.tracing.launch import check_tracing

from support import needs
from support.command import COMMAND, started, wait_until
from support.measuring import Measured, baseline
from support.planted import planted, took_and_charged_ms

pytestmark = [pytest.mark.linux, pytest.mark.measures]

NO_GPU = ["--backend", "none"]
DECOY = "import os, sys; os.nice(19); os.sched_setaffinity(0, {int(sys.argv[1])})\n" + (
    "with open('/proc/self/comm', 'w') as name: name.write('decoy')\nwhile True: pass"
)
ENTER_INSTANCES = "mount -t tracefs tracefs /sys/kernel/tracing; cd /sys/kernel/tracing/instances"


@pytest.fixture(scope="module")
def cpus():
    needs.tracing()
    allowed = needs.two_cpus()
    return allowed[0], allowed[-1]


@contextmanager
def decoy(cpu):
    with subprocess.Popen([sys.executable, "-c", DECOY, str(cpu)]) as process:
        try:
            yield
        finally:
            process.kill()


def first_culprit(run):
    causes = run.summary["causes"]
    assert (causes["status"], causes["source"], causes["reason"]) == ("ok", "tracefs", None)
    assert "decoy" not in [culprit["name"] for culprit in causes["baseline"]["culprits"]]
    assert "local_timer" in [row["name"] for row in causes["interrupts"]]
    return causes["baseline"]["culprits"][0]


@pytest.mark.alone
def test_a_hog_on_the_consumers_cpu_is_named_and_a_decoy_is_not(cpus, tmp_path):
    with planted_hog(cpus[1]) as name, decoy(cpus[0]):
        run = Measured(tmp_path, "--trace", *NO_GPU, "--pin-consumer", cpus[1], *baseline(2, 150))
    culprit = first_culprit(run)
    assert (culprit["kind"], culprit["name"]) == ("process", name)
    assert culprit["share"] > 0.5
    assert name in [suspect["name"] for suspect in run.summary["causes"]["baseline"]["suspects"]]


@pytest.mark.alone
def test_a_container_confined_to_the_hogs_cpu_with_a_software_gpu(cpus, tmp_path):
    contained = [needs.program("unshare"), "--pid", "--fork", "--mount-proc", "taskset", "-c", str(cpus[1])]
    with planted_hog(cpus[1]) as name:
        run = Measured(tmp_path, "--trace", "--headless", *baseline(1, 300), command=[*contained, *COMMAND])
    culprit = first_culprit(run)
    assert culprit["name"] == name
    assert culprit["period_ms"] == pytest.approx(PERIOD_MS, rel=0.05)


@pytest.mark.alone
def test_a_program_is_charged_what_it_took_from_the_frames_that_it_struck(cpus, tmp_path):
    confined = [needs.program("taskset"), "-c", str(cpus[1]), *COMMAND]
    with (
        planted(tmp_path, "backup", cpus[1], 15, 85, realtime=True),
        planted(tmp_path, "other", cpus[1], 9, 61),
    ):
        run = Measured(tmp_path, "--trace", *NO_GPU, *baseline(1, 150), command=confined)
    took_ms, charged_ms = took_and_charged_ms(tmp_path, "backup", run.result)
    assert len(took_ms) >= 8
    assert charged_ms.sum() == pytest.approx(took_ms.sum(), rel=0.1)


def tracers(mark):
    found = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            line = process.cmdline()
            if "framepath.tracing.tracer" in " ".join(line) and process.environ().get("TEST_MARK") == mark:
                found[line[-2]] = process
    return found


def in_tracefs(line):
    command = [needs.program("unshare"), "--mount", "sh", "-c", f"{ENTER_INSTANCES} && {line}"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize("victim", ["command", "tracer"])
def test_a_kill_leaves_nothing_behind(cpus, tmp_path, victim):
    mark, path = uuid.uuid4().hex, tmp_path / "r.framepath"
    with started("run", "--trace", "-o", path, *NO_GPU, *baseline(2, 100), env={"TEST_MARK": mark}) as run:
        run.await_step("block 2")
        tracer = tracers(mark)["serve"]
        name = tracer.cmdline()[-1]
        assert name in in_tracefs("ls")
        if victim == "tracer":
            tracer.kill()
            run.outcome(expect=0)
        else:
            for process in run, *run.family:
                process.kill()
        wait_until(lambda: not tracers(mark))
    assert name not in in_tracefs("ls")
    if victim == "tracer":
        summary = package.summarize(package.load(path))
        assert summary["complete"]
        assert "The tracer ended" in summary["causes"]["reason"]


def test_the_next_trace_removes_a_dead_tracers_instance_and_no_other(cpus):
    dead, theirs = (f"{prefix}{uuid.uuid4().hex}" for prefix in ("framepath-trace-", "framepath-test-"))
    in_tracefs(f"mkdir {dead} {theirs}")
    try:
        assert check_tracing().status == "ready"
        assert {dead, theirs} & set(in_tracefs("ls")) == {theirs}
    finally:
        in_tracefs(f"rmdir {dead} {theirs} || true")


@pytest.fixture
def without_rights():
    """In a user namespace with no ids, even root is nobody."""
    command = [needs.program("unshare"), "--user"]
    if subprocess.run([*command, "test", "!", "-w", "/sys/kernel/tracing/instances"]).returncode:
        needs.missing("a user namespace, to give up the rights to trace")
    return command


def test_without_rights_it_says_how_to_get_them_and_measures(without_rights, tmp_path):
    run = Measured(tmp_path, "--trace", *NO_GPU, *baseline(1, 20), command=[*without_rights, *COMMAND])
    assert run.summary["complete"]
    assert run.summary["causes"]["status"] == "unavailable"
    assert "sudo" in run.summary["causes"]["reason"]
    assert "Measuring without a trace" in run.done.stderr


@pytest.mark.parametrize("answer", ["y", "", "no"])
def test_sudo_starts_the_tracer_alone_and_only_when_the_user_agrees(without_rights, tmp_path, answer):
    sudo, log = tmp_path / "sudo", tmp_path / "log"
    sudo.write_text(f'#!/bin/sh\necho "$@" >> {log}; exit 1\n')
    sudo.chmod(0o755)
    twice = "from framepath.tracing.launch import reach_tracer as r; r(print); print(r(print).reason)"
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\ny\n".encode())
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    command = [*without_rights, sys.executable, "-c", twice]
    done = subprocess.run(
        command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, env=env, text=True
    )
    assert os.read(keyboard, 4096).count(b"[y/N]") == 1
    for end in keyboard, terminal:
        os.close(end)
    assert "Tracing needs root" in done.stdout
    calls = log.read_text().splitlines() if log.exists() else []
    assert ["framepath.tracing.tracer" in call for call in calls] == [True] * (answer == "y")
