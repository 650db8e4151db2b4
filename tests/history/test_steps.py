"""Steps are told from outliers and drift. benchmarks/history.py has the full simulations."""

import numpy as np
import pytest

from framepath.analysis.history.steps import find_course

from support import histories

pytestmark = pytest.mark.portable


def noisy(levels, seed=0):
    return np.asarray(levels, float) * np.random.default_rng(seed).lognormal(0, 0.01, len(levels))


def places(values):
    return [shift.place for shift in find_course(values).shifts]


def test_few_histories_have_a_false_step_and_most_true_ones_are_found():
    assert histories.false_share("t3", 30) <= 0.1
    assert histories.found_share("t5", 40, at_end=True) >= 0.85
    assert histories.found_share("t5", 40, at_end=False) >= 0.85


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([1] * 4 + [1.3] * 4, [4]),
        ([1] * 20 + [1.3] * 3, [20]),
        ([1] * 20 + [3] * 2, []),
        ([1] * 9 + [3] * 2 + [1] * 9, []),
        ([1] * 10 + [1.2] * 10 + [1.4] * 10 + [0.9] * 10, [10, 20, 30]),
        (np.linspace(1, 1.3, 60), []),
        (np.linspace(1, 1.3, 12), []),
        (1.2 - 0.2 * np.exp(-np.arange(80) / 25), []),
        (np.linspace(1, 1.2, 60) + 0.15 * (np.arange(60) >= 35), [35]),
    ],
)
def test_shapes(levels, expected, seed):
    assert places(noisy(levels, seed)) == expected


def test_values_that_agree_exactly_or_are_zero():
    assert places(np.zeros(12)) == places(np.ones(12)) == []
    assert places(np.array([0.0] * 8 + [5.0] * 4)) == [8]


def test_a_level_that_is_also_noisier_is_one_step():
    wild = 2 * np.random.default_rng(0).lognormal(0, 0.15, 20)
    assert places(np.concatenate([noisy([1] * 40), wild])) == [40]
