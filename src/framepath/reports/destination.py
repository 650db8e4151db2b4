"""Keeps -o from replacing the measurements that it is made from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from framepath.errors import UsageError
from framepath.output import check_output
from framepath.results.file import SUFFIX
from framepath.results.reader import result_paths


def check_destination(output: Path, sources: Iterable[Path], *, force: bool) -> None:
    for source in sources:
        for path in result_paths(source) if os.path.isdir(source) else [source]:  # noqa: PTH112  (as in load_runs)
            # A path that is absent or unreadable is not the other one, and gets its own message later.
            with suppress(OSError):
                if output.samefile(path):
                    raise UsageError(f"{output} is an input, and would be lost. Choose another name with -o.")
    if output.suffix == SUFFIX:
        # It could replace another result, and would spoil a folder of repeats.
        raise UsageError(f"{output} is named like a result. Choose another ending with -o.")
    check_output(output, force=force)
