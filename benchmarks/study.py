"""A large study's cost, and how often the interval across games covers the truth. Exits 1 on a miss.

python benchmarks/study.py [--logs N] [--trials N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import targets
from import_capture import write_log

from framepath.analysis.figures import FIGURES
from framepath.analysis.study.overall import geometric_mean

# A minute at 222 FPS.
ROWS = 13_333
SETTINGS, PASSES = ("high", "low"), range(1, 6)
TARGET_GROWTH, TARGET_GB = 12, 2
KIB_PER_GB = 1e9 / 1024
# Games, passes, and how much each game's passes scatter.
DESIGNS = ((3, 3, (0.01, 0.02, 0.04)), (3, 6, (0.02,)), (10, 3, (0.005, 0.05)))


def coverage(games: int, passes: int, scatter: tuple[float, ...], trials: int) -> float:
    rng, covered = np.random.default_rng(0), 0
    truth = rng.uniform(40, 200, (games, 2))
    ratio = np.exp(np.log(truth[:, 1] / truth[:, 0]).mean())
    noise = rng.normal(1, np.resize(scatter, games)[:, None, None], (trials, games, 2, passes))
    for rates in truth[:, :, None] * noise:
        found = geometric_mean(FIGURES["capture.average_fps"], rates.tolist())
        covered += found.ci_low < ratio < found.ci_high
    return covered / trials


def run(*arguments: object) -> tuple[float, float]:
    """The command's CPU time in s, which other programs disturb little, and its peak memory in GB."""
    command = [sys.executable, "-m", "framepath", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / KIB_PER_GB


def cost(folder: Path, count: int) -> tuple[float, float]:
    """Every game links to the same ten logs, to spare the disk."""
    logs, results = folder / f"logs-{count}", folder / f"results-{count}"
    for game, setting, number in product(range(count // (len(SETTINGS) * len(PASSES))), SETTINGS, PASSES):
        original, log = folder / f"{setting}{number}", logs / f"title {game}" / setting / f"run{number}.csv"
        if not original.exists():
            write_log(original, ROWS + number + 10 * SETTINGS.index(setting))
        log.parent.mkdir(parents=True, exist_ok=True)
        log.hardlink_to(original)
    steps = run("import", logs, "-o", results), run("report", results, "-o", folder / f"{count}.html")
    if len(list(results.glob("*/*/*.framepath"))) != count:
        sys.exit("The import did not make a study of every log.")
    for name, (cpu_s, peak_gb) in zip(("import", "report"), steps, strict=True):
        print(f"{count:,} logs, {name}: {cpu_s:.1f} s of CPU time, {peak_gb:.2f} GB", flush=True)
    return sum(cpu_s for cpu_s, _ in steps), max(peak_gb for _, peak_gb in steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=1000, help="a multiple of 100")
    parser.add_argument("--trials", type=int, default=4000)
    options = parser.parse_args()
    for games, passes, scatter in DESIGNS:
        share = coverage(games, passes, scatter, options.trials)
        targets.expect(f"coverage, {games} games of {passes} passes", 0.94 <= share <= 0.975, f"{share:.1%}")
    with tempfile.TemporaryDirectory() as folder:
        small_s, _ = cost(Path(folder), options.logs // 10)
        large_s, peak_gb = cost(Path(folder), options.logs)
    targets.at_most("ten times the logs", large_s / small_s, TARGET_GROWTH, "×")
    targets.at_most("peak memory", peak_gb, TARGET_GB, " GB")
    targets.finish()


if __name__ == "__main__":
    main()
