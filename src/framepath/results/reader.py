"""Reads results, strangers' included: read-only, bounded in size and time, running nothing from the file."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeAlias
from urllib.parse import quote

import msgspec
import numpy as np
from msgspec.structs import replace

from framepath.actions import Import
from framepath.errors import FramepathError
from framepath.results.capture import CAPTURE_TABLES
from framepath.results.file import APPLICATION_ID, COLUMN_DTYPE, FORMAT, MAX_BYTES, SCHEMA, SUFFIX, checksum
from framepath.results.marks import LATENCY_TABLES, MISSING, PERFORMANCE_TABLES, Table, empty_table
from framepath.results.modes import LATENCY_MODES, MODES
from framepath.results.records import Block, Result
from framepath.results.sealing import seal_background, without_output

PathLike: TypeAlias = str | os.PathLike[str]
Runs: TypeAlias = Result | PathLike | Sequence[Result | PathLike]

MAX_BLOCKS = 3000
MAX_ROWS = 100 * MAX_BLOCKS
MAX_RECORD_BYTES = 2**20
TIME_LIMIT_S = 30
KINDS = ("benchmark", "capture")
SQLITE_MAGIC = b"SQLite format 3\0"
HEADER_BYTES = 100
WAL_FIELD, WAL_VERSION = 19, 2
TABLES_BY_MODE: dict[str, Mapping[str, tuple[str, ...]]] = {
    **{key: LATENCY_TABLES if mode.latency else PERFORMANCE_TABLES for key, mode in MODES.items()},
    "capture": CAPTURE_TABLES,
}


def load(path: PathLike) -> Result:
    """Opens one result file."""
    path = Path(path)
    try:
        if _checked_header(path)[WAL_FIELD] == WAL_VERSION:
            # Another program set this mode, in which even a reader would leave files beside the result.
            return _read(path, path, "ro&immutable=1")
        journal = Path(f"{path.resolve()}-journal")
        if not journal.is_file() or journal.stat().st_size > MAX_BYTES:
            return _read(path, path, "ro")
        # The writer died in a commit. Rolling that back writes, so it happens in a copy.
        with tempfile.TemporaryDirectory() as folder:
            shutil.copyfile(journal, Path(folder, "copy-journal"))
            return _read(path, shutil.copyfile(path, Path(folder, "copy")), "rw")
    except OSError as error:
        raise FramepathError(f"Can't read {path}: {error.strerror}. Check the path.") from error
    except (sqlite3.Error, msgspec.DecodeError, ValueError, RecursionError) as error:
        raise FramepathError(f"{path} is damaged or cut short ({error}); get a fresh copy of it.") from error


def result_paths(folder: Path) -> list[Path]:
    # macOS keeps a file's attributes in a "._" file beside it, on a memory stick or in a zip.
    return sorted(path for path in folder.glob(f"*{SUFFIX}") if not path.name.startswith("._"))


def load_runs(source: Runs) -> list[Result]:
    """The repeats in a folder, the one result in a file, or a list of either."""
    if isinstance(source, Result):
        return [source]
    if not isinstance(source, str | os.PathLike):
        return [result for item in source for result in load_runs(item)]
    if not os.path.isdir(source):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        return [load(source)]
    if paths := result_paths(Path(source)):
        return [load(path) for path in paths]
    raise FramepathError(f"{source} holds no {SUFFIX} file. Give a result, or a folder of repeats.")


def _checked_header(path: Path) -> bytes:
    size = path.stat().st_size
    if not path.is_file():
        raise FramepathError(f"{path} is not a file; give one {SUFFIX} file.")
    if size == 0:
        raise FramepathError(f"{path} is empty; get a fresh copy of it, or run the benchmark again.")
    if size > MAX_BYTES:
        raise FramepathError(f"{path} is over {MAX_BYTES // 2**30} GB, which no result is; check the path.")
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
    if not SQLITE_MAGIC.startswith(header[: len(SQLITE_MAGIC)]):
        raise FramepathError(f"{path} is not a framepath result.", Import())
    if len(header) < HEADER_BYTES:
        raise ValueError("it ends inside its header")
    return header


def _read(shown: Path, path: Path, mode: str) -> Result:
    deadline_s = time.monotonic() + TIME_LIMIT_S
    # No authority in the URI: SQLite refuses the one that a Windows network path would have.
    uri = f"file:{quote(os.fsencode(path.resolve()), safe='')}?mode={mode}"
    with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as db:
        db.set_progress_handler(lambda: time.monotonic() > deadline_s, 10_000)
        db.execute("PRAGMA trusted_schema = OFF")
        db.execute("PRAGMA cell_size_check = ON")
        db.execute("BEGIN")
        # The schema is read first: in a file that is cut short, the header's fields mean nothing.
        schema = tuple(sql for (sql,) in db.execute("SELECT sql FROM sqlite_master LIMIT 10"))
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise FramepathError(f"{shown} is another program's database, not a result; check the path.")
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise FramepathError(
                f"{shown} is in format {version}, newer than this release's {FORMAT}; upgrade framepath."
            )
        # Plain tables alone: a view, trigger or generated column would run the file's own SQL.
        if version < 1 or schema != SCHEMA:
            raise ValueError("its tables are not a result's")
        result = _assemble(_rows(db, "records", MAX_RECORD_BYTES), _rows(db, "series", MAX_BYTES))
    if result.kind not in KINDS:
        raise FramepathError(f"{shown} is a kind of result that this release can't read; upgrade framepath.")
    return result


def _rows(db: sqlite3.Connection, table: str, max_row_bytes: int) -> dict[str, bytes]:
    rows: dict[str, bytes] = {}
    total_bytes = 0
    for name, content, crc32 in db.execute(f"SELECT * FROM {table}"):
        if not (isinstance(name, str) and isinstance(content, bytes) and crc32 == checksum(name, content)):
            raise ValueError("a checksum does not match")
        total_bytes += len(content)
        if name in rows or len(rows) > MAX_ROWS or len(content) > max_row_bytes or total_bytes > MAX_BYTES:
            raise ValueError("it holds more than a result can")
        rows[name] = content
    return rows


def _entry(rows: dict[str, bytes], name: str) -> bytes:
    if name not in rows:
        raise ValueError(f"{name} is absent")
    return rows[name]


def _assemble(records: dict[str, bytes], series: dict[str, bytes]) -> Result:
    result = msgspec.json.decode(_entry(records, "result"), type=Result)
    # 1.1.0 stored the whole command, and its output if it failed.
    if load := result.settings.background:
        result.settings = replace(result.settings, background=seal_background(load))
    result.stop_reason = without_output(result.stop_reason)
    count = msgspec.json.decode(_entry(records, "block_count"), type=int)
    if count > MAX_BLOCKS:
        raise ValueError(f"it has over {MAX_BLOCKS} blocks")
    result.blocks = [msgspec.json.decode(_entry(records, f"block/{i}"), type=Block) for i in range(count)]
    # An absent column reads as missing, so only a count can show that one was lost. 1.0.0 kept none.
    if len(series) != msgspec.json.decode(records.get("series_count", b"%d" % len(series)), type=int):
        raise ValueError("a column is absent")
    stored = _stored_tables(series)
    for index, block in enumerate(result.blocks):
        block.tables = _with_absent_columns(stored.get(str(index), {}), TABLES_BY_MODE.get(block.mode, {}))
        if block.mode in LATENCY_MODES:
            _check_signals(block.tables["signals"], len(block.tables["frames"]["consumer_wake"]))
    modes = [block.mode for block in result.blocks]
    if result.kind == "capture" and (result.capture is None or modes != ["capture"]):
        raise ValueError("its capture is absent")
    if result.kind == "benchmark" and "capture" in modes:
        raise ValueError("it mixes a benchmark and a capture")
    return result


def _stored_tables(series: dict[str, bytes]) -> dict[str, dict[str, Table]]:
    """By block and table. A later release's tables and columns are kept, and nothing here reads them."""
    blocks: dict[str, dict[str, Table]] = {}
    for name, data in series.items():
        block, table, column = name.split("/")
        blocks.setdefault(block, {}).setdefault(table, {})[column] = np.frombuffer(data, COLUMN_DTYPE)
    return blocks


def _with_absent_columns(stored: dict[str, Table], declared: Mapping[str, Sequence[str]]) -> dict[str, Table]:
    """A column that an earlier release did not record is missing in every row, and a table has no rows."""
    tables = {}
    for name in dict.fromkeys([*declared, *stored]):
        table = stored.get(name, {})
        rows, *others = {len(values) for values in table.values()} or {0}
        if others:
            raise ValueError(f"the columns of {name} differ in length")
        absent = empty_table((column for column in declared.get(name, ()) if column not in table), rows)
        tables[name] = {column: (table | absent)[column] for column in (*declared.get(name, ()), *table)}
    return tables


def _check_signals(signals: Table, frame_count: int) -> None:
    frame_id = signals["frame_id"]
    if not len(frame_id) or (signals["signal"] == MISSING).any():
        raise ValueError("a block lacks its signals")
    if frame_id.min() < 0 or frame_id.max() >= frame_count:
        raise ValueError("a signal names a frame that is absent")
