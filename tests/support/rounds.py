"""Experiments on a simulated machine that drifts, has memory from frame to frame, and spikes."""

import numpy as np
from scipy.signal import lfilter

from framepath.results.experiment import ExperimentRecord, SideRecord, StoredExperiment, write_record
from framepath.results.writer import save

from support.synthetic import STAGES_MS, latency_block, make_result

SLICE_SIGNALS, LONG_SIGNALS, SIGNALS_PER_S = 50, 400, 100


def noise_ms(rng, count):
    """Drift, autocorrelation, heavy tails and bursts, a value a signal."""
    drift = np.cumsum(rng.normal(0, 2e-4, count)) + np.repeat(rng.standard_t(3, count), 30)[:count] * 0.003
    memory = lfilter([1], [1, -0.5], rng.normal(0, 0.012, count))
    spikes = (rng.random(count) < 0.01) * 0.05 * rng.pareto(1.5, count)
    bursts = lfilter(0.8 ** np.arange(12), [1], (rng.random(count) < 0.001) * 0.3 * rng.pareto(2, count))
    return np.clip(drift + memory + spikes + bursts, -0.5, 6)


def make_experiment(effects, *, seed=0, rounds=40, long_rounds=0, **record):
    """`effects` gives each side's ms in cpu_processing: a number, or a function of a visit's seconds."""
    rng, names = np.random.default_rng(seed), list(effects)
    long = set(np.linspace(0, rounds, long_rounds + 2).astype(int)[1:-1])
    counts = [LONG_SIGNALS if number in long else SLICE_SIGNALS for number in range(rounds)]
    machine_ms, used = 0.6 + noise_ms(rng, sum(counts) * len(names) or 1), 0
    blocks = {name: [] for name in names}
    for number, count in enumerate(counts):
        for name in rng.permutation(names):
            effect = effects[name]
            added_ms = effect(np.arange(count) / SIGNALS_PER_S) if callable(effect) else effect
            times_ms = {stage: ms * rng.lognormal(0, 0.02, count) for stage, ms in STAGES_MS.items()}
            times_ms["cpu_processing"] = machine_ms[used : used + count] + added_ms
            block = latency_block("baseline", times_ms, start_ns=10**12 + used * 13_000_000, rng=rng)
            block.round, block.long_visit = number, number in long
            blocks[name].append(block)
            used += count
    results = {name: [make_result(blocks=0, modes=("baseline",))] for name in names}
    for name, (result,) in results.items():
        result.blocks = blocks[name]
    fields = {
        "sides": [SideRecord(name=name, folder=f"side-{index}") for index, name in enumerate(names)],
        "planned_rounds": rounds,
        "long_rounds": long_rounds,
        "long_visit_s": LONG_SIGNALS / SIGNALS_PER_S if long_rounds else None,
        "duration_s": used / SIGNALS_PER_S,
        "complete": True,
    }
    return StoredExperiment(ExperimentRecord(**fields | record), results, list(range(rounds)))


def save_experiment(experiment, folder):
    for side in experiment.record.sides:
        save(experiment.results[side.name][0], folder / side.folder / "run-001.framepath")
    write_record(folder, experiment.record)
    return folder
