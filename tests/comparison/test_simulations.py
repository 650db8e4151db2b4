"""False alarms, coverage and power, on a machine with frame, block and run noise, memory and heavy tails.

Each comparison draws its sides from one pool of whole runs, so it passes through everything that a user's
does. `pytest -s` prints the rates.
"""

import math

import numpy as np
import pytest

from framepath.analysis.comparison.contrasts import measure_change
from framepath.analysis.comparison.of_runs import SideRuns, compare_sides
from framepath.analysis.comparison.threshold import parse_threshold
from framepath.analysis.comparison.verdicts import judge
from framepath.analysis.figures import FIGURES, figures_of
from framepath.analysis.repeats.run_figures import Run
from framepath.analysis.repeats.sides import Side
from framepath.reports.verdict.headline import headline

from support.synthetic import PERFORMANCE_MS, STAGES_MS, make_result

BASELINE = "baseline.core_latency.p50"
PRIMARY = [BASELINE, "loaded.core_latency.p50"]
POOL = 48
TRIALS = 200
# Each stage's own run noise, such that Baseline's Core Latency varies by 1%.
STAGE_RUN_NOISE = 0.01 * sum(STAGES_MS.values()) / math.hypot(*STAGES_MS.values())


def noisy_run(seed, *, slowdown=1.0, added_ms=0.0, run_noise=STAGE_RUN_NOISE, **options):
    rng = np.random.default_rng([seed, 2])
    of_run = {name: rng.normal(0, run_noise) for name in STAGES_MS | PERFORMANCE_MS}

    def adjust(mode, _, times_ms):
        for name, values_ms in times_ms.items():
            count = len(values_ms)
            # 10% frame noise with an autocorrelation of 0.5, and 1% block noise.
            of_frame = np.convolve(rng.normal(0, 0.1 * 0.75**0.5, count + 11), 0.5 ** np.arange(12), "valid")
            calibrated = mode == "loaded" and name == "gpu_execution"
            values_ms *= np.exp((of_run[name] + rng.normal(0, 0.01) + of_frame) / (10 if calibrated else 1))
            if name in ("signal_to_consumer_wake", "combined"):
                values_ms += (rng.random(count) < 0.02) * np.minimum(0.3 * rng.pareto(1.2, count), 50)
            if mode == "baseline":
                values_ms *= slowdown
                values_ms += added_ms * (name == "cpu_processing")

    return Run(make_result(seed=seed, noise=0, adjust=adjust, **{"signals": 130} | options))


@pytest.fixture(scope="module")
def pool():
    return [noisy_run(seed) for seed in range(POOL)]


def draws(pool_a, pool_b, runs_a=6, runs_b=6, trials=TRIALS):
    """No seed serves on both sides."""
    rng = np.random.default_rng(0)
    for _ in range(trials):
        order = rng.permutation(len(pool_a))
        yield Side("A", [pool_a[i] for i in order[:runs_a]]), Side("B", [pool_b[i] for i in order[-runs_b:]])


def judged(pairs):
    figures = figures_of("benchmark")
    comparisons = [
        {figure.key: measure_change(figure, SideRuns(a), SideRuns(b)) for figure in figures} for a, b in pairs
    ]
    for changes in comparisons:
        judge([changes], [FIGURES[key] for key in PRIMARY], parse_threshold("2%"))
    return comparisons


def rate(name, outcomes):
    share = float(np.mean(list(outcomes)))
    print(f"\n{name}: {share:.1%}", end=" ")
    return share


def sampling_error(share):
    return 2 * math.sqrt(share * (1 - share) / TRIALS)


def covers(change, truth):
    return abs(change.delta - truth) <= change.half_width


@pytest.mark.parametrize(("runs_a", "runs_b"), [(6, 6), (3, 3), (3, 12)])
def test_identical_systems_rarely_read_as_changed_and_mostly_as_equivalent(pool, runs_a, runs_b):
    comparisons = judged(draws(pool, pool, runs_a, runs_b))
    name = f"{runs_a} against {runs_b}"
    alarms = (any(change.verdict in ("slower", "faster") for change in c.values()) for c in comparisons)
    assert rate(f"{name}, false alarms", alarms) <= 0.05 + sampling_error(0.05)
    # The correction holds by itself, without the threshold's help.
    chance = (any(change.real for change in c.values()) for c in comparisons)
    assert rate(f"{name}, with no threshold", chance) <= 0.05 + sampling_error(0.05)
    varying = [change for c in comparisons for change in c.values() if change.evidence and change.delta]
    assert 0.94 <= rate(f"{name}, coverage", (covers(change, 0) for change in varying)) <= 0.99
    if (runs_a, runs_b) == (6, 6):
        for key in PRIMARY:
            assert rate(f"{key} equivalent", (c[key].verdict == "equivalent" for c in comparisons)) > 0.5


def test_a_change_of_five_percent_is_found_and_its_interval_covers_it(pool):
    slower = [noisy_run(seed, slowdown=1.05) for seed in range(POOL)]
    truth_ms = 0.05 * np.mean([run.value(FIGURES[BASELINE]) for run in pool])
    changes = [c[BASELINE] for c in judged(draws(pool, slower))]
    assert rate("5% found", (change.verdict == "slower" for change in changes)) >= 0.9
    coverage = rate("5% covered", (covers(change, truth_ms) for change in changes))
    assert abs(coverage - 0.95) <= sampling_error(0.95)


def test_twenty_microseconds_in_one_stage_are_found_blamed_and_measured():
    """Even where Core Latency, at 2% between runs, is too noisy to show them by itself."""
    options = {"modes": ("baseline",), "run_noise": 0.02}
    before, after = ([noisy_run(seed, added_ms=ms, **options) for seed in range(24)] for ms in (0, 0.02))
    pairs = draws(before, after, trials=60)
    comparisons = [compare_sides(pair, (), parse_threshold("2%")) for pair in pairs]
    stages = [each.contrasts[0].changes["baseline.cpu_processing.p50"] for each in comparisons]
    assert rate("found", (stage.verdict == "slower" for stage in stages)) >= 0.95
    assert rate("blamed", ("CPU work" in headline(each) for each in comparisons)) >= 0.95
    assert rate("within 5 us", (abs(stage.delta - 0.02) <= 0.005 for stage in stages)) >= 0.9


def test_blocks_give_honest_intervals_where_runs_do_not_differ():
    pool = [noisy_run(seed, run_noise=0, modes=("baseline",), blocks=8, signals=60) for seed in range(150)]
    changes = [c[BASELINE] for c in judged(draws(pool, pool, 1, 1, trials=100))]
    assert rate("one against one, coverage", (covers(change, 0) for change in changes)) >= 0.9


def test_eight_identical_sides_rarely_show_any_real_change(pool):
    rng = np.random.default_rng(0)
    figures, primary = figures_of("benchmark"), [FIGURES[key] for key in PRIMARY]
    alarms = []
    for _ in range(60):
        reference, *others = (Side("", [pool[i] for i in six]) for six in rng.permutation(POOL).reshape(8, 6))
        sides = [
            {figure.key: measure_change(figure, SideRuns(reference), SideRuns(side)) for figure in figures}
            for side in others
        ]
        judge(sides, primary, parse_threshold("2%"))
        alarms.append(any(change.real for changes in sides for change in changes.values()))
    assert rate("8 sides, any real change", alarms) <= 0.1
