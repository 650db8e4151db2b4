"""Windows: QueryPerformanceCounter, a waitable timer and an event."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import numpy as np
from win32more import windll
from win32more.Windows.Win32.Foundation import CloseHandle
from win32more.Windows.Win32.System import Performance, Power, Threading, WindowsProgramming

from framepath.errors import FramepathError
from framepath.native import address_of, call, compiled_methods, inlined
from framepath.results.marks import MISSING, NS_PER_S, Ints

Ticks = TypeVar("Ticks", int, Ints)

NS_PER_TIMER_UNIT = 100
NO_TOLERABLE_DELAY = 0
TIMER_ACCESS = Threading.TIMER_MODIFY_STATE | Threading.SYNCHRONIZATION_SYNCHRONIZE
# In order of preference. Windows refuses the first before Windows 10 1803.
TIMER_FLAGS = {
    "high-resolution waitable timer": Threading.CREATE_WAITABLE_TIMER_HIGH_RESOLUTION,
    "ordinary waitable timer": 0,
}

kernel32, ntdll = windll.kernel32, windll.ntdll


def _frequency_hz() -> int:
    frequency_hz = ctypes.c_int64()
    Performance.QueryPerformanceFrequency(frequency_hz)
    return frequency_hz.value


FREQUENCY_HZ = _frequency_hz()


@inlined
def qpc_to_ns(ticks: Ticks, frequency_hz: int) -> Ticks:
    """In two parts: at 10 MHz, ticks × 10⁹ overflows 15 minutes after boot."""
    return ticks // frequency_hz * NS_PER_S + ticks % frequency_hz * NS_PER_S // frequency_hz


class Kernel32(NamedTuple):
    QueryPerformanceCounter: int
    CreateWaitableTimerExW: int
    SetWaitableTimerEx: int
    WaitForSingleObject: int
    SetEvent: int
    GetCurrentProcessorNumber: int


KERNEL32 = Kernel32._make(address_of(getattr(kernel32, name)) for name in Kernel32._fields)


@compiled_methods
class WindowsHost(NamedTuple):
    kernel32: Kernel32
    frequency_hz: int
    event: int
    timer: int
    large_integer: Ints

    def now_ns(self) -> int:
        call(self.kernel32.QueryPerformanceCounter, self.large_integer.ctypes.data)
        return qpc_to_ns(int(self.large_integer[0]), self.frequency_hz)

    def ticks_to_ns(self, ticks: int) -> int:
        return qpc_to_ns(int(ticks), self.frequency_hz)

    def sleep_until(self, deadline_ns: int) -> None:
        # An absolute due time is on the wall clock. A relative one is negative, and may end a tick early.
        due = self.large_integer.ctypes.data
        ahead_ns = deadline_ns - self.now_ns()
        while ahead_ns > 0:
            self.large_integer[0] = -ahead_ns // NS_PER_TIMER_UNIT
            if call(self.kernel32.SetWaitableTimerEx, self.timer, due, 0, 0, 0, 0, NO_TOLERABLE_DELAY):
                call(self.kernel32.WaitForSingleObject, self.timer, Threading.INFINITE)
            ahead_ns = deadline_ns - self.now_ns()

    def set_event(self) -> None:
        call(self.kernel32.SetEvent, self.event)

    def wait_for_event(self) -> None:
        call(self.kernel32.WaitForSingleObject, self.event, Threading.INFINITE)

    def current_cpu(self) -> int:
        return call(self.kernel32.GetCurrentProcessorNumber)

    def run_queue_ns(self) -> int:
        return MISSING


class Event:
    """It resets as it releases a waiter."""

    def __init__(self) -> None:
        self.handle: int = Threading.CreateEventW(None, False, False, None)
        if not self.handle:
            raise FramepathError("Windows refused an event: it is out of handles. Close some programs.")

    def close(self) -> None:
        CloseHandle(self.handle)


@contextmanager
def _timer() -> Iterator[tuple[str, int]]:
    for kind, flags in TIMER_FLAGS.items():
        # Only a handle's low 32 bits are significant.
        if handle := call(KERNEL32.CreateWaitableTimerExW, 0, 0, flags, TIMER_ACCESS):
            try:
                yield kind, handle
            finally:
                CloseHandle(handle)
            return
    raise FramepathError("Windows refused a waitable timer: it is out of handles. Close some programs.")


@contextmanager
def this_thread(event: Event, cpu: int | None = None) -> Iterator[WindowsHost]:
    """Changes nothing beyond the calling thread."""
    if cpu is not None and not Threading.SetThreadAffinityMask(Threading.GetCurrentThread(), 1 << cpu):
        raise FramepathError(f"Windows refused to keep a thread on CPU {cpu}. Choose another CPU.")
    with _timer() as (_, timer):
        yield WindowsHost(KERNEL32, FREQUENCY_HZ, event.handle, timer, np.zeros(1, np.int64))


def now_ns() -> int:
    ticks = ctypes.c_int64()
    Performance.QueryPerformanceCounter(ticks)
    return qpc_to_ns(ticks.value, FREQUENCY_HZ)


def suspended_ns() -> int:
    """It grows by the time spent asleep, which QPC counts and the unbiased interrupt time does not."""
    awake = ctypes.c_uint64()
    WindowsProgramming.QueryUnbiasedInterruptTime(awake)
    return now_ns() - awake.value * NS_PER_TIMER_UNIT


def timer_kind() -> str:
    with _timer() as (kind, _):
        return kind


def wine_version() -> str | None:
    if not hasattr(ntdll, "wine_get_version"):
        return None
    ntdll.wine_get_version.restype = ctypes.c_char_p
    return str(ntdll.wine_get_version().decode())


def prepare_process(*, high_priority: bool) -> None:
    """All of it ends with the process. The display stays awake for as long as the calling thread lives."""
    process = Threading.GetCurrentProcess()
    speed = Threading.PROCESS_POWER_THROTTLING_EXECUTION_SPEED
    # Windows 10 refuses the second request, and then the first stands.
    for controlled in speed, speed | Threading.PROCESS_POWER_THROTTLING_IGNORE_TIMER_RESOLUTION:
        never = Threading.PROCESS_POWER_THROTTLING_STATE(
            Version=Threading.PROCESS_POWER_THROTTLING_CURRENT_VERSION, ControlMask=controlled, StateMask=0
        )
        Threading.SetProcessInformation(
            process, Threading.ProcessPowerThrottling, ctypes.byref(never), ctypes.sizeof(never)
        )
    Power.SetThreadExecutionState(Power.ES_CONTINUOUS | Power.ES_SYSTEM_REQUIRED | Power.ES_DISPLAY_REQUIRED)
    if not high_priority:
        return
    Threading.SetPriorityClass(process, Threading.HIGH_PRIORITY_CLASS)
    # A job's limit leaves the class as it was, with no error.
    if Threading.GetPriorityClass(process) != Threading.HIGH_PRIORITY_CLASS:
        raise FramepathError(
            "Windows refused high priority. Run it with SeIncreaseBasePriorityPrivilege, as an "
            "administrator has, and outside any job that limits priority; or keep the normal priority."
        )
