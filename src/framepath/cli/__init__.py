"""The command line. Commands import what they need when they run, so that --help answers at once."""

import io
import sys
from typing import Annotated

import typer

from framepath.cli import (
    browser,
    compare,
    doctor,
    experiment,
    export,
    history,
    import_,
    pacing,
    record,
    report,
    run,
    selftest,
    show,
    trim,
)
from framepath.cli.interrupts import catch_interrupts
from framepath.errors import FramepathError
from framepath.machine.runtime import explain_unloadable
from framepath.reports.text import SPELLED, printable
from framepath.version import __version__

app = typer.Typer(
    help="A PC latency benchmark: did this setting, driver or kernel change my latency, and in which stage?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"framepath {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


app.command("app")(browser.open_app)
app.command("run")(run.run)
app.command("show")(show.show)
app.command("compare")(compare.compare)
app.command("history")(history.history)
app.command("experiment", cls=experiment.WithGameCommand)(experiment.experiment)
app.command("pacing")(pacing.pacing)
app.command("report")(report.report)
app.command("export")(export.export)
app.command("import")(import_.import_capture)
app.command("trim")(trim.trim)
app.command("record")(record.record)
app.command("doctor")(doctor.doctor)
app.command("selftest")(selftest.selftest)


def main() -> None:
    """The one error boundary. Typer itself turns Ctrl-C into 130 and wrong usage into 2."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELLED)
    catch_interrupts()
    try:
        app(prog_name="framepath")
    except (FramepathError, OSError) as error:
        print(f"framepath: {printable(str(explain_unloadable(error) or error))}", file=sys.stderr)
        sys.exit(getattr(error, "exit_code", FramepathError.exit_code))
