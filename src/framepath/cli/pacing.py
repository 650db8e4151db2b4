import sys
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from framepath.cli.options import AsJson, Full, measuring
from framepath.cli.run import offer_presentmon
from framepath.cli.show import print_subject
from framepath.session.options import Options

CHART_NAME = "pacing.png"


@measuring()
def pacing(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FOLDER", help="An unfinished experiment there is resumed."),
    ],
    duration: Annotated[
        str | None, typer.Option("--for", metavar="2min", help="The time to measure, over all settings.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the folder's experiment.")] = False,
    as_json: AsJson = False,
    full: Full = False,
    **options: Any,
) -> None:
    """Find the frame cap with the least lag, in about two minutes."""
    from framepath.cli.progress import progress_bar
    from framepath.reports.subject import subject_of
    from framepath.reports.text import printable
    from framepath.reports.write import report
    from framepath.session.experiment.run import run_experiment
    from framepath.session.pacing import plan_pacing

    offer_presentmon(options)
    with progress_bar() as tell:
        run_experiment(plan_pacing(cast(Options, options), duration, tell), output, tell, force=force)
    print_subject(subject_of([output]), as_json=as_json, full=full)
    sys.stdout.flush()
    if force or not (output / CHART_NAME).exists():
        with progress_bar() as tell:
            report(output, output=output / CHART_NAME, force=force, progress=tell)
        print(f"\nThe chart is in {printable(str(output / CHART_NAME))}.", file=sys.stderr)
