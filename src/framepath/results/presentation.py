"""What a result says about its window, and about its source of ScreenTime."""

from msgspec import Struct


class Presentation(Struct, kw_only=True, frozen=True):
    """`status` is ok when the run has ScreenTime; `present_mode` is None when it presented nothing."""

    status: str = "unavailable"
    source: str | None = None
    reason: str | None = None
    upper_bound: bool = False
    present_mode: str | None = None
    offered_modes: tuple[str, ...] | None = None
    """The present modes that the display has, the default first."""
    presentmon_running: bool = False
    presentmon_mode: str | None = None
    presentmon_version: str | None = None
    cross_gpu: bool | None = None
    """Whether the frames were copied to another GPU, which drives the monitor."""
    session_type: str | None = None
    compositor: str | None = None
    monitor: str | None = None
    refresh_hz: float | None = None
    width: int | None = None
    height: int | None = None
