"""PresentMon's columns, by what they mean. Names are matched without case, spaces or punctuation."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from typing import NamedTuple

# Each role takes the first of its names that the header has.
NAMES = {
    "application": ("Application",),
    "process_id": ("ProcessID",),
    "swap_chain": ("SwapChainAddress",),
    "present_mode": ("PresentMode",),
    "frame_type": ("FrameType",),
    "generation_multiplier": ("Frame Gen Multiplier",),
    "dropped": ("Dropped",),
    "hybrid_present": ("HybridPresent",),
    "present_ticks": ("TimeInQPC", "QPCTime"),
    "present_time": ("TimeInMs", "TimeInSeconds"),
    "cpu_start_ticks": ("CPUStartQPC",),
    "cpu_start_time": (
        "CPUStartTimeInMs",
        "CPUStartQPCTimeInMs",
        "CPUStartQPCTime",
        "CPUStartTime",
        "CPUStartTimeInSeconds",
    ),
    "between_presents": ("MsBetweenPresents",),
    "between_displays": ("MsBetweenDisplayChange",),
    "until_displayed": ("MsUntilDisplayed",),
    "cpu_busy": ("MsCPUBusy", "CPUBusy"),
    "cpu_wait": ("MsCPUWait", "CPUWait"),
    "display_latency": ("DisplayLatency",),
    "displayed_time": ("DisplayedTime",),
    "gpu_busy": ("MsGPUBusy", "GPUBusy", "MsGPUActive"),
    "gpu_time": ("MsGPUTime", "GPUTime"),
    "input_to_present": ("MsSinceInput",),
    "input_to_screen": ("MsAllInputToPhotonLatency", "AllInputToPhotonLatency"),
    "click_to_screen": ("MsClickToPhotonLatency", "ClickToPhotonLatency"),
    "pc_latency": ("MsPCLatency", "PCLatency"),
}
# Sensors have the names of their fields in results.capture.Sensors. FrameView's second GPU has `second_`.
OPTIONAL_NAMES = {
    "animation_error": ("MsAnimationError", "AnimationError"),
    "sync_interval": ("SyncInterval",),
    "resolution": ("Resolution",),
    "width": ("Width",),
    "height": ("Height",),
    "lost_events": ("EtwEventsLost",),
    "lost_buffers": ("EtwBuffersLost",),
    "lost_presents": ("OverflowedPresents",),
    "gpu_power_w": ("GPUPower", "GPUPower[W]", "PCAT Power Total(W)"),
    "nvidia_power_w": ("NV Pwr(W) (API)", "NV-Total-USBCPwr(W) (API)"),
    "amd_power_w": ("AMDPwr(W) (API)",),
    "gpu_clock_mhz": ("GPUFrequency", "GPUFrequency[MHz]", "GPU0Clk(MHz)"),
    "gpu_memory_clock_mhz": ("GPUMemoryFrequency", "GPUMemoryFrequency[MHz]", "GPU0MemClk(MHz)"),
    "gpu_temperature_c": ("GPUTemperature", "GPUTemperature[C]", "GPU0Temp(C)"),
    "gpu_load_percent": ("GPUUtilization", "GPUUtilization[%]", "GPU0Util(%)"),
    "second_gpu_clock_mhz": ("GPU1Clk(MHz)",),
    "second_gpu_memory_clock_mhz": ("GPU1MemClk(MHz)",),
    "second_gpu_temperature_c": ("GPU1Temp(C)",),
    "second_gpu_load_percent": ("GPU1Util(%)",),
    "cpu_power_w": ("CPUPower", "CPUPower[W]", "CPU Package Power(W)"),
    "cpu_clock_mhz": ("CPUFrequency", "CPUFrequency[MHz]", "CPUClk(MHz)"),
    "cpu_temperature_c": ("CPUTemperature", "CPUTemperature[C]", "CPU Package Temp(C)"),
}
IDENTITY = ("application", "process_id", "swap_chain")
CLOCKS = ("present_ticks", "present_time", "cpu_start_ticks", "cpu_start_time")
DURATIONS = (
    "between_presents",
    "between_displays",
    "until_displayed",
    "cpu_busy",
    "cpu_wait",
    "display_latency",
    "displayed_time",
    "gpu_busy",
    "input_to_present",
    "input_to_screen",
    "click_to_screen",
    "pc_latency",
)


class Dialect(NamedTuple):
    """One maker's CSV."""

    names: Mapping[str, Sequence[str]]
    lacks: Callable[[Set[str]], str | None]
    """What a header with these roles would need to be this maker's."""
    optional: Mapping[str, Sequence[str]] = {}
    """Columns that no time depends on, and that the rows may stop short of."""
    decimals: Sequence[str] = DURATIONS
    """The roles whose cells show the decimal mark."""
    implied_header: Callable[[list[str]], tuple[int, list[str]] | None] = lambda _lines: None
    """For lines with no header: how many come before the rows, and what the header would have been."""


def _lacks_frame_times(roles: Set[str]) -> str | None:
    if "between_presents" not in roles and not {"cpu_busy", "cpu_wait"} <= roles:
        return "MsBetweenPresents, nor both CPUBusy and CPUWait, so it has no frame times"
    return None


def _lacks(roles: Set[str]) -> str | None:
    unnamed = "Application, ProcessID or SwapChainAddress, so its programs can't be told apart"
    return _lacks_frame_times(roles) or (unnamed if roles.isdisjoint(IDENTITY) else None)


PRESENTMON = Dialect(NAMES, _lacks, OPTIONAL_NAMES)
PICKED_COLUMNS = Dialect(NAMES, _lacks_frame_times, OPTIONAL_NAMES)
"""Some columns of one program's rows, as a script or a spreadsheet leaves them."""


def key(name: str) -> str:
    return re.sub(r"[\s_.\-\"'\ufeff]", "", name).casefold()


def locate(header: list[str], names_by_role: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """The position of each role that the header has."""
    first = {key(name): position for position, name in reversed(list(enumerate(header)))}
    found = {role: [first[k] for k in map(key, names) if k in first] for role, names in names_by_role.items()}
    return {role: positions[0] for role, positions in found.items() if positions}
