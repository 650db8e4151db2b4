"""Output files: refused before the work starts, and replaced only by something whole."""

import itertools
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from framepath.actions import ChooseOutput
from framepath.errors import FramepathError
from framepath.scratch import check_writable

# With SQLite's journal, if the file is a result.
PARTIAL_NAME = re.compile(r"\.framepath-(\d{1,9})(-\d+)?\.partial(-journal)?")
RENAME_PATIENCE_S, RENAME_PAUSE_S = 3.0, 0.05

STATE_VARIABLE = "FRAMEPATH_STATE_DIR"

_serial = itertools.count()


def private_folder() -> Path:
    """For what must be remembered, and must not be put where it would be shared. It may be absent."""
    import platformdirs

    given = os.environ.get(STATE_VARIABLE)
    return Path(given) if given else platformdirs.user_state_path("framepath", appauthor=False) / "private"


def cache_folder() -> Path:
    """For what can be worked out again. It may be absent."""
    import platformdirs

    given = os.environ.get(STATE_VARIABLE)
    return Path(given, "cache") if given else platformdirs.user_cache_path("framepath", appauthor=False)


def _sweep(folder: Path) -> None:
    """Removes the half-written files of processes that were killed."""
    import psutil

    for path in folder.glob(".framepath-*"):
        if (name := PARTIAL_NAME.fullmatch(path.name)) and not psutil.pid_exists(int(name[1])):
            with suppress(OSError):
                path.unlink()


def _rename(partial: Path, target: Path) -> None:
    """On Windows, a virus scanner holds a new file open for a moment, and that forbids renaming it."""
    deadline_s = time.monotonic() + RENAME_PATIENCE_S
    while sys.platform == "win32" and time.monotonic() < deadline_s:
        with suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(RENAME_PAUSE_S)
    partial.replace(target)


def _unwritable(path: Path, error: OSError) -> FramepathError:
    return FramepathError(f"Can't write {path}: {error.strerror or error}.", ChooseOutput())


def check_output(path: Path, *, force: bool) -> None:
    try:
        if path.is_dir():
            raise FramepathError(f"{path} is a folder. Give -o the name of a file.")
        if path.exists() and not path.is_file():
            raise FramepathError(f"{path} is not an ordinary file. Give -o the name of one.")
        if path.exists() and not force:
            raise FramepathError(f"{path} exists. Choose another name with -o, or overwrite it with --force.")
        path.parent.mkdir(parents=True, exist_ok=True)
        check_writable(path.resolve().parent)
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` if the block succeeds."""
    target = path.resolve()
    partial = target.with_name(f".framepath-{os.getpid()}-{next(_serial)}.partial")
    try:
        _sweep(target.parent)
        _remove(partial)
        yield partial
        _rename(partial, target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            _remove(partial)


def _remove(partial: Path) -> None:
    for path in partial, Path(f"{partial}-journal"):
        path.unlink(missing_ok=True)
