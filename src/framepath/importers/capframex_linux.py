"""CapFrameX for Linux: a CSV with no clock and no process, and its facts in a JSON file of the same name."""

from collections.abc import Set
from pathlib import Path

import msgspec
import numpy as np

from framepath.importers.cells import IMPOSSIBLE
from framepath.importers.columns import Dialect
from framepath.importers.log import Log, gather, one_stream, resolution, shareable
from framepath.importers.recorded import stated_time
from framepath.importers.rows import Rows
from framepath.results.capture import Capture, Count
from framepath.results.machine import System

TIMES = {
    "between_presents": ("MsBetweenPresents",),
    "until_displayed": ("MsUntilDisplayed",),
    "between_displays": ("MsActualPresent",),
}
# It has the first of these and never the second, which tells it from a PresentMon log that lost columns.
SIGNS = {
    "until_rendered": ("MsUntilRenderComplete",),
    "presentmon": ("TimeInSeconds", "TimeInMs", "Dropped", "MsBetweenDisplayChange", "MsInPresentAPI"),
}
MAX_FACTS_BYTES = 2**16
# Its layer can pair a display with a much older present.
MAX_UNTIL_DISPLAYED_MS = 1000
# The duration is a difference of two times in whole seconds, and includes starting and saving.
DURATION_SLACK_S, DURATION_SLACK_SHARE = 2, 0.05


class SidecarFacts(msgspec.Struct):
    """The app writes camel case, and the layer snake case."""

    game: str | None = None
    gpu: str | None = None
    resolution: str | None = None
    frame_count: Count = 0
    duration_seconds: Count = 0
    app_frame_count: Count = msgspec.field(default=0, name="frameCount")
    app_duration_seconds: Count = msgspec.field(default=0, name="durationSeconds")
    start_time: object = None
    app_start_time: object = msgspec.field(default=None, name="startTime")


def _lacks(roles: Set[str]) -> str | None:
    ours = {"between_presents", "until_rendered", "until_displayed"} <= roles and "presentmon" not in roles
    return None if ours else "MsBetweenPresents, or not the other columns of CapFrameX for Linux"


DIALECT = Dialect(TIMES | SIGNS, _lacks)


def read_facts(path: Path) -> SidecarFacts | None:
    """None for any other file: the frames are as good without."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_FACTS_BYTES:
            return None
        facts = msgspec.json.decode(path.read_text("utf-8-sig", errors="replace"), type=SidecarFacts)
    except (OSError, msgspec.DecodeError, RecursionError):
        return None
    return None if facts == SidecarFacts() else facts


def read(rows: Rows, path: Path) -> Log:
    columns = gather(rows, lambda cells: {role: cells.numbers(role) for role in TIMES if role in cells})
    frame_time_ms, until_ms = columns["between_presents"], columns["until_displayed"]
    # The layer's own export, which has no MsActualPresent, copies the frame time into MsUntilDisplayed.
    if "between_displays" not in columns:
        del columns["until_displayed"]
    until_ms[until_ms > MAX_UNTIL_DISPLAYED_MS] = IMPOSSIBLE
    # A time of 0 means that the driver had no news yet, not that the frame was dropped.
    columns["dropped"] = np.full(len(frame_time_ms), np.nan)
    stated = read_facts(path.with_suffix(".json")) or SidecarFacts()
    stated_rows = max(stated.frame_count, stated.app_frame_count)
    stated_s = max(stated.duration_seconds, stated.app_duration_seconds)
    logged_s = float(np.nansum(frame_time_ms.clip(0, 1e9))) / 1000
    facts = Capture(
        log_format="capframex_linux",
        cut_last_row=rows.cut_last_row,
        resolution=resolution(stated.resolution),
        recorded=stated_time(stated.start_time or stated.app_start_time),
        stated_rows=stated_rows if stated_rows > len(frame_time_ms) else None,
        stated_s=stated_s if stated_s * (1 - DURATION_SLACK_SHARE) - DURATION_SLACK_S > logged_s else None,
    )
    return one_stream(columns, stated.game, System(gpu=shareable(stated.gpu)), facts)
