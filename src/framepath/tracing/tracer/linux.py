"""A tracefs instance of our own. Nothing outside it is written."""

import ctypes
import errno
import functools
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from framepath.tracing.tracer.protocol import NAME_PREFIX, Reply, TraceError

assert sys.platform == "linux"

TRACEFS = Path("/sys/kernel/tracing")
INSTANCES = TRACEFS / "instances"
CLONE_NEWNS, MS_REC, MS_PRIVATE = 0x20000, 0x4000, 0x40000
TRACE_CLOCKS = {time.CLOCK_MONOTONIC: "mono", time.CLOCK_MONOTONIC_RAW: "mono_raw"}
# The buffers share one budget, so that many CPUs take no more memory than a few.
BUDGET_KB, MAX_BUFFER_KB, MIN_BUFFER_KB = 256 * 1024, 64 * 1024, 512
READ_BYTES = 2**16
NEEDED_EVENTS = ("sched/sched_switch", "sched/sched_waking")
OTHER_EVENTS = (
    "sched/sched_migrate_task",
    "irq/irq_handler_e*",
    "irq/softirq_e*",
    "irq_vectors/*_entry",
    "irq_vectors/*_exit",
    "nmi/nmi_handler",
    "workqueue/workqueue_execute_start",
    "power/cpu_idle",
    "task/task_newtask",
)
LOSSES = re.compile(r"^(?:overrun|commit overrun|dropped events): (\d+)", re.MULTILINE)


def has_rights() -> bool:
    return os.geteuid() == 0 or os.access(INSTANCES, os.W_OK)


def _mount_privately() -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if (
        libc.unshare(CLONE_NEWNS)
        or libc.mount(None, b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None)
        or libc.mount(b"tracefs", bytes(TRACEFS), b"tracefs", ctypes.c_ulong(0), None)
    ):
        raise TraceError(
            f"The kernel's tracefs can't be mounted ({os.strerror(ctypes.get_errno())}). A container needs "
            "CAP_SYS_ADMIN for that, and the kernel needs CONFIG_FTRACE."
        )


def remove(name: str) -> bool:
    """The kernel refuses while the instance's tracer lives, since that holds one of its files open."""
    with suppress(OSError):
        (INSTANCES / name).rmdir()
    return not (INSTANCES / name).exists()


@functools.cache
def _kernel_functions() -> dict[int, str]:
    with Path("/proc/kallsyms").open(errors="replace") as lines:
        return {int(row[0], 16): row[2] for row in map(str.split, lines) if row[1] in "tT"}


class TracefsSession:
    def __init__(self, name: str) -> None:
        if not INSTANCES.is_dir():
            _mount_privately()
        self.folder = INSTANCES / name
        self.files = ExitStack()
        self.pipes: dict[int, int] = {}
        self.formats: dict[str, str] = {}
        self.enabled = False
        self.clock: int | None = None
        self.lost_before = 0

    def open(self) -> None:
        for left_behind in INSTANCES.glob(f"{NAME_PREFIX}*"):
            remove(left_behind.name)
        self.folder.mkdir()
        # Once this closes, even by a kill, the kernel stops the trace and frees its buffers.
        self._hold("free_buffer", os.O_WRONLY)
        self._set("options/disable_on_free", "1")
        self.stop()
        self._open_pipes()
        self._share(BUDGET_KB)
        events = self.folder / "events"
        for pattern in NEEDED_EVENTS + OTHER_EVENTS:
            for event in events.glob(pattern):
                self.formats[str(event.relative_to(events))] = (event / "format").read_text(errors="replace")
        if not self.formats.keys() >= set(NEEDED_EVENTS):
            raise TraceError("This kernel has no scheduler events to trace, or is locked down.")

    def _open_pipes(self) -> None:
        """Every possible CPU has a pipe, but one that has never been online has no buffer behind it."""
        cpus = {int(path.name.removeprefix("cpu")) for path in (self.folder / "per_cpu").iterdir()}
        for cpu in sorted(cpus - self.pipes.keys()):
            pipe = os.open(self.folder / f"per_cpu/cpu{cpu}/trace_pipe_raw", os.O_RDONLY | os.O_NONBLOCK)
            try:
                with suppress(BlockingIOError):
                    os.read(pipe, READ_BYTES)
            except OSError as error:
                os.close(pipe)
                if error.errno != errno.ENODEV:
                    raise
            else:
                self.files.callback(os.close, pipe)
                self.pipes[cpu] = pipe

    def _share(self, budget_kb: int) -> None:
        self._set("buffer_size_kb", str(max(MIN_BUFFER_KB, min(MAX_BUFFER_KB, budget_kb // len(self.pipes)))))

    def _hold(self, name: str, flags: int) -> int:
        descriptor = os.open(self.folder / name, flags)
        self.files.callback(os.close, descriptor)
        return descriptor

    def _set(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def start(self, clock: int = time.CLOCK_MONOTONIC_RAW, budget_kb: int = 0) -> None:
        """On the clock that the caller's marks are taken on. One who reads as it goes needs less memory."""
        # An experiment's side may have brought a CPU online.
        self._open_pipes()
        if budget_kb:
            self._share(min(budget_kb, BUDGET_KB))
        if clock != self.clock:
            self._set("trace_clock", TRACE_CLOCKS[clock])
            self.clock = clock
        if not self.enabled:
            for event in self.formats:
                self._set(f"events/{event}/enable", "1")
            self.enabled = True
        self.lost_before = self._lost()
        self._set("tracing_on", "1")

    def stop(self) -> None:
        self._set("tracing_on", "0")

    def rest(self) -> None:
        """An enabled event costs time even while nothing is recorded."""
        self._set("events/enable", "0")
        self.enabled = False

    def _lost(self) -> int:
        stats = "".join((self.folder / f"per_cpu/cpu{cpu}/stats").read_text() for cpu in self.pipes)
        return sum(map(int, LOSSES.findall(stats)))

    def read(self) -> Reply:
        head = {
            "formats": self.formats,
            "page_format": (self.folder / "events/header_page").read_text(),
            "lost_events": self._lost() - self.lost_before,
        }
        return head, self._drain()

    def _drain(self) -> Iterator[bytes]:
        """A part for each CPU: its number in four bytes, then its pages."""
        for cpu, pipe in self.pipes.items():
            pages = [cpu.to_bytes(4, "little")]
            with suppress(BlockingIOError):
                while page := os.read(pipe, READ_BYTES):
                    pages.append(page)
            yield b"".join(pages)

    def symbols(self, addresses: Sequence[int]) -> list[str | None]:
        return [_kernel_functions().get(address) for address in addresses]

    def close(self) -> None:
        self.files.close()
        remove(self.folder.name)
