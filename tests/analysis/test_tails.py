import numpy as np
import pytest

from framepath import summarize
from framepath.analysis.periods import find_period_ms
from framepath.results.marks import MISSING
from framepath.results.stages import CONSECUTIVE

from support.synthetic import make_result

WAKE = "signal_to_consumer_wake"


def spiky(stage, spike_ms=3.0, every=80):
    def adjust(mode, round_index, times_ms):
        times_ms[stage][40::every] += spike_ms

    return make_result(modes=("baseline",), blocks=2, signals=400, adjust=adjust)


def tails_of(result):
    return summarize(result)["tails"]["baseline"]


@pytest.mark.parametrize("stage", CONSECUTIVE)
def test_the_stage_that_holds_the_excess_is_named(stage):
    tails = tails_of(spiky(stage))
    assert tails["stages"][0]["stage"] == stage
    assert tails["cause"] == ("slow_wake" if stage == WAKE else stage)
    assert (tails["count"], tails["excess_ms"]) == (8, pytest.approx(3, abs=0.05))
    assert sum(each["share"] for each in tails["stages"]) == pytest.approx(1)
    worst = tails["worst"]
    assert [frame["latency_ms"] for frame in worst] == sorted((f["latency_ms"] for f in worst), reverse=True)
    assert worst[0]["signal_id"] % 80 == 40
    assert worst[0]["marks_ms"]["gpu_end"] == pytest.approx(worst[0]["latency_ms"])
    assert worst[0]["marks_ms"]["screen_time"] is None


def test_waiting_for_a_cpu_is_told_from_waking_slowly_only_where_it_was_recorded():
    result = spiky(WAKE)
    for block in result.blocks:
        block.tables["frames"]["run_queue_ns"][40::80] = 3_000_000
    assert tails_of(result)["cause"] == "run_queue"
    for block in result.blocks:
        block.tables["frames"]["run_queue_ns"][:] = MISSING
    assert (tails_of(result)["cause"], tails_of(result)["run_queue_excess_ms"]) == (WAKE, None)


def test_one_frame_without_a_run_queue_reading_does_not_hide_the_others():
    result = spiky(WAKE)
    for block in result.blocks:
        block.tables["frames"]["run_queue_ns"][40::80] = 3_000_000
        block.tables["frames"]["run_queue_ns"][0] = MISSING
        block.tables["signals"]["ready_at"][0] = MISSING
    tails = tails_of(result)
    assert (tails["cause"], tails["backlog_excess_ms"]) == ("run_queue", 0)


def test_signals_behind_one_long_frame_are_backlog():
    tails = tails_of(spiky("gpu_execution", spike_ms=100, every=400))
    assert (tails["cause"], tails["backlog_share"]) == ("backlog", 0.75)


def test_a_hog_is_reported_with_its_period():
    def run(adjust=None):
        return make_result(modes=("baseline",), blocks=4, signals=300, adjust=adjust)

    sent_ns = [block.tables["signals"]["signal"] for block in run().blocks]

    def hog(mode, round_index, times_ms):
        times_ms[WAKE] += np.maximum(30 - sent_ns[round_index] / 1e6 % 500, 0)

    assert tails_of(run(hog))["period_ms"] == pytest.approx(500, abs=5)
    assert tails_of(run())["period_ms"] is None


@pytest.mark.parametrize("period_ms", [100, 250, 1000, 2000])
def test_a_period_is_found_through_jitter_missed_beats_and_stray_spikes(period_ms):
    rng = np.random.default_rng(period_ms)
    beats_ms = np.arange(0, 60_000, period_ms)
    seen_ms = (beats_ms + rng.uniform(0, 10, len(beats_ms)))[rng.random(len(beats_ms)) < 0.85]
    times_ms = np.append(seen_ms, rng.uniform(0, 60_000, len(beats_ms) // 5))
    assert find_period_ms(times_ms, 60_000) == pytest.approx(period_ms, abs=3)


def test_random_and_bursty_spikes_have_no_period():
    rng = np.random.default_rng(0)
    scattered = [rng.uniform(0, 30_000, rng.integers(0, 120)) for _ in range(100)]
    bursts = [(rng.uniform(0, 30_000, (3, 1)) + rng.uniform(0, 600, (3, 15))).ravel() for _ in range(100)]
    assert sum(find_period_ms(times_ms, 30_000) is not None for times_ms in scattered + bursts) <= 2


def test_too_few_signals_have_no_tail():
    tails = tails_of(make_result(blocks=1, signals=99))
    assert (tails["count"], tails["cause"], tails["worst"]) == (0, None, [])
    assert "there are 99" in tails["reason"]


def test_without_a_gpu_the_tail_is_of_the_cpus_stages():
    result = spiky("cpu_processing")
    result.gpu_clock = None
    assert (tails_of(result)["span"], tails_of(result)["cause"]) == (
        "signal_to_submit_start",
        "cpu_processing",
    )


def held_up(rows):
    """A stall before the signal: it moves no mark but the deadline."""
    result = make_result(modes=("baseline",), blocks=2, signals=400)
    for block in result.blocks:
        signals = block.tables["signals"]
        signals["deadline"][rows(signals["signal"])] -= 7_000_000
    return summarize(result)


def test_a_stall_that_holds_up_the_signal_is_found_from_the_deadline():
    summary = held_up(lambda signal_ns: signal_ns % 500_000_000 < 15_000_000)
    tails = summary["tails"]["baseline"]
    assert tails["excess_ms"] < 0.1 and summary["latency_path"]["baseline"]["core_latency"]["max_ms"] < 1
    assert summary["diagnostics"]["baseline"]["deadline_to_gpu_end"]["p99_ms"] == pytest.approx(7.6, abs=0.1)
    whole, late = tails["from_deadline"], tails["late_signals"]
    assert (whole["span"], whole["cause"]) == ("deadline_to_gpu_end", "timer_lateness")
    assert [each["period_ms"] for each in (tails, whole, late)] == pytest.approx([500] * 3, abs=5)
    worst = whole["worst"][0]
    assert worst["latency_ms"] == pytest.approx(sum(worst["stages_ms"].values()))
    assert worst["latency_ms"] == pytest.approx(worst["marks_ms"]["gpu_end"])
    (warning,) = summary["warnings"]
    assert (warning["code"], warning["value"]) == ("late_signals", pytest.approx(7.07, abs=0.01))
    assert f"every {late['period_ms']:.0f} ms" in warning["cause"] and "7.1 ms" in warning["finding"]


def test_a_few_late_signals_are_in_the_worst_frames_and_raise_no_warning():
    summary = held_up(lambda _: [17, 230])
    tails = summary["tails"]["baseline"]
    assert (summary["warnings"], tails["late_signals"], tails["period_ms"]) == ([], None, None)
    assert sorted(frame["signal_id"] for frame in tails["from_deadline"]["worst"][:4]) == [17, 230, 417, 630]
