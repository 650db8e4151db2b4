"""Renames results, and notes what they were called, so that it can be undone after a restart too."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from framepath.analysis.study.words import key as spelling
from framepath.app.entry import Entry
from framepath.app.library import Library
from framepath.app.places import THIS_PC, place_for
from framepath.errors import UsageError
from framepath.output import replacing
from framepath.results.file import SUFFIX
from framepath.results.relabel import relabel
from framepath.results.replaced import move
from framepath.session.result_folder import remove_emptied

RECORD, PREFIX = ".renamed.json", "name-"
MAX_KEPT = 10


class Renaming(msgspec.Struct):
    key: str
    at_s: float
    name: str
    before: dict[str, tuple[str, str]] = {}
    """By each entry's key, the name and game that it had."""


def namesakes(library: Library, entries: Sequence[Entry], name: str, game: str) -> list[Entry]:
    """The others that these would count as repeats of. The games of a study share their settings' names."""
    keys, sorts = {each.key for each in entries}, {(each.kind, _game(each, game)) for each in entries}
    if all(each.name == name and _game(each, game) == spelling(each.game) for each in entries):
        return []
    others = (each for each in library.entries() if each.name == name and each.key not in keys)
    return [each for each in others if (each.kind, spelling(each.game)) in sorts]


def _game(entry: Entry, game: str) -> str:
    return spelling(game if game and entry.kind == "game" else entry.game)


def renamings(library: Library) -> list[Renaming]:
    """The latest first."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(library.hidden(RECORD).read_bytes(), type=list[Renaming])
    return []


def rename(library: Library, paths: Sequence[Path], name: str, game: str = "") -> str:
    """Gives the key that takes it back."""
    renaming = Renaming(f"{PREFIX}{time.time_ns()}", time.time(), name)
    try:
        for path in paths:
            entry = library.entry(path)
            renaming.before[library.key_of(give_name(library, path, name, game))] = entry.name, entry.game
    finally:
        if renaming.before:
            _write(library, [renaming, *renamings(library)])
    return renaming.key


def undo(library: Library, key: str) -> int:
    """Gives how many got their name back. One that has since been renamed or deleted is left alone."""
    kept, paths = renamings(library), library.paths()
    if not (renaming := next((each for each in kept if each.key == key), None)):
        raise UsageError("That was already undone.")
    own = [each for each in renaming.before if each in paths]
    if not (own := [each for each in own if library.entry(paths[each]).name == renaming.name]):
        raise UsageError("Those results have since been renamed or deleted. Undo that first.")
    for each, path in zip(own, library.find(own), strict=True):
        give_name(library, path, *renaming.before[each])
    _write(library, [each for each in kept if each is not renaming])
    return len(own)


def give_name(library: Library, path: Path, name: str, game: str) -> Path:
    """A log's game is its folder, so another game moves it."""
    entry = library.entry(path)
    relabel(path, name)
    library.forget([path])
    if entry.kind != "game" or game in ("", entry.game):
        return path
    place = place_for(entry.owner or (THIS_PC if entry.by_app else ""), game)
    move(path, target := library.free_path(library.folder / place, path.stem, SUFFIX))
    remove_emptied([path], library.folder)
    return target


def _write(library: Library, kept: Sequence[Renaming]) -> None:
    with replacing(library.hidden(RECORD)) as partial:
        partial.write_bytes(msgspec.json.encode(kept[:MAX_KEPT]))
