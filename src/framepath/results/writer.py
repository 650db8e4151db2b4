"""Writes a result, one transaction a block, so that every finished block survives whatever follows."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec.structs import replace

from framepath.actions import ChooseOutput
from framepath.errors import FramepathError
from framepath.output import check_output, replacing
from framepath.results.file import APPLICATION_ID, COLUMN_DTYPE, FORMAT, SCHEMA, checksum
from framepath.results.records import Result


class ResultWriter:
    """Checks the path at once, and leaves it alone until the first `commit`."""

    def __init__(
        self, path: Path, *, force: bool = False, make_room: Callable[[], object] | None = None
    ) -> None:
        """`make_room` moves away what is replaced. It is called once there is something new to keep."""
        check_output(path, force=force)
        self.path, self.make_room = path, make_room
        self.created = False

    def commit(self, result: Result, *, again_from: int | None = None) -> None:
        """Stores the result's records and its new blocks; and anew, the blocks from index `again_from` on."""
        try:
            if self.created:
                self._write(self.path, result, again_from)
            else:
                with replacing(self.path) as partial:
                    self._write(partial, result)
                    if self.make_room:
                        self.make_room()
                    # SQLite would roll a killed run's journal back into the new file.
                    Path(f"{self.path.resolve()}-journal").unlink(missing_ok=True)
        except sqlite3.Error as error:
            raise FramepathError(
                f"Can't write {self.path}: {error}. The disk may be full.", ChooseOutput()
            ) from error
        self.created = True

    def _write(self, path: Path, result: Result, again_from: int | None = None) -> None:
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            if not self.created:
                db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                db.execute(f"PRAGMA user_version = {FORMAT}")
                for statement in SCHEMA:
                    db.execute(statement)
            # Asked of the file, since an interrupt may fall between a commit and any note of it.
            (written,) = db.execute("SELECT count(*) FROM records WHERE name LIKE 'block/%'").fetchone()
            while again_from is not None and written > again_from:
                written -= 1
                db.execute("DELETE FROM records WHERE name = ?", (f"block/{written}",))
                db.execute("DELETE FROM series WHERE name LIKE ?", (f"{written}/%",))
            db.execute("DELETE FROM records WHERE name IN ('result', 'block_count', 'series_count')")
            _put_record(db, "result", replace(result, blocks=[]))
            _put_record(db, "block_count", len(result.blocks))
            for index, block in list(enumerate(result.blocks))[written:]:
                _put_record(db, f"block/{index}", replace(block, tables={}))
                for table, columns in block.tables.items():
                    for column, values in columns.items():
                        name, data = f"{index}/{table}/{column}", values.astype(COLUMN_DTYPE).tobytes()
                        db.execute("INSERT INTO series VALUES (?, ?, ?)", (name, data, checksum(name, data)))
            _put_record(db, "series_count", db.execute("SELECT count(*) FROM series").fetchone()[0])
            db.execute("COMMIT")


def _put_record(db: sqlite3.Connection, name: str, record: object) -> None:
    json = msgspec.json.encode(record)
    db.execute("INSERT INTO records VALUES (?, ?, ?)", (name, json, checksum(name, json)))


def save(result: Result, path: Path, *, force: bool = False) -> None:
    ResultWriter(path, force=force).commit(result)
