"""Real runs on this system's own back end: order, sums, counts and injected delays."""

import csv
import getpass
import socket
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from framepath.measure.stimulus import intervals_ns
from framepath.results.marks import CHAINS, MISSING, PERFORMANCE_TESTS
from framepath.results.stages import CONSECUTIVE, INJECTABLE

from support.command import framepath
from support.measuring import Measured, baseline
from support.odd_machines import DELAY_MS, odd

pytestmark = [pytest.mark.measures, pytest.mark.portable]

BLOCKS, SIGNALS, SEED = 2, 60, 7


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    arguments = "--blocks", BLOCKS, "--signals", SIGNALS, "--seed", SEED, "--headless", "--require", "gpu"
    return Measured(tmp_path_factory.mktemp("whole"), *arguments)


def test_every_block_and_signal_is_there(run):
    assert run.result.complete
    modes = [block.mode for block in run.result.blocks]
    assert modes == ["baseline", "loaded", "performance", "performance", "loaded", "baseline"]
    for mode in "baseline", "loaded":
        assert run.summary["latency_path"][mode]["core_latency"]["count"] == BLOCKS * SIGNALS
    assert all(run.summary["performance"][test]["count"] for test in PERFORMANCE_TESTS)
    assert run.summary["performance"]["verified"]


def test_deadlines_are_absolute_and_seeded(run):
    deadlines_ns = run.result.blocks[0].tables["signals"]["deadline"]
    assert (np.diff(deadlines_ns) == intervals_ns(SEED, "baseline 0", SIGNALS)[1:]).all()


def test_the_marks_of_each_chain_are_in_order(run):
    timeline = run.timeline
    for chain in CHAINS["cpu"][:-2], CHAINS["gpu"]:
        for earlier, later in pairwise(chain):
            slack_ns = timeline["clock_uncertainty_ns"] if "gpu" in earlier + later else 0
            assert (timeline[earlier] != MISSING).all()
            assert (timeline[earlier] <= timeline[later] + slack_ns).all(), (earlier, later)
    assert run.summary["clock"]["causality_failures"] == 0


def test_the_five_stages_add_up_to_core_latency(run):
    error_ms = sum(map(run.timeline.stage_ms, CONSECUTIVE)) - run.timeline.stage_ms("core_latency")
    assert (np.abs(error_ms) <= (run.timeline["clock_uncertainty_ns"] + 2) / 1e6).all()


def test_loaded_runs_at_the_calibrated_complexity(run):
    calibration = run.result.calibration
    assert [block.complexity for block in run.result.blocks[:2]] == [1, calibration.complexity]
    assert calibration.complexity in [step.complexity for step in calibration.steps]


def test_the_file_names_neither_machine_nor_user_nor_path(run):
    content = run.path.read_bytes()
    for private in socket.gethostname(), getpass.getuser(), run.path.parent.name, Path.home().name:
        assert len(private) < 4 or private.encode() not in content


def test_the_export_has_a_row_a_signal(run, tmp_path):
    framepath("export", run.path, "--format", "csv", "-o", tmp_path / "marks.csv")
    rows = list(csv.DictReader((tmp_path / "marks.csv").read_text().splitlines()))
    assert [int(row["gpu_end_ns"]) for row in rows] == run.timeline["gpu_end"].tolist()
    assert {row["screen_time_ns"] for row in rows} == {""}


def test_a_slow_frame_serves_every_pending_signal_and_each_is_charged_its_own_wait(tmp_path):
    run = Measured(tmp_path, *baseline(), "--headless", "--inject", "cpu_processing=35")
    timeline = run.timeline
    assert "CPU work" in run.warnings["injected"] and least_ms(timeline, "cpu_processing") >= 35
    assert len(timeline) == 100
    assert timeline["first_of_frame"].sum() < 40
    # A busy machine can hold the generator up, between any two of its steps, for longer than a frame.
    assert timeline["backlog"].mean() > 0.5
    # The wake of the frame before its own came before the signal was published.
    wakes_ns = np.unique(timeline["consumer_wake"])
    passed_over = np.searchsorted(wakes_ns, timeline["consumer_wake"]) - np.searchsorted(
        wakes_ns, timeline["signal"]
    )
    assert (passed_over >= 0).all()
    assert (passed_over == 0).mean() > 0.5


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """Each block's timeline, by what was changed in it."""
    names = "plain", "heavy", *INJECTABLE
    arguments = *baseline(len(names), 50), "--headless"
    run = Measured(tmp_path_factory.mktemp("changed"), *arguments, command=odd("a_change_a_block"))
    return dict(zip(names, run.timeline.by_block(), strict=True))


def least_ms(timeline, stage):
    """Load only adds time, so the quickest of many frames shows the work itself."""
    return timeline.stage_ms(stage).min()


def test_a_higher_complexity_is_more_work_for_the_gpu(changed):
    lightest_ms = min(least_ms(block, "gpu_execution") for name, block in changed.items() if name != "heavy")
    assert least_ms(changed["heavy"], "gpu_execution") > 1.2 * lightest_ms


@pytest.mark.parametrize(
    ("stage", "also"),
    [
        ("timer_lateness", set()),
        ("signal_to_consumer_wake", {"core_latency"}),
        ("cpu_processing", {"core_latency"}),
        ("cpu_end_to_submit_start", {"core_latency"}),
        ("workload_submit_cpu_span", {"core_latency", "submit_start_to_gpu_begin"}),
    ],
)
def test_an_injected_delay_lands_in_its_own_stage_and_no_other(changed, stage, also):
    delayed, due = changed[stage], {stage, *also}
    # A frame's later signals may have come during the delay, and so may the block's first.
    first = delayed["first_of_frame"] == 1
    first[0] = False
    for name in due:
        assert (delayed.stage_ms(name) + delayed["clock_uncertainty_ns"] / 1e6)[first].min() >= DELAY_MS, name
    for name in {*INJECTABLE, *CONSECUTIVE} - due:
        assert least_ms(delayed, name) < least_ms(changed["plain"], name) + 0.9 * DELAY_MS, name
