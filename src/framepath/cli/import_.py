from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from framepath.cli.options import AsJson, Full, Label
from framepath.cli.show import print_summary_of
from framepath.reports.text import ABSENT, console, print_json, printable
from framepath.session.options import parse_time_s

if TYPE_CHECKING:
    from framepath.analysis.capture.summary import CaptureSummary

RATES_LISTED = 6


def import_capture(
    capture: Annotated[
        list[Path],
        typer.Argument(
            metavar="LOG_OR_FOLDER...", help="From PresentMon, OCAT, CapFrameX, FrameView or MangoHud."
        ),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="PATH", help="The result; a folder for several.")
    ],
    process: Annotated[
        str | None, typer.Option(metavar="NAME|PID", help="The program. Default: the game with most frames.")
    ] = None,
    swap_chain: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The swap chain. Default: the one with most frames.")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Start this long after its first frame.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="End this long after its first frame.")
    ] = None,
    label: Label = "",
    as_json: AsJson = False,
    full: Full = False,
    append: Annotated[bool, typer.Option("--append", help="Add to a folder that holds results.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite results of the same name.")] = False,
) -> None:
    """Turn games' frame logs into results, for show, compare and report."""
    from framepath.analysis import public
    from framepath.analysis.capture.summary import describe_capture
    from framepath.cli.progress import progress_bar
    from framepath.importers.importer import Choice
    from framepath.results.reader import load
    from framepath.session import importing

    from_s = None if start is None else parse_time_s("--from", start)
    to_s = None if end is None else parse_time_s("--to", end)
    choice = Choice(process, swap_chain, from_s, to_s)
    with importing.scratch_near(output) as scratch, progress_bar() as tell:
        logs = capture[0] if len(capture) == 1 else capture
        imports = importing.read_captures(logs, choice, label, scratch=scratch)
        importing.report_skipped(imports, tell)
        paths = importing.save_captures(imports, output, append=append, force=force, tell=tell)
    summaries = (describe_capture(load(path)) for path in paths)
    if imports.single:
        print_summary_of(imports.imported[0].result, as_json=as_json, full=full)
    elif as_json:
        imported = [
            {"log": str(one.log), "result": str(path), "summary": summary.as_json()}
            for one, path, summary in zip(imports.imported, paths, summaries, strict=True)
        ]
        skipped = [{"log": str(one.log), "reason": str(one.error)} for one in imports.skipped]
        print_json({"imported": imported, "skipped": skipped, "grid": public.as_json(imports.grid)})
    else:
        _print_grid([path.relative_to(output) for path in paths], list(summaries), full=full)
    saved = str(paths[0]) if imports.single else f"{len(paths)} in {output}"
    console(stderr=True).print(f"Saved {printable(saved)}", soft_wrap=True)
    if len(imports.grid.cells) > 1:
        console(stderr=True).print("Give that folder to show, compare or report.")


def _print_grid(names: list[Path], summaries: "list[CaptureSummary]", *, full: bool) -> None:
    """A row a folder; or a row a result, where they share one or all are asked for."""
    from framepath.analysis.study.words import natural
    from framepath.reports.page import Table
    from framepath.reports.terminal.sections import table_lines

    def number(value: float | None) -> str:
        return ABSENT if value is None else f"{value:.1f}"

    cells, findings = dict[tuple[str, ...], list[str]](), dict[str, list[str]]()
    rows = []
    for name, summary in zip(names, summaries, strict=True):
        own, shown = summary.capture, name.with_suffix("").as_posix()
        cells.setdefault(name.parent.parts[:2], []).append(number(own.average_fps))
        rows.append([shown, *map(number, (own.duration_s, own.average_fps, own.one_percent_low_fps))])
        for warning in summary.warnings:
            findings.setdefault(warning.code, []).append(f"{shown}: {warning.finding}")
    tables = [Table(["Result", "Seconds", "Average FPS", "1% low"], rows, range(1, 4))]
    if len(cells) > 1:
        header = ["Game", "Setting"][-max(map(len, cells)) :]
        if len(header) > 1:
            games, settings = ({place[at] for place in cells} for at in (0, -1))
            cells |= {
                place: [] for place in product(games, settings) if place not in cells and len(games) > 1
            }
        rows = [
            [
                *place,
                str(len(rates)),
                "  ".join(rates[:RATES_LISTED] + ["..."] * (len(rates) > RATES_LISTED)) or "missing",
            ]
            for place, rates in sorted(cells.items(), key=lambda cell: list(map(natural, cell[0])))
        ]
        numeric = range(len(header), len(header) + 1)
        tables = [*tables[:full], Table([*header, "Passes", "Average FPS of each"], rows, numeric)]
    out = console()
    for table in tables:
        out.print(*table_lines(table), sep="\n", soft_wrap=True)
    for first, *others in findings.values():
        more = f" The same goes for {len(others)} more." if others else ""
        out.print(f"! {printable(first)}{more}", soft_wrap=True)
