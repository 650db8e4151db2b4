"""False alarms and sensitivity of an experiment on a game, in seeded simulations of five minutes' play.

python benchmarks/play.py [TRIALS]
"""

import sys
from pathlib import Path

import numpy as np
from targets import at_most, finish

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from framepath.analysis.experiment.summary import describe_experiment

from support.play import make_play

FPS = "capture.average_fps"
# How much the scenes vary, and how long one lasts on average.
GAMES = [(2, 5), (2, 20), (2, 60), (1.1, 20)]


def main(trials: int) -> None:
    false_alarms = 0
    for number, (spread, scene_s) in enumerate(GAMES):
        real, detectable = 0, []
        for seed in range(number * trials, (number + 1) * trials):
            play = make_play({"a": 1, "b": 1}, seed=seed, spread=spread, scene_s=scene_s)
            changes = describe_experiment(play).comparison.contrasts[0].changes
            real += any(change.real for change in changes.values())
            detectable.append(changes[FPS].percent(changes[FPS].detectable))
        change = float(np.median(detectable))
        found = 0
        for seed in range(checks := trials // 4):
            play = make_play({"a": 1, "b": 100 / (100 + change)}, seed=seed, spread=spread, scene_s=scene_s)
            found += describe_experiment(play).comparison.contrasts[0].changes[FPS].verdict == "faster"
        false_alarms += real
        print(
            f"Scenes that vary {spread:g}-fold and last {scene_s} s: identical sides differ in "
            f"{real} of {trials}; {change:.1f}% more FPS is found in {found} of {checks}.",
            flush=True,
        )
    at_most("False alarms", 100 * false_alarms / trials / len(GAMES), 5, "%")
    finish()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
