"""Opens the back end that the settings ask for. A driver is loaded only when its API is tried."""

import sys
from importlib import import_module
from types import ModuleType

from framepath.actions import Measure
from framepath.errors import UsageError
from framepath.gpu.adapter import Adapter, NoGpuError, choose_adapter
from framepath.gpu.none import NoBackend
from framepath.gpu.protocol import Backend
from framepath.results.records import Settings

APIS = ("d3d12", "vulkan") if sys.platform == "win32" else ("vulkan",)
INSTALL_LOADER = (
    "Install the GPU's driver, which brings it."
    if sys.platform == "win32"
    else "Install it with the GPU's driver: on Debian or Ubuntu, libvulkan1 and mesa-vulkan-drivers."
)


def _api(name: str) -> ModuleType:
    """It has `list_adapters()` and `open_backend(adapter)`."""
    if name not in APIS:
        raise UsageError(f"The {name} back end needs Windows.", Measure({"backend": "vulkan"}))
    if name == "vulkan":
        try:
            import_module("vulkan")
        except OSError as error:
            raise NoGpuError(f"There is no Vulkan loader. {INSTALL_LOADER}") from error
    return import_module(f"framepath.gpu.{name}.backend")


def list_adapters(api: str) -> list[Adapter]:
    adapters: list[Adapter] = _api(api).list_adapters()
    return adapters


def open_backend(settings: Settings) -> Backend:
    if settings.backend == "none":
        return NoBackend("The run was asked to use no GPU.")
    reasons = []
    for api in APIS if settings.backend == "auto" else (settings.backend,):
        try:
            adapter = choose_adapter(list_adapters(api), settings.adapter)
            backend: Backend = _api(api).open_backend(adapter)
            return backend
        except NoGpuError as error:
            reasons.append(str(error))
    if settings.backend != "auto" or settings.require or settings.adapter is not None:
        raise NoGpuError(" ".join(reasons))
    return NoBackend(" ".join(reasons))
