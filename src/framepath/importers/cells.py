"""A batch of rows as text, and its columns as numbers. A cell that could mean two things is refused."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from framepath.errors import FramepathError
from framepath.importers.layout import Layout
from framepath.results.marks import MISSING, Floats, Ints, Mask

T = TypeVar("T")

# PresentMon 1.x writes Error under Dropped for a present that it lost track of.
NO_VALUE = ("", "NA", "N/A", "#N/A", "NAN", "-NAN(IND)", "ERROR")
MAX_DURATION_MS = 3_600_000
IMPOSSIBLE = np.inf
"""What a reader puts in place of a cell that can't be true, so that it is counted and then made missing."""
GROUP_MARKS = " '\u00a0\u202f\u2019"
GENERATED_TYPES = ("xess", "afmf", "dlss", "fsr", "generated")


class Cells(NamedTuple):
    table: pa.Table
    """A column of strings for each role in the layout."""
    layout: Layout
    name: str
    line_of: Callable[[int], int]

    def __contains__(self, role: object) -> bool:
        return role in self.layout.positions

    @property
    def rows(self) -> int:
        return int(self.table.num_rows)

    def numbers(self, role: str) -> Floats:
        """NaN where the cell has no value, or the file no such column."""
        if role not in self:
            return np.full(self.rows, np.nan)
        return np.asarray(self._cast(role, pa.float64(), whole=role.endswith("_ticks")), np.float64)

    def readings(self, role: str, *, grouped: bool = False) -> Floats:
        """As `numbers`, for a column whose unreadable cells are better taken as impossible than refused.

        `grouped` says that no value has three decimals after the wrong mark, so that 2,400 is 2400.
        """
        with suppress(FramepathError):
            return self.numbers(role)
        column, mark = pc.utf8_trim_whitespace(self.table[role]), self.layout.decimal_mark
        blank = pc.is_in(pc.ascii_upper(column), pa.array(NO_VALUE)).fill_null(False)
        column = _pointed(
            _ungrouped(pc.replace_substring(column, "\N{MINUS SIGN}", "-"), mark, whole=grouped), mark
        )
        numeric = pc.match_substring_regex(column, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$")
        column = pc.if_else(blank, None, pc.if_else(numeric, column, str(IMPOSSIBLE)))
        return np.asarray(pc.cast(column, pa.float64()), np.float64)

    def integers(self, role: str) -> Ints:
        if role not in self:
            return np.full(self.rows, MISSING)
        return np.asarray(self._cast(role, pa.int64(), whole=True).fill_null(MISSING), np.int64)

    def labels(self, role: str, parse: Callable[[str], T]) -> tuple[list[T], Ints]:
        """The distinct cells, each parsed once, and each row's index among them. A missing cell reads ''."""
        if role not in self:
            return [parse("")], np.zeros(self.rows, np.int64)
        encoded = self.table[role].fill_null("").combine_chunks().dictionary_encode()
        indices, parsed = np.asarray(encoded.indices, np.int64), []
        for index, cell in enumerate(encoded.dictionary.to_pylist()):
            try:
                parsed.append(parse("" if cell.strip().upper() in NO_VALUE else cell.strip()))
            except ValueError:
                raise self.refusal(role, int(np.argmax(indices == index)), "an address") from None
        return parsed, indices

    def swap_chains(self) -> Ints:
        addresses, indices = self.labels("swap_chain", lambda cell: parse_address(cell) if cell else MISSING)
        return np.array(addresses, np.int64)[indices]

    def generated(self) -> Mask:
        """Rows labelled as made by frame generation, and those of unknown type that cost no CPU time."""
        types, indices = self.labels("frame_type", str.casefold)
        named = np.array([any(word in kind for word in GENERATED_TYPES) for kind in types], bool)[indices]
        unknown = np.array([kind not in ("", "application") for kind in types], bool)[indices]
        return named | (unknown & (self.numbers("cpu_busy") == 0)) if unknown.any() else named

    def refusal(self, role: str, row: int, expected: str) -> FramepathError:
        column = self.layout.header[self.layout.positions[role]]
        cell = (self.table[role][row].as_py() or "").strip()
        where = f"{self.name}, line {self.line_of(row)}"
        if cell == column:
            return FramepathError(f"{where} is a second header. Split the captures, and import each alone.")
        return FramepathError(
            f"{where}: {column} is {cell[:40]!r}, which is not {expected}. Correct or delete that row; "
            "if a spreadsheet rewrote the file, import the original."
        )

    def _cast(self, role: str, to: pa.DataType, *, whole: bool) -> pa.ChunkedArray:
        column, mark = self.table[role], self.layout.decimal_mark
        if mark == "." and (values := _try_cast(column, to)) is not None:
            return values
        column = pc.utf8_trim_whitespace(column)
        column = pc.if_else(pc.is_in(pc.ascii_upper(column), pa.array(NO_VALUE)), None, column)
        if (values := _try_cast(_pointed(column, mark), to)) is not None:
            return values
        column = _pointed(_ungrouped(column, mark, whole=whole), mark)
        if whole:
            column = pc.replace_substring_regex(column, r"\.0+$", "")
        if (values := _try_cast(column, to)) is not None:
            return values
        expected = "a whole number" if whole else f"a number with {mark!r} as its decimal mark"
        raise self.refusal(role, _first_failure(column, to), expected)


def parse_address(text: str) -> int:
    """As a signed 64-bit number, whatever its padding."""
    address = int(text, 16)
    if not 0 <= address < 2**64:
        raise ValueError(text)
    return address - 2**64 if address >= 2**63 else address


def _try_cast(column: pa.ChunkedArray, to: pa.DataType) -> pa.ChunkedArray | None:
    try:
        return pc.cast(column, to)
    except pa.ArrowInvalid:
        return None


def _pointed(column: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """Among decimal commas, 16.811 may be sixteen or sixteen thousand, so it is made unreadable."""
    return column if mark == "." else pc.replace_substring(pc.replace_substring(column, ".", "?"), ",", ".")


def _ungrouped(column: pa.ChunkedArray, mark: str, *, whole: bool) -> pa.ChunkedArray:
    """Without thousands separators, where a decimal part or a whole-number column proves that they are."""
    group = f"[{GROUP_MARKS}{'.' if mark == ',' else ','}]"
    decimals = rf"([{mark}]\d+){'?' if whole else ''}"
    grouped = pc.match_substring_regex(column, rf"^-?\d{{1,3}}({group}\d{{3}})+{decimals}$")
    return pc.if_else(grouped, pc.replace_substring_regex(column, group, ""), column)


def _first_failure(column: pa.ChunkedArray, to: pa.DataType) -> int:
    low, high = 0, len(column)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _try_cast(column[low:middle], to) is None else (middle, high)
    return low
