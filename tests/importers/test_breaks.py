"""Loading screens, pauses and menus are found, and nothing that happens in play is taken for one."""

import numpy as np
import pytest

from framepath.analysis.capture.breaks import find_breaks, in_play


def play(seconds, fps=60, noise=0.08):
    count = round(seconds * fps)
    return 1000 / fps * np.random.default_rng(count).lognormal(0, noise, count)


def found(*parts_ms):
    times_ms = np.concatenate(parts_ms)
    time_s = np.cumsum(times_ms) / 1000
    breaks = find_breaks(time_s, times_ms)
    return [one.kind for one in breaks], times_ms[in_play(time_s, breaks)]


LOADING, MENU, PLAY = np.full(8, 600.0), play(10, 600), play(30)
STUTTERING = np.concatenate([play(3), [600], play(9), [250, 400], play(8), [1500], play(9)])


@pytest.mark.parametrize(
    ("parts_ms", "kinds"),
    [
        ([LOADING, STUTTERING], ["loading"]),
        ([STUTTERING, LOADING], ["loading"]),
        ([play(0.5), np.tile([600, 5, 5], 5)[:-2], STUTTERING], ["loading"]),
        ([MENU, STUTTERING], ["menu"]),
        ([MENU, [700], STUTTERING, MENU], ["menu", "menu"]),
        ([play(60, 600), STUTTERING], ["menu"]),
        ([MENU, LOADING, STUTTERING, [9000]], ["menu", "pause"]),
    ],
)
def test_exactly_the_play_is_left_with_its_stutters(parts_ms, kinds):
    found_kinds, kept_ms = found(*parts_ms)
    assert (found_kinds, kept_ms.tolist()) == (kinds, STUTTERING.tolist())


@pytest.mark.parametrize(("middle_ms", "kind"), [(LOADING, "loading"), (MENU, "menu"), ([8000], "pause")])
def test_play_on_both_sides_of_a_break_is_kept(middle_ms, kind):
    kinds, kept_ms = found(PLAY, middle_ms, STUTTERING)
    assert (kinds, kept_ms.tolist()) == ([kind], [*PLAY, *STUTTERING])


@pytest.mark.parametrize(
    "parts_ms",
    [
        [STUTTERING],
        [[600], PLAY, [900]],
        [PLAY, [3000], PLAY],
        [PLAY, [300, 500, 400], PLAY],
        [np.tile([*play(1), 300], 30)],
        [play(20, 144), play(20, 30), play(10, 144)],
        [play(10, 300), play(30, 130)],
        [play(60, 3)],
        [play(60, 600, noise=0.5)],
        [PLAY, *(play(0.5, fps) for fps in (*range(60, 300, 20), *range(300, 60, -20))), PLAY],
    ],
)
def test_play_is_no_break(parts_ms):
    assert found(*parts_ms)[0] == []
