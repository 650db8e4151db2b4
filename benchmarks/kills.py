"""Kills runs, experiments and imports at seeded random moments, and looks at what each leaves. Linux.

python benchmarks/kills.py [--count 1000] [--seed 0] [--kind run|experiment|import|setting]...

Each kill sends one of four signals to framepath alone, to its whole process tree, or to its worker.

In the kind `setting`, an experiment changes a setting, and a second one starts at a random moment, before or
after the kill. Once the user has done as they were told, the setting must be theirs again.
"""

import argparse
import json
import multiprocessing
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import psutil
import targets

import framepath
from framepath.cli.interrupts import catch_interrupts
from framepath.errors import FramepathError
from framepath.output import STATE_VARIABLE
from framepath.results.experiment import RECORD_NAME, load_experiment
from framepath.results.records import Result

SIGNALS_A_BLOCK = 25
LOG_FRAMES = 200_000
COMMANDS = {
    "run": ["run", "-o", "out/a.framepath", "--headless", "--only", "baseline", "--blocks", "6"],
    "experiment": ["experiment", "-o", "out/sides", "--headless", "--for", "8s", "--side", "one=true"],
    "import": ["import", "../game.csv", "-o", "out/a.framepath"],
}
COMMANDS["run"] += ["--signals", str(SIGNALS_A_BLOCK)]
COMMANDS["experiment"] += ["--hold", "two=sleep 600", "--restore", "true"]
# Half of the kills are of the kind that nothing can tidy up after.
SIGNALS = [signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGINT, signal.SIGHUP]
VICTIMS = ["framepath", "framepath", "tree", "worker"]
# Progress names a block or a round as it begins, so those before it are finished.
BEGUN = re.compile(r"\b(?:block|round) (\d+) of", re.IGNORECASE)
# Every descendant inherits it, even one whose parent has gone.
TAG = "FRAMEPATH_KILLS"
PATIENCE_S = 30
SETTING, OWN_SETTING = "setting", "mine\nall of it"
# Writing a file empties it first, so a kill can leave the setting half applied too.
SETTING_PLAN = """
save = "cat setting"
restore = 'printf %s "$FRAMEPATH_SAVED" > setting'
rounds = 3
side = [{ name = "mine" }, { name = "tweak", run = "printf tweak > setting" }]
"""


class Kill(NamedTuple):
    kind: str
    share: float
    """Of the time that the command takes when it is left alone."""
    number: signal.Signals
    victim: str


class Outcome(NamedTuple):
    hit: bool
    finished: int
    lost: list[str]
    survivors: list[str]
    broken: list[str]


def tagged(tag: str) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.environ().get(TAG) == tag else []
    return found


def start(kind: str, folder: Path, tag: str) -> subprocess.Popen[bytes]:
    folder.mkdir()
    with (folder / "progress").open("wb") as progress:
        return subprocess.Popen(
            [sys.executable, "-m", "framepath", *COMMANDS[kind]],
            cwd=folder,
            env=os.environ | {TAG: tag, STATE_VARIABLE: str(folder / "state")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=progress,
            start_new_session=True,
        )


def progress_of(folder: Path) -> str:
    return (folder / "progress").read_text(errors="replace")


def rows(result: Result) -> list[int]:
    """Of each block. The number of frames varies, and the number of signals does not."""
    tables = (block.tables.get("signals") or next(iter(block.tables.values())) for block in result.blocks)
    return [len(next(iter(table.values()))) for table in tables]


class Reference(NamedTuple):
    """What the command gives when it is left alone."""

    duration_s: float
    rows: list[int]


def reference(kind: str, folder: Path) -> Reference:
    began_s = time.monotonic()
    if start(kind, folder, "").wait():
        sys.exit(f"`framepath {kind}` fails even when it is left alone:\n{progress_of(folder)}")
    if kind != "import" and not BEGUN.search(progress_of(folder)):
        sys.exit(f"`framepath {kind}` names no block or round in its progress, so a lost one would not show.")
    duration_s = time.monotonic() - began_s
    return Reference(duration_s, rows(framepath.load(max((folder / "out").rglob("*.framepath")))))


def inspect(out: Path, whole: list[int]) -> tuple[int, list[str]]:
    """How many blocks or rounds are stored, and which files claim more than they hold."""
    stored, broken = 0, []
    for path in sorted(path for path in out.rglob("[!.]*") if path.is_file()):
        try:
            if path.name == RECORD_NAME:
                record, _, rounds = load_experiment(path.parent)
                stored = len(rounds)
                if record.complete and stored != record.planned_rounds:
                    broken.append(f"{path.name} is complete with {stored} of {record.planned_rounds} rounds")
            elif path.suffix == ".json":
                json.loads(path.read_bytes())
            elif path.suffix == ".framepath":
                result = framepath.load(path)
                if path.parent == out:
                    stored = len(result.blocks)
                    if rows(result) != (whole if result.complete else whole[:stored]):
                        broken.append(f"{path.name} has blocks of {rows(result)} rows, not of {whole}")
                elif result.complete and len(result.blocks) != len(whole):
                    broken.append(f"{path.name} is complete with {len(result.blocks)} of {len(whole)} blocks")
        except (FramepathError, ValueError) as error:
            broken.append(f"{path.name}: {error}")
    return stored, broken


def send(kill: Kill, process: subprocess.Popen[bytes], tag: str) -> bool:
    """Whether anything was still there to be killed."""
    family = tagged(tag)
    victims = [one for one in family if kill.victim == "tree" or one.pid == process.pid]
    if kill.victim == "worker":
        with suppress(psutil.Error):
            victims = [one for one in family if "framepath.measure.worker" in one.cmdline()] or victims
    for victim in victims:
        with suppress(psutil.Error):
            victim.send_signal(kill.number)
    return bool(victims)


def end_survivors(tag: str) -> list[str]:
    deadline_s = time.monotonic() + PATIENCE_S
    while (alive := tagged(tag)) and time.monotonic() < deadline_s:
        time.sleep(0.05)
    names = []
    for process in alive:
        with suppress(psutil.Error):
            names.append(" ".join(process.cmdline()))
            process.kill()
    return names


def attempt(kill: Kill, whole: Reference, folder: Path) -> Outcome:
    tag = uuid.uuid4().hex
    process = start(kill.kind, folder, tag)
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(kill.share * whole.duration_s)
    finally:
        hit = send(kill, process, tag)
        survivors = end_survivors(tag)
        process.wait()
    finished = max(map(int, BEGUN.findall(progress_of(folder))), default=1) - 1
    stored, broken = inspect(folder / "out", whole.rows)
    lost = [f"{finished} were finished, and {stored} are stored"] if stored < finished else []
    return Outcome(hit, finished, lost, survivors, broken)


def _experiment(folder: Path, output: str, log: str, tag: str) -> None:
    """In a fork, and with the tests' fake worker, which makes a try cheap. All else is real."""
    import pytest

    from support.fake_machine import FakeMachine

    os.setsid()
    os.chdir(folder)
    os.environ.update({TAG: tag, STATE_VARIABLE: str(folder / "state")})
    for descriptor in 1, 2:
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    FakeMachine().install(pytest.MonkeyPatch())
    # The answer is not the point, and would take most of the time.
    from framepath.session.experiment.plan import make_plan
    from framepath.session.experiment.run import run_experiment

    catch_interrupts()
    try:
        run_experiment(make_plan("plan.toml", options={"signals": 5}), Path(output), print)
    except (FramepathError, KeyboardInterrupt) as error:
        sys.exit(str(error))


def _forked(folder: Path, output: str, log: str, tag: str) -> multiprocessing.process.BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=_experiment, args=(folder, output, log, tag))
    process.start()
    return process


def _prepare_setting(folder: Path) -> None:
    folder.mkdir()
    for log in "progress", "second.log":
        (folder / log).touch()
    (folder / "plan.toml").write_text(SETTING_PLAN)
    (folder / SETTING).write_text(OWN_SETTING)


def time_setting(folder: Path) -> float:
    """How long an experiment takes when it is left alone."""
    _prepare_setting(folder)
    began_s = time.monotonic()
    (process := _forked(folder, "first", "progress", "")).join()
    if process.exitcode:
        sys.exit(f"The experiment fails even when it is left alone:\n{progress_of(folder)}")
    return time.monotonic() - began_s


def attempt_setting(kill: Kill, second_share: float, duration_s: float, folder: Path) -> Counter[str]:
    """Counts what happened. There is no worker to kill, so those tries give both experiments one folder."""
    _prepare_setting(folder)
    tag, seen = uuid.uuid4().hex, Counter[str]()
    processes = [_forked(folder, "first", "progress", tag)]

    def start_second() -> None:
        processes.append(_forked(folder, "first" if kill.victim == "worker" else "second", "second.log", tag))

    def end_first() -> None:
        with suppress(psutil.Error):
            first = psutil.Process(processes[0].pid)
            seen["kills"] += first.status() != psutil.STATUS_ZOMBIE
            for victim in [first, *(first.children(recursive=True) if kill.victim == "tree" else [])]:
                with suppress(psutil.Error):
                    victim.send_signal(kill.number)

    events: list[tuple[float, Callable[[], None]]] = [(second_share, start_second), (kill.share, end_first)]
    began_s = time.monotonic()
    for share, event in sorted(events, key=lambda each: each[0]):
        time.sleep(max(0, began_s + share * duration_s - time.monotonic()))
        event()
    for process in processes:
        process.join()
    seen["survivors"] = len(end_survivors(tag))
    seen["refused"] = "Another experiment" in progress_of(folder) + (folder / "second.log").read_text()
    # Only a kill that takes the guardian too may leave it applied, and the folder must then say so.
    if (folder / SETTING).read_text() != OWN_SETTING and kill.victim == "tree":
        with suppress(FramepathError):
            if load_experiment(folder / "first").record.applied:
                seen["given again"] += 1
                _forked(folder, "first", "again.log", tag).join()
    seen["settings lost"] = (folder / SETTING).read_text() != OWN_SETTING
    return seen


def try_settings(count: int, seed: int, root: Path) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    # Loaded here, once for all the forks.
    import pytest  # noqa: F401

    import support.fake_machine  # noqa: F401

    assert callable(framepath.experiment)
    chance, totals = random.Random(f"second {seed}"), Counter[str]()
    for number, kill in zip(range(count), plan([SETTING], seed), strict=False):
        # The machine's load changes, and the moments must stay spread over the whole experiment.
        if number % 25 == 0:
            duration_s = time_setting(root / f"alone-{number}")
        seen = attempt_setting(kill, chance.uniform(0, 1.2), duration_s, root / f"setting-{number}")
        totals.update(seen)
        print(f"{number} {kill.number.name} to {kill.victim}: {', '.join(+seen)}", file=sys.stderr)
    print(
        f"{count} tries with a second experiment: {totals['kills']} kills, {totals['refused']} refusals, and "
        f"{totals['given again']} times the command had to be given again"
    )
    targets.at_most("tries in which the user's setting did not come back", totals["settings lost"], 0)
    targets.at_most("processes left by them", totals["survivors"], 0)


def plan(kinds: list[str], seed: int) -> Iterator[Kill]:
    chance = random.Random(seed)
    for kind in cycle(kinds):
        yield Kill(kind, chance.random(), chance.choice(SIGNALS), chance.choice(VICTIMS))


def write_log(path: Path) -> None:
    header = "Application,ProcessID,SwapChainAddress,Dropped,TimeInSeconds,MsBetweenPresents\n"
    path.write_text(header + "".join(f"game.exe,1,0x1,0,{n / 200},5.0\n" for n in range(LOG_FRAMES)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kind", action="append", choices=[*COMMANDS, SETTING])
    options = parser.parse_args()
    # Under nohup, or in a shell's background, these are ignored, and framepath would inherit that.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    kinds = options.kind or [*COMMANDS, SETTING]
    if SETTING in kinds:
        with tempfile.TemporaryDirectory() as name:
            try_settings(options.count, options.seed, Path(name))
    if kinds := [kind for kind in kinds if kind != SETTING]:
        try_kills(kinds, options.count, options.seed)
    targets.finish()


def try_kills(kinds: list[str], count: int, seed: int) -> None:
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        write_log(root / "game.csv")
        # A first run compiles, and would take longer than those that are killed.
        reference("run", root / "first")
        wholes = {kind: reference(kind, root / kind) for kind in kinds}
        for number, kill in enumerate(plan(kinds, seed)):
            # A kill that comes after the end does not count.
            if totals["kills"] == count:
                break
            outcome = attempt(kill, wholes[kill.kind], root / str(number))
            faults = {"lost": outcome.lost, "survivors": outcome.survivors, "broken": outcome.broken}
            totals.update({name: len(found) for name, found in faults.items()})
            totals.update(kills=outcome.hit, finished=outcome.finished * outcome.hit)
            said = "; ".join(f"{name}: {', '.join(found)}" for name, found in faults.items() if found)
            what = f"{kill.number.name} to {kill.victim} at {kill.share:.0%} of {kill.kind}"
            print(f"{number} {what}: {said or ('sound' if outcome.hit else 'too late')}", file=sys.stderr)
    print(f"{totals['kills']} kills, after {totals['finished']} finished blocks and rounds in all")
    targets.at_most("kills that lost a finished block", totals["lost"], 0)
    targets.at_most("processes left", totals["survivors"], 0)
    targets.at_most("half-written files that look whole", totals["broken"], 0)


if __name__ == "__main__":
    main()
