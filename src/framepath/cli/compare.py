import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from framepath.cli.options import AsJson
from framepath.cli.show import Full
from framepath.errors import UsageError


def compare(
    sides: Annotated[
        list[Path],
        typer.Argument(
            metavar="A B [C ...]",
            help="Results, or folders of repeats, each judged against A; or one folder of such folders.",
        ),
    ],
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a table with a row a side.")] = False,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            metavar="KEY",
            help="Judge this figure, such as baseline.core_latency.p99, in place of the usual ones. A key "
            "ends in p50, p90, p95, p99, p99.9, mean or max; captures also have fps. May be repeated.",
        ),
    ] = None,
    threshold: Annotated[
        str, typer.Option("--threshold", metavar="2%|0.05ms", help="The smallest change that matters.")
    ] = "2%",
    gate: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit 3 on a regression, 0 if one is ruled out, and 4 if the runs can't tell.",
        ),
    ] = False,
    full: Full = False,
) -> None:
    """Say whether latency changed, and in which stage."""
    from framepath.analysis.repeats.sides import sides_in

    sides = sides_in(sides)
    if len(sides) < 2:
        raise UsageError("A comparison needs two sides or more: framepath compare BEFORE AFTER.")
    if as_json and as_csv:
        raise UsageError("--json and --csv both print to stdout. Choose one.")

    from framepath.analysis.comparison import compare_runs
    from framepath.analysis.comparison.public import comparison_json
    from framepath.reports.export.sides import write_csv
    from framepath.reports.terminal.comparison import print_aside, print_comparison
    from framepath.reports.text import print_json

    comparison = compare_runs(sides, metrics=metrics or (), threshold=threshold)
    with reader_may_leave():
        if as_json:
            print_json(comparison_json(comparison))
        elif as_csv:
            write_csv(comparison, sys.stdout)
        else:
            print_comparison(comparison, gate=gate, full=full)
        if as_json or as_csv:
            print_aside(comparison, warnings=as_csv, gate=gate)
    if gate:
        raise typer.Exit(comparison.exit_code)


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """If the reader closes the pipe, as `head` does, printing stops and the gate's exit code is kept."""
    try:
        yield
        sys.stdout.flush()
    except (OSError, SystemExit) as error:
        # Rich turns a broken pipe into SystemExit, and Windows calls one EINVAL.
        cause = error.__context__ if isinstance(error, SystemExit) else error
        if not isinstance(cause, OSError) or cause.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        # Python flushes both once more as it exits.
        for stream in sys.stdout, sys.stderr:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
