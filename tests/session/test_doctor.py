"""The score that `doctor` forecasts from its trial run."""

import msgspec
import pytest
from msgspec.structs import replace

from framepath.analysis.run.summary import describe_run
from framepath.analysis.run.timeline import build_timeline
from framepath.results.marks import PAIR_COLUMNS, empty_table
from framepath.session.doctor import forecast_score

from support.synthetic import make_result


def sound(_result):
    pass


def fifo(result):
    result.presentation = replace(result.presentation, present_mode="fifo")


def no_pairs(result):
    for block in result.blocks:
        if "driver_pairs" in block.tables:
            block.tables["driver_pairs"] = empty_table(PAIR_COLUMNS)


def bracketed(deviation_ns):
    def change(result):
        for block in result.blocks:
            if pairs := block.tables.get("driver_pairs"):
                pairs["deviation_ns"][:] = deviation_ns
                block.tables["bracket_pairs"] = pairs
        no_pairs(result)

    return change


@pytest.mark.parametrize(
    ("change", "expected"),
    [(sound, True), (fifo, False), (no_pairs, False), (bracketed(20_000), True), (bracketed(90_000), False)],
)
def test_a_short_trial_predicts_a_whole_runs_score(change, expected):
    trial, whole = make_result(modes=("baseline",), blocks=1, signals=50), make_result()
    change(trial)
    change(whole)
    forecast = forecast_score(trial, build_timeline(trial))
    assert (forecast.expected, forecast.reason is None) == (expected, expected)
    assert msgspec.to_builtins(forecast) == {"expected": expected, "reason": forecast.reason}
    assert (describe_run(whole).score.value is not None) == expected


def test_a_gpu_that_is_too_slow_for_loaded_gets_none():
    def slow(_mode, _round, times_ms):
        times_ms["gpu_execution"] += 12

    trial = make_result(modes=("baseline",), blocks=1, signals=50, adjust=slow)
    assert "12.1 ms" in forecast_score(trial, build_timeline(trial)).reason
