"""A Vulkan device, which owns every object and every address that is made through it.

The bindings keep a structure's pointers alive only as long as that very Python object. A structure that is
copied into a list or another structure must therefore stay in a variable until the call returns. Nor does
a member keep its structure alive: `f().limits.x` reads freed memory.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import vulkan as vk
from numpy.typing import NDArray
from vulkan import ffi

from framepath.gpu.vulkan import timing
from framepath.gpu.vulkan.adapters import extensions_of, instance_function, queue_family
from framepath.results.records import GpuClock

CPU_TIME_DOMAIN = (
    vk.VK_TIME_DOMAIN_QUERY_PERFORMANCE_COUNTER_KHR
    if sys.platform == "win32"
    else vk.VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR
)
PRESENT_WAIT_EXTENSIONS = {"VK_KHR_swapchain", "VK_KHR_present_id", "VK_KHR_present_wait"}
MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
WHOLE_IMAGE = vk.VkImageSubresourceRange(aspectMask=vk.VK_IMAGE_ASPECT_COLOR_BIT, levelCount=1, layerCount=1)
IMAGE_LAYER = vk.VkImageSubresourceLayers(aspectMask=vk.VK_IMAGE_ASPECT_COLOR_BIT, layerCount=1)


def raw(handle: Any) -> int:
    return int(ffi.cast("intptr_t", handle))


def _calibration_suffix(physical: Any, offered: set[str]) -> str | None:
    for suffix in "EXT", "KHR":
        if f"VK_{suffix}_calibrated_timestamps" in offered:
            domains = instance_function(f"vkGetPhysicalDeviceCalibrateableTimeDomains{suffix}")(physical)
            return suffix if {vk.VK_TIME_DOMAIN_DEVICE_KHR, CPU_TIME_DOMAIN} <= set(domains) else None
    return None


class Device:
    def __init__(self, physical: Any) -> None:
        self.physical = physical
        self.teardown = ExitStack()
        self.pinned: list[Any] = []
        family = queue_family(physical)
        assert family, "physical_devices() offers no other"
        self.family = family[0]
        properties = vk.vkGetPhysicalDeviceProperties(physical)
        self.clock = GpuClock(period_ns=properties.limits.timestampPeriod, valid_bits=family[1])

        offered = extensions_of(physical)
        self.extensions = offered & {"VK_KHR_swapchain"}
        self.calibration_suffix = _calibration_suffix(physical, offered)
        if self.calibration_suffix:
            self.extensions.add(f"VK_{self.calibration_suffix}_calibrated_timestamps")
        present_id = vk.VkPhysicalDevicePresentIdFeaturesKHR()
        present_wait = vk.VkPhysicalDevicePresentWaitFeaturesKHR(pNext=present_id)
        if offered >= PRESENT_WAIT_EXTENSIONS:
            vk.vkGetPhysicalDeviceFeatures2(physical, vk.VkPhysicalDeviceFeatures2(pNext=present_wait))
        self.has_present_wait = bool(present_id.presentId and present_wait.presentWait)
        if self.has_present_wait:
            self.extensions |= PRESENT_WAIT_EXTENSIONS
        features = ffi.addressof(present_wait) if self.has_present_wait else ffi.NULL
        timing_features = timing.timing_features(physical)
        self.has_present_timing = bool(timing_features)
        if timing_features:
            self.extensions |= timing.EXTENSIONS
            timing_features[-1]["pNext"] = raw(features)
            features = timing.as_next(timing_features[0])

        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self.family, pQueuePriorities=[1.0])
        info = vk.VkDeviceCreateInfo(
            pNext=features,
            pQueueCreateInfos=[queue],
            ppEnabledExtensionNames=sorted(self.extensions),
        )
        self.handle = vk.vkCreateDevice(physical, info, None)
        self.teardown.callback(vk.vkDestroyDevice, self.handle, None)
        self.queue = vk.vkGetDeviceQueue(self.handle, self.family, 0)
        self.command_pool = self.create(
            "CommandPool",
            flags=vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
            queueFamilyIndex=self.family,
        )

    def close(self) -> None:
        vk.vkDeviceWaitIdle(self.handle)
        self.teardown.close()

    def own(self, handle: Any, destroy: Callable[..., Any]) -> Any:
        self.teardown.callback(destroy, self.handle, handle, None)
        return handle

    def create(self, kind: str, **fields: Any) -> Any:
        """vkCreate<kind>, from the fields of Vk<kind>CreateInfo."""
        info = getattr(vk, f"Vk{kind}CreateInfo")(**fields)
        handle = getattr(vk, f"vkCreate{kind}")(self.handle, info, None)
        return self.own(handle, getattr(vk, f"vkDestroy{kind}"))

    def pin(self, value: Any) -> int:
        """The address of a structure, or of an array of handles, for as long as the device lives."""
        if isinstance(value, list):
            value = ffi.new("int64_t[]", [raw(item) for item in value])
        self.pinned.append(value)
        return raw(ffi.addressof(value))

    def function_address(self, name: str) -> int:
        """Straight into the driver, past the loader's dispatch; 0 where its extension is absent."""
        return raw(vk.lib.vkGetDeviceProcAddr(self.handle, name.encode()))

    def _allocate(self, needs: Any, flags: int) -> Any:
        memory = vk.vkGetPhysicalDeviceMemoryProperties(self.physical)
        index = next(
            index
            for index in range(memory.memoryTypeCount)
            if needs.memoryTypeBits >> index & 1 and memory.memoryTypes[index].propertyFlags & flags == flags
        )
        info = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=index)
        return self.own(vk.vkAllocateMemory(self.handle, info, None), vk.vkFreeMemory)

    def mapped_buffer(self, size: int, usage: int) -> tuple[Any, NDArray[np.uint8]]:
        buffer = self.create("Buffer", size=size, usage=usage)
        memory = self._allocate(vk.vkGetBufferMemoryRequirements(self.handle, buffer), MAPPABLE)
        vk.vkBindBufferMemory(self.handle, buffer, memory, 0)
        return buffer, np.frombuffer(vk.vkMapMemory(self.handle, memory, 0, size, 0), np.uint8)

    def image(self, width: int, height: int, image_format: int, usage: int) -> tuple[Any, Any]:
        """An image in the GPU's memory, and its view."""
        image = self.create(
            "Image",
            imageType=vk.VK_IMAGE_TYPE_2D,
            format=image_format,
            extent=vk.VkExtent3D(width, height, 1),
            mipLevels=1,
            arrayLayers=1,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            usage=usage,
        )
        needs = vk.vkGetImageMemoryRequirements(self.handle, image)
        memory = self._allocate(needs, vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
        vk.vkBindImageMemory(self.handle, image, memory, 0)
        view = self.create(
            "ImageView",
            image=image,
            viewType=vk.VK_IMAGE_VIEW_TYPE_2D,
            format=image_format,
            subresourceRange=WHOLE_IMAGE,
        )
        return image, view

    def command_buffer(self) -> Any:
        info = vk.VkCommandBufferAllocateInfo(commandPool=self.command_pool, commandBufferCount=1)
        return vk.vkAllocateCommandBuffers(self.handle, info)[0]

    @contextmanager
    def recording(self) -> Iterator[Any]:
        commands = self.command_buffer()
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        yield commands
        vk.vkEndCommandBuffer(commands)

    def run_and_wait(self, commands: Any) -> None:
        submit = vk.VkSubmitInfo(pCommandBuffers=[commands])
        vk.vkQueueSubmit(self.queue, 1, [submit], vk.VK_NULL_HANDLE)
        vk.vkQueueWaitIdle(self.queue)


def image_barrier(
    commands: Any, image: Any, before: tuple[int, int, int], after: tuple[int, int, int]
) -> None:
    """`before` and `after` are each a pipeline stage, an access mask and a layout."""
    barrier = vk.VkImageMemoryBarrier(
        srcAccessMask=before[1],
        dstAccessMask=after[1],
        oldLayout=before[2],
        newLayout=after[2],
        srcQueueFamilyIndex=vk.VK_QUEUE_FAMILY_IGNORED,
        dstQueueFamilyIndex=vk.VK_QUEUE_FAMILY_IGNORED,
        image=image,
        subresourceRange=WHOLE_IMAGE,
    )
    vk.vkCmdPipelineBarrier(commands, before[0], after[0], 0, 0, None, 0, None, 1, [barrier])
