"""The low-latency swap chain, with a recorded copy of the picture for each of its buffers."""

import ctypes
from typing import Any

import numpy as np
from win32more.Windows.Win32.Foundation import BOOL, E_HANDLE, RECT
from win32more.Windows.Win32.Graphics import Direct3D as d3d
from win32more.Windows.Win32.Graphics import Direct3D12 as d3d12
from win32more.Windows.Win32.Graphics import Dxgi as dxgi

from framepath.actions import Measure
from framepath.errors import FramepathError
from framepath.gpu.d3d12.adapters import factory
from framepath.gpu.d3d12.com import ComError, check, create
from framepath.gpu.d3d12.commands import FIRST_COPY_QUERY, TICK_BYTES, TIMESTAMP, Chain
from framepath.gpu.d3d12.device import FORMAT, ONE_SAMPLE, transition
from framepath.gpu.d3d12.pipelines import CONSTANTS, IMAGES, Pipeline, stretch_pipeline
from framepath.gpu.d3d12.renderer import DRAWN_TO, Renderer, viewport
from framepath.gpu.protocol import PresentMode, Surface, copy_turns
from framepath.gpu.scene import CONSTANT_WORDS, Area, pass_constants, picture_area
from framepath.native import new_word

# Without tearing, a present leaves the queue only at a refresh, even one that is replaced. So mailbox needs
# room for all the frames of one refresh: with a latency of 1, it is paced as FIFO is.
FRAME_LATENCY: dict[PresentMode, int] = {"immediate": 1, "mailbox": 4, "fifo": 1}
BUFFERS: dict[PresentMode, int] = {"immediate": 3, "mailbox": FRAME_LATENCY["mailbox"] + 1, "fifo": 2}
TRIANGLE_VERTICES = 3
PRESENTABLE = d3d12.D3D12_RESOURCE_STATE_PRESENT


def no_chain() -> Chain:
    return Chain(0, 0, 0, 0, 0, np.zeros((0, 0), np.int64), new_word(), new_word())


def allows_tearing() -> bool:
    allowed = BOOL()
    answer = ctypes.byref(allowed), ctypes.sizeof(allowed)
    hresult = factory().CheckFeatureSupport(dxgi.DXGI_FEATURE_PRESENT_ALLOW_TEARING, *answer)
    return bool(hresult >= 0 and allowed.value)


def offered_modes() -> tuple[PresentMode, ...]:
    return ("immediate", "mailbox", "fifo") if allows_tearing() else ("mailbox", "fifo")


def choose_present_mode(choice: str) -> PresentMode:
    if choice == "auto":
        return offered_modes()[0]
    if choice not in offered_modes():
        raise FramepathError(
            "This display or driver allows no tearing.", Measure({"present_mode": "mailbox"})
        )
    return choice


def create_chain(renderer: Renderer, window: Surface, mode: PresentMode, frames_in_flight: int) -> Chain:
    """Each frame in flight after the first adds a buffer, and one to the frame latency."""
    device, tearing = renderer.device, mode == "immediate"
    queued, turns = frames_in_flight - 1, copy_turns(frames_in_flight)
    flags = dxgi.DXGI_SWAP_CHAIN_FLAG_FRAME_LATENCY_WAITABLE_OBJECT
    shape = dxgi.DXGI_SWAP_CHAIN_DESC1(
        Width=window.width,
        Height=window.height,
        Format=FORMAT,
        SampleDesc=ONE_SAMPLE,
        BufferUsage=dxgi.DXGI_USAGE_RENDER_TARGET_OUTPUT,
        BufferCount=BUFFERS[mode] + queued,
        SwapEffect=dxgi.DXGI_SWAP_EFFECT_FLIP_DISCARD,
        Flags=flags | dxgi.DXGI_SWAP_CHAIN_FLAG_ALLOW_TEARING if tearing else flags,
    )
    first = device.own(dxgi.IDXGISwapChain1(own=True))
    hresult = factory().CreateSwapChainForHwnd(
        device.queue, window.hwnd(), shape, None, None, ctypes.byref(first)
    )
    check(hresult, "CreateSwapChainForHwnd")
    swap_chain = device.own(create(dxgi.IDXGISwapChain3, first.QueryInterface))
    # Alt+Enter would take exclusive full screen, where a tearing Present fails.
    check(factory().MakeWindowAssociation(window.hwnd(), dxgi.DXGI_MWA_NO_ALT_ENTER), "MakeWindowAssociation")
    check(swap_chain.SetMaximumFrameLatency(FRAME_LATENCY[mode] + queued), "SetMaximumFrameLatency")

    pipeline, copy_lists = stretch_pipeline(device), []
    area = picture_area(renderer.profile, window.width, window.height)
    for index in range(shape.BufferCount):
        buffer = device.own(create(d3d12.ID3D12Resource, swap_chain.GetBuffer, index))
        copies = [_record_copy(renderer, pipeline, buffer, area, turn) for turn in range(turns)]
        copy_lists.append([commands.value for commands in copies])
    if not (waitable := swap_chain.GetFrameLatencyWaitableObject()):
        raise ComError("GetFrameLatencyWaitableObject", E_HANDLE)
    return Chain(
        handle=swap_chain.value,
        waitable=waitable,
        sync_interval=1 if mode == "fifo" else 0,
        present_flags=dxgi.DXGI_PRESENT_ALLOW_TEARING if tearing else 0,
        ticks_buffer=renderer.ticks_buffer.value,
        copy_lists=np.array(copy_lists, np.int64),
        back_buffer=new_word(),
        copies=new_word(),
    )


def _record_copy(renderer: Renderer, pipeline: Pipeline, buffer: Any, area: Area, turn: int) -> Any:
    """The border is never drawn: Windows hands out a buffer black."""
    constants = pass_constants(renderer.profile, 1)
    queries, first = renderer.query_heap, FIRST_COPY_QUERY + 2 * turn
    with renderer.device.recording() as commands:
        commands.EndQuery(queries, TIMESTAMP, first)
        commands.ResourceBarrier(1, transition(buffer, PRESENTABLE, DRAWN_TO))
        commands.SetDescriptorHeaps(1, ctypes.byref(renderer.heap))
        commands.SetPipelineState(pipeline.state)
        commands.SetGraphicsRootSignature(pipeline.root_signature)
        commands.SetGraphicsRoot32BitConstants(CONSTANTS, CONSTANT_WORDS, constants.ctypes.data, 0)
        commands.SetGraphicsRootDescriptorTable(IMAGES, renderer.picture_first)
        commands.OMSetRenderTargets(1, renderer.device.target_view(buffer), False, None)
        commands.RSSetViewports(1, viewport(area))
        commands.RSSetScissorRects(1, RECT(*area))
        commands.IASetPrimitiveTopology(d3d.D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST)
        commands.DrawInstanced(TRIANGLE_VERTICES, 1, 0, 0)
        commands.ResourceBarrier(1, transition(buffer, DRAWN_TO, PRESENTABLE))
        commands.EndQuery(queries, TIMESTAMP, first + 1)
        commands.ResolveQueryData(queries, TIMESTAMP, first, 2, renderer.ticks_buffer, first * TICK_BYTES)
    return commands
