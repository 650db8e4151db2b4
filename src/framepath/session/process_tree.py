"""Processes that we started, with all that they start in turn, so that all can be ended.

Windows keeps such a tree in a job object. On Linux it is a process group, and whatever leaves the group is
found by a mark in its environment.
"""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeAlias

import psutil

from framepath.processes import POLL_S, await_end, end_all, environment, is_running, with_descendants

Command: TypeAlias = str | list[str]
"""A text is the user's own command line, so their shell reads it."""
Launch: TypeAlias = Callable[..., "subprocess.Popen[Any]"]
"""Popen with a command and its streams. Each system adds what keeps the process in the family."""

MARK_VARIABLE = "FRAMEPATH_TREE"
GRACE_S = 3.0
LAST_WORDS_BYTES, LAST_LINES = 2000, 5

if sys.platform == "win32":
    from win32more.Windows.Win32.Foundation import CloseHandle
    from win32more.Windows.Win32.System import JobObjects, Threading

    class Family:
        """Windows ends the job's processes when its last handle closes, as it does when we are killed."""

        def __init__(self, mark: str, group: int | None = None) -> None:
            self.mark, self.group = mark, group
            self.job = JobObjects.CreateJobObjectW(None, None)
            self._limit(JobObjects.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)

        def _limit(self, flags: int) -> None:
            limits = JobObjects.JOBOBJECT_EXTENDED_LIMIT_INFORMATION()
            limits.BasicLimitInformation.LimitFlags = flags
            kind = JobObjects.JobObjectExtendedLimitInformation
            JobObjects.SetInformationJobObject(self.job, kind, ctypes.byref(limits), ctypes.sizeof(limits))

        def start(self, popen: Launch, env: Mapping[str, str]) -> "subprocess.Popen[bytes]":
            # Suspended, so that it starts nothing before it is in the job.
            process = popen(env=env, creationflags=subprocess.CREATE_NO_WINDOW | Threading.CREATE_SUSPENDED)
            handle = Threading.OpenProcess(
                Threading.PROCESS_SET_QUOTA | Threading.PROCESS_TERMINATE, False, process.pid
            )
            assigned = JobObjects.AssignProcessToJobObject(self.job, handle)
            CloseHandle(handle)
            if not assigned:
                process.kill()
                raise OSError(None, "Windows refused to keep it in a job object")
            psutil.Process(process.pid).resume()
            return process

        def is_alive(self) -> bool:
            counts = JobObjects.JOBOBJECT_BASIC_ACCOUNTING_INFORMATION()
            kind = JobObjects.JobObjectBasicAccountingInformation
            JobObjects.QueryInformationJobObject(
                self.job, kind, ctypes.byref(counts), ctypes.sizeof(counts), None
            )
            return bool(counts.ActiveProcesses)

        def end(self) -> list[str]:
            JobObjects.TerminateJobObject(self.job, 1)
            deadline_s = time.monotonic() + GRACE_S
            while self.is_alive() and time.monotonic() < deadline_s:
                time.sleep(POLL_S)
            self.release()
            return []

        def release(self) -> None:
            if self.job:
                self._limit(0)
                CloseHandle(self.job)
            self.job = None

else:
    import fcntl

    class Lifeline:
        """A pipe whose writing end is ours alone. When we die, the kernel signals the group that reads it."""

        def __init__(self) -> None:
            self.theirs, self.ours = os.pipe()
            fcntl.fcntl(self.theirs, fcntl.F_SETSIG, signal.SIGTERM)
            fcntl.fcntl(self.theirs, fcntl.F_SETFL, os.O_ASYNC)

        def tie(self, group: int) -> None:
            fcntl.fcntl(self.theirs, fcntl.F_SETOWN, -group)

        def untie(self) -> None:
            fcntl.fcntl(self.theirs, fcntl.F_SETFL, 0)
            os.close(self.theirs)
            os.close(self.ours)

    class Family:
        def __init__(self, mark: str, group: int | None = None) -> None:
            self.mark, self.group = mark, group
            self.lifeline: Lifeline | None = None

        def start(self, popen: Launch, env: Mapping[str, str]) -> "subprocess.Popen[bytes]":
            self.lifeline = self.lifeline or Lifeline()
            # sudo remembers a password by terminal, so it keeps ours. In the background, a prompt stops it.
            marked = {**env, MARK_VARIABLE: self.mark}
            process = popen(env=marked, process_group=self.group or 0, pass_fds=[self.lifeline.theirs])
            self.group = self.group or process.pid
            self.lifeline.tie(self.group)
            return process

        def _members(self) -> set[psutil.Process]:
            members: set[psutil.Process] = set()
            for pid in psutil.pids():
                with suppress(psutil.Error, OSError):
                    if (
                        os.getpgid(pid) == self.group
                        or psutil.Process(pid).environ().get(MARK_VARIABLE) == self.mark
                    ):
                        members.update(with_descendants(pid))
            return set(filter(is_running, members))

        def is_alive(self) -> bool:
            return bool(self._members())

        def end(self) -> list[str]:
            """Gives the names of those that stayed."""
            members = end_all(self._members, GRACE_S)
            self.release()
            return [_name(member) for member in members]

        def end_as_orphans(self) -> None:
            """The group had SIGTERM when we died, and a second one could interrupt its clean-up."""
            await_end((one for one in self._members() if _group_of(one) == self.group), GRACE_S)
            self.end()

        def release(self) -> None:
            if self.lifeline:
                self.lifeline.untie()
            self.lifeline = None

    def _group_of(process: psutil.Process) -> int | None:
        with suppress(OSError):
            return os.getpgid(process.pid)
        return None


def _name(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        return f"{process.name()} (process {process.pid})"
    return f"process {process.pid}"


class ProcessTree:
    """What it prints is kept for an error's message: a terminal at work would disturb the measurement."""

    def __init__(self, mark: str) -> None:
        self.family = Family(mark)
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.roots: list[subprocess.Popen[bytes]] = []

    def start(
        self,
        commands: Sequence[Command],
        env: Mapping[str, str | None],
        *,
        held: bool,
        stdout: IO[bytes] | None = None,
    ) -> None:
        """A held process's stdin is closed to end it, since we may not signal one that sudo started."""
        stdin = subprocess.PIPE if held else subprocess.DEVNULL
        for command in commands:
            shell = isinstance(command, str)
            popen = partial(
                subprocess.Popen,
                command,
                shell=shell,
                stdin=stdin,
                stdout=stdout or self.log,
                stderr=self.log,
            )
            self.roots.append(self.family.start(popen, environment(env)))

    def failure(self) -> int | None:
        """How it ended, once it has failed or nothing of it is left."""
        statuses = [root.poll() for root in self.roots]
        if failed := next(filter(None, statuses), None):
            return failed
        return None if None in statuses or self.family.is_alive() else 0

    def wants_terminal(self) -> bool:
        """Linux stops a background group that reads its terminal, or turns the echo off."""
        with suppress(psutil.Error):
            return sys.platform != "win32" and bool(
                psutil.Process(self.roots[0].pid).status() == psutil.STATUS_STOPPED
            )
        return False

    def last_words(self) -> str:
        self.log.seek(max(0, self.log.seek(0, os.SEEK_END) - LAST_WORDS_BYTES))
        lines = self.log.read().decode(errors="replace").strip().splitlines()
        return " ".join(line.strip() for line in lines[-LAST_LINES:])

    def end(self) -> list[str]:
        """Gives the names of any processes that could not be ended."""
        for root in self.roots:
            if root.stdin:
                root.stdin.close()
        survivors = self.family.end()
        for root in self.roots:
            root.poll()
        self.log.close()
        return survivors

    def release(self) -> None:
        """Leaves alone what a finished command left running, such as a service that it started."""
        self.family.release()
        self.log.close()
