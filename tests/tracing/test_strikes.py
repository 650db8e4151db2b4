"""Frames count as frames, and what recurs is told apart from what struck once."""

import numpy as np
import pytest

from framepath.analysis.run.summary import describe_run
from framepath.reports.pages.causes import cause_sentences

from support.traces import HOG, traced_result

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


def test_among_larger_disturbances_a_program_is_charged_what_it_took():
    rng = np.random.default_rng(0)
    others_ms = {signal: rng.uniform(20, 90) for signal in range(10, 600, 90)}
    charged_ms = {one.name: one.each_ms for one in blame_of(two_programs(others_ms)).culprits}
    assert charged_ms["backup"] == pytest.approx(3, rel=0.1)
    assert charged_ms["updater"] == pytest.approx(np.mean(list(others_ms.values())), rel=0.1)
