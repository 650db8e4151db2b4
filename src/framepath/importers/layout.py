"""Finds a frame log's header, separator and decimal mark, or says what the file is instead."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from framepath.errors import FramepathError
from framepath.importers.columns import IDENTITY, Dialect, locate

MAX_PREAMBLE_LINES = 200
SAMPLE_ROWS = 200
MAX_LINE_CHARS = 100_000
SEPARATORS = ",;\t"
WHAT_TO_GIVE = "Give the per-frame log of PresentMon, OCAT, CapFrameX, FrameView or MangoHud."

# What people pick by mistake, by a pattern in the file's opening: what it is, and the next step.
OTHER_FILES = {
    r"\APK\x03\x04": "a workbook or a ZIP archive. Save the frame log in it as CSV.",
    r"\ASQLite format 3": "a database. If it is a framepath result, it needs no importing.",
    r"\x00": "not text, or is UTF-16 without a byte-order mark. Save the frame log as UTF-8 CSV.",
    r"(?i)\Aos,cpu,gpu,ram": (
        "a MangoHud log that lacks its rows, or fps or elapsed in their header. Import the original file."
    ),
    r"Hardware monitoring log": f"an MSI Afterburner log, which has no presents. {WHAT_TO_GIVE}",
    r"\AFrame,\s*Time \(ms\)": f"a Fraps log, which has no presents. {WHAT_TO_GIVE}",
    r'\A"?Date"?[,;]"?Time"?[,;]': f"a sensor log, which has no presents. {WHAT_TO_GIVE}",
    r"(?i)(avg|average|min|minimum)[ _]?fps|percentile": (
        "a summary, with no row for each frame. Give the per-frame log that was saved beside it."
    ),
    r"(?i)Application.ProcessID.*(MsBetweenPresents|CPUBusy)|MsBetweenPresents.MsUntil|fps.frametime": (
        "a frame log whose columns are not separated by commas, semicolons or tabs. Import the original file."
    ),
}


class Layout(NamedTuple):
    dialect: Dialect
    header: list[str]
    header_line: int
    separator: str
    decimal_mark: str
    width: int
    """The fields in a row. OCAT's header has more: the machine's facts, which the first row alone fills."""
    positions: dict[str, int]
    preamble: list[str]
    first_row: dict[str, str]


def fields(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:MAX_LINE_CHARS]], delimiter=separator))


def is_blank(line: str) -> bool:
    return not line.strip(' \t\xa0,;"`\0\x1a')


def find_layout(opening: str, name: str, dialects: Sequence[Dialect]) -> Layout:
    """`opening` is the start of the file, in whole lines."""
    lines = opening.split("\n", MAX_PREAMBLE_LINES + SAMPLE_ROWS)[: MAX_PREAMBLE_LINES + SAMPLE_ROWS]
    nearest, lacking = 0, ""
    for index, line in enumerate(lines[:MAX_PREAMBLE_LINES]):
        for separator in SEPARATORS:
            header = [cell.strip() for cell in fields(line, separator)]
            for dialect in dialects:
                roles = locate(header, dialect.names).keys()
                if not (lacks := dialect.lacks(roles)):
                    return _layout(dialect, header, lines[:index], lines[index + 1 :], separator)
                if len(roles) > nearest:
                    nearest, lacking = len(roles), lacks
    for dialect in dialects:
        if implied := dialect.implied_header(lines):
            count, header = implied
            return _layout(dialect, header, lines[:count], lines[count:], ",")._replace(header_line=count)
    if is_blank(opening.replace("\n", "")):
        raise FramepathError(f"{name} is empty. Capture again while the game is drawing.")
    if nearest <= len(IDENTITY):
        for pattern, what in OTHER_FILES.items():
            if re.search(pattern, opening[:4096]):
                raise FramepathError(f"{name} is {what}")
    if nearest > 1:
        raise FramepathError(f"{name} has no column {lacking}. {WHAT_TO_GIVE}")
    raise FramepathError(
        f"{name} is not a frame log: none of its first {MAX_PREAMBLE_LINES} lines is a header with "
        f"MsBetweenPresents, CPUBusy or frametime. {WHAT_TO_GIVE}"
    )


def _layout(
    dialect: Dialect, header: list[str], above: list[str], below: list[str], separator: str
) -> Layout:
    rows = [fields(line, separator) for line in below if not is_blank(line)]
    positions = locate(header, dialect.names)
    mark = _decimal_mark(rows, [positions[role] for role in dialect.decimals if role in positions])
    width = _width(header, rows, positions)
    optional = locate(header[:width], dialect.optional)
    first_row = dict(zip(header, rows[0] if rows else [], strict=False))
    return Layout(
        dialect, header, len(above) + 1, separator, mark, width, positions | optional, above, first_row
    )


def _decimal_mark(rows: list[list[str]], columns: list[int]) -> str:
    """The mark that most durations use. A value that uses the other is refused when it is read."""
    cells = (row[column] for row in rows for column in columns if column < len(row))
    marks = Counter(mark for cell in cells for mark in re.findall(r"[.,]", cell)[-1:])
    return "," if marks[","] > marks["."] else "."


def _width(header: list[str], rows: list[list[str]], positions: dict[str, int]) -> int:
    widths = Counter(len(row) for row in rows if not any(row[len(header) :]))
    usual = max(widths, key=widths.__getitem__, default=len(header))
    return usual if usual > max(positions.values()) else len(header)
