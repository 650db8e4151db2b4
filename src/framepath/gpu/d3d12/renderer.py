"""The workload's images and descriptors on D3D12."""

import ctypes
from typing import Any

import numpy as np
from win32more.Windows.Win32.Foundation import RECT
from win32more.Windows.Win32.Graphics import Direct3D12 as d3d12

from framepath.gpu.d3d12.com import check, returned_handle
from framepath.gpu.d3d12.commands import QUERIES, TICK_BYTES, Objects
from framepath.gpu.d3d12.device import FORMAT, NO_BYTES, READABLE, Device, mapped, transition
from framepath.gpu.d3d12.pipelines import post_pipeline, raster_pipeline
from framepath.gpu.scene import (
    GROUP_SIZE,
    INSTANCE_BYTES,
    INSTANCE_WORDS,
    PARTICLES,
    Area,
    Picture,
    Profile,
    Words,
)
from framepath.native import signed

DRAWN_TO = d3d12.D3D12_RESOURCE_STATE_RENDER_TARGET
WRITABLE = d3d12.D3D12_RESOURCE_STATE_UNORDERED_ACCESS
COPIED_FROM = d3d12.D3D12_RESOURCE_STATE_COPY_SOURCE
SHADER_VIEWS = d3d12.D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV
CHANNELS = 4


class Renderer:
    """The particles are drawn into `picture`; the post passes go to a second image and back, twice."""

    def __init__(self, device: Device, profile: Profile) -> None:
        self.device, self.profile = device, profile
        self.picture = picture = device.image(profile.width, profile.height, drawn_to=True)
        between = device.image(profile.width, profile.height, drawn_to=False)

        self.heap, (forward, backward) = self._post_images((picture, between), (between, picture))
        self.picture_first = d3d12.D3D12_GPU_DESCRIPTOR_HANDLE(forward)
        raster, post = raster_pipeline(device), post_pipeline(device)
        target_view = device.target_view(picture)
        self.query_heap, self.ticks_buffer = self._queries()
        own, self.instances = self._objects_of_a_frame(device.fence, self.query_heap, self.ticks_buffer)

        def handing_over(written: Any, state: int, following: Any) -> int:
            return device.pin(transition(written, state, READABLE), transition(following, READABLE, WRITABLE))

        self.objects = Objects(
            queue=device.queue.value,
            raster_root=raster.root_signature.value,
            raster_state=raster.state.value,
            post_root=post.root_signature.value,
            post_state=post.state.value,
            drawn_particles=profile.drawn_particles,
            groups_across=profile.width // GROUP_SIZE,
            groups_down=profile.height // GROUP_SIZE,
            target_view=signed(target_view.ptr),
            forward_images=signed(forward),
            backward_images=signed(backward),
            descriptor_heaps=device.pin(self.heap),
            target_views=device.pin(target_view),
            black=device.pin((ctypes.c_float * CHANNELS)()),
            viewport=device.pin(viewport(Area(0, 0, profile.width, profile.height))),
            scissor=device.pin(RECT(right=profile.width, bottom=profile.height)),
            no_bytes=device.pin(NO_BYTES),
            before_raster=device.pin(transition(picture, READABLE, DRAWN_TO)),
            after_raster=handing_over(picture, DRAWN_TO, between),
            before_forward=handing_over(picture, WRITABLE, between),
            before_backward=handing_over(between, WRITABLE, picture),
            after_post=device.pin(transition(picture, WRITABLE, READABLE)),
            **own,
        )
        self.read_back, self.pixels = self._record_read_back()

    def new_slot(self) -> tuple[Objects, Words]:
        """For one more frame in flight."""
        fence = self.device.create("Fence", 0, d3d12.D3D12_FENCE_FLAG_NONE)
        own, instances = self._objects_of_a_frame(fence, *self._queries())
        return self.objects._replace(**own), instances

    def _queries(self) -> tuple[Any, Any]:
        """A heap, and the buffer that it is resolved to."""
        queries = d3d12.D3D12_QUERY_HEAP_DESC(Type=d3d12.D3D12_QUERY_HEAP_TYPE_TIMESTAMP, Count=QUERIES)
        heap = self.device.create("QueryHeap", queries)
        return heap, self.device.buffer(QUERIES * TICK_BYTES, d3d12.D3D12_HEAP_TYPE_READBACK)

    def _objects_of_a_frame(
        self, fence: Any, query_heap: Any, ticks_buffer: Any
    ) -> tuple[dict[str, int], Words]:
        device, size = self.device, PARTICLES * INSTANCE_BYTES
        vertices = device.buffer(size, d3d12.D3D12_HEAP_TYPE_UPLOAD)
        vertex_view = d3d12.D3D12_VERTEX_BUFFER_VIEW(vertices.GetGPUVirtualAddress(), size, INSTANCE_BYTES)
        allocator, commands = device.command_list()
        check(commands.Close(), "closing a command list")
        own = {
            "allocator": allocator.value,
            "command_list": commands.value,
            "fence": fence.value,
            "query_heap": query_heap.value,
            "ticks_buffer": ticks_buffer.value,
            "command_lists": device.pin(commands),
            "vertex_buffer_view": device.pin(vertex_view),
        }
        return own, mapped(vertices, size, reading=False).view(np.uint32).reshape(PARTICLES, INSTANCE_WORDS)

    def read_picture(self) -> Picture:
        width, height = self.profile.width, self.profile.height
        self.device.run_and_wait(self.read_back)
        picture = mapped(self.pixels, width * height * CHANNELS, reading=True).copy()
        self.pixels.Unmap(0, NO_BYTES)
        return picture.reshape(height, width, CHANNELS)

    def _record_read_back(self) -> tuple[Any, Any]:
        width, height = self.profile.width, self.profile.height
        row_bytes = width * CHANNELS
        assert row_bytes % d3d12.D3D12_TEXTURE_DATA_PITCH_ALIGNMENT == 0, "rows would need padding"
        buffer = self.device.buffer(row_bytes * height, d3d12.D3D12_HEAP_TYPE_READBACK)
        source = d3d12.D3D12_TEXTURE_COPY_LOCATION(
            self.picture, d3d12.D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX
        )
        target = d3d12.D3D12_TEXTURE_COPY_LOCATION(buffer, d3d12.D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT)
        target.PlacedFootprint.Footprint = d3d12.D3D12_SUBRESOURCE_FOOTPRINT(
            FORMAT, width, height, 1, row_bytes
        )
        with self.device.recording() as commands:
            commands.ResourceBarrier(1, transition(self.picture, READABLE, COPIED_FROM))
            commands.CopyTextureRegion(target, 0, 0, 0, source, None)
            commands.ResourceBarrier(1, transition(self.picture, COPIED_FROM, READABLE))
        return commands, buffer

    def _post_images(self, *directions: tuple[Any, Any]) -> tuple[Any, list[int]]:
        """A heap, and in it a table of a source and a target for each direction."""
        device, interface = self.device.handle, d3d12.ID3D12DescriptorHeap
        visible = d3d12.D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE
        shape = d3d12.D3D12_DESCRIPTOR_HEAP_DESC(SHADER_VIEWS, 2 * len(directions), visible)
        heap = self.device.create("DescriptorHeap", shape)
        step = device.GetDescriptorHandleIncrementSize(SHADER_VIEWS)
        on_cpu = returned_handle(heap, interface.GetCPUDescriptorHandleForHeapStart)
        on_gpu = returned_handle(heap, interface.GetGPUDescriptorHandleForHeapStart)
        tables = []
        for index, (source, target) in enumerate(directions):
            offset = 2 * index * step
            source_view = d3d12.D3D12_CPU_DESCRIPTOR_HANDLE(on_cpu + offset)
            target_view = d3d12.D3D12_CPU_DESCRIPTOR_HANDLE(on_cpu + offset + step)
            device.CreateShaderResourceView(source, None, source_view)
            device.CreateUnorderedAccessView(target, None, None, target_view)
            tables.append(on_gpu + offset)
        return heap, tables


def viewport(area: Area) -> Any:
    return d3d12.D3D12_VIEWPORT(area.left, area.top, area.right - area.left, area.bottom - area.top, 0, 1)
