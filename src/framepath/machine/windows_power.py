"""Windows's power plan, and the CPU clock that comes of it. What can't be read is None."""

import ctypes
from functools import cache
from typing import Any

from win32more import Guid
from win32more.Windows.Win32.Foundation import ERROR_SUCCESS, LocalFree
from win32more.Windows.Win32.System import Performance, Power, SystemServices

BALANCED = "381b4222-f694-41f0-9685-ff5bb260df2e"
PLANS = {
    BALANCED: "Balanced",
    "8c5e7fda-e8bf-4a96-9a85-a6e23a8c635c": "High performance",
    "a1841308-3541-4fab-bc81-f71556f20b4a": "Power saver",
    "e9a42b02-d5df-448d-aa00-03f14749eb61": "Ultimate Performance",
}
# The "power mode" of Settings, which lies over the Balanced plan.
OVERLAYS = {
    "961cc777-2547-4f9d-8174-7d86181b8a7a": "best power efficiency",
    "3af9b8d9-7c97-431d-ad78-34a8bfea439f": "better performance",
    "ded574b5-45a0-4f42-8737-46345c09c238": "best performance",
}
AC_OFFLINE, AC_ONLINE = 0, 1
PERSONALITY_BALANCED = 2
PROCESSOR_SETTINGS = SystemServices.GUID_PROCESSOR_SETTINGS_SUBGROUP
# Windows's other frequencies are nominal, and miss boost clocks.
ACTUAL_FREQUENCY = r"\Processor Information(_Total)\Actual Frequency"


def on_battery() -> bool | None:
    status = Power.SYSTEM_POWER_STATUS()
    if not Power.GetSystemPowerStatus(status):
        return None
    return {AC_OFFLINE: True, AC_ONLINE: False}.get(status.ACLineStatus)


def active_plan() -> str | None:
    plan = ctypes.POINTER(Guid)()
    if Power.PowerGetActiveScheme(None, ctypes.byref(plan)) != ERROR_SUCCESS:
        return None
    guid = str(plan.contents).strip("{}")
    LocalFree(plan)
    return guid


def plan_name(plan: str, overlay: str | None) -> str:
    """A custom plan's own name may be a person's, so it goes by its GUID, as `powercfg /list` shows it."""
    if plan == BALANCED and overlay in OVERLAYS:
        return f"{PLANS[plan]}, {OVERLAYS[overlay]}"
    return PLANS.get(plan, f"custom {plan[:8]}")


def _setting(plan: str, group: Guid, setting: Guid) -> int | None:
    read = Power.PowerReadDCValueIndex if on_battery() else Power.PowerReadACValueIndex
    value = ctypes.c_uint32()
    return value.value if read(None, Guid(plan), group, setting, value) == ERROR_SUCCESS else None


def power_mode(plan: str, overlay: str | None) -> str | None:
    """It acts on Balanced and on the plans that were made from it, as a laptop maker's is."""
    personality = _setting(plan, SystemServices.NO_SUBGROUP_GUID, SystemServices.GUID_POWERSCHEME_PERSONALITY)
    if plan != BALANCED and personality != PERSONALITY_BALANCED:
        return None
    return OVERLAYS.get(overlay or "", "balanced")


def idle_states(plan: str) -> str | None:
    disabled = _setting(plan, PROCESSOR_SETTINGS, SystemServices.GUID_PROCESSOR_IDLE_DISABLE)
    return None if disabled is None else "disabled" if disabled else "enabled"


def boost(plan: str) -> bool | None:
    mode = _setting(plan, PROCESSOR_SETTINGS, SystemServices.GUID_PROCESSOR_PERF_BOOST_MODE)
    return None if mode is None else mode != SystemServices.PROCESSOR_PERF_BOOST_MODE_DISABLED


@cache
def _open_counter(path: str) -> tuple[Any, Any]:
    query, counter = Performance.PDH_HQUERY(), Performance.PDH_HCOUNTER()
    Performance.PdhOpenQueryW(None, 0, query)
    Performance.PdhAddEnglishCounterW(query, path, 0, counter)
    return query, counter


def read_counter(path: str) -> float | None:
    """A performance counter's mean since the last call."""
    query, counter = _open_counter(path)
    value = Performance.PDH_FMT_COUNTERVALUE()
    failed = Performance.PdhCollectQueryData(query) or Performance.PdhGetFormattedCounterValue(
        counter, Performance.PDH_FMT_DOUBLE, None, value
    )
    return None if failed else float(value.doubleValue)


def read_instances(path: str) -> dict[str, int]:
    """The raw value of each instance of a counter whose path has a `*`."""
    query, counter = _open_counter(path)
    size, count = ctypes.c_uint32(), ctypes.c_uint32()
    if Performance.PdhCollectQueryData(query):
        return {}
    Performance.PdhGetRawCounterArrayW(counter, size, count, None)
    # The instances' names follow the items, in the same buffer.
    buffer = ctypes.create_string_buffer(size.value)
    items = ctypes.cast(buffer, ctypes.POINTER(Performance.PDH_RAW_COUNTER_ITEM_W))
    if not size.value or Performance.PdhGetRawCounterArrayW(counter, size, count, items):
        return {}
    return {str(item.szName): int(item.RawValue.FirstValue) for item in items[: count.value]}
