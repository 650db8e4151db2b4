"""What `doctor` finds. It is no part of a result file, and loads without Numba or a driver."""

from typing import Literal

from msgspec import Struct

from framepath.results.machine import System


class Ability(Struct):
    status: Literal["ready", "needs_rights", "unavailable"]
    detail: str


class ListedAdapter(Struct):
    backend: str
    index: int
    name: str
    kind: str
    driver: str | None
    default: bool


class ListedMonitor(Struct):
    index: int
    name: str
    width: int
    height: int
    refresh_hz: float | None


class ListedDisplay(Struct):
    session_type: str | None
    compositor: str | None
    source: str | None


class Survey(Struct, kw_only=True):
    system: System = System()
    adapters: list[ListedAdapter] = []
    display: ListedDisplay | None = None
    monitors: list[ListedMonitor] = []
    presentmon_version: str | None = None
    missing: dict[str, str] = {}
    """A sentence on each thing that is lacking, and how to get it."""
