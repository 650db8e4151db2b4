"""What `pacing` recommends, on the fake machine, and that every form of its answer agrees."""

import re

import numpy as np
import pytest

import framepath
from framepath.analysis.pacing.choice import PacingSide, choose
from framepath.analysis.run.game import GameSummary
from framepath.reports.subject import subject_of

from support.command import framepath as command
from support.command import framepath_json
from support.forms import forms_of

SHORT = {"duration": "30s"}


def side(latency_ms, fps, *, in_flight=2, cap=None, timed=False, mode=None, noise=0.002, rounds=8, seed=0):
    rng = np.random.default_rng([seed, round(100 * latency_ms), round(100 * fps)])
    lags, rates = (level * (1 + noise * rng.standard_normal(rounds)) for level in (latency_ms, fps))
    game = dict.fromkeys(GameSummary.__struct_fields__) | {"fps_cap": cap, "just_in_time": timed}
    game = GameSummary(**game | {"frames_in_flight": in_flight})
    by_round = dict(enumerate(rates)), dict(enumerate(lags))
    return PacingSide("", game, mode, rates.mean(), lags.mean(), None, *by_round)


def even_load(**more):
    return [
        side(29.1, 119.8, in_flight=3, **more),
        side(20.7, 119.8, **more),
        side(17.7, 84.4, in_flight=1, **more),
        side(15.75, 118.6, cap=118.6, **more),
        side(15.8, 116.2, cap=116.2, **more),
        side(15.0, 107.8, cap=107.8, **more),
        side(14.0, 119.7, timed=True, **more),
    ]


@pytest.mark.parametrize("noise", [0.0005, 0.01])
def test_a_tie_always_goes_to_the_lower_cap_that_keeps_the_frames(noise):
    assert {choose(even_load(noise=noise, seed=seed)).side.cap for seed in range(40)} == {116}


def test_a_cap_that_does_nothing_is_not_recommended():
    sides = [side(29.1, 119.8, in_flight=3), side(20.6, 119.8, cap=141), side(20.7, 119.8)]
    assert choose(sides).side is sides[2]


@pytest.mark.parametrize("weak", [{"noise": 0.3, "rounds": 4}, {"rounds": 2}])
def test_weak_evidence_recommends_nothing(weak):
    assert choose(even_load(**weak)) == ("cannot_tell", None)


def test_chance_seldom_recommends_a_setting():
    def alike(seed):
        return [side(20 + n / 100, 100, cap=n and 100 + n, noise=0.05, seed=seed) for n in range(6)]

    assert sum(choose(alike(seed)).outcome == "gain" for seed in range(100)) <= 5


@pytest.mark.portable
def test_the_command_ends_on_one_answer_in_every_form(machine, tmp_path):
    folder = tmp_path / "pacing"
    answer = framepath_json("pacing", "-o", folder, "--for", "30s")
    assert re.fullmatch(r"Cap at 116 FPS: 1[34] ms less lag, for 3% fewer frames\.", answer["headline"])
    chosen = answer["recommended"]
    assert (chosen["fps_cap"], chosen["frames_in_flight"]) == (116, 2)
    assert answer["best"] == answer["ranking"][:1] == [chosen["side"]]
    assert [each["advice"]["kind"] for each in answer["sides"] if each["name"] == chosen["side"]] == ["keep"]
    assert (len(machine.jobs), answer["kind"], answer["with_v_sync"]) == (2, "experiment", None)
    assert (folder / "pacing.png").read_bytes().startswith(b"\x89PNG")

    subject = subject_of([folder])
    assert subject.as_json() == answer
    for form, text in forms_of(subject, tmp_path).items():
        assert answer["headline"] in text, form
        assert form == "json" or all(word in text for word in ("fps_limit=116", "control panel", "58 for 60"))
    chart, table = subject.page.answer[:2]
    assert chart.legend["Recommended"].x == [chosen["fps"]]
    assert [row[1].text for row in table.body if row[0].text == "*"] == [chosen["side"]]
    assert "no advice" in forms_of(subject, tmp_path)["full"]


def test_a_cpu_bound_loop_needs_no_cap(machine):
    answer = framepath.pacing(cpu_ms=12, **SHORT)
    assert (answer["outcome"], answer["recommended"]["fps_cap"]) == ("no_gain", None)
    assert "the CPU holds the rate" in answer["headline"]


def test_in_a_window_it_tries_the_modes_on_offer_and_ranks_by_the_screen(machine):
    machine.has_screen = True
    answer = framepath.pacing(**SHORT)
    assert (answer["ranked_by"], answer["switching"]) == ("game.signal_to_first_display.mean", "slice")
    tried = {(point["present_mode"], point["fps_cap"]) for point in answer["points"]}
    assert {mode for mode, _ in tried} == {"mailbox", "fifo"}
    assert {("fifo", 58), ("fifo", 60), ("mailbox", 60)} <= tried
    assert answer["recommended"]["present_mode"] == "mailbox"
    assert (answer["with_v_sync"]["present_mode"], answer["with_v_sync"]["fps_cap"]) == ("fifo", 58)
    assert "cap_not_reached" not in {warning["code"] for warning in answer["warnings"]}


def test_an_interrupted_one_advises_nothing_and_resumes(machine, tmp_path):
    machine.at_block(1 + 8 + 10, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        framepath.pacing(tmp_path, gpu_ms=16, **SHORT)
    assert framepath.summarize(tmp_path)["recommended"] is None
    assert "same command" in command("show", tmp_path).stdout
    assert framepath.pacing(tmp_path, gpu_ms=16, **SHORT)["recommended"]["fps_cap"] == 60


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"only": "baseline"}, "Game mode alone"),
        ({"backend": "none"}, "needs a GPU"),
        ({"duration": "soon"}, "--for"),
        ({"fps_cap": "high"}, "--fps-cap"),
    ],
)
def test_wrong_options_are_refused_before_anything_runs(machine, options, cause):
    with pytest.raises(framepath.UsageError, match=cause):
        framepath.pacing(**options)
    assert not machine.jobs
