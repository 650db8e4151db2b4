"""Kinds of log that were once misread. The values for the files were worked out without framepath."""

import shutil

import numpy as np
import pytest

from framepath import FramepathError, compare, import_capture
from framepath.analysis.capture.sampled import estimate_fps
from framepath.analysis.capture.summary import describe_capture
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import whole_page

from support.captures import LOGS, edited, mangohud_log, simulate, table, text

GAME = simulate(300)


def near(value):
    return pytest.approx(value, abs=0.06)


def logged(name):
    return import_capture(LOGS / f"{name}.csv")


def figures(result):
    return describe_capture(result).capture


def warned(result):
    return {each.code: each.value for each in describe_capture(result).warnings if each.code != "few_frames"}


def said(*results):
    return " ".join(whole_page(subject_of(results).page).plain.split())


def test_a_ripple_is_not_generation_and_keeps_its_low():
    even, rippling = logged("ripple-none"), logged("ripple-in-window")
    assert "generat" not in said(rippling) + said(even, rippling)
    low = compare(even, rippling)["rates"]["capture.one_percent_low_fps"]
    assert (low["a"], low["b"]) == (near(113.5), near(100.7))
    assert low["verdict"] not in (None, "equivalent")


def alternating(pair_ms, *, sync=0, mode="Hardware: Independent Flip"):
    """Presents that alternate, on a screen that is even."""
    times_ms = np.resize(pair_ms, 600) * np.random.default_rng(0).uniform(0.98, 1.02, 600)
    header = "Application,SyncInterval,PresentMode,MsBetweenPresents,MsBetweenDisplayChange,MsUntilDisplayed"
    rows = (["game.exe", str(sync), mode, f"{ms:.3f}", f"{np.mean(pair_ms):.3f}", "30"] for ms in times_ms)
    return [header.split(","), *rows]


@pytest.mark.parametrize(
    "log",
    [
        alternating([5, 28.3], sync=1),
        alternating([5, 28.3], mode="Composed: Flip"),
        alternating([7.3, 9.7]),
        mangohud_log(np.resize([10.0, 22], 600)),
        "//Creation Date=2019-03-30\n//Creation Time=12:01:36\n" + text(alternating([5, 28.3])),
    ],
    ids=["V-Sync", "a compositor", "shallow", "no screen", "too early"],
)
def test_what_ordinary_jitter_can_give_is_not_called_generation(imported, log):
    assert warned(imported(log)) == {"uneven_pacing": 2}


def test_a_guess_at_generation_changes_no_figure(imported):
    guessed, plain = imported(alternating([5, 28.3])), imported(alternating([5, 28.3], sync=1))
    assert (figures(guessed).generation, figures(guessed).stutters) == ("evident", figures(plain).stutters)
    assert subject_of([guessed]).page.headline == subject_of([plain]).page.headline
    assert compare(plain, guessed)["rates"]["capture.one_percent_low_fps"]["verdict"]


def test_latencies_of_minutes_are_missing_and_counted():
    result = logged("pc-latency-some-implausible")
    latency = figures(result).series["pc_latency"]
    assert (latency.mean_ms, latency.count, warned(result)) == (near(30.0), 72, {"impossible_values": 4})


@pytest.mark.parametrize("cell", ["460000", "1.8e15", "-7"])
@pytest.mark.parametrize(
    ("column_set", "column", "series"),
    [
        ("default", "MsBetweenDisplayChange", "display_interval"),
        ("default", "MsUntilDisplayed", "present_to_screen_time"),
        ("default", "MsCPUBusy", "cpu_busy"),
        ("default", "MsGPUBusy", "gpu_busy"),
        ("default", "MsAllInputToPhotonLatency", "input_to_screen_time"),
        ("default", "MsClickToPhotonLatency", "click_to_screen_time"),
        ("v1", "msSinceInput", "input_to_present"),
        ("v2", "CPUBusy", "cpu_busy"),
        ("v2", "CPUWait", "frame_time"),
        ("v2", "DisplayLatency", "present_to_screen_time"),
        ("v2", "DisplayedTime", "display_interval"),
    ],
)
def test_every_time_is_asked_whether_it_can_be_true(imported, column_set, column, series, cell):
    rows = table(GAME, column_set)
    clean = figures(imported(rows))
    rows[40][rows[0].index(column)] = cell
    capture = figures(imported(rows))
    assert capture.impossible_values == {series: 1}
    assert max(each.max_ms or 0 for each in capture.series.values()) < 50
    assert (capture.average_fps, capture.duration_s, capture.not_displayed_share) == pytest.approx(
        (clean.average_fps, clean.duration_s, clean.not_displayed_share), rel=0.01
    )


def test_a_frame_time_of_minutes_costs_only_its_own_row(imported):
    presentmon, mangohud = table(GAME), mangohud_log(np.full(300, 10.0))
    presentmon[40][presentmon[0].index("MsBetweenPresents")] = mangohud[40][1] = "460000"
    for log, code in (presentmon, "contradicted_rows"), (mangohud, "impossible_values"):
        result = imported(log)
        assert (figures(result).average_fps, warned(result)) == (pytest.approx(100, rel=0.02), {code: 1})


def test_a_long_latency_beside_a_long_frame_is_true(imported):
    rows = [["Application", "MsBetweenPresents", "MsPCLatency"], *[["game.exe", "10", "30"]] * 100]
    rows[50] = ["game.exe", "4000", "4030"]
    assert figures(imported(rows)).series["pc_latency"].max_ms == 4030


@pytest.mark.parametrize(
    ("position", "sensor", "cell", "value"),
    [
        (3, "gpu_load_percent", "255", 97),
        (5, "gpu_clock_mhz", "65535", 2400),
        (5, "gpu_clock_mhz", "2.400", 2400),
        (6, "gpu_power_w", "9000", 190),
        (6, "gpu_power_w", "#DIV/0!", 190),
    ],
)
def test_every_sensor_is_asked_too(imported, position, sensor, cell, value):
    rows = mangohud_log(np.full(100, 10.0))
    rows[40][position] = cell
    capture = imported(rows).capture
    assert (getattr(capture.sensors, sensor), capture.impossible_values) == (value, {sensor: 1})


def test_thousands_in_sensors():
    sensors = logged("thousands-in-sensors").capture.sensors
    assert (sensors.gpu_clock_mhz, sensors.gpu_memory_clock_mhz, sensors.cpu_clock_mhz) == (2400, 1200, 4100)


def beside_the_game(name):
    return table(simulate(100) + simulate(300, application=name, process_id=7, swap_chain=0xC, seed=2))


@pytest.mark.parametrize("name", ["LosslessScaling.exe", "Magpie.exe", "GameOverlayUI.exe"])
def test_a_busier_overlay_or_upscaler_comes_second(imported, name):
    capture = figures(imported(beside_the_game(name)))
    assert [(one.application, one.frames) for one in (capture, *capture.other_programs)] == [
        ("game.exe", 100),
        (name, 300),
    ]


def test_two_programs_that_could_be_the_game_are_both_in_the_headline(imported):
    log = beside_the_game("unheard-of.exe")
    headline = subject_of([imported(log)]).page.headline
    for name in "game.exe", "unheard-of.exe":
        assert name in headline
        assert f"{figures(imported(log, process=name)).average_fps:.1f} FPS" in headline


def test_lost_events_buffers_and_presents_are_counted_apart(imported):
    header, *rows = table(GAME)
    columns = [
        [*header, "EtwEventsLost", "EtwBuffersLost", "OverflowedPresents"],
        *([*row, "700", "2", "31"] for row in rows),
    ]
    messages = (
        "700 ETW events were lost.",
        "2 ETW buffers were lost.",
        "31 overflowed present events detected.",
    )
    for log in columns, text([header, *rows]) + "".join(f"warning: {each}\n" for each in messages):
        result = imported(log)
        assert (result.capture.lost_events, result.capture.lost_buffers, result.capture.lost_presents) == (
            700,
            2,
            31,
        )
    assert "lost 700 events, 2 whole buffers, 31 presents" in said(result)


def test_uneven_samples_still_say_what_they_hold():
    result = logged("sampled-late-spikes")
    samples = figures(result).samples
    assert (samples.typical_ms, samples.longest_ms) == near((4.2, 85.5))
    assert (samples.count, samples.slow_count, round(samples.slow_from_s)) == (720, 20, 486)
    assert samples.slow_shortest_ms > 40
    assert "20 took over 50 ms, from 486 s" in said(result)


FRAMES = np.arange(200_000)
UNEVEN = {
    "jitter": lambda rng: 10 * rng.lognormal(0, 0.25, len(FRAMES)),
    "rare spikes": lambda rng: np.where(rng.random(len(FRAMES)) < 0.01, 90, rng.normal(10, 0.5, len(FRAMES))),
    "scenes": lambda rng: np.where(FRAMES // 5000 % 2, 20, 8) * rng.lognormal(0, 0.1, len(FRAMES)),
    "alternating": lambda rng: np.where(FRAMES % 2, 12.2, 7.8) * rng.lognormal(0, 0.03, len(FRAMES)),
}


@pytest.mark.parametrize("kind", UNEVEN)
def test_a_sampled_average_is_within_two_percent_or_absent(kind):
    times_ms = UNEVEN[kind](np.random.default_rng(0))
    ends_ms = np.cumsum(times_ms)
    estimate = estimate_fps(times_ms[np.searchsorted(ends_ms, np.arange(100, ends_ms[-1], 100.07)) - 1])
    if kind == "alternating":
        assert estimate is None
    else:
        assert abs(estimate.fps - 1000 / times_ms.mean()) < min(estimate.margin_fps, 0.02 * estimate.fps)


def test_animation_error():
    result = logged("animation-error")
    capture = figures(result)
    assert (capture.series["animation_error"].mean_ms, capture.mistimed_frames) == (pytest.approx(2.4), 104)
    assert "104 of 520 frames are about 12.0 ms off" in said(result)


def test_picked_columns():
    result = logged("picked-columns")
    capture = figures(result)
    assert (capture.frames, capture.average_fps, warned(result)) == (520, near(100.1), {})
    assert capture.series["pc_latency"].mean_ms == near(21.5)


def test_picked_columns_of_two_programs_are_never_taken_for_one(imported):
    both = table(GAME + simulate(300, process_id=7, seed=2), "v1")
    both = edited(both, QPCTime=None, Application=None, ProcessID=None, SwapChainAddress=None)
    with pytest.raises(FramepathError, match="lost its SwapChainAddress"):
        imported(both)
    assert "may_mix_programs" in warned(imported(edited(both, TimeInSeconds=None)))


def test_a_replaced_swap_chain_is_still_the_game():
    capture = figures(logged("swap-chain-recreated"))
    assert (capture.average_fps, capture.duration_s, capture.swap_chains) == (near(59.0), near(9.5), 2)
    assert import_capture(LOGS / "swap-chain-recreated.csv", swap_chain="2B0").capture.rows == 260


def test_a_swap_chain_may_come_back_but_two_windows_stay_apart(imported):
    away = [frame._replace(swap_chain=0xB) if 100 <= n < 200 else frame for n, frame in enumerate(GAME)]
    assert figures(imported(table(away))).series == figures(imported(table(GAME))).series
    assert imported(table(GAME + simulate(100, swap_chain=0xB, seed=1))).capture.rows == 300


def test_a_renamed_log_takes_its_gpu_from_a_summary_that_knows_only_one(tmp_path):
    assert logged("renamed-laptop/high-settings").system.gpu == "NVIDIA GeForce RTX 4070 Laptop GPU"
    folder = shutil.copytree(LOGS / "renamed-laptop", tmp_path / "logs")
    summary = folder / "FrameView_Summary.csv"
    header, row = summary.read_text().splitlines()
    summary.write_text("\n".join([header, row, row.replace("4070", "4090")]))
    result = import_capture(folder / "high-settings.csv")
    assert (result.system.gpu, "under its present name" in said(result)) == (None, True)


@pytest.mark.parametrize("runs", [1, 3])
def test_power_energy_and_animation_error_can_be_compared(imported, runs):
    def side(watts, frame_ms, error_ms):
        header = ["Application", "MsBetweenPresents", "GPUPower", "MsAnimationError"]
        noise = np.random.default_rng(watts).lognormal(0, 0.01, (runs, 400, 3))
        cells = (noise * [frame_ms, watts, -error_ms]).astype(str)
        return [imported([header, *(["game.exe", *row] for row in run)]) for run in cells]

    sides = side(200, 10, 1), side(150, 20, 3)
    found = compare(*sides, metrics=["power", "energy", "animation_error"])
    power, energy = (found["power"][f"capture.gpu_{key}"] for key in ("power_w", "energy_per_frame_j"))
    error = found["metrics"]["capture.animation_error.mean"]
    assert (power["delta_w"], energy["delta_j"], error["delta_ms"]) == pytest.approx((-50, 1, 2), rel=0.01)
    assert (power["verdict"], energy["verdict"], error["verdict"]) == ("faster", "slower", "slower")
    page = subject_of(sides, metrics=["power", "energy", "animation_error"]).page
    (bars,) = (section for section in page.answer if section.id == "bars")
    assert [plot.unit for plot in bars.sections] == ["FPS", "ms", "W", "J"]
