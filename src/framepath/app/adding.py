"""Files dropped on the page. Each is read in a scratch folder, and only results reach the library."""

import filecmp
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from framepath.app.actions import error_text
from framepath.app.library import Library
from framepath.errors import FramepathError
from framepath.output import check_output, replacing
from framepath.results.file import SUFFIX
from framepath.results.reader import SQLITE_MAGIC, load
from framepath.results.relabel import relabel
from framepath.results.writer import save
from framepath.session.grid_folders import NOT_IN_A_NAME, WINDOWS_DEVICE
from framepath.session.importing import read_captures

MAX_FILES = 200
MAX_FILE_NAME_BYTES = 150


class Upload(NamedTuple):
    name: str
    content: BinaryIO


class Added(NamedTuple):
    paths: list[Path]
    refusals: list[str]


def add(library: Library, uploads: Sequence[Upload], label: str) -> Added:
    added = Added([], [])
    with tempfile.TemporaryDirectory() as scratch:
        logs = []
        for path in _saved(uploads, Path(scratch)):
            if path.suffix.lower() == ".toml":
                added.refusals.append(
                    f"{path.name} was not added. A plan can run commands, so it is never taken from a page. "
                    "If you trust it, copy it into the library's folder yourself."
                )
            elif _is_result(path):
                try:
                    added.paths.append(_add_result(library, path, label))
                except FramepathError as error:
                    added.refusals.append(error_text(error).replace(f"{path.parent}{os.sep}", ""))
            else:
                logs.append(path)
        imports = read_captures(logs)
        added.refusals.extend(reason.replace(f"{log.parent}{os.sep}", "") for log, reason in imports.skipped)
        cells = imports.grid.cells
        names = {at: f"{cell.game} {cell.setting}".strip() for cell in cells for at in cell.passes}
        for at, (log, result, *_) in enumerate(imports.imported):
            result.label = label or (names[at] if len(cells) > 1 else log.stem)
            added.paths.append(library.new_path(log.stem, SUFFIX, added=True))
            save(result, added.paths[-1])
    return added


def _saved(uploads: Sequence[Upload], scratch: Path) -> Iterator[Path]:
    """Side by side and under their own names, from which the readers learn a log's game and its facts."""
    seen: Counter[str] = Counter()
    for upload in uploads:
        name = _plain_name(upload.name)
        seen[name.casefold()] += 1
        path = scratch / str(seen[name.casefold()]) / name
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(upload.content, file)
        yield path


def _plain_name(given: str) -> str:
    name = NOT_IN_A_NAME.sub("_", re.split(r"[/\\]", given)[-1])
    name = name.encode(errors="replace")[-MAX_FILE_NAME_BYTES:].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or WINDOWS_DEVICE.match(name) else name


def _is_result(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == SUFFIX or file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC


def _add_result(library: Library, path: Path, label: str) -> Path:
    """The file itself is copied, so whatever a later release put in it stays."""
    own_label = load(path).label.strip()
    if label or not own_label:
        relabel(path, label or path.stem)
    for other in library.paths().values():
        if other.is_file() and not other.is_symlink() and filecmp.cmp(path, other, shallow=False):
            raise FramepathError(f"{path} is in the library already.")
    target = library.new_path(path.stem, SUFFIX, added=True)
    check_output(target, force=False)
    with replacing(target) as partial:
        shutil.copyfile(path, partial)
    return target
