"""Scaled outputs and several monitors, under Weston and Sway."""

import json
import os
import subprocess
import sys

import pytest

import framepath as package
from framepath.errors import UsageError
from framepath.screen.monitors import Monitor, choose_monitor

from support import desktops
from support.command import framepath, started
from support.measuring import Measured, baseline, complaints, validation

pytestmark = [pytest.mark.linux, pytest.mark.measures]

WHOLE_RUN = "--blocks", 1, "--signals", 20


@pytest.fixture(scope="module")
def sway():
    with desktops.sway("mode 642x363 scale 1.5", "mode 400x300") as server:
        yield server


def check_whole(run, compositor, size):
    shown = run.summary["presentation"]
    assert run.result.complete and not complaints(run.done.stderr)
    assert (shown["source"], shown["compositor"]) == ("wayland", compositor)
    assert (shown["width"], shown["height"]) == size
    for mode in "baseline", "loaded":
        assert run.summary["latency_path"][mode]["signal_to_first_display"]["count"] == 20


def test_a_whole_run_under_weston_at_scale_2_has_every_pixel(tmp_path):
    with desktops.weston(scale=2) as server:
        run = Measured(tmp_path, *WHOLE_RUN, env=server.env | validation())
    check_whole(run, "weston", (desktops.WIDTH, desktops.HEIGHT))


def test_a_whole_run_under_sway_at_one_and_a_half(sway, tmp_path):
    run = Measured(tmp_path, *WHOLE_RUN, "--monitor", "X11-1", env=sway.env)
    # Without the fractional-scale protocol, a window is drawn at the next whole scale.
    exact = run.result.presentation.width == 642
    check_whole(run, "sway", (642, 363) if exact else (856, 484))


def window_in(tree):
    if "framepath" in (tree.get("name") or ""):
        return tree
    return next(filter(None, map(window_in, tree["nodes"] + tree["floating_nodes"])), None)


def test_the_window_covers_the_chosen_monitor_and_keeps_it_awake(sway, tmp_path):
    path = tmp_path / "a.framepath"
    with started("run", "-o", path, *baseline(3, 30), "--monitor", "11-2", env=sway.env) as run:
        run.await_step("block 2 of")
        outputs = json.loads(desktops.ask(sway, "swaymsg", "-t", "get_tree"))["nodes"]
        run.outcome(0)
    ((name, window),) = [(output["name"], window_in(output)) for output in outputs if window_in(output)]
    assert (name, window["fullscreen_mode"], window["inhibit_idle"]) == ("X11-2", 1, True)
    shown = package.load(path).presentation
    assert (shown.monitor, shown.width, shown.height) == ("X11-2", 400, 300)


def test_a_small_window_keeps_the_screen_awake_too_and_a_change_of_scale_ends_the_run(tmp_path):
    arguments = "run", "-o", tmp_path / "a.framepath", *baseline(100, 30), "--windowed"
    with desktops.sway("mode 800x600") as server, started(*arguments, env=server.env) as run:
        run.await_step("block 2 of")
        assert window_in(json.loads(desktops.ask(server, "swaymsg", "-t", "get_tree")))["inhibit_idle"]
        desktops.ask(server, "swaymsg", "output X11-1 scale 2")
        assert "resized from 640×360 to 1280×720" in run.outcome(1)


def test_a_monitor_that_is_not_there_is_refused_with_the_choices(sway, tmp_path):
    done = framepath("run", *baseline(), "--monitor", 2, env=sway.env, cwd=tmp_path, expect=2)
    assert "X11-2, 400×300" in " ".join(done.stderr.split())
    assert not list(tmp_path.iterdir())


def test_a_monitors_whole_name_wins_over_a_part_of_another():
    monitors = [Monitor(number, name, 1, 1, None) for number, name in enumerate(["eDP-1", "DP-1", "DP-2"])]
    assert [choose_monitor(monitors, wanted).number for wanted in (None, "dp-1", "2", "edp")] == [0, 1, 2, 0]
    with pytest.raises(UsageError, match="fits several"):
        choose_monitor(monitors, "DP")


def test_a_full_screen_window_asks_for_no_least_size(sway):
    """GNOME won't fit a window to a monitor that is smaller, in scaled units, than its least size."""
    program = "from framepath.screen.desktop import find_desktop; find_desktop()\n"
    program += "from framepath.screen.window import Window; Window(windowed=False)"
    env = os.environ | sway.env | {"WAYLAND_DEBUG": "client"}
    requests = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True).stderr
    assert [line.rpartition(".")[2] for line in requests.splitlines() if "set_min_size" in line] == [
        "set_min_size(0, 0)"
    ]
