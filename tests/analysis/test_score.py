import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from framepath.analysis.public import as_json
from framepath.analysis.run.score import COMPONENTS, describe_score, score_of
from framepath.analysis.run.timeline import build_timeline
from framepath.results.marks import PAIR_COLUMNS, empty_table
from framepath.results.modes import DEFAULT_MODES

from support.synthetic import PERFORMANCE_MS, STAGES_MS, make_result

PAGE = Path(__file__).parents[2] / "docs" / "score.md"
REFERENCE_MS = {key: component.reference_ms for key, component in COMPONENTS.items()}


def score(result):
    return as_json(describe_score(result, build_timeline(result)))


def timed_blocks(result):
    return [block for block in result.blocks if block.mode != "performance"]


def test_the_reference_machine_scores_1000_and_one_twice_as_fast_2000():
    assert score_of(REFERENCE_MS) == pytest.approx(1000)
    assert score_of({key: ms / 2 for key, ms in REFERENCE_MS.items()}) == pytest.approx(2000)


@given(
    figures_ms=st.fixed_dictionaries(dict.fromkeys(COMPONENTS, st.floats(1e-4, 1e3))),
    key=st.sampled_from(list(COMPONENTS)),
    factor=st.floats(1.001, 100),
)
def test_a_slower_component_lowers_the_score(figures_ms, key, factor):
    assert score_of(figures_ms | {key: figures_ms[key] * factor}) < score_of(figures_ms)


@settings(max_examples=40)
@given(
    mode=st.sampled_from(DEFAULT_MODES),
    data=st.data(),
    every=st.sampled_from([1, 2, 20, 130]),
    added_ms=st.floats(0.001, 0.8),
)
def test_slowing_any_stage_or_test_in_any_rows_never_raises_it(mode, data, every, added_ms):
    name = data.draw(st.sampled_from(list(PERFORMANCE_MS if mode == "performance" else STAGES_MS)))

    def slow(block_mode, _, times_ms):
        if block_mode == mode:
            times_ms[name][::every] += added_ms

    assert score(make_result(adjust=slow))["value"] <= score(make_result())["value"]


@settings(max_examples=20)
@given(seed=st.integers(0, 2**16), most_ns=st.integers(1, 10**8), working=st.booleans())
def test_presentation_and_diagnostics_cannot_change_it(seed, most_ns, working):
    result, rng = make_result(screen=True), np.random.default_rng(seed)
    result.presentation = replace(result.presentation, status="ok" if working else "unavailable")
    for block in timed_blocks(result):
        signals, frames = block.tables["signals"], block.tables["frames"]
        for name in "deadline", "generator_wake":
            signals[name] = signals["signal"] - rng.integers(0, most_ns, len(signals[name]))
        for name in frames:
            if name.startswith(("present", "screen", "run_queue", "fence_wait")):
                frames[name] = frames["submit_end"] + rng.integers(0, most_ns, len(frames[name]))
        frames["fence_seen"] += rng.integers(0, most_ns, len(frames["fence_seen"]))
    assert score(result) == score(make_result())


@pytest.mark.parametrize(
    ("record", "fields", "reason"),
    [
        ("settings", {"inject_ms": {"timer_lateness": 1.0}}, "injected"),
        ("workload", {"backend": "none"}, "No GPU"),
        ("presentation", {"present_mode": "fifo"}, "display paced"),
        ("calibration", {"status": "too_slow"}, "can't reach"),
        ("calibration", {"status": "too_fast"}, "can't reach"),
        ("calibration", {"status": "too_slow", "reused": True}, "reused load misses"),
    ],
)
def test_it_is_withheld_with_the_reason(record, fields, reason):
    result = make_result()
    setattr(result, record, replace(getattr(result, record), **fields))
    withheld = score(result)
    assert withheld["value"] is withheld["ci_low"] is None
    assert reason in withheld["reason"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"complete": False}, "incomplete"),
        ({"modes": ("baseline", "loaded")}, "a whole run"),
        ({"modes": ("baseline", "performance")}, "a whole run"),
        ({"signals": 124}, "500 samples"),
    ],
)
def test_it_is_withheld_when_a_component_is_missing(options, reason):
    withheld = score(make_result(**options))
    assert withheld["value"] is None
    assert reason in withheld["reason"]


def bracketed(block, deviation_ns):
    result = make_result()
    tables = result.blocks[block].tables
    tables["bracket_pairs"], tables["driver_pairs"] = tables["driver_pairs"], empty_table(PAIR_COLUMNS)
    tables["bracket_pairs"]["deviation_ns"][:] = deviation_ns
    return score(result)


def test_a_bracketed_clock_withholds_it_only_when_coarse_against_that_modes_latency():
    exact, fine = score(make_result()), bracketed(0, 40_000)
    assert fine["value"] == pytest.approx(exact["value"])
    assert fine["ci_high"] / exact["ci_high"] == pytest.approx(1 + (0.15 + 0.2 / 3) * 0.04 / 0.545, abs=0.001)
    assert "bracketed" in bracketed(0, 70_000)["reason"]
    assert bracketed(1, 70_000)["value"] == pytest.approx(exact["value"])


def test_it_is_withheld_when_any_block_computed_wrong_output():
    result = make_result()
    result.blocks[2].failed_checks = ["gpu"]
    withheld = score(result)
    assert withheld["value"] is None
    assert "wrong" in withheld["reason"]


def test_it_is_withheld_when_a_swap_chain_paces_frames_whatever_its_mode():
    result = make_result(screen=True)
    for block in timed_blocks(result):
        signals = block.tables["signals"]
        signals["ready_at"][::4] = signals["signal"][::4] + 4_000_000
    assert "display paced" in score(result)["reason"]


def test_an_unstable_calibration_keeps_its_score():
    result = make_result()
    result.calibration = replace(result.calibration, status="unstable")
    assert score(result)["value"] == score(make_result())["value"]


def test_the_interval_from_blocks_covers_the_machines_true_score():
    def run(seed):
        rng = np.random.default_rng([seed, 1])

        def block_noise(mode, _, times_ms):
            for name, values_ms in times_ms.items():
                values_ms *= rng.lognormal(0, 0.001 if name == "gpu_execution" else 0.01)

        return score(make_result(seed=seed, blocks=6, signals=100, adjust=block_noise))

    scores = [run(seed) for seed in range(60)]
    truth = np.mean([each["value"] for each in scores])
    assert np.mean([each["ci_low"] < truth < each["ci_high"] for each in scores]) >= 0.88
    assert score(make_result(blocks=1, signals=500))["ci_low"] is None


def test_the_manuals_reference_values_and_worked_example_are_right():
    text = PAGE.read_text(encoding="utf-8")
    rows = re.findall(
        r"^\| `([a-z_.0-9]+)` \| 1?/?([\d.]+) \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|$", text, re.M
    )
    assert [row[0] for row in rows] == list(COMPONENTS)
    for key, weight, reference_ms, example_ms, factor in rows:
        component = COMPONENTS[key]
        assert component.weight == pytest.approx(float(weight) if "." in weight else 1 / int(weight))
        assert component.reference_ms == float(reference_ms)
        assert f"{(component.reference_ms / float(example_ms)) ** component.weight:.4f}" == factor
    value = score_of({row[0]: float(row[3]) for row in rows})
    assert f"**{value:.0f}**" in text
    assert 1000 * math.prod(float(row[4]) for row in rows) == pytest.approx(value, abs=0.5)
