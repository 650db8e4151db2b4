"""The game that is recorded: launched by us, or found running. A launcher's children count as the game."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from framepath.errors import FramepathError
from framepath.processes import await_end, is_running
from framepath.session.recording.closing import ask_to_close

STDERR = 2
OWN_HIDDEN_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)
CLOSE_S = 5


def check_command(command: Sequence[str]) -> None:
    if not shutil.which(command[0]):
        raise FramepathError(f"{command[0]} is not a program that can be started. Check its name and path.")


class Game:
    def __init__(self, name: str | None, env: Mapping[str, str | None] = {}) -> None:
        """With a `name` or PID, only processes that have it are the game. `env` changes ours for a launch."""
        self.env = {key: value for key, value in {**os.environ, **env}.items() if value is not None}
        self.name = name
        self.launched: subprocess.Popen[bytes] | None = None
        self.family: set[psutil.Process] = set()
        self.named: set[psutil.Process] = set()
        self.earlier_ids: set[int] = set()
        self.drawing_id: int | None = None
        """The process whose frames are logged, once its logger knows."""

    def launch(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        """Nothing that ends us can end it: not Ctrl-C, a closed terminal, or a broken pipe."""
        self.earlier_ids = set(psutil.pids())
        # A game that stays would keep a pipe of ours open, and whoever reads that waiting.
        output = STDERR if sys.platform != "win32" and os.isatty(STDERR) else subprocess.DEVNULL
        try:
            self.launched = subprocess.Popen(
                command,
                env=env or self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                restore_signals=False,
                creationflags=OWN_HIDDEN_CONSOLE,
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

    def without_launcher(self) -> set[psutil.Process]:
        """The process that draws; until that is known, any that may."""
        processes = self.named if self.name else self.family
        return set(filter(is_running, {one for one in processes if one.pid == self.drawing_id} or processes))

    def close(self) -> bool:
        """Asks a game that we started to close, and never ends it. False if it stays."""
        if not self.launched:
            return True
        self.look()
        ours = {one for one in self.without_launcher() if one.pid not in self.earlier_ids}
        if ours and ask_to_close({one.pid for one in ours}):
            ours = await_end(ours, CLOSE_S)
        self.launched.poll()
        return not ours


def _stem(program: str) -> str:
    return program.casefold().removesuffix(".exe")
