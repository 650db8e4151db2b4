"""Vulkan's part of a frame, as the compiled loop calls it."""

from typing import NamedTuple

import vulkan as vk

from framepath.gpu.protocol import OK, Row, Rows
from framepath.gpu.scene import CONSTANT_WORDS, QUAD_VERTICES, Words
from framepath.gpu.vulkan.timing import Timing
from framepath.host.protocol import Host
from framepath.native import Word, call, compiled_methods, inlined, load_acquire
from framepath.results.marks import Ints

FOREVER_NS = -1  # UINT64_MAX
CONSTANT_STAGES = vk.VK_SHADER_STAGE_VERTEX_BIT | vk.VK_SHADER_STAGE_COMPUTE_BIT
CONSTANT_BYTES = 4 * CONSTANT_WORDS
TICK_BYTES = 8
FIRST_PRESENT_ID = 1
# As in D3D12, a timestamp waits for all the work before it.
TIMESTAMP_STAGE = vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
COMPUTE_STAGE = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
TRANSFER_STAGE, HOST_STAGE = vk.VK_PIPELINE_STAGE_TRANSFER_BIT, vk.VK_PIPELINE_STAGE_HOST_BIT
RESULT_FLAGS = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT


class Api(NamedTuple):
    """Function addresses. Those of an absent extension are 0."""

    vkBeginCommandBuffer: int
    vkCmdResetQueryPool: int
    vkCmdWriteTimestamp: int
    vkCmdCopyQueryPoolResults: int
    vkCmdBeginRenderPass: int
    vkCmdBindPipeline: int
    vkCmdBindVertexBuffers: int
    vkCmdPushConstants: int
    vkCmdDraw: int
    vkCmdEndRenderPass: int
    vkCmdBindDescriptorSets: int
    vkCmdDispatch: int
    vkCmdPipelineBarrier: int
    vkEndCommandBuffer: int
    vkQueueSubmit: int
    vkWaitForFences: int
    vkResetFences: int
    vkGetQueryPoolResults: int
    vkGetCalibratedTimestampsKHR: int
    vkAcquireNextImageKHR: int
    vkQueuePresentKHR: int
    vkWaitForPresentKHR: int


class Objects(NamedTuple):
    """Handles, and from `begin_info` on, addresses."""

    device: int
    queue: int
    command_buffer: int
    query_pool: int
    ticks_buffer: int
    """Where the GPU copies the queries to; 0 if the driver is asked for them. `ticks` is its memory."""
    fence: int
    layout: int
    raster_pipeline: int
    post_pipeline: int
    drawn_particles: int
    groups_across: int
    groups_down: int
    begin_info: int
    render_pass_info: int
    vertex_buffers: int
    vertex_offsets: int
    forward_set: int
    backward_set: int
    pass_barrier: int
    submit_info: int
    fences: int
    time_domains: int
    ticks: int
    host_barrier: int


class Chain(NamedTuple):
    """A swap chain. A headless run has one of zeros, so that both use the same compiled code."""

    handle: int
    free_fence: int
    free_fences: int
    query_pool: int
    ticks: int
    copy_infos: Ints
    """By image, by whether that has been cleared, and by turn."""
    present_infos: Ints
    cleared: Ints
    image_index: Word
    copies: Word
    present_id: Word
    waits_for_display: bool
    timing: Timing


@inlined
def _unless_suboptimal(status: int) -> int:
    """A suboptimal swap chain still presents. The window itself reports a change of size."""
    return OK if status == vk.VK_SUBOPTIMAL_KHR else status


@inlined
def _read_two_ticks(api: Api, device: int, pool: int, copied: int, first: int, answer: Ints) -> int:
    """Where frames queue, the ticks are read from a copy: asked for them, lavapipe waits until it is idle."""
    if copied:
        answer[0] = load_acquire(copied + first * TICK_BYTES)
        answer[1] = load_acquire(copied + (first + 1) * TICK_BYTES)
        return OK
    ticks = answer.ctypes.data
    return call(
        api.vkGetQueryPoolResults, device, pool, first, 2, 2 * TICK_BYTES, ticks, TICK_BYTES, RESULT_FLAGS
    )


@inlined
def _record_passes(api: Api, objects: Objects, passes: Words) -> None:
    commands, layout = objects.command_buffer, objects.layout
    call(api.vkCmdBeginRenderPass, commands, objects.render_pass_info, vk.VK_SUBPASS_CONTENTS_INLINE)
    call(api.vkCmdBindPipeline, commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, objects.raster_pipeline)
    call(api.vkCmdBindVertexBuffers, commands, 0, 1, objects.vertex_buffers, objects.vertex_offsets)
    call(api.vkCmdPushConstants, commands, layout, CONSTANT_STAGES, 0, CONSTANT_BYTES, passes.ctypes.data)
    call(api.vkCmdDraw, commands, QUAD_VERTICES, objects.drawn_particles, 0, 0)
    call(api.vkCmdEndRenderPass, commands)

    compute = vk.VK_PIPELINE_BIND_POINT_COMPUTE
    call(api.vkCmdBindPipeline, commands, compute, objects.post_pipeline)
    for index in range(len(passes)):
        if index:
            barrier = objects.pass_barrier
            call(api.vkCmdPipelineBarrier, commands, COMPUTE_STAGE, COMPUTE_STAGE, 0, 1, barrier, 0, 0, 0, 0)
        images = objects.backward_set if index % 2 else objects.forward_set
        constants = passes[index].ctypes.data
        call(api.vkCmdBindDescriptorSets, commands, compute, layout, 0, 1, images, 0, 0)
        call(api.vkCmdPushConstants, commands, layout, CONSTANT_STAGES, 0, CONSTANT_BYTES, constants)
        call(api.vkCmdDispatch, commands, objects.groups_across, objects.groups_down, 1)


@compiled_methods
class VulkanCommands(NamedTuple):
    api: Api
    objects: Objects
    chain: Chain
    answer: Ints
    """Three words for the driver to write into."""

    def record(self, passes: Words) -> int:
        api, commands, query_pool = self.api, self.objects.command_buffer, self.objects.query_pool
        status = call(api.vkBeginCommandBuffer, commands, self.objects.begin_info)
        if status != OK:
            return status
        call(api.vkCmdResetQueryPool, commands, query_pool, 0, 2)
        call(api.vkCmdWriteTimestamp, commands, TIMESTAMP_STAGE, query_pool, 0)
        if len(passes):
            _record_passes(api, self.objects, passes)
        call(api.vkCmdWriteTimestamp, commands, TIMESTAMP_STAGE, query_pool, 1)
        if self.objects.ticks_buffer:
            buffer, barrier = self.objects.ticks_buffer, self.objects.host_barrier
            call(
                api.vkCmdCopyQueryPoolResults, commands, query_pool, 0, 2, buffer, 0, TICK_BYTES, RESULT_FLAGS
            )
            call(api.vkCmdPipelineBarrier, commands, TRANSFER_STAGE, HOST_STAGE, 0, 1, barrier, 0, 0, 0, 0)
        return call(api.vkEndCommandBuffer, commands)

    def submit(self) -> int:
        objects = self.objects
        return call(self.api.vkQueueSubmit, objects.queue, 1, objects.submit_info, objects.fence)

    def is_finished(self) -> bool:
        objects = self.objects
        return call(self.api.vkWaitForFences, objects.device, 1, objects.fences, vk.VK_TRUE, 0) == OK

    def wait_for_fence(self) -> int:
        objects = self.objects
        return call(self.api.vkWaitForFences, objects.device, 1, objects.fences, vk.VK_TRUE, FOREVER_NS)

    def read_timestamps(self, frame: Row) -> int:
        api, device = self.api, self.objects.device
        status = _read_two_ticks(api, device, self.objects.query_pool, self.objects.ticks, 0, self.answer)
        if status != OK:
            return status
        frame["gpu_begin_ticks"] = self.answer[0]
        frame["gpu_end_ticks"] = self.answer[1]
        return call(api.vkResetFences, device, 1, self.objects.fences)

    def read_clock_pair(self, host: Host, pair: Row) -> bool:
        read, objects = self.api.vkGetCalibratedTimestampsKHR, self.objects
        ticks, deviation = self.answer.ctypes.data, self.answer[2:].ctypes.data
        if not read or call(read, objects.device, 2, objects.time_domains, ticks, deviation) != OK:
            return False
        pair["gpu_ticks"] = self.answer[0]
        pair["cpu_ns"] = host.ticks_to_ns(self.answer[1])
        pair["deviation_ns"] = self.answer[2]
        return True

    def copy_to_window(self) -> int:
        chain = self.chain
        image, copies = chain.image_index.load(), chain.copies.load()
        copy_info = chain.copy_infos[image, chain.cleared[image], copies % chain.copy_infos.shape[2]]
        chain.cleared[image] = 1
        chain.copies.store(copies + 1)
        return call(self.api.vkQueueSubmit, self.objects.queue, 1, copy_info, 0)

    def present(self, number: int) -> int:
        chain = self.chain
        chain.present_id.store(number + FIRST_PRESENT_ID)
        present_info = chain.present_infos[chain.image_index.load()]
        return _unless_suboptimal(call(self.api.vkQueuePresentKHR, self.objects.queue, present_info))

    def read_last_copy(self, frame: Row, later_frames: int) -> int:
        chain, copy = self.chain, self.chain.copies.load() - later_frames - 2
        if copy < 0:
            return OK
        # This frame's fence has been seen, so all that was submitted before it is done.
        first = 2 * (copy % chain.copy_infos.shape[2])
        status = _read_two_ticks(
            self.api, self.objects.device, chain.query_pool, chain.ticks, first, self.answer
        )
        if status == OK:
            frame["copy_begin_ticks"] = self.answer[0]
            frame["copy_end_ticks"] = self.answer[1]
        return status

    def read_screen_times(self, host: Host, frames: Rows, first_number: int) -> None:
        self.chain.timing.drain(host, frames, first_number + FIRST_PRESENT_ID)

    def wait_for_display(self) -> bool:
        # A swap chain belongs to one thread at a time, so the thread that presents also waits.
        chain, wait = self.chain, self.api.vkWaitForPresentKHR
        if not chain.waits_for_display:
            return False
        status = call(wait, self.objects.device, chain.handle, chain.present_id.load(), FOREVER_NS)
        return _unless_suboptimal(status) == OK

    def wait_for_slot(self) -> int:
        api, device, chain = self.api, self.objects.device, self.chain
        # A fence, and no semaphore: the display may hold up this thread, but never the GPU's queue.
        index = chain.image_index.cell.ctypes.data
        status = _unless_suboptimal(
            call(api.vkAcquireNextImageKHR, device, chain.handle, FOREVER_NS, 0, chain.free_fence, index)
        )
        if status == OK:
            status = call(api.vkWaitForFences, device, 1, chain.free_fences, vk.VK_TRUE, FOREVER_NS)
        if status == OK:
            status = call(api.vkResetFences, device, 1, chain.free_fences)
        return status
