from pathlib import Path
from typing import Annotated, Literal

import typer

from framepath.cli.options import Force


def export(
    result: Annotated[
        Path,
        typer.Argument(
            metavar="RESULT", help="A result. But for a trace, also a folder, an experiment or a study."
        ),
    ],
    file_format: Annotated[
        Literal["csv", "parquet", "perfetto", "bmf"],
        typer.Option(
            "--format", help="A table with a row a signal, a trace for Perfetto, or figures for Bencher."
        ),
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The file to write.")],
    force: Force = False,
) -> None:
    """Write a result's raw marks, or its figures, for other tools."""
    from framepath.cli.progress import progress_bar
    from framepath.reports.export import export_result

    with progress_bar() as tell:
        export_result(result, file_format, output, force=force, tell=tell)
