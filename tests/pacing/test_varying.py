"""Present modes and outside limiters as an experiment's sides."""

import pytest

import framepath
from framepath.session.experiment.plan import make_plan


def test_all_present_modes_are_those_that_the_display_offers(machine):
    with pytest.raises(framepath.UsageError, match="needs a window"):
        make_plan(vary=["present-mode=all"])
    machine.has_screen = True
    plan = make_plan(vary=["present-mode=all"])
    assert [side.options["present_mode"] for side in plan.sides] == ["mailbox", "fifo"]


def test_a_variable_that_is_named_for_each_value_keeps_its_commas():
    values = ["no_display", "no_display,fps_limit=116"]
    plan = make_plan(vary=[f"env.MANGOHUD_CONFIG={value}" for value in values] + ["env.OTHER=1,2"])
    assert [side.env for side in plan.sides] == [
        {"MANGOHUD_CONFIG": value, "OTHER": other} for value in values for other in "12"
    ]
    with pytest.raises(framepath.UsageError, match="once for each"):
        make_plan(vary=[f"env.MANGOHUD_CONFIG={','.join(values)}"])


def test_the_frame_rate_can_be_the_figure_that_is_judged(machine):
    answer = framepath.experiment(vary=["fps-cap=none,50%"], metrics=["game.fps"], rounds=4)
    assert answer["sides"][0]["rates"]["game.fps"]["verdict"] == "slower"
