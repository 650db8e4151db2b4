"""Reads a frame log's rows in batches, so that memory follows the columns used and not the file's size."""

import csv
import functools
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from framepath.errors import FramepathError
from framepath.importers.cells import NO_VALUE, Cells
from framepath.importers.columns import PRESENTMON, Dialect
from framepath.importers.layout import MAX_LINE_CHARS, fields, find_layout, is_blank

BATCH_CHARS = 2**22
# What PresentMon prints between its rows, where both went to one file.
MESSAGE = re.compile(r"\n(?:warning: |\[ETW Status\]|St(?:arted|opped) recording)[^\n]*")
# By the field of Capture that counts each.
LOSSES = {
    "lost_events": re.compile(r"(\d{1,15}) ETW events were lost"),
    "lost_buffers": re.compile(r"(\d{1,15}) ETW buffers were lost"),
    "lost_presents": re.compile(r"(\d{1,15}) overflowed present events"),
}


def losses_in(messages: str) -> dict[str, int]:
    return {field: sum(map(int, pattern.findall(messages))) for field, pattern in LOSSES.items()}


class Rows:
    """Iterate once. `text` must translate line ends to \\n, as text files do by default."""

    def __init__(
        self,
        text: TextIO,
        name: str,
        dialects: Sequence[Dialect] = (PRESENTMON,),
        share_read: Callable[[], float] = lambda: 1,
    ) -> None:
        self._text, self.name, self.share_read = text, name, share_read
        self._opening = self._read().removeprefix("\ufeff")
        self.layout = find_layout(self._opening, name, dialects)
        self.cut_last_row = False
        self.losses = Counter[str]()

    def __iter__(self) -> Iterator[Cells]:
        for batch, first_line in self._batches():
            if (cells := self._cells(batch, first_line)).rows:
                yield cells

    def _batches(self) -> Iterator[tuple[str, int]]:
        """Whole lines, and the number of the first."""
        first_line = self.layout.header_line + 1
        batch = "".join(self._opening.split("\n", first_line - 1)[first_line - 1 :]) or self._read()
        while batch:
            batch, following = self._without_messages(batch), self._read()
            if not following:
                batch = self._without_cut_row(batch)
            elif not batch.endswith("\n"):
                line = first_line + batch.count("\n")
                raise FramepathError(f"{self.name}, line {line} is far longer than any row. Delete it.")
            yield batch, first_line
            first_line += batch.count("\n")
            batch = following

    def _read(self) -> str:
        return self._text.read(BATCH_CHARS) + self._text.readline(MAX_LINE_CHARS)

    def _without_messages(self, batch: str) -> str:
        def blank(message: re.Match[str]) -> str:
            self.losses.update(losses_in(message[0]))
            return "\n"

        return MESSAGE.sub(blank, f"\n{batch}")[1:]

    def _without_cut_row(self, batch: str) -> str:
        # A file that was open when the power failed ends in NULs.
        body = batch.rstrip("\n\0\x1a")
        before, _, last = body.rpartition("\n")
        row, width = fields(last, self.layout.separator), self.layout.width
        self.cut_last_row = not is_blank(last) and len(row) < width
        if (
            len(row) == width
            and "\n" not in batch[len(body) :]
            and width - 1 in self.layout.positions.values()
        ):
            earlier = (fields(line, self.layout.separator) for line in before.rsplit("\n", 100)[-100:])
            self.cut_last_row = _is_cut(row[-1], [cells[-1] for cells in earlier if len(cells) == width])
        return f"{before if self.cut_last_row else body}\n"

    def _cells(self, batch: str, first_line: int) -> Cells:
        try:
            table = self._parse(batch)
        except pa.ArrowInvalid:
            batch = "\n".join(self._mend(line, n) for n, line in enumerate(batch.split("\n"), first_line))
            try:
                table = self._parse(batch)
            except pa.ArrowInvalid as error:
                raise FramepathError(
                    f"{self.name} has a stray quotation mark after line {first_line - 1}. Remove it."
                ) from error
        # Rows of bare separators are a spreadsheet's empty rows.
        kept = pc.indices_nonzero(functools.reduce(pc.or_, map(pc.is_valid, table.columns)).combine_chunks())

        def line_of(row: int) -> int:
            lines = [n for n, line in enumerate(batch.split("\n"), first_line) if line]
            return lines[int(kept[row].as_py())]

        return Cells(table if len(kept) == len(table) else table.take(kept), self.layout, self.name, line_of)

    def _parse(self, batch: str) -> pa.Table:
        wanted = [str(position) for position in self.layout.positions.values()]
        data = f"{batch}\n".encode()
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=[str(n) for n in range(self.layout.width)],
                block_size=len(data),
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(delimiter=self.layout.separator),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.string()),
                null_values=[*NO_VALUE, " "],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        if '"' in batch and len(table) != sum(map(bool, batch.split("\n"))):
            raise pa.ArrowInvalid("a quotation mark joined lines")
        return table.rename_columns(list(self.layout.positions))

    def _mend(self, line: str, number: int) -> str:
        """The line with as many fields as the other rows, where that moves no value to another column."""
        if is_blank(line):
            return ""
        header, separator, width = self.layout.header, self.layout.separator, self.layout.width
        row = fields(line, separator)
        if len(row) == width:
            return line
        extra = len(row) - width
        # PresentMon doesn't quote a program's name that holds a comma.
        if (
            self.layout.positions.get("application") == 0
            and extra > 0
            and row[extra].lower().endswith(".exe")
        ):
            row[: extra + 1] = [separator.join(row[: extra + 1])]
        elif extra < 0 or (any(row[width:]) and not any(header[width:])):
            raise FramepathError(
                f"{self.name}, line {number} has {len(row)} fields where its header has {len(header)}: "
                f"{line[:40]!r}. Delete that line; if numbers hold unquoted commas, import the original file."
            )
        mended = io.StringIO()
        csv.writer(mended, delimiter=separator, lineterminator="").writerow(row[:width])
        return mended.getvalue()


def _is_cut(cell: str, earlier: list[str]) -> bool:
    """Whether the file's very last cell, with no line end after it, has lost digits that those above have."""

    def digits(number: str) -> tuple[int, int]:
        parts = re.split(r"[.,]", number.strip())
        return min(len(parts), 2), len(parts[-1])

    if not earlier or cell in earlier or cell.strip().upper() in NO_VALUE[1:]:
        return False
    numbers = [digits(other) for other in earlier if other.strip().upper() not in NO_VALUE]
    return digits(cell) < min(numbers, default=(2, 3))
