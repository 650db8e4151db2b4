"""What every reader gives: one run of a log as columns of numbers, and the facts that may be shared."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from framepath.errors import FramepathError
from framepath.importers.cells import NO_VALUE, Cells
from framepath.importers.rows import Rows
from framepath.results.capture import Capture, Stream
from framepath.results.machine import System
from framepath.results.marks import Floats

MAX_ROWS = 10_000_000
MAX_TEXT_CHARS = 100
SHORTEN = "Capture a shorter stretch, or have the capture tool log only the game."


class Log(NamedTuple):
    columns: dict[str, Floats]
    """By PresentMon's roles, and `clock`, `generated`, `stream` and `mode`, which index the lists below."""
    clock_role: str | None
    streams: list[Stream]
    modes: Sequence[str]
    system: System
    facts: Capture
    """What the reader knows of the whole log. The importer adds the rest."""


def one_stream(
    columns: dict[str, Floats],
    program: str | None,
    system: System,
    facts: Capture,
    modes: Sequence[str] = ("",),
) -> Log:
    """Of a tool that logs one game. Its `clock`, if it has one, is in ms at each present."""
    rows = len(columns["between_presents"])
    usual = {name: np.zeros(rows) for name in ("stream", "mode", "generated")}
    columns = usual | {"clock": np.full(rows, np.nan)} | columns
    stream = Stream(application=program_name(program or ""), rows=rows)
    return Log(columns, "present_time", [stream], modes, system, facts)


def gather(rows: Rows, columns_of: Callable[[Cells], dict[str, Floats]]) -> dict[str, Floats]:
    """Every batch's columns, end to end."""
    parts: dict[str, list[Floats]] = defaultdict(list)
    count = 0
    for cells in rows:
        for name, values in columns_of(cells).items():
            parts[name].append(values)
        count += cells.rows
        # Projected from the part read so far, so that the refusal doesn't wait for the whole file.
        check_row_count(count / rows.share_read(), rows.name)
    if not count:
        raise FramepathError(
            f"{rows.name} has a header but no whole row. Capture again while the game is drawing."
        )
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}


def check_row_count(count: float, name: str) -> None:
    if count > MAX_ROWS:
        raise FramepathError(f"{name} has over {MAX_ROWS:,} rows, the limit for a log. {SHORTEN}")


def shareable(text: str | None) -> str | None:
    """A fact as a result keeps it: short, and never a path."""
    text = (text or "").strip()
    return None if text.upper() in NO_VALUE or re.search(r"\\|^~?/|:/", text) else text[:MAX_TEXT_CHARS]


def program_name(text: str) -> str | None:
    """Without its folder, which may name the user."""
    known = text.casefold() not in ("<unknown>", "<error>")
    return (known and PureWindowsPath(text).name.encode(errors="replace").decode()[:MAX_TEXT_CHARS]) or None


def resolution(text: str | None) -> str | None:
    """FrameView writes WINDOWED here, CapFrameX for Linux 0x0, and CapFrameX's users what they like."""
    size = re.search(r"(?i)\b([1-9]\d{1,4}) ?[x×] ?([1-9]\d{1,4})\b", (text or "")[:MAX_TEXT_CHARS], re.ASCII)
    return f"{size[1]}x{size[2]}" if size else None
