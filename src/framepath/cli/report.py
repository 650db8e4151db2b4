from pathlib import Path
from typing import Annotated

import typer

from framepath.cli.options import Force, Metrics, Reference


def report(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="A [B ...]",
            help="Results, folders of repeats, an experiment or a study. Several are compared.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.html|.md|.png", help="The file to write.")
    ],
    reference: Reference = None,
    metrics: Metrics = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="A heading of your own.")] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Chart one folder's results in order of time, with their steps.")
    ] = False,
    force: Force = False,
) -> None:
    """Write a page with charts, a summary for a forum, or one picture. All work offline."""
    from framepath.cli.progress import progress_bar
    from framepath.reports import write
    from framepath.reports.text import printable

    with progress_bar() as tell:
        write.report(
            *sources,
            output=output,
            force=force,
            metrics=metrics or (),
            reference=reference,
            title=title,
            history=history,
            progress=tell,
        )
    use = {".md": "Paste its text into a post.", ".png": "Attach it to a post."}
    typer.echo(
        f"Wrote {printable(str(output))}. {use.get(output.suffix.lower(), 'Open it in a browser.')}", err=True
    )
