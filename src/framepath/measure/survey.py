"""What `doctor` asks of the drivers and the desktop. It runs in a worker, as either may crash or hang."""

from framepath.gpu.adapter import NoGpuError
from framepath.gpu.choice import APIS, list_adapters, open_backend
from framepath.gpu.none import NoBackend
from framepath.gpu.protocol import Backend, NoWindowError
from framepath.machine.sensors import describe_machine
from framepath.native import CACHING
from framepath.results.machine import System
from framepath.results.records import Settings
from framepath.results.survey import ListedAdapter, ListedDisplay, ListedMonitor, Survey
from framepath.screen.desktop import find_desktop
from framepath.screen.forecast import forecast_source


def describe_without_drivers() -> System:
    return describe_machine(None)


def survey() -> Survey:
    backend = open_backend(Settings())
    found = Survey(system=describe_machine(backend.adapter))
    _add_adapters(found, backend)
    if not CACHING:
        found.missing["cache"] = "The user's cache folder can't be written, so every run compiles anew."
    try:
        _add_display(found, backend)
    except NoWindowError as error:
        found.missing["display"] = f"{error} Runs have no window, and so no time to the screen."
    backend.close()
    return found


def _add_adapters(found: Survey, backend: Backend) -> None:
    for api in APIS:
        try:
            for adapter in list_adapters(api):
                default = api == backend.name and adapter == backend.adapter
                found.adapters.append(
                    ListedAdapter(api, adapter.number, adapter.name, adapter.kind, adapter.driver, default)
                )
        except NoGpuError as error:
            found.missing[api] = str(error)
    if backend.adapter and backend.adapter.kind == "software":
        found.missing["gpu"] = (
            "The only adapter is software, which measures the CPU. Install the GPU's driver."
        )
    elif found.adapters and isinstance(backend, NoBackend):
        found.missing["gpu"] = f"No adapter could be opened. {backend.reason}"


def _add_display(found: Survey, backend: Backend) -> None:
    desktop = find_desktop()
    forecast = forecast_source(backend, desktop)
    found.display = ListedDisplay(desktop.session_type, desktop.compositor, forecast.source)
    found.presentmon_version = forecast.presentmon_version
    if forecast.reason:
        found.missing["screen_time"] = forecast.reason
    # After find_desktop: glfw chooses between X11 and Wayland as it is imported.
    from framepath.screen.window import connected_monitors

    found.monitors = [ListedMonitor(*monitor) for monitor in connected_monitors()]
