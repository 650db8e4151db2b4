"""Games' logs, compared as reviewers compare them. The logs in fixtures/logs are synthetic."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from framepath import compare, summarize
from framepath.analysis.comparison.of_runs import compare_runs
from framepath.analysis.repeats.facts import check_repeats
from framepath.errors import FramepathError
from framepath.reports.export.sides import write_csv
from framepath.reports.verdict.headline import headline
from framepath.results.capture import SAMPLED_COLUMN
from framepath.results.marks import MISSING
from framepath.session.importing import import_capture

from support.captures import make_capture

FPS, LOW, LATENCY = "capture.average_fps", "capture.one_percent_low_fps", "capture.pc_latency.mean"


def logs(*names):
    return [import_capture(Path(__file__).parents[1] / "fixtures" / "logs" / f"{name}.csv") for name in names]


def smooth(runs):
    return [make_capture(seed=seed, frames=3000, noise=0.02, label="smooth") for seed in range(runs)]


def stuttering(runs):
    """A shorter median frame time and the same average FPS, with a 1% low of 23."""

    def stutter(times_ms):
        times_ms["frame_time"][50::100] = 43

    options = {"frames": 3000, "noise": 0.02, "frame_time_ms": 9.61, "label": "stuttering", "adjust": stutter}
    return [make_capture(seed=10 + seed, **options) for seed in range(runs)]


def test_a_shorter_median_with_worse_lows_is_not_called_faster_and_fails_the_gate():
    comparison = compare(smooth(3), stuttering(3))
    assert comparison["metrics"]["capture.frame_time.p50"]["verdict"] == "faster"
    low = comparison["rates"][LOW]
    assert (low["verdict"], low["b"]) == ("slower", pytest.approx(23.3, abs=0.1))
    assert "(75%) slower than smooth in the 1% low" in comparison["headline"]
    assert (comparison["advice"]["kind"], comparison["gate"]["exit_code"]) == ("mixed", 3)
    assert low.keys() == compare(*smooth(2))["rates"][FPS].keys() >= {"a", "b", "delta", "ci_low", "real"}


def test_lows_that_look_worse_are_in_the_headline_even_where_they_have_no_interval():
    def stutter(times_ms):
        times_ms["frame_time"][100:106] = 43

    faster = make_capture(seed=1, frames=600, frame_time_ms=7, adjust=stutter)
    comparison = compare(make_capture(frames=600), faster)
    assert comparison["rates"][LOW]["verdict"] == "inconclusive"
    assert "faster" in comparison["headline"]
    assert "worse in the 1% low" in comparison["headline"]
    assert comparison["advice"]["kind"] == "cannot_tell"


def test_a_named_figure_decides_the_gate_but_does_not_hide_the_lows():
    comparison = compare(smooth(3), stuttering(3), metrics=["capture.frame_time.p50"])
    assert comparison["gate"]["status"] == "pass"
    assert "faster than smooth in typical frame time, but" in comparison["headline"]
    assert "worse in the 1% low" in comparison["headline"]
    assert compare(smooth(3), stuttering(3), metrics=["fps"])["primary"] == [FPS]


def test_the_rates_are_those_of_show():
    capture = make_capture(frames=5000)
    rates, shown = compare(capture, capture)["rates"], summarize(capture)["capture"]
    assert len(rates) == 5
    assert {key: rate["a"] for key, rate in rates.items()} == {
        key: shown[key.removeprefix("capture.")] for key in rates
    }


def test_unmarked_generation_reads_as_a_higher_rate_and_warns_about_that_side_alone():
    comparison = compare(*logs("generation-off", "generation-on"))
    for key in FPS, "capture.displayed_fps":
        rate = comparison["rates"][key]
        assert (rate["a"], rate["b"]) == pytest.approx((182.1, 201.5), abs=0.15)
        assert rate["verdict"] == "faster"
    assert "capture.frame_time.p50" not in comparison["primary"]
    assert comparison["metrics"]["capture.frame_time.mean"]["delta_percent"] == pytest.approx(-9.6, abs=0.1)
    assert "slower" not in comparison["headline"]
    assert [each["side"] for each in comparison["warnings"] if "generation" in each["code"]] == ["B"]


def test_more_frames_with_worse_latency_is_a_trade():
    sides = logs("latency-native", "latency-upscaled", "latency-generation")
    comparison = compare_runs(sides)
    assert "C is a trade: better average FPS, worse average PC latency" in headline(comparison)
    assert "(60%) worse in average PC latency" in compare(sides[0], sides[2])["headline"]
    assert [contrast.advice.kind for contrast in comparison.contrasts] == ["keep", "mixed"]
    write_csv(comparison, file := io.StringIO())
    rows = list(csv.DictReader(io.StringIO(file.getvalue())))
    assert [float(row[FPS]) for row in rows] == pytest.approx([49.9, 62.3, 73.7], abs=0.05)
    assert [float(row[f"{LATENCY}_ms"]) for row in rows] == pytest.approx([56.0, 45.0, 89.4], abs=0.05)
    assert [row[LOW] for row in rows] == [""] * 3
    assert compare(*sides[:2], metrics=[LATENCY])["primary"] == [LATENCY]


@pytest.mark.parametrize(
    ("other", "difference"),
    [
        ("mode-composed", ("capture.present_mode", "Hardware: Independent Flip", "Composed: Flip")),
        ("mode-flip-1080p", ("capture.resolution", "2560x1440", "1920x1080")),
    ],
)
def test_the_present_mode_and_the_resolution_are_differences(other, difference):
    comparison = compare(*logs("mode-flip-1440p", other))
    assert [(fact["field"], fact["a"], fact["b"]) for fact in comparison["differences"]] == [difference]


def test_two_resolutions_are_not_repeats_but_an_unknown_one_may_be():
    with pytest.raises(FramepathError, match="resolution"):
        check_repeats(logs("mode-flip-1440p", "mode-flip-1080p"))
    known, unknown = logs("mode-flip-1440p", "mode-composed")
    unknown.system = replace(unknown.system, gpu=None)
    check_repeats([known, unknown])


def test_a_log_of_samples_compares_by_its_estimated_rate_and_never_passes_on_lows_that_it_lacks():
    sampled = [make_capture(seed=seed, frames=300, noise=0.02, label="sampled") for seed in range(3)]
    for result in sampled:
        presents = result.blocks[0].tables["presents"]
        presents[SAMPLED_COLUMN] = presents["frame_time_ns"]
        presents["frame_time_ns"] = np.full(300, MISSING)
        result.capture = replace(result.capture, sample_interval_ms=100.0)
    comparison = compare(smooth(3), sampled)
    assert comparison["rates"][FPS]["b"] == pytest.approx(100, abs=1)
    assert comparison["rates"][LOW]["reason"].startswith("sampled lacks it.")
    assert comparison["gate"]["status"] == "undecided"
