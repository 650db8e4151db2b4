"""One PresentMon for many short runs, each cut from its output by the time of its presents."""

import re
import subprocess
import sys
import time
from collections.abc import Sequence

from win32more import Int64
from win32more.Windows.Win32.System.Performance import QueryPerformanceCounter

from framepath.errors import FramepathError
from framepath.presentmon.process import Pipe, PresentMonProcess
from framepath.results.records import Result

assert sys.platform == "win32"

from framepath.session.recording.presentmon import OPTIONS, PresentMonLogger  # noqa: E402  (only on Windows)

TIME_COLUMNS = (b"TimeInQPC", b"QPCTime", b"CPUStartQPC")
PROCESS_ID = re.compile(rb",(\d+),0x")
# PresentMon reports a frame up to a second after its present.
LATE_S, POLL_S = 2, 0.02


def _now_ticks() -> int:
    ticks = Int64()
    QueryPerformanceCounter(ticks)
    return int(ticks.value)


class UnbrokenPresentMonLogger(PresentMonLogger):
    """It would tell of lost events only at the very end, so a run shows them as gaps in its clock."""

    header = unread = b""
    began_ticks = 0

    def start(self, command: Sequence[str]) -> None:
        self._start_child()
        if command:
            self.game.launch(command)

    def _start_child(self) -> None:
        self.child = PresentMonProcess(self.path, OPTIONS, self.longest_s, subprocess.PIPE)
        self.output, self.header, self.unread = Pipe(self.child.process.stdout), b"", b""
        self.renew_s = time.monotonic() + self.longest_s / 2

    def sees_frames(self) -> bool:
        return bool(self._new_rows())

    def begin(self) -> None:
        # Its time limit is there for when we are killed, and slow commands must not reach it.
        if time.monotonic() > self.renew_s:
            self.close()
            self._start_child()
            self._rows_until(_now_ticks())
        self.began_ticks = _now_ticks()

    def end(self) -> Result:
        ended_ticks = _now_ticks()
        rows = [row for at, row in self._rows_until(ended_ticks) if self.began_ticks <= at <= ended_ticks]
        self.log.write_bytes(b"\n".join([self.header, *rows, b""]) if rows else b"")
        if not rows:
            self.game.look()
        return self.read_log()

    def _rows_until(self, ticks: int) -> list[tuple[int, bytes]]:
        rows, deadline_s = self._new_rows(), time.monotonic() + LATE_S
        while not (rows and rows[-1][0] > ticks) and time.monotonic() < deadline_s:
            time.sleep(POLL_S)
            rows += self._new_rows()
        return rows

    def _new_rows(self) -> list[tuple[int, bytes]]:
        """The game's, each with its time."""
        self.attend()
        *lines, self.unread = (self.unread + self.output.take()).split(b"\n")
        if not lines:
            return []
        self.header = self.header or lines.pop(0)
        names, process_ids = self.header.strip().split(b","), self.game.process_ids
        # Counted from the end, since a program's name may hold a comma.
        column = next((names.index(name) - len(names) for name in TIME_COLUMNS if name in names), None)
        if column is None:
            raise FramepathError("PresentMon's output has no QPC times. Use PresentMon 2.5.1.")
        ours = (line for line in lines if (pid := PROCESS_ID.search(line)) and int(pid[1]) in process_ids)
        timed = ((line.split(b",")[column:][0].strip(), line) for line in ours)
        return [(int(ticks), line) for ticks, line in timed if ticks.isdigit()]
