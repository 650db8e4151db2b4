"""What a log alone says of its stutters."""

from pathlib import Path

import numpy as np
import pytest

import framepath
from framepath.analysis.capture.summary import describe_capture
from framepath.reports.pages.stutters import stutter_facts
from framepath.session.importing import import_capture

from support.captures import make_capture

LOGS = Path(__file__).parents[1] / "fixtures" / "logs"


def slowed(rows, added_ms, *series, **options):
    def adjust(times_ms):
        for name in "frame_time", *series:
            times_ms[name][rows] += added_ms

    return make_capture(adjust=adjust, **options)


def said(result):
    return " ".join(fact.text for fact in stutter_facts(describe_capture(result)))


def test_doubled_frames_count_when_they_recur():
    result = import_capture(LOGS / "hitch-every-half-second.csv")
    stutters = describe_capture(result).as_json()["capture"]["stutters"]
    assert (stutters["count"], stutters["period_ms"]) == (24, pytest.approx(500, rel=0.04))
    assert "24 stutters" in said(result)


@pytest.mark.parametrize("seed", range(10))
def test_doubled_frames_at_random_are_no_stutters(seed):
    rows = np.random.default_rng(seed).choice(2000, 5 + 10 * seed, replace=False)
    stutters = describe_capture(slowed(rows, 10, seed=seed)).capture.stutters
    assert (stutters.count, stutters.period_ms) == (0, None)


@pytest.mark.parametrize(("frame_ms", "every"), [(4, 50), (10, 130), (33, 45), (10, 2000)])
def test_the_period_is_found_at_any_frame_rate(frame_ms, every):
    result = slowed(slice(20, None, every), 90, frames=8 * every, frame_time_ms=frame_ms)
    stutters = describe_capture(result).capture.stutters
    assert (stutters.count, stutters.period_ms) == (8, pytest.approx(every * frame_ms + 90, rel=0.01))


def test_the_slow_processor_is_named_where_the_log_has_both():
    def adjust(times_ms):
        times_ms["frame_time"][[100, 300, 700, 1500]] += 60
        times_ms["cpu_busy"][[100, 300, 700]] += 60
        # The game waited two presents later, outside its Present call.
        times_ms["gpu_busy"][698] += 60

    assert "on the CPU in 2, on the GPU in 1 and on neither" in said(make_capture(adjust=adjust))
    without_gpu = slowed(100, 60, "cpu_busy")
    without_gpu.blocks[0].tables["presents"]["gpu_busy_ns"][:] = 0
    assert describe_capture(without_gpu).capture.stutters.on_cpu is None
    assert "CPU" not in said(without_gpu)


def test_a_comparison_gives_each_sides_stutters():
    smooth = [make_capture(seed=seed, label="smooth") for seed in range(3)]
    rough = [slowed(slice(50, None, 200), 90, seed=seed, label="rough") for seed in range(3, 6)]
    change = framepath.compare(smooth, rough)["rates"]["capture.stutters_per_minute"]
    assert (change["a"], change["b"]) == (0, pytest.approx(10 * 60 / 20.9, rel=0.01))
