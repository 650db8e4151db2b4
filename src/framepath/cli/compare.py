import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from framepath.cli.options import AsJson, Full, Gate, Metrics
from framepath.cli.show import print_subject
from framepath.errors import UsageError

if TYPE_CHECKING:
    from framepath.analysis.comparison.result import Comparison

CALIBRATED_NOTE = (
    "Loaded is calibrated to take the same time on every GPU, so it can't rank GPUs. Performance gpu is one "
    "fixed frame, so it can."
)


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
    metrics: Metrics = None,
    threshold: Annotated[
        str, typer.Option("--threshold", metavar="2%|0.05ms", help="The smallest change that matters.")
    ] = "2%",
    gate: Gate = False,
    full: Full = False,
) -> None:
    """Say whether latency changed, and in which stage."""
    from framepath.analysis.repeats.sides import sides_in

    sides = sides_in(sides)
    if len(sides) < 2:
        raise UsageError("A comparison needs two sides or more: framepath compare BEFORE AFTER.")
    if as_json and as_csv:
        raise UsageError("--json and --csv both print to stdout. Choose one.")

    from framepath.analysis.comparison.of_runs import compare_runs
    from framepath.reports.export.sides import write_csv
    from framepath.reports.subject import Subject
    from framepath.reports.terminal.screen import print_warnings

    comparison = compare_runs(sides, metrics=metrics or (), threshold=threshold)
    subject = Subject(comparison)
    with reader_may_leave():
        if as_csv:
            write_csv(comparison, sys.stdout)
            # On stderr, what a reader of the table would otherwise miss.
            if comparison.reference.complexity:
                print(CALIBRATED_NOTE, file=sys.stderr)
            print_warnings(subject.page)
        else:
            print_subject(subject, as_json=as_json, full=full)
        if gate:
            print_gates(comparison, stderr=as_json or as_csv)
    if gate:
        raise typer.Exit(comparison.exit_code)


def print_gates(comparison: "Comparison", *, stderr: bool) -> None:
    from framepath.reports.text import console, printable

    styles = {"pass": "bold green", "regression": "bold red", "undecided": "bold yellow"}
    out = console(stderr=stderr)
    out.line()
    for each in comparison.contrasts:
        line = f"Gate for {each.side.name}: {each.gate.status}. {each.gate.reason}"
        out.print(printable(line), style=styles[each.gate.status])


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
