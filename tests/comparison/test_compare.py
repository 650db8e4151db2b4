import json
import re

import numpy as np
import pytest
from msgspec.structs import replace

from framepath import compare, summarize
from framepath.analysis.figures import FIGURES
from framepath.analysis.repeats.run_figures import Run
from framepath.errors import FramepathError, UsageError
from framepath.results.marks import MISSING, PAIR_COLUMNS, empty_table
from framepath.results.stages import SCREEN_STAGES, STAGES

from support.captures import make_capture
from support.synthetic import make_result

BASELINE, LOADED = "baseline.core_latency.p50", "loaded.core_latency.p50"


@pytest.fixture(scope="module")
def before(repeats):
    return repeats(4, seed=100)


def codes(comparison):
    return {warning["code"] for warning in comparison["warnings"]}


def test_a_stage_that_is_nearly_zero_has_a_verdict_but_no_percentage(repeats):
    stage = "cpu_end_to_submit_start"
    a, b = repeats(scale={stage: 0.01}), repeats(seed=10, add_ms={stage: 0.1})
    change = compare(a, b)["metrics"][f"baseline.{stage}.p50"]
    assert 0 < change["a_ms"] < 0.001
    assert (change["verdict"], change["delta_percent"]) == ("slower", None)


def test_the_headline_says_how_much_and_where(before, repeats):
    after = repeats(5, add_ms={"signal_to_consumer_wake": 0.19, "cpu_processing": 0.02})
    comparison = compare(before, after)
    assert re.fullmatch(
        r"B is 0\.21\d+ ± 0\.00\d+ ms \(39%\) slower than A in idle latency; "
        r"0\.19 ms of that is in wake-up\.",
        comparison["headline"],
    )
    change = comparison["metrics"][BASELINE]
    assert change["delta_ms"] == pytest.approx(change["b_ms"] - change["a_ms"])
    assert change["ci_low_ms"] < 0.21 < change["ci_high_ms"]
    assert (comparison["score"]["verdict"], comparison["provisional"]) == ("slower", False)
    assert comparison["score"]["delta"] < 0
    assert "(28%) faster than A in idle latency; 0.19 ms of" in compare(after, before)["headline"]
    json.dumps(comparison, allow_nan=False)


def test_the_stages_add_up_to_the_change_in_the_mean_largest_first(before, repeats):
    after = repeats(add_ms={"gpu_execution": -0.05, "cpu_processing": 0.02})
    stages = compare(before, after)["attribution"]["baseline"]
    assert [stage["stage"] for stage in stages[:2]] == ["gpu_execution", "cpu_processing"]
    a_ms, b_ms = (
        np.mean([summarize(run)["latency_path"]["baseline"]["core_latency"]["mean_ms"] for run in side])
        for side in (before, after)
    )
    assert sum(stage["delta_mean_ms"] for stage in stages) == pytest.approx(b_ms - a_ms, abs=1e-6)


def test_one_stall_moves_the_means_but_does_not_take_the_blame(before, repeats):
    def stall(mode, round_index, times_ms):
        if mode == "baseline":
            times_ms["cpu_processing"] += 0.02
            times_ms["signal_to_consumer_wake"][7] = 100

    comparison = compare(
        before,
        [*repeats(add_ms={"cpu_processing": 0.02}), make_result(seed=9, blocks=2, signals=260, adjust=stall)],
    )
    assert comparison["attribution"]["baseline"][0]["stage"] == "signal_to_consumer_wake"
    assert "CPU work" in comparison["headline"]


def test_every_stage_is_there_and_an_empty_one_is_missing_not_zero(before, repeats):
    metrics = compare(before, repeats())["metrics"]
    assert {
        f"{m}.{stage}.{p}" for m in ("baseline", "loaded") for stage in STAGES for p in ("p50", "p99")
    } < {*metrics}
    empty = metrics["baseline.present_call.p50"]
    assert [empty[name] for name in ("a_ms", "delta_ms", "ci_low_ms", "verdict")] == [None] * 4
    assert empty["reason"] == "Neither side measured it."
    assert "500 samples" in metrics["loaded.wake_without_backlog.p99"]["reason"]


def test_an_inconclusive_answer_says_what_could_be_seen_and_how_many_runs_would_settle_it(repeats):
    comparison = compare(repeats(run_noise=0.03), repeats(seed=10, run_noise=0.03))
    change = comparison["metrics"][BASELINE]
    assert change["verdict"] == "inconclusive"
    assert change["detectable_ms"] > change["ci_high_ms"] - change["delta_ms"]
    assert change["runs_needed"] > 3
    assert "four times in five" in comparison["details"][0]
    assert f"about {change['runs_needed']} runs a side" in comparison["details"][1]


def test_a_sure_change_under_the_threshold_is_equivalent(before, repeats):
    after = repeats(add_ms={"cpu_processing": 0.007})
    change = compare(before, after, threshold="5%")["metrics"][BASELINE]
    assert change["ci_low_ms"] > 0
    assert change["verdict"] == "equivalent"
    assert compare(before, after, threshold="0.002ms")["metrics"][BASELINE]["verdict"] == "slower"


def test_zero_variance(repeats):
    exact = {"noise": 0, "run_noise": 0, "modes": ("baseline",)}
    a = repeats(**exact)
    assert compare(a, repeats(seed=5, **exact))["metrics"][BASELINE]["verdict"] == "equivalent"
    one_tick = repeats(add_ms={"cpu_end_to_submit_start": 0.0001, "cpu_processing": 0.05}, **exact)
    metrics = compare(a, one_tick)["metrics"]
    assert metrics[BASELINE]["verdict"] == "slower"
    assert metrics["baseline.cpu_end_to_submit_start.p50"]["verdict"] == "equivalent"


def test_single_runs_are_provisional_and_their_figures_are_those_of_show(before):
    after = make_result(seed=1, signals=260)
    comparison, summary = compare(before, after), summarize(after)
    assert comparison["provisional"]
    assert comparison["headline"].startswith("Provisional: ")
    assert "provisional" in codes(comparison)
    for statistic in "p50", "p99":
        change = comparison["metrics"][f"loaded.core_latency.{statistic}"]
        assert change["b_ms"] == summary["latency_path"]["loaded"]["core_latency"][f"{statistic}_ms"]
        assert change["ci_low_ms"] < change["delta_ms"] < change["ci_high_ms"]
    own = comparison["b"]["figures"]["score"]
    assert own["value"] == summary["score"]["value"]
    assert own["ci_high"] == pytest.approx(summary["score"]["ci_high"], rel=1e-4)


def test_one_block_gives_no_interval():
    change = compare(make_result(blocks=1), make_result(blocks=1, seed=1))["metrics"][BASELINE]
    assert (change["verdict"], change["ci_low_ms"]) == ("inconclusive", None)


def test_blocks_that_drift_together_are_merged():
    def drift(mode, round_index, times_ms):
        times_ms["cpu_processing"] += 0.01 * round_index

    run = Run(make_result(modes=("baseline",), blocks=16, signals=20, adjust=drift))
    assert len(run.block_values(FIGURES[BASELINE])) == 4


def test_a_run_with_no_blocks_compares_without_a_verdict():
    comparison = compare(make_result(blocks=0, complete=False), make_result())
    assert {change["verdict"] for change in comparison["metrics"].values()} == {None}
    assert "simulated (A) did not measure it" in comparison["headline"]


def test_differences_are_listed_with_presentmon_on_one_side(before, repeats):
    change = {
        "system": {"governor": "powersave", "mitigations": {"spectre_v2": "off"}},
        "presentation": {"presentmon_running": True},
        "settings": {"inject_ms": {"cpu_processing": 0.02}},
    }
    comparison = compare(before, repeats(change=change))
    assert {fact["field"]: (fact["a"], fact["b"]) for fact in comparison["differences"]} == {
        "system.governor": (None, "powersave"),
        "system.mitigations.spectre_v2": (None, "off"),
        "presentation.presentmon_running": (False, True),
        "settings.inject_ms.cpu_processing": (None, 0.02),
    }
    assert codes(comparison) == {"presentmon_on_one_side", "injected"}
    assert comparison["score"]["reason"] == "B has no score. A delay was injected."
    same = compare(before, repeats())
    assert same["differences"] == same["warnings"] == []


@pytest.mark.parametrize(
    ("workload", "message"),
    [
        ({"profile": "software"}, "profile is standard in A and software in B"),
        ({"revision": 2}, "revision is 1 in A and 2 in B"),
        ({"particles": 1}, "particles"),
        ({"backend": "none"}, "B measured no GPU"),
    ],
)
def test_unlike_workloads_are_refused(before, repeats, workload, message):
    with pytest.raises(FramepathError, match=message):
        compare(before, repeats(1, change={"workload": workload}))


def test_the_two_back_ends_do_the_same_work_and_so_compare(before, repeats):
    comparison = compare(before, repeats(change={"workload": {"backend": "d3d12"}}))
    assert comparison["metrics"][BASELINE]["verdict"] == "equivalent"


def test_spans_from_unlike_screen_sources_are_left_out(repeats):
    a, b = (
        repeats(screen=True),
        repeats(seed=5, screen=True, change={"presentation": {"source": "presentmon"}}),
    )
    comparison = compare(a, b)
    assert {key.split(".")[1] for key in comparison["left_out"]} == set(SCREEN_STAGES)
    assert not set(comparison["left_out"]) & set(comparison["metrics"])
    assert comparison["metrics"]["baseline.signal_to_present.p50"]["verdict"] == "equivalent"
    assert "screen_sources_differ" in codes(comparison)
    assert compare(a, a)["left_out"] == []
    assert compare(a, b, metrics=["baseline.signal_to_screen_time.p50"])["gate"]["status"] == "undecided"


def test_unlike_loads_withhold_loadeds_verdicts_alone(before, repeats):
    comparison = compare(before, repeats(change={"calibration": {"complexity": 900.0}}))
    verdicts = {key: change["verdict"] for key, change in comparison["metrics"].items()}
    assert verdicts[LOADED] is verdicts["loaded.gpu_execution.p99"] is None
    assert verdicts[BASELINE] == verdicts["loaded.cpu_processing.p50"] == "equivalent"
    assert comparison["attribution"]["loaded"] == []
    (warning,) = comparison["warnings"]
    assert "hides a change" in warning["message"]
    assert "--load-from" in warning["message"]


def test_a_single_different_boot_on_each_side_is_a_suspect(before, repeats):
    after = repeats(change={"system": {"boot_id": "b"}})
    assert codes(compare(before, after)) == {"single_boot"}
    after[0].system = replace(after[0].system, boot_id="c")
    assert codes(compare(before, after)) == set()


def test_a_headless_score_compares_with_a_headless_one_alone(before, repeats):
    score = compare(before, repeats(screen=True))["score"]
    assert score["a"] and score["b"]
    assert score["verdict"] is None


def test_a_clock_that_is_bracketed_on_one_side_gives_no_false_change(before, repeats):
    after = repeats()
    for block in (block for run in after for block in run.blocks if block.mode != "performance"):
        pairs = block.tables["driver_pairs"]
        off = {"cpu_ns": pairs["cpu_ns"] - 50_000, "deviation_ns": pairs["deviation_ns"] * 0 + 60_000}
        block.tables |= {"driver_pairs": empty_table(PAIR_COLUMNS), "bracket_pairs": pairs | off}
    comparison = compare(before, after)
    assert comparison["metrics"][BASELINE]["delta_ms"] == pytest.approx(-0.05, abs=0.005)
    assert comparison["metrics"][BASELINE]["verdict"] == "inconclusive"
    assert comparison["metrics"]["baseline.gpu_execution.p50"]["verdict"] == "equivalent"
    assert "clocks_differ" in codes(comparison)


def test_more_sides_give_a_list_of_each_against_the_first(before, repeats):
    b, c = repeats(), repeats(seed=10, scale={"gpu": 1.5})
    comparisons = compare(before, b, c)
    assert comparisons[0].keys() == compare(before, b).keys()
    assert [each["b"]["name"] for each in comparisons] == ["B", "C"]
    assert comparisons[1]["metrics"]["performance.gpu.p50"]["verdict"] == "slower"
    assert (comparisons[1]["b"]["complexity"], comparisons[1]["b"]["gpu_clock_mhz"]["loaded"]) == (1114, 1980)


def test_an_unknown_metric_is_refused_with_the_nearest(before):
    with pytest.raises(UsageError, match=r"nearest is baseline\.core_latency\.p99"):
        compare(before, before, metrics=["baseline.corelatency.p99"])


def test_captures_compare_with_captures_alone(before):
    a = [make_capture(seed=seed) for seed in range(3)]
    b = [make_capture(seed=seed, frame_time_ms=11) for seed in range(3, 6)]
    comparison = compare(a, b)
    assert comparison["headline"].endswith(" slower than simulated game (A) in average FPS.")
    assert comparison["metrics"]["capture.present_to_screen_time.p50"]["verdict"] == "equivalent"
    assert (comparison["score"], comparison["gate"]["status"]) == (None, "regression")
    single = compare(a[0], b[0])
    assert single["provisional"]
    assert single["metrics"]["capture.frame_time.p99"]["verdict"] == "slower"
    with pytest.raises(FramepathError, match="A is a benchmark and simulated game is a capture"):
        compare(before, a)


def test_a_captures_figures_are_those_of_show_with_generated_frames():
    capture = make_capture()
    presents = capture.blocks[0].tables["presents"]
    presents["generated"][::2], presents["frame_time_ns"][::2] = 1, 1000
    metrics, figures = compare(capture, capture)["metrics"], summarize(capture)["capture"]
    for key, change in metrics.items():
        _, series, statistic = key.split(".")
        assert change["a_ms"] == pytest.approx(figures[series][f"{statistic}_ms"])


class TestGate:
    def test_it_passes_when_a_regression_is_ruled_out(self, before, repeats):
        assert compare(before, repeats())["gate"]["exit_code"] == 0
        assert compare(before, repeats(scale={"cpu_processing": 0.5}))["gate"]["exit_code"] == 0

    def test_it_judges_the_named_figures_alone(self, before, repeats):
        after = repeats(scale={"gpu": 2})
        assert compare(before, after)["gate"]["exit_code"] == 0
        assert compare(before, after, metrics=[BASELINE, "performance.gpu.p50"])["gate"]["exit_code"] == 3
        assert compare(before, after, metrics=["score"])["gate"]["exit_code"] == 3
        assert compare(after, before, metrics=["score"])["gate"]["exit_code"] == 0

    def test_a_regression_counts_even_if_another_figure_is_undecided(self, before, repeats):
        after = repeats(scale={"cpu_processing": 2}, change={"calibration": {"complexity": 900.0}})
        assert compare(before, after)["gate"]["exit_code"] == 3

    @pytest.mark.parametrize(
        ("options", "reason"),
        [
            ({"count": 2}, "provisional"),
            ({"count": 1, "scale": {"cpu_processing": 2}}, "provisional"),
            ({"run_noise": 0.03}, "reaches beyond the threshold"),
            ({"modes": ("baseline",)}, "B did not measure it"),
            ({"change": {"calibration": {"complexity": 900.0}}}, "different loads"),
            ({"complete": False}, "no complete run"),
        ],
    )
    def test_it_never_passes_for_lack_of_evidence(self, before, repeats, options, reason):
        gate = compare(before, repeats(**options))["gate"]
        assert gate["exit_code"] == 4
        assert reason in gate["reason"]

    def test_it_does_not_pass_with_nothing_to_judge(self, repeats):
        runs = repeats(6, modes=("performance",))
        assert compare(runs[:3], runs[3:])["gate"]["exit_code"] == 4

    def test_it_does_not_pass_on_the_runs_that_happen_to_have_the_figure(self, before, repeats):
        after = repeats(4)
        for block in (block for block in after[0].blocks if block.mode == "baseline"):
            block.tables["frames"]["gpu_end_ticks"][:] = MISSING
        assert "Some runs lack it" in compare(before, after)["gate"]["reason"]
        assert "Too few runs" in compare(before, after[:3])["gate"]["reason"]

    def test_copies_of_one_run_are_not_evidence(self, before, repeats):
        comparison = compare(before, repeats(1) * 6)
        assert (comparison["b"]["runs"], comparison["gate"]["exit_code"]) == (1, 4)
        assert "copies_left_out" in codes(comparison)

    def test_a_mode_that_neither_side_asked_for_is_not_missing(self, repeats):
        runs = repeats(6, modes=("baseline",))
        assert compare(runs[:3], runs[3:])["gate"]["exit_code"] == 0
