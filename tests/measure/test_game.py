"""The Game mode on the real Vulkan back end."""

import pytest

import framepath
from framepath.analysis.run.timeline import build_timeline
from framepath.events import Notice, Status, tell_nobody
from framepath.results.marks import MISSING
from framepath.session.job import make_job
from framepath.session.series import measure

from support import desktops
from support.command import faulty
from support.command import framepath as command
from support.measuring import NO_DRIVER, Measured, complaints, validation

pytestmark = [pytest.mark.linux, pytest.mark.measures]


def sides_of(folder, monkeypatch, env, **options):
    """Each side's summary, of an experiment under the validation layer."""
    for name, value in (validation() | env).items():
        monkeypatch.setenv(name, value)
    events = []
    framepath.experiment(output=folder, cpu_ms=1, progress=events.append, **options)
    assert not complaints("\n".join(event.text for event in events if isinstance(event, Notice)))
    return [framepath.load(path) for path in sorted(folder.glob("[0-9]*/*.framepath"))]


@pytest.mark.alone
def test_three_frames_in_flight_lag_more_than_a_cap_and_validation_is_silent(tmp_path, monkeypatch):
    options = {"vary": ["fps-cap=none,70%"], "frames_in_flight": 3, "rounds": 3, "headless": True}
    results = sides_of(tmp_path, monkeypatch, {}, signals=50, **options)
    queued, capped = map(framepath.summarize, results)
    latencies_ms = [side["latency_path"]["game"]["core_latency"]["p50_ms"] for side in (queued, capped)]
    assert latencies_ms[0] > 1.3 * latencies_ms[1]
    assert queued["game"]["queue_ms"] > queued["game"]["gpu_ms"]
    assert capped["game"]["fps_cap"] == pytest.approx(0.7 * queued["game"]["gpu_fps"])
    assert queued["clock"]["frames_without_gpu_marks"] == 0


def test_under_weston_each_depth_reaches_the_screen_and_times_its_copies(tmp_path, monkeypatch):
    with desktops.weston() as server:
        options = {"vary": ["frames-in-flight=all"], "rounds": 2, "signals": 25, "windowed": True}
        results = sides_of(tmp_path, monkeypatch, server.env, **options)
    assert [result.settings.frames_in_flight for result in results] == [1, 2, 3]
    for result in results:
        timeline = build_timeline(result)
        for column in "first_display", "window_copy_ns":
            assert (timeline[column] != MISSING).mean() > 0.8, column


def test_a_swap_chain_that_goes_out_of_date_with_frames_in_flight_is_rebuilt(tmp_path):
    options = "--frames-in-flight", 3, "--blocks", 1, "--signals", 30, "--windowed"
    with desktops.weston() as server:
        run = Measured(tmp_path, *options, env=server.env | validation(), command=faulty("game_out_of_date"))
    assert not complaints(run.done.stderr)
    assert run.summary["latency_path"]["game"]["signal_to_first_display"]["count"] > 20


def test_frames_follow_a_series_of_gpu_times():
    job = make_job({"only": "game", "blocks": 1, "signals": 60, "cpu_ms": 0, "headless": True})
    result = measure(job._replace(gpu_times_ms=(1, 1, 1, 9)), None, tell_nobody)
    gpu_ns = build_timeline(result).blocks[0].frames["gpu_execution_ns"]
    *light_ns, heavy_ns = sorted(sorted(gpu_ns[turn::4])[len(gpu_ns) // 8] for turn in range(4))
    assert heavy_ns > 2 * max(light_ns)


def test_with_no_gpu_it_is_refused_even_beside_another_mode(tmp_path):
    done = command("run", "--only", "baseline,game", env=NO_DRIVER, cwd=tmp_path, expect=1)
    assert "Game needs a GPU" in done.stderr


def test_a_run_without_it_does_not_compile_it():
    events = []
    framepath.run(only="baseline", blocks=1, signals=1, headless=True, progress=events.append)
    loaded = [event.text for event in events if isinstance(event, Status) and " loop " in event.text]
    assert len(loaded) == 2
    assert not any("game" in text for text in loaded)
