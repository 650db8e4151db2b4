import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from framepath.actions import Resume, with_hint
from framepath.cli.compare import print_gates, reader_may_leave
from framepath.cli.options import AsJson, Full, Gate, Metrics, measuring
from framepath.cli.run import offer_presentmon, print_report_command
from framepath.cli.show import print_subject

if TYPE_CHECKING:
    from framepath.analysis.experiment.summary import ExperimentSummary
    from framepath.session.experiment.plan import Plan


def _repeated(name: str, metavar: str, description: str) -> Any:
    return typer.Option(name, metavar=metavar, help=f"{description} May be repeated.")


class WithGameCommand(TyperCommand):
    """What follows `--` is a game's command, which would otherwise be taken for the plan."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["game"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- GAME...]"]


def _print_unstored_values(plan: "Plan", summary: "ExperimentSummary") -> None:
    """An answer may be shared, so its launch options lack these. The terminal is the user's own."""
    from framepath.reports.pages.play import side_to_keep
    from framepath.reports.text import printable

    name = side_to_keep(summary.comparison) if plan.has_game and summary.comparison else None
    for side, stored in zip(plan.sides, summary.record.sides, strict=True):
        for variable, value in side.env.items() if stored.name == name else ():
            if value is not None and stored.env[variable] != value:
                print(printable(f"The VALUE of {variable} is {shlex.quote(value)}"), file=sys.stderr)


@measuring()
def experiment(
    context: typer.Context,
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
    process: Annotated[
        str | None, typer.Option(metavar="NAME|PID", help="On Windows: a game that is running already.")
    ] = None,
    delay: Annotated[
        str | None, typer.Option(metavar="5s", help="The wait after a game's first frame.")
    ] = None,
    keep_open: Annotated[
        bool, typer.Option("--keep-open", help="Afterwards wait for the game to close.")
    ] = False,
    silent: Annotated[
        bool, typer.Option("--silent", help="Play no sound at each end of a game's rounds.")
    ] = False,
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
    """Rank several settings in a minute, by switching between them twice a second.

    With a game's command after --, or --process, the sides take turns while you play for five minutes.
    """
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
        game=context.meta["game"] or None,
        process=process,
        delay=delay,
        keep_open=keep_open or None,
        silent=silent or None,
    )
    offer_presentmon(options | whole.options)
    with progress_bar() as tell:
        run_experiment(whole, output, tell, append=append, force=force)
    summary = describe_experiment(output)
    with reader_may_leave():
        print_subject(Subject(summary), as_json=as_json, full=full)
        if gate and summary.comparison:
            print_gates(summary.comparison, stderr=True)
        _print_unstored_values(whole, summary)
        if step := summary.record.next_step:
            # Last, where it is seen: it is what the user must do now.
            text = with_hint(f"Next is {summary.record.next_side}: {step.rstrip('.')}.", Resume())
            print(f"\n{printable(text)}", file=sys.stderr)
        else:
            print_report_command(output)
    if gate:
        raise typer.Exit(summary.exit_code)
