"""Results from a simulated machine, whose true stage times the test chooses."""

import numpy as np

from framepath.results.machine import System, Telemetry
from framepath.results.marks import FRAME_COLUMNS, MISSING, PAIR_COLUMNS, ScreenState, empty_table
from framepath.results.modes import DEFAULT_MODES
from framepath.results.presentation import Presentation
from framepath.results.records import (
    Block,
    Calibration,
    CalibrationStep,
    GpuClock,
    Result,
    Settings,
    Workload,
)

STAGES_MS = {
    "signal_to_consumer_wake": 0.06,
    "cpu_processing": 0.2,
    "cpu_end_to_submit_start": 0.001,
    "submit_start_to_gpu_begin": 0.15,
    "gpu_execution": 0.13,
}
LOADED_GPU_MS = 8.333333
PERFORMANCE_MS = {"cpu_single": 0.2, "cpu_multi": 0.02, "gpu": 1.0, "combined": 1.4}
GPU_OFFSET_TICKS = 7_000_000_000
REFRESH_NS = 16_666_667


def latency_block(mode, durations_ms, *, start_ns=10**12, rng=None, screen=False):
    """`durations_ms` gives each consecutive stage for each signal; a frame takes its first signal's."""
    rng = rng or np.random.default_rng(0)
    ns = {stage: np.rint(np.asarray(ms) * 1e6).astype(np.int64) for stage, ms in durations_ms.items()}
    count = len(ns["cpu_processing"])
    deadline = start_ns + np.cumsum(rng.integers(8_000_000, 12_000_001, count))
    signal = deadline + rng.integers(50_000, 70_000, count)
    wake_ns = ns["signal_to_consumer_wake"].tolist()
    busy_ns = (sum(ns.values()) - ns["signal_to_consumer_wake"] + 101_000).tolist()

    firsts, wakes, frame_id, ready_at = [], [], [], []
    free = start_ns
    for index, sent in enumerate(signal.tolist()):
        if not wakes or sent > wakes[-1]:
            ready = free
            firsts.append(index)
            wakes.append(max(sent, ready) + wake_ns[index])
            free = wakes[-1] + busy_ns[index]
        frame_id.append(len(firsts) - 1)
        ready_at.append(ready)

    frames = empty_table(FRAME_COLUMNS, len(firsts))
    frames["consumer_wake"] = np.array(wakes)
    frames["cpu_end"] = frames["consumer_wake"] + ns["cpu_processing"][firsts]
    frames["submit_start"] = frames["cpu_end"] + ns["cpu_end_to_submit_start"][firsts]
    frames["submit_end"] = frames["submit_start"] + ns["submit_start_to_gpu_begin"][firsts] * 9 // 10
    gpu_begin = frames["submit_start"] + ns["submit_start_to_gpu_begin"][firsts]
    gpu_end = gpu_begin + ns["gpu_execution"][firsts]
    frames["gpu_begin_ticks"] = gpu_begin + GPU_OFFSET_TICKS
    frames["gpu_end_ticks"] = gpu_end + GPU_OFFSET_TICKS
    frames["fence_wait"] = frames["submit_end"] + 50_000
    frames["fence_seen"] = gpu_end + 100_000
    frames["slot_ready"] = gpu_end + 101_000
    frames["consumer_cpu"][:] = 1
    frames["run_queue_ns"][:] = 2_000
    if screen:
        frames["present_start"] = frames["submit_end"] + 10_000
        frames["present_end"] = frames["present_start"] + 30_000
        vblank = (gpu_end // REFRESH_NS + 1) * REFRESH_NS
        shown = np.diff(vblank, append=0) != 0
        frames["screen_time"] = np.where(shown, vblank, MISSING)
        frames["screen_state"] = np.where(shown, ScreenState.DISPLAYED, ScreenState.DISCARDED)

    pair_ns = np.append(np.arange(start_ns, free, 250_000_000), free + 1_000_000)
    tables = {
        "signals": {
            "deadline": deadline,
            "generator_wake": signal - 100,
            "signal": signal,
            "frame_id": np.array(frame_id),
            "ready_at": np.array(ready_at),
        },
        "frames": frames,
        "driver_pairs": {
            "gpu_ticks": pair_ns + GPU_OFFSET_TICKS,
            "cpu_ns": pair_ns,
            "deviation_ns": np.full(len(pair_ns), 3_000),
        },
        "bracket_pairs": empty_table(PAIR_COLUMNS),
    }
    loaded = mode == "loaded"
    telemetry = Telemetry(gpu_clock_mhz=1980.0 if loaded else 345.0, other_cpu_cores=0.02)
    return Block(mode=mode, complexity=1114.0 if loaded else 1.0, telemetry=telemetry, tables=tables)


def performance_block(times_ms):
    tables = {
        test: {"duration_ns": np.rint(ms * 1e6).astype(np.int64), "units": np.ones(len(ms), np.int64)}
        for test, ms in times_ms.items()
    }
    return Block(mode="performance", complexity=64.0, tables=tables)


def make_result(
    *, seed=0, blocks=4, signals=150, modes=DEFAULT_MODES, noise=0.02, adjust=None, screen=False, **fields
):
    """A complete benchmark. `adjust(mode, round, times_ms)` may change a block's arrays of times in place."""
    rng = np.random.default_rng(seed)
    made = []
    start_ns = 10**12
    for round_index in range(blocks):
        for mode in modes[:: -1 if round_index % 2 else 1]:
            typical_ms = PERFORMANCE_MS if mode == "performance" else STAGES_MS
            times_ms = {name: ms * rng.lognormal(0, noise, signals) for name, ms in typical_ms.items()}
            if mode == "loaded":
                times_ms["gpu_execution"] = LOADED_GPU_MS * rng.lognormal(0, noise / 50, signals)
            if adjust:
                adjust(mode, round_index, times_ms)
            if mode == "performance":
                made.append(performance_block(times_ms))
            else:
                made.append(latency_block(mode, times_ms, start_ns=start_ns, rng=rng, screen=screen))
                start_ns = int(made[-1].tables["frames"]["slot_ready"][-1])
            start_ns += 2_000_000_000

    steps = [
        ("bracket", 1.0, 0.13),
        ("bracket", 64.0, 2.9),
        ("refine", 1100.0, 8.23),
        ("verify", 1114.0, 8.332),
    ]
    calibration = Calibration(
        status="ok",
        complexity=1114.0,
        verified_ms=8.332,
        tolerance_ms=0.167,
        steps=[CalibrationStep(*step) for step in steps],
    )
    on_screen = Presentation(status="ok", source="wayland", present_mode="mailbox", refresh_hz=60.0)
    defaults = {
        "label": "simulated",
        "complete": True,
        "settings": Settings(
            preset="quick", modes=modes, blocks=blocks, signals=signals, headless=not screen
        ),
        "system": System(
            os="Simulated OS", cpu="Simulated CPU", gpu="Simulated GPU", driver="1", boot_id="a"
        ),
        "workload": Workload(backend="vulkan", width=1280, height=720, particles=4096),
        "gpu_clock": GpuClock(period_ns=1.0, valid_bits=64),
        "calibration": calibration if "loaded" in modes else Calibration(),
        "presentation": on_screen if screen else Presentation(reason="The run was headless."),
    }
    return Result(blocks=made, **defaults | fields)
