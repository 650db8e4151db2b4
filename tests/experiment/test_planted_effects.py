"""Whole experiments on the fake machine, whose right answer is known exactly."""

import pytest

import framepath
from framepath.session.experiment import schedule

LATENCY = "baseline.core_latency.p50"
SIDES = {"off": "echo off", "on": "echo on"}


def when_on(delay_ms):
    """`delay_ms` is a function of the seconds since the side's command."""
    return lambda at: delay_ms(at.since_s) if at.command == SIDES["on"] else 0


def measure(**options):
    answer = framepath.experiment(**{"sides": SIDES, "duration": "30s"} | options)
    return answer["sides"][0]["metrics"][LATENCY], {one["code"]: one for one in answer["warnings"]}


@pytest.mark.parametrize(("delay_ms", "verdict"), [(0.02, "slower"), (-0.02, "faster"), (0, "equivalent")])
def test_twenty_microseconds_are_found_in_either_direction(machine, delay_ms, verdict):
    machine.delay("cpu_processing", when_on(lambda _: delay_ms))
    change, warnings = measure()
    assert change["verdict"] == verdict
    assert change["delta_ms"] == pytest.approx(delay_ms, abs=0.001)
    assert "acts_late" not in warnings


def test_drift_is_not_taken_for_a_change(machine):
    machine.delay("cpu_processing", lambda at: 0.003 * at.now_s)
    change, _ = measure()
    assert change["verdict"] == "equivalent"
    assert change["ci_low_ms"] < 0 < change["ci_high_ms"]


def test_a_setting_that_takes_two_seconds_to_act_is_never_called_no_difference(machine):
    machine.delay("cpu_processing", when_on(lambda since_s: 0.5 * (since_s > 2)))
    change, warnings = measure(threshold="0.2ms")
    # The slices alone would have cleared it.
    assert -0.2 < change["ci_low_ms"] < change["ci_high_ms"] < 0.2
    assert change["verdict"] == "inconclusive"
    assert warnings["acts_late"]["value"] >= 2

    change, _ = measure(threshold="0.2ms", settle=warnings["acts_late"]["value"])
    assert (change["verdict"], change["delta_ms"]) == ("slower", pytest.approx(0.5, abs=0.005))


def test_a_cpu_that_a_command_has_warmed_does_not_favour_its_side(machine, monkeypatch):
    machine.delay("cpu_processing", when_on(lambda since_s: -0.1 * (since_s < 0.15)))
    short = {"signals": 10, "rounds": 12, "duration": None}
    assert measure(**short)[0]["verdict"] == "equivalent"
    # It is the wait after each command that prevents it.
    monkeypatch.setattr(schedule, "SETTLE_AFTER_COMMAND_S", 0)
    assert measure(**short)[0]["ci_high_ms"] < -0.05


def test_a_sides_environment_reaches_its_fresh_runs_alone(machine):
    machine.delay("gpu_execution", lambda at: 0.1 * ("SLOW" in at.env))
    change, _ = measure(sides={"plain": None, "slow": {"env": {"SLOW": "1"}}})
    assert (change["verdict"], change["delta_ms"]) == ("slower", pytest.approx(0.1, abs=0.002))
