"""The machine's state: once for the run, and for each block, read outside the timed path."""

import hashlib
import math
import os
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil
from msgspec.structs import asdict, replace

from framepath.gpu.adapter import Adapter
from framepath.gpu.state import GpuState, find_nvml_device, nvml_state
from framepath.host.current import system
from framepath.machine.current import facts
from framepath.recorder import Recorder
from framepath.results.machine import System, Telemetry
from framepath.results.marks import NS_PER_S
from framepath.results.records import Block

# Interrupt time is left out: much of it is our own GPU's and timer's.
BUSY_TIMES = ("user", "nice", "system")
# Two clocks that are read one after the other differ by this much without a suspend.
SUSPEND_NOISE_S = 0.05
# Reading every process takes milliseconds, and an experiment has two blocks a second.
SCAN_EVERY_S = 5


def describe_machine(adapter: Adapter | None) -> System:
    described = facts.describe_system(adapter)
    return replace(
        described,
        logical_cpus=psutil.cpu_count(),
        memory_gib=round(psutil.virtual_memory().total / 2**30),
        gpu=adapter.name if adapter else None,
        driver=adapter.driver if adapter else None,
        timer=system.timer_kind(),
        cpu_affinity=_affinity(),
        boot_id=described.boot_id and hashlib.sha256(described.boot_id.encode()).hexdigest()[:8],
    )


def _affinity() -> str | None:
    """The CPUs that this process may use, written as `taskset -c` takes them."""
    try:
        cpus = sorted(psutil.Process().cpu_affinity())
    except (psutil.Error, OSError):
        return None
    if len(cpus) == psutil.cpu_count():
        return "all"
    firsts, lasts = [cpu for cpu in cpus if cpu - 1 not in cpus], [cpu for cpu in cpus if cpu + 1 not in cpus]
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def other_worker_running() -> bool:
    """Another Python that was started as this worker was: with the same `-m MODULE`."""
    # In a Windows venv our parent is a launcher with our own command line.
    ours = {os.getpid(), psutil.Process().ppid()}
    for process in psutil.process_iter():
        # On Windows, a process that is just starting or ending can give any error.
        with suppress(psutil.Error, OSError):
            theirs = process.pid not in ours and "python" in process.name().lower()
            if theirs and process.cmdline()[-2:] == sys.orig_argv[-2:]:
                return True
    return False


class Counters(NamedTuple):
    time_s: float
    others_busy_s: float
    steal_s: float | None
    suspended_s: float


def _read_counters() -> Counters:
    machine, ours = psutil.cpu_times(), psutil.Process().cpu_times()
    others_busy_s = sum(getattr(machine, name, 0) for name in BUSY_TIMES) - ours.user - ours.system
    steal_s = getattr(machine, "steal", None)
    return Counters(system.now_ns() / NS_PER_S, others_busy_s, steal_s, system.suspended_ns() / NS_PER_S)


class SensorRecorder(Recorder):
    def __init__(self, adapter: Adapter | None) -> None:
        self.adapter = adapter
        self.nvml_device = find_nvml_device(adapter) if adapter else None
        self.reading = Telemetry()
        self.scanned_s, self.other_worker_found = -math.inf, False
        self.begin_block()

    def _other_worker(self) -> bool:
        if time.monotonic() - self.scanned_s >= SCAN_EVERY_S:
            self.scanned_s, self.other_worker_found = time.monotonic(), other_worker_running()
        return self.other_worker_found

    def begin_block(self) -> None:
        self.other_worker = self._other_worker()
        # Windows gives the mean since the last reading.
        facts.cpu_mhz()
        self.before = _read_counters()

    def end_work(self) -> None:
        self.reading = self.read()

    def collect(self, block: Block) -> None:
        known = {name: value for name, value in asdict(self.reading).items() if value is not None}
        block.telemetry = replace(block.telemetry, **known)

    def read(self) -> Telemetry:
        """Since `begin_block`."""
        if self.nvml_device:
            gpu = nvml_state(self.nvml_device)
        else:
            gpu = facts.driver_gpu_state(self.adapter) if self.adapter else GpuState()
        cpu_mhz = facts.cpu_mhz()
        before, after = self.before, _read_counters()
        elapsed_s = after.time_s - before.time_s
        suspended_s = after.suspended_s - before.suspended_s
        steal_cores = None
        if before.steal_s is not None and after.steal_s is not None:
            steal_cores = (after.steal_s - before.steal_s) / elapsed_s
        # A sandbox may show all of the machine's counters as zero.
        other_cores = (after.others_busy_s - before.others_busy_s) / elapsed_s
        counting = any(getattr(psutil.cpu_times(), name, 0) for name in BUSY_TIMES)
        return Telemetry(
            gpu_clock_mhz=gpu.clock_mhz,
            gpu_temperature_c=gpu.temperature_c,
            gpu_throttling=gpu.throttling,
            cpu_mhz=cpu_mhz,
            other_cpu_cores=max(other_cores, 0.0) if counting else None,
            steal_cores=steal_cores if counting else None,
            suspended_s=suspended_s if suspended_s > SUSPEND_NOISE_S else 0.0,
            other_framepath=self.other_worker or self._other_worker(),
        )
