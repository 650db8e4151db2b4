from pathlib import Path
from typing import Annotated

import typer

from framepath.cli.compare import print_gate, reader_may_leave
from framepath.cli.options import AsJson, Full, Metrics
from framepath.cli.show import print_subject


def history(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Runs or captures, in it or in the folders within it.")
    ],
    metrics: Metrics = None,
    threshold: Annotated[
        str, typer.Option("--threshold", metavar="2%|0.05ms", help="The smallest step that matters.")
    ] = "2%",
    gate: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit 3 while the latest level is worse and still new, 0 if not, and 4 if it can't tell.",
        ),
    ] = False,
    as_json: AsJson = False,
    full: Full = False,
) -> None:
    """Find the build, driver or update at which latency changed."""
    from framepath.analysis.history.summary import read_history
    from framepath.cli.progress import progress_bar
    from framepath.reports.subject import Subject

    with progress_bar() as tell:
        found = read_history(folder, metrics=metrics or (), threshold=threshold, tell=tell)
    with reader_may_leave():
        print_subject(Subject(found), as_json=as_json, full=full)
        if gate:
            print_gate("Gate", found.gate, stderr=as_json)
    if gate:
        raise typer.Exit(found.gate.exit_code)
