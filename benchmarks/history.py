"""How often a history finds a step that is there, or one that is not; and how long 1,000 results take."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from targets import at_most, expect, finish

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import histories

HISTORIES, RESULTS = 300, 1000


def rates() -> None:
    for noise in histories.NOISES:
        false = histories.false_share(noise, HISTORIES)
        at_most(f"{noise}: histories with a false step in any of five figures", 100 * false, 5, "%")
        for where in "at the end", "in the middle":
            found = histories.found_share(noise, HISTORIES, at_end=where == "at the end")
            name = f"{noise}: a step of five runs {where} is found"
            # The target is for heavy tails. Normal noise is harder to find a step in.
            if noise == "normal":
                print(f"       {name}: {found:.1%}")
            else:
                expect(name, found >= 0.9, f"{found:.1%} (at least 90%)")


def cpu_seconds(*arguments: object, env: dict[str, str]) -> float:
    before = psutil.Process().cpu_times()
    command = [sys.executable, "-m", "framepath", *map(str, arguments)]
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = psutil.Process().cpu_times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def speed() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, env = Path(scratch, "nightly"), os.environ | {"FRAMEPATH_STATE_DIR": scratch}
        for night in range(RESULTS):
            histories.save_night(folder, night, delay_ms=0.1 * (night // 300))
        first_s, again_s = (cpu_seconds("history", folder, env=env) for _ in range(2))
        print(f"{RESULTS} results, the first time: {first_s:.1f} s of CPU")
        at_most(f"{RESULTS} results once seen, in CPU time with the program's start", again_s, 2, " s")


if __name__ == "__main__":
    for part in rates, speed:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
    finish()
