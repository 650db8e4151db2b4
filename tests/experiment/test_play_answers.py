"""The answer to an experiment on a game, from simulated play."""

import subprocess

import numpy as np
import pytest
from msgspec.structs import replace

from framepath.analysis.capture.series import low_fps
from framepath.analysis.experiment.breaks import sort_out_breaks
from framepath.analysis.experiment.paired import _resamples, resampled_low
from framepath.analysis.experiment.summary import describe_experiment
from framepath.errors import UsageError
from framepath.reports.subject import Subject
from framepath.results.capture import Sensors
from framepath.results.launch import launch_with, parse_cores
from framepath.results.marks import NS_PER_MS

from support.command import framepath
from support.play import make_play, save_play

FPS, STUTTERS = "capture.average_fps", "capture.stutters_per_minute"


def answer(effects, **options):
    return Subject(describe_experiment(make_play(effects, **{"rounds": 20, "spread": 1.05} | options)))


def codes(json):
    return [warning["code"] for warning in json["warnings"]]


def paused_in(*rounds, factor=1):
    return lambda times_ms, number: np.append(times_ms * factor, [1500] * (number in rounds))


def test_scenes_that_vary_twofold_hide_no_large_change_and_fake_none():
    json = answer({"stock": 1, "same": 1, "slow": 1.4}, spread=2, rounds=28).as_json()
    same, slow = json["sides"]
    assert not any(change["real"] for change in (same["rates"] | same["metrics"]).values())
    assert (slow["advice"]["kind"], json["ranking"][-1]) == ("hurts", "slow")
    assert slow["rates"][FPS]["delta_percent"] == pytest.approx(100 / 1.4 - 100, abs=6)


def test_stutters_and_lows_are_judged():
    def stuttering(times_ms, _):
        times_ms[[100, 300]] += 40
        return times_ms

    (side,) = answer({"stock": 1, "stutters": stuttering}).as_json()["sides"]
    assert side["rates"][STUTTERS]["delta"] == pytest.approx(40, abs=8)
    assert {side["rates"][key]["verdict"] for key in (STUTTERS, "capture.one_percent_low_fps")} == {"slower"}


def test_latency_and_power_are_judged_where_there_are_any():
    play = make_play({"stock": 1, "lag": 1}, rounds=8, spread=1.01)
    for name, added_ms in ("stock", 20), ("lag", 30):
        for presents in (visit.blocks[0].tables["presents"] for visit in play.results[name]):
            presents["pc_latency_ns"] = presents["frame_time_ns"] + added_ms * NS_PER_MS
        for visit in play.results[name]:
            visit.capture = replace(visit.capture, sensors=Sensors(gpu_power_w=10 * added_ms))
    summary = describe_experiment(play)
    assert summary.comparison.contrasts[0].changes["capture.gpu_power_w"].delta == 100
    (side,) = Subject(summary).as_json()["sides"]
    assert (side["advice"]["kind"], side["advice"]["figure"]) == ("hurts", "capture.pc_latency.mean")


def test_a_resampled_low_is_the_low_of_the_rounds_drawn():
    rounds = list(np.random.default_rng(0).lognormal(2, 0.5, (5, 400)))
    for weights, low in list(zip(_resamples(5), resampled_low(rounds, 1), strict=True))[:20]:
        assert low == pytest.approx(low_fps(np.repeat(rounds, weights.astype(int), axis=0).ravel(), 1))


@pytest.mark.parametrize("broken_ms", [[3000], [8] * 90 + [400] * 5, [8] * 200 + [1] * 1200])
@pytest.mark.parametrize("side", ["fast", "slow"])
def test_a_break_sets_its_round_aside_whichever_side_has_it(side, broken_ms):
    """The fast side runs at five times the slow one's rate, and is no menu for that."""
    visits = {
        name: {n: np.full(3000 // ms, float(ms)) for n in range(9)}
        for name, ms in (("fast", 5), ("slow", 25))
    }
    visits[side][4] = np.array(broken_ms, float)
    assert sort_out_breaks(visits).set_aside == {4}


def test_rounds_that_are_set_aside_are_counted_and_change_no_figure():
    json = answer({"stock": paused_in(3), "same": paused_in(7, 8)}).as_json()
    assert (json["rounds"], json["rounds_set_aside"], codes(json)) == (20, 3, ["rounds_set_aside"])
    assert len(json["reference_figures"][FPS]["rounds"]) == 17
    assert json["sides"][0]["rates"][FPS]["delta_percent"] == pytest.approx(0, abs=1.5)


@pytest.mark.parametrize(("pauses", "kinds"), [(0, {"keep"}), (6, {"cannot_tell"}), (12, {"hurts", "mixed"})])
def test_a_side_that_freezes_the_game_gains_nothing_by_it(pauses, kinds):
    json = answer({"stock": 1, "tweak": paused_in(*range(pauses), factor=0.7)}).as_json()
    assert json["sides"][0]["advice"]["kind"] in kinds
    assert ("side_freezes" in codes(json)) == bool(pauses)


def test_play_that_never_began_has_no_answer():
    always = paused_in(*range(20))
    subject = answer({"a": always, "b": always})
    assert (subject.as_json()["sides"], subject.summary.exit_code) == ([], 4)
    assert "pause" in subject.page.headline == subject.as_json()["headline"]


def test_a_setting_that_acts_late_gets_no_verdict():
    def late(times_ms, _):
        return times_ms * np.where(np.arange(len(times_ms)) > 0.9 * len(times_ms), 1.15, 1)

    change = answer({"stock": 1, "late": late}, spread=1.01).as_json()["sides"][0]["rates"][FPS]
    assert (change["verdict"], "--settle 7s" in change["reason"]) == ("inconclusive", True)


def test_the_answer_says_how_long_to_play():
    assert "play for about" in answer({"stock": 1, "tweak": 0.95}, spread=2).page.next_step.text
    unfinished = answer({"a": 1, "b": 1}, complete=False, planned_rounds=80, duration_s=560)
    assert "play for about 7 minutes more" in unfinished.page.next_step.text


@pytest.mark.parametrize(
    ("log_format", "line"),
    [
        ("mangohud", "X=1 nice -n -10 taskset -c 0-2,4 %command%"),
        ("presentmon", 'cmd /c set "X=1" && start "" /high /affinity 17 %command%'),
    ],
)
def test_a_side_to_keep_comes_with_its_launch_options(tmp_path, log_format, line):
    sides = {"X=1": {"options": {"cores": "0-2+4", "priority": "high"}, "env": {"X": "1"}}}
    play = make_play({"stock": 1, "X=1": 0.5}, rounds=8, spread=1.05, sides=sides, log_format=log_format)
    subject = Subject(describe_experiment(play))
    assert subject.as_json()["launch_options"]["X=1"]["steam"] == line
    framepath("report", save_play(play, tmp_path / "play"), "-o", tmp_path / "play.md")
    assert "%command%" in (tmp_path / "play.md").read_text()


@pytest.mark.linux
def test_the_line_for_a_shortcut_does_what_the_side_did():
    line = launch_with([0], {"X": "a b;$(c)"}, high=False, windows=False).shortcut
    game = """sh -c 'echo "$X"; grep Cpus_allowed_list /proc/self/status'"""
    said = subprocess.check_output(line.replace("GAME", game), shell=True, text=True)
    assert said == "a b;$(c)\nCpus_allowed_list:\t0\n"


@pytest.mark.parametrize("text", ["", "3-1", "-1", "0-99999", "one", "0;1"])
def test_cores_that_are_no_list_are_refused(text):
    with pytest.raises(UsageError, match="numbers and ranges"):
        parse_cores(text)
