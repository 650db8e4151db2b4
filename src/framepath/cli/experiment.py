import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from framepath.actions import Resume, with_hint
from framepath.cli.compare import print_gates, reader_may_leave
from framepath.cli.options import AsJson, Full, Gate, Metrics, measuring
from framepath.cli.run import offer_presentmon, print_report_command
from framepath.cli.show import print_subject


def _repeated(name: str, metavar: str, description: str) -> Any:
    return typer.Option(name, metavar=metavar, help=f"{description} May be repeated.")


@measuring()
def experiment(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FOLDER", help="An unfinished experiment there is resumed."),
    ],
    plan: Annotated[Path | None, typer.Argument(metavar="[PLAN.toml]", help="The sides, as a file.")] = None,
    sides: Annotated[
        list[str] | None,
        _repeated(
            "--side", "NAME[=COMMAND]", "A side, and the command that applies it. The first is the reference."
        ),
    ] = None,
    holds: Annotated[
        list[str] | None,
        _repeated("--hold", "NAME=COMMAND", "A process that runs while this side is measured."),
    ] = None,
    vary: Annotated[
        list[str] | None,
        _repeated("--vary", "OPTION=V1,V2,...", "A side for each value, such as pin-consumer=all."),
    ] = None,
    restore: Annotated[str | None, typer.Option(metavar="COMMAND", help="Runs at every ending.")] = None,
    duration: Annotated[
        str | None, typer.Option("--for", metavar="60s", help="The time to measure, over all sides.")
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(metavar="N", help="Visits to each side, in place of --for.")
    ] = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="Whole runs a side, with every mode and the score.")
    ] = None,
    settle: Annotated[
        str | None,
        typer.Option(metavar="50ms", help="The unmeasured time after each switch; 250ms after commands."),
    ] = None,
    command_timeout: Annotated[
        str | None, typer.Option(metavar="30s", help="A command that takes longer has hung.")
    ] = None,
    metrics: Metrics = None,
    threshold: Annotated[
        str | None, typer.Option(metavar="2%|0.05ms", help="The smallest change that matters.")
    ] = None,
    gate: Gate = False,
    append: Annotated[
        bool, typer.Option("--append", help="Resume even though a command was mended.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the folder's experiment.")] = False,
    as_json: AsJson = False,
    full: Full = False,
    **options: Any,
) -> None:
    """Rank several settings in a minute, by switching between them twice a second."""
    from framepath.analysis.experiment.summary import describe_experiment
    from framepath.cli.progress import progress_bar
    from framepath.reports.subject import Subject
    from framepath.reports.text import printable
    from framepath.session.experiment.plan import make_plan
    from framepath.session.experiment.run import run_experiment

    whole = make_plan(
        plan,
        sides=sides or (),
        holds=holds or (),
        vary=vary or (),
        options=options,
        restore=restore,
        duration=duration,
        rounds=rounds,
        runs=runs,
        settle=settle,
        command_timeout=command_timeout,
        metrics=metrics or None,
        threshold=threshold,
    )
    offer_presentmon(options | whole.options)
    with progress_bar() as tell:
        run_experiment(whole, output, tell, append=append, force=force)
    summary = describe_experiment(output)
    with reader_may_leave():
        print_subject(Subject(summary), as_json=as_json, full=full)
        if gate and summary.comparison:
            print_gates(summary.comparison, stderr=True)
        if step := summary.record.next_step:
            # Last, where it is seen: it is what the user must do now.
            text = with_hint(f"Next is {summary.record.next_side}: {step.rstrip('.')}.", Resume())
            print(f"\n{printable(text)}", file=sys.stderr)
        else:
            print_report_command(output)
    if gate:
        raise typer.Exit(summary.exit_code)
