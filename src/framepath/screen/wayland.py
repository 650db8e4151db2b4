"""ScreenTime from the compositor, by the wp_presentation protocol."""

import ctypes
import sys
import time
from ctypes import c_uint32, c_void_p

import numpy as np

from framepath.errors import FramepathError
from framepath.host import linux
from framepath.native import address_of
from framepath.results.marks import MISSING, NS_PER_S, ScreenState, Table
from framepath.screen.feedback import FeedbackRequest
from framepath.screen.source import NO_FEEDBACK, OUT_OF_VIEW, Source
from framepath.screen.wayland_client import Listener, Registry, construct, interface, library

assert sys.platform == "linux"

PRESENTATION = interface("wp_presentation", {"destroy": "", "feedback": "on"}, {"clock_id": "u"})
FEEDBACK = interface(
    "wp_presentation_feedback", {}, {"sync_output": "o", "presented": "uuuuuuu", "discarded": ""}
)
IDLE_INHIBIT_MANAGER = interface("zwp_idle_inhibit_manager_v1", {"destroy": "", "create_inhibitor": "no"}, {})
IDLE_INHIBITOR = interface("zwp_idle_inhibitor_v1", {"destroy": ""}, {})
CREATE_INHIBITOR = 1
SCREEN_COLUMNS = ("screen_state", "screen_time", "screen_flags")


class WaylandFeedback(Source):
    """Events are read from the socket by glfw or the driver, and handled here on the main thread."""

    name = "wayland"
    keeps_reports = True

    def __init__(self, registry: Registry, surface: int) -> None:
        super().__init__()
        self.registry = registry
        self.clock_id = time.CLOCK_MONOTONIC
        self.reports: dict[int, tuple[int, int, int]] = {}
        presentation = registry.bind(PRESENTATION)
        self.clock_listener = Listener((self._clock_named, [c_uint32]))
        library.wl_proxy_add_listener(presentation, self.clock_listener.table, None)
        registry.roundtrip()
        self.listener = Listener(
            (lambda *_: None, [c_void_p]), (self._presented, [c_uint32] * 7), (self._discarded, [])
        )
        self.feedback = FeedbackRequest(
            presentation,
            ctypes.addressof(FEEDBACK),
            ctypes.addressof(self.listener.table),
            address_of(library.wl_proxy_marshal_array_constructor_versioned),
            address_of(library.wl_proxy_add_listener),
            np.array([surface, 0], np.int64),
        )

    def _clock_named(self, _data: None, _proxy: int, clock_id: int) -> None:
        self.clock_id = clock_id

    def _presented(self, frame_number: int | None, proxy: int, *event: int) -> None:
        seconds_high, seconds_low, nanoseconds, _refresh_ns, _sequence_high, _sequence_low, flags = event
        # The clocks run at slightly different rates, so the offset is taken afresh.
        time_ns = (seconds_high << 32 | seconds_low) * NS_PER_S + nanoseconds + linux.offset_ns(self.clock_id)
        self.reports[frame_number or 0] = (ScreenState.DISPLAYED, time_ns, flags)
        library.wl_proxy_destroy(proxy)

    def _discarded(self, frame_number: int | None, proxy: int) -> None:
        self.reports[frame_number or 0] = (ScreenState.DISCARDED, MISSING, MISSING)
        library.wl_proxy_destroy(proxy)

    def begin_block(self) -> None:
        self.reports.clear()

    def attend(self) -> None:
        if library.wl_display_dispatch_queue_pending(self.registry.display, self.registry.queue) < 0:
            raise FramepathError("The connection to the compositor was lost: it ended, or dropped us.")

    def fill(self, frames: Table, first_number: int) -> None:
        for row in range(len(frames["screen_state"])):
            for column, value in zip(SCREEN_COLUMNS, self.reports.get(first_number + row, ()), strict=False):
                frames[column][row] = value

    def give_up(self, waited_s: float) -> None:
        raise FramepathError(f"The compositor displayed no frame for {waited_s} s: {OUT_OF_VIEW}")


def open_feedback(display: int, surface: int) -> Source:
    registry = Registry(display)
    # glfw keeps the screen awake only for a window that covers it.
    if IDLE_INHIBIT_MANAGER.name.decode() in registry.globals:
        construct(registry.bind(IDLE_INHIBIT_MANAGER), CREATE_INHIBITOR, IDLE_INHIBITOR, 0, surface)
    if PRESENTATION.name.decode() in registry.globals:
        return WaylandFeedback(registry, surface)
    library.wl_proxy_destroy(registry.proxy)
    return Source(NO_FEEDBACK)
