"""Deleting moves entries into the library's hidden folder, where they stay until the user empties it.

Only what we wrote is moved or deleted: an experiment's folder may hold the user's documents too.
"""

import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from framepath.app.library import Library, results_within
from framepath.app.places import ADDED
from framepath.app.trials import RECIPE_NAME
from framepath.errors import FramepathError, UsageError
from framepath.results.experiment import is_experiment, read_record
from framepath.results.file import SUFFIX
from framepath.results.marks import NS_PER_S
from framepath.results.reader import load
from framepath.results.replaced import move
from framepath.session.result_folder import experiment_files, remove_emptied

TRASH = ".deleted"


class Deletion(NamedTuple):
    """What one click deleted. Its folder mirrors the library."""

    key: str
    folder: Path
    paths: list[Path]

    @property
    def names(self) -> Counter[str]:
        return Counter(map(_name, sorted(self.paths)))

    @property
    def at_s(self) -> float:
        return int(self.key) / NS_PER_S


@cache
def _name(path: Path) -> str:
    """A deleted file never changes."""
    label = ""
    with suppress(FramepathError, OSError):
        if not path.is_symlink():
            label = (read_record(path) if path.is_dir() else load(path)).label.strip()
    repeat = path.is_file() and not path.parent.name.isdecimal() and path.parent.name != ADDED
    return label or (path.parent.name if repeat else path.name.removesuffix(SUFFIX))


def _own_files(entry: Path) -> list[Path]:
    """A link stands for itself, and not for what it leads to."""
    if not entry.is_dir() or Path(os.path.realpath(entry)) != entry:
        return [entry]
    return [path for path in (entry / RECIPE_NAME, *experiment_files(entry)) if os.path.lexists(path)]


def _move(entry: Path, target: Path, root: Path) -> None:
    files = _own_files(entry)
    for path in files:
        move(path, target / path.relative_to(entry))
    remove_emptied(files, root)


def delete(library: Library, paths: Sequence[Path]) -> str:
    """Gives the key that takes it back."""
    folder = library.hidden(TRASH) / str(time.time_ns())
    for path in paths:
        _move(path, folder / path.relative_to(library.folder), library.folder)
    return folder.name


def deletions(library: Library) -> list[Deletion]:
    """The latest first."""
    folders = sorted((library.folder / TRASH).glob("[0-9]*"), reverse=True)
    found = (
        Deletion(folder.name, folder, list(results_within(folder)))
        for folder in folders
        if folder.name.isdecimal() and Path(os.path.realpath(folder)) == folder
    )
    return [deletion for deletion in found if deletion.paths]


def restore(library: Library, key: str) -> int:
    """Gives how many came back. One whose name has since been taken gets another."""
    deletion = next((each for each in deletions(library) if each.key == key), None)
    if deletion is None:
        raise UsageError("That was already put back, or deleted for good.")
    for path in deletion.paths:
        target = library.folder / path.relative_to(deletion.folder)
        places = [target / own.relative_to(path) for own in _own_files(path)]
        if target.is_file() or any(os.path.lexists(each) or each.resolve() != each for each in places):
            # Its folder says whose it is.
            place = target.parent.relative_to(library.folder)
            place = place if place.parts[:1] == (ADDED,) else Path()
            target = library.new_path(path.stem, "" if is_experiment(path) else SUFFIX, place)
        _move(path, target, library.hidden(TRASH))
    return len(deletion.paths)


def empty(library: Library) -> None:
    root = library.hidden(TRASH)
    for deletion in deletions(library):
        files = [path for entry in deletion.paths for path in _own_files(entry)]
        for path in files:
            Path(f"{path}-journal").unlink(missing_ok=True)
            path.unlink()
        remove_emptied(files, root)
    with suppress(OSError):
        root.rmdir()
