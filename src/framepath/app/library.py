"""The library: a plain folder of results, experiments and plans.

A request names an entry by its key, which is looked up among what the folder holds. It never becomes a path.
"""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePath
from urllib.parse import quote

import msgspec

from framepath.app.entry import Entry, read_entry
from framepath.app.places import ADDED, game_of, owner_and_game
from framepath.errors import FramepathError, UsageError
from framepath.output import replacing
from framepath.reports.text import printable
from framepath.results.experiment import RECORD_NAME
from framepath.results.file import SUFFIX
from framepath.session.result_folder import is_our_experiment
from framepath.version import __version__

MAX_DEPTH = 4
MAX_NAME_CHARACTERS = 100
MAX_STEM_CHARACTERS = 40
GONE = "That is no longer in the library. It may have been moved or deleted."
LINKED = "It is, or holds, a link that leads out of the library. Copy what the link leads to in its place."


class Index(msgspec.Struct):
    version: str
    fields: tuple[str, ...]
    entries: dict[str, Entry]


class Library:
    def __init__(self, folder: Path, index_path: Path) -> None:
        self.folder, self.index_path = folder, index_path
        self.known: dict[str, Entry] = {}
        with suppress(OSError, msgspec.DecodeError):
            index = msgspec.json.decode(index_path.read_bytes(), type=Index)
            if (index.version, index.fields) == (__version__, Entry.__struct_fields__):
                self.known = index.entries

    def key_of(self, path: Path) -> str:
        """ASCII, whatever bytes the name holds."""
        return quote(os.fsencode(path.relative_to(self.folder).as_posix()))

    def paths(self) -> dict[str, Path]:
        """Of every result and experiment, by key."""
        return {self.key_of(path): path for path in results_within(self.folder)}

    def plans(self) -> dict[str, Path]:
        found = (
            path for path in sorted(self.folder.glob("[!.]*.toml")) if path.is_file() and self.holds(path)
        )
        return {self.key_of(path): path for path in found}

    def holds(self, path: Path) -> bool:
        inside = [path, *path.glob("*"), *path.glob("*/*")]
        return all(Path(os.path.realpath(each)).is_relative_to(self.folder) for each in inside)

    def find(self, keys: Sequence[str], *, to_read: bool = True) -> list[Path]:
        paths = self.paths()
        if not keys:
            raise UsageError("Nothing is ticked. Tick the results that you mean first.")
        if not paths.keys() >= set(keys):
            raise UsageError(GONE)
        found = [paths[key] for key in dict.fromkeys(keys)]
        if to_read and not all(map(self.holds, found)):
            raise UsageError(LINKED)
        return found

    def entries(self) -> list[Entry]:
        """The newest first."""
        entries = {}
        for key, path in self.paths().items():
            # It may be deleted as we look.
            with suppress(FileNotFoundError):
                entries[key] = self._entry(key, path)
        if entries != self.known:
            self._remember(entries)
        return sorted(entries.values(), key=lambda entry: (entry.created_s, entry.key), reverse=True)

    def forget(self, paths: Sequence[Path]) -> None:
        """For files that we changed, and that kept their time."""
        keys = set(map(self.key_of, paths))
        if keys & self.known.keys():
            self._remember({key: entry for key, entry in self.known.items() if key not in keys})

    def _remember(self, entries: dict[str, Entry]) -> None:
        self.known = entries
        # Without the index, the next start is only slower.
        with suppress(FramepathError), replacing(self.index_path) as partial:
            partial.write_bytes(msgspec.json.encode(Index(__version__, Entry.__struct_fields__, entries)))

    def entry(self, path: Path) -> Entry:
        return self._entry(self.key_of(path), path)

    def _entry(self, key: str, path: Path) -> Entry:
        files = [path, path / RECORD_NAME, *sorted(path.glob(f"*/**/*{SUFFIX}"))] if path.is_dir() else [path]
        statuses = [file.lstat() for file in files]
        stamp = [number for status in statuses for number in (status.st_size, status.st_mtime_ns)]
        # Why a file can't be read may pass, as when another program holds it.
        if (known := self.known.get(key)) and known.stamp == stamp and known.kind != "damaged":
            return known
        modified_s = statuses[0].st_mtime
        # The command line names repeats after their folder, too.
        repeat = path.parent not in (self.folder, self.folder / ADDED) and not path.is_dir()
        name = printable(path.parent.name if repeat else path.name)
        if self.holds(path):
            entry = read_entry(path, key, stamp, name, modified_s)
        else:
            entry = Entry(key=key, stamp=stamp, kind="damaged", name=name, created_s=modified_s, text=LINKED)
        entry.name, entry.text = printable(entry.name), printable(entry.text)
        owner, game = owner_and_game(path.parent.relative_to(self.folder))
        entry.owner, entry.file_name = printable(owner), printable(path.stem)
        entry.game = printable(game or game_of(entry.application)) if entry.kind == "game" else ""
        return entry

    def new_path(self, name: str, suffix: str = "", place: PurePath | str = "") -> Path:
        """It begins with the date, so it sorts well and is never a name that Windows reserves."""
        return self.free_path(self.folder / place, f"{datetime.now():%Y-%m-%d}-{slug(name)}", suffix)

    def free_path(self, folder: Path, stem: str, suffix: str) -> Path:
        if Path(os.path.realpath(folder)) != folder:
            raise FramepathError(f"{folder} is behind a link that leads elsewhere. Remove it.")
        names = itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2)))
        return next(path for each in names if not os.path.lexists(path := folder / f"{each}{suffix}"))

    def hidden(self, name: str) -> Path:
        """One of the app's own files or folders in the library."""
        path = self.folder / name
        if Path(os.path.realpath(path)) != path:
            raise FramepathError(f"{path} is a link, and results must stay in the library. Remove it.")
        return path


def slug(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower()))[:MAX_STEM_CHARACTERS].rstrip("-") or "result"


def checked_name(text: str) -> str:
    name = " ".join(text.split())
    if len(name) > MAX_NAME_CHARACTERS:
        raise UsageError(f"A name takes at most {MAX_NAME_CHARACTERS} characters. Shorten it.")
    return name


def results_within(folder: Path, depth: int = MAX_DEPTH) -> Iterator[Path]:
    """Result files and experiments' folders."""
    with suppress(OSError):
        for item in list(os.scandir(folder)):
            path = Path(item.path)
            if item.name.startswith("."):
                continue
            if not item.is_dir():
                if item.name.endswith(SUFFIX):
                    yield path
            elif is_our_experiment(path):
                yield path
            # A folder that is a link, or one of Windows' junctions, is not entered.
            elif depth > 1 and Path(os.path.realpath(path)) == path:
                yield from results_within(path, depth - 1)
