"""The clock, the timer, the event and the process's settings."""

import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

from framepath.errors import FramepathError
from framepath.host import windows
from framepath.native import call, compiled, load_acquire
from framepath.results.marks import NS_PER_MS, NS_PER_S

from support.function_table import address

pytestmark = [pytest.mark.windows, pytest.mark.cores]


@compiled
def lateness_ns(host, ahead_ns):
    deadline_ns = host.now_ns() + ahead_ns
    host.sleep_until(deadline_ns)
    return host.now_ns() - deadline_ns


@compiled
def converted(host, ticks):
    return host.ticks_to_ns(ticks)


@pytest.fixture
def host():
    event = windows.Event()
    with windows.this_thread(event) as host:
        yield host
    event.close()


@pytest.mark.parametrize("frequency_hz", [10_000_000, 3_579_545, 24_000_000, 4_200_000_000])
def test_ticks_convert_exactly_after_ten_years_up(host, frequency_hz):
    ticks = frequency_hz * 10 * 365 * 86400 + frequency_hz - 1
    exact_ns = ticks * NS_PER_S // frequency_hz
    assert converted(host._replace(frequency_hz=frequency_hz), ticks) == exact_ns
    assert windows.qpc_to_ns(np.array([ticks]), frequency_hz).tolist() == [exact_ns]


def test_the_timed_threads_read_pythons_own_counter(host):
    readings_ns = [windows.now_ns(), host.now_ns(), windows.now_ns()]
    assert readings_ns == sorted(readings_ns)
    before_ns = time.perf_counter_ns(), windows.now_ns(), windows.suspended_ns()
    time.sleep(0.5)
    assert windows.now_ns() - before_ns[1] == pytest.approx(time.perf_counter_ns() - before_ns[0], rel=0.2)
    assert abs(windows.suspended_ns() - before_ns[2]) < 200 * NS_PER_MS


def test_a_sleep_never_ends_early(host):
    assert windows.timer_kind() == "high-resolution waitable timer"
    assert min(lateness_ns(host, ahead_ns) for ahead_ns in [-NS_PER_MS, 0, 1, *[3 * NS_PER_MS] * 50]) >= 0


def test_a_timer_that_ends_early_is_set_again_and_always_relatively(host):
    dues = []

    def set_for_half(timer, due, *rest):
        dues.append(load_acquire(due))
        half = np.array([dues[-1] // 2])
        return call(windows.KERNEL32.SetWaitableTimerEx, timer, half.ctypes.data, *rest)

    hasty = host._replace(kernel32=host.kernel32._replace(SetWaitableTimerEx=address(set_for_half, 7)))
    assert lateness_ns(hasty, NS_PER_S) >= 0
    assert 1 < len(dues) < 40 and max(dues) < 0
    assert dues[0] * windows.NS_PER_TIMER_UNIT == pytest.approx(-NS_PER_S, rel=0.3)


def test_where_the_high_resolution_timer_is_refused_the_ordinary_one_is_used_and_named(monkeypatch):
    real = windows.KERNEL32

    def before_1803(attributes, name, flags, access):
        return 0 if flags else call(real.CreateWaitableTimerExW, attributes, name, flags, access)

    monkeypatch.setattr(windows, "KERNEL32", real._replace(CreateWaitableTimerExW=address(before_1803, 4)))
    assert windows.timer_kind() == "ordinary waitable timer"
    with windows.this_thread(windows.Event()) as host:
        assert host.timer and lateness_ns(host, 5 * NS_PER_MS) >= 0

    monkeypatch.setattr(windows, "KERNEL32", real._replace(CreateWaitableTimerExW=address(lambda *_: 0, 4)))
    with pytest.raises(FramepathError, match="refused a waitable timer"):
        windows.timer_kind()


def test_the_event_releases_one_wait_for_each_setting(host):
    host.set_event()
    host.wait_for_event()
    waiter = threading.Thread(target=host.wait_for_event)
    waiter.start()
    waiter.join(0.3)
    blocked = waiter.is_alive()
    host.set_event()
    waiter.join()
    assert blocked


def test_a_pinned_thread_runs_on_its_cpu_and_a_refusal_is_an_error():
    allowed, seen = psutil.Process().cpu_affinity(), []

    def look(cpu):
        with windows.this_thread(windows.Event(), cpu) as host:
            seen.append(host.current_cpu())

    for cpu in allowed:
        thread = threading.Thread(target=look, args=[cpu])
        thread.start()
        thread.join()
    assert seen == allowed
    with pytest.raises(FramepathError, match=r"on CPU 64\. Choose another CPU"):
        look(64)


def test_a_prepared_process_has_its_priority_and_keeps_the_display_awake():
    script = (
        "import psutil; from framepath.host.windows import Power, prepare_process;"
        "prepare_process(high_priority=True);"
        "print(int(psutil.Process().nice()), Power.SetThreadExecutionState(Power.ES_CONTINUOUS))"
    )
    priority, state = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert priority == psutil.HIGH_PRIORITY_CLASS
    assert state & windows.Power.ES_DISPLAY_REQUIRED


def test_throttling_is_turned_off_and_a_refused_priority_names_the_privilege(monkeypatch):
    requests = []

    def record(_process, _kind, state, _size):
        requests.append((state._obj.ControlMask, state._obj.StateMask))

    monkeypatch.setattr(windows.Threading, "SetProcessInformation", record)
    monkeypatch.setattr(windows.Threading, "SetPriorityClass", lambda *_: 0)
    monkeypatch.setattr(windows.Power, "SetThreadExecutionState", lambda _: 0)
    with pytest.raises(FramepathError, match="SeIncreaseBasePriorityPrivilege"):
        windows.prepare_process(high_priority=True)
    assert requests == [(0b001, 0), (0b101, 0)]
