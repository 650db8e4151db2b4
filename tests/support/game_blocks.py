"""A Game block from a simulated machine. With GPU time G, CPU time C and a frame interval T, its latency is:

    N >= 2 in flight   (N + 1/2) G          one in flight   3/2 (C + G)
    a cap              T/2 + C + G          just in time    G/2 + C + G

In fifo a frame also needs a free image, so the display sets the rate and holds the queue.
"""

import math

import numpy as np

from framepath.results.game import STARTS_TABLE, BlockPacing, cap_in_fps
from framepath.results.machine import Telemetry
from framepath.results.marks import FRAME_COLUMNS, PAIR_COLUMNS, ScreenState, empty_table
from framepath.results.records import Block

GPU_OFFSET_TICKS = 7_000_000_000
REFRESH_NS = 16_666_667
FENCE_NS, SCAN_OUT_NS = 20_000, 300_000
SETTLING_NS = 3 * 10**9


def game_block(settings, durations_ms, *, start_ns, rng, gpu_ms, present_mode=None, screen=False):
    """`durations_ms` gives each consecutive stage, and frames take its values in turn.

    `gpu_ms` is the mean GPU time. `screen` says whether the display reports its times.
    """
    ns = {
        stage: np.rint(np.asarray(ms) * 1e6).astype(np.int64).tolist() for stage, ms in durations_ms.items()
    }
    count = len(ns["cpu_processing"])
    deadline = start_ns + np.cumsum(rng.integers(8_000_000, 12_000_001, count))
    signal = deadline + rng.integers(50_000, 70_000, count)
    pacing = BlockPacing(
        gpu_ms=gpu_ms, gpu_fps=1000 / gpu_ms, cap_fps=cap_in_fps(settings.fps_cap, 1000 / gpu_ms)
    )
    marks = _play(settings, pacing, ns, start_ns - SETTLING_NS, signal[-1], present_mode)
    marks = marks[:, np.searchsorted(marks[1], signal[0]) :]
    due, wake, cpu_end, submit, submitted, begin, end, shown = marks

    frames = empty_table(FRAME_COLUMNS, len(wake))
    frames |= {"consumer_wake": wake, "cpu_end": cpu_end, "submit_start": submit, "submit_end": submitted}
    frames |= {"gpu_begin_ticks": begin + GPU_OFFSET_TICKS, "gpu_end_ticks": end + GPU_OFFSET_TICKS}
    frames |= {"fence_wait": submitted + 1, "fence_seen": end + FENCE_NS, "slot_ready": end + FENCE_NS}
    if present_mode:
        frames |= {"present_start": submitted + 10_000, "present_end": submitted + 15_000}
    if screen:
        kept = np.diff(shown, append=0) != 0
        frames["screen_time"][kept] = shown[kept]
        frames["screen_state"] = np.where(kept, ScreenState.DISPLAYED, ScreenState.DISCARDED)
    rows = np.searchsorted(wake, signal)
    pair_ns = np.append(np.arange(start_ns, end[-1], 250_000_000), end[-1] + 1_000_000)
    times = {"deadline": deadline, "generator_wake": signal - 100, "signal": signal}
    tables = {
        "signals": times | {"frame_id": rows, "ready_at": due[rows]},
        "frames": frames,
        STARTS_TABLE: {"due": due},
        "driver_pairs": {
            "gpu_ticks": pair_ns + GPU_OFFSET_TICKS,
            "cpu_ns": pair_ns,
            "deviation_ns": np.full(len(pair_ns), 3_000),
        },
        "bracket_pairs": empty_table(PAIR_COLUMNS),
    }
    telemetry = Telemetry(gpu_clock_mhz=1980.0, other_cpu_cores=0.02)
    return Block(mode="game", complexity=1114.0, telemetry=telemetry, pacing=pacing, tables=tables)


def _play(settings, pacing, ns, now, until_ns, present_mode):
    in_flight, count = settings.frames_in_flight, len(ns["cpu_processing"])
    interval = round(1e9 / pacing.cap_fps) if pacing.cap_fps else 0
    lead = sum(round(np.median(values)) for stage, values in ns.items() if stage != "gpu_execution")
    gpu_ns, margin = round(pacing.gpu_ms * 1e6), round(0.4 * np.std(ns["gpu_execution"]))
    ends, shown, rows, due, begin, wake = [now] * in_flight, [now] * in_flight, [], now, now, now
    while wake < until_ns:
        waking, work, pause, driver, drawing = (values[len(rows) % count] for values in ns.values())
        free = max(now, ends[-in_flight] + FENCE_NS, shown[-in_flight] if present_mode == "fifo" else 0)
        due = max(due + interval, free, begin + gpu_ns - lead - margin if settings.just_in_time else 0)
        wake = due + waking
        submit = wake + work + pause
        now = submit + driver * 9 // 10
        begin = max(submit + driver, ends[-1] + 1)
        ends.append(begin + drawing)
        earliest = max(ends[-1], shown[-1] + 1) if present_mode == "fifo" else ends[-1]
        vblank = math.ceil(earliest / REFRESH_NS) * REFRESH_NS
        shown.append(ends[-1] + SCAN_OUT_NS if present_mode == "immediate" else vblank)
        rows.append((due, wake, wake + work, submit, now, begin, ends[-1], shown[-1]))
        now += 20_000
    return np.array(rows, np.int64).T.copy()
