"""The headline, the star, the advice and the gate are one decision, taken from all the figures."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from framepath import compare, import_capture, summarize
from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.conclusion import conclude
from framepath.analysis.comparison.of_runs import compare_runs
from framepath.analysis.comparison.result import Contrast, Focus, SideFigure, SideSummary
from framepath.analysis.comparison.threshold import parse_threshold
from framepath.analysis.experiment.summary import describe_experiment
from framepath.analysis.figures import FIGURES
from framepath.analysis.welch import Estimate
from framepath.reports.verdict.advice import next_step
from framepath.reports.verdict.headline import headline
from framepath.results.marks import MISSING

from support.captures import make_capture
from support.odd_results import without_gpu
from support.rounds import make_experiment

LOGS = Path(__file__).parents[1] / "fixtures" / "logs"
MEDIAN, P99 = "baseline.core_latency.p50", "baseline.core_latency.p99"
SCREEN = "baseline.signal_to_first_display.p50"
ALONE = {"modes": ("baseline",)}


def games(label, frame_time_ms=10.0, seed=0, runs=3, **options):
    return [
        make_capture(seed=seed + n, label=label, frame_time_ms=frame_time_ms, **options) for n in range(runs)
    ]


def test_a_better_median_with_a_firmly_worse_tail_is_a_trade_and_fails_the_gate():
    spiky = make_experiment({"stock": 0, "tweak": lambda s: -0.06 + 3.0 * (np.arange(len(s)) % 4 == 0)})
    comparison = describe_experiment(spiky).comparison
    (contrast,) = comparison.contrasts
    assert (contrast.changes[MEDIAN].verdict, contrast.changes[P99].verdict) == ("faster", "slower")
    assert (contrast.advice.kind, comparison.exit_code, comparison.best) == ("mixed", 3, ["stock"])
    assert "worse in slowest-1% idle latency" in headline(comparison)


def test_a_tail_that_is_merely_uncertain_holds_nothing_up():
    comparison = describe_experiment(make_experiment({"stock": 0, "same": 0})).comparison
    assert comparison.contrasts[0].changes[P99].verdict == "inconclusive"
    assert (comparison.contrasts[0].advice.kind, comparison.exit_code) == ("no_difference", 0)

    def side(seed):
        def hitch(times_ms, rng=np.random.default_rng(seed)):  # noqa: B008
            times_ms["frame_time"][rng.integers(0, 2000, 3)] = rng.uniform(12, 25)

        return games("", seed=seed, adjust=hitch)

    captures = compare(side(0), side(10))
    assert captures["rates"]["capture.one_percent_low_fps"]["verdict"] == "inconclusive"
    assert (captures["advice"]["kind"], captures["gate"]["exit_code"]) == ("no_difference", 0)


def test_the_time_to_the_screen_ranks_and_is_gated(repeats):
    def side(label, seed, later_ms, add_ms=0.0):
        runs = repeats(seed=seed, screen=True, label=label, add_ms={"cpu_processing": add_ms}, **ALONE)
        for frames in (block.tables["frames"] for run in runs for block in run.blocks):
            frames["screen_time"][frames["screen_time"] != MISSING] += later_ms * 1_000_000
        return runs

    comparison = compare_runs([side("mailbox", 0, 16), side("fifo", 5, 33, -0.05), side("immediate", 9, 0)])
    assert (comparison.ranked_by.key, comparison.best, comparison.exit_code) == (SCREEN, ["immediate"], 3)
    assert [contrast.advice.kind for contrast in comparison.contrasts] == ["mixed", "keep"]


def test_the_side_with_the_most_frames_and_the_worst_latency_wins_nothing():
    names = "native", "upscaled", "generation"
    comparison = compare_runs([import_capture(LOGS / f"latency-{name}.csv", label=name) for name in names])
    assert comparison.best == ["upscaled"]
    assert headline(comparison).startswith("Provisional: upscaled is best.")
    assert "generation is a trade" in headline(comparison)


def test_worse_pacing_at_the_same_rate_is_the_headline():
    def side(label, cycle_ms, seed):
        def generate(times_ms):
            times_ms["frame_time"] *= np.resize(cycle_ms, 720) / 10
            times_ms["present_to_screen_time"][:] = np.nan

        runs = games(label, seed=seed, frames=720, noise=0.002, adjust=generate)
        for run in runs:
            run.capture = replace(run.capture, generation_multiplier=3.0)
        return runs

    comparison = compare(side("old", [2.5, 2.5, 20], 0), side("new", [2, 2, 38, 2, 2, 4], 5))
    assert "Its pacing got worse: the longest frame goes from 20.1 to 38.2 ms" in comparison["headline"]
    assert comparison["gate"]["exit_code"] == 3


@pytest.mark.parametrize(
    ("names", "presets"),
    [
        (("high", "low"), True),
        (("1440p Ultra", "1080p Ultra"), True),
        (("DLSS Quality", "DLSS Performance"), True),
        (("RT on", "RT off"), True),
        (("balanced", "performance"), False),
        (("low priority", "high priority"), False),
        (("driver 550", "driver 560"), False),
    ],
)
def test_between_quality_presets_the_price_is_stated_and_nothing_chosen(names, presets):
    comparison = compare_runs([games(names[0], 15, frames=600), games(names[1], seed=5, frames=600)])
    assert comparison.contrasts[0].advice.kind == ("price" if presets else "keep")
    assert comparison.best == ([] if presets else [names[1]])
    assert ("+50% in average FPS" if presets else f"Keep {names[1]}") in next_step(comparison).text


def test_runs_that_fell_back_from_the_gpu_never_pass():
    comparison = compare(*([without_gpu(seed=seed + run) for run in range(3)] for seed in (0, 5)))
    assert (comparison["advice"]["kind"], comparison["gate"]["exit_code"]) == ("cannot_tell", 4)


def test_a_stage_is_named_only_where_its_change_is_real(repeats):
    after = [
        repeats(1, seed=seed, add_ms={"cpu_processing": 0.8, "signal_to_consumer_wake": wake_ms}, **ALONE)[0]
        for seed, wake_ms in enumerate([0.3, 1.9, 0.1, 1.0, 1.7, 0.9], 10)
    ]
    comparison = compare(repeats(6, **ALONE), after)
    wake = comparison["metrics"]["baseline.signal_to_consumer_wake.p50"]
    assert (wake["ci_low_ms"] > 0, wake["delta_ms"] > 0.8, wake["real"]) == (True, True, False)
    assert comparison["stage"] == "cpu_processing"
    assert "wake-up" not in comparison["headline"]


def test_a_gain_that_the_gpus_idle_clock_explains_is_not_promised(repeats):
    def busy(stage):
        runs = repeats(seed=5, scale={stage: 0.2}, **ALONE)
        for block in (block for run in runs for block in run.blocks):
            block.telemetry = replace(block.telemetry, gpu_clock_mhz=1980.0)
        return runs

    comparison = compare(repeats(**ALONE), busy("gpu_execution"))
    assert "don't expect it in a game" in comparison["headline"]
    assert (comparison["advice"]["kind"], comparison["best"][0]) == ("cannot_tell", "A")
    assert compare(repeats(**ALONE), busy("cpu_processing"))["advice"]["kind"] == "keep"


STATED = [FIGURES[key] for key in (MEDIAN, SCREEN, "game.fps", P99)]
EFFECTS = st.tuples(
    st.sampled_from([-0.3, -0.1, -0.01, 0, 0, 0.01, 0.1, 0.3]), st.sampled_from([0.001, 0.05])
)


@settings(max_examples=150)
@given(st.lists(st.tuples(*[EFFECTS] * len(STATED)), min_size=1, max_size=4))
def test_the_headline_the_star_the_advice_and_the_gate_never_disagree(effects):
    sides = {f"side-{n}": dict(zip(STATED, own, strict=True)) for n, own in enumerate(effects)}

    def summary(name):
        return SideSummary(name, 6, {figure.key: SideFigure(1, None, []) for figure in STATED})

    def changes(own):
        return {
            f.key: Change(f, 1, 1 + delta, Estimate(delta, error, 30)) for f, (delta, error) in own.items()
        }

    comparison = conclude(
        summary("stock"),
        [Contrast(summary(name), changes(own)) for name, own in sides.items()],
        focus=Focus(STATED[:3], STATED[3:], STATED, STATED),
        threshold=parse_threshold("2%"),
        between=lambda f, a, b: Estimate(
            sides[b][f][0] - sides[a][f][0], max(sides[a][f][1], sides[b][f][1]), 30
        ),
    )
    said, last, first = headline(comparison), next_step(comparison).text, comparison.ranking[0]
    for contrast in comparison.contrasts:
        verdicts, kind = {change.verdict for change in contrast.changes.values()}, contrast.advice.kind
        assert (
            (kind in ("hurts", "mixed")) == ("slower" in verdicts) == (contrast.gate.status == "regression")
        )
        assert (kind == "mixed") == ({"slower", "faster"} <= verdicts)
        assert kind not in ("hurts", "mixed") or contrast.side.name not in comparison.best
        assert kind != "no_difference" or contrast.gate.status == "pass"
    if any(contrast.advice.kind == "keep" for contrast in comparison.contrasts):
        assert (first.contrast.advice.kind, first.among_best) == ("keep", True)
        assert "stock" not in comparison.best
        assert last.startswith(f"Keep {first.side.name}:")
        assert said.startswith(f"{first.side.name} is ")
        assert "slower" not in said
    else:
        assert "stock" in comparison.best
        assert not last.startswith("Keep")
        assert " is best" not in said
        assert " faster than" not in said or any(
            word in said for word in ("worse", "too small", "Can't tell")
        )


@pytest.mark.parametrize(
    ("how", "said"),
    [
        ({"run": "cpupower"}, "Keep tuned: it beats stock. Run its command"),
        ({"options": {"present_mode": "mailbox"}}, "Keep tuned: it beats stock. Choose the same"),
        ({"options": {"pin_consumer": "0"}}, "tuned beats stock. That holds for framepath's own test alone"),
    ],
)
def test_only_what_can_be_kept_is_recommended_and_with_how(how, said):
    experiment = make_experiment({"stock": 0, "tuned": -0.1}, rounds=8)
    experiment.record.sides[1] = replace(experiment.record.sides[1], **how)
    assert next_step(describe_experiment(experiment).comparison).text.startswith(said)


def test_a_capture_on_a_software_gpu_or_a_busy_machine_is_doubted():
    capture = make_capture()
    assert summarize(capture)["warnings"] == []
    capture.system = replace(capture.system, gpu="llvmpipe (LLVM 15.0.6, 256 bits)")
    capture.blocks[0].telemetry = replace(capture.blocks[0].telemetry, other_cpu_cores=0.9)
    assert {each["code"] for each in summarize(capture)["warnings"]} == {"software_adapter", "busy_machine"}
