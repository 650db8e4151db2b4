"""The real Vulkan back end."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from framepath.gpu.choice import open_backend
from framepath.gpu.scene import SHADERS, expected_picture, pass_constants, same_picture
from framepath.measure.benchmark import compile_loops
from framepath.measure.rig import Rig, new_unpaced_run
from framepath.measure.simulation import simulate
from framepath.results.records import Settings

from support import needs
from support.command import faulty, framepath, framepath_json
from support.measuring import NO_DRIVER, Measured, baseline, complaints, validation

pytestmark = [pytest.mark.linux, pytest.mark.measures]


@pytest.fixture(scope="module")
def draw():
    settings = Settings(backend="vulkan")
    rig = Rig(backend := open_backend(settings), settings, lambda: None)

    def drawn(frame, complexity):
        simulate(rig.particles, backend.instances, frame)
        rig.repeat(
            rig.scene(pass_constants(backend.profile, complexity)), new_unpaced_run(at_least=1, drawing=True)
        )
        picture = backend.read_picture()
        assert same_picture(picture, expected_picture(backend.profile, backend.instances, complexity))
        return picture

    compile_loops(rig, lambda _: None)
    yield drawn
    backend.close()


def test_the_picture_depends_on_the_simulation_and_the_complexity_and_nothing_else(draw):
    picture = draw(0, 1)
    assert not same_picture(picture, draw(50, 1))
    assert not same_picture(picture, draw(0, 4))
    assert not np.array_equal(picture, draw(0, 1.25))
    assert np.array_equal(picture, draw(0, 1))


def test_the_validation_layer_is_silent_through_a_whole_run(tmp_path):
    run = Measured(tmp_path, "--blocks", 2, "--signals", 20, "--headless", env=validation())
    assert not complaints(run.done.stderr)
    assert run.summary["performance"]["verified"]


def test_the_validation_layer_would_report_a_missing_barrier(tmp_path):
    run = Measured(tmp_path, *baseline(1, 1), "--headless", env=validation(), command=faulty("no_barriers"))
    assert any("SYNC-HAZARD" in line for line in complaints(run.done.stderr))


def test_a_driver_that_skips_work_is_caught_and_gets_no_figure(tmp_path):
    arguments = "--only", "performance", "--blocks", 1, "--signals", 20
    run = Measured(tmp_path, *arguments, command=faulty("skipped_work"))
    assert "CPU and GPU test and the GPU test" in run.warnings["wrong_output"]
    assert run.summary["performance"]["gpu"]["p50_ms"] is None
    assert run.summary["performance"]["cpu_single"]["p50_ms"] > 0


def test_a_driver_with_no_calibration_is_bracketed(tmp_path):
    run = Measured(tmp_path, *baseline(), "--headless", command=faulty("no_calibration"))
    assert (run.summary["clock"]["method"], run.summary["clock"]["causality_failures"]) == ("bracketed", 0)
    assert "clock_bracketed" in run.warnings


def test_a_weak_gpu_makes_fewer_frames_and_no_longer_run(tmp_path):
    arguments = "--only", "performance", "--blocks", 1, "--signals", 60
    run = Measured(tmp_path, *arguments, command=faulty("weak_gpu"))
    # The signals' own 0.6 s is the limit here. Without one, it would make all 60.
    assert 0 < run.summary["performance"]["combined"]["count"] <= 13
    assert run.summary["performance"]["verified"]


def test_the_shipped_spirv_is_what_its_source_compiles_to_and_is_valid():
    needs.program("glslangValidator")
    tool = Path(__file__).parents[2] / "tools" / "compile_shaders.py"
    assert subprocess.run([sys.executable, tool, "--check"]).returncode == 0
    shipped = sorted(Path(SHADERS).glob("*.spv"))
    assert [subprocess.run([needs.program("spirv-val"), path]).returncode for path in shipped] == [0] * 3


def test_with_no_driver_the_cpu_stages_are_measured_and_the_rest_is_missing(tmp_path):
    run = Measured(tmp_path, "--blocks", 1, "--signals", 20, env=NO_DRIVER)
    assert "mesa-vulkan-drivers" in run.done.stderr
    assert "mesa-vulkan-drivers" in run.warnings["no_gpu"]
    stages = run.summary["latency_path"]["baseline"]
    measured = {name for name, figures in stages.items() if figures["count"]}
    assert measured == {"signal_to_consumer_wake", "cpu_processing", "cpu_end_to_submit_start"}
    assert (stages["core_latency"]["missing"], stages["core_latency"]["p50_ms"]) == (20, None)
    assert run.summary["score"]["value"] is None
    assert "vulkan" in [item["what"] for item in framepath_json("doctor", env=NO_DRIVER)["missing"]]


@pytest.mark.parametrize("demand", [("--backend", "vulkan"), ("--require", "gpu"), ("--only", "loaded")])
def test_with_no_driver_a_demand_for_a_gpu_fails(tmp_path, demand):
    assert "mesa-vulkan-drivers" in framepath("run", *demand, env=NO_DRIVER, cwd=tmp_path, expect=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_run_reads_no_freed_memory(tmp_path):
    """glibc fills what is freed, unless its per-thread cache takes it."""
    poisoned = {"GLIBC_TUNABLES": "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0"}
    run = Measured(tmp_path, *baseline(1, 10), "--headless", env=poisoned)
    assert run.result.gpu_clock.period_ns == 1
    assert run.summary["clock"]["frames_without_gpu_marks"] == 0
