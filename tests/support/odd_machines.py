"""framepath's command line on a machine that its worker simulates: odd_machines.py KIND ARGUMENTS...

The GPU's clock is simulated by swapping the driver's function pointers, so the real loop meets it.
"""

import ctypes
import os
import signal
import sys
import time
from pathlib import Path

from msgspec.structs import replace

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import faulty

TRUTH = "FRAMEPATH_TEST_TRUTH"
"""The variable that names a file, in which each frame's last tick is logged with its true time."""
DEVIATION_NS = 3_000
STRIX_OFFSET_NS = 11_851_500_000
STOP_NS = 20_000
SLEW, SLEW_AFTER_FRAMES = 500e-6, 100
DELAY_MS, HEAVY_COMPLEXITY = 6, 12.0


def odd(kind):
    # Not at the top, where the worker would load it too.
    from support.command import WithOwnWorker

    return WithOwnWorker([sys.executable, "-P", __file__, kind])


class GpuClock:
    """Over lavapipe, whose ticks are CLOCK_MONOTONIC itself."""

    def __init__(self, *, offset_ns=0, stop_ns=0):
        self.offset_ns, self.stop_ns, self.calibrated = offset_ns, stop_ns, True
        self.slew_from_ns, self.slew_at_frame = 2**62, None
        self.frames = self.stopped_ns = 0
        self.log = Path(os.environ.get(TRUTH, os.devnull)).open("a", buffering=1)  # noqa: SIM115
        faulty._on_opening(self.swap_in)

    def ticks(self, true_ns):
        return true_ns - self.stopped_ns + round(SLEW * max(true_ns - self.slew_from_ns, 0))

    def swap_in(self, backend):
        from framepath.host.linux import offset_ns
        from framepath.native import call

        api = backend.commands.api

        def timestamps(device, pool, first, count, size, data, *rest):
            status = call(api.vkGetQueryPoolResults, device, pool, first, count, size, data, *rest)
            cells = (ctypes.c_int64 * 2).from_address(data)
            begin_ns, end_ns = cells
            self.frames += 1
            if self.frames == self.slew_at_frame:
                self.slew_from_ns = end_ns
            self.stopped_ns += self.stop_ns
            cells[:] = self.ticks(begin_ns) + self.offset_ns, self.ticks(end_ns) + self.offset_ns
            print(cells[1], end_ns + offset_ns(time.CLOCK_MONOTONIC), file=self.log)
            return status

        def pair(device, count, domains, data, deviation):
            status = call(api.vkGetCalibratedTimestampsKHR, device, count, domains, data, deviation)
            ticks = ctypes.c_int64.from_address(data)
            ticks.value = self.ticks(ticks.value)
            ctypes.c_int64.from_address(deviation).value = DEVIATION_NS
            return status if self.calibrated else faulty.VK_ERROR_DEVICE_LOST

        faulty.swap(
            backend,
            vkGetQueryPoolResults=faulty.callback(timestamps, 8),
            vkGetCalibratedTimestampsKHR=faulty.callback(pair, 5),
        )


def uncalibrated_then_offset_then_slewed():
    clock = GpuClock()

    def change(number, _rig, measure):
        clock.calibrated, clock.offset_ns = number > 1, STRIX_OFFSET_NS * (number == 2)
        if number == 3:
            clock.slew_at_frame = clock.frames + SLEW_AFTER_FRAMES
        return measure()

    faulty.around_blocks(change)


def offset():
    GpuClock(offset_ns=STRIX_OFFSET_NS)


def stopping():
    GpuClock(stop_ns=STOP_NS)


def crashing_driver():
    from framepath.gpu import choice

    choice.list_adapters = lambda _api: ctypes.string_at(8)


def fresh_windows():
    """As without MSVCP140.dll, which Numba's dispatcher imports."""
    load = ctypes.WinDLL

    def load_others(name, *arguments, **options):
        return load("absent.dll" if name.lower() == "msvcp140.dll" else name, *arguments, **options)

    ctypes.WinDLL, sys.modules["numba._dispatcher"] = load_others, None


def real_time():
    """Above any ordinary load. Block 1 is all on the last CPU; in block 2 only a pinned consumer is."""
    cpus = sorted(os.sched_getaffinity(0))

    def change(number, _rig, measure):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
        os.sched_setaffinity(0, cpus[-1:] if number == 1 else cpus[:1])
        return measure()

    faulty.around_blocks(change)


def stops_itself():
    """As Ctrl-Z would, once the measured signals have begun."""
    from framepath.measure import latency, rig

    tracks, run_track, attend = [], latency._run_track, rig.Rig.attend

    def keep(its_rig, track, *arguments):
        tracks.append(track)
        return run_track(its_rig, track, *arguments)

    def stop_once(self):
        if tracks and tracks[-1].published.load() > 40:
            tracks.clear()
            os.kill(os.getpid(), signal.SIGSTOP)
        attend(self)

    latency._run_track, rig.Rig.attend = keep, stop_once


def a_change_a_block():
    """A plain block, a heavy one, and one for each delay that can be injected."""
    from framepath.measure import benchmark
    from framepath.results.stages import INJECTABLE

    measure = benchmark.measure_latency

    def changed(rig, planned, complexity, **options):
        delays_ms = {INJECTABLE[planned.round - 2]: DELAY_MS} if planned.round > 1 else {}
        rig.settings = replace(rig.settings, inject_ms=delays_ms)
        return measure(rig, planned, HEAVY_COMPLEXITY if planned.round == 1 else complexity, **options)

    benchmark.measure_latency = changed


if __name__ == "__main__":
    kind = sys.argv.pop(1)
    if sys.argv[1:] == [faulty.WORKER]:
        from framepath.measure import worker

        globals()[kind]()
        worker.Worker().run()
    else:
        from framepath import cli
        from framepath.session import supervisor

        supervisor.WORKER_COMMAND = [*odd(kind), faulty.WORKER]
        cli.main()
