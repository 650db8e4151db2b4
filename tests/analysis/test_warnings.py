"""Each warning is raised by its cause, and by nothing else."""

import pytest
from msgspec.structs import replace

from framepath import summarize
from framepath.analysis.public import as_json
from framepath.analysis.run.timeline import build_timeline
from framepath.analysis.run.warnings import find_warnings
from framepath.results.marks import MISSING, PAIR_COLUMNS, empty_table
from framepath.results.stages import CONSECUTIVE

from support.synthetic import make_result


def raised(result):
    warnings = list(map(as_json, find_warnings(result, build_timeline(result))))
    assert len({warning["code"] for warning in warnings}) == len(warnings)
    return {warning["code"]: warning["value"] for warning in warnings}


def test_a_sound_run_has_none():
    assert raised(make_result()) == raised(make_result(screen=True)) == {}


@pytest.mark.parametrize(
    ("record", "fields", "code", "value"),
    [
        ("settings", {"inject_ms": {"cpu_processing": 0.02}}, "injected", 0.02),
        ("workload", {"backend": "none", "no_gpu_reason": "No driver."}, "no_gpu", None),
        ("workload", {"profile": "software"}, "software_adapter", None),
        ("system", {"wine": "10.0"}, "wine", None),
        ("system", {"on_battery": True}, "on_battery", None),
        ("calibration", {"status": "unstable"}, "calibration_unstable", 8.332),
        ("calibration", {"status": "too_slow", "verified_ms": 20.0}, "calibration_too_slow", 20),
        ("calibration", {"status": "too_fast", "reused": True}, "calibration_too_fast", 8.332),
        ("calibration", {"status": "unstable", "verified_ms": None}, "calibration_unstable", None),
    ],
)
def test_from_a_record(record, fields, code, value):
    result = make_result()
    setattr(result, record, replace(getattr(result, record), **fields))
    assert raised(result) == {code: value}


@pytest.mark.parametrize(
    ("reading", "quiet", "loud", "code", "value"),
    [
        ("other_cpu_cores", 0.4, 0.9, "busy_machine", 0.9),
        ("steal_cores", 0.01, 0.2, "steal_time", 0.2),
        ("gpu_throttling", [], ["thermal"], "throttling", 1),
        ("suspended_s", 0.001, 30.0, "suspended", 30),
        ("other_framepath", False, True, "concurrent_run", 1),
        ("lost_focus", False, True, "lost_focus", 1),
        ("occluded", False, True, "occluded", 1),
    ],
)
def test_from_one_blocks_telemetry(reading, quiet, loud, code, value):
    result = make_result()
    for level, expected in (quiet, {}), (loud, {code: value}):
        result.blocks[4].telemetry = replace(result.blocks[4].telemetry, **{reading: level})
        assert raised(result) == expected


@pytest.mark.parametrize(
    ("mode", "stage", "rows", "added_ms", "code", "value"),
    [
        ("loaded", "gpu_execution", slice(None), -0.2, "loaded_off_target", 8.133),
        ("baseline", "cpu_processing", slice(None), 0.05, "blocks_disagree", 0.0226),
        ("baseline", "cpu_processing", slice(None, None, 3), 13, "backlog", 0.083),
        ("loaded", "signal_to_consumer_wake", 20, 400, "stall", 409),
    ],
)
def test_from_one_blocks_times(mode, stage, rows, added_ms, code, value):
    def adjust(block_mode, round_index, times_ms):
        if (block_mode, round_index) == (mode, 1):
            times_ms[stage][rows] += added_ms

    assert raised(make_result(adjust=adjust))[code] == pytest.approx(value, rel=0.03)


def test_an_incomplete_or_short_run_and_wrong_output():
    assert raised(make_result(complete=False)) == {"incomplete": 12}
    assert raised(make_result(signals=100)) == {"few_samples": 400}
    result = make_result()
    result.blocks[2].failed_checks = ["gpu"]
    assert raised(result) == {"wrong_output": 1}


def test_a_coarse_timer():
    result = make_result(modes=("baseline",))
    for block in result.blocks:
        block.tables["signals"]["deadline"] -= 7_000_000
    assert raised(result) == {"coarse_timer": pytest.approx(7.06, abs=0.01)}


def test_a_bracketed_clock_and_a_lost_one():
    result = make_result()
    tables = result.blocks[0].tables
    tables["bracket_pairs"], tables["driver_pairs"] = tables["driver_pairs"], empty_table(PAIR_COLUMNS)
    assert raised(result) == {"clock_bracketed": 0.003}
    tables["bracket_pairs"] = empty_table(PAIR_COLUMNS)
    assert raised(result) == {"gpu_marks_missing": 150}


def test_the_screen_source():
    result = make_result(screen=True, modes=("baseline",))
    result.presentation = replace(result.presentation, source="presentmon")
    result.system = replace(result.system, hags=True)
    result.blocks[0].tables["frames"]["screen_state"][:60] = MISSING
    assert raised(result) == {"hags_presentmon": None, "screen_time_unmatched": 0.1}


def test_work_that_was_asked_for_is_no_busy_machine():
    result = make_result()
    result.blocks[4].telemetry = replace(result.blocks[4].telemetry, other_cpu_cores=4.0)
    result.settings = replace(result.settings, background="cpu")
    assert "busy_machine" not in raised(result)


@pytest.mark.parametrize(
    ("table", "mark"), [("frames", "cpu_end"), ("signals", "signal"), ("frames", "submit_end")]
)
def test_a_signal_whose_marks_are_out_of_order_is_missing_in_every_stage(table, mark):
    result = make_result()
    result.blocks[0].tables[table][mark][10:13] += 300_000_000
    assert raised(result) == {"marks_out_of_order": 3}
    summary = summarize(result)
    for stage in "core_latency", *CONSECUTIVE:
        figures = summary["latency_path"]["baseline"][stage]
        assert figures["missing"] == 3 and 0 < figures["min_ms"] < figures["max_ms"] < 1
    assert summary["tails"]["baseline"]["worst"][0]["latency_ms"] < 1


def test_presents_marks_out_of_order_cost_presentation_alone():
    result = make_result(screen=True)
    frames = result.blocks[0].tables["frames"]
    frames["present_end"][10] = frames["present_start"][10] - 1
    assert raised(result) == {"marks_out_of_order": 1}
    stages = summarize(result)["latency_path"]["baseline"]
    assert (stages["present_call"]["missing"], stages["core_latency"]["missing"]) == (1, 0)
