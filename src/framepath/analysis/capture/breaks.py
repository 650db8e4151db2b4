"""Finds what is no part of play: loading screens, pauses and uncapped menus.

A stutter in play must never be taken for one. So a break lasts for seconds, and one in the middle of a log
needs more evidence than one at either end, where people start and stop their captures.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from framepath.results.marks import Floats, Mask

STALL_MS, STALL_RATIO = 200, 5
# Stalls and menus with less play than this between them are one break, if they fill this share of it.
JOIN_MS, FILLED_SHARE = 300, 0.6
EDGE_MS = 2000
MIN_PLAY_FRAMES = 30

BIN_MS = 250
MAX_BINS = 10**6
# A menu runs this many times as fast as most of the log, and at least at this rate.
MENU_RATIO, MENU_FPS = 3, 150
# A menu that fills most of the log is told from the slowest quarter, and must stand out further.
LONG_MENU_RATIO, LONG_MENU_FPS = 8, 400
# The rate changes at once where a menu opens or closes, and gradually where a player turns to a wall.
MENU_STEP_RATIO = 2


class Evidence(NamedTuple):
    """The least that makes a break."""

    loading_frames: int
    loading_ms: float
    pause_ms: float
    menu_ms: float


AT_AN_END = Evidence(loading_frames=3, loading_ms=1000, pause_ms=3000, menu_ms=1000)
IN_THE_MIDDLE = Evidence(loading_frames=4, loading_ms=2000, pause_ms=5000, menu_ms=2000)


class Break(Struct, frozen=True):
    kind: str
    """`loading`, `pause` or `menu`."""
    from_s: float
    to_s: float
    """The times of its first and last frame. A frame's time is its end."""
    length_s: float
    frames: int


def find_breaks(time_s: Floats, frame_time_ms: Floats) -> list[Break]:
    """In order of time. Both arrays have a value for each row; a frame time may be NaN."""
    known = frame_time_ms > 0
    time_s, times_ms = time_s[known], frame_time_ms[known]
    if len(times_ms) < MIN_PLAY_FRAMES:
        return []
    edges_ms = np.append(0, np.cumsum(times_ms))
    stalled = times_ms >= max(STALL_MS, STALL_RATIO * float(np.median(times_ms)))
    in_menu = _menu_frames(times_ms, stalled) & ~stalled
    spans: list[tuple[str, int, int]] = []
    for start, end in _clusters(stalled | in_menu, edges_ms):
        first, last = edges_ms[start] < EDGE_MS, edges_ms[-1] - edges_ms[end] < EDGE_MS
        rows = slice(start, end)
        needed = AT_AN_END if first or last else IN_THE_MIDDLE
        if kind := _kind(times_ms[rows], stalled[rows], in_menu[rows], needed):
            # The moment between a break and the log's end is no play either.
            start = 0 if first and not spans else start
            spans.append((kind, start, end))
    if spans and edges_ms[-1] - edges_ms[spans[-1][2]] < EDGE_MS:
        spans[-1] = (*spans[-1][:2], len(times_ms))
    if len(times_ms) - sum(end - start for _, start, end in spans) < MIN_PLAY_FRAMES:
        return []
    return [
        Break(kind, float(time_s[a]), float(time_s[b - 1]), float(edges_ms[b] - edges_ms[a]) / 1000, b - a)
        for kind, a, b in spans
    ]


def in_play(time_s: Floats, breaks: Sequence[Break]) -> Mask:
    """The rows that lie in none of the breaks."""
    playing = np.ones(len(time_s), bool)
    for one in breaks:
        playing[np.searchsorted(time_s, one.from_s) : np.searchsorted(time_s, one.to_s, "right")] = False
    return playing


def _kind(times_ms: Floats, stalled: Mask, in_menu: Mask, needed: Evidence) -> str | None:
    stalls_ms, menu_ms = times_ms[stalled], times_ms[in_menu].sum()
    if menu_ms >= needed.menu_ms and menu_ms > stalls_ms.sum():
        return "menu"
    lasting = len(stalls_ms) >= needed.loading_frames and stalls_ms.sum() >= needed.loading_ms
    if lasting and stalls_ms.sum() + menu_ms >= FILLED_SHARE * times_ms.sum():
        return "loading"
    if stalls_ms.max(initial=0) >= needed.pause_ms:
        return "pause"
    return "menu" if menu_ms >= needed.menu_ms else None


def _runs(mask: Mask) -> list[list[int]]:
    """Where each run of true values starts and ends."""
    runs: list[list[int]] = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
    return runs


def _clusters(odd: Mask, edges_ms: Floats) -> Iterator[tuple[int, int]]:
    runs = _runs(odd)
    while runs:
        count = 1
        while count < len(runs) and edges_ms[runs[count][0]] - edges_ms[runs[count - 1][1]] < JOIN_MS:
            count += 1
        yield runs[0][0], runs[count - 1][1]
        del runs[:count]


def _menu_frames(times_ms: Floats, stalled: Mask) -> Mask:
    in_menu = np.zeros(len(times_ms), bool)
    # Stalls take no time on this clock, so that a loading screen is not the log's usual rate.
    ends_ms = np.cumsum(np.where(stalled, 0, times_ms))
    if not 2 * BIN_MS < ends_ms[-1] < MAX_BINS * BIN_MS:
        return in_menu
    bin_edges_ms = np.arange(0, ends_ms[-1], BIN_MS)
    first_rows = np.searchsorted(ends_ms, bin_edges_ms)
    fps = np.diff(first_rows) * 1000 / BIN_MS
    slow_fps, usual_fps = np.quantile(fps, [0.25, 0.5])
    least_fps = min(max(MENU_RATIO * usual_fps, MENU_FPS), max(LONG_MENU_RATIO * slow_fps, LONG_MENU_FPS))
    for start, end in _runs(fps >= least_fps):
        menu_fps = float(np.median(fps[start:end]))
        # The bins next to it are part menu, so those beyond them are asked.
        beside_fps = [fps[index] for index in (start - 2, end + 1) if 0 <= index < len(fps)]
        if not beside_fps or max(beside_fps) * MENU_STEP_RATIO > menu_fps:
            continue
        low = first_rows[max(start - 1, 0)]
        high = first_rows[end + 1] if end + 1 < len(fps) else len(times_ms)
        # Its ends, to the frame, are where the fast frames begin and cease to outnumber the others.
        fast = times_ms[low:high] < 1000 / np.sqrt(menu_fps * max(*beside_fps, 1))
        lead = np.append(0, np.cumsum(np.where(fast, 1, -1)))
        in_menu[low + lead.argmin() : low + lead.argmax()] = True
    return in_menu
