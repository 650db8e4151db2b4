"""Whole runs on Windows, with a window, and the ways in which they end."""

import subprocess
import sys

import pytest
from win32more.Windows.Win32.UI import WindowsAndMessaging as user32

import framepath as package
from framepath.host.windows import wine_version
from framepath.results.stages import CONSECUTIVE, INJECTABLE
from framepath.screen.window import TITLE

from support.command import faulty, framepath, framepath_json, started
from support.measuring import Measured, baseline
from support.presentmon_script import GPU_BUSY_MS, UNTIL_DISPLAYED_MS

pytestmark = [pytest.mark.windows, pytest.mark.measures]

SIGNALS = 60
SCREEN_STAGES = (
    "present_to_screen_time",
    "signal_to_screen_time",
    "gpu_end_to_screen_time",
    "signal_to_first_display",
)
VK_ESCAPE, ESCAPE_SCAN_CODE = 0x1B, 1
CTRL_C = """
import ctypes, sys
kernel32 = ctypes.windll.kernel32
kernel32.FreeConsole()
sent = kernel32.AttachConsole(int(sys.argv[1])) and kernel32.SetConsoleCtrlHandler(None, True)
sys.exit(0 if sent and kernel32.GenerateConsoleCtrlEvent(0, 0) else 1)
"""


def counts(summary, stages, mode="baseline"):
    return {summary["latency_path"][mode][stage]["count"] for stage in stages}


@pytest.mark.parametrize("backend", ["d3d12", pytest.param("vulkan", marks=pytest.mark.vulkan)])
def test_a_whole_run_with_a_window_and_no_presentmon(tmp_path, backend):
    absent = "--presentmon", tmp_path / "absent.exe"
    run = Measured(tmp_path, "--backend", backend, "--blocks", 1, "--signals", SIGNALS, *absent)
    summary = run.summary
    assert summary["complete"] and summary["workload"]["backend"] == backend
    for mode in "baseline", "loaded":
        filled = *CONSECUTIVE, "core_latency", "workload_submit_cpu_span", "present_call", "signal_to_present"
        assert counts(summary, filled, mode) == {SIGNALS}
        assert counts(summary, SCREEN_STAGES, mode) == {0}
    assert summary["performance"]["verified"] and summary["performance"]["combined"]["count"]
    assert summary["presentation"]["status"] == "unavailable"
    assert "framepath can download it" in summary["presentation"]["reason"]
    assert ("wine" in run.warnings) == bool(summary["system"]["wine"]) == bool(wine_version())
    assert not run.warnings.among("occluded", "lost_focus", "concurrent_run")


def test_the_game_mode_queues_frames_on_d3d12_beside_a_mode_that_does_not(tmp_path, stand_in):
    fake = stand_in("success")
    game = "--only", "baseline,game", "--frames-in-flight", 3, "--cpu-ms", 1
    window = "--windowed", "--presentmon", fake.program
    run = Measured(
        tmp_path, "--backend", "d3d12", "--blocks", 2, "--signals", 30, *game, *window, env=fake.env
    )
    for mode in "baseline", "game":
        assert counts(run.summary, (*CONSECUTIVE, "core_latency", "present_call"), mode) == {60}
        assert 0 not in counts(run.summary, SCREEN_STAGES, mode)
        assert run.summary["diagnostics"][mode]["window_copy"]["count"]
    assert run.summary["game"]["queue_ms"] > run.summary["game"]["gpu_ms"] / 4


def test_screen_time_reaches_the_result_and_presentmons_gpu_time_stays_apart(tmp_path, stand_in):
    fake = stand_in("success")
    summary = Measured(
        tmp_path, *baseline(3, 100), "--windowed", "--presentmon", fake.program, env=fake.env
    ).summary
    presentation, path = summary["presentation"], summary["latency_path"]["baseline"]
    assert (presentation["status"], presentation["source"]) == ("ok", "presentmon")
    assert presentation["presentmon_mode"] == "Composed: Flip" and presentation["presentmon_running"]
    assert presentation["displayed"] > 0 and presentation["discarded"] == 0
    assert 0 not in counts(summary, SCREEN_STAGES)
    assert path["present_to_screen_time"]["min_ms"] - UNTIL_DISPLAYED_MS >= 0
    assert summary["diagnostics"]["baseline"]["presentmon_gpu_busy"]["p50_ms"] == GPU_BUSY_MS
    assert path["gpu_execution"]["p50_ms"] != GPU_BUSY_MS


@pytest.mark.parametrize(
    ("scenario", "output", "words"),
    [
        ("denied", None, "Performance Log Users"),
        ("lost events", None, "lost events"),
        ("success", b"", "stalled"),
    ],
)
def test_when_the_capture_fails_the_run_completes_without_screen_time(
    tmp_path, stand_in, scenario, output, words
):
    fake = stand_in(scenario, output)
    run = Measured(tmp_path, *baseline(2, SIGNALS), "--presentmon", fake.program, env=fake.env)
    presentation = run.summary["presentation"]
    assert run.result.complete and counts(run.summary, ["core_latency", "present_call"]) == {2 * SIGNALS}
    assert presentation["status"] == "unavailable" and words in presentation["reason"]
    assert presentation["displayed"] is None and counts(run.summary, SCREEN_STAGES) == {0}
    assert run.summary["diagnostics"]["baseline"]["presentmon_gpu_busy"]["count"] == 0


def test_require_screen_fails_with_the_remedy(tmp_path, stand_in):
    options = "--require", "screen", "--presentmon", stand_in("denied").program
    done = framepath("run", "-o", tmp_path / "a.framepath", *baseline(), *options, expect=1)
    assert "Performance Log Users" in done.stderr


def press_escape(_run):
    window = user32.FindWindowW(None, TITLE)
    user32.PostMessageW(window, user32.WM_KEYDOWN, VK_ESCAPE, ESCAPE_SCAN_CODE << 16)


def press_ctrl_c(run):
    subprocess.run([sys.executable, "-c", CTRL_C, str(run.pid)], check=True)


@pytest.mark.parametrize(
    ("end", "status", "cause"),
    [
        (press_escape, 130, "Esc"),
        (press_ctrl_c, 130, "interrupted"),
        (lambda run: run.kill_worker(), 1, "was ended"),
        (lambda run: run.kill(), None, "killed"),
    ],
    ids=["Esc", "Ctrl-C", "worker killed", "parent killed"],
)
def test_no_ending_leaves_presentmon_or_its_session(tmp_path, stand_in, end, status, cause):
    path, fake = tmp_path / "a.framepath", stand_in("success")
    arguments = "run", *baseline(100, 50), "-o", path, "--presentmon", fake.program
    with started(*arguments, env=fake.env, creationflags=subprocess.CREATE_NO_WINDOW) as run:
        run.await_step("block 2 of")
        fake.capturing()
        end(run)
        if status:
            run.outcome(status)
        fake.assert_gone()
    summary = package.summarize(path)
    assert summary["blocks"] and not summary["complete"]
    assert any(
        cause in warning["message"] for warning in summary["warnings"] if warning["code"] == "incomplete"
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        # Compiled code has no unwind tables, so which fatal status results depends on stale stack words.
        ("d3d12_crash", "crashed or was ended (status 0xc000"),
        ("d3d12_never_answers", "The GPU did not answer"),
        ("d3d12_wait_fails", "A D3D12 call failed"),
    ],
)
def test_a_fault_in_the_driver_keeps_the_finished_block(tmp_path, fault, cause):
    path = tmp_path / "a.framepath"
    done = framepath("run", *baseline(3, 20), "--headless", "-o", path, command=faulty(fault), expect=1)
    assert cause in done.stderr
    assert len(package.load(path).blocks) == 1


@pytest.mark.cores
def test_the_self_test_passes():
    report = framepath_json("selftest", "--headless")
    passed = {check["name"] for check in report["checks"] if check["status"] == "passed"}
    assert passed == {*INJECTABLE, "order of marks", "GPU clock"}


@pytest.mark.vulkan
def test_doctor_lists_both_apis():
    found = framepath_json("doctor")
    assert {adapter["backend"] for adapter in found["adapters"]} == {"d3d12", "vulkan"}
    assert [adapter["backend"] for adapter in found["adapters"] if adapter["default"]] == ["d3d12"]
