"""The glfw window: borderless over the monitor, or a small one."""

import sys
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import glfw

from framepath.actions import Measure
from framepath.errors import CancelledError, FramepathError, UsageError
from framepath.gpu.protocol import NoWindowError
from framepath.screen.awake import X11Saver
from framepath.screen.monitors import Monitor, choose_monitor

if sys.platform == "win32":
    from framepath.screen import win32

TITLE = "framepath (Esc cancels)"
SMALL_SIZE = (640, 360)
# A window manager places and sizes a new window some time after showing it.
PLACEMENT_S = 0.3
MAX_PLACEMENTS = 10
POSTPONE_SAVER_S = 0.5

glfw.ERROR_REPORTING = "ignore"


def _refusal() -> NoWindowError:
    description = glfw.get_error()[1] or b"no reason given"
    return NoWindowError(f"No window could be opened ({description.decode(errors='replace')}).")


def connected_monitors() -> dict[Monitor, Any]:
    """Each with glfw's handle on it, the primary one first."""
    if sys.platform == "linux":
        # Decorations would be surfaces of their own, drawn by a library that few machines have.
        glfw.init_hint(glfw.WAYLAND_LIBDECOR, glfw.WAYLAND_DISABLE_LIBDECOR)
    if not glfw.init():
        raise _refusal()
    monitors = {}
    for number, handle in enumerate(glfw.get_monitors()):
        mode, name = glfw.get_video_mode(handle), glfw.get_monitor_name(handle) or b""
        refresh_hz = float(mode.refresh_rate) or None
        monitors[
            Monitor(number, name.decode(errors="replace"), mode.size.width, mode.size.height, refresh_hz)
        ] = handle
    if not monitors:
        raise NoWindowError("The display has no monitor.")
    return monitors


def _create(monitor: Any, *, windowed: bool) -> Any:
    mode = glfw.get_video_mode(monitor)
    for hint, value in [
        (glfw.CLIENT_API, glfw.NO_API),
        (glfw.DECORATED, False),
        # A fixed size keeps a small window from being tiled. But glfw would fix a large one at the monitor's
        # pixels, which on a scaled desktop is more than the monitor, and GNOME then refuses it full screen.
        (glfw.RESIZABLE, not windowed),
        (glfw.AUTO_ICONIFY, False),
        # The monitor's own mode, so that covering it switches nothing.
        (glfw.RED_BITS, mode.bits.red),
        (glfw.GREEN_BITS, mode.bits.green),
        (glfw.BLUE_BITS, mode.bits.blue),
        (glfw.REFRESH_RATE, mode.refresh_rate),
    ]:
        glfw.window_hint(hint, value)
    size = SMALL_SIZE if windowed else mode.size
    if not (handle := glfw.create_window(*size, TITLE, None if windowed else monitor, None)):
        raise _refusal()
    return handle


class Window:
    def __init__(self, *, windowed: bool, monitor: str | None = None) -> None:
        monitors = connected_monitors()
        self.monitor = choose_monitor(list(monitors), monitor)
        platform = glfw.get_platform()
        if windowed and monitor is not None and platform == glfw.PLATFORM_WAYLAND:
            raise UsageError(
                "On Wayland the compositor chooses a small window's monitor.", Measure({"monitor": None})
            )
        self.saver = X11Saver(glfw.get_x11_display()) if platform == glfw.PLATFORM_X11 else None
        self.postponed_s = 0.0
        with self._desktop_settings_kept():
            self.handle = _create(monitors[self.monitor], windowed=windowed)
        if windowed and platform != glfw.PLATFORM_WAYLAND:
            left, top, width, height = glfw.get_monitor_workarea(monitors[self.monitor])
            spare = max(width - SMALL_SIZE[0], 0), max(height - SMALL_SIZE[1], 0)
            glfw.set_window_pos(self.handle, left + spare[0] // 2, top + spare[1] // 2)
        glfw.set_input_mode(self.handle, glfw.STICKY_KEYS, True)
        glfw.set_input_mode(self.handle, glfw.CURSOR, glfw.CURSOR_HIDDEN)
        if sys.platform == "win32":
            win32.take_foreground(self.hwnd())
        self.width = self.height = 0
        self.settle()
        self.had_focus = self.lost_focus = self.occluded = False

    def _desktop_settings_kept(self) -> AbstractContextManager[None]:
        if sys.platform == "win32":
            return win32.mouse_trails_kept()
        return self.saver.kept() if self.saver else nullcontext()

    def size(self) -> tuple[int, int]:
        """In pixels, as it is now. `width` and `height` are what it last settled at."""
        width, height = glfw.get_framebuffer_size(self.handle)
        return width, height

    def settle(self) -> None:
        """Waits until the size has stopped changing."""
        for _ in range(MAX_PLACEMENTS):
            glfw.poll_events()
            before = self.size()
            time.sleep(PLACEMENT_S)
            glfw.poll_events()
            if self.size() == before:
                break
        self.width, self.height = self.size()

    def hwnd(self) -> int:
        return int(glfw.get_win32_window(self.handle))

    def create_vulkan_surface(self, instance: Any, surface_pointer: Any) -> int:
        return int(glfw.create_window_surface(instance, self.handle, None, surface_pointer))

    def wayland_handles(self) -> tuple[int, int] | None:
        """The wl_display and the wl_surface."""
        if glfw.get_platform() != glfw.PLATFORM_WAYLAND:
            return None
        return glfw.get_wayland_display(), glfw.get_wayland_window(self.handle)

    def attend(self) -> None:
        """Handles the window's events, and ends the run if it can't go on."""
        glfw.poll_events()
        if glfw.get_key(self.handle, glfw.KEY_ESCAPE) == glfw.PRESS:
            raise CancelledError("It was cancelled with Esc.")
        if glfw.window_should_close(self.handle):
            raise FramepathError("The window was closed, or the compositor ended. Run again.")
        minimised = glfw.get_window_attrib(self.handle, glfw.ICONIFIED)
        if minimised or not glfw.get_window_attrib(self.handle, glfw.VISIBLE):
            raise FramepathError("The window was hidden or minimised. Keep it in view during a run.")
        if self.saver and time.monotonic() - self.postponed_s > POSTPONE_SAVER_S:
            self.postponed_s = time.monotonic()
            self.saver.postpone()
        focused = bool(glfw.get_window_attrib(self.handle, glfw.FOCUSED))
        # Wayland gives a window the focus only after its first frame. Windows slows any without it.
        self.lost_focus |= not focused and (self.had_focus or sys.platform == "win32")
        self.had_focus |= focused
        if sys.platform == "win32":
            self.occluded |= win32.is_covered(self.hwnd())

    def take_lost_focus(self) -> bool:
        lost, self.lost_focus = self.lost_focus, False
        return lost

    def take_occluded(self) -> bool | None:
        """Only Windows tells."""
        occluded, self.occluded = self.occluded, False
        return occluded if sys.platform == "win32" else None

    def close(self) -> None:
        glfw.terminate()
