"""The Game mode's compiled loop, against a simulated GPU: every rule gives its arithmetic."""

import numpy as np
import pytest

from framepath.measure.game_loop import Rule

from support import simulated_gpu
from support.simulated_gpu import play

pytestmark = pytest.mark.linux

G, C = 8.333, 3.0
FLOOR_MS = G / 2 + C + G
JUST_IN_TIME = Rule(2, just_in_time=True)


@pytest.fixture(scope="module", autouse=True)
def _compiled_apart():
    with pytest.MonkeyPatch.context() as patch:
        simulated_gpu.compile_apart(patch)
        yield


def capped(share, frames_in_flight=3):
    return Rule(frames_in_flight, round(G / share * 1e6))


@pytest.mark.parametrize(
    ("rule", "cpu_ms", "interval_ms", "latency_ms"),
    [
        (Rule(3), C, G, 3.5 * G),
        (Rule(2), C, G, 2.5 * G),
        (Rule(1), C, C + G + 0.19, 1.5 * (C + G)),
        (capped(1.02), C, G, 3.5 * G),
        (capped(0.97), C, G / 0.97, G / 0.97 / 2 + C + G),
        (capped(0.97, 2), C, G / 0.97, G / 0.97 / 2 + C + G),
        (capped(0.5), C, 2 * G, G + C + G),
        (Rule(3), 12, 12.04, 6 + 12 + G),
    ],
)
def test_each_rule_gives_its_arithmetic(rule, cpu_ms, interval_ms, latency_ms):
    played = play(rule, G, cpu_ms, signals=2000)
    assert played.fps == pytest.approx(1000 / interval_ms, rel=0.002)
    assert played.latency_ms == pytest.approx(latency_ms, abs=0.35)


@pytest.mark.parametrize(
    ("rule", "cpu_ms", "latency_ms"),
    [(capped(1.002), C, 3.5 * G), (capped(0.998), C, FLOOR_MS), (Rule(3), G + 0.02, 2.5 * G)],
)
def test_a_slice_has_the_queue_that_would_take_seconds_to_come(rule, cpu_ms, latency_ms):
    assert play(rule, G, cpu_ms, signals=65).latency_ms == pytest.approx(latency_ms, abs=1)


@pytest.mark.parametrize("frames_in_flight", [2, 3])
@pytest.mark.parametrize(("variation", "kept", "within_ms"), [(0, 0.99, 0.5), (0.1, 0.97, 1)])
def test_just_in_time_keeps_the_rate_near_the_floor(frames_in_flight, variation, kept, within_ms):
    times_ms = G * np.random.default_rng(0).normal(1, variation, 4000)
    played = play(JUST_IN_TIME._replace(frames_in_flight=frames_in_flight), times_ms, C, signals=3000)
    assert played.fps >= kept * 1000 / times_ms.mean()
    assert FLOOR_MS < played.latency_ms < FLOOR_MS + within_ms


def test_just_in_time_follows_a_change_of_scene_and_forgets_a_stall():
    times_ms = np.concatenate([np.full(200, G), np.full(200, 1.5 * G), np.full(100, G), [60]])
    played, queued = (play(rule, times_ms, C, signals=1500) for rule in (JUST_IN_TIME, Rule(2)))
    assert played.fps > 0.97 * queued.fps
    assert played.latency_ms < queued.latency_ms - 5


def test_a_cap_is_punctual_on_a_late_timer_and_mostly_sleeps():
    played = play(capped(0.5), G, 1)
    assert played.lateness_p99_ms < 0.01
    assert played.busy_share < 0.1


def test_a_delay_before_a_frame_begins_is_in_its_latency():
    plain, delayed = (play(capped(0.5), G, C, signal_to_consumer_wake=ns) for ns in (0, 2_000_000))
    assert delayed.latency_ms - plain.latency_ms == pytest.approx(2, abs=0.4)
