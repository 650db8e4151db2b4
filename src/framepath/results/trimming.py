"""Chooses which of a capture's frames count. The others stay beside them, so every choice can be changed.

`presents` holds the frames that count, and `trimmed` the rest of that program's. Another program that could
be the game has tables of the same names, behind a prefix.
"""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict, replace

from framepath.errors import FramepathError, UsageError
from framepath.results.capture import CAPTURE_TABLES, Capture, Stream
from framepath.results.marks import NS_PER_S, Table, empty_table
from framepath.results.records import Result
from framepath.results.row_facts import ROWS, STEPS, Tables, has_row_facts, recounted

TRIMMED, OTHER = "trimmed", "other:"


def check_range(from_s: float | None, to_s: float | None) -> None:
    for option, value_s in ("--from", from_s), ("--to", to_s):
        if value_s is not None and not 0 <= value_s < math.inf:
            raise UsageError(f"{option} is {value_s:g}. Give the seconds since the capture's first frame.")
    if to_s is not None and to_s <= (start_s := from_s or 0):
        raise UsageError(f"--to {to_s:g} is not after the start, {start_s:g} s. Give a later time.")


def trimmed(
    result: Result,
    from_s: float | None = None,
    to_s: float | None = None,
    cuts_s: Sequence[tuple[float, float]] = (),
    name: str = "the capture",
) -> Result:
    """With this range of the whole log in place of any earlier one, less `cuts_s`. Ends are included."""
    capture, tables = result.capture or Capture(), dict(result.blocks[0].tables)
    if not has_row_facts(tables) and TRIMMED not in tables:
        # Up to 1.1.0, import kept nothing outside its range.
        capture = replace(capture, imported_from_s=capture.from_s, imported_to_s=capture.to_s)
    whole = _merged(tables["presents"], tables.pop(TRIMMED, {}))
    time_s = whole["time_ns"] / NS_PER_S
    kept = (time_s >= (from_s or 0)) & (time_s <= (math.inf if to_s is None else to_s))
    for start_s, end_s in cuts_s:
        kept &= (time_s < start_s) | (time_s > end_s)
    if not kept.any():
        span = f" Its frames run from {round(time_s[0], 3):g} to {time_s[-1]:.3f} s." if len(time_s) else ""
        raise FramepathError(f"No frame of {name} lies within that range.{span}")
    tables["presents"] = whole if kept.all() else {column: values[kept] for column, values in whole.items()}
    capture = replace(
        capture,
        from_s=max((each for each in (from_s, capture.imported_from_s) if each is not None), default=None),
        to_s=min((each for each in (to_s, capture.imported_to_s) if each is not None), default=None),
        cuts_s=list(cuts_s),
        steady_only=False,
    )
    if not kept.all() or (capture.from_s, capture.to_s) != (capture.imported_from_s, capture.imported_to_s):
        tables[TRIMMED] = {column: values[~kept] for column, values in whole.items()}
    return _with(result, capture, tables)


def beside(stream: Stream, tables: Tables) -> Tables:
    """A program's tables, under the names that they have while another is chosen."""
    return {_prefix(stream) + name: table for name, table in tables.items()}


def kept_streams(result: Result) -> list[Stream]:
    """The other streams whose frames it holds."""
    others = result.capture.other_streams if result.capture else []
    return [stream for stream in others if _prefix(stream) + "presents" in result.blocks[0].tables]


def with_stream(result: Result, stream: Stream) -> Result:
    """With one of its `kept_streams` chosen, and whole."""
    result = trimmed(result)
    capture, tables, prefix = result.capture or Capture(), result.blocks[0].tables, _prefix(stream)
    former = Stream(**{field: getattr(capture, field) for field in Stream.__struct_fields__})
    own = {
        name: table for name, table in tables.items() if name == "presents" or name.startswith((ROWS, STEPS))
    }
    theirs = {name.removeprefix(prefix): table for name, table in tables.items() if name.startswith(prefix)}
    rest = {name: table for name, table in tables.items() if name not in own and not name.startswith(prefix)}
    rows = len(next(iter(theirs["presents"].values())))
    theirs["presents"] = empty_table(CAPTURE_TABLES["presents"], rows) | theirs["presents"]
    others = [former if other == stream else other for other in capture.other_streams]
    capture = replace(capture, **asdict(stream), chosen_by="option", other_streams=others)
    return _with(result, capture, theirs | rest | beside(former, own))


def _prefix(stream: Stream) -> str:
    return f"{OTHER}{stream.application}:{stream.process_id}:{stream.swap_chain}:"


def _with(result: Result, capture: Capture, tables: Tables) -> Result:
    block = replace(result.blocks[0], tables=tables)
    return replace(result, capture=recounted(capture, tables), blocks=[block])


def _merged(kept: Table, rest: Table) -> Table:
    if "time_ns" not in rest:
        return kept
    rest = empty_table(kept.keys() - rest.keys(), len(rest["time_ns"])) | rest
    # Rows that share a time are never parted, so this restores the log's own order.
    order = np.argsort(np.append(kept["time_ns"], rest["time_ns"]), kind="stable")
    return {column: np.append(values, rest[column])[order] for column, values in kept.items()}
