"""Drift, an odd run, unlike lengths and a wrong reference: each once gave a verdict that was not there."""

import os
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from framepath import compare
from framepath.analysis.comparison.of_runs import compare_sides
from framepath.analysis.comparison.threshold import parse_threshold
from framepath.analysis.repeats.run_figures import Run
from framepath.analysis.repeats.sides import Side
from framepath.results.writer import save

from support.captures import make_capture
from support.command import framepath

FPS, LOW = "capture.average_fps", "capture.one_percent_low_fps"
START = datetime(2026, 1, 5, tzinfo=UTC)


def at(place):
    return (START + timedelta(minutes=2 * place)).isoformat()


def captures(times_ms, *, timed=True, label="", first=0):
    return [
        make_capture(
            seed=n,
            frames=600,
            noise=0.01,
            frame_time_ms=ms,
            label=label,
            created_utc=at(n) if timed else None,
        )
        for n, ms in enumerate(times_ms, first)
    ]


def codes(comparison):
    return {warning["code"] for warning in comparison["warnings"]}


@pytest.mark.parametrize("timed", [True, False])
def test_a_steady_ramp_gives_no_verdict(timed):
    runs = captures(10 * 1.006 ** np.arange(12), timed=timed)
    for sides in (runs[:6], runs[6:]), (runs[6:], runs[:6]):
        comparison = compare(*sides)
        assert (comparison["rates"][FPS]["verdict"], comparison["gate"]["exit_code"]) == ("inconclusive", 4)
        assert "drift" in codes(comparison)
        assert "drift" in comparison["headline"]


def test_a_step_on_a_ramp_is_found_and_so_is_a_ramp_that_hides_one():
    step = np.repeat([1, 1.1], 6)
    runs = captures(10 * 1.006 ** np.arange(12) * step)
    assert compare(runs[:6], runs[6:])["gate"]["exit_code"] == 3
    runs = captures(10 * 0.995 ** np.arange(12) * np.repeat([1, 1.03], 6))
    hidden = compare(runs[:6], runs[6:])
    assert (hidden["gate"]["exit_code"], "drift" in codes(hidden)) == (4, True)


def test_sides_that_took_turns_are_judged_despite_a_ramp():
    is_b = np.resize([False, True, True, False], 12)
    runs = captures(10 * 1.003 ** np.arange(12) * np.where(is_b, 1.08, 1))
    comparison = compare(
        *([run for run, b in zip(runs, is_b, strict=True) if b == side] for side in (False, True))
    )
    assert (comparison["gate"]["exit_code"], "drift" in codes(comparison)) == (3, False)


@cache
def template():
    return Run(make_capture(frames=600))


class SimulatedRun(Run):
    """Each figure has noise of its own, which makes the most chances for a false verdict."""

    def __init__(self, place, slowdown, rng):
        super().__init__(replace(template().result, created_utc=at(place)))
        self.samples, self.slowdown, self.rng = template().samples, slowdown, rng

    def value(self, figure):
        if figure not in self._values:
            value, factor = template().value(figure), self.slowdown * self.rng.lognormal(0, 0.01)
            self._values[figure] = value and (value / factor if figure.higher_is_better else value * factor)
        return self._values[figure]


@pytest.mark.parametrize(
    ("name", "slowdowns", "found", "least", "most"),
    [
        (
            "a ramp, any firm verdict",
            1.01 ** np.arange(12),
            lambda c: any(x.changed for x in c.changes.values()),
            0,
            0.05,
        ),
        ("a step, found", np.repeat([1, 1.05], 6), lambda c: c.changes[FPS].verdict == "slower", 0.8, 1),
        ("no change, any real", np.ones(12), lambda c: any(x.real for x in c.changes.values()), 0, 0.05),
    ],
)
def test_at_six_runs_a_side_a_step_is_told_from_a_trend(name, slowdowns, found, least, most):
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(int(os.environ.get("FRAMEPATH_TRIALS", 40))):
        runs = [SimulatedRun(place, slowdown, rng) for place, slowdown in enumerate(slowdowns)]
        sides = [Side("A", runs[:6]), Side("B", runs[6:])]
        outcomes.append(found(compare_sides(sides, (), parse_threshold("2%")).contrasts[0]))
    print(f"\n{name}: {np.mean(outcomes):.1%}", end=" ")
    assert least <= np.mean(outcomes) <= most


@pytest.mark.parametrize("odd_is_reference", [False, True])
def test_an_odd_run_is_named_and_the_answer_is_given_without_it_too(tmp_path, odd_is_reference):
    rates = {"off": [80.1, 79.8, 80.3, 80.0], "on": [76.6, 77.1, 60.7, 76.8]}
    for first, (name, own) in enumerate(rates.items()):
        for n, run in enumerate(captures(1000 / np.array(own), timed=False, first=10 * first), 1):
            save(run, tmp_path / name / f"run-{n}.framepath")
    comparison = compare(*(tmp_path / name for name in sorted(rates, reverse=odd_is_reference)))
    assert comparison["odd_runs"] == [{"side": "on", "run": "run-3", "figure": FPS}]
    assert "run-3 of on" in comparison["headline"]
    without = comparison["without_odd_runs"]
    assert without["headline"] in comparison["headline"]
    assert abs(without["rates"][FPS]["delta"]) == pytest.approx(3.2, abs=0.1)
    assert without["advice"]["kind"] == ("keep" if odd_is_reference else "hurts")
    assert (comparison["b"]["runs"], comparison["advice"]["runs_needed"]) == (4, None)
    assert comparison["gate"]["exit_code"] == 4


@pytest.mark.parametrize("where", [0, 0.5, 0.99])
def test_the_same_hitches_in_a_longer_capture_are_no_better_low(where):
    def side(seconds, first):
        def hitch(times_ms):
            start = int(where * len(times_ms["frame_time"]))
            times_ms["frame_time"][start : start + 10 : 2] = 100

        return [make_capture(seed=first + n, frames=100 * seconds, adjust=hitch) for n in range(3)]

    for comparison in compare(side(20, 0), side(120, 5)), compare(side(120, 5), side(20, 0)):
        assert comparison["rates"][LOW]["verdict"] == "inconclusive"
        assert (comparison["advice"]["kind"], comparison["gate"]["exit_code"]) == ("cannot_tell", 4)
        assert "lengths differ" in comparison["headline"]


def test_a_change_that_holds_in_every_stretch_survives_unlike_lengths():
    short = [make_capture(seed=n, frames=1000) for n in range(3)]
    long = [make_capture(seed=5 + n, frames=3000, frame_time_ms=14) for n in range(3)]
    assert compare(short, long)["rates"][LOW]["verdict"] == "slower"


@pytest.mark.parametrize("timed", [True, False])
def test_a_folders_reference_is_its_earliest_side_and_a_gate_never_guesses(tmp_path, timed):
    names = ("monday", "friday") if timed else ("before", "after")
    for name, frame_time_ms, first in zip(names, (14, 10), (0, 3), strict=True):
        for n, run in enumerate(captures([frame_time_ms] * 3, timed=timed, first=first)):
            save(run, tmp_path / name / f"{n}.framepath")
    assert f"faster than {names[0]}" in " ".join(framepath("compare", tmp_path).stdout.split())
    done = framepath("compare", tmp_path, "--fail-on-regression", expect=0 if timed else 2)
    assert ("--reference" in done.stderr) == (not timed)
    framepath("compare", tmp_path, "--fail-on-regression", "--reference", names[0])
    framepath("compare", tmp_path, "--fail-on-regression", "--reference", names[1], expect=3)
