"""Changes a label and nothing else: fields that a later release added stay as they are."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from framepath.errors import FramepathError
from framepath.output import replacing
from framepath.results.experiment import RECORD_NAME, is_experiment, read_record
from framepath.results.file import checksum
from framepath.results.reader import load


def relabel(path: Path, label: str) -> None:
    """Of a result file or an experiment's folder. Each is read first, which refuses a damaged one."""
    if is_experiment(path):
        read_record(path)
        record = _with_label((path / RECORD_NAME).read_bytes(), label)
        with replacing(path / RECORD_NAME) as partial:
            partial.write_bytes(msgspec.json.format(record) + b"\n")
        return
    load(path)
    before = path.stat()
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            (old,) = db.execute("SELECT json FROM records WHERE name = 'result'").fetchone()
            new = _with_label(old, label)
            db.execute(
                "UPDATE records SET json = ?, crc32 = ? WHERE name = 'result'", (new, checksum("result", new))
            )
            db.execute("COMMIT")
    except sqlite3.Error as error:
        raise FramepathError(
            f"Can't rename {path}: {error}. Check that it isn't read-only, or in use."
        ) from error
    # It is the only date that an imported log may have.
    with suppress(OSError):
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def _with_label(record: bytes, label: str) -> bytes:
    fields = msgspec.json.decode(record, type=dict[str, msgspec.Raw])
    return msgspec.json.encode({**fields, "label": label})
