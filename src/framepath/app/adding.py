"""Files dropped on the page. They are read into a hidden folder, and wait there to be checked and kept."""

import os
import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import msgspec

from framepath.analysis.study.grid import UNNAMED
from framepath.analysis.study.words import natural
from framepath.app.actions import error_text
from framepath.app.entry import Entry, fingerprints
from framepath.app.library import MAX_NAME_CHARACTERS, Library
from framepath.app.places import game_of, place_for, plain_name
from framepath.errors import FramepathError
from framepath.reports.pages.names import hardware
from framepath.results.experiment import RECORD_NAME, load_experiment
from framepath.results.file import SUFFIX
from framepath.results.reader import SQLITE_MAGIC, load
from framepath.results.records import Result
from framepath.results.relabel import relabel
from framepath.results.writer import save
from framepath.session.importing import read_captures

MAX_FILES = 200
MAX_FOLDER_DEPTH = 8
WAITING, LIST_NAME = ".adding", "list.json"
NO_PLANS = (
    "was not added. A plan can run commands, so it is never taken from a page. "
    "If you trust it, copy it into the library's folder yourself."
)


class Upload(NamedTuple):
    name: str
    """With its folders, if a folder was dropped."""
    content: BinaryIO


class DroppedFile(msgspec.Struct):
    source: str
    """As the user knows it."""
    stem: str
    kind: Literal["run", "game", "experiment"]
    name: str
    game: str = ""
    machine: str = ""
    fps: float | None = None
    copy_of: str = ""


class Drop(msgspec.Struct):
    """Each file waits under its number in `files`."""

    key: str
    files: list[DroppedFile] = []
    doubts: list[str] = []
    refusals: list[str] = []

    @property
    def cells(self) -> list[tuple[str, str]]:
        """Each game and name."""
        return list(dict.fromkeys((file.game, file.name) for file in self.files))


def receive(library: Library, uploads: Sequence[Upload]) -> Drop:
    """Nothing waits if nothing could be read."""
    drop = Drop(str(time.time_ns()))
    folder = library.hidden(WAITING) / drop.key
    folder.mkdir(parents=True)
    try:
        # Not in the library, whose path may leave too little of the 260 characters that Windows allows.
        with tempfile.TemporaryDirectory() as scratch:
            _Reader(drop, folder, Path(scratch), library.entries()).read(uploads)
        if drop.files:
            (folder / LIST_NAME).write_bytes(msgspec.json.encode(drop))
    finally:
        if not (folder / LIST_NAME).exists():
            discard(library, drop)
    return drop


def waiting(library: Library) -> dict[str, Drop]:
    """By key, the latest first."""
    drops = {}
    for path in sorted(library.hidden(WAITING).glob(f"[0-9]*/{LIST_NAME}"), reverse=True):
        with suppress(OSError, msgspec.DecodeError):
            drop = msgspec.json.decode(path.read_bytes(), type=Drop)
            drops[path.parent.name] = msgspec.structs.replace(drop, key=path.parent.name)
    return drops


def keep(library: Library, drop: Drop, chosen: Mapping[int, tuple[str, str]], owner: str) -> list[Path]:
    """`chosen` has the game and name of each file to keep, by its number. The others are discarded."""
    paths = []
    for number, (game, name) in chosen.items():
        file, path = drop.files[number], library.hidden(WAITING) / drop.key / str(number)
        # An earlier try may have got this far.
        if not path.exists():
            continue
        relabel(path, name)
        place = place_for(owner, (game or file.game) if file.kind == "game" else "")
        paths.append(library.new_path(file.stem, "" if path.is_dir() else SUFFIX, place))
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        path.rename(paths[-1])
    discard(library, drop)
    return paths


def discard(library: Library, drop: Drop) -> None:
    shutil.rmtree(library.hidden(WAITING) / drop.key)
    with suppress(OSError):
        library.hidden(WAITING).rmdir()


class _Reader:
    def __init__(self, drop: Drop, folder: Path, scratch: Path, entries: Sequence[Entry]) -> None:
        self.drop, self.folder, self.scratch = drop, folder, scratch
        self.seen = {mark: f"{each.name}, in the library" for each in entries for mark in each.fingerprints}
        self.games = {each.application: each.game for each in reversed(entries) if each.application}

    def read(self, uploads: Sequence[Upload]) -> None:
        paths, logs = list(_saved(uploads, self.scratch)), []
        tests = [path.parent for path in paths if path.name == RECORD_NAME]
        for path in [*tests, *(path for path in paths if not any(map(path.is_relative_to, tests)))]:
            try:
                if path in tests:
                    self._take_test(path)
                elif path.suffix.lower() == ".toml":
                    raise FramepathError(f"{path} {NO_PLANS}")
                elif _is_result(path):
                    self._take_result(path)
                else:
                    logs.append(path)
            except FramepathError as error:
                self.drop.refusals.append(self._as_dropped(error_text(error)))
        self._take_logs(logs)

    def _as_dropped(self, text: str) -> str:
        root, separator = re.escape(str(self.scratch / UNNAMED)), re.escape(os.sep)
        return re.sub(rf"{root}( \d+)?{separator}?", "", text)

    def _next_path(self) -> Path:
        return self.folder / str(len(self.drop.files))

    def _list(self, path: Path, result: Result, name: str, game: str = "") -> DroppedFile:
        capture, source = result.capture, self._as_dropped(str(path)).replace(os.sep, "/") or RECORD_NAME
        file = DroppedFile(source, path.stem, "game" if capture else "run", name[:MAX_NAME_CHARACTERS])
        if capture:
            file.source += f", run {capture.run}" if capture.run else ""
            file.game = game or self.games.get(capture.application or "") or game_of(capture.application)
            file.game = file.game[:MAX_NAME_CHARACTERS]
        file.machine = hardware(result.system.cpu, result.system.gpu)
        marks = fingerprints(result)
        file.copy_of = next((self.seen[mark] for mark in marks if mark in self.seen), "")
        self.seen = dict.fromkeys(marks, file.source) | self.seen
        self.drop.files.append(file)
        return file

    def _take_result(self, path: Path) -> None:
        """The file itself is kept, so whatever a later release put in it stays."""
        result, folders = load(path), path.relative_to(self.scratch).parts[1:-1]
        shutil.move(path, self._next_path())
        self._list(path, result, result.label.strip() or (folders[-1] if folders else path.stem))

    def _take_test(self, folder: Path) -> None:
        """Only its record and results are taken, so it can't be made to run anything."""
        stored = load_experiment(folder)
        if not (files := sorted(folder.rglob(f"*{SUFFIX}"))):
            raise FramepathError(f"{folder / RECORD_NAME} came without its results. Drop its whole folder.")
        first, target = load(files[0]), self._next_path()
        for path in folder / RECORD_NAME, *files:
            (target / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / path.relative_to(folder))
        file = self._list(folder, first, stored.record.label.strip() or folder.name)
        file.kind, file.game = "experiment", ""

    def _take_logs(self, logs: Sequence[Path]) -> None:
        imports = read_captures(logs, scratch=self.scratch)
        self.drop.doubts = imports.grid.doubts
        self.drop.refusals += [self._as_dropped(error_text(error)) for _, error in imports.skipped]
        for cell in imports.grid.cells:
            passes = [imports.imported[at] for at in cell.passes]
            nameless = cell.setting == UNNAMED or len(imports.imported) == 1
            for one in passes:
                save(result := one.whole(), self._next_path())
                name = passes[0].log.stem if nameless else cell.setting
                self._list(one.log, result, name, cell.game).fps = one.fps


def _saved(uploads: Sequence[Upload], scratch: Path) -> Iterator[Path]:
    """Under their own names and folders, from which their games and settings are worked out."""
    seen: Counter[str] = Counter()
    for upload in sorted(uploads, key=lambda upload: natural(upload.name)):
        *folders, name = re.split(r"[/\\]", upload.name)
        folders = [folder for folder in folders if folder.strip(". ")][-MAX_FOLDER_DEPTH:]
        own = Path(*map(plain_name, [*folders, name]))
        seen[str(own).casefold()] += 1
        copy = seen[str(own).casefold()]
        path = scratch / (UNNAMED if copy == 1 else f"{UNNAMED} {copy}") / own
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(upload.content, file)
        yield path


def _is_result(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == SUFFIX or file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
