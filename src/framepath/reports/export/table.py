"""One row a measured signal, or a capture's present, as CSV or Parquet."""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from framepath.analysis.run.timeline import build_timeline
from framepath.reports.text import csv_text
from framepath.results.collection import Member
from framepath.results.marks import MARKS, MISSING, Ints
from framepath.results.records import Result


def _nullable(values: Ints) -> pa.Array:
    return pa.array(values, mask=values == MISSING)


def _ticks(values: Ints) -> pa.Array:
    # A query that was never written reads 0.
    return pa.array(values.view(np.uint64), mask=(values == MISSING) | (values == 0))


def _own_table(result: Result) -> pa.Table:
    if result.kind == "capture":
        presents = result.blocks[0].tables["presents"]
        return pa.table({name: _nullable(values) for name, values in presents.items()})
    timeline = build_timeline(result)
    modes = pa.array([block.mode for block in result.blocks], pa.string())
    return pa.table(
        {
            "mode": modes.take(timeline["block"]),
            **{name: _nullable(timeline[name]) for name in ("block", "signal_id", "frame_id", "backlog")},
            **{f"{mark}_ns": _nullable(timeline[mark]) for mark in MARKS},
            **{name: _ticks(timeline[name]) for name in ("gpu_begin_ticks", "gpu_end_ticks")},
            "gpu_execution_ns": _nullable(timeline["gpu_execution_ns"]),
            "first_display_ns": _nullable(timeline["first_display"]),
            "displayed": _nullable(timeline["screen_state"]),
            **{name: _nullable(timeline[name]) for name in ("consumer_cpu", "run_queue_ns")},
        }
    )


def _placed_table(member: Member, *, for_spreadsheet: bool) -> pa.Table:
    result = member.result
    table = _own_table(result)
    blocks = table["block"] if "block" in table.column_names else np.zeros(len(table), np.int64)
    game = member.game or (result.capture.application if result.capture else None)

    def text(name: str | None) -> pa.Array:
        safe = name and (csv_text(name) if for_spreadsheet else name.encode(errors="replace").decode())
        return pa.repeat(pa.scalar(safe, pa.string()), len(table))

    place = {
        "game": text(game),
        "side": text(member.side),
        "run": pa.repeat(member.run, len(table)),
        "round": pa.array([block.round for block in result.blocks], pa.int64()).take(blocks),
    }
    return pa.table(place | {name: table[name] for name in table.column_names})


def _tables(source: Result | list[Member], *, for_spreadsheet: bool = False) -> Iterator[pa.Table]:
    """One a result. Their common columns are found first, so that only one is held at a time."""
    if isinstance(source, Result):
        yield _own_table(source)
        return
    schema = pa.unify_schemas([_placed_table(each, for_spreadsheet=False).schema for each in source])
    for member in source:
        table = _placed_table(member, for_spreadsheet=for_spreadsheet)
        own = dict(zip(table.column_names, table.columns, strict=True))
        yield pa.table(
            [own.get(each.name, pa.nulls(len(table), each.type)) for each in schema], schema=schema
        )


def build_table(source: Result | list[Member]) -> pa.Table:
    return pa.concat_tables(_tables(source))


def write_csv(source: Result | list[Member], file: BinaryIO) -> None:
    """Only a folder's table holds users' text, and so needs quotes."""
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="none" if isinstance(source, Result) else "needed"
    )
    for place, table in enumerate(_tables(source, for_spreadsheet=True)):
        if not place:
            file.write(f"{','.join(table.column_names)}\n".encode())
        pyarrow.csv.write_csv(table, file, options)


def write_parquet(source: Result | list[Member], file: BinaryIO) -> None:
    tables = _tables(source)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
