from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from framepath.cli.options import AsJson
from framepath.reports.text import console, print_json, printable
from framepath.session.options import parse_time_s

if TYPE_CHECKING:
    from framepath.analysis.capture.parts import Part


def trim(
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULT...", help="Captures, or folders of them at any depth.")
    ],
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="TIME", help="Start this long after the log's first frame."),
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="End this long after the log's first frame.")
    ] = None,
    steady: Annotated[
        bool, typer.Option("--steady", help="Leave out loading screens, pauses and uncapped menus.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Count the whole log again.")] = False,
    process: Annotated[
        str | None, typer.Option(metavar="NAME|PID", help="Take this program as the game.")
    ] = None,
    swap_chain: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Take this swap chain.")] = None,
    as_json: AsJson = False,
) -> None:
    """Choose which frames of saved captures count. The whole log is kept."""
    from framepath.analysis.public import as_json as json_of
    from framepath.cli.progress import progress_bar
    from framepath.session.trimming import TrimOptions, trim_files

    from_s = None if start is None else parse_time_s("--from", start)
    to_s = None if end is None else parse_time_s("--to", end)
    with progress_bar() as tell:
        done = trim_files(results, TrimOptions(from_s, to_s, steady, undo, process, swap_chain), tell)
    if as_json:
        print_json(
            [
                {"result": str(one.path), "changed": one.changed}
                | {"before": json_of(one.before), "after": json_of(one.after)}
                for one in done
            ]
        )
        return
    lines = []
    for one in done:
        name = f"{one.after.application}, " if one.after.application != one.before.application else ""
        change = f"It was {_rate(one.before)}." if one.changed else "Unchanged."
        lines.append(f"{one.path}: {name}{_stretch(one.after)}, {_rate(one.after)}. {change}")
    if not undo and any(
        (one.after.from_s, one.after.to_s, one.after.cuts_s) != (None, None, []) for one in done
    ):
        lines.append("Each result keeps its whole log, and --undo brings that back.")
    elif steady:
        lines.append("No loading screen, pause or uncapped menu was found.")
    console().print("\n".join(map(printable, lines)), soft_wrap=True)


def _stretch(part: "Part") -> str:
    end = "the end" if part.to_s is None else f"{part.to_s:,.1f} s"
    kept = (
        "the whole log" if (part.from_s, part.to_s) == (None, None) else f"{part.from_s or 0:,.1f} s to {end}"
    )
    cuts = ", ".join(f"{start_s:,.1f} to {end_s:,.1f} s" for start_s, end_s in part.cuts_s)
    return f"{kept} without {cuts}" if cuts else kept


def _rate(part: "Part") -> str:
    length = f"{part.duration_s or 0:,.1f} s"
    return length if part.average_fps is None else f"{part.average_fps:.1f} FPS over {length}"
