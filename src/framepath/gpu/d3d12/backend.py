"""The owner of a D3D12 device, its renderer and its swap chain."""

from typing import Literal

import numpy as np
from win32more.Windows.Win32.Foundation import E_OUTOFMEMORY, CloseHandle
from win32more.Windows.Win32.Graphics import Dxgi as dxgi

from framepath.errors import FramepathError
from framepath.gpu.adapter import Adapter, NoGpuError
from framepath.gpu.d3d12.adapters import create_device, list_adapters
from framepath.gpu.d3d12.com import ComError, hresult_text
from framepath.gpu.d3d12.commands import D3D12Commands, Objects
from framepath.gpu.d3d12.device import Device
from framepath.gpu.d3d12.renderer import Renderer
from framepath.gpu.d3d12.swapchain import choose_present_mode, create_chain, no_chain, offered_modes
from framepath.gpu.protocol import Commands, NoWindowError, PresentMode, Surface
from framepath.gpu.scene import Picture, Words, profile_of
from framepath.host.windows import KERNEL32, Event
from framepath.native import Word, new_word
from framepath.results.game import MAX_FRAMES_IN_FLIGHT

__all__ = ["list_adapters", "open_backend"]

REMOVAL_CAUSES = {
    "DXGI_ERROR_DEVICE_HUNG": "it hung, and Windows reset it. Undo any overclock",
    "DXGI_ERROR_DEVICE_RESET": "Windows reset it after another program's fault. Run again",
    "DXGI_ERROR_DEVICE_REMOVED": "it was unplugged or disabled, or its driver was replaced. Run again",
    "DXGI_ERROR_DRIVER_INTERNAL_ERROR": "its driver failed. Update the driver",
    "DXGI_ERROR_INVALID_CALL": "it refused a call of ours. Report this, and try the Vulkan back end",
}


class D3D12Backend:
    name: Literal["d3d12", "vulkan", "none"] = "d3d12"
    has_present_timing = False
    offered_modes: tuple[PresentMode, ...] = ()
    frames_in_flight = 1
    present_mode: PresentMode = "fifo"

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.profile = profile_of(adapter)
        self.device = Device(create_device(adapter.number))
        self.clock = self.device.clock
        self.renderer = Renderer(self.device, self.profile)
        self.instances = self.renderer.instances
        self.fence_event = Event()
        self.commands = D3D12Commands(
            objects=self.renderer.objects,
            chain=no_chain(),
            fence_value=self.device.fence_value,
            fence_event=self.fence_event.handle,
            WaitForSingleObject=KERNEL32.WaitForSingleObject,
            answer=np.zeros(2, np.int64),
        )
        self.slots: list[tuple[Objects, Words, Word]] = []

    def frame_slots(self) -> list[tuple[Commands, Words]]:
        """They share the fences' event, since one is awaited at a time."""
        if not self.slots:
            assert not self.commands.chain.handle, "they would be released with the swap chain"
            self.slots = [(*self.renderer.new_slot(), new_word()) for _ in range(MAX_FRAMES_IN_FLIGHT)]
        return [
            (self.commands._replace(objects=objects, fence_value=fence_value), instances)
            for objects, instances, fence_value in self.slots
        ]

    def attach(self, surface: Surface, present_mode: str) -> PresentMode:
        self.surface, self.present_mode = surface, choose_present_mode(present_mode)
        self.offered_modes = offered_modes()
        self.owned_before_chain = len(self.device.owned)
        self.rebuild_chain()
        return self.present_mode

    def rebuild_chain(self) -> None:
        try:
            # A window has one flip-model swap chain at a time.
            self.device.drain()
            self.device.release(keeping=self.owned_before_chain)
            self._forget_chain()
            chain = create_chain(self.renderer, self.surface, self.present_mode, self.frames_in_flight)
            self.commands = self.commands._replace(chain=chain)
        except ComError as error:
            raise NoWindowError(f"The driver refused a swap chain ({error}).") from error

    def _forget_chain(self) -> None:
        if self.commands.chain.waitable:
            CloseHandle(self.commands.chain.waitable)
        self.commands = self.commands._replace(chain=no_chain())

    def use_present_timing(self) -> bool:
        return False

    def use_present_wait(self) -> bool:
        return False

    def explain(self, status: int) -> str:
        if (reason := self.device.handle.GetDeviceRemovedReason()) < 0:
            for name, cause in REMOVAL_CAUSES.items():
                if reason == getattr(dxgi, name):
                    return f"The GPU was lost: {cause}. ({name})"
            return f"The GPU was lost. Update its driver. ({hresult_text(reason)})"
        if status == E_OUTOFMEMORY:
            return "D3D12 ran out of memory. Close other programs. (E_OUTOFMEMORY)"
        return f"A D3D12 call failed. Update the driver. ({hresult_text(status)})"

    def read_picture(self) -> Picture:
        try:
            return self.renderer.read_picture()
        except ComError as error:
            raise FramepathError(self.explain(error.hresult)) from error

    def close(self) -> None:
        self.device.close()
        self.fence_event.close()
        self._forget_chain()


def open_backend(adapter: Adapter) -> D3D12Backend:
    try:
        return D3D12Backend(adapter)
    except (ComError, OSError) as error:
        raise NoGpuError(f"D3D12 could not start on {adapter.name} ({error}). Update its driver.") from error
