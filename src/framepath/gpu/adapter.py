"""Graphics adapters, and the choice of one."""

from typing import Literal, NamedTuple

from framepath.actions import Measure
from framepath.errors import FramepathError, UsageError

AdapterKind = Literal["discrete", "integrated", "virtual", "software"]
PREFERENCE: tuple[AdapterKind, ...] = ("discrete", "integrated", "virtual", "software")


class NoGpuError(FramepathError):
    """This API has no adapter to offer."""


class Adapter(NamedTuple):
    number: int
    name: str
    kind: AdapterKind
    driver: str | None
    vendor_id: int
    device_id: int
    pci_address: str | None = None
    luid: int | None = None
    """Windows's handle on the adapter."""


def choose_adapter(adapters: list[Adapter], wanted: str | None) -> Adapter:
    """`wanted` is an index or part of a name. Without it, the first discrete GPU wins."""
    if wanted is None:
        return min(adapters, key=lambda adapter: PREFERENCE.index(adapter.kind))
    # "4090" is a name, unless there is an adapter of that number.
    fitting = (
        [adapter for adapter in adapters if str(adapter.number) == wanted]
        or [adapter for adapter in adapters if wanted.casefold() == adapter.name.casefold()]
        or [
            adapter
            for adapter in adapters
            if len(wanted) > 1 and wanted.casefold() in adapter.name.casefold()
        ]
    )
    if len(fitting) == 1:
        return fitting[0]
    listed = "; ".join(f"{adapter.number}: {adapter.name}" for adapter in fitting or adapters)
    problem = "fits several adapters" if fitting else "fits no adapter"
    raise UsageError(f"{wanted!r} {problem}. Give one of these numbers: {listed}.", Measure({"adapter": "N"}))
