"""Which other programs used the GPU, from counters that need no rights and are read between blocks."""

import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import psutil

from framepath.gpu.adapter import Adapter
from framepath.gpu.state import find_nvml_device, nvml_shares
from framepath.results.trace import MAX_NAME_CHARACTERS, UNKNOWN_PROCESS, GpuUser

# Below this, a program took under 0.2 ms in every 200.
MIN_BUSY_SHARE = 0.001
KEPT = 8
# "pid_1234_luid_0x00000000_0x0000D1E5_phys_0_eng_0_engtype_3D"
ENGINE_INSTANCE = re.compile(r"pid_(\d+)_luid_0x(\w{8})_0x(\w{8})_(.*)")
RUNNING_TIME, RUNNING_TIME_UNIT_NS = r"\GPU Engine(*)\Running Time", 100
FDINFO_LINE = re.compile(r"^drm-([^:\s]+):\s*(\S+)", re.MULTILINE)


class EngineTime(NamedTuple):
    process: int
    busy: int
    now: int
    """On the same clock as `busy`: nanoseconds, or the engine's own cycles."""


EngineTimes: TypeAlias = dict[tuple[str, str], EngineTime]
"""By the driver's client, and its engine."""


def drm_times(pci_address: str | None, proc: Path = Path("/proc")) -> EngineTimes:
    """Other users' processes can't be read. A client that several processes hold counts for the newest,
    since a session's manager opens the GPU for its compositor."""
    times: EngineTimes = {}
    for process in sorted(int(path.name) for path in proc.iterdir() if path.name.isdecimal()):
        for text in _drm_infos(proc / str(process)):
            keys, now_ns = dict(FDINFO_LINE.findall(text)), time.monotonic_ns()
            if pci_address and keys.get("pdev", pci_address) != pci_address:
                continue
            for key, value in keys.items():
                kind, _, engine = key.partition("-")
                client = keys.get("client-id", str(process)), engine
                if kind == "engine" and not engine.startswith("capacity-"):
                    times[client] = EngineTime(process, int(value), now_ns)
                elif kind == "cycles" and (total := keys.get(f"total-cycles-{engine}")):
                    times[client] = EngineTime(process, int(value), int(total))
    return times


def _drm_infos(folder: Path) -> list[str]:
    texts = []
    with suppress(OSError):
        for link in (folder / "fd").iterdir():
            with suppress(OSError):
                if link.readlink().is_relative_to("/dev/dri"):
                    texts.append((folder / "fdinfo" / link.name).read_text(errors="replace"))
    return texts


def windows_times(running: Mapping[str, int], luid: int | None, now_ns: int) -> EngineTimes:
    """From each instance of the counter that Task Manager shows."""
    return {
        (found[1], found[4]): EngineTime(int(found[1]), units * RUNNING_TIME_UNIT_NS, now_ns)
        for instance, units in running.items()
        if (found := ENGINE_INSTANCE.match(instance)) and luid in (None, int(found[2] + found[3], 16))
    }


def shares_between(before: EngineTimes, after: EngineTimes) -> dict[int, float | None]:
    """For each process, the share of the time for which it kept its busiest engine busy."""
    started = {engine: earlier.now for (_, engine), earlier in before.items()}
    by_engine = defaultdict[tuple[int, str], float](float)
    for key, later in after.items():
        earlier = before.get(key) or EngineTime(later.process, 0, started.get(key[1], later.now))
        if later.now > earlier.now:
            by_engine[later.process, key[1]] += max(later.busy - earlier.busy, 0) / (later.now - earlier.now)
    return {process: share for (process, _), share in sorted(by_engine.items(), key=lambda item: item[1])}


def _name_of(process: int) -> str:
    with suppress(psutil.Error, OSError):
        return str(psutil.Process(process).name()).encode(errors="replace").decode()[:MAX_NAME_CHARACTERS]
    return UNKNOWN_PROCESS


def users_of(shares: Iterable[tuple[str, float | None]]) -> list[GpuUser]:
    """The busiest first. Programs of one name count as one."""
    totals = defaultdict[str, float](float)
    for name, share in shares:
        if share is None or share >= MIN_BUSY_SHARE:
            totals[name] += share or 0
    busiest = sorted(totals.items(), key=lambda item: -item[1])[:KEPT]
    return [GpuUser(name, min(share, 1) or None) for name, share in busiest]


class GpuUsers:
    """With no adapter, it watches every GPU that has counters, but for NVML's."""

    def __init__(self, adapter: Adapter | None, own_processes: frozenset[int]) -> None:
        self.adapter, self.own_processes = adapter, own_processes
        self.nvml_device = find_nvml_device(adapter) if adapter else None
        self.before: EngineTimes = {}
        self.began_us = 0

    def _engine_times(self) -> EngineTimes:
        if sys.platform == "win32":
            from framepath.machine.windows_power import read_instances

            luid = self.adapter.luid if self.adapter else None
            return windows_times(read_instances(RUNNING_TIME), luid, time.perf_counter_ns())
        else:
            return {} if self.nvml_device else drm_times(self.adapter.pci_address if self.adapter else None)

    def begin(self) -> None:
        self.before, self.began_us = self._engine_times(), time.time_ns() // 1000

    def since_begin(self) -> list[GpuUser] | None:
        """None where the driver does not say."""
        shares = shares_between(self.before, self._engine_times()) if self.before else None
        if shares is None and self.nvml_device:
            shares = nvml_shares(self.nvml_device, self.began_us)
        if shares is None:
            return None
        return users_of(
            (_name_of(one), share) for one, share in shares.items() if one not in self.own_processes
        )
