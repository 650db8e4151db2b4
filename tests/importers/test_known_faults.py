"""Each log in fixtures/logs gives the values that were worked out from it without framepath."""

import shutil

import pytest

from framepath.analysis.capture.summary import describe_capture
from framepath.session.importing import import_capture

from support.captures import LOGS

# Frames, average FPS, displayed FPS, and the warnings besides few_frames.
RIGHT = {
    "capture-app-dropped": (98, 171.1, 144.0, {"early_screen_times"}),
    "generation-off": (300, 182.1, 182.1, set()),
    "generation-on": (300, 201.5, 201.5, {"evident_generation"}),
    "v2-zero-rows": (100, 50.0, 99.9, {"generated_frames"}),
    "spikes-against-clock": (300, 100.0, 100.0, {"contradicted_rows"}),
    "hybrid-laptop": (72, 62.6, 62.6, set()),
    "latency-native": (76, 49.9, 49.9, set()),
    "latency-upscaled": (76, 62.3, 62.3, set()),
    "latency-generation": (76, 73.7, 73.7, set()),
    "mode-flip-1440p": (76, 83.0, 83.0, set()),
    "mode-flip-1080p": (76, 125.1, 125.1, set()),
    "desktop-busier": (90, 60.2, 60.2, set()),
    "desktop-only": (100, 143.9, 143.9, {"no_game"}),
    "long-frames": (560, 18.8, None, set()),
    "mostly-undisplayed": (320, 300.1, 60.0, {"mostly_undisplayed"}),
    "mangohud-per-frame": (500, 98.2, None, set()),
    "mangohud-0.6.8": (300, 124.7, None, set()),
    "mangohud-generation": (300, 110.0, None, {"evident_generation"}),
    "capframex-linux": (1800, 60.0, None, set()),
}


def near(value):
    return pytest.approx(value, abs=0.06)


def described(name):
    return describe_capture(import_capture(LOGS / f"{name}.csv"))


@pytest.mark.parametrize("name", RIGHT)
def test_rates_and_warnings(name):
    frames, average_fps, displayed_fps, codes = RIGHT[name]
    summary = described(name)
    capture = summary.capture
    assert (capture.frames, capture.average_fps) == (frames, near(average_fps))
    assert capture.displayed_fps == (displayed_fps and near(displayed_fps))
    assert ("displayed_fps" in capture.missing) == (displayed_fps is None)
    assert {warning.code for warning in summary.warnings} - {"few_frames"} == codes


def test_early_screen_times_leave_every_interval_a_refresh():
    capture = described("capture-app-dropped").capture
    intervals = capture.series["display_interval"]
    assert (intervals.min_ms, intervals.max_ms) == pytest.approx((6.9444, 6.9444), abs=1e-3)
    assert capture.not_displayed_share == pytest.approx(15 / 98)


def test_the_clock_overrules_spikes():
    capture = described("spikes-against-clock").capture
    assert (capture.contradicted_rows, capture.series["frame_time"].max_ms) == (6, near(10.3))
    assert (capture.duration_s, capture.stutters.count) == (near(3.0), 0)


def test_one_unreadable_cell_does_not_silence_the_clock(imported):
    log = (LOGS / "spikes-against-clock.csv").read_text().replace(",0.019715,", ",#DIV/0!,")
    assert imported(log).capture.contradicted_rows == 6


def test_a_laptops_log_names_the_gpu_that_drew_or_none(tmp_path):
    beside = import_capture(LOGS / "hybrid-laptop.csv")
    assert beside.system.gpu == "NVIDIA GeForce RTX 4070 Laptop GPU"
    assert (beside.capture.sensors.gpu_power_w, beside.capture.sensors.gpu_clock_mhz) == (95, 2400)
    alone = describe_capture(import_capture(shutil.copy(LOGS / "hybrid-laptop.csv", tmp_path)))
    assert alone.system.gpu is None
    assert "other_gpu" in [warning.code for warning in alone.warnings]


def test_a_sleeping_gpu_lends_no_sensors_to_the_one_that_drew(imported):
    result = imported((LOGS / "hybrid-laptop.csv").read_text().replace(",2400,8000,97,", ",210,400,0,"))
    assert (result.system.gpu, result.capture.sensors.gpu_power_w) == ("Intel(R) UHD Graphics", None)


@pytest.mark.parametrize(
    ("name", "resolution", "mode", "latency_ms"),
    [
        ("mode-flip-1440p", "2560x1440", "Hardware: Independent Flip", 35.0),
        ("mode-flip-1080p", "1920x1080", "Hardware: Independent Flip", 26.1),
        ("mode-composed", None, "Composed: Flip", 49.0),
        ("latency-generation", "2560x1440", "Hardware: Independent Flip", 89.4),
    ],
)
def test_what_explains_a_difference_is_kept(name, resolution, mode, latency_ms):
    capture = described(name).capture
    assert (capture.resolution, capture.present_mode) == (resolution, mode)
    assert capture.series["pc_latency"].mean_ms == near(latency_ms)


def test_the_game_is_chosen_over_a_busier_desktop():
    capture = described("desktop-busier").capture
    assert (capture.application, capture.chosen_by) == ("game.exe", "only_game")


def test_stutters_are_counted_and_placed():
    capture = described("long-frames").capture
    assert (capture.stutters.count, capture.stutters.total_ms) == (4, 1450)
    worst = [(round(one.end_s, 1), one.frame_time_ms) for one in capture.stutters.worst]
    assert worst == [(24.2, 620), (16.0, 400), (5.3, 250), (5.5, 180)]
    # With -simple, PresentMon writes Dropped without following the frames.
    assert capture.not_displayed_share is None


def test_mangohuds_units_and_lows():
    new, old = described("mangohud-per-frame").capture, described("mangohud-0.6.8").capture
    assert (new.series["frame_time"].p50_ms, new.one_percent_low_fps) == (near(10.055), near(37.2))
    assert old.series["frame_time"].p50_ms == near(8.05)
    assert described("mangohud-generation").capture.stutters.count == 0


def test_capframex_gives_a_result_a_run(tmp_path):
    runs = [
        describe_capture(one).capture for one in import_capture(LOGS / "capframex-two-runs.json", tmp_path)
    ]
    rates = [(run.average_fps, run.displayed_fps, run.series["pc_latency"].mean_ms) for run in runs]
    assert rates == [near((100.0, 96.0, 30.0)), near((80.1, 77.1, 35.9))]
    assert [(run.frames, round(run.not_displayed_share * run.frames)) for run in runs] == [(200, 8), (160, 6)]
    first, second = (path.read_bytes() for path in tmp_path.rglob("*.framepath"))
    assert b"RTX 4070" in first
    assert b"private" not in first + second
    assert b"00000000-0000-4000" not in first + second


def test_capframex_for_linux_has_its_facts_and_no_display():
    summary = described("capframex-linux")
    capture = summary.capture
    assert (capture.one_percent_low_fps, capture.point_one_percent_low_fps) == near((45.1, 16.7))
    assert (capture.application, capture.resolution, capture.not_displayed_share) == (
        "game",
        "2560x1440",
        None,
    )
    assert "7800 XT" in summary.system.gpu
