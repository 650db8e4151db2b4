"""What --force replaces is moved into a hidden folder beside it, and the user is told how much and where."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from framepath.actions import ChooseOutput
from framepath.errors import FramepathError
from framepath.events import Notice, Tell
from framepath.output import replacing

REPLACED = ".replaced"


def set_aside(paths: Iterable[Path], root: Path, tell: Tell) -> Path | None:
    """Gives the new folder, in which they lie as they did in `root`. Absent ones are passed over."""
    present = [path for path in dict.fromkeys(paths) if os.path.lexists(path)]
    if not present:
        return None
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    names = itertools.chain([stamp], (f"{stamp}-{copy}" for copy in itertools.count(2)))
    folder = next(each for name in names if not os.path.lexists(each := root / REPLACED / name))
    try:
        for path in present:
            move(path, folder / path.relative_to(root))
    except OSError as error:
        raise FramepathError(
            f"Can't move what would be replaced into {folder}: {error.strerror}.", ChooseOutput()
        ) from error
    what = "1 file. It is" if len(present) == 1 else f"{len(present)} files. They are"
    tell(Notice(f"Replaced {what} kept in {folder}, until you delete that."))
    return folder


def move(path: Path, target: Path) -> None:
    """With the journal of a run that was killed, without which its file may be unreadable."""
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
    with suppress(FileNotFoundError):
        Path(f"{path}-journal").rename(f"{target}-journal")


def set_file_aside(path: Path, tell: Tell) -> None:
    """Where the path is a link, it is the file behind it that gets replaced."""
    target = path.resolve() if path.is_symlink() else path
    set_aside([target], target.parent, tell)


@contextmanager
def replacing_recoverably(path: Path, tell: Tell) -> Iterator[Path]:
    with replacing(path) as partial:
        yield partial
        set_file_aside(path, tell)
