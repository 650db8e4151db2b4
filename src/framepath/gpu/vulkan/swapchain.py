"""A Vulkan swap chain, with recorded copies of the picture for each of its images."""

from functools import cached_property
from typing import Any

import numpy as np
import vulkan as vk
from vulkan import ffi

from framepath.actions import Measure
from framepath.errors import FramepathError
from framepath.gpu.protocol import NoWindowError, PresentMode, Surface, copy_turns
from framepath.gpu.scene import picture_area
from framepath.gpu.vulkan import timing
from framepath.gpu.vulkan.adapters import instance, instance_function
from framepath.gpu.vulkan.commands import RESULT_FLAGS, TICK_BYTES, TIMESTAMP_STAGE, TRANSFER_STAGE, Chain
from framepath.gpu.vulkan.device import IMAGE_LAYER, WHOLE_IMAGE, Device, image_barrier, raw
from framepath.gpu.vulkan.renderer import COPIED_FROM, GENERAL, POSTED, UNUSED, Renderer, show_to_host
from framepath.native import new_word
from framepath.results.game import MAX_FRAMES_IN_FLIGHT

# In order of preference.
PRESENT_MODES: dict[PresentMode, int] = {
    "immediate": vk.VK_PRESENT_MODE_IMMEDIATE_KHR,
    "mailbox": vk.VK_PRESENT_MODE_MAILBOX_KHR,
    "fifo": vk.VK_PRESENT_MODE_FIFO_KHR,
}
PLAIN_FORMATS = (vk.VK_FORMAT_B8G8R8A8_UNORM, vk.VK_FORMAT_R8G8B8A8_UNORM)
SIZED_BY_SWAP_CHAIN = 0xFFFFFFFF
PRESENTED = (TRANSFER_STAGE, 0, vk.VK_IMAGE_LAYOUT_PRESENT_SRC_KHR)
COPIED_TO = (TRANSFER_STAGE, vk.VK_ACCESS_TRANSFER_WRITE_BIT, vk.VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL)
PRESENTABLE = (vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, vk.VK_IMAGE_LAYOUT_PRESENT_SRC_KHR)
BLACK = [0.0, 0.0, 0.0, 1.0]


def no_chain() -> Chain:
    return Chain(
        handle=0,
        free_fence=0,
        free_fences=0,
        query_pool=0,
        ticks=0,
        copy_infos=np.zeros((0, 2, 0), np.int64),
        present_infos=np.zeros(0, np.int64),
        cleared=np.zeros(0, np.int64),
        image_index=new_word(),
        copies=new_word(),
        present_id=new_word(),
        waits_for_display=False,
        timing=timing.no_timing(),
    )


def choose_present_mode(offered: list[PresentMode], choice: str) -> PresentMode:
    if choice == "auto":
        return offered[0]
    if choice not in offered:
        raise FramepathError(
            f"This display has no present mode {choice}, only {' and '.join(offered)}.",
            Measure({"present_mode": offered[0]}),
        )
    return choice


class Presenter:
    """A window's surface, and the swap chain that it has at the moment."""

    def __init__(self, renderer: Renderer, window: Surface, choice: str) -> None:
        self.renderer, self.window = renderer, window
        self.device = device = renderer.device
        self.surface = _create_surface(device, window)
        codes = instance_function("vkGetPhysicalDeviceSurfacePresentModesKHR")(device.physical, self.surface)
        self.offered = [name for name, code in PRESENT_MODES.items() if code in codes]
        self.mode = choose_present_mode(self.offered, choice)
        self.swapchain: Any = None
        self.timed = self.waits_for_display = False
        device.teardown.callback(self._replace_swapchain, None)

    def has_timing(self) -> bool:
        return self.device.has_present_timing and timing.surface_has_timing(
            self.device.physical, self.surface
        )

    def new_chain(self, frames_in_flight: int) -> Chain:
        """In place of the last. That one's small objects stay until the device closes."""
        device, turns = self.device, copy_turns(frames_in_flight)
        vk.vkDeviceWaitIdle(device.handle)
        extent = self._create_swapchain(frames_in_flight)
        images = self._function("vkGetSwapchainImagesKHR")(device.handle, self.swapchain)
        free_fence = device.create("Fence")
        queries = device.create("QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=2 * turns)
        buffer, ticks = None, 0
        if frames_in_flight > 1:
            buffer, ticks = self._ticks_buffer[0], self._ticks_buffer[1].ctypes.data
        chain, extension = self._with_present_id(no_chain()._replace(handle=raw(self.swapchain)))
        copy_infos = np.zeros((len(images), 2, turns), np.int64)
        present_infos = np.zeros(len(images), np.int64)
        for index, image in enumerate(images):
            # One for each image: only acquiring it again shows that its last present is done with it.
            copied = device.create("Semaphore")
            for cleared, turn in np.ndindex(2, turns):
                commands = self._record_copy(image, extent, queries, buffer, turn, cleared=bool(cleared))
                copy_info = vk.VkSubmitInfo(pCommandBuffers=[commands], pSignalSemaphores=[copied])
                copy_infos[index, cleared, turn] = device.pin(copy_info)
            present_info = vk.VkPresentInfoKHR(
                pNext=extension, pWaitSemaphores=[copied], pSwapchains=[self.swapchain], pImageIndices=[index]
            )
            present_infos[index] = device.pin(present_info)
        return chain._replace(
            free_fence=raw(free_fence),
            free_fences=device.pin([free_fence]),
            query_pool=raw(queries),
            ticks=ticks,
            copy_infos=copy_infos,
            present_infos=present_infos,
            cleared=np.zeros(len(images), np.int64),
            waits_for_display=self.waits_for_display,
        )

    @cached_property
    def _ticks_buffer(self) -> tuple[Any, Any]:
        """One for all swap chains, since a driver allows only so many allocations."""
        size = 2 * copy_turns(MAX_FRAMES_IN_FLIGHT) * TICK_BYTES
        return self.device.mapped_buffer(size, vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT)

    def _with_present_id(self, chain: Chain) -> tuple[Chain, Any]:
        """Gives the pNext of each Present too."""
        device, id_address = self.device, chain.present_id.cell.ctypes.data
        if self.timed and (
            started := timing.start_timing(
                device.function_address,
                raw(device.handle),
                chain.handle,
                id_address,
                replaces_frames=self.mode != "fifo",
            )
        ):
            device.pinned.append(started)
            return chain._replace(timing=started[0]), timing.as_next(started[1][0])
        if self.waits_for_display and device.has_present_wait:
            return chain, vk.VkPresentIdKHR(swapchainCount=1, pPresentIds=ffi.cast("uint64_t*", id_address))
        return chain, None

    def _function(self, name: str) -> Any:
        return vk.vkGetDeviceProcAddr(self.device.handle, name)

    def _replace_swapchain(self, swapchain: Any) -> None:
        if self.swapchain:
            self._function("vkDestroySwapchainKHR")(self.device.handle, self.swapchain, None)
        self.swapchain = swapchain

    def _create_swapchain(self, frames_in_flight: int) -> Any:
        """Gives its extent."""
        device, surface = self.device, self.surface
        limits = instance_function("vkGetPhysicalDeviceSurfaceCapabilitiesKHR")(device.physical, surface)
        formats = instance_function("vkGetPhysicalDeviceSurfaceFormatsKHR")(device.physical, surface)
        plain = next((offer for offer in formats if offer.format in PLAIN_FORMATS), None)
        if plain is None or not limits.supportedUsageFlags & vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT:
            raise NoWindowError("This display offers no 8-bit format that a picture can be copied to.")
        extent = vk.VkExtent2D(limits.currentExtent.width, limits.currentExtent.height)
        if extent.width == SIZED_BY_SWAP_CHAIN:
            extent = vk.VkExtent2D(self.window.width, self.window.height)
        # One is on the screen, and mailbox needs a spare one to replace.
        count = max(limits.minImageCount, frames_in_flight + (2 if self.mode == "mailbox" else 1))
        info = vk.VkSwapchainCreateInfoKHR(
            flags=timing.SWAP_CHAIN_FLAGS if self.timed else 0,
            surface=surface,
            minImageCount=min(count, limits.maxImageCount or count),
            imageFormat=plain.format,
            imageColorSpace=plain.colorSpace,
            imageExtent=extent,
            imageArrayLayers=1,
            imageUsage=vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT | vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
            preTransform=limits.currentTransform,
            # The lowest bit is OPAQUE, where that is offered.
            compositeAlpha=limits.supportedCompositeAlpha & -limits.supportedCompositeAlpha,
            presentMode=PRESENT_MODES[self.mode],
            clipped=vk.VK_TRUE,
            oldSwapchain=self.swapchain,
        )
        self._replace_swapchain(self._function("vkCreateSwapchainKHR")(device.handle, info, None))
        return extent

    def _record_copy(
        self, image: Any, extent: Any, queries: Any, buffer: Any, turn: int, *, cleared: bool
    ) -> Any:
        """An image keeps its contents, so only its first copy paints the border."""
        profile, picture = self.renderer.profile, self.renderer.picture
        area = picture_area(profile, extent.width, extent.height)
        region = vk.VkImageBlit(
            srcSubresource=IMAGE_LAYER,
            srcOffsets=[vk.VkOffset3D(), vk.VkOffset3D(profile.width, profile.height, 1)],
            dstSubresource=IMAGE_LAYER,
            dstOffsets=[vk.VkOffset3D(area.left, area.top, 0), vk.VkOffset3D(area.right, area.bottom, 1)],
        )
        with self.device.recording() as commands:
            vk.vkCmdResetQueryPool(commands, queries, 2 * turn, 2)
            vk.vkCmdWriteTimestamp(commands, TIMESTAMP_STAGE, queries, 2 * turn)
            image_barrier(commands, picture, POSTED, COPIED_FROM)
            if not cleared:
                image_barrier(commands, image, UNUSED, COPIED_TO)
                black = vk.VkClearColorValue(float32=BLACK)
                vk.vkCmdClearColorImage(commands, image, COPIED_TO[2], black, 1, [WHOLE_IMAGE])
            image_barrier(commands, image, PRESENTED if cleared else COPIED_TO, COPIED_TO)
            vk.vkCmdBlitImage(
                commands, picture, GENERAL, image, COPIED_TO[2], 1, [region], vk.VK_FILTER_NEAREST
            )
            image_barrier(commands, image, COPIED_TO, PRESENTABLE)
            vk.vkCmdWriteTimestamp(commands, TIMESTAMP_STAGE, queries, 2 * turn + 1)
            if buffer:
                offset = 2 * turn * TICK_BYTES
                vk.vkCmdCopyQueryPoolResults(
                    commands, queries, 2 * turn, 2, buffer, offset, TICK_BYTES, RESULT_FLAGS
                )
                show_to_host(commands)
        return commands


def _create_surface(device: Device, window: Surface) -> Any:
    pointer = ffi.new("VkSurfaceKHR*")
    if "VK_KHR_swapchain" in device.extensions and not window.create_vulkan_surface(instance(), pointer):
        surface = pointer[0]
        device.teardown.callback(instance_function("vkDestroySurfaceKHR"), instance(), surface, None)
        if instance_function("vkGetPhysicalDeviceSurfaceSupportKHR")(device.physical, device.family, surface):
            return surface
    raise NoWindowError("This adapter's driver can't present to this display. Choose another adapter.")
