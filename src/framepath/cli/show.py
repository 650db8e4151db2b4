from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from framepath.cli.options import AsJson, Full, Reference
from framepath.reports.text import print_json

if TYPE_CHECKING:
    from framepath.reports.subject import Subject
    from framepath.results.reader import Runs


def show(
    result: Annotated[
        Path,
        typer.Argument(metavar="RESULT", help="A result, a folder of repeats, an experiment or a study."),
    ],
    reference: Reference = None,
    as_json: AsJson = False,
    full: Full = False,
) -> None:
    """Say what a result, a folder of repeats, an experiment or a study found."""
    from framepath.reports.subject import subject_of

    print_subject(subject_of([result], reference=reference), as_json=as_json, full=full)


def print_summary_of(source: "Runs", *, as_json: bool, full: bool) -> None:
    from framepath.reports.subject import subject_of

    print_subject(subject_of([source]), as_json=as_json, full=full)


def print_subject(subject: "Subject", *, as_json: bool, full: bool) -> None:
    if as_json:
        print_json(subject.as_json())
    else:
        from framepath.reports.terminal.screen import print_page

        print_page(subject.page, full=full)
