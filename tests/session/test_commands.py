"""What becomes of a command's processes when the process that started them is killed."""

import shlex
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from support.command import wait_until

pytestmark = pytest.mark.linux

OWNER = """
import sys
from framepath.session.commands import CommandRunner
with CommandRunner() as commands:
    getattr(commands, sys.argv[1])(sys.argv[2], "It")
    print(commands.guardian.pid, flush=True)
    sys.stdin.read()
"""
# It takes a second to undo what it did, and notes each request to end.
TIDY = """
import os, signal, time
def note(word):
    with open("log", "a") as file:
        print(word, file=file)
def tidy(*_):
    note("asked")
    time.sleep(1)
    note("tidied")
    os._exit(0)
signal.signal(signal.SIGTERM, tidy)
note(os.getpid())
time.sleep(120)
"""
TIDY_COMMAND = shlex.join([sys.executable, "-c", TIDY])


def noted():
    return Path("log").read_text().split() if Path("log").exists() else []


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def owning(method, command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", OWNER, method, command], **pipes) as owner:
        guardian = psutil.Process(int(owner.stdout.readline()))
        wait_until(noted)
        program = psutil.Process(int(noted()[0]))
        try:
            yield owner, guardian, program
        finally:
            with suppress(psutil.NoSuchProcess):
                program.kill()


@pytest.mark.parametrize("guardian_too", [False, True])
def test_a_held_process_is_asked_once_to_end(guardian_too):
    with owning("hold", TIDY_COMMAND) as (owner, guardian, program):
        if guardian_too:
            guardian.kill()
        owner.kill()
        wait_until(lambda: has_ended(program) and has_ended(guardian))
    assert noted()[1:] == ["asked", "tidied"]


def test_a_held_process_that_ignores_the_request_is_killed():
    with owning("hold", "trap '' TERM; echo $$ > log; exec sleep 120") as (owner, _, program):
        assert not has_ended(program)
        owner.kill()
        wait_until(lambda: has_ended(program))


def test_a_service_that_a_finished_command_started_is_left_alone():
    with owning("run", f"{TIDY_COMMAND} &") as (owner, guardian, program):
        owner.kill()
        wait_until(lambda: has_ended(guardian))
        assert not has_ended(program)
        assert noted()[1:] == []
