"""The back end of a machine with no GPU driver: the frame loop runs, and only the CPU's marks are kept."""

from typing import Literal, NamedTuple

import numpy as np

from framepath.gpu.adapter import NoGpuError
from framepath.gpu.protocol import OK, Commands, NoWindowError, PresentMode, Row, Rows, Surface
from framepath.gpu.scene import INSTANCE_WORDS, PARTICLES, STANDARD, Picture, Words
from framepath.host.protocol import Host
from framepath.native import compiled_methods


@compiled_methods
class NoCommands(NamedTuple):
    status: int = OK

    def record(self, passes: Words) -> int:
        return self.status

    def submit(self) -> int:
        return self.status

    def is_finished(self) -> bool:
        return True

    def wait_for_fence(self) -> int:
        return self.status

    def read_timestamps(self, frame: Row) -> int:
        return self.status

    def read_clock_pair(self, host: Host, pair: Row) -> bool:
        return False

    def copy_to_window(self) -> int:
        return self.status

    def present(self, number: int) -> int:
        return self.status

    def read_last_copy(self, frame: Row, later_frames: int) -> int:
        return self.status

    def read_screen_times(self, host: Host, frames: Rows, first_number: int) -> None:
        pass

    def wait_for_display(self) -> bool:
        return False

    def wait_for_slot(self) -> int:
        return self.status


class NoBackend:
    name: Literal["d3d12", "vulkan", "none"] = "none"
    profile = STANDARD
    adapter = None
    clock = None
    has_present_timing = False
    present_mode: PresentMode = "fifo"
    offered_modes: tuple[PresentMode, ...] = ()
    frames_in_flight = 1
    commands = NoCommands()

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.instances: Words = np.zeros((PARTICLES, INSTANCE_WORDS), np.uint32)

    def frame_slots(self) -> list[tuple[Commands, Words]]:
        raise NoGpuError(self.reason)

    def attach(self, surface: Surface, present_mode: str) -> PresentMode:
        raise NoWindowError(self.reason)

    def rebuild_chain(self) -> None:
        pass

    def use_present_timing(self) -> bool:
        return False

    def use_present_wait(self) -> bool:
        return False

    def explain(self, status: int) -> str:
        return self.reason

    def read_picture(self) -> Picture:
        raise NoGpuError(self.reason)

    def close(self) -> None:
        pass
