"""A result's raw marks, in formats that other tools read."""

import os
from pathlib import Path

from framepath.errors import UsageError
from framepath.events import Tell, tell_nobody
from framepath.reports.destination import check_destination
from framepath.results.collection import Member, members_of
from framepath.results.file import SUFFIX
from framepath.results.reader import PathLike, load
from framepath.results.records import Result
from framepath.results.replaced import replacing_recoverably

FORMATS = {".csv": "csv", ".parquet": "parquet", ".pftrace": "perfetto"}
OTHER_ENDINGS = {
    "csv": (".txt",),
    "parquet": (".pq",),
    "perfetto": (".perfetto-trace", ".trace", ".pb"),
    "bmf": (".json",),
}


def export(
    source: Result | PathLike,
    output: PathLike,
    *,
    format: str | None = None,
    force: bool = False,
    progress: Tell = tell_nobody,
) -> Path:
    """Writes a result as `csv`, `parquet` or `perfetto`, by default as its name says, and gives its path.

    `bmf` holds the main figures for Bencher, and must be named.
    It and the two tables also take a folder: of repeats, of sides, of an experiment or of a study.
    """
    path = Path(output)
    file_format = format or FORMATS.get(path.suffix.lower())
    if file_format is None or file_format not in OTHER_ENDINGS:
        raise UsageError(
            f"Can't tell how to write {path}. The formats are csv, parquet, perfetto and bmf: name one, "
            "or end the name in .csv, .parquet or .pftrace."
        )
    export_result(source, file_format, path, force=force, tell=progress)
    return path


def _read(source: PathLike) -> Result | list[Member]:
    return members_of(source) if os.path.isdir(source) else load(source)  # noqa: PTH112  (as in load_runs)


def export_result(
    source: Result | PathLike, file_format: str, path: Path, *, force: bool = False, tell: Tell = tell_nobody
) -> None:
    ending = path.suffix.lower()
    if FORMATS.get(ending) != file_format and ending not in (
        "",
        SUFFIX,
        f".{file_format}",
        *OTHER_ENDINGS.get(file_format, ()),
    ):
        usual = next((each for each, name in FORMATS.items() if name == file_format), ".json")
        raise UsageError(f"{path.name} would pass for what it is not. End the name in {usual}.")
    check_destination(path, [] if isinstance(source, Result) else [Path(source)], force=force)
    result = source if isinstance(source, Result) else _read(source)
    # Each writer's library is slow to import, and only one is needed.
    with replacing_recoverably(path, tell) as partial, partial.open("wb") as file:
        if file_format == "bmf":
            from framepath.reports.export.bmf import write_bmf

            write_bmf(result, file)
        elif file_format != "perfetto":
            from framepath.reports.export import table

            (table.write_parquet if file_format == "parquet" else table.write_csv)(result, file)
        elif isinstance(result, Result) and result.kind == "capture":
            from framepath.reports.export.stutters import write_stutters

            write_stutters(result, file)
        elif isinstance(result, Result):
            from framepath.reports.export.trace import write_trace

            write_trace(result, file)
        else:
            raise UsageError(
                f"A Perfetto trace holds one result, and {source} is a folder. Give a file in it."
            )
