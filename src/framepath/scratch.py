"""Temporary files and folders in a place of our choosing.

On Windows before Python 3.13, `tempfile` takes a folder's refusal for a name that is taken, and tries two
billion more. It is safe only in its own default folder, which it has tested.
"""

import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def scratch_file(folder: Path) -> IO[bytes]:
    """It goes when it is closed, even by a kill."""
    if sys.platform == "win32":
        path = folder / f".scratch-{uuid.uuid4().hex[:12]}"
        return open(path, "xb+", opener=lambda name, flags: os.open(name, flags | os.O_TEMPORARY))
    return tempfile.TemporaryFile(dir=folder)


def check_writable(folder: Path) -> None:
    """Makes the folder if it is absent. Raises OSError if it takes no new file."""
    folder.mkdir(parents=True, exist_ok=True)
    with scratch_file(folder) as probe:
        probe.write(b"a full disk refuses this")


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    folder = parent / f"{prefix}{uuid.uuid4().hex[:12]}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
