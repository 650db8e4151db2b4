"""What `framepath.load` gives for a folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from framepath.results import reader
from framepath.results.collection import members_of
from framepath.results.reader import PathLike
from framepath.results.records import Result

if TYPE_CHECKING:
    import pyarrow


class ResultSet:
    """Other functions take it for its folder, so they never mistake its sides for repeats."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        self.members = members_of(folder)

    def __fspath__(self) -> str:
        return str(self.folder)

    __str__ = __fspath__

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, index: int) -> Result:
        return self.members[index].result

    def __iter__(self) -> Iterator[Result]:
        return (member.result for member in self.members)

    def __repr__(self) -> str:
        return (
            f"<framepath.ResultSet {self.folder.name[:60]!r}: {len(self)} results; see .table() and .members>"
        )

    def table(self) -> "pyarrow.Table":
        """Every result's rows, after the columns `game`, `side`, `run` and `round`."""
        from framepath.reports.export.table import build_table

        return build_table(self.members)


def load(path: PathLike) -> Result | ResultSet:
    """Opens a result file; or a folder of repeats, of sides, of an experiment or of a study."""
    return ResultSet(path) if os.path.isdir(path) else reader.load(path)  # noqa: PTH112  (as in load_runs)
