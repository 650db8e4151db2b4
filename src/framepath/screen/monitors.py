"""A monitor, and the choice of one."""

from typing import NamedTuple

from framepath.actions import Measure
from framepath.errors import UsageError


class Monitor(NamedTuple):
    number: int
    """The primary monitor is 0."""
    name: str
    width: int
    height: int
    refresh_hz: float | None


def choose_monitor(monitors: list[Monitor], wanted: str | None) -> Monitor:
    """`wanted` is an index or part of a name."""
    if wanted is None:
        return monitors[0]
    name = wanted.casefold()
    # "DP-1" is part of "eDP-1", so a whole name comes first.
    fitting = (
        [monitor for monitor in monitors if str(monitor.number) == wanted]
        or [monitor for monitor in monitors if name == monitor.name.casefold()]
        or [monitor for monitor in monitors if len(name) > 1 and name in monitor.name.casefold()]
    )
    if len(fitting) == 1:
        return fitting[0]
    listed = "; ".join(f"{one.number}: {one.name}, {one.width}×{one.height}" for one in fitting or monitors)
    problem = "fits several monitors" if fitting else "fits no monitor"
    raise UsageError(f"{wanted!r} {problem}. Give one of these numbers: {listed}.", Measure({"monitor": "N"}))
