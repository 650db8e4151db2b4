"""A running game's cores and priority: set for a visit, and put back. The guardian imports this too.

Only the scheduler is asked. Nothing here opens a game's memory.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
from msgspec import Struct

from framepath.errors import FramepathError
from framepath.processes import is_running, with_descendants
from framepath.results.launch import HIGH_PRIORITY_NICE

GONE = (ProcessLookupError, FileNotFoundError, psutil.NoSuchProcess)


class Tuning(Struct, frozen=True):
    """None leaves it as it is."""

    cores: list[int] | None = None
    priority: int | None = None


class TunedProcess(Struct, frozen=True):
    pid: int
    created: float
    wanted: Tuning
    own: dict[int, Tuning]
    """By task: what the game had. The process's own ID stands for tasks that begin later."""


if sys.platform == "win32":
    HIGH_PRIORITY: int = psutil.HIGH_PRIORITY_CLASS

    def _tasks(pid: int) -> list[int]:
        """Windows sets a process as a whole."""
        return [pid]

    def _read(task: int) -> Tuning:
        process = psutil.Process(task)
        return Tuning(process.cpu_affinity(), int(process.nice()))

    def _write(task: int, tuning: Tuning) -> None:
        if tuning.cores is not None:
            psutil.Process(task).cpu_affinity(tuning.cores)
        if tuning.priority is not None:
            psutil.Process(task).nice(tuning.priority)

    def check_high_priority() -> None:
        """Any user may set it."""

else:
    HIGH_PRIORITY: int = HIGH_PRIORITY_NICE

    def _tasks(pid: int) -> list[int]:
        """Linux sets each thread by itself."""
        with suppress(psutil.Error, OSError):
            return [thread.id for thread in psutil.Process(pid).threads()]
        return []

    def _read(task: int) -> Tuning:
        return Tuning(sorted(os.sched_getaffinity(task)), os.getpriority(os.PRIO_PROCESS, task))

    def _write(task: int, tuning: Tuning) -> None:
        if tuning.cores is not None:
            os.sched_setaffinity(task, tuning.cores)
        if tuning.priority is not None:
            os.setpriority(os.PRIO_PROCESS, task, tuning.priority)

    def check_high_priority() -> None:
        """On a thread that then ends, so that the game need not be started to find out."""
        try:
            with ThreadPoolExecutor() as pool:
                pool.submit(os.setpriority, os.PRIO_PROCESS, 0, HIGH_PRIORITY).result()
        except PermissionError as error:
            raise FramepathError(
                f"A high priority (nice {HIGH_PRIORITY}) needs an RLIMIT_NICE of 30. Raise `nice` in "
                "limits.conf and sign in again, or leave that side out."
            ) from error


def _settings(pid: int) -> Iterator[tuple[int, Tuning]]:
    for task in _tasks(pid):
        with suppress(*GONE):
            yield task, _read(task)


def _refused() -> FramepathError:
    return FramepathError(
        "The system refused to change the game's cores or priority. The game may run with more rights than "
        "framepath, or an anti-cheat program may guard it. Give framepath the same rights, or leave that "
        "side out."
    )


def plan_tuning(processes: Iterable[psutil.Process], wanted: Tuning) -> list[TunedProcess]:
    """With their descendants. It changes nothing, so that the guardian can be told first."""
    planned = []
    for process in {member for root in processes for member in with_descendants(root.pid)}:
        try:
            with suppress(*GONE):
                if process.pid in (own := dict(_settings(process.pid))):
                    planned.append(TunedProcess(process.pid, process.create_time(), wanted, own))
        except (psutil.AccessDenied, PermissionError) as error:
            raise _refused() from error
    return planned


def tune(planned: Iterable[TunedProcess]) -> None:
    for process in planned:
        usual = process.own[process.pid].priority
        for task, own in process.own.items():
            # A thread that chose its priority, as one that compiles shaders does, would do so at any launch.
            priority = process.wanted.priority if own.priority == usual else None
            try:
                with suppress(*GONE):
                    _write(task, Tuning(process.wanted.cores, priority))
            except (psutil.AccessDenied, OSError, ValueError) as error:
                raise _refused() from error


def put_back(planned: list[TunedProcess]) -> None:
    """What began meanwhile inherited our setting. What the game has set since is left to it."""
    known = {task: own for process in planned for task, own in process.own.items()}
    for process in planned:
        family = with_descendants(process.pid)
        if not (family and is_running(family[0]) and family[0].create_time() == process.created):
            continue
        # Twice, for a thread that an unrestored one started during the first pass.
        for member in family * 2:
            with suppress(psutil.Error, OSError):
                for task, now in _settings(member.pid):
                    _put_back_task(task, now, known.get(task, process.own[process.pid]), process.wanted)


def _put_back_task(task: int, now: Tuning, own: Tuning, wanted: Tuning) -> None:
    cores = own.cores if now.cores == wanted.cores else None
    with suppress(*GONE):
        _write(task, Tuning(cores, own.priority if now.priority == wanted.priority else None))
