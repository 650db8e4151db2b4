"""What --force replaces is moved out of what may be shared, and the user is told how much and where."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from framepath.actions import ChooseOutput
from framepath.errors import FramepathError
from framepath.events import Notice, Tell
from framepath.output import private_folder, replacing

REPLACED = "replaced"
MAX_NAME_CHARACTERS = 40
BYTES_PER_MB = 10**6


def set_aside(paths: Iterable[Path], root: Path, tell: Tell) -> Path | None:
    """Gives the new folder, in which they lie as they did in `root`. Absent ones are passed over."""
    present = [path for path in dict.fromkeys(paths) if os.path.lexists(path)]
    if not present:
        return None
    folder = store = private_folder().absolute() / REPLACED
    try:
        try:
            folder = _new_folder(store, root)
        except OSError:
            # As in a container, whose user has no home.
            folder = store = Path(tempfile.mkdtemp(prefix=f"framepath-{REPLACED}-"))
        for path in present:
            move(path, folder / path.relative_to(root))
    except OSError as error:
        raise FramepathError(
            f"Can't move what would be replaced into {folder}: {error.strerror}.", ChooseOutput()
        ) from error
    what = "1 file. It is" if len(present) == 1 else f"{len(present)} files. They are"
    total = f"The folder {store.name} now holds {_size_bytes(store) / BYTES_PER_MB:,.1f} MB"
    tell(Notice(f"Replaced {what} kept in {folder}. {total}, until you delete it."))
    return folder


def _new_folder(store: Path, root: Path) -> Path:
    """Named after the time, and after the folder that the files come from."""
    store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    store.mkdir(mode=0o700, exist_ok=True)
    name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{root.resolve().name[:MAX_NAME_CHARACTERS]}".rstrip("-. ")
    folder, copies = store / name, itertools.count(2)
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        folder = store / f"{name}-{next(copies)}"


def _size_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        with suppress(OSError):
            total += sum(Path(parent, name).lstat().st_size for name in names)
    return total


def move(path: Path, target: Path) -> None:
    """With the journal of a run that was killed, without which its file may be unreadable."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)
    with suppress(FileNotFoundError):
        shutil.move(f"{path}-journal", f"{target}-journal")


def set_file_aside(path: Path, tell: Tell) -> None:
    """Where the path is a link, it is the file behind it that gets replaced."""
    target = path.resolve() if path.is_symlink() else path
    set_aside([target], target.parent, tell)


@contextmanager
def replacing_recoverably(path: Path, tell: Tell) -> Iterator[Path]:
    with replacing(path) as partial:
        yield partial
        set_file_aside(path, tell)
