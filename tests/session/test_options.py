"""Wrong requests are refused before anything is measured."""

import os
import sys

import pytest

import framepath as package

from support.command import framepath
from support.measuring import Measured, baseline


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"preset": "fast"}, "quick, standard, long"),
        ({"only": "baseline,heavy"}, "baseline,loaded,game,performance"),
        ({"only": ""}, "--only"),
        ({"blocks": 0}, "--blocks"),
        ({"signals": 10**9}, "--signals"),
        ({"blocks": 1000, "signals": 500_000}, "--runs"),
        ({"signals": "many"}, "wrong type"),
        ({"seed": -1}, "--seed"),
        ({"runs": 0}, "--runs"),
        ({"append": True}, "-o"),
        ({"pin_consumer": 10**6}, "--pin-consumer"),
        ({"inject": {"gpu_execution": 1}}, "cpu_processing"),
        ({"inject": {"cpu_processing": float("nan")}}, "above 0"),
        ({"headless": True, "require": "screen"}, "--headless"),
        ({"backend": "none", "require": ["gpu"]}, "--backend none"),
        ({"label": "x" * 2000}, "--label"),
        ({"frames_in_flight": 4}, "--frames-in-flight takes a number from 1 to 3"),
        ({"frames_in_flight": 0}, "--frames-in-flight"),
        ({"fps_cap": 0}, "--fps-cap"),
        ({"fps_cap": "fast"}, "--fps-cap"),
        ({"fps_cap": "nan%"}, "--fps-cap"),
        ({"gpu_ms": float("nan")}, "--gpu-ms"),
        ({"cpu_ms": -1}, "--cpu-ms"),
        ({"gpu_ms": 0.5, "blocks": 100, "signals": 20_000}, "frames of the Game mode"),
        ({"only": "baseline", "just_in_time": True}, "--just-in-time is an option of the Game mode"),
        ({"only": "baseline,game", "backend": "none"}, "Game needs a GPU"),
        ({"signal": 5}, "no option signal"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    steps = []
    with pytest.raises(package.UsageError, match=cause):
        package.run(progress=steps.append, **options)
    assert not steps


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--inject", "cpu_processing"], "STAGE=MS"),
        (["--inject", "cpu_processing=1", "--inject", "cpu_processing=2"], "twice"),
        (["--adapter", "no such card"], "fits no adapter"),
        (["--blocks", "two"], "--blocks"),
    ],
)
@pytest.mark.measures
def test_wrong_usage_exits_2_and_leaves_no_file(tmp_path, arguments, cause):
    assert cause in framepath("run", *arguments, cwd=tmp_path, expect=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.portable
def test_a_label_stays_text(machine, tmp_path):
    label = "[red]'; DROP TABLE records; -- \x1b[2J é"
    run = Measured(tmp_path, *baseline(1, 5), "--backend", "none", "--label", label)
    assert run.result.label == label
    assert "[red]'; DROP" in run.done.stdout
    assert "\x1b" not in run.done.stdout


@pytest.mark.linux
@pytest.mark.measures
def test_a_refused_priority_names_the_privilege(tmp_path):
    without = ["setpriv", "--bounding-set=-sys_nice"] if os.geteuid() == 0 else []
    command = ["prlimit", "--nice=0", *without, sys.executable, "-m", "framepath"]
    done = framepath("run", *baseline(), "--priority", "high", command=command, cwd=tmp_path, expect=1)
    assert "CAP_SYS_NICE" in done.stderr
