"""Runs framepath's command line."""

import io
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from unittest import mock

import psutil
import pytest

from framepath import __main__, cli
from framepath.session import supervisor

from support import real_runs

COMMAND = [sys.executable, "-m", "framepath"]
PATIENCE_S = 120
# These leave threads or helpers that end only with their process.
LASTING = {"app", "record", "--trace"}
READ_AT_START = {"PYTHONIOENCODING", "PYTHONUTF8", "LANG", "LC_ALL"}


class WithOwnWorker(list):
    """A command that differs from COMMAND in its worker alone, which is the same words and --worker."""


def faulty(fault):
    """The command, with one of faulty.py's faults in its worker."""
    return WithOwnWorker([sys.executable, "-P", str(Path(__file__).with_name("faulty.py")), fault])


def _options(env):
    return {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "encoding": "utf-8",
        "errors": "replace",
        "env": os.environ | {"PYTHONIOENCODING": "utf-8", "COLUMNS": "120"} | (env or {}),
    }


def _call(arguments, env, cwd, worker):
    streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8") for name in ("stdin", "stdout", "stderr")}
    status = 0
    with (
        mock.patch.multiple(sys, argv=["framepath", *arguments], **streams),
        mock.patch.dict(os.environ, _options(env)["env"]),
        mock.patch.object(cli, "catch_interrupts"),
        mock.patch.object(supervisor, "WORKER_COMMAND", worker),
        chdir(cwd or Path.cwd()),
    ):
        # The command would take the developer's Ctrl-C for its own, and the suite would go on.
        handler = signal.signal(signal.SIGINT, lambda *_: pytest.exit("Interrupted."))
        try:
            __main__.main()
        except SystemExit as ending:
            status = ending.code or 0
        finally:
            signal.signal(signal.SIGINT, handler)
    for stream in streams.values():
        stream.seek(0)
    return subprocess.CompletedProcess(arguments, status, streams["stdout"].read(), streams["stderr"].read())


def framepath(*arguments, expect=0, env=None, cwd=None, command=None):
    """Checks the exit code, and that no traceback reached the user.

    It runs in this process, which saves a second of imports, and ten under Wine. The worker is still a
    process of its own. Where the command's process is the point, give `command=COMMAND`.
    """
    arguments = list(map(str, arguments))
    worker = [*command, "--worker"] if isinstance(command, WithOwnWorker) else None
    if (command and not worker) or LASTING.intersection(arguments) or READ_AT_START.intersection(env or ()):
        real_runs.check_command(arguments)
        done = subprocess.run([*(command or COMMAND), *arguments], cwd=cwd, **_options(env))
    else:
        done = _call(arguments, env, cwd, worker or supervisor.WORKER_COMMAND)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def framepath_json(*arguments, **options):
    return json.loads(framepath(*arguments, "--json", **options).stdout)


def wait_until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline_s, "It never happened."
        time.sleep(0.02)


class Running(psutil.Popen):
    def await_step(self, text):
        seen = ""
        for line in self.stderr:
            if text in line:
                self.family = self.children(recursive=True)
                return
            seen += line
        raise AssertionError(f"It ended before {text!r}:\n{seen}")

    def outcome(self, expect):
        """What it said on stderr since the last step that was awaited."""
        said = self.stderr.read()
        assert "Traceback" not in said, said
        assert self.wait() == expect, said
        return said

    def kill_worker(self):
        """In a Windows venv, the first such process is its launcher."""
        [one for one in self.family if "framepath.measure.worker" in one.cmdline()][-1].kill()

    def survivors(self):
        alive = []
        for member in self.family:
            with suppress(psutil.NoSuchProcess):
                alive += [member] if member.status() != psutil.STATUS_ZOMBIE else []
        return alive


@contextmanager
def started(*arguments, env=None, command=COMMAND, **popen):
    """For a test that interferes with a run."""
    real_runs.check_command(arguments)
    options = _options(env) | {"stdout": subprocess.DEVNULL} | popen
    with Running([*command, *map(str, arguments)], **options) as running:
        try:
            yield running
        finally:
            with suppress(psutil.NoSuchProcess):
                running.kill()
