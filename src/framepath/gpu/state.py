"""A GPU's clock, temperature, throttling and users, and NVML's reading of them."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import pynvml

from framepath.gpu.adapter import Adapter

NVIDIA_VENDOR_ID = 0x10DE
# Idling and the user's own clock settings also hold the clock down, but aren't throttling.
THROTTLE_REASONS = {
    pynvml.nvmlClocksThrottleReasonSwPowerCap: "power limit",
    pynvml.nvmlClocksThrottleReasonHwSlowdown: "hardware slowdown",
    pynvml.nvmlClocksThrottleReasonSwThermalSlowdown: "temperature",
    pynvml.nvmlClocksThrottleReasonHwThermalSlowdown: "critical temperature",
    pynvml.nvmlClocksThrottleReasonHwPowerBrakeSlowdown: "power brake",
}


class GpuState(NamedTuple):
    clock_mhz: float | None = None
    temperature_c: float | None = None
    throttling: list[str] | None = None


def _ask(query: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return query(*arguments)
    except pynvml.NVMLError:
        return None


def find_nvml_device(adapter: Adapter) -> Any:
    """None unless exactly one device fits: another card's readings would mislead."""
    if adapter.vendor_id != NVIDIA_VENDOR_ID:
        return None
    _ask(pynvml.nvmlInit)
    fitting = []
    for index in range(_ask(pynvml.nvmlDeviceGetCount) or 0):
        device = _ask(pynvml.nvmlDeviceGetHandleByIndex, index)
        pci = device and _ask(pynvml.nvmlDeviceGetPciInfo, device)
        if pci and pci.pciDeviceId >> 16 == adapter.device_id:
            fitting.append((f"{pci.domain:04x}:{pci.bus:02x}:{pci.device:02x}.0", device))
    if len(fitting) > 1:
        fitting = [(address, device) for address, device in fitting if address == adapter.pci_address]
    return fitting[0][1] if fitting else None


def nvml_state(device: Any) -> GpuState:
    clock_mhz = _ask(pynvml.nvmlDeviceGetClockInfo, device, pynvml.NVML_CLOCK_GRAPHICS)
    temperature_c = _ask(pynvml.nvmlDeviceGetTemperature, device, pynvml.NVML_TEMPERATURE_GPU)
    bits = _ask(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons, device)
    reasons = None if bits is None else [name for bit, name in THROTTLE_REASONS.items() if bits & bit]
    return GpuState(clock_mhz, temperature_c, reasons)


def nvml_shares(device: Any, since_us: int) -> dict[int, float | None] | None:
    """By process id, the share of the time since then for which it kept the GPU busy.

    The driver samples, in whole percent, and may miss short bursts. So a process that has the GPU open
    and was not seen has an unknown share, and not zero.
    """
    queries = pynvml.nvmlDeviceGetGraphicsRunningProcesses, pynvml.nvmlDeviceGetComputeRunningProcesses
    answers = [_ask(query, device) for query in queries]
    if answers == [None, None]:
        return None
    shares: dict[int, float | None] = {process.pid: None for answer in answers for process in answer or ()}
    # In a container the driver may give the host's ids, which would name the wrong programs.
    if os.getpid() not in shares:
        return None
    for sample in _ask(pynvml.nvmlDeviceGetProcessUtilization, device, since_us) or ():
        if percent := max(sample.smUtil, sample.encUtil, sample.decUtil):
            shares[sample.pid] = max(shares.get(sample.pid) or 0, percent / 100)
    return shares
