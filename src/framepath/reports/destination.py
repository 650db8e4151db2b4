"""Keeps -o from replacing the measurements that it is made from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from framepath.errors import UsageError
from framepath.output import check_output
from framepath.results.experiment import RECORD_NAME
from framepath.results.file import SUFFIX

# A folder's own report, as `run` and `experiment` suggest it and `pacing` writes it, may be written again.
OWN_REPORTS = ("report.html", "report.md", "report.png", "pacing.png")


def check_destination(output: Path, sources: Iterable[Path], *, force: bool) -> None:
    target = Path(os.path.realpath(output))
    for source in sources:
        # A path that is absent or unreadable is not the other one, and gets its own message later.
        with suppress(OSError):
            if output.samefile(source):
                raise UsageError(f"{output} is an input, and would be lost. Choose another name with -o.")
            if target.name not in OWN_REPORTS and any(folder.samefile(source) for folder in target.parents):
                raise UsageError(
                    f"{output} is an input, or lies in one, and would be lost. Choose another name with -o."
                )
    if SUFFIX in (output.suffix.lower(), target.suffix.lower()) or target.name.lower() == RECORD_NAME:
        # It could replace another result, and would spoil a folder of repeats.
        raise UsageError(f"{output} is named like a result. Choose another ending with -o.")
    check_output(output, force=force)
