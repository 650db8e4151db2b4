"""Records on Windows. Each run has a PresentMon of its own, since it tells of lost events only as it ends."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

import webencodings
from msgspec.structs import replace

from framepath.errors import FramepathError
from framepath.importers.formats import read_logs
from framepath.importers.importer import Choice, capture_of
from framepath.importers.rows import LOSS
from framepath.presentmon import program
from framepath.results.records import Result
from framepath.session.recording.game import Game

OPTIONS = ("--qpc_time", "--output_stdout", "--no_console_stats", "--track_frame_type", "--track_pc_latency")
NOT_FOUND = f"PresentMon was not found. {program.HOW_TO_INSTALL}"
NO_FRAMES = "PresentMon saw no frames of the game. Keep it in front, and record for longer."
QUIT_S = 10
TAIL_BYTES = 2**18


class PresentMonLogger:
    """It logs every program, because a launcher's child may be the one that draws."""

    def __init__(self, game: Game, folder: Path, given: Path | None, longest_s: float) -> None:
        if not (path := program.find_program(given)):
            raise FramepathError(
                f"--presentmon names no file. {program.HOW_TO_INSTALL}" if given else NOT_FOUND
            )
        self.game, self.path = game, path
        self.log, self.errors = folder / "presentmon.csv", folder / "presentmon.txt"
        # Should we be killed, it still ends its session and itself.
        self.limit = ["--timed", str(round(longest_s) + QUIT_S), "--terminate_after_timed"]
        self.process: subprocess.Popen[bytes] | None = None
        try:
            self.options = [*program.SESSION, "--stop_existing_session", *program.identify(path).options]
        except OSError as error:
            raise FramepathError(
                f"PresentMon could not be started ({error.strerror}): the file is not its console program, "
                f"or something blocks it. {program.HOW_TO_INSTALL}"
            ) from error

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
        if seen := not self.game.process_ids.isdisjoint(map(int, re.findall(rb",(\d+),0x", tail))):
            self._quit()
        return seen

    def begin(self) -> None:
        with self.log.open("wb") as log, self.errors.open("wb") as errors:
            self.process = subprocess.Popen(
                [self.path, *self.options, *OPTIONS, *self.limit],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=errors,
                creationflags=program.NO_CONSOLE_WINDOW,
            )

    def attend(self) -> None:
        if self.process and (status := self.process.poll()) is not None:
            raise FramepathError(program.explain_exit(status, self._last_words()))

    def end(self) -> Result:
        self._quit()
        self.game.look()
        if not self.log.stat().st_size:
            raise FramepathError(NO_FRAMES)
        try:
            (log,) = read_logs(self.log)
            if isinstance(log, FramepathError):
                raise log
            ours = [stream for stream in log.streams if stream.process_id in self.game.process_ids]
            if not ours:
                raise FramepathError(NO_FRAMES)
            busiest = max(ours, key=lambda stream: (stream.may_be_game, stream.rows))
            result = capture_of(log, self.log, Choice(process=busiest.process_id))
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
            lost_events=sum(map(int, LOSS.findall(self._last_words()))),
        )
        return result

    def close(self) -> None:
        self._quit()

    def _quit(self) -> None:
        if not (process := self.process):
            return
        # It may not have made its window yet, so it is asked until it goes.
        for _ in range(QUIT_S * 2):
            try:
                program.ask_to_quit(process.pid)
                process.wait(0.5)
                break
            except subprocess.TimeoutExpired:
                continue
        if process.poll() not in (0, *program.NEVER_STARTED):
            program.end_capture(self.path, process.pid)
        self.process = None

    def _last_words(self) -> str:
        return str(webencodings.decode(self.errors.read_bytes(), "utf-8")[0])
