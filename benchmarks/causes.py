"""Whether the real kernel's trace names a program that takes 3 ms of every 200, and charges it what it took.

It needs Linux, two CPUs and the rights to trace, and its last case needs a quiet machine.
Arguments go to `framepath run`.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import targets

import framepath
from framepath.analysis.causes.charges import Phase
from framepath.analysis.run.summary import describe_run
from framepath.reports.pages.causes import cause_sentences

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.planted import planted, took_and_charged_ms

MAX_ERROR = 0.1
WHOLE_PATH, CONSUMERS, GENERATORS = (
    (Phase.TIMER_WAKE, Phase.FENCE),
    (Phase.BACKLOG, Phase.FENCE),
    (Phase.TIMER_WAKE, Phase.TIMER_WAKE),
)


def measure(options, programs, phases=None, *, confined_to=None, generator_on=None):
    """With no GPU, since a software GPU's threads would take the path off the planted program's CPU."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for program in programs:
            stack.enter_context(planted(Path(folder), *program, realtime=program[0] == "backup"))
        path = Path(folder, "traced.framepath")
        command = [] if confined_to is None else ["taskset", "-c", str(confined_to)]
        command += [
            sys.executable,
            "-m",
            "framepath",
            "run",
            "--trace",
            "--backend",
            "none",
        ]
        command += ["--only", "baseline", "--blocks", "2", "--signals", "750", "-o", path]
        command += [*map(str, options), *sys.argv[1:]]
        run = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while generator_on is not None and run.poll() is None:
            # The generator inherits the worker's CPUs, and the consumer then pins itself elsewhere.
            with suppress(psutil.Error):
                if workers := [one for one in run.children() if "framepath.measure.worker" in one.cmdline()]:
                    os.sched_setaffinity(workers[0].pid, {generator_on})
                    break
            time.sleep(0.01)
        run.wait()
        result = framepath.load(path)
        causes = describe_run(result).causes.of_mode("baseline")
        if causes.reason:
            sys.exit(causes.reason)
        for sentence in cause_sentences(causes):
            print(f"    {sentence}")
        if phases:
            judge(causes.culprits, *took_and_charged_ms(Path(folder), "backup", result, phases))
    return causes.culprits


def judge(culprits, took_ms, charged_ms):
    """On the frames that it struck, since its share of the excess depends on other disturbances."""
    names, ratio = [culprit.name for culprit in culprits], charged_ms.sum() / took_ms.sum()
    charged = f"{charged_ms.sum():.1f} ms of the {took_ms.sum():.1f} that it took from {len(took_ms)} frames"
    targets.expect("It is charged within 10%", abs(ratio - 1) <= MAX_ERROR, f"{charged} ({ratio:.1%})")
    targets.expect(
        "It is named, and the decoy is not", {"backup", "decoy"} & {*names} == {"backup"}, ", ".join(names)
    )


def main():
    other, *_, cpu = sorted(os.sched_getaffinity(0))
    hog, decoy = ("backup", cpu, 3, 197), ("decoy", other, 10_000, 0)
    print("On the consumer's CPU")
    measure(["--pin-consumer", cpu], [hog], CONSUMERS, generator_on=other)
    print("The run confined to its CPU")
    measure([], [hog, decoy], WHOLE_PATH, confined_to=cpu)
    print("On the generator's CPU alone")
    measure(["--pin-consumer", other], [hog], GENERATORS, generator_on=cpu)
    print("An injected delay, and a decoy on another CPU")
    culprits = measure(["--inject", "cpu_processing=2"], [decoy], confined_to=cpu)
    targets.at_most("Programs blamed", sum(culprit.kind == "process" for culprit in culprits), 0)
    targets.finish()


if __name__ == "__main__":
    main()
