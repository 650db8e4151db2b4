"""Each tool's log gives the simulated game's true times."""

import msgspec
import numpy as np
import pytest

from framepath import summarize
from framepath.analysis.capture.series import capture_series_ms, capture_time_s
from framepath.errors import FramepathError, UsageError

from support.captures import HEADERS, edited, renamed, simulate, table, text, with_generated_frames

GAME = simulate()
TRUE_TIME_S = [(frame.present - GAME[0].present) / 1e7 for frame in GAME]


def true_ms(start, end, frames=GAME):
    pairs = ((getattr(frame, start), getattr(frame, end)) for frame in frames)
    return np.array([np.nan if None in pair else (pair[1] - pair[0]) / 1e4 for pair in pairs])


def assert_series(result, name, expected_ms, rows=slice(None)):
    np.testing.assert_allclose(capture_series_ms(result, name)[rows], expected_ms, atol=2e-4)


def figures(result):
    return summarize(result)["capture"]


def codes(result):
    return {warning["code"] for warning in summarize(result)["warnings"]} - {"few_frames"}


@pytest.mark.parametrize("column_set", HEADERS)
def test_every_column_set_gives_the_true_times(imported, column_set):
    result = imported(table(GAME, column_set))
    frame_time_ms, interval_ms = true_ms("previous_present", "present"), true_ms("previous_screen", "screen")
    if column_set == "v2":
        frame_time_ms[0] = interval_ms[0] = np.nan
    assert_series(result, "frame_time", frame_time_ms)
    assert_series(result, "display_interval", interval_ms)
    assert_series(result, "present_to_screen_time", true_ms("present", "screen"))
    assert_series(result, "gpu_busy", [frame.gpu_busy / 1e4 for frame in GAME])
    if column_set == "v1":
        assert_series(result, "input_to_present", true_ms("input", "present"))
        assert figures(result)["input_to_screen_time"]["count"] == 0
    else:
        assert_series(result, "input_to_screen_time", true_ms("input", "screen"))
        assert_series(result, "cpu_busy", true_ms("cpu_start", "present"))
    assert capture_time_s(result) == pytest.approx(TRUE_TIME_S)
    assert figures(result)["not_displayed_share"] == 9 / 60
    assert codes(result) == set()


def test_release_2_0_writes_zero_for_what_is_missing(imported):
    rows = table(GAME, "v2")
    old = edited(rows, FrameTime=None, GPUTime=None, FrameType=None)
    assert figures(imported(text(old).replace("NA", "0.000000"))) == figures(imported(rows))


def seconds(ticks):
    return (int(ticks) - GAME[0].present) / 1e7


CLOCKS = {
    "milliseconds": ("TimeInMs", lambda ticks: f"{seconds(ticks) * 1000:.4f}"),
    "seconds": ("TimeInSeconds", lambda ticks: f"{seconds(ticks):.7f}"),
    "milliseconds called seconds": ("TimeInSeconds", lambda ticks: f"{seconds(ticks) * 1000:.4f}"),
    "seconds called ticks": ("QPCTime", lambda ticks: f"{seconds(ticks) + 500:.7f}"),
    "a 24 MHz counter": ("TimeInQPC", lambda ticks: str(round(int(ticks) * 2.4))),
    "a 3.6 MHz counter": ("TimeInQPC", lambda ticks: str(round(int(ticks) * 0.3579545))),
}
USELESS_CLOCKS = {
    "the capture app's four digits": ("TimeInSeconds", lambda ticks: f"{seconds(ticks) + 99.8:.4g}"),
    "a spreadsheet's exponent": ("TimeInQPC", lambda ticks: f"{int(ticks):.5E}"),
    "dates": ("TimeInSeconds", lambda ticks: f"2025-01-02 10:00:{seconds(ticks):09.6f}"),
    "an unknown unit": ("TimeInQPC", lambda ticks: f"{int(ticks) / 1000:.3f}"),
    "none": ("Other", str),
}


@pytest.mark.parametrize("clock", CLOCKS | USELESS_CLOCKS)
def test_no_figure_depends_on_how_the_clock_is_written(imported, clock):
    name, write = (CLOCKS | USELESS_CLOCKS)[clock]
    rows = renamed(edited(table(GAME), TimeInQPC=write, CPUStartQPC=None), TimeInQPC=name)
    assert summarize(imported(rows)) == summarize(imported(table(GAME)))


@pytest.mark.parametrize("clock", CLOCKS)
def test_absent_rows_keep_their_place_in_time(imported, clock):
    name, write = CLOCKS[clock]
    rows = edited(table(GAME[:20] + GAME[30:]), TimeInQPC=write, CPUStartQPC=None)
    result = imported(renamed(rows, TimeInQPC=name))
    assert capture_time_s(result) == pytest.approx(TRUE_TIME_S[:20] + TRUE_TIME_S[30:], abs=1e-5)
    assert (figures(result)["gaps"], codes(result)) == (1, {"gaps"})


def test_a_log_of_displayed_frames_alone_has_a_gap_at_every_row(imported):
    result = imported(table(GAME[::3]))
    assert capture_time_s(result) == pytest.approx(TRUE_TIME_S[::3])
    assert figures(result)["gaps"] == 19


def test_a_damaged_clock_cell_loses_no_frame(imported):
    rows = table(GAME)
    rows[-1][rows[0].index("TimeInQPC")] = str(2**62)
    assert capture_time_s(imported(rows)) == pytest.approx(TRUE_TIME_S)


def test_v2_has_no_frame_time_across_a_gap(imported):
    frames = GAME[:20] + GAME[30:]
    expected_ms = true_ms("previous_present", "present", frames)
    expected_ms[[0, 20]] = np.nan
    assert_series(imported(table(frames, "v2")), "frame_time", expected_ms)


@pytest.mark.parametrize("column_set", HEADERS)
def test_a_repeated_row_is_not_another_frame_time(imported, column_set):
    once, twice = (figures(imported(table(frames, column_set))) for frames in (GAME, [*GAME, GAME[9]]))
    assert twice["frame_time"] == once["frame_time"] | {"missing": once["frame_time"]["missing"] + 1}
    assert twice["duration_s"] == once["duration_s"]


@pytest.mark.parametrize("column_set", ["v2", "default"])
def test_generated_frames_count_in_display_intervals_alone(imported, column_set):
    rows = table(GAME, column_set)
    plain, result = figures(imported(rows)), imported(with_generated_frames(rows))
    doubled = figures(result)
    for key in "frame_time", "gpu_busy", "cpu_busy", "present_to_screen_time", "not_displayed_share":
        assert doubled[key] == pytest.approx(plain[key])
    assert doubled["displayed_fps"] == pytest.approx(2 * plain["displayed_fps"], rel=0.02)
    assert (doubled["frames"], doubled["generated_frames"], codes(result)) == (60, 51, {"generated_frames"})


def test_a_generated_frame_with_its_own_present_does_not_halve_the_frame_time(imported):
    frames = []
    for frame in GAME:
        middle = (frame.previous_present + frame.present) // 2
        frames += [frame._replace(present=middle), frame._replace(previous_present=middle)]
    rows = table(frames)
    for cells in rows[1::2]:
        cells[rows[0].index("FrameType")] = "Intel XeSS-FG"
    result = imported(rows)
    assert_series(result, "frame_time", true_ms("previous_present", "present"), slice(1, None, 2))
    assert codes(result) == {"generated_frames"}


@pytest.mark.parametrize("change", [None, lambda _: "NA"])
def test_an_untracked_display_is_unknown_and_not_all_dropped(imported, change):
    capture = figures(imported(edited(table(GAME), MsUntilDisplayed=change, MsBetweenDisplayChange=change)))
    assert (capture["not_displayed_share"], capture["displayed_fps"]) == (None, None)
    assert capture["present_to_screen_time"]["count"] == 0


@pytest.mark.parametrize("cell", ["NA", "n/a", "", "0", "-3", "inf", "nan", "1e300"])
def test_a_frame_time_that_cannot_be_one_is_missing(imported, cell):
    rows = table(GAME)
    rows[11][rows[0].index("MsBetweenPresents")] = cell
    result, expected_ms = imported(rows), true_ms("previous_present", "present")
    expected_ms[10] = np.nan
    assert_series(result, "frame_time", expected_ms)
    assert capture_time_s(result) == pytest.approx(TRUE_TIME_S)


def test_ocat_has_the_machine_in_its_first_row_alone(imported):
    rows = table(GAME, "v1")
    rows[0] += ["Motherboard", "OS", "Processor", "Base Driver Version", "GPU #", "GPU"]
    rows[1] += ["Board", "Windows 11", "Some CPU", "24.1", "1", "Some GPU"]
    result = imported(rows)
    assert figures(result) == figures(imported(table(GAME, "v1")))
    system = result.system
    assert (system.os, system.cpu, system.driver, system.gpu) == (
        "Windows 11",
        "Some CPU",
        "24.1",
        "Some GPU",
    )


def test_frameview_does_not_say_which_frames_were_generated(imported):
    header, *rows = table(GAME, "v1")
    extra = [[*cells, "Some GPU", "Some CPU   ", "35.5", "4"] for cells in rows]
    result = imported([[*header, "GPU", "CPU", "MsPCLatency", "Frame Gen Multiplier"], *extra])
    assert (result.system.gpu, result.system.cpu) == ("Some GPU", "Some CPU")
    assert (figures(result)["pc_latency"]["p50_ms"], codes(result)) == (35.5, {"unlabelled_generation"})


def test_a_result_keeps_capframexs_hardware_and_no_path_or_comment(imported, tmp_path):
    preamble = "//Comment=secret's PC\n//Processor=Some CPU\n//OS=C:\\Users\\secret\n//GPU=Some GPU\n"
    result = imported(preamble + text(table(simulate(application=r"C:\Users\secret\game.exe"), "v1")))
    assert (result.system.cpu, result.system.gpu) == ("Some CPU", "Some GPU")
    assert result.capture.application == "game.exe"
    stored = msgspec.json.encode(msgspec.structs.replace(result, blocks=[])).decode()
    assert "secret" not in stored
    assert tmp_path.name not in stored


CROWD = table(
    GAME
    + simulate(20, swap_chain=0xB, seed=1)
    + simulate(40, application="dwm.exe", process_id=7, swap_chain=0xC, seed=2)
)


@pytest.mark.parametrize(
    ("options", "frames", "chosen_by"),
    [
        ({}, 60, "most_frames"),
        ({"process": "GAME"}, 60, "most_frames"),
        ({"process": "Dwm.exe"}, 40, "option"),
        ({"process": 7}, 40, "option"),
        ({"swap_chain": "0x000b"}, 20, "option"),
        ({"process": "4242", "swap_chain": "B"}, 20, "option"),
    ],
)
def test_one_swap_chain_is_chosen_and_the_result_says_why(imported, options, frames, chosen_by):
    result = imported(CROWD, **options)
    capture = figures(result)
    assert (capture["frames"], capture["chosen_by"], capture["other_stream_count"]) == (frames, chosen_by, 2)
    assert codes(result) == ({"several_streams"} if chosen_by == "most_frames" else set())


def test_a_wrong_choice_lists_the_right_ones(imported):
    with pytest.raises(
        FramepathError, match=r"no frames of process dwm with swap chain 0xB.*dwm.exe \(PID 7"
    ):
        imported(CROWD, process="dwm", swap_chain="b")


def test_a_process_is_one_stream_before_and_after_its_name_is_known(imported):
    frames = [frame._replace(application="<unknown>") for frame in GAME[:5]] + GAME[5:]
    assert figures(imported(table(frames))) == figures(imported(table(GAME)))


def test_trimming_keeps_the_frames_between_the_two_times(imported):
    result = imported(table(GAME), from_s=0.1, to_s=0.4)
    inside = [0.1 <= time_s <= 0.4 for time_s in TRUE_TIME_S]
    assert_series(result, "frame_time", true_ms("previous_present", "present")[inside])
    capture = figures(result)
    assert (capture["from_s"], capture["to_s"], capture["trimmed_rows"]) == (0.1, 0.4, inside.count(False))
    with pytest.raises(FramepathError, match=f"run from 0 to {TRUE_TIME_S[-1]:.3f} s"):
        imported(table(GAME), from_s=5)


@pytest.mark.parametrize(
    "options",
    [{"from_s": -1}, {"to_s": float("nan")}, {"to_s": 0}, {"from_s": 2, "to_s": 1}, {"swap_chain": "main"}],
)
def test_a_senseless_option_is_refused_before_the_file_is_read(imported, options):
    with pytest.raises(UsageError, match=r"^--"):
        imported(b"", **options)
