import shlex
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from framepath.cli.options import AsJson, Full, measuring
from framepath.cli.show import print_summary_of
from framepath.errors import FramepathError
from framepath.reports.text import printable
from framepath.results.file import SUFFIX


@measuring()
def run(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="The result; a folder with --runs or --append."),
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", help="Repeat, each in a fresh process.")] = None,
    append: Annotated[
        bool, typer.Option("--append", help="Add to a folder, with its settings and load.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite, once the first block is measured.")
    ] = False,
    as_json: AsJson = False,
    full: Full = False,
    **options: Any,
) -> None:
    """Measure this machine's latency."""
    from framepath.cli.progress import progress_bar
    from framepath.session import series

    if output is None and not append:
        output = Path(f"framepath-{datetime.now():%Y%m%d-%H%M%S}{SUFFIX if runs is None else ''}")
    offer_presentmon(options)
    with progress_bar() as tell:
        measured = series.run(output, runs=runs, append=append, force=force, progress=tell, **options)
    print_summary_of(measured, as_json=as_json, full=full)
    assert output
    print_report_command(output)


def print_report_command(saved: Path) -> None:
    page = saved.with_suffix(".html") if saved.suffix == SUFFIX else saved / "report.html"
    # A name that begins with a dash would be read as an option.
    source, output = (str(path.absolute() if str(path).startswith("-") else path) for path in (saved, page))
    words = ["framepath", "report", source, "-o", output]
    command = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    sys.stdout.flush()
    print(f"\nSaved in {printable(str(saved))}. For charts:\n  {printable(command)}", file=sys.stderr)


def offer_presentmon(options: dict[str, Any]) -> None:
    """Once, and only to someone who is there to answer."""
    from framepath.presentmon import program

    wanted = sys.platform == "win32" and not options["headless"] and not options["presentmon"]
    declined = program.data_folder() / "presentmon-declined"
    if (
        not (wanted and sys.stdin.isatty() and sys.stderr.isatty())
        or declined.exists()
        or program.find_program()
    ):
        return
    question = f"ScreenTime needs Intel's PresentMon {program.VERSION}. Download it from its makers now?"
    if not typer.confirm(question, err=True):
        declined.parent.mkdir(parents=True, exist_ok=True)
        declined.touch()
        return
    try:
        program.install()
    except FramepathError as error:
        print(error, file=sys.stderr)
