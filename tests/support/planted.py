"""A program that takes one CPU in bursts, and notes for itself when it had that CPU."""

import subprocess
import sys
from contextlib import contextmanager

import numpy as np

from framepath.analysis.causes.blame import Ledger
from framepath.analysis.causes.charges import Phase, charge_block
from framepath.analysis.run.timeline import build_timeline

# Two readings of the clock that are over 50 µs apart mean that something else ran between them.
BURSTS = """
import os, sys, time
from functools import partial
log, name, cpu, busy_ms, rest_ms, realtime = *sys.argv[1:3], *map(int, sys.argv[3:])
with open("/proc/self/comm", "w") as file:
    file.write(name)
os.sched_setaffinity(0, {cpu})
if realtime:
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
now = partial(time.clock_gettime_ns, time.CLOCK_MONOTONIC_RAW)
with open(log, "w", buffering=1) as file:
    while True:
        edges = [last := now()]
        while last < edges[0] + busy_ms * 1_000_000:
            if (latest := now()) - last > 50_000:
                edges += last, latest
            last = latest
        print(*edges, last, file=file)
        time.sleep(rest_ms / 1000)
"""


@contextmanager
def planted(folder, name, cpu, busy_ms, rest_ms, *, realtime=False):
    numbers = map(str, (cpu, busy_ms, rest_ms, int(realtime)))
    with subprocess.Popen([sys.executable, "-c", BURSTS, folder / f"{name}.log", name, *numbers]) as process:
        try:
            yield
        finally:
            process.kill()


def took_and_charged_ms(folder, name, result, phases=(Phase.TIMER_WAKE, Phase.FENCE)):
    """For each frame that it struck, by its own log. `phases` are the first and last that need its CPU."""
    held_ns = np.array((folder / f"{name}.log").read_text().split(), np.int64).reshape(-1, 2)
    charged = (charge_block(block, software_gpu=True) for block in build_timeline(result).blocks)
    ledger = Ledger([block for block in charged if block])
    since_ns, until_ns = ledger.edges_ns[:, [phases[0]]], ledger.edges_ns[:, [phases[1] + 1]]
    overlap_ns = np.minimum(until_ns, held_ns[:, 1]) - np.maximum(since_ns, held_ns[:, 0])
    took_ms = np.maximum(overlap_ns, 0).sum(axis=1) / 1e6
    charged_ms = ledger.by_frame_ms(
        np.array([one.name == name for one in ledger.holders])[ledger.charges.holder]
    )
    struck = (took_ms > 0) | (charged_ms > 0)
    return took_ms[struck], charged_ms[struck]
