"""Builds game.c, and records it with a trace."""

import os
import subprocess
from pathlib import Path

from framepath.results.reader import load

from support import needs
from support.command import framepath

# The game writes its own log, as a MangoHud of 0.6.9 or later would.
MANGOHUD = '#!/bin/sh\n[ "$1" = --version ] && exec echo 0.8.1\nexec "$@"\n'


def record_small_game(folder, seconds):
    """Gives the result. The folder must be on a disk."""
    source = Path(__file__).with_name("game.c")
    subprocess.run(
        [needs.program("cc"), "-pthread", "-Wall", "-Werror", source, "-o", folder / "game"], check=True
    )
    with (folder / "assets").open("wb") as assets:
        assets.write(os.urandom(2**20))
        os.fsync(assets.fileno())
    (folder / "mangohud").write_text(MANGOHUD)
    (folder / "mangohud").chmod(0o755)
    command = "taskset", "-c", needs.two_cpus()[-1], folder / "game", folder
    options = "-o", folder / "game.framepath", "--for", f"{seconds}s", "--delay", "0s", "--silent", "--trace"
    framepath("record", *options, "--", *command, env={"PATH": f"{folder}:{os.environ['PATH']}"})
    return load(folder / "game.framepath")
