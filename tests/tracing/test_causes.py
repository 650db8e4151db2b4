"""From made-up traces, through both parsers, to the culprits."""

import numpy as np
import pytest
from msgspec.structs import replace

from framepath.analysis.causes.selftest import check_trace
from framepath.analysis.causes.summary import describe_causes
from framepath.analysis.periods import burst_period_ms
from framepath.analysis.run.summary import describe_run
from framepath.analysis.run.timeline import build_timeline
from framepath.reports.pages.causes import cause_sentences, trace_caveat
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import whole_page
from framepath.results.machine import System
from framepath.results.reader import load
from framepath.results.trace import SPANS_TABLE
from framepath.results.writer import save
from framepath.tracing.path import Threads, add_trace
from framepath.tracing.tracer.protocol import TraceError

from support.synthetic import make_result
from support.traces import CONSUMER, DECOY, GENERATOR, HOG, MAIN, hog, script_of, traced_result

THREADS = Threads(GENERATOR, CONSUMER)
both = pytest.mark.parametrize("source", ["tracefs", "etw"])


def causes_of(result):
    timeline = build_timeline(result)
    return describe_causes(result, timeline, describe_run(result, timeline).tails)


def excess_by_name(blame):
    return {(one.kind, one.name): one.excess_ms for one in blame.culprits}


def words(blame):
    return " ".join(cause_sentences(blame))


@both
def test_a_hog_is_named_and_a_decoy_is_not(source, tmp_path):
    save(traced_result(source=source), tmp_path / "r.framepath")
    causes = causes_of(load(tmp_path / "r.framepath"))
    assert (causes.status, causes.source, causes.reason, causes.lost_events) == ("ok", source, None, 0)
    (culprit,) = causes.of_mode("baseline").culprits
    assert (culprit.kind, culprit.name, culprit.frames, culprit.phase) == (
        "process",
        "backup",
        4,
        "consumer_wake",
    )
    assert culprit.excess_ms == pytest.approx(3.06, abs=0.02)
    assert "backup delayed 4 of the 4 slowest frames, by 3.1 ms each" in words(causes.of_mode("baseline"))
    assert len(causes.of_mode("baseline").worst) >= 5
    for frame in causes.of_mode("baseline").worst:
        (held,) = [span for span in frame.spans if span.name == "backup"]
        assert (held.thread, held.cpu) == ("consumer", 1)
        assert held.end_ms - held.start_ms == pytest.approx(3.06, abs=0.02)
    stored = (tmp_path / "r.framepath").read_bytes()
    assert b"decoy" not in stored and b"secret" not in stored


@both
def test_nested_handlers_are_charged_exactly_once(source):
    def nest(script, _frame, start, end):
        script.run(1, HOG, start, end)
        script.deferred(1, start + 500_000, start + 2_000_000)
        script.interrupt(1, start + 1_000_000, start + 1_400_000, "Wdf01000.sys")
        script.interrupt(1, start + 2_200_000, start + 2_400_000, "Wdf01000.sys")

    causes, alone = causes_of(traced_result(nest, source=source)), causes_of(traced_result(source=source))
    deferred = ("dpc", "ndis.sys") if source == "etw" else ("softirq", "NET_RX")
    assert excess_by_name(causes.of_mode("baseline")) == pytest.approx(
        {
            ("process", "backup"): alone.of_mode("baseline").culprits[0].excess_ms - 1.7,
            deferred: 1.1,
            ("interrupt", "Wdf01000.sys"): 0.6,
        }
    )
    table = {(row.kind, row.name): (row.count, row.total_ms, row.longest_ms) for row in causes.interrupts}
    assert table[deferred] == pytest.approx((8, 8.8, 1.1))
    assert table["interrupt", "Wdf01000.sys"] == pytest.approx((16, 4.8, 0.4))
    assert "Wdf01000.sys stands for any driver built on" in words(causes.of_mode("baseline"))
    blame = causes.of_mode("baseline")
    parts = blame.minor_ms, blame.gpu_ms, blame.backlog_ms, blame.present_ms, blame.unexplained_ms
    assert sum(parts) + sum(excess_by_name(blame).values()) == pytest.approx(blame.excess_ms)
    assert abs(blame.unexplained_ms) < 0.05


def test_an_isr_inside_an_isr_inside_a_dpc():
    def nest(script, _frame, start, end):
        script.deferred(1, start + 200_000, start + 3_000_000)
        script.interrupt(1, start + 500_000, start + 2_000_000, "Wdf01000.sys")
        script.interrupt(1, start + 500_000, start + 1_000_000, "gpu.sys")

    found = excess_by_name(causes_of(traced_result(nest, source="etw")).of_mode("baseline"))
    expected = {("dpc", "ndis.sys"): 1.3, ("interrupt", "Wdf01000.sys"): 1.0, ("interrupt", "gpu.sys"): 0.5}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@both
def test_a_delay_in_our_own_work_blames_nobody(source):
    blame = causes_of(traced_result(source=source, stage="cpu_processing")).of_mode("baseline")
    assert blame.culprits == []
    assert blame.unexplained_ms == pytest.approx(3, abs=0.05) == blame.own_ms
    assert "No other program, driver or interrupt is to blame" in words(blame)
    assert "framepath had the CPU" in words(blame)


@both
def test_another_thread_of_ours_is_no_culprit(source):
    result = traced_result(lambda script, _, start, end: script.run(1, MAIN, start, end), source=source)
    assert causes_of(result).of_mode("baseline").culprits == []


@both
def test_a_slow_wake_from_idle_is_said_to_be_one(source):
    assert list(excess_by_name(causes_of(traced_result(None, source=source)).of_mode("baseline"))) == [
        ("idle_exit", "idle")
    ]


def test_in_a_virtual_machine_that_is_the_hypervisor():
    blame = causes_of(traced_result(None, system=System(virtual_machine=True))).of_mode("baseline")
    assert blame.culprits == []
    assert blame.hypervisor_ms == pytest.approx(3, abs=0.05)
    assert "virtual machine's host" in words(blame)


def test_what_runs_while_the_gpu_works_delays_nothing():
    result = traced_result(stage="gpu_execution")
    for block in result.blocks:
        script, frames = script_of(block), block.tables["frames"]
        for waits, seen in zip(frames["fence_wait"][25::50], frames["fence_seen"][25::50], strict=True):
            script.run(1, HOG, waits + 100_000, waits + 1_000_000)
            script.deferred(1, waits + 1_100_000, seen - 30_000)
        add_trace(block, script.activity("etw"), THREADS, "etw")
    blame = causes_of(result).of_mode("baseline")
    assert blame.culprits == []
    assert blame.gpu_ms == pytest.approx(3, abs=0.05)
    assert "was on the GPU" in words(blame)


def test_a_thread_that_moves_is_charged_on_each_cpu_and_a_work_item_is_named():
    def two_queues(script, _frame, start, end):
        script.run(3, HOG, start, end)
        script.work_item(3, start + 10, HOG, 0xABC)
        script.migrate(3, start + 2_100_000, CONSUMER, left=3)
        script.run(1, DECOY + 1, start, end)

    result = traced_result(two_queues, names={HOG: "kworker/3:1", DECOY + 1: "second"})
    first, second = causes_of(result).of_mode("baseline").culprits
    assert (first.name, first.detail, second.name) == ("kworker", "function_abc", "second")
    assert first.excess_ms == pytest.approx(2, abs=0.01)
    assert first.stands_for


@both
def test_a_frame_in_a_gap_is_unexplained(source):
    result = traced_result(source=source)
    for block in result.blocks:
        # The hog is the last thread that the trace saw, and the first that it sees again.
        sent = block.tables["signals"]["signal"]
        activity = script_of(block, hog).activity(source, lost=(1, sent[25] + 1000, sent[175] + 2000))
        add_trace(block, activity, THREADS, source)
    # Typical signals are left on both sides of the gap.
    causes = causes_of(result)
    assert (causes.lost_events, causes.of_mode("baseline").culprits) == (2468, [])
    assert (
        causes.of_mode("baseline").unexplained_ms
        == pytest.approx(causes.of_mode("baseline").excess_ms)
        == causes.of_mode("baseline").lost_ms
    )
    assert "lost 2,468 events" in trace_caveat(causes)


@both
@pytest.mark.parametrize("shift_ns", [-300_000, 300_000, 10**12])
@pytest.mark.parametrize("threads", [THREADS, None])
def test_a_trace_that_disagrees_with_the_marks_names_nobody(source, shift_ns, threads):
    (block,) = traced_result(blocks=1).blocks
    activity = script_of(block, hog).activity(source)
    for table, columns in (
        ("signals", ("deadline", "generator_wake", "signal")),
        ("frames", ("consumer_wake",)),
    ):
        block.tables[table] |= {name: block.tables[table][name] + shift_ns for name in columns}
    with pytest.raises(TraceError, match="own threads"):
        add_trace(block, activity, threads, source)


def test_in_a_container_the_threads_are_known_by_their_marks():
    (block,) = traced_result(blocks=1).blocks
    expected = block.trace
    script = script_of(block, hog)
    # Another thread is woken more often than ours, at the same moments.
    for deadline in block.tables["signals"]["deadline"]:
        script.wake(2, deadline + 100, MAIN)
        script.wake(2, deadline + 200, MAIN)
    add_trace(block, script.activity("tracefs"), None, "tracefs")
    assert block.trace == expected


def test_a_name_stays_text():
    page = subject_of([traced_result(names={HOG: "\x1b[2J\n<b>"})]).page
    assert "Idle: \\x1b[2J\\n<b> delayed" in whole_page(page).plain


@pytest.mark.parametrize(("column", "value"), [("holder", 10**6), ("holder", -1), ("end", 5), ("thread", 7)])
def test_damaged_spans_cost_the_causes_alone(column, value):
    result = traced_result(blocks=1)
    result.blocks[0].tables[SPANS_TABLE][column][9] = value
    assert (causes_of(result).status, causes_of(result).of_mode("baseline").excess_ms) == (
        "unavailable",
        None,
    )


def test_too_few_signals_and_no_trace_give_reasons_and_no_zeros():
    few, untraced = causes_of(traced_result(blocks=1, signals=60)), causes_of(make_result())
    assert (few.status, few.of_mode("baseline").excess_ms) == ("ok", None)
    assert "needs 100" in few.of_mode("baseline").reason
    assert (untraced.status, untraced.lost_events, untraced.of_mode("loaded").unexplained_ms) == (
        "unavailable",
        None,
        None,
    )
    assert untraced.reason.action.hint == "Use --trace."


def test_a_block_whose_trace_failed_is_left_out_and_said_to_be():
    result = traced_result()
    result.blocks[0].trace = replace(result.blocks[0].trace, reason="It broke.")
    causes = causes_of(result)
    assert (causes.status, causes.of_mode("baseline").traced_signals) == ("ok", 200)
    assert "It broke." in trace_caveat(causes)


def test_the_self_test_fails_unless_its_own_hog_is_named():
    def statuses(result, planted):
        return [check.status for check in check_trace(result, planted)]

    assert statuses(traced_result(), "backup") == ["passed", "passed"]
    assert statuses(traced_result(), "planted") == ["failed", "passed"]
    assert "backup" not in str(check_trace(traced_result(), "planted"))
    assert statuses(make_result(), "planted") == ["failed", "not checked"]


@pytest.mark.parametrize("period_ms", [16.7, 200, 1000])
def test_a_period_is_found_from_a_third_of_its_bursts(period_ms):
    rng = np.random.default_rng(1)
    ends_ms = np.cumsum(period_ms * rng.normal(1, 0.005, 60))
    assert burst_period_ms([ends_ms[rng.random(60) < 0.35]]) == pytest.approx(period_ms, rel=0.01)


def test_random_bursts_have_no_period():
    rng = np.random.default_rng(2)
    found = [burst_period_ms([rng.uniform(0, 30_000, count)]) for count in rng.integers(5, 300, 300)]
    assert found == [None] * 300
