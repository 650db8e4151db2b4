"""Frames count as frames, and what recurs is told apart from what struck once."""

import numpy as np
import pytest

from framepath.analysis.run.summary import describe_run
from framepath.reports.pages.causes import cause_sentences
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import whole_page
from framepath.tracing.path import Threads, add_trace

from support.synthetic import make_result
from support.traces import CONSUMER, GENERATOR, HOG, script_of, traced_result

UPDATER = HOG + 1
WAKE = "signal_to_consumer_wake"


def two_programs(updater_ms, backup_ms=3, signals=600):
    """In the first block, `updater_ms` delays those signals' frames. Backup delays every 30th of all."""

    def adjust(_mode, block, times_ms):
        times_ms[WAKE][25::30] += backup_ms
        for signal, delay_ms in updater_ms.items() if block == 0 else ():
            times_ms[WAKE][signal] = delay_ms

    def in_the_way(script, _frame, start, end):
        script.run(1, UPDATER if end - start > (backup_ms + 1) * 1e6 else HOG, start, end)

    return traced_result(in_the_way, adjust=adjust, signals=signals, names={UPDATER: "updater"})


def blame_of(result):
    return describe_run(result).causes.of_mode("baseline")


@pytest.mark.parametrize("freeze_ms", [150, 2000])
def test_one_freeze_is_one_frame_and_does_not_push_out_what_recurs(freeze_ms):
    blame = blame_of(two_programs({100: freeze_ms}))
    backup, updater = blame.culprits
    assert (backup.name, backup.recurs, backup.frames) == ("backup", True, blame.slow_frames - 1)
    assert backup.period_ms == pytest.approx(300, rel=0.05)
    assert (updater.name, updater.recurs, updater.frames) == ("updater", False, 1)
    assert updater.signals >= 12
    assert "updater struck once, and delayed 1 frame by " in cause_sentences(blame)[1]


def test_one_strike_that_delays_many_frames_in_a_row_does_not_either():
    backup, updater = blame_of(two_programs(dict.fromkeys(range(90, 110), 6))).culprits
    assert (backup.name, backup.recurs) == ("backup", True)
    assert (updater.recurs, updater.frames, updater.period_ms) == (False, 20, None)


def test_a_programs_own_freeze_is_told_apart_from_its_usual_strikes():
    def adjust(_mode, block, times_ms):
        times_ms[WAKE][25::30] += 3
        times_ms[WAKE][100] += 150 * (block == 0)

    sentence = cause_sentences(blame_of(traced_result(adjust=adjust, signals=600)))[0]
    assert "by 3.1 ms each, every " in sentence
    assert sentence.endswith(", but once by 150 ms.")


def test_among_larger_disturbances_a_program_is_charged_what_it_took():
    rng = np.random.default_rng(0)
    others_ms = {signal: rng.uniform(20, 90) for signal in range(10, 600, 90)}
    charged_ms = {one.name: one.each_ms for one in blame_of(two_programs(others_ms)).culprits}
    assert charged_ms["backup"] == pytest.approx(3, rel=0.1)
    assert charged_ms["updater"] == pytest.approx(np.mean(list(others_ms.values())), rel=0.1)


def page_of(result):
    return " ".join(whole_page(subject_of([result]).page).plain.split())


@pytest.mark.parametrize("freezes", [[100], [100, 400]])
def test_without_a_trace_a_freeze_is_told_apart_from_what_recurs(freezes):
    def adjust(_mode, block, times_ms):
        times_ms[WAKE][25::30] += 3
        times_ms[WAKE][freezes] += 150 * (block == 0)

    result = make_result(modes=("baseline",), blocks=2, signals=600, adjust=adjust)
    tail = describe_run(result).tails["baseline"]
    assert (tail.freezes, tail.period_ms) == (len(freezes), pytest.approx(300, rel=0.05))
    assert tail.without_freezes.excess_ms == pytest.approx(3, abs=0.2)
    assert "151 ms. Apart from that, the slowest 1% lost 2.9" in page_of(result)


def test_a_frame_that_the_timer_made_late_is_the_one_worst_and_has_its_holder():
    result = traced_result(blocks=1)
    (block,) = result.blocks
    signals = block.tables["signals"]
    signals["deadline"][90] -= 7_000_000
    script = script_of(block, names={UPDATER: "updater"})
    script.run(0, UPDATER, signals["deadline"][90] - 50_000, signals["generator_wake"][90] - 2000)
    add_trace(block, script.activity("tracefs"), Threads(GENERATOR, CONSUMER), "tracefs")
    worst = describe_run(result).tails["baseline"].from_deadline.worst[0]
    page = page_of(result)
    assert f"The worst frame took {worst.latency_ms:.2f} ms when idle, counting the wait for a late" in page
    assert "The CPU was held by updater for 7.0" in page
