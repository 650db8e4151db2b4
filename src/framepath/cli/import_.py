from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from framepath.cli.options import AsJson, Full, Label
from framepath.cli.show import print_summary_of
from framepath.reports.text import console, print_json, printable
from framepath.session.options import parse_time_s

if TYPE_CHECKING:
    from framepath.results.records import Result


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
    from framepath.analysis.capture.summary import describe_capture
    from framepath.cli.progress import progress_bar
    from framepath.importers.importer import Choice
    from framepath.session import importing

    from_s = None if start is None else parse_time_s("--from", start)
    to_s = None if end is None else parse_time_s("--to", end)
    choice = Choice(process, swap_chain, from_s, to_s)
    imports = importing.read_captures(capture[0] if len(capture) == 1 else capture, choice, label)
    with progress_bar() as tell:
        importing.report_skipped(imports, tell)
        paths = importing.save_captures(imports, output, append=append, force=force, tell=tell)
    results = [one.result for one in imports.imported]
    if imports.single:
        print_summary_of(results[0], as_json=as_json, full=full)
    elif as_json:
        imported = [
            {"log": str(one.log), "result": str(path), "summary": describe_capture(one.result).as_json()}
            for one, path in zip(imports.imported, paths, strict=True)
        ]
        skipped = [{"log": str(one.log), "reason": one.reason} for one in imports.skipped]
        print_json({"imported": imported, "skipped": skipped})
    else:
        _print_list(results, [path.relative_to(output) for path in paths])
    saved = str(paths[0]) if imports.single else f"{len(paths)} in {output}"
    console(stderr=True).print(f"Saved {printable(saved)}", soft_wrap=True)
    if len(settings := dict.fromkeys(path.parent for path in paths)) > 1:
        names = ", ".join(folder.name for folder in settings)
        hint = f"Each setting has a folder ({names}). Give those folders to compare or report."
        console(stderr=True).print(printable(hint), soft_wrap=True)


def _print_list(results: "list[Result]", names: list[Path]) -> None:
    from framepath.analysis.capture.summary import describe_capture

    def rate(fps: float | None) -> str:
        return "-" if fps is None else f"{fps:.1f}"

    shown = [printable(str(name.with_suffix(""))) for name in names]
    width = max(map(len, [*shown, "Result"]))
    lines, findings = [f"{'Result':{width}}  Seconds  Average FPS  1% low"], dict[str, list[str]]()
    for name, summary in zip(shown, map(describe_capture, results), strict=True):
        figures = summary.capture
        rates = f"{rate(figures.average_fps):>11}  {rate(figures.one_percent_low_fps):>6}"
        lines.append(f"{name:{width}}  {figures.duration_s or 0:7.1f}  {rates}")
        for warning in summary.warnings:
            findings.setdefault(warning.code, []).append(f"{name}: {printable(warning.finding)}")
    for first, *others in findings.values():
        lines.append(f"! {first}" + (f" The same goes for {len(others)} more." if others else ""))
    console().print("\n".join(lines), soft_wrap=True)
