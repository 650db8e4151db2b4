"""The source of ScreenTime that a run with the default options would take, found without a window."""

import sys
from typing import NamedTuple

from framepath.gpu.protocol import Backend
from framepath.screen.desktop import Desktop
from framepath.screen.source import NO_FEEDBACK, TRY_PRESENT_WAIT, X11_IS_SILENT


class Forecast(NamedTuple):
    source: str | None
    reason: str | None = None
    """Why there is none."""
    presentmon_version: str | None = None


def forecast_source(backend: Backend, desktop: Desktop) -> Forecast:
    if backend.adapter is None:
        return Forecast(None, "With no GPU there is nothing to present.")
    if sys.platform == "win32":
        best = _forecast_presentmon()
    elif desktop.has_presentation_feedback:
        best = Forecast("wayland")
    else:
        best = Forecast(None, NO_FEEDBACK if desktop.session_type == "wayland" else X11_IS_SILENT)
    if best.source or backend.name != "vulkan":
        return best
    # Xwayland can't say when a frame leaves for the display, whatever the driver has.
    if backend.has_present_timing and desktop.session_type != "xwayland":
        return Forecast("present_timing")
    return best._replace(reason=f"{best.reason} {TRY_PRESENT_WAIT}")


def _forecast_presentmon() -> Forecast:
    from framepath.presentmon import program, rights

    if not (path := program.find_program()):
        return Forecast(None, program.explain_absence(None))
    try:
        version = program.identify(path).version
    except OSError as error:
        return Forecast(None, program.explain_no_start(error))
    if not rights.may_trace():
        return Forecast(None, rights.NO_RIGHT, version)
    return Forecast("presentmon", None, version)
