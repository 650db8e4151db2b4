"""The game that is recorded: launched by us, or found running. A launcher's children count as the game."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from framepath.errors import FramepathError
from framepath.processes import end_all, is_running

STDERR = 2
CLOSE_S = 5


def check_command(command: Sequence[str]) -> None:
    if not shutil.which(command[0]):
        raise FramepathError(f"{command[0]} is not a program that can be started. Check its name and path.")


class Game:
    def __init__(self, name: str | None) -> None:
        """With a `name` or PID, only processes that have it are the game."""
        self.name = name
        self.launched: subprocess.Popen[bytes] | None = None
        self.family: set[psutil.Process] = set()
        self.named: set[psutil.Process] = set()

    def launch(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        # Out of reach of our Ctrl-C, so that its log can be saved first. Its output stays out of --json.
        group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        try:
            self.launched = subprocess.Popen(
                command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=STDERR,
                start_new_session=True,
                creationflags=group,
            )
        except OSError as error:
            raise FramepathError(f"{command[0]} could not be started: {error.strerror}. Check it.") from error
        with suppress(psutil.Error):
            self.family.add(psutil.Process(self.launched.pid))

    @property
    def process_ids(self) -> set[int]:
        return {process.pid for process in (self.named if self.name else self.family)}

    def look(self) -> None:
        """Finds its new processes. This reads the whole process table, so it isn't done while recording."""
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if self.launched and self._descends(process, self.launched.pid):
                    self.family.add(process)
                if self.name and _stem(self.name) in (_stem(process.name()), str(process.pid)):
                    self.named.add(process)

    def _descends(self, process: psutil.Process, launched_pid: int) -> bool:
        if sys.platform != "win32" and os.getsid(process.pid) == launched_pid:
            return True
        # Windows keeps a dead parent's number, which an older process may have by chance.
        parent_id, born = process.ppid(), process.create_time()
        return any(one.pid == parent_id and one.create_time() <= born for one in self.family)

    def is_running(self) -> bool:
        if self.launched:
            self.launched.poll()
        if not any(map(is_running, self.named if self.name else self.family)):
            self.look()
        return any(map(is_running, self.named if self.name else self.family))

    def close(self) -> None:
        """Ends what we launched, and nothing that was running before."""
        if self.launched:
            self.look()
            end_all(lambda: self.family, CLOSE_S)
            self.launched.poll()


def _stem(program: str) -> str:
    return program.casefold().removesuffix(".exe")
