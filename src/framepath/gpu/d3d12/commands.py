"""D3D12's part of a frame, as the compiled loop calls it."""

from typing import NamedTuple

from win32more.Windows.Win32.Foundation import E_HANDLE, WAIT_OBJECT_0
from win32more.Windows.Win32.Graphics import Direct3D as d3d
from win32more.Windows.Win32.Graphics import Direct3D12 as d3d12
from win32more.Windows.Win32.Graphics import Dxgi as dxgi
from win32more.Windows.Win32.System.Threading import INFINITE

from framepath.gpu.d3d12.com import invoke, method_address, slot
from framepath.gpu.d3d12.pipelines import CONSTANTS, IMAGES
from framepath.gpu.protocol import OK, Row, Rows, copy_turns
from framepath.gpu.scene import CONSTANT_WORDS, QUAD_VERTICES, Words
from framepath.host.protocol import Host
from framepath.native import Word, call, call_for_pointer, compiled_methods, inlined, load_acquire
from framepath.results.game import MAX_FRAMES_IN_FLIGHT
from framepath.results.marks import Ints

TIMESTAMP = d3d12.D3D12_QUERY_TYPE_TIMESTAMP
TICK_BYTES = 8
FENCE_OF_REMOVED_DEVICE = -1  # UINT64_MAX
# Two for the frame, and then two for each turn of the copy.
FIRST_COPY_QUERY = 2
QUERIES = FIRST_COPY_QUERY + 2 * copy_turns(MAX_FRAMES_IN_FLIGHT)

_LIST, _QUEUE = d3d12.ID3D12GraphicsCommandList, d3d12.ID3D12CommandQueue
RESET_ALLOCATOR = slot(d3d12.ID3D12CommandAllocator.Reset)
RESET = slot(_LIST.Reset)
CLOSE = slot(_LIST.Close)
END_QUERY = slot(_LIST.EndQuery)
RESOLVE_QUERY_DATA = slot(_LIST.ResolveQueryData)
RESOURCE_BARRIER = slot(_LIST.ResourceBarrier)
SET_DESCRIPTOR_HEAPS = slot(_LIST.SetDescriptorHeaps)
SET_PIPELINE_STATE = slot(_LIST.SetPipelineState)
CLEAR_RENDER_TARGET_VIEW = slot(_LIST.ClearRenderTargetView)
OM_SET_RENDER_TARGETS = slot(_LIST.OMSetRenderTargets)
RS_SET_VIEWPORTS = slot(_LIST.RSSetViewports)
RS_SET_SCISSOR_RECTS = slot(_LIST.RSSetScissorRects)
IA_SET_PRIMITIVE_TOPOLOGY = slot(_LIST.IASetPrimitiveTopology)
IA_SET_VERTEX_BUFFERS = slot(_LIST.IASetVertexBuffers)
SET_GRAPHICS_ROOT_SIGNATURE = slot(_LIST.SetGraphicsRootSignature)
SET_GRAPHICS_ROOT_CONSTANTS = slot(_LIST.SetGraphicsRoot32BitConstants)
DRAW_INSTANCED = slot(_LIST.DrawInstanced)
SET_COMPUTE_ROOT_SIGNATURE = slot(_LIST.SetComputeRootSignature)
SET_COMPUTE_ROOT_CONSTANTS = slot(_LIST.SetComputeRoot32BitConstants)
SET_COMPUTE_ROOT_DESCRIPTOR_TABLE = slot(_LIST.SetComputeRootDescriptorTable)
DISPATCH = slot(_LIST.Dispatch)
EXECUTE_COMMAND_LISTS = slot(_QUEUE.ExecuteCommandLists)
SIGNAL = slot(_QUEUE.Signal)
GET_CLOCK_CALIBRATION = slot(_QUEUE.GetClockCalibration)
GET_COMPLETED_VALUE = slot(d3d12.ID3D12Fence.GetCompletedValue)
SET_EVENT_ON_COMPLETION = slot(d3d12.ID3D12Fence.SetEventOnCompletion)
MAP = slot(d3d12.ID3D12Resource.Map)
UNMAP = slot(d3d12.ID3D12Resource.Unmap)
PRESENT = slot(dxgi.IDXGISwapChain3.Present)
GET_CURRENT_BACK_BUFFER_INDEX = slot(dxgi.IDXGISwapChain3.GetCurrentBackBufferIndex)


class Objects(NamedTuple):
    """Interfaces, counts and descriptor handles; and from `command_lists` on, addresses."""

    queue: int
    allocator: int
    command_list: int
    fence: int
    query_heap: int
    ticks_buffer: int
    raster_root: int
    raster_state: int
    post_root: int
    post_state: int
    drawn_particles: int
    groups_across: int
    groups_down: int
    target_view: int
    forward_images: int
    backward_images: int
    command_lists: int
    descriptor_heaps: int
    target_views: int
    black: int
    viewport: int
    scissor: int
    vertex_buffer_view: int
    no_bytes: int
    before_raster: int
    after_raster: int
    before_forward: int
    before_backward: int
    after_post: int


class Chain(NamedTuple):
    """A swap chain. A headless run has one of zeros, so that both use the same compiled code."""

    handle: int
    waitable: int
    sync_interval: int
    present_flags: int
    ticks_buffer: int
    copy_lists: Ints
    """Recorded command lists: a row a back buffer, a column a turn."""
    back_buffer: Word
    copies: Word


@inlined
def _failure(hresult: int) -> int:
    """A positive HRESULT, such as DXGI_STATUS_OCCLUDED, is a success."""
    return min(hresult, OK)


@inlined
def _wait(wait_for_single_object: int, handle: int) -> int:
    return OK if call(wait_for_single_object, handle, INFINITE) == WAIT_OBJECT_0 else int(E_HANDLE)


@inlined
def _read_two_ticks(objects: Objects, buffer: int, first: int, answer: Ints) -> int:
    # Where the CPU's cache doesn't follow the GPU's writes, Map is what refreshes it.
    status = _failure(invoke(buffer, MAP, 0, 0, answer.ctypes.data))
    if status == OK:
        ticks = answer[0] + first * TICK_BYTES
        answer[0], answer[1] = load_acquire(ticks), load_acquire(ticks + TICK_BYTES)
        invoke(buffer, UNMAP, 0, objects.no_bytes)
    return status


@inlined
def _record_passes(objects: Objects, passes: Words) -> None:
    commands = objects.command_list
    invoke(commands, RESOURCE_BARRIER, 1, objects.before_raster)
    invoke(commands, CLEAR_RENDER_TARGET_VIEW, objects.target_view, objects.black, 0, 0)
    invoke(commands, OM_SET_RENDER_TARGETS, 1, objects.target_views, 0, 0)
    invoke(commands, RS_SET_VIEWPORTS, 1, objects.viewport)
    invoke(commands, RS_SET_SCISSOR_RECTS, 1, objects.scissor)
    invoke(commands, SET_GRAPHICS_ROOT_SIGNATURE, objects.raster_root)
    invoke(commands, SET_GRAPHICS_ROOT_CONSTANTS, CONSTANTS, CONSTANT_WORDS, passes.ctypes.data, 0)
    invoke(commands, IA_SET_PRIMITIVE_TOPOLOGY, d3d.D3D_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP)
    invoke(commands, IA_SET_VERTEX_BUFFERS, 0, 1, objects.vertex_buffer_view)
    invoke(commands, DRAW_INSTANCED, QUAD_VERTICES, objects.drawn_particles, 0, 0)

    invoke(commands, SET_PIPELINE_STATE, objects.post_state)
    invoke(commands, SET_COMPUTE_ROOT_SIGNATURE, objects.post_root)
    for index in range(len(passes)):
        if index % 2:
            barriers, images = objects.before_backward, objects.backward_images
        else:
            barriers, images = (
                objects.before_forward if index else objects.after_raster,
                objects.forward_images,
            )
        invoke(commands, RESOURCE_BARRIER, 2, barriers)
        invoke(commands, SET_COMPUTE_ROOT_DESCRIPTOR_TABLE, IMAGES, images)
        invoke(commands, SET_COMPUTE_ROOT_CONSTANTS, CONSTANTS, CONSTANT_WORDS, passes[index].ctypes.data, 0)
        invoke(commands, DISPATCH, objects.groups_across, objects.groups_down, 1)
    invoke(commands, RESOURCE_BARRIER, 1, objects.after_post)


@compiled_methods
class D3D12Commands(NamedTuple):
    objects: Objects
    chain: Chain
    fence_value: Word
    fence_event: int
    WaitForSingleObject: int
    answer: Ints
    """Two words for the driver to write into."""

    def record(self, passes: Words) -> int:
        objects, commands = self.objects, self.objects.command_list
        # The loop has seen this slot's last fence, so the GPU has finished with its allocator.
        status = _failure(invoke(objects.allocator, RESET_ALLOCATOR))
        if status == OK:
            status = _failure(invoke(commands, RESET, objects.allocator, objects.raster_state))
        if status != OK:
            return status
        invoke(commands, SET_DESCRIPTOR_HEAPS, 1, objects.descriptor_heaps)
        invoke(commands, END_QUERY, objects.query_heap, TIMESTAMP, 0)
        if len(passes):
            _record_passes(objects, passes)
        invoke(commands, END_QUERY, objects.query_heap, TIMESTAMP, 1)
        invoke(commands, RESOLVE_QUERY_DATA, objects.query_heap, TIMESTAMP, 0, 2, objects.ticks_buffer, 0)
        return _failure(invoke(commands, CLOSE))

    def submit(self) -> int:
        objects, value = self.objects, self.fence_value.load() + 1
        self.fence_value.store(value)
        invoke(objects.queue, EXECUTE_COMMAND_LISTS, 1, objects.command_lists)
        return _failure(invoke(objects.queue, SIGNAL, objects.fence, value))

    def is_finished(self) -> bool:
        fence = self.objects.fence
        return call_for_pointer(method_address(fence, GET_COMPLETED_VALUE), fence) >= self.fence_value.load()

    def wait_for_fence(self) -> int:
        fence, event = self.objects.fence, self.fence_event
        status = _failure(invoke(fence, SET_EVENT_ON_COMPLETION, self.fence_value.load(), event))
        return _wait(self.WaitForSingleObject, event) if status == OK else status

    def read_timestamps(self, frame: Row) -> int:
        fence = self.objects.fence
        # Removal releases every wait, and leaves the last frame's ticks in the buffer.
        if call_for_pointer(method_address(fence, GET_COMPLETED_VALUE), fence) == FENCE_OF_REMOVED_DEVICE:
            return int(dxgi.DXGI_ERROR_DEVICE_REMOVED)
        status = _read_two_ticks(self.objects, self.objects.ticks_buffer, 0, self.answer)
        if status == OK:
            frame["gpu_begin_ticks"] = self.answer[0]
            frame["gpu_end_ticks"] = self.answer[1]
        return status

    def read_clock_pair(self, host: Host, pair: Row) -> bool:
        answer = self.answer
        answer[0] = answer[1] = 0
        before_ns = host.now_ns()
        status = invoke(self.objects.queue, GET_CLOCK_CALIBRATION, answer.ctypes.data, answer[1:].ctypes.data)
        after_ns = host.now_ns()
        cpu_ns = host.ticks_to_ns(answer[1])
        # Wine answers S_OK and two zeros.
        if status < 0 or answer[0] == 0 or not before_ns <= cpu_ns <= after_ns:
            return False
        pair["gpu_ticks"] = answer[0]
        pair["cpu_ns"] = cpu_ns
        # The two readings are only "nearly" simultaneous: the GPU's may lie anywhere within the call.
        pair["deviation_ns"] = max(cpu_ns - before_ns, after_ns - cpu_ns) + host.ticks_to_ns(1)
        return True

    def copy_to_window(self) -> int:
        # Submitting a list that is still running removes the device. This frame's fence hasn't been seen, so
        # the last frame's copy may be; and a Present that shows nothing may keep the same back buffer.
        chain, copies = self.chain, self.chain.copies.load()
        lists = chain.copy_lists[chain.back_buffer.load()]
        chain.copies.store(copies + 1)
        invoke(self.objects.queue, EXECUTE_COMMAND_LISTS, 1, lists[copies % len(lists) :].ctypes.data)
        return OK

    def present(self, number: int) -> int:
        chain = self.chain
        return _failure(invoke(chain.handle, PRESENT, chain.sync_interval, chain.present_flags))

    def read_last_copy(self, frame: Row, later_frames: int) -> int:
        chain, copy = self.chain, self.chain.copies.load() - later_frames - 2
        if copy < 0:
            return OK
        # This frame's fence has been seen, so all that was submitted before it is done.
        first = FIRST_COPY_QUERY + 2 * (copy % chain.copy_lists.shape[1])
        status = _read_two_ticks(self.objects, chain.ticks_buffer, first, self.answer)
        if status == OK:
            frame["copy_begin_ticks"] = self.answer[0]
            frame["copy_end_ticks"] = self.answer[1]
        return status

    def read_screen_times(self, host: Host, frames: Rows, first_number: int) -> None:
        pass

    def wait_for_display(self) -> bool:
        return False

    def wait_for_slot(self) -> int:
        chain = self.chain
        status = _wait(self.WaitForSingleObject, chain.waitable)
        chain.back_buffer.store(invoke(chain.handle, GET_CURRENT_BACK_BUFFER_INDEX))
        return status
