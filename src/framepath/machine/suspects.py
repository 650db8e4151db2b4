"""The busiest processes and interrupts during a block, from counters that need no rights."""

import os
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from framepath.actions import Measure
from framepath.events import Notice
from framepath.gpu.adapter import Adapter
from framepath.machine.gpu_users import GpuUsers
from framepath.recorder import Recorder
from framepath.results.records import Block
from framepath.results.trace import (
    DPC,
    INTERRUPT,
    MAX_NAME_CHARACTERS,
    PROCESS,
    GpuUser,
    Suspect,
    mean_gpu_users,
    mean_suspects,
)

# Reading every process takes tens of milliseconds, so an experiment's short slices are sampled.
MIN_INTERVAL_S = 1.5
MIN_CORES, MIN_PER_SECOND = 0.02, 200
HEAVY_CORES = 0.25
KEPT, TOLD = 8, 5
NOTICE_CODE = "suspects"
# "36:  0  156244  PCI-MSIX-0000:00:02.0  1-edge  virtio1-req.0". Lines without a number are the CPUs' own.
DEVICE_LINE = re.compile(r"^ *\d+:((?: +\d+)+) .*  (\S.*)$", re.MULTILINE)
KERNEL_THREAD_NUMBER = re.compile(r"(?<=[a-z])/(?:u?\d|R-).*")


class Reading(NamedTuple):
    time_s: float
    busy_s: dict[tuple[int, str, str], float]
    """By process id, kind and name."""
    interrupts: Counter[str]


def device_interrupts(text: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for by_cpu, name in DEVICE_LINE.findall(text):
        counts[name.strip()[:MAX_NAME_CHARACTERS]] += sum(map(int, by_cpu.split()))
    return counts


def own_processes() -> frozenset[int]:
    """This worker and its supervisor. In a Windows venv, a launcher stands between the two."""
    launched = sys.platform == "win32" and sys.prefix != sys.base_prefix
    with suppress(psutil.Error):
        return frozenset(
            {os.getpid(), *(parent.pid for parent in psutil.Process().parents()[: 1 + launched])}
        )
    return frozenset({os.getpid()})


def _read(ignored: frozenset[int]) -> Reading:
    busy_s, interrupts = {}, Counter[str]()
    for pid in set(psutil.pids()) - ignored:
        # On Windows, a process that is just starting or ending can give any error.
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            with process.oneshot():
                name = KERNEL_THREAD_NUMBER.sub("", process.name()).encode(errors="replace").decode()
                busy_s[pid, PROCESS, name[:MAX_NAME_CHARACTERS]] = sum(process.cpu_times()[:2])
    if sys.platform == "win32":
        times = psutil.cpu_times()
        busy_s |= {(0, DPC, "all drivers"): times.dpc, (0, INTERRUPT, "all drivers"): times.interrupt}
    else:
        with suppress(OSError):
            interrupts = device_interrupts(Path("/proc/interrupts").read_text(errors="replace"))
    return Reading(time.monotonic(), busy_s, interrupts)


def suspects_between(before: Reading, after: Reading) -> list[Suspect]:
    elapsed_s = after.time_s - before.time_s
    # By id alone for a process, since it may change its name.
    earlier_s = {key[:2]: busy_s for key, busy_s in before.busy_s.items()}
    cores = defaultdict[tuple[str, str], float](float)
    for (pid, kind, name), busy_s in after.busy_s.items():
        cores[kind, name] += max(busy_s - earlier_s.get((pid, kind), 0), 0) / elapsed_s
    busiest = sorted(cores.items(), key=lambda item: -item[1])[:KEPT]
    return [Suspect(kind, name, cores=share) for (kind, name), share in busiest if share >= MIN_CORES] + [
        Suspect(INTERRUPT, name, per_second=count / elapsed_s)
        for name, count in (after.interrupts - before.interrupts).most_common(KEPT)
        if count / elapsed_s >= MIN_PER_SECOND
    ]


def _worded(suspect: Suspect) -> str:
    what = suspect.name if suspect.kind == PROCESS else f"{suspect.kind}s of {suspect.name}"
    if suspect.cores is None:
        return f"{what} ({suspect.per_second:,.0f} a second)"
    return f"{what} ({suspect.cores:.0%} of a core)"


class Suspects(Recorder):
    """It comes after the kernel's trace among the recorders: only a traced block keeps processes' names."""

    def __init__(self, tell: Callable[[Notice], None], adapter: Adapter | None = None) -> None:
        # Process 0 is Windows' idle time.
        self.own_processes = own_processes() | {0}
        self.tell = tell
        self.before: Reading | None = None
        self.due_s = 0.0
        self.found: list[list[Suspect]] = []
        self.traced = False
        self.gpu = GpuUsers(adapter, self.own_processes) if adapter and adapter.kind != "software" else None
        self.gpu_users: list[list[GpuUser] | None] = []

    def begin_block(self) -> None:
        self.before = _read(self.own_processes) if time.monotonic() >= self.due_s else None
        if self.before and self.gpu:
            self.gpu.begin()

    def end_work(self) -> None:
        if self.before:
            self.found.append(suspects_between(self.before, _read(self.own_processes)))
            self.gpu_users.append(self.gpu.since_begin() if self.gpu else None)
            self.due_s = self.before.time_s + MIN_INTERVAL_S

    def collect(self, block: Block) -> None:
        self.traced |= block.trace is not None and block.trace.reason is None
        if self.before:
            block.suspects = [one for one in self.found[-1] if block.trace or one.kind != PROCESS]
            block.gpu_users = self.gpu_users[-1] if block.trace else None

    def finish(self) -> None:
        suspects = mean_suspects(self.found)
        busy = [one for one in suspects if (one.cores or 0) >= MIN_CORES][:TOLD]
        busy += [one for one in suspects if (one.per_second or 0) >= MIN_PER_SECOND][:TOLD]
        on_gpu = mean_gpu_users([users for users in self.gpu_users if users is not None])[:TOLD]
        worded = [f"{one.name} ({one.busy_share:.1%} of the GPU)" for one in on_gpu if one.busy_share]
        if self.traced:
            # The result will not name them, yet it asks the user to close them.
            if heavy := [one for one in busy if one.kind == PROCESS and (one.cores or 0) >= HEAVY_CORES]:
                self.tell(
                    Notice(f"Busy during this run: {', '.join(map(_worded, heavy))}.", None, NOTICE_CODE)
                )
        elif busy or worded:
            names = ", ".join([*map(_worded, busy), *worded])
            text = f"Suspects, busy during this run: {names}. Tracing shows who delayed frames."
            self.tell(Notice(text, Measure({"trace": True}), NOTICE_CODE))
