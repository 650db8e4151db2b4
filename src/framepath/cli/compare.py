import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from framepath.cli.options import AsJson, Full, Gate, Metrics, Reference
from framepath.cli.show import print_subject
from framepath.errors import UsageError

if TYPE_CHECKING:
    from framepath.analysis.comparison import result
    from framepath.analysis.comparison.result import Comparison
    from framepath.analysis.study.summary import Study

CALIBRATED_NOTE = (
    "Loaded is calibrated to take the same time on every GPU, so it can't rank GPUs. Performance gpu is one "
    "fixed frame, so it can."
)


def compare(
    sides: Annotated[
        list[Path],
        typer.Argument(
            metavar="A B [C ...]",
            help="Results, or folders of repeats, each judged against A; or a folder of those, or a study.",
        ),
    ],
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a table with a row a side.")] = False,
    reference: Reference = None,
    metrics: Metrics = None,
    threshold: Annotated[
        str, typer.Option("--threshold", metavar="2%|0.05ms", help="The smallest change that matters.")
    ] = "2%",
    gate: Gate = False,
    full: Full = False,
) -> None:
    """Say whether latency changed, and in which stage."""
    from framepath.analysis.repeats.sides import sides_in
    from framepath.results.study import find_study

    if not (len(sides) == 1 and find_study(sides[0])) and len(sides_in(sides)) < 2:
        raise UsageError("A comparison needs two sides or more: framepath compare BEFORE AFTER.")
    if as_json and as_csv:
        raise UsageError("--json and --csv both print to stdout. Choose one.")

    from framepath.analysis.comparison.result import Comparison
    from framepath.analysis.study.summary import Study
    from framepath.findings.comparison import REFERENCE_UNKNOWN, reference_assumed
    from framepath.reports.export.sides import write_csv, write_study_csv
    from framepath.reports.subject import subject_of
    from framepath.reports.terminal.screen import print_warnings

    subject = subject_of(sides, metrics=metrics or (), threshold=threshold, reference=reference)
    summary, stderr = subject.summary, as_json or as_csv
    assert isinstance(summary, Comparison | Study)
    if gate and any(warning.code == reference_assumed.__name__ for warning in summary.warnings):
        raise UsageError(REFERENCE_UNKNOWN, REFERENCE_UNKNOWN.action)
    with reader_may_leave():
        if not as_csv:
            print_subject(subject, as_json=as_json, full=full)
        elif isinstance(summary, Study):
            write_study_csv(summary, sys.stdout)
        else:
            write_csv(summary, sys.stdout)
            # On stderr, what a reader of the table would otherwise miss.
            if summary.reference.complexity:
                print(CALIBRATED_NOTE, file=sys.stderr)
        if as_csv:
            print_warnings(subject.page)
        if gate and isinstance(summary, Study):
            _print_study_gates(summary, stderr=stderr)
        elif gate and isinstance(summary, Comparison):
            print_gates(summary, stderr=stderr)
    if gate:
        raise typer.Exit(summary.exit_code)


def print_gate(title: str, gate: "result.Gate", *, stderr: bool) -> None:
    from framepath.reports.text import console, printable

    style = {"pass": "bold green", "regression": "bold red", "undecided": "bold yellow"}[gate.status]
    console(stderr=stderr).print(printable(f"{title}: {gate.status}. {gate.reason}"), style=style)


def print_gates(comparison: "Comparison", *, stderr: bool, game: str = "") -> None:
    from framepath.reports.text import console

    console(stderr=stderr).line()
    for each in comparison.contrasts:
        print_gate(f"Gate for {each.side.name}{game and f' in {game}'}", each.gate, stderr=stderr)


def _print_study_gates(study: "Study", *, stderr: bool) -> None:
    from framepath.reports.text import console, printable

    for game in study.games:
        if game.comparison and study.reference in game.sides:
            print_gates(game.comparison, stderr=stderr, game=game.name)
    for name, settings in study.missing.items():
        line = f"Gate for {name}: undecided. It lacks {', '.join(settings)}."
        console(stderr=stderr).print(printable(line), style="bold yellow")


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
