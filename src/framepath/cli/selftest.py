from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from framepath.cli.options import AsJson, measuring
from framepath.errors import FramepathError
from framepath.output import check_output
from framepath.reports.text import console, print_json, printable

if TYPE_CHECKING:
    from framepath.session.selftest import SelfTest

STYLES = {"passed": "green", "failed": "bold red", "not checked": "yellow"}
Report = Annotated[
    Path | None,
    typer.Option("-o", "--output", metavar="FILE", help="Where to write the file for a bug report."),
]
Force = Annotated[bool, typer.Option("--force", help="Overwrite that file.")]


@measuring("backend", "adapter", "headless", "windowed", "present_mode", "presentmon", "trace")
def selftest(as_json: AsJson = False, output: Report = None, force: Force = False, **options: Any) -> None:
    """Inject known delays, and check that this machine finds each in its stage. About a minute."""
    from rich.table import Table
    from rich.text import Text

    from framepath.analysis.causes.selftest import TRACE_CHECKS
    from framepath.cli.progress import progress_bar
    from framepath.session.options import Options
    from framepath.session.selftest import SelfTest

    if output:
        check_output(output, force=force)
    with progress_bar() as tell:
        test = SelfTest(cast(Options, options), tell)
        try:
            checks = test.run()
        except FramepathError as error:
            if error.exit_code == FramepathError.exit_code:
                _write_report(test, output)
            raise
    failed = [check.name for check in checks if check.status == "failed"]
    if as_json:
        print_json({"passed": not failed, "checks": [check._asdict() for check in checks]})
    else:
        table = Table.grid(padding=(0, 2))
        table.add_column(no_wrap=True)
        table.add_column(no_wrap=True)
        for check in checks:
            table.add_row(check.name, Text(check.status, STYLES[check.status]), printable(check.detail))
        console().print(table)
    _write_report(test, output)
    if failed:
        doubted = (
            "rely on --trace on"
            if set(failed) <= set(TRACE_CHECKS)
            else "publish this back end's figures from"
        )
        raise FramepathError(
            f"The self-test failed: {', '.join(failed)}. Close other programs and run it again; if it still "
            f"fails, don't {doubted} this machine."
        )


def _write_report(test: "SelfTest", output: Path | None) -> None:
    """A file that can't be written does not change the verdict."""
    from framepath.cli.progress import progress_bar
    from framepath.session.selftest import default_report_path

    path = output or default_report_path()
    try:
        with progress_bar() as tell:
            test.write_report(path, tell if output else None)
        news = f"To report a problem, attach {path}. It holds nothing personal."
    except FramepathError as error:
        news = str(error)
    console(stderr=True).print(printable(news), soft_wrap=True)
