"""Records on Linux, by launching the game under MangoHud.

From 0.6.9 it writes each row at once, so it logs all along and a run is a stretch of its file. An older one
writes only when told to stop, and nothing if the game exits, so it is stopped and started every few seconds.
"""

import re
import shutil
import socket
import struct
import subprocess
import sys
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from msgspec.structs import replace

from framepath.errors import FramepathError
from framepath.results.marks import NS_PER_MS, Ints
from framepath.results.records import Result
from framepath.session.importing import read_captures
from framepath.session.recording import flatpak
from framepath.session.recording.game import Game
from framepath.session.recording.logger import Logger, NoFramesError
from framepath.session.recording.mangohud_config import environment
from framepath.tracing.game.presenter import LoggedFrames

assert sys.platform != "win32"

NOT_FOUND = "MangoHud was not found. Install your distribution's `mangohud` package."
WRITES_AT_ONCE = (0, 6, 9)
ANSWER_S = 10
FIRST_SAVE_S, LONGEST_PART_S = 1, 5
# After a start, it logs nothing until it has next read its sensors.
SENSOR_PERIOD_MS = 100
# A log's clock starts at a time that it doesn't state. These bound the search for that time.
MAX_SIGHTINGS, MAX_WRITE_LAG_NS, MAX_START_LAG_NS = 300, 100 * NS_PER_MS, 1000 * NS_PER_MS
LAST_ROW_BYTES = 1024
UCRED = struct.Struct("iII")
NO_FRAMES = "MangoHud logged no frames. Record for longer, while the game is drawing."


def find_version() -> tuple[int, ...] | None:
    """None without MangoHud. Empty for the releases, up to 0.6.8, whose launcher has no --version."""
    if not (program := shutil.which("mangohud")):
        return None
    try:
        said = subprocess.run(
            [program, "--version"], capture_output=True, timeout=ANSWER_S, check=False
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ()
    version = re.match(rb"\s*v?(\d+)\.(\d+)(?:\.(\d+))?", said)
    return tuple(int(part) for part in version.groups() if part) if version else ()


def open_logger(game: Game, folder: Path, command: Sequence[str]) -> Logger:
    if flatpak.runs_flatpak(command):
        return Following(game, folder)
    if (version := find_version()) is None:
        raise FramepathError(NOT_FOUND)
    return Following(game, folder) if version >= WRITES_AT_ONCE else Prompting(game, folder)


def _launch(game: Game, command: Sequence[str], folder: Path, options: Mapping[str, object]) -> None:
    env = environment(command, folder, options, game.env)
    if flatpak.runs_flatpak(command):
        game.launch(flatpak.with_mangohud(command, folder, env["MANGOHUD_CONFIGFILE"]), env)
    else:
        game.launch(["mangohud", *command], env)


def _check_sandboxes(game: Game, folder: Path) -> None:
    flatpak.check_sandboxes((Path(f"/proc/{pid}/root") for pid in game.process_ids), folder)


def _writer_of(log: Path, game: Game) -> int | None:
    for process in game.family:
        with suppress(psutil.Error):
            if any(Path(file.path).name == log.name for file in process.open_files()):
                return int(process.pid)
    return None


def _logs(folder: Path) -> list[Path]:
    found = (path for path in folder.glob("*.csv") if not path.name.endswith("_summary.csv"))
    return sorted(found, key=lambda path: path.stat().st_mtime_ns)


def _is_row(line: bytes) -> bool:
    return bool(re.fullmatch(rb"[-\dinfa][^,]*,.*,\d+", line)) and line.count(b",") > 6


def _elapsed_ns(rows: Iterable[bytes]) -> Ints:
    return np.array([int(row.rpartition(b",")[2]) for row in rows], np.int64)


def _now_ns() -> int:
    """On the clock that `elapsed` is measured by."""
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)


def _heading(lines: list[bytes]) -> list[bytes]:
    """Up to the header."""
    return lines[: next((n for n, line in enumerate(lines, 1) if line.startswith(b"fps,")), 0)]


def _import(log: Path, heading: list[bytes], rows: list[bytes]) -> Result:
    if len(rows) < 2:
        raise NoFramesError(NO_FRAMES)
    # Under the log's own name, which says the game.
    run = log.parent / "run" / log.name
    run.parent.mkdir(exist_ok=True)
    run.write_bytes(b"\n".join([*heading, *rows, b""]))
    imports = read_captures(run)
    if not imports.imported:
        raise FramepathError(imports.skipped[0].error.message.replace(str(run), "MangoHud's log"))
    return imports.imported[0].result


class Following:
    """Each of the game's processes that draws has a file. The one that grows most is the game's."""

    def __init__(self, game: Game, folder: Path) -> None:
        self.game, self.folder = game, folder
        self.sizes: dict[Path, int] = {}
        self.followed: Path | None = None
        self.sightings: dict[tuple[Path, int], int] = {}
        """When a log was first seen to have a size."""
        self.time_ns: Ints = np.empty(0, np.int64)

    def start(self, command: Sequence[str]) -> None:
        # A hidden overlay never starts its log.
        _launch(self.game, command, self.folder, {"autostart_log": 1, "no_display": 0})

    def sees_frames(self) -> bool:
        _check_sandboxes(self.game, self.folder)
        return any(path.stat().st_size for path in _logs(self.folder))

    def begin(self) -> None:
        self.sightings = {}
        self.sizes = {path: path.stat().st_size for path in _logs(self.folder)}

    def attend(self) -> None:
        for log in _logs(self.folder) if len(self.sightings) < MAX_SIGHTINGS else ():
            self.sightings.setdefault((log, log.stat().st_size), _now_ns())

    def end(self) -> Result:
        log = max(_logs(self.folder), key=lambda path: path.stat().st_size - self.sizes.get(path, 0))
        if log != self.followed:
            self.game.look()
            self.followed, self.game.drawing_id = log, _writer_of(log, self.game)
        with log.open("rb") as file:
            heading = _heading(file.read(2**16).splitlines())
            # The first piece ends the row that was being written at the start; the last may be half a row.
            file.seek(max(self.sizes.get(log, 0) - 1, 0))
            rows = list(filter(_is_row, file.read().split(b"\n")[1:-1]))
        self.time_ns = _elapsed_ns(rows)
        return _import(log, heading, rows)

    def logged_frames(self, result: Result) -> list[LoggedFrames]:
        """A row was made before it was seen, and some row only just before."""
        assert self.followed
        offsets_ns = []
        with self.followed.open("rb") as file:
            for (log, size), seen_ns in self.sightings.items():
                start = file.seek(max(size - LAST_ROW_BYTES, 0))
                last = file.read(size - start).split(b"\n")[1:-1][-1:]
                if log == self.followed and last and _is_row(last[0]):
                    offsets_ns.append(seen_ns - int(_elapsed_ns(last)[0]))
        if not offsets_ns:
            return []
        most_ns = min(offsets_ns)
        return [LoggedFrames(self.time_ns, most_ns, most_ns - MAX_WRITE_LAG_NS, most_ns)]

    def close(self) -> None:
        pass


class Prompting:
    """Through its control socket, which it serves as it presents a frame."""

    def __init__(self, game: Game, folder: Path) -> None:
        self.game, self.folder = game, folder
        self.address = f"framepath-{uuid.uuid4().hex}"
        self.control: socket.socket | None = None
        self.began_s = self.save_at_s = 0.0
        self.saves_awaited = 0
        self.logging = False
        self.last_written_ns = 0
        self.asked_ns = self.started_ns = 0
        """When the log in progress was asked for, and about when it began."""
        self.saved: dict[Path, tuple[int, int, int]] = {}
        """Those two times for each file, and when it had been written."""

    def start(self, command: Sequence[str]) -> None:
        options = {"control": self.address, "fps_sampling_period": SENSOR_PERIOD_MS}
        _launch(self.game, command, self.folder, options)

    def sees_frames(self) -> bool:
        _check_sandboxes(self.game, self.folder)
        try:
            if not self.control:
                self.control = socket.socket(socket.AF_UNIX)
                self.control.settimeout(0.05)
                self.control.connect(f"\0{self.address}")
            # It greets a new client at its next frame.
            if self.control.recv(4096):
                peer = self.control.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, UCRED.size)
                self.game.drawing_id = UCRED.unpack(peer)[0]
                return True
        except TimeoutError:
            return False
        except OSError:
            pass
        self.close()
        return False

    def begin(self) -> None:
        # A game that has stopped drawing still owes the last run's file, which would pass for this one's.
        self.logging = self._await_saves()
        for log in _logs(self.folder):
            log.unlink()
        self.saved, self.began_s = {}, time.monotonic()
        self.asked_ns = self.started_ns = _now_ns()
        self.save_at_s = self.began_s + FIRST_SAVE_S
        if self.logging:
            self._send(b":logging=1;")

    def attend(self) -> None:
        if self.logging and (now_s := time.monotonic()) >= self.save_at_s:
            self._save(b":logging=0;:logging=1;")
            self.save_at_s = now_s + min(now_s - self.began_s, LONGEST_PART_S)

    def end(self) -> Result:
        if self.logging:
            self._save(b":logging=0;")
        if not (self.logging and (logs := _logs(self.folder))):
            raise NoFramesError(NO_FRAMES)
        lines = [line for log in logs for line in log.read_bytes().split(b"\n")[:-1]]
        rows, parts = _joined(lines)
        result = _import(logs[0], _heading(lines), rows)
        assert result.capture
        result.capture = replace(
            result.capture, saved_parts=parts, gaps=max(result.capture.gaps - parts + 1, 0)
        )
        return result

    def logged_frames(self, result: Result) -> list[LoggedFrames]:
        parts: list[LoggedFrames] = []
        for log in _logs(self.folder):
            time_ns = _elapsed_ns(filter(_is_row, log.read_bytes().split(b"\n")[:-1]))
            if len(time_ns) and log in self.saved:
                asked_ns, started_ns, saved_ns = self.saved[log]
                most_ns = min(started_ns + MAX_START_LAG_NS, saved_ns - int(time_ns[-1]))
                # As the logs are joined, a later one loses its first row.
                kept_ns = time_ns[1:] if parts else time_ns
                parts.append(LoggedFrames(kept_ns, min(started_ns, most_ns), asked_ns, most_ns))
        return parts

    def close(self) -> None:
        if self.control:
            self.control.close()
        self.control = None

    def _send(self, commands: bytes) -> None:
        with suppress(OSError):
            if self.control:
                self.control.sendall(commands)

    def _save(self, commands: bytes) -> None:
        asked_ns = _now_ns()
        self._send(commands)
        self.saves_awaited += 1
        self._await_saves()
        saved_ns = _now_ns()
        for log in _logs(self.folder)[-1:]:
            if log not in self.saved or log.stat().st_mtime_ns != self.last_written_ns:
                self.saved[log] = self.asked_ns, self.started_ns, saved_ns
            self.last_written_ns = log.stat().st_mtime_ns
        self.asked_ns, self.started_ns = asked_ns, saved_ns

    def _await_saves(self) -> bool:
        """Until it has written its files, or has gone."""
        with suppress(OSError):
            if self.control:
                self.control.settimeout(ANSWER_S)
                while self.saves_awaited > 0 and (said := self.control.recv(4096)):
                    self.saves_awaited = max(self.saves_awaited - said.count(b"LoggingFinished"), 0)
        return not self.saves_awaited


def _joined(lines: list[bytes]) -> tuple[list[bytes], int]:
    """The rows of several logs on one clock, and how many logs had any. Each `elapsed` begins anew."""
    rows: list[bytes] = []
    parts, offset_ns, last_ns, fresh = 0, 0, 0, True
    for line in lines:
        if not _is_row(line):
            offset_ns, fresh = last_ns, True
            continue
        cells, _, elapsed_ns = line.rpartition(b",")
        last_ns = offset_ns + int(elapsed_ns)
        # A later log's first frame may be the one that wrote the log before it.
        if not (fresh and parts):
            rows.append(b"%s,%d" % (cells, last_ns))
        parts, fresh = parts + fresh, False
    return rows, parts
