"""One running PresentMon, with an ETW session of our own name: for a run's ScreenTime, or for a game."""

import subprocess
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO

from framepath.errors import FramepathError
from framepath.presentmon import program
from framepath.processes import NO_CONSOLE_WINDOW

OUTPUT_OPTIONS = ["--qpc_time", "--output_stdout", "--no_console_stats", "--track_frame_type"]
QUIT_S, ASK_AGAIN_S = 10, 0.5
START_S, POLL_S = 10, 0.05


class Pipe:
    """Drained by a thread, since PresentMon would block on a full one."""

    def __init__(self, stream: IO[bytes] | None) -> None:
        self.chunks: deque[bytes] = deque()
        self.thread = threading.Thread(target=self._drain, args=[stream], daemon=True)
        self.thread.start()

    def _drain(self, stream: BufferedReader) -> None:
        with stream:
            while chunk := stream.read1():
                self.chunks.append(chunk)

    def take(self) -> bytes:
        return b"".join(self.chunks.popleft() for _ in range(len(self.chunks)))


class PresentMonProcess:
    def __init__(self, path: Path, options: Sequence[str], longest_s: int, output: IO[bytes] | int) -> None:
        """The caller holds `claim_session()`. In case we are killed, it ends itself after `longest_s`."""
        session = [*program.SESSION, "--stop_existing_session"]
        limit = ["--timed", str(longest_s), "--terminate_after_timed"]
        try:
            self.path, self.release = path, program.identify(path)
            self.process = subprocess.Popen(
                [path, *options, *session, *OUTPUT_OPTIONS, *self.release.options, *limit],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                creationflags=NO_CONSOLE_WINDOW,
            )
        except OSError as error:
            raise FramepathError(program.explain_no_start(error)) from error
        self.errors = Pipe(self.process.stderr)
        self.ending, self.ended = threading.Lock(), False

    def await_session(self) -> bool:
        """Whether it began to receive events in time."""
        deadline_s = time.monotonic() + START_S
        while self.process.poll() is None and time.monotonic() < deadline_s:
            if program.is_listening(self.process.pid):
                return True
            time.sleep(POLL_S)
        return False

    def last_words(self) -> str:
        """What it wrote to stderr. For when it has ended."""
        self.errors.thread.join(QUIT_S)
        return b"".join(self.errors.chunks).decode(errors="replace")

    def early_exit(self) -> str | None:
        """Why it has ended by itself, if it has."""
        if self.ended or (status := self.process.poll()) is None:
            return None
        return program.explain_exit(status, self.last_words())

    def quit(self) -> int | None:
        """By its message loop, so that it tells of lost events. Gives its status, or None if it hung."""
        # It may not have made its window yet, so it is asked until it goes.
        for _ in range(round(QUIT_S / ASK_AGAIN_S)):
            program.ask_to_quit(self.process.pid)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(ASK_AGAIN_S)
                break
        status = self.process.poll()
        self.abort()
        return status

    def abort(self) -> None:
        with self.ending:
            # One that ended in good order has no session left.
            if not self.ended and self.process.poll() not in (0, *program.NEVER_STARTED):
                program.end_claimed_capture(self.path, self.process.pid)
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(QUIT_S)
            self.ended = True
