"""Times that can't be true. Each is made missing, and counted."""

import numpy as np

from framepath.results.marks import MISSING, NS_PER_MS, Ints, Mask, Table

# No frame waits in a queue behind more frames than this, or for longer beyond them.
QUEUE_FRAMES, SLACK_MS = 10, 1000


def outlasting(table: Table, series: str) -> Mask:
    """The rows whose time is longer than all that passed around them, loading frames included."""
    values_ns, time_ns = table[f"{series}_ns"], table["time_ns"]
    impossible = np.zeros(len(values_ns), bool)
    rows = np.flatnonzero(values_ns > SLACK_MS * NS_PER_MS)
    if not len(rows):
        return impossible
    since = rows
    if series != "gpu_busy":
        # These count from the last frame on the screen, however many were dropped since.
        shown = np.where(table["displayed"] == 0, 0, np.arange(len(values_ns)))
        since = np.maximum.accumulate(shown)[np.maximum(rows - 1, 0)]
    first, last = np.maximum(since - QUEUE_FRAMES, 0), np.minimum(rows + QUEUE_FRAMES, len(time_ns) - 1)
    frame_ns: Ints = table["frame_time_ns"][first]
    passed_ns = time_ns[last] - time_ns[first] + np.where(frame_ns == MISSING, 0, frame_ns)
    impossible[rows] = values_ns[rows] > passed_ns + SLACK_MS * NS_PER_MS
    return impossible
