"""How often a slowdown that lingers passes an experiment's gate, and how often identical sides do.

python benchmarks/lingering.py [--count 40]

Whole experiments run on the tests' fake machine. The slowdown is 10%, acts at once and fades over 30 s.
Each visit has 1% of noise, on top of each frame's.
"""

import argparse
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import targets

import framepath
from framepath.session.commands import CommandRunner

WAYS = ("slices", "resumed", "runs")
FADE_S, VISIT_NOISE = 30, 0.01
# In the first round, after the trials and the opening.
INTERRUPTED_BLOCK = 8


def simulate(way: str, slowdown: float, seed: int, duration: str = "60s", **options: Any) -> dict[str, Any]:
    from support import fake_machine, synthetic

    level_ms = sum(synthetic.STAGES_MS.values())
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("FRAMEPATH_STATE_DIR", folder)
        # The commands only name the setting, so no shell need run them.
        patch.setattr(CommandRunner, "run", lambda *_, **__: None)
        machine = fake_machine.FakeMachine().install(patch)
        machine.rng = np.random.default_rng(seed)
        noise, last_on_s = machine.rng.normal(0, VISIT_NOISE, 10_000), -np.inf

        def delay_ms(at: Any) -> float:
            nonlocal last_on_s
            last_on_s = at.now_s if at.command == "on" else last_on_s
            left = max(0, 1 - (at.now_s - last_on_s) / FADE_S)
            return float(level_ms * (slowdown * left + noise[len(machine.blocks)]))

        machine.delay("cpu_processing", delay_ms)
        on = {"run": "on", "env": {"FRESH": "1"} if way == "runs" else {}}
        plan = {"output": Path(folder, "out"), "sides": {"off": "off", "on": on}, "duration": duration}
        if way == "resumed":
            machine.at_block(INTERRUPTED_BLOCK, KeyboardInterrupt())
            with suppress(KeyboardInterrupt):
                framepath.experiment(**plan, seed=seed, **options)
        return framepath.experiment(**plan, seed=seed, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=40)
    count = parser.parse_args().count
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    for way in WAYS:
        for slowdown in 0.1, 0:
            answers = [simulate(way, slowdown, seed) for seed in range(count)]
            passed = sum(answer["sides"][0]["gate"]["exit_code"] == 0 for answer in answers)
            warned = sum(any(one["code"] == "lingers" for one in answer["warnings"]) for answer in answers)
            print(f"{way}, {slowdown:.0%} slower: of {count}, {passed} pass and {warned} linger", flush=True)
            what = "slowdowns that pass" if slowdown else "identical sides that are said to linger"
            targets.at_most(f"{way}: share of {what}", (passed if slowdown else warned) / count, 0.05)
    targets.finish()


if __name__ == "__main__":
    main()
