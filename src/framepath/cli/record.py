from pathlib import Path
from typing import Annotated

import typer

from framepath.cli.options import AsJson, Full, Label
from framepath.cli.show import print_summary_of
from framepath.reports.text import console, printable
from framepath.session.options import parse_time_s


def record(
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="PATH", help="The result; a folder with --runs or --append."),
    ],
    command: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- COMMAND...]", help="Starts the game.", show_default=False),
    ] = None,
    process: Annotated[
        str | None, typer.Option(metavar="NAME|PID", help="On Windows: a game that is running already.")
    ] = None,
    length: Annotated[str, typer.Option("--for", metavar="TIME", help="The length of a run.")] = "60s",
    delay: Annotated[
        str, typer.Option(metavar="TIME", help="The wait after the game's first frame, and between runs.")
    ] = "5s",
    runs: Annotated[int | None, typer.Option(metavar="N", help="Repeat, while the game stays open.")] = None,
    label: Label = "",
    keep_open: Annotated[
        bool, typer.Option("--keep-open", help="Afterwards wait for the game to close, and don't close it.")
    ] = False,
    silent: Annotated[bool, typer.Option("--silent", help="Play no sound at each end of a run.")] = False,
    presentmon: Annotated[
        Path | None, typer.Option(metavar="PATH", help="On Windows: PresentMon's console program.")
    ] = None,
    trace: Annotated[
        bool,
        typer.Option("--trace", help="Name what caused each stutter. It needs root or an administrator."),
    ] = False,
    append: Annotated[bool, typer.Option("--append", help="Add to a folder of recordings.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite, once the first run is recorded.")
    ] = False,
    as_json: AsJson = False,
    full: Full = False,
) -> None:
    """Record a game's frames, with PresentMon on Windows and MangoHud on Linux."""
    from framepath.cli.progress import progress_bar
    from framepath.session import recording

    length_s = parse_time_s("--for", length, recording.MIN_LENGTH_S, recording.MAX_LENGTH_S)
    delay_s = parse_time_s("--delay", delay, 0, recording.MAX_LENGTH_S)
    plan = recording.RecordOptions(
        command or (), process, length_s, delay_s, runs, label, keep_open, silent, presentmon, trace
    )
    with progress_bar() as tell:
        results = recording.record(output, plan, append=append, force=force, tell=tell)
    print_summary_of(results[0] if runs is None and not append else results, as_json=as_json, full=full)
    console(stderr=True).print(f"Saved in {printable(str(output))}", soft_wrap=True)
