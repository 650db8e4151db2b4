"""Experiments on a simulated game, whose scenes vary twofold and which stutters now and then."""

import numpy as np

from framepath.results.capture import CAPTURE_TABLES, Capture
from framepath.results.experiment import ExperimentRecord, SideRecord, StoredExperiment, write_record
from framepath.results.marks import NS_PER_MS, empty_table
from framepath.results.records import Block, Result
from framepath.results.writer import save

VISIT_S, SETTLE_S, STEP_S = 3.0, 0.5, 0.05
LIGHT_MS, FRAME_NOISE, MS_PER_STUTTER = 7.0, 0.1, 20_000


def scenes_ms(rng, seconds, scene_s, spread):
    """The frame time at each step. A scene lasts `scene_s` on average, and the next may be any other."""
    scene = np.cumsum(rng.random(int(seconds / STEP_S) + 2) < STEP_S / scene_s)
    return LIGHT_MS * spread ** rng.random(scene[-1] + 1)[scene]


def visit_of(times_ms, number, log_format="mangohud"):
    presents = empty_table(CAPTURE_TABLES["presents"], len(times_ms))
    presents["frame_time_ns"] = np.rint(np.asarray(times_ms) * NS_PER_MS).astype(np.int64)
    presents["time_ns"], presents["generated"][:] = np.cumsum(presents["frame_time_ns"]), 0
    capture = Capture(application="game", rows=len(times_ms), log_format=log_format)
    block = Block(mode="capture", round=number, tables={"presents": presents})
    return Result(kind="capture", complete=True, capture=capture, blocks=[block])


def make_play(effects, *, seed=0, rounds=42, scene_s=20, spread=2, sides={}, log_format="mangohud", **record):  # noqa: B006
    """`effects` gives each side's factor on frame times, or a function of them and the round.

    `sides` gives a side's other fields, by its name.
    """
    rng, names, steps = np.random.default_rng(seed), list(effects), round(VISIT_S / STEP_S)
    duration_s = rounds * len(names) * (VISIT_S + SETTLE_S)
    level_ms, start = scenes_ms(rng, duration_s, scene_s, spread), 0
    results = {name: [] for name in names}
    for number in range(rounds):
        for name in rng.permutation(names):
            effect, start = effects[name], start + round(SETTLE_S / STEP_S)
            visit_ms = level_ms[start : start + steps] * (1 if callable(effect) else effect)
            frames = np.diff(np.cumsum(1000 * STEP_S / visit_ms).astype(int), prepend=0)
            times_ms = np.repeat(visit_ms, frames) * rng.lognormal(0, FRAME_NOISE, frames.sum())
            times_ms += (rng.random(len(times_ms)) < times_ms / MS_PER_STUTTER) * rng.uniform(
                30, 90, len(times_ms)
            )
            times_ms = effect(times_ms, number) if callable(effect) else times_ms
            results[name].append(visit_of(times_ms, number, log_format))
            start += steps
    fields = {
        "sides": [SideRecord(name=n, folder=f"side-{i}", **sides.get(n, {})) for i, n in enumerate(names)],
        "game": "game",
        "modes": ("capture",),
        "planned_rounds": rounds,
        "duration_s": duration_s,
        "visit_s": VISIT_S,
        "settle_s": SETTLE_S,
        "complete": True,
    }
    return StoredExperiment(ExperimentRecord(**fields | record), results, list(range(rounds)))


def save_play(experiment, folder):
    for side in experiment.record.sides:
        for number, visit in enumerate(experiment.results[side.name], 1):
            save(visit, folder / side.folder / f"run-{number:04}.framepath")
    write_record(folder, experiment.record)
    return folder
