"""The window of a run and its source of ScreenTime, chosen from what the machine has."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from framepath.errors import FramepathError
from framepath.gpu.protocol import OK, OUT_OF_DATE, Backend, NoWindowError, PresentMode
from framepath.gpu.scene import pass_constants
from framepath.recorder import Recorder
from framepath.results.marks import Table
from framepath.results.modes import GAME, LATENCY_MODES, measures_latency
from framepath.results.presentation import Presentation
from framepath.results.records import Block, Result, Settings
from framepath.screen.awake import MachineAwake
from framepath.screen.desktop import find_desktop
from framepath.screen.source import TRY_PRESENT_WAIT, X11_IS_SILENT, PresentTiming, PresentWait, Source

if TYPE_CHECKING:
    from framepath.screen.window import Window

HEADLESS = "The run had no window."


class Display(Recorder):
    """A run's window and source of ScreenTime. A headless run has one too, with neither."""

    def __init__(self, reason: str = HEADLESS) -> None:
        self.window: Window | None = None
        self.source = Source(reason)
        self.facts = Presentation()
        self.awake: MachineAwake | None = None
        self.new_chain = True
        """Whether the swap chain has yet to give its first slot."""
        self.size_is_final = False
        self.deferred: list[tuple[Table, int]] = []
        """Frames whose screen columns are still to be filled, with the number of the first."""

    @property
    def notice(self) -> str | None:
        if self.source.failure in (None, HEADLESS):
            return None
        return (
            f"{'No time to the screen' if self.window else 'Running without a window'}. {self.source.failure}"
        )

    def attend(self) -> None:
        if self.window:
            self.window.attend()
            self._refuse_resize(*self.window.size())
        self.source.attend()

    @property
    def outgrown(self) -> bool:
        """Whether the window has another size than its swap chain. Until a block is measured, it may."""
        return self.window is not None and self.window.size() != (self.window.width, self.window.height)

    def rebuild(self, backend: Backend) -> None:
        """A new swap chain, once the window's size has settled."""
        assert self.window
        self.window.settle()
        self._refuse_resize(self.window.width, self.window.height)
        backend.rebuild_chain()
        self.facts = replace(self.facts, width=self.window.width, height=self.window.height)
        self.new_chain = True

    def choose_present_mode(self, choice: str) -> None:
        """One of those on offer, from the next block on."""
        if offered := self.facts.offered_modes:
            self.facts = replace(self.facts, present_mode=offered[0] if choice == "auto" else choice)

    def fit_chain(self, backend: Backend, frames_in_flight: int) -> None:
        """Between blocks: a new swap chain, if the last had another length or present mode."""
        wanted = frames_in_flight, cast(PresentMode, self.facts.present_mode)
        if self.window and (backend.frames_in_flight, backend.present_mode) != wanted:
            backend.frames_in_flight, backend.present_mode = wanted
            backend.rebuild_chain()
            self.new_chain = True

    def _refuse_resize(self, width: int, height: int) -> None:
        if self.size_is_final and (width, height) != (self.facts.width, self.facts.height):
            raise FramepathError(
                f"The window was resized from {self.facts.width}×{self.facts.height} to {width}×{height}. "
                "Leave it alone during a run."
            )

    def begin_block(self) -> None:
        if not self.deferred:
            self.source.begin_block()

    def collect(self, block: Block) -> None:
        if self.window and block.mode in LATENCY_MODES:
            lost_focus, occluded = self.window.take_lost_focus(), self.window.take_occluded()
            block.telemetry = replace(block.telemetry, lost_focus=lost_focus, occluded=occluded)
            self.size_is_final = True

    def describe(self, result: Result) -> None:
        result.presentation = self.presentation()

    def finish(self) -> None:
        self.source.finish()

    def abort(self) -> None:
        self.source.abort()

    def presentation(self) -> Presentation:
        source = self.source
        return replace(
            self.facts,
            status="unavailable" if source.failure else "ok",
            source=source.name,
            reason=source.failure,
            upper_bound=source.upper_bound,
            presentmon_running=source.presentmon_running,
            presentmon_mode=source.presentmon_mode,
            presentmon_version=source.presentmon_version,
            cross_gpu=source.cross_gpu,
        )

    def close(self) -> None:
        if self.window:
            self.window.close()


def open_display(
    backend: Backend,
    settings: Settings,
    presentmon: Path | None,
    capture_started: Callable[[Path, int], None],
) -> Display:
    display = _open(backend, settings, presentmon, capture_started)
    display.awake = MachineAwake()
    return display


def _open(
    backend: Backend,
    settings: Settings,
    presentmon: Path | None,
    capture_started: Callable[[Path, int], None],
) -> Display:
    if settings.headless:
        return Display()
    if not measures_latency(settings.modes):
        return Display("Performance blocks present nothing.")
    if backend.adapter is None:
        return Display("With no GPU there is nothing to present.")
    display = Display()
    if sys.platform == "win32":
        from framepath.screen.presentmon import start_presentmon

        # First, since it must see the swap chain being made.
        display.source = start_presentmon(presentmon, capture_started, settings)
    try:
        desktop = find_desktop()
        # Only now: glfw chooses between X11 and Wayland as it is imported.
        from framepath.screen.window import Window

        display.window = window = Window(windowed=settings.windowed, monitor=settings.monitor)
        mode = backend.attach(window, settings.present_mode)
        if window.wayland_handles():
            _show_first_frame(backend)
            display.rebuild(backend)
    except NoWindowError as error:
        display.abort()
        display.close()
        if settings.windowed or settings.monitor is not None or settings.present_mode != "auto":
            raise FramepathError(f"A window was asked for, and there can be none. {error}") from error
        return Display(str(error))
    if sys.platform == "win32":
        best = display.source
    elif handles := window.wayland_handles():
        from framepath.screen.wayland import open_feedback

        best = open_feedback(*handles)
    else:
        best = Source(X11_IS_SILENT)
    display.source = _or_from_driver(best, backend, mode, queues=GAME.key in settings.modes)
    # Wayland doesn't say which monitor it puts a small window on.
    placed = not (settings.windowed and window.wayland_handles())
    display.facts = Presentation(
        present_mode=mode,
        offered_modes=backend.offered_modes,
        session_type=desktop.session_type,
        compositor=desktop.compositor,
        monitor=window.monitor.name if placed else None,
        refresh_hz=window.monitor.refresh_hz,
        width=window.width,
        height=window.height,
    )
    return display


def _show_first_frame(backend: Backend) -> None:
    """A Wayland window learns its monitor's scale, and so its size in pixels, only once it is shown."""
    gpu, passes = backend.commands, pass_constants(backend.profile, 1)
    steps: list[Callable[[], int]] = [
        gpu.wait_for_slot,
        lambda: gpu.record(passes),
        gpu.submit,
        gpu.copy_to_window,
        lambda: gpu.present(0),
    ]
    for step in steps:
        if (status := step()) == OUT_OF_DATE:
            return
        if status != OK:
            raise FramepathError(backend.explain(status))


def _or_from_driver(best: Source, backend: Backend, mode: PresentMode, *, queues: bool) -> Source:
    """Where the system's own source fails, a Vulkan driver may have one."""
    if best.failure is None or backend.name != "vulkan":
        return best
    if backend.use_present_timing():
        return PresentTiming()
    # Waiting for each present would empty the Game mode's queue.
    if queues:
        return best
    # It can't tell a replaced frame from a shown one, and only FIFO replaces none.
    if mode != "fifo":
        best.failure += f" {TRY_PRESENT_WAIT}"
    elif backend.use_present_wait():
        return PresentWait()
    else:
        best.failure += " This driver has no VK_KHR_present_wait."
    return best
