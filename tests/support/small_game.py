"""Builds game.c, and sets each stutter that it plants beside the cause that was found."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np

from framepath.analysis.capture import causes
from framepath.analysis.capture.summary import describe_capture
from framepath.results.trace import Holder
from framepath.session.recording import RecordOptions

from support import needs

# The game writes its own log, as a MangoHud of 0.6.9 or later would.
MANGOHUD = '#!/bin/sh\n[ "$1" = --version ] && exec echo 0.8.1\nexec "$@"\n'
EXPECTED = {
    "compute": Holder("game", "ShaderCompiler", "running"),
    "read": Holder("disk", "disk"),
    "sleep": Holder("game", "game", "asleep"),
    "program": Holder("process", "indexer"),
    "new thread": Holder("game", "pathfinder", "running"),
    "stop": Holder("game", "the game", "stopped"),
}


@contextmanager
def small_game(folder):
    """Gives the options that record it. The folder must be on a disk."""
    source = Path(__file__).with_name("game.c")
    subprocess.run(
        [needs.program("cc"), "-pthread", "-Wall", "-Werror", source, "-o", folder / "game"], check=True
    )
    with (folder / "assets").open("wb") as assets:
        assets.write(os.urandom(2**20))
        os.fsync(assets.fileno())
    (folder / "mangohud").write_text(MANGOHUD)
    (folder / "mangohud").chmod(0o755)
    command = ["taskset", "-c", str(needs.two_cpus()[-1]), str(folder / "game"), str(folder)]
    with mock.patch.dict(os.environ, PATH=f"{folder}:{os.environ['PATH']}"):
        yield RecordOptions(command, delay_s=0, silent=True, trace=True)


def verdicts(result, folder):
    """What was planted in each stutter, and the cause that it was given."""
    with mock.patch.object(causes, "WORST_LISTED", 10**6):
        stutters = describe_capture(result).causes.capture.worst
    # The game lists each frame that it planted a stutter in, with the time and the length that it logged.
    planted = [line.split(",") for line in (folder / "planted").read_text().splitlines()]
    ends_s, lengths_ms = (np.array([float(row[column]) for row in planted]) for column in (1, 2))
    # A result's clock begins later. The right shift is the one at which the lengths agree best.
    at_s, at_ms = np.array([(one.end_s, one.frame_time_ms) for one in stutters]).T
    nearest = [np.abs(ends_s[:, None] - at_s - shift_s).argmin(axis=0) for shift_s in ends_s - at_s[0]]
    rows = max(nearest, key=lambda rows: (np.abs(lengths_ms[rows] - at_ms) < 0.001).sum())
    return [
        (planted[row][0], one.cause)
        for row, one in zip(rows, stutters, strict=True)
        if abs(lengths_ms[row] - one.frame_time_ms) < 0.001
    ]
