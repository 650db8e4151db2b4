"""The owner of a Vulkan device, its renderer and its swap chain."""

from typing import Literal

import numpy as np
import vulkan as vk

from framepath.errors import FramepathError
from framepath.gpu.adapter import Adapter, NoGpuError
from framepath.gpu.protocol import Commands, NoWindowError, PresentMode, Surface
from framepath.gpu.scene import Picture, Words, profile_of
from framepath.gpu.vulkan.adapters import list_adapters, physical_devices
from framepath.gpu.vulkan.commands import Api, Objects, VulkanCommands
from framepath.gpu.vulkan.device import Device
from framepath.gpu.vulkan.renderer import Renderer
from framepath.gpu.vulkan.swapchain import Presenter, no_chain
from framepath.native import call
from framepath.results.game import MAX_FRAMES_IN_FLIGHT

__all__ = ["list_adapters", "open_backend"]

CAUSES = {
    vk.VK_ERROR_DEVICE_LOST: "The GPU was lost: its driver reset it or crashed. Undo any overclock.",
    vk.VK_ERROR_OUT_OF_DATE_KHR: (
        "The swap chain kept going out of date: the window or the display changes. Leave both alone in a run."
    ),
    vk.VK_ERROR_SURFACE_LOST_KHR: "The window's surface was lost: it was closed, or the compositor ended.",
}


class VulkanBackend:
    name: Literal["d3d12", "vulkan", "none"] = "vulkan"
    offered_modes: tuple[PresentMode, ...] = ()
    frames_in_flight = 1
    present_mode: PresentMode = "fifo"

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.profile = profile_of(adapter)
        self.device = Device(physical_devices()[adapter.number])
        self.clock, self.has_present_timing = self.device.clock, self.device.has_present_timing
        self.renderer = Renderer(self.device, self.profile)
        self.instances = self.renderer.instances
        suffix = self.device.calibration_suffix
        calibrate = self.device.function_address(f"vkGetCalibratedTimestamps{suffix}") if suffix else 0
        api = Api._make(map(self.device.function_address, Api._fields))
        api = api._replace(vkGetCalibratedTimestampsKHR=calibrate)
        self.commands = VulkanCommands(api, self.renderer.objects, no_chain(), np.zeros(3, np.int64))
        self.slots: list[tuple[Objects, Words]] = []

    def frame_slots(self) -> list[tuple[Commands, Words]]:
        self.slots = self.slots or [self.renderer.new_slot() for _ in range(MAX_FRAMES_IN_FLIGHT)]
        return [(self.commands._replace(objects=objects), instances) for objects, instances in self.slots]

    def attach(self, surface: Surface, present_mode: str) -> PresentMode:
        try:
            self.presenter = Presenter(self.renderer, surface, present_mode)
            self.commands = self.commands._replace(chain=self.presenter.new_chain(self.frames_in_flight))
        except vk.VkError as error:
            raise NoWindowError(f"The driver refused a swap chain ({type(error).__name__}).") from error
        self.offered_modes, self.present_mode = tuple(self.presenter.offered), self.presenter.mode
        return self.present_mode

    def rebuild_chain(self) -> None:
        self.presenter.mode = self.present_mode
        try:
            self.commands = self.commands._replace(chain=self.presenter.new_chain(self.frames_in_flight))
        except vk.VkError as error:
            raise FramepathError(
                f"The display changed, and the driver refused a new swap chain ({type(error).__name__}). "
                "Leave the display alone during a run."
            ) from error
        # A frame whose Present failed has left its fence set.
        for objects in self.commands.objects, *(objects for objects, _ in self.slots):
            call(self.commands.api.vkResetFences, objects.device, 1, objects.fences)

    def use_present_timing(self) -> bool:
        if self.presenter.has_timing():
            self.presenter.timed = True
            self.rebuild_chain()
        return bool(self.commands.chain.timing.get_past)

    def use_present_wait(self) -> bool:
        if self.commands.api.vkWaitForPresentKHR:
            self.presenter.waits_for_display = True
            self.rebuild_chain()
        return self.presenter.waits_for_display

    def explain(self, status: int) -> str:
        name = vk.exception_codes[status].__name__ if status in vk.exception_codes else status
        return f"{CAUSES.get(status, 'A Vulkan call failed. Update the driver.')} ({name})"

    def read_picture(self) -> Picture:
        return self.renderer.read_picture()

    def close(self) -> None:
        self.device.close()


def open_backend(adapter: Adapter) -> VulkanBackend:
    try:
        return VulkanBackend(adapter)
    except vk.VkError as error:
        raise NoGpuError(
            f"Vulkan could not start on {adapter.name} ({type(error).__name__}). Update its driver."
        ) from error
