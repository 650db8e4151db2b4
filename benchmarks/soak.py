"""One long run, watched for lost signals, growing memory and leaking handles.

python benchmarks/soak.py [--minutes N] [any option of `framepath run`]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import targets

import framepath
from framepath.analysis.run.timeline import build_timeline
from framepath.results.modes import DEFAULT_MODES, LATENCY_MODES

BLOCK_SIGNALS = 1500
# A round is a block of each of three modes, and a signal comes every 10 ms.
ROUNDS_PER_MINUTE = 60 / (3 * BLOCK_SIGNALS * 0.01)


def footprint(process: psutil.Process) -> tuple[float, int]:
    """MB and handles, of the process and all its descendants."""
    family = [process, *process.children(recursive=True)]
    count = psutil.Process.num_handles if sys.platform == "win32" else psutil.Process.num_fds
    return sum(member.memory_info().rss for member in family) / 1e6, sum(map(count, family))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    options, extra = parser.parse_known_args()
    rounds = max(round(options.minutes * ROUNDS_PER_MINUTE), 4)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "soak.framepath")
        counts = ["--blocks", str(rounds), "--signals", str(BLOCK_SIGNALS)]
        command = [sys.executable, "-m", "framepath", "run", "-o", path, *counts, *extra]
        samples = []
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
            for line in run.stderr:
                if "Idle, block" in line:
                    samples.append(footprint(run))
        if run.returncode:
            sys.exit(f"The run failed: {line}")
        timeline = build_timeline(framepath.load(path))

    # The first round allocates what the later ones reuse.
    megabytes, handles = np.array(samples[1:]).T
    print(f"{rounds} rounds; {megabytes[0]:.0f} MB and {handles[0]:.0f} handles after the first")
    served = int(np.isfinite(timeline.stage_ms("cpu_processing")).sum())
    sent = rounds * BLOCK_SIGNALS * len(set(DEFAULT_MODES) & set(LATENCY_MODES))
    targets.at_most(f"signals lost, of {sent:,}", sent - served, 0)
    targets.at_most("growth of memory, at its peak", megabytes.max() - megabytes[0], 20, " MB")
    # A sample may catch a file that a block has open, so the least of several counts.
    halves = np.array_split(handles, 2)
    targets.at_most("handles leaked", halves[1].min() - halves[0].min(), 0)
    targets.finish()


if __name__ == "__main__":
    main()
