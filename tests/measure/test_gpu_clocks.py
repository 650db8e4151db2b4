"""Simulated GPU clocks in the real frame loop, against the truth; and what `doctor` says of them."""

import numpy as np
import pytest

from framepath.results.marks import MISSING

from support.command import framepath, framepath_json
from support.measuring import Measured, baseline
from support.odd_machines import STOP_NS, STRIX_OFFSET_NS, TRUTH, odd

pytestmark = [pytest.mark.linux, pytest.mark.measures]


def measured(folder, kind, *counts):
    """Checks that every block keeps its marks, within its stated uncertainty of the truth."""
    log = folder / "truth"
    arguments = *baseline(*counts), "--headless", "--adapter", "llvmpipe"
    run = Measured(folder, *arguments, command=odd(kind), env={TRUTH: str(log)})
    truth_ns = dict(np.loadtxt(log, np.int64).tolist())
    for block in run.timeline.by_block():
        placed = block["gpu_end"] != MISSING
        errors_ns = block["gpu_end"] - [truth_ns[ticks] for ticks in block["gpu_end_ticks"]]
        assert placed.mean() >= 0.99
        assert (np.abs(errors_ns) <= block["clock_uncertainty_ns"])[placed].all()
    return run


def test_clocks_with_no_pairs_at_an_offset_or_slewed_keep_their_marks(tmp_path):
    run = measured(tmp_path, "uncalibrated_then_offset_then_slewed", 3, 120)
    placements = [block.placement for block in run.timeline.blocks]
    assert [one.method for one in placements] == ["bracketed", "bracketed", "driver"]
    assert [one.offset_ns for one in placements] == [None, pytest.approx(STRIX_OFFSET_NS, rel=1e-3), None]
    assert "constant 11,85" in run.warnings["clock_bracketed"]
    assert not any("frame_pairs" in block.tables for block in run.result.blocks)


def test_a_clock_that_stops_while_idle_gets_a_pair_a_frame(tmp_path):
    run = measured(tmp_path, "stopping", 1, 100)
    assert run.summary["clock"]["method"] == "per_frame"
    assert run.summary["clock"]["uncertainty_ms"] >= STOP_NS / 1e6
    assert "clock_per_frame" in run.warnings


def test_doctor_predicts_the_method_that_a_run_takes_where_the_pairs_look_sound():
    found = framepath_json("doctor", command=odd("offset"))
    assert found["gpu_clock"]["method"] == "bracketed"
    assert found["gpu_clock"]["offset_ms"] == pytest.approx(STRIX_OFFSET_NS / 1e6, rel=1e-3)
    assert "clock" in [item["what"] for item in found["missing"]]


def test_doctor_outlives_a_driver_that_crashes():
    said = " ".join(framepath("doctor", command=odd("crashing_driver"), expect=1).stdout.split())
    assert "threads" in said and "PC Score No." in said and "Segmentation fault" in said
