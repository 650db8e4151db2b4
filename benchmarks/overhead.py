"""framepath's Baseline beside the same calls from C and from plain Python, blocks interleaved. Linux.

python benchmarks/overhead.py [--rounds N] [--results FOLDER]
"""

import argparse
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import targets
import yardstick

import framepath
from framepath.analysis.run.timeline import Timeline, build_timeline
from framepath.gpu.choice import open_backend
from framepath.machine.sensors import SensorRecorder
from framepath.measure.benchmark import compile_loops
from framepath.measure.latency import COMPILED_LOOP, Loop, measure_latency
from framepath.measure.loop import consume, generate
from framepath.measure.plan import SETTLE_DOWN_S, PlannedBlock
from framepath.measure.rig import Rig
from framepath.results.reader import load_runs
from framepath.results.records import LOADED_TARGET_MS, Result, Settings
from framepath.results.stages import CONSECUTIVE

BLOCK_SIGNALS, BLOCK_SETTLE_S = 100, 0.05
PYTHON_EVERY_ROUNDS = 5
RATIO_LIMITS = {50: 1.02, 99: 1.10}
LESS_SIMULATION = "core_latency less cpu_processing"


def measure_loops(rounds: int) -> dict[str, Timeline]:
    settings = Settings(backend="vulkan", headless=True)
    rig = Rig(open_backend(settings), settings, lambda: None)
    compile_loops(rig, lambda _: None)
    rig.recorders = [SensorRecorder(rig.backend.adapter)]
    with tempfile.TemporaryDirectory() as folder:
        loops = {"C": yardstick.build(Path(folder)), "framepath": COMPILED_LOOP}
    # The same source, interpreted. The simulation stays compiled, or a frame would outlast ten signals.
    loops["plain Python"] = Loop(generate.py_func, consume.py_func)
    results = {name: Result(gpu_clock=rig.backend.clock) for name in loops}
    measure_latency(rig, PlannedBlock("baseline", 0, SETTLE_DOWN_S, 1), 1.0)
    for number in range(rounds):
        names = ["C", "framepath"][:: -1 if number % 2 else 1]
        for name in names + ["plain Python"] * (number % PYTHON_EVERY_ROUNDS == 0):
            planned = PlannedBlock("baseline", number, BLOCK_SETTLE_S, BLOCK_SIGNALS)
            results[name].blocks.append(measure_latency(rig, planned, 1.0, loops[name]))
    print(f"{rig.backend.adapter.name}, {rig.backend.adapter.driver}")
    rig.backend.close()
    return {name: build_timeline(result) for name, result in results.items()}


def stage_us(timeline: Timeline, stage: str, percent: float) -> float:
    if stage == LESS_SIMULATION:
        values_ms = timeline.stage_ms("core_latency") - timeline.stage_ms("cpu_processing")
    else:
        values_ms = timeline.stage_ms(stage)
    return 1000 * float(np.percentile(values_ms, percent))


def judge_loops(timelines: dict[str, Timeline]) -> None:
    print(f"{'p50 and p99, in µs':34}", *(f"{f'{name} ({len(t)})':>20}" for name, t in timelines.items()))
    for stage in "timer_lateness", *CONSECUTIVE, "workload_submit_cpu_span", "core_latency", LESS_SIMULATION:
        cells = [f"{stage_us(t, stage, 50):11.1f}{stage_us(t, stage, 99):9.1f}" for t in timelines.values()]
        print(f"{stage:34}", *cells)
    for stage in "core_latency", LESS_SIMULATION:
        for percent, limit in RATIO_LIMITS.items():
            ours, theirs = (stage_us(timelines[name], stage, percent) for name in ("framepath", "C"))
            targets.at_most(f"{stage}, p{percent}, against C", ours / theirs, limit, "×")


def judge_runs(results: list[Result]) -> None:
    summaries = [framepath.summarize(result) for result in results]
    blocks = [block for summary in summaries for block in summary["blocks"]]
    loaded_ms = np.array([block["gpu_execution_p50_ms"] for block in blocks if block["mode"] == "loaded"])
    worst = np.abs(loaded_ms / LOADED_TARGET_MS - 1).max()
    targets.at_most(f"worst of {len(loaded_ms)} Loaded blocks, off target", 100 * worst, 1, "%")
    clocks = [summary["clock"] for summary in summaries]
    targets.at_most("clock uncertainty", 1000 * max(clock["uncertainty_ms"] for clock in clocks), 5, " µs")
    targets.at_most("frames that break causality", sum(clock["causality_failures"] for clock in clocks), 0)

    # A run's first block follows the calibration, which is neither.
    after_ms = {"loaded": [], "baseline": []}
    for before, block in (pair for summary in summaries for pair in pairwise(summary["blocks"])):
        if block["mode"] == "baseline":
            after_ms[before["mode"]].append(block["gpu_execution_p50_ms"])
    change = np.mean(after_ms["loaded"]) / np.mean(after_ms["baseline"]) - 1
    targets.at_most("Baseline's GPU time after Loaded, against the rest", 100 * abs(change), 2, "%")
    cores = max(block["telemetry"]["generator_cores"] for block in blocks if block["signals"])
    targets.at_most("the generator's share of a core, in its worst block", 100 * cores, 2, "%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30, help=f"of {BLOCK_SIGNALS} signals a loop")
    parser.add_argument("--results", type=Path, help="runs to judge Loaded by, in place of a new quick one")
    options = parser.parse_args()
    results = load_runs(options.results or framepath.run(preset="quick", headless=True, require="gpu"))
    judge_loops(measure_loops(options.rounds))
    judge_runs(results)
    targets.finish()


if __name__ == "__main__":
    main()
