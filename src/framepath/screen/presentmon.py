"""ScreenTime from PresentMon."""

import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from framepath.claims import Claim
from framepath.errors import FramepathError
from framepath.host.windows import FREQUENCY_HZ, qpc_to_ns
from framepath.presentmon import program, rights
from framepath.presentmon.join import UNMATCHED, join_presents
from framepath.presentmon.presents import Presents, presents_in_ticks
from framepath.presentmon.process import Pipe, PresentMonProcess
from framepath.results.marks import MISSING, Ints, Table
from framepath.results.records import Settings
from framepath.screen.source import OUT_OF_VIEW, Source

assert sys.platform == "win32"

# Generous bounds on a run's length, after which an orphaned PresentMon ends itself.
MAX_SIGNAL_S, MAX_SETTLING_S, MAX_CALIBRATION_S = 0.1, 30, 600
# A window's first frames are often composed before Windows grants it a flip of its own.
MIN_MODE_SHARE = 0.05


class PresentMon(Source):
    """Its rows are only collected during a block, and parsed once the measured signals have been served."""

    name = "presentmon"
    keeps_reports = True

    def __init__(self, path: Path, longest_s: int, claim: Claim) -> None:
        super().__init__()
        self.claim = claim
        # Our own number, since the process that the supervisor started may be a venv's launcher.
        self.child = PresentMonProcess(path, ["--process_id", str(os.getpid())], longest_s, subprocess.PIPE)
        self.output = Pipe(self.child.process.stdout)
        self.presentmon_version, self.presentmon_running = self.child.release.version, True
        self.header = self.unread = b""
        self.presents = presents_in_ticks(b"", FREQUENCY_HZ)
        self.joined_rows: set[int] = set()
        self.modes: Counter[str] = Counter()
        self.sees_swap_chain = False
        """It learns that presents cross GPUs only as a swap chain is made, and otherwise writes 0."""

    def begin_block(self) -> None:
        self._take_rows()
        self.presents = presents_in_ticks(b"", FREQUENCY_HZ)
        self.joined_rows.clear()

    def attend(self) -> None:
        if reason := self.child.early_exit():
            self.presentmon_running = self.child.process.returncode not in program.NEVER_STARTED
            self._fail(reason)

    def fill(self, frames: Table, first_number: int) -> None:
        self._parse()
        if self.failure:
            return
        presents = self.presents
        rows = join_presents(presents, os.getpid(), frames["present_start"], frames["present_end"])
        matched = rows != UNMATCHED
        for column, values in [
            ("screen_state", presents.displayed),
            ("screen_time", presents.screen_ticks),
            ("presentmon_gpu_busy_ns", presents.gpu_busy_ns),
            ("presentmon_gpu_time_ns", presents.gpu_time_ns),
        ]:
            frames[column][matched] = values[rows[matched]]
        self._count(sorted(set(rows[matched].tolist()) - self.joined_rows))

    def _count(self, rows: list[int]) -> None:
        """Rows that were joined to a frame for the first time."""
        self.joined_rows.update(rows)
        self.modes.update(self.presents.present_mode[row] for row in rows)
        usual = [
            mode for mode, count in self.modes.most_common() if count >= MIN_MODE_SHARE * self.modes.total()
        ]
        self.presentmon_mode = ", ".join(usual) or None
        crossed = self.presents.cross_gpu[rows]
        if self.sees_swap_chain and (crossed != MISSING).any():
            self.cross_gpu = bool(self.cross_gpu or (crossed > 0).any())

    def give_up(self, waited_s: float) -> None:
        if self.joined_rows:
            self._fail(f"PresentMon saw no frame displayed for {waited_s} s: {OUT_OF_VIEW}")
        else:
            self._fail(
                f"PresentMon's output stalled: no row fitted one of our Present calls for {waited_s} s. "
                "Close overlays, anti-cheat programs and other capture tools, and use the D3D12 back end."
            )

    def finish(self) -> None:
        self.attend()
        if self.failure:
            return
        status, words = self.child.quit(), self.child.last_words()
        if status is None:
            self._fail("PresentMon did not end when asked, so it may have lost events unseen. Run again.")
        elif reason := program.explain_exit(status, words) if status else program.explain_loss(words):
            self._fail(reason)
        self.claim.close()

    def abort(self) -> None:
        self.child.abort()
        self.claim.close()

    def _fail(self, reason: str) -> None:
        self.failure = self.failure or reason
        self.presentmon_mode = None
        self.abort()

    def _take_rows(self) -> bytes:
        """The whole lines that have come since the last call, without the header."""
        lines, line_end, self.unread = (self.unread + self.output.take()).rpartition(b"\n")
        lines += line_end
        if not self.header:
            header, line_end, lines = lines.lstrip().partition(b"\n")
            self.header = header + line_end
        return lines

    def _parse(self) -> None:
        if self.failure or not (lines := self._take_rows()):
            return
        try:
            new = presents_in_ticks(self.header + lines, FREQUENCY_HZ)
        except FramepathError as error:
            self._fail(str(error))
            return
        # The frames' marks are in ns, and the conversion keeps every reading's order.
        new = new._replace(present_ticks=_to_ns(new.present_ticks), screen_ticks=_to_ns(new.screen_ticks))
        columns = [np.concatenate(parts) for parts in zip(self.presents[:-1], new[:-1], strict=True)]
        self.presents = Presents._make([*columns, self.presents.present_mode + new.present_mode])


def _to_ns(ticks: Ints) -> Ints:
    return np.where(ticks == MISSING, MISSING, qpc_to_ns(np.maximum(ticks, 0), FREQUENCY_HZ))


def start_presentmon(
    given: Path | None, capture_started: Callable[[Path, int], None], settings: Settings
) -> Source:
    if not (path := program.find_program(given)):
        return Source(program.explain_absence(given))
    if not rights.may_trace():
        return Source(rights.NO_RIGHT)
    block_s = round(settings.signals * MAX_SIGNAL_S) + MAX_SETTLING_S
    claim = program.claim_session()
    if not claim.held:
        claim.close()
        return Source(program.BUSY)
    try:
        source = PresentMon(path, len(settings.modes) * settings.blocks * block_s + MAX_CALIBRATION_S, claim)
    except FramepathError as error:
        claim.close()
        return Source(str(error))
    capture_started(path, source.child.process.pid)
    source.sees_swap_chain = source.child.await_session()
    return source
