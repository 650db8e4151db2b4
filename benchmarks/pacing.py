"""The Game mode against its arithmetic, and whether `pacing` gives one answer. It needs a real GPU.

python benchmarks/pacing.py [--runs N] [--for TIME] [--keep FOLDER]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import targets

import framepath
from framepath.analysis.pacing.choice import PacingSide
from framepath.analysis.pacing.summary import PacingSummary, describe_pacing
from framepath.events import Status
from framepath.reports.verdict.pacing import pacing_headline
from framepath.results.experiment import load_experiment
from framepath.results.records import LOADED_TARGET_MS
from framepath.session.like import GameModel

ON_A_GPU = {"headless": True, "require": "gpu"}
VARIATION, VARYING_FRAMES = 0.1, 5000
CAPPED_BLOCKS = 4


def show(summary: PacingSummary) -> None:
    print(f"\n{'':14}{'FPS':>8}{'Latency':>9}{'p99':>8}{'GPU':>8}{'CPU':>8}{'Queue':>8}")
    for side in summary.sides:
        times_ms = side.slowest_ms or np.nan, side.game.gpu_ms, side.game.cpu_ms, side.game.queue_ms
        print(f"{side.name:14}{side.fps:8.2f}{side.latency_ms:9.2f}", *(f"{ms:7.2f}" for ms in times_ms))


def judge_latency(name: str, measured_ms: float, expected_ms: float, limit_ms: float) -> None:
    title = f"{name}, {measured_ms:.2f} ms against {expected_ms:.2f}"
    targets.at_most(title, abs(measured_ms - expected_ms), limit_ms, " ms")


def judge_just_in_time(name: str, summary: PacingSummary, kept_percent: float, limit_ms: float) -> None:
    uncapped, timed = summary.sides[0], summary.just_in_time
    targets.at_most(f"{name}, FPS lost", 100 * (1 - timed.fps / uncapped.fps), 100 - kept_percent, "%")
    judge_latency(name, timed.latency_ms, 1.5 * timed.game.gpu_ms + timed.game.cpu_ms, limit_ms)


def judge_even_load(summary: PacingSummary) -> None:
    for side in summary.sides[:2]:
        expected_ms = (side.game.frames_in_flight + 0.5) * side.game.gpu_ms
        judge_latency(side.name, side.latency_ms, expected_ms, 0.5)
    judge_just_in_time("just in time", summary, 99, 0.5)


def judge_varying_load(folder: Path, load: Path) -> None:
    times_ms = LOADED_TARGET_MS * (1 + VARIATION * np.random.default_rng(0).standard_normal(VARYING_FRAMES))
    model = GameModel("a varying load", tuple(times_ms.tolist()), None)
    sides = {"2 in flight": {}, "just in time": {"options": {"just_in_time": True}}}
    options = {"like": model, "load_from": load, "rounds": 5, "signals": 200, "force": True}
    framepath.experiment(None, folder, sides=sides, **options, **ON_A_GPU)
    show(summary := describe_pacing(load_experiment(folder)))
    judge_just_in_time("just in time under a varying load", summary, 97, 1)


def judge_cap(load: Path) -> None:
    """The measuring process's CPU time is read between blocks."""
    readings_s = []

    def read_cpu_time(event: object) -> None:
        if isinstance(event, Status):
            used_s = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
            readings_s.append((time.monotonic(), used_s))

    options = {"frames_in_flight": 3, "fps_cap": "97%", "blocks": CAPPED_BLOCKS, "signals": 300}
    summary = framepath.summarize(
        framepath.run(load_from=load, progress=read_cpu_time, **options, **ON_A_GPU)
    )
    game, latency_ms = summary["game"], summary["latency_path"]["game"]["core_latency"]["mean_ms"]
    print(f"\nA cap at 97% with 3 in flight: {game['fps']:.2f} FPS")
    judge_latency("the cap", latency_ms, 500 / game["fps_cap"] + game["cpu_ms"] + game["gpu_ms"], 0.5)
    targets.at_most("its frame starts' lateness, p99", game["start_lateness_p99_ms"], 0.1, " ms")
    # The first block also finds the GPU's rate.
    elapsed_s, used_s = np.subtract(readings_s[-1], readings_s[1 - CAPPED_BLOCKS])
    working = game["cpu_ms"] * game["fps"] / 1000
    name = f"cores used beside the frames' work of {working:.2f}"
    targets.at_most(name, used_s / elapsed_s - working, 0.15)


def judge_advice(summaries: list[PacingSummary]) -> None:
    chosen: list[PacingSide | None] = [summary.choice.side for summary in summaries]
    print()
    for number, (summary, side) in enumerate(zip(summaries, chosen, strict=True), 1):
        left = side and 100 * side.latency_ms / summary.sides[0].latency_ms
        targets.at_most(f"run {number}, latency left of 3 in flight's", left, 60, "%")
    settings = [side and f"{side.name} ({side.cap} FPS, {side.latency_ms:.2f} ms)" for side in chosen]
    targets.expect(
        "one recommendation",
        all(chosen) and len({side.name for side in chosen}) == 1,
        ", ".join(map(str, settings)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of `pacing`")
    parser.add_argument("--for", dest="duration", help="of each, in place of its own")
    parser.add_argument("--keep", type=Path, help="a folder for the experiments")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root, summaries = options.keep or Path(scratch), []
        for number in range(1, options.runs + 1):
            folder, started_s = root / f"pacing-{number}", time.monotonic()
            framepath.pacing(folder, duration=options.duration, force=True, **ON_A_GPU)
            summaries.append(summary := describe_pacing(load_experiment(folder)))
            show(summary)
            print(f"{summary.first.system.gpu}, {time.monotonic() - started_s:.0f} s.")
            print(pacing_headline(summary))
            judge_even_load(summary)
        judge_advice(summaries)
        load = folder / summary.record.sides[0].folder
        judge_cap(load)
        judge_varying_load(root / "varying", load)
    targets.finish()


if __name__ == "__main__":
    main()
