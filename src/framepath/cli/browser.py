import sys
from pathlib import Path
from typing import Annotated

import typer

from framepath.reports.text import printable


def open_app(
    library: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Where results are kept; by default framepath in your documents."
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="By default, any that is free.")
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    install: Annotated[
        bool, typer.Option("--install-desktop-entry", help="Add the app to the applications menu (Linux).")
    ] = False,
) -> None:
    """Measure, compare and experiment in your browser."""
    from framepath.app import desktop, launch

    if install:
        print(f"The entry is in {printable(str(desktop.install_entry(library)))}.", file=sys.stderr)
    else:
        launch.launch(library, port, browser=not no_browser)
