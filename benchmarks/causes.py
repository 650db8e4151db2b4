"""Whether the real kernel's trace names an ordinary process that takes 3 ms of every 200.

It needs Linux, two CPUs, the rights to trace and a quiet machine. Arguments go to `framepath run`.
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
from framepath.analysis.run.summary import describe_run
from framepath.reports.pages.causes import cause_sentences

MIN_SHARE = 0.8
BURSTS = """
import os, sys, time
name, cpu, busy_s, rest_s = sys.argv[1], int(sys.argv[2]), *map(float, sys.argv[3:])
with open("/proc/self/comm", "w") as file:
    file.write(name)
os.sched_setaffinity(0, {cpu})
while True:
    until_s = time.monotonic() + busy_s
    while time.monotonic() < until_s:
        pass
    time.sleep(rest_s)
"""


def measure(options, planted, *, confined_to=None, generator_on=None):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for bursts in planted:
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", BURSTS, *map(str, bursts)]))
            stack.callback(process.kill)
        path = Path(folder, "traced.framepath")
        command = [] if confined_to is None else ["taskset", "-c", str(confined_to)]
        command += [sys.executable, "-m", "framepath", "run", "--trace", "--headless", "--only", "baseline"]
        command += ["--blocks", "2", "--signals", "750", "-o", path, *map(str, options), *sys.argv[1:]]
        run = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while generator_on is not None and run.poll() is None:
            # The generator inherits the worker's CPUs, and the consumer then pins itself elsewhere.
            with suppress(psutil.Error):
                if workers := [one for one in run.children() if "framepath.measure.worker" in one.cmdline()]:
                    os.sched_setaffinity(workers[0].pid, {generator_on})
                    break
            time.sleep(0.01)
        run.wait()
        causes = describe_run(framepath.load(path)).causes.of_mode("baseline")
    if causes.reason:
        sys.exit(causes.reason)
    for sentence in cause_sentences(causes):
        print(f"    {sentence}")
    return causes.culprits


def main():
    other, *_, cpu = sorted(os.sched_getaffinity(0))
    hog, decoy = ("backup", cpu, 0.003, 0.197), ("decoy", other, 10, 0)
    cases = {
        "On the consumer's CPU": lambda: measure(["--pin-consumer", cpu], [hog, decoy]),
        "The run confined to its CPU": lambda: measure([], [hog, decoy], confined_to=cpu),
        "On the generator's CPU alone": lambda: measure(["--pin-consumer", other], [hog], generator_on=cpu),
    }
    for name, case in cases.items():
        print(name)
        shares = {culprit.name: culprit.share for culprit in case()}
        share = shares.get("backup", 0)
        targets.expect("The hog's share", share >= MIN_SHARE, f"{share:.0%} (at least {MIN_SHARE:.0%})")
        targets.expect("The decoy is not named", "decoy" not in shares, ", ".join(shares))
    print("An injected delay, and a decoy on another CPU")
    culprits = measure(["--inject", "cpu_processing=2"], [decoy], confined_to=cpu)
    targets.at_most("Programs blamed", sum(culprit.kind == "process" for culprit in culprits), 0)
    targets.finish()


if __name__ == "__main__":
    main()
