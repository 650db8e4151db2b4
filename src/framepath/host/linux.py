"""Linux: CLOCK_MONOTONIC_RAW, clock_nanosleep and a semaphore."""

import ctypes
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framepath.errors import FramepathError
from framepath.native import address_of, call, compiled_methods, inlined
from framepath.results.marks import MISSING, NS_PER_S, Ints

assert sys.platform == "linux"

# NTP slews CLOCK_MONOTONIC, by up to 8% under chrony. It is still the one to sleep on, as the raw clock has
# no timers, and the one to ask drivers for, as lavapipe gives it whichever is asked.
CLOCK_MONOTONIC = time.CLOCK_MONOTONIC
HOST_CLOCK = time.CLOCK_MONOTONIC_RAW
OFFSET_TRIES = 3
TIMER_ABSTIME = 1
PR_SET_TIMERSLACK = 29
SEM_T_BYTES = 64
HIGH_PRIORITY_NICE = -10
SPACE, ZERO = b" 0"

libc = ctypes.CDLL(None)


class Libc(NamedTuple):
    clock_gettime: int
    clock_nanosleep: int
    sem_post: int
    sem_wait: int
    sched_getcpu: int
    pread: int


@inlined
def _read_ns(host: "LinuxHost", clock_id: int) -> int:
    call(host.libc.clock_gettime, clock_id, host.timespec.ctypes.data)
    return int(host.timespec[0] * NS_PER_S + host.timespec[1])


@compiled_methods
class LinuxHost(NamedTuple):
    libc: Libc
    semaphore: int
    schedstat_fd: int
    timespec: Ints
    text: NDArray[np.uint8]

    def now_ns(self) -> int:
        return _read_ns(self, HOST_CLOCK)

    def ticks_to_ns(self, ticks: int) -> int:
        # The tightest bracket, so that an interruption doesn't count as an offset.
        offset_ns, tightest_ns = 0, -1
        for _ in range(OFFSET_TRIES):
            before_ns, slewed_ns, after_ns = self.now_ns(), _read_ns(self, CLOCK_MONOTONIC), self.now_ns()
            if tightest_ns < 0 or after_ns - before_ns < tightest_ns:
                offset_ns, tightest_ns = (before_ns + after_ns) // 2 - slewed_ns, after_ns - before_ns
        return ticks + offset_ns

    def sleep_until(self, deadline_ns: int) -> None:
        # Read in this order, an interruption makes the sleep short, as a signal handler or a slew can.
        while self.now_ns() < deadline_ns:
            due_ns = _read_ns(self, CLOCK_MONOTONIC) + deadline_ns - self.now_ns()
            self.timespec[0] = due_ns // NS_PER_S
            self.timespec[1] = due_ns % NS_PER_S
            call(self.libc.clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, self.timespec.ctypes.data, 0)

    def set_event(self) -> None:
        call(self.libc.sem_post, self.semaphore)

    def wait_for_event(self) -> None:
        call(self.libc.sem_wait, self.semaphore)

    def current_cpu(self) -> int:
        cpu = call(self.libc.sched_getcpu)
        return cpu if cpu >= 0 else MISSING

    def run_queue_ns(self) -> int:
        if self.schedstat_fd < 0:
            return MISSING
        # The file reads "running_ns waiting_ns timeslices", or "0 0 0" where the kernel keeps no count.
        length = call(self.libc.pread, self.schedstat_fd, self.text.ctypes.data, len(self.text), 0)
        field, waiting_ns = 0, 0
        for position in range(length):
            if self.text[position] == SPACE:
                field += 1
            elif field == 1:
                waiting_ns = 10 * waiting_ns + int(self.text[position]) - ZERO
            elif field == 2:
                return waiting_ns if self.text[position] != ZERO else MISSING
        return MISSING


class Event:
    def __init__(self) -> None:
        self.memory = ctypes.create_string_buffer(SEM_T_BYTES)
        self.handle = ctypes.addressof(self.memory)
        libc.sem_init(self.memory, 0, 0)

    def close(self) -> None:
        libc.sem_destroy(self.memory)


@contextmanager
def this_thread(event: Event, cpu: int | None = None) -> Iterator[LinuxHost]:
    """Changes nothing beyond the calling thread."""
    if cpu is not None:
        os.sched_setaffinity(0, {cpu})
    # The default slack of 50 µs would read as timer lateness.
    libc.prctl(PR_SET_TIMERSLACK, ctypes.c_ulong(1))
    with ExitStack() as stack:
        schedstat_fd = -1
        with suppress(OSError):
            schedstat_fd = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
            stack.callback(os.close, schedstat_fd)
        functions = Libc._make(address_of(getattr(libc, name)) for name in Libc._fields)
        yield LinuxHost(functions, event.handle, schedstat_fd, np.zeros(2, np.int64), np.zeros(96, np.uint8))


def now_ns() -> int:
    return time.clock_gettime_ns(HOST_CLOCK)


def offset_ns(clock_id: int) -> int:
    """What to add to a recent time on another clock to reach ours, by the tightest of three brackets."""
    if clock_id == HOST_CLOCK:
        return 0
    brackets = [(now_ns(), time.clock_gettime_ns(clock_id), now_ns()) for _ in range(OFFSET_TRIES)]
    before_ns, theirs_ns, after_ns = min(brackets, key=lambda bracket: bracket[2] - bracket[0])
    return (before_ns + after_ns) // 2 - theirs_ns


def suspended_ns() -> int:
    """It grows by the time spent suspended."""
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME) - time.clock_gettime_ns(CLOCK_MONOTONIC)


def timer_kind() -> str:
    return "clock_nanosleep"


def prepare_process(*, high_priority: bool) -> None:
    """Threads that start later inherit the priority."""
    if not high_priority:
        return
    try:
        os.setpriority(os.PRIO_PROCESS, 0, HIGH_PRIORITY_NICE)
    except PermissionError as error:
        raise FramepathError(
            f"High priority (nice {HIGH_PRIORITY_NICE}) needs the CAP_SYS_NICE privilege, or an "
            "RLIMIT_NICE of 30. Run it as root, raise `nice` in limits.conf, or keep the normal priority."
        ) from error
