"""Facts about the machine. A scratch key stands in for the system's, which no test may write."""

import ctypes
import platform
import socket
import time
import winreg
from types import SimpleNamespace

import msgspec
import psutil
import pytest

from framepath.gpu import d3dkmt
from framepath.gpu.adapter import Adapter
from framepath.gpu.state import GpuState
from framepath.machine import windows as windows_facts
from framepath.machine import windows_power
from framepath.machine.sensors import describe_machine

pytestmark = pytest.mark.windows

CARD = Adapter(0, "card", "discrete", None, 0x10DE, 0x2684, luid=5 << 32 | 7)
DEVICE = r"PCI\VEN_10DE&DEV_2684&SUBSYS_00000000&REV_A1\4&1"
SCRATCH = r"Software\framepath-tests"
HIVES = {winreg.HKEY_LOCAL_MACHINE: "HKLM", winreg.HKEY_CURRENT_USER: "HKCU"}
# Keys, GUIDs and numbers are spelled out as Windows has them: taken from the code, a wrong one would pass.
SYSTEM = r"HKLM\SYSTEM\CurrentControlSet"
VERSION_KEY = r"HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion"
BIOS_KEY = r"HKLM\HARDWARE\DESCRIPTION\System\BIOS"
GAME_BAR_KEY = r"HKCU\Software\Microsoft\GameBar"
BOOT_KEY = rf"{SYSTEM}\Control\Session Manager\Memory Management\PrefetchParameters"
POWER_KEY = rf"{SYSTEM}\Control\Power\User\PowerSchemes"
AFFINITY_KEY = rf"{SYSTEM}\Enum\{DEVICE}\Device Parameters\Interrupt Management\Affinity Policy"
BALANCED, HIGH_PERFORMANCE = "381b4222-f694-41f0-9685-ff5bb260df2e", "8c5e7fda-e8bf-4a96-9a85-a6e23a8c635c"
CUSTOM = "0123abcd-0000-0000-0000-000000000000"
PROCESSOR = "{54533251-82be-4824-96c1-47b60b740d00}"
IDLE_DISABLE = PROCESSOR, "{5d76a2ca-e8c0-402f-a133-2158492d58ad}"
BOOST_MODE = PROCESSOR, "{be337238-0d82-4146-a960-4f3749d470c7}"
PERSONALITY = "{fea3413e-7e05-4911-9a71-700331f1c294}", "{245d8541-3943-4422-b025-13a784f679b7}"


@pytest.fixture
def put(monkeypatch):
    """Writes a value that the facts then read, through the real registry."""
    keys, open_key = set(), winreg.OpenKey

    def scratch(key):
        return SCRATCH + "\\" + key.replace("\\", "/")

    def write(key, name, value):
        kinds = {int: winreg.REG_DWORD, str: winreg.REG_SZ, bytes: winreg.REG_BINARY}
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, scratch(key)) as opened:
            winreg.SetValueEx(opened, name, 0, kinds[type(value)], value)
        keys.add(scratch(key))

    def open_scratch(hive, key):
        return open_key(winreg.HKEY_CURRENT_USER, scratch(f"{HIVES[hive]}\\{key}"))

    monkeypatch.setattr(windows_facts, "winreg", SimpleNamespace(**vars(winreg) | {"OpenKey": open_scratch}))
    yield write
    for key in [*keys, SCRATCH]:
        winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)


def test_this_machine_is_described_and_not_named():
    system = describe_machine(None)
    assert system.os.startswith("Windows 1") and system.kernel.startswith(platform.version())
    assert system.cpu and system.clock_source.startswith("QPC at") and 0 < system.timer_resolution_ms < 16
    assert (system.wine is not None) == hasattr(ctypes.windll.ntdll, "wine_get_version")
    assert system.hags is None and system.gpu_interrupt_affinity is None
    assert f'"{socket.gethostname()}'.lower() not in msgspec.json.encode(system).decode().lower()


def test_settings_are_read_from_the_registry(put, monkeypatch):
    monkeypatch.setattr(windows_facts, "wine_version", lambda: None)
    unset = describe_machine(None)
    assert (unset.game_mode, unset.virtual_machine, unset.boot_id) == (True, None, None)
    put(GAME_BAR_KEY, "AutoGameModeEnabled", 0)
    put(BIOS_KEY, "SystemProductName", "Virtual Machine")
    put(BOOT_KEY, "BootId", 41)
    first = describe_machine(None)
    assert (first.game_mode, first.virtual_machine) == (False, True)
    assert describe_machine(None).boot_id == first.boot_id
    put(BIOS_KEY, "SystemProductName", "MS-7D75")
    put(BOOT_KEY, "BootId", 42)
    second = describe_machine(None)
    assert second.virtual_machine is False and second.boot_id not in (None, first.boot_id)


def test_the_gpus_interrupt_affinity(put, monkeypatch):
    def affinity(*devices):
        monkeypatch.setattr(windows_facts, "_present_pci_devices", lambda: devices)
        return windows_facts.describe_system(CARD).gpu_interrupt_affinity

    key = AFFINITY_KEY
    assert affinity(r"PCI\VEN_8086&DEV_1234\1") is None
    assert affinity(DEVICE) == "machine default"
    put(key, "DevicePolicy", 4)
    assert affinity(DEVICE) is None
    put(key, "AssignmentSetOverride", b"\x04\x01")
    assert affinity(DEVICE) == "2,8"
    assert affinity(DEVICE, DEVICE + "0") is None


def test_the_release_and_the_cpu(put):
    put(VERSION_KEY, "DisplayVersion", "24H2")
    put(VERSION_KEY, "UBR", 4061)
    put(r"HKLM\HARDWARE\DESCRIPTION\System\CentralProcessor\0", "ProcessorNameString", "Some CPU   ")
    system = describe_machine(None)
    assert (system.os[-5:], system.kernel[-5:], system.cpu) == (" 24H2", ".4061", "Some CPU")


@pytest.fixture
def powered(monkeypatch):
    """Describes a machine with that plan, and those of its settings for the supply in use."""
    allocate = ctypes.WinDLL("kernel32").LocalAlloc
    allocate.restype = ctypes.POINTER(windows_power.Guid)

    def describe(active, settings, supply="AC"):
        def active_scheme(_key, plan):
            plan._obj.contents = allocate(0, 16).contents
            plan._obj[0] = windows_power.Guid(active)
            return 0

        def value_index(_key, _plan, group, setting, value):
            value.value = settings.get((str(group), str(setting)), 0)
            return 0 if (str(group), str(setting)) in settings else 2

        def power_status(status):
            status.ACLineStatus = supply == "AC"
            return 1

        monkeypatch.setattr(windows_power.Power, "PowerGetActiveScheme", active_scheme)
        monkeypatch.setattr(windows_power.Power, "GetSystemPowerStatus", power_status)
        for each in "AC", "DC":
            read = value_index if each == supply else lambda *_: 2
            monkeypatch.setattr(windows_power.Power, f"PowerRead{each}ValueIndex", read)
        return describe_machine(None)

    return describe


@pytest.mark.parametrize("supply", ["AC", "DC"])
def test_the_active_plan_and_its_settings(powered, supply):
    system = powered(HIGH_PERFORMANCE, {IDLE_DISABLE: 1, BOOST_MODE: 0}, supply)
    assert (system.power_plan, system.idle_states, system.boost) == ("High performance", "disabled", False)
    assert system.on_battery is (supply == "DC")
    assert powered(HIGH_PERFORMANCE, {BOOST_MODE: 2}, supply).boost is True


def test_the_power_mode_counts_on_balanced_and_on_plans_made_from_it(put, powered):
    assert powered(BALANCED, {}).power_mode == "balanced"
    put(POWER_KEY, "ActiveOverlayAcPowerScheme", "ded574b5-45a0-4f42-8737-46345c09c238")
    put(POWER_KEY, "ActiveOverlayDcPowerScheme", "961cc777-2547-4f9d-8174-7d86181b8a7a")
    assert powered(BALANCED, {}).power_plan == "Balanced, best performance"
    assert powered(BALANCED, {}, "DC").power_mode == "best power efficiency"
    custom = powered(CUSTOM, {PERSONALITY: 2})
    assert (custom.power_plan, custom.power_mode) == ("custom 0123abcd", "best performance")
    assert powered(CUSTOM, {PERSONALITY: 1}).power_mode is None


@pytest.mark.parametrize(("options", "state"), [(0x401, "on"), (0x001, "off")])
def test_memory_integrity_is_the_state_in_force(monkeypatch, options, state):
    def query(question, answer, length, _returned):
        if (question, length, answer[0]) != (103, 8, 8):
            return -1
        answer[1] = options
        return 0

    ntdll = SimpleNamespace(NtQuerySystemInformation=query, NtQueryTimerResolution=lambda *_: -1)
    monkeypatch.setattr(windows_facts, "ntdll", ntdll)
    monkeypatch.setattr(windows_facts, "wine_version", lambda: None)
    assert describe_machine(None).mitigations == {"memory_integrity": state}


@pytest.mark.cores
def test_the_priority_class_and_affinity_are_this_processs_own():
    process = psutil.Process()
    priority, cpus = process.nice(), process.cpu_affinity()
    try:
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        process.cpu_affinity(cpus[-1:])
        system = describe_machine(None)
    finally:
        process.nice(priority)
        process.cpu_affinity(cpus)
    assert system.process_priority == "below normal"
    assert system.cpu_affinity == (str(cpus[-1]) if psutil.cpu_count() > 1 else "all")


def test_a_performance_counter_is_read_and_an_absent_one_is_none():
    path = r"\Processor(_Total)\% Processor Time"
    windows_power.read_counter(path)
    time.sleep(0.1)
    assert isinstance(windows_power.read_counter(path), float)
    assert windows_power.read_counter(r"\No such object\counter") is None


def fake_kernel(monkeypatch, answers):
    """`answers` are the structures' bytes, as d3dkmthk.h lays them out. Gives the handles that are open."""
    handles = []

    def open_adapter(opened):
        assert bytes(opened._obj)[:8] == CARD.luid.to_bytes(8, "little")
        opened._obj.hAdapter = 9
        handles.append(9)
        return 0

    def query(pointer):
        asked = pointer._obj
        if len(answers.get(asked.Type, b"")) != asked.PrivateDriverDataSize:
            return -1
        ctypes.memmove(asked.pPrivateDriverData, answers[asked.Type], asked.PrivateDriverDataSize)
        return 0

    gdi32 = SimpleNamespace(
        D3DKMTOpenAdapterFromLuid=open_adapter,
        D3DKMTQueryAdapterInfo=query,
        D3DKMTCloseAdapter=lambda handle: handles.remove(handle._obj.value),
    )
    monkeypatch.setattr(d3dkmt, "gdi32", gdi32)
    return handles


@pytest.mark.parametrize(("caps", "hags"), [(b"\x03\0\0\0", True), (b"\x05\0\0\0", False), (b"", None)])
def test_hags_is_the_state_in_force_and_unknown_is_not_off(monkeypatch, caps, hags):
    handles = fake_kernel(monkeypatch, {70: caps})
    assert windows_facts.describe_system(CARD).hags is hags
    assert not handles


def test_the_drivers_clock_temperature_and_address(monkeypatch):
    node = bytes(8) + (1_980_000_000).to_bytes(8, "little") + bytes(40)
    adapter = bytes(56) + (615).to_bytes(4, "little") + bytes(4)
    fake_kernel(monkeypatch, {61: node, 62: adapter, 6: b"\x2b\0\0\0" + bytes(8)})
    assert windows_facts.driver_gpu_state(CARD) == GpuState(1980, 61.5, None)
    assert d3dkmt.pci_address(CARD.luid) == "0000:2b:00.0"
    fake_kernel(monkeypatch, {61: bytes(56), 62: bytes(64), 6: b"\xff" * 12})
    assert windows_facts.driver_gpu_state(CARD) == GpuState()
    assert d3dkmt.pci_address(CARD.luid) is None
