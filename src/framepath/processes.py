"""Finding and ending processes, any of which may go, or refuse us, at any moment."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import psutil
from psutil import Process

POLL_S = 0.005
# On Windows the child gets a hidden console of its own, which our Ctrl-C does not reach.
NO_CONSOLE_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
# -P: a file in the user's folder must not stand in for a module. A child does not inherit -X.
PYTHON = [sys.executable, "-P", *([f"-Xpycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else [])]


def environment(changes: Mapping[str, str | None]) -> dict[str, str]:
    """Ours, for a child. None unsets a variable."""
    # Windows ignores the case of a variable's name, and Python has ours in capitals.
    named = {name.upper() if sys.platform == "win32" else name: value for name, value in changes.items()}
    return {name: value for name, value in {**os.environ, **named}.items() if value is not None}


def is_running(process: Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.AccessDenied:
        # Anti-cheat programs guard a game's process.
        return True
    except psutil.Error:
        return False


def with_descendants(pid: int) -> list[Process]:
    """What we start may be only a launcher, as Python is in a Windows venv."""
    found = []
    with suppress(psutil.Error, OSError):
        found.append(Process(pid))
        found += found[0].children(recursive=True)
    return found


def kill_all(processes: Iterable[Process]) -> None:
    for process in processes:
        with suppress(psutil.Error, OSError):
            process.kill()


def await_end(processes: Iterable[Process], timeout_s: float) -> set[Process]:
    """Gives those that still run."""
    deadline_s = time.monotonic() + timeout_s
    running = set(processes)
    while (running := set(filter(is_running, running))) and time.monotonic() < deadline_s:
        time.sleep(POLL_S)
    return running


def end_all(find: Callable[[], set[Process]], grace_s: float) -> set[Process]:
    """Asks first, so that each can undo what it did, and then kills. Gives those that stayed.

    `find` is called anew each time, since a process may start another as it ends.
    """
    running = set(filter(is_running, find()))
    # The second kill is for what was started during the first.
    for end in Process.terminate, Process.kill, Process.kill:
        if not running:
            break
        for process in running:
            with suppress(psutil.Error):
                end(process)
                if sys.platform != "win32":
                    # A stopped process can't act on the request.
                    process.resume()
        running = await_end(running, grace_s) | set(filter(is_running, find()))
    return running
