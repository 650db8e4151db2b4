"""Records on Windows. Each run has a PresentMon of its own, since it tells of lost events only as it ends."""

import ctypes
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from framepath.actions import GetPresentMon
from framepath.errors import FramepathError
from framepath.importers.cells import parse_address
from framepath.importers.formats import read_logs
from framepath.importers.importer import Choice, capture_of
from framepath.importers.rows import losses_in
from framepath.presentmon import program
from framepath.presentmon.presents import presents_in_ticks
from framepath.presentmon.process import QUIT_S, PresentMonProcess
from framepath.results.marks import NS_PER_S
from framepath.results.records import Result
from framepath.session.recording.game import Game
from framepath.session.recording.logger import NoFramesError
from framepath.tracing.game.presenter import LoggedFrames
from framepath.tracing.tracer.protocol import TraceError

assert sys.platform == "win32"

NO_FRAMES = "PresentMon saw no frames of the game. Keep it in front, and record for longer."
OPTIONS = ["--track_pc_latency"]
TAIL_BYTES = 2**18


class PresentMonLogger:
    """It logs every program, because a launcher's child may be the one that draws."""

    def __init__(self, game: Game, folder: Path, given: Path | None, longest_s: float) -> None:
        if not (path := program.find_program(given)):
            raise FramepathError(program.explain_absence(given), GetPresentMon())
        self.game, self.path, self.log = game, path, folder / "presentmon.csv"
        self.longest_s = round(longest_s) + QUIT_S
        self.child: PresentMonProcess | None = None

    def start(self, command: Sequence[str]) -> None:
        self.begin()
        if command:
            self.game.launch(command)

    def sees_frames(self) -> bool:
        self.attend()
        with self.log.open("rb") as file:
            file.seek(max(self.log.stat().st_size - TAIL_BYTES, 0))
            # It writes UTF-16 to a file, and the digits that we look for are ASCII.
            tail = file.read().replace(b"\0", b"")
        drawing_ids = self.game.process_ids.intersection(map(int, re.findall(rb",(\d+),0x", tail)))
        if drawing_ids:
            self.game.drawing_id = max(drawing_ids, key=lambda pid: tail.count(b",%d,0x" % pid))
            self.close()
        return bool(drawing_ids)

    def begin(self) -> None:
        with self.log.open("wb") as log:
            self.child = PresentMonProcess(self.path, OPTIONS, self.longest_s, log)

    def attend(self) -> None:
        if self.child and (reason := self.child.early_exit()):
            raise FramepathError(reason)

    def end(self) -> Result:
        self.close()
        self.game.look()
        assert self.child
        return self.read_log(self.child.last_words())

    def read_log(self, last_words: str = "") -> Result:
        if not self.log.stat().st_size:
            raise NoFramesError(NO_FRAMES)
        try:
            (log,) = read_logs(self.log)
            if isinstance(log, FramepathError):
                raise log
            ours = [stream for stream in log.streams if stream.process_id in self.game.process_ids]
            if not ours:
                raise NoFramesError(NO_FRAMES)
            busiest = max(ours, key=lambda stream: (stream.may_be_game, stream.rows))
            self.game.drawing_id = busiest.process_id
            result = capture_of(log, self.log, Choice(process=busiest.process_id))
        except NoFramesError:
            raise
        except FramepathError as error:
            raise FramepathError(str(error).replace(str(self.log), "PresentMon's output")) from error
        assert result.capture
        # What else the user had open is no part of a result that may be shared.
        others = [one for one in result.capture.other_streams if one.process_id in self.game.process_ids]
        result.capture = replace(
            result.capture,
            other_streams=others,
            other_stream_count=len(ours) - 1,
            chosen_by="most_frames" if len(ours) > 1 else "only",
            **losses_in(last_words),
        )
        return result

    def logged_frames(self, result: Result) -> list[LoggedFrames]:
        """Its times are QPC's, as the trace's are."""
        assert result.capture
        frequency_hz = ctypes.c_int64()
        ctypes.WinDLL("kernel32").QueryPerformanceFrequency(ctypes.byref(frequency_hz))
        try:
            presents = presents_in_ticks(self.log.read_bytes(), frequency_hz.value)
        except FramepathError as error:
            raise TraceError(str(error)) from error
        table, ours = result.blocks[0].tables["presents"], presents.process_id == result.capture.process_id
        chain = ours & (presents.swap_chain == parse_address(result.capture.swap_chain or "0x0"))
        # Swap chains that followed one another are one capture.
        ours = chain if chain.sum() >= (table["frame_time_ns"] > 0).sum() else ours
        seconds, ticks = np.divmod(np.sort(presents.present_ticks[ours]), frequency_hz.value)
        exact_ns = seconds * NS_PER_S + ticks * NS_PER_S // frequency_hz.value
        if not len(exact_ns):
            return []
        # A result's times are sums of rounded intervals, so each takes the nearest present's.
        nearest = np.searchsorted(exact_ns[:-1] + np.diff(exact_ns) // 2, exact_ns[0] + table["time_ns"])
        return [LoggedFrames(exact_ns[nearest])]

    def close(self) -> None:
        if self.child and not self.child.ended:
            self.child.quit()
