"""One row a measured signal, or a capture's present, as CSV or Parquet."""

from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from framepath.analysis.run.timeline import build_timeline
from framepath.results.marks import MARKS, MISSING, Ints
from framepath.results.records import Result


def _nullable(values: Ints) -> pa.Array:
    return pa.array(values, mask=values == MISSING)


def _ticks(values: Ints) -> pa.Array:
    # A query that was never written reads 0.
    return pa.array(values.view(np.uint64), mask=(values == MISSING) | (values == 0))


def build_table(result: Result) -> pa.Table:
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


def write_csv(result: Result, file: BinaryIO) -> None:
    """No cell holds users' text, so none needs quotes."""
    table = build_table(result)
    file.write(f"{','.join(table.column_names)}\n".encode("ascii"))
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))


def write_parquet(result: Result, file: BinaryIO) -> None:
    pyarrow.parquet.write_table(build_table(result), file)
