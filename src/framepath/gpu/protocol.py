"""What a back end provides."""

from typing import Any, Literal, Protocol, TypeAlias

from numpy.typing import NDArray

from framepath.errors import FramepathError
from framepath.gpu.adapter import Adapter
from framepath.gpu.scene import Picture, Profile, Words
from framepath.host.protocol import Host
from framepath.results.records import GpuClock

Row: TypeAlias = Any
"""One record of a structured array, written in place."""
Rows: TypeAlias = NDArray[Any]

PresentMode: TypeAlias = Literal["immediate", "mailbox", "fifo"]

OK = 0
OUT_OF_DATE = -1000001004
"""VK_ERROR_OUT_OF_DATE_KHR: the swap chain must be rebuilt. A DXGI swap chain never is."""


def copy_turns(frames_in_flight: int) -> int:
    """A frame's copy to the window is known to be done only when the next frame is, so copies take turns."""
    return frames_in_flight + 1


class NoWindowError(FramepathError):
    """Nothing can be presented here, but a headless run can go on."""


class Commands(Protocol):
    """A NamedTuple with compiled methods. Each int is OK, or a code for `Backend.explain`.

    No wait has a time-out: the worker's main thread notices a stall, and names the step.
    """

    def record(self, passes: Words) -> int:
        """Two timestamps around the raster pass and the post passes; with no passes, around nothing."""

    def submit(self) -> int: ...

    def is_finished(self) -> bool:
        """Whether `wait_for_fence` would return at once."""

    def wait_for_fence(self) -> int: ...

    def read_timestamps(self, frame: Row) -> int:
        """Fills `gpu_begin_ticks` and `gpu_end_ticks`, and readies the fence for the next frame."""

    def read_clock_pair(self, host: Host, pair: Row) -> bool:
        """False where the driver has no calibration."""

    def copy_to_window(self) -> int:
        """Between timestamps of its own. The CPU never waits for it."""

    def present(self, number: int) -> int:
        """`number` counts the run's frames from 0."""

    def read_last_copy(self, frame: Row, later_frames: int) -> int:
        """Fills `copy_begin_ticks` and `copy_end_ticks` for the copy that ran before this frame.

        `later_frames` have been submitted since.
        """

    def read_screen_times(self, host: Host, frames: Rows, first_number: int) -> None:
        """Fills the screen columns of the frames that the driver has reported, if it is the source."""

    def wait_for_display(self) -> bool:
        """True once the last present is on screen; False at once where the back end can't tell."""

    def wait_for_slot(self) -> int:
        """Once before the first present, and once after each."""


class Surface(Protocol):
    width: int
    height: int

    def hwnd(self) -> int: ...

    def create_vulkan_surface(self, instance: Any, surface_pointer: Any) -> int: ...


class Backend(Protocol):
    """Owns everything that `commands` has the address of."""

    name: Literal["d3d12", "vulkan", "none"]
    profile: Profile
    has_present_timing: bool
    """Whether the driver has it. A window's surface may still lack it."""
    offered_modes: tuple[PresentMode, ...]
    """Those of the window, once one is attached."""
    instances: Words
    """The frame's data, a row a particle, in memory that the GPU reads."""
    frames_in_flight: int
    """What the next swap chain's length and frame latency follow."""
    present_mode: PresentMode
    """Of the next swap chain, once a window is attached."""

    @property
    def adapter(self) -> Adapter | None: ...

    @property
    def clock(self) -> GpuClock | None: ...

    @property
    def commands(self) -> Commands: ...

    def frame_slots(self) -> list[tuple[Commands, Words]]:
        """For each of the Game mode's frames in flight: its own commands, fence and queries, and its data."""

    def attach(self, surface: Surface, present_mode: str) -> PresentMode:
        """Makes the swap chain."""

    def rebuild_chain(self) -> None:
        """For the size that the surface has now. Its first slot is then still to be waited for."""

    def use_present_timing(self) -> bool:
        """Turns `read_screen_times` on, if the driver and the surface allow."""

    def use_present_wait(self) -> bool:
        """Turns `wait_for_display` on, if the driver allows."""

    def explain(self, status: int) -> str: ...

    def read_picture(self) -> Picture: ...

    def close(self) -> None: ...
