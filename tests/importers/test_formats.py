"""What else each maker's program can write, and the logs that say they can't be trusted."""

import json
import re
from itertools import pairwise

import numpy as np
import pytest

from framepath.analysis.capture.summary import describe_capture
from framepath.errors import FramepathError
from framepath.importers import capframex_json
from framepath.session.importing import import_capture, read_captures

from support.captures import LOGS, edited, mangohud_log, simulate, table, text, with_generated_frames

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TIMES_MS = np.random.default_rng(0).uniform(9, 11, 1200).round(3)
FPS = 1000 / TIMES_MS.mean()
GAME = simulate()


def figures(result):
    return describe_capture(result).capture


def codes(result):
    return {warning.code for warning in describe_capture(result).warnings} - {"few_frames"}


@pytest.mark.parametrize("interval_ms", [1, 10, 16, 100, 500])
def test_a_sampled_mangohud_log_gives_an_estimate_and_no_more(imported, interval_ms):
    result = imported(mangohud_log(np.append(TIMES_MS, TIMES_MS[:600] * 2), interval_ms=interval_ms))
    capture = figures(result)
    assert capture.average_fps == pytest.approx(0.75 * FPS, rel=0.04)
    assert (capture.frames, capture.one_percent_low_fps, capture.stutters) == (None, None, None)
    assert "sample" in capture.missing["one_percent_low_fps"]
    assert codes(result) == {"sampled_log"}


def test_samples_of_uneven_frames_give_no_rate(imported):
    capture = figures(imported(mangohud_log(np.tile([0.12, 1.7], 600) * TIMES_MS, interval_ms=100)))
    assert (capture.average_fps, "uneven" in capture.missing["average_fps"]) == (None, True)


@pytest.mark.parametrize("header", [["fps,cpu_load,gpu_load,elapsed"], []])
def test_mangohud_before_0_6_has_only_rates_and_microseconds(imported, header):
    rows = [f"{60 + 30 * (n >= 50)},20,97,{n * 100_000}" for n in range(100)]
    result = imported(
        "\n".join(["os,cpu,gpu,ram,kernel,driver", "Linux,CPU,GPU,16000000,5.4,", *header, *rows, ""])
    )
    assert (figures(result).average_fps, figures(result).duration_s) == pytest.approx((75, 9.9), rel=0.005)
    assert (result.system.gpu, codes(result)) == ("GPU", {"sampled_log"})


def test_mangohuds_facts_may_hold_commas_and_its_zeros_are_unread_sensors(tmp_path):
    path = tmp_path / "My_Game_2025-01-02_10-11-12.csv"
    path.write_text(text(mangohud_log(TIMES_MS, gpu="llvmpipe (LLVM 15.0.6, 256 bits)")))
    result = import_capture(path)
    system, sensors = result.system, result.capture.sensors
    assert (system.gpu, system.kernel, system.governor) == (
        "llvmpipe (LLVM 15.0.6, 256 bits)",
        "6.12.0",
        "performance",
    )
    assert (result.capture.application, sensors.gpu_power_w, sensors.cpu_temperature_c) == (
        "My_Game",
        190,
        None,
    )


def test_mangohud_rows_written_late_are_no_fault_and_absent_ones_are(imported):
    rows = mangohud_log(TIMES_MS)
    for row in rows[10::50]:
        row[-1] = str(int(row[-1]) + 8_000_000)
    assert (figures(imported(rows)).average_fps, codes(imported(rows))) == (pytest.approx(FPS), set())
    assert figures(imported(rows[:100] + rows[130:])).gaps == 1


def test_mangohuds_first_frame_may_span_the_time_that_it_was_hidden(imported):
    rows = mangohud_log(TIMES_MS)
    rows[3][:2] = "0.02", "50000"
    assert figures(imported(rows)).average_fps == pytest.approx(FPS, rel=1e-3)


def test_two_windows_in_one_mangohud_log_are_refused(imported):
    with pytest.raises(FramepathError, match="two windows"):
        imported(mangohud_log(TIMES_MS) + mangohud_log(TIMES_MS[::-1])[3:])


SAVED = {
    "UTF-16": lambda rows: text(rows, line_end="\r\n").encode("utf-16"),
    "decimal commas": lambda rows: re.sub(r"(\d)\.(\d)", r"\1,\2", text(rows, ";")),
    "sorted": lambda rows: rows[:3] + sorted(rows[3:]),
    "cut in its last row": lambda rows: text(rows) + "100.1,9.9",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_mangohud_log_as_it_gets_saved(imported, form):
    rows = mangohud_log(TIMES_MS)
    assert figures(imported(SAVED[form](rows))).series == figures(imported(rows)).series


def record(**arrays):
    """CapFrameX's JSON of the simulated game, with these arrays instead."""
    header, *rows = table(GAME, "v1")
    cells = dict(zip(header, zip(*rows, strict=True), strict=True))
    names = "TimeInSeconds", "msBetweenPresents", "msUntilDisplayed", "msBetweenDisplayChange"
    data = {name[0].upper() + name[1:]: list(map(float, cells[name])) for name in names}
    return {
        "Info": {"ProcessName": "game.exe"},
        "Runs": [{"CaptureData": data | {"Dropped": [False] * 60} | arrays}],
    }


def test_capframexs_arrays_give_what_the_csv_does(imported):
    ours, csv = figures(imported(json.dumps(record()))), figures(imported(table(GAME, "v1")))
    for name in "frame_time", "display_interval", "present_to_screen_time":
        assert ours.series[name] == csv.series[name]
    assert (ours.not_displayed_share, ours.gaps) == (9 / 60, 0)


@pytest.mark.parametrize("nothing", [None, [], [0] * 60, ["NaN"] * 60])
def test_an_array_of_nothing_is_missing(imported, nothing):
    names = "MsUntilDisplayed", "MsBetweenDisplayChange", "PcLatency", "TimeInSeconds", "PresentMode"
    result = imported(json.dumps(record(**dict.fromkeys(names, nothing))))
    capture = figures(result)
    assert (capture.displayed_fps, capture.not_displayed_share, capture.present_mode) == (None, None, None)
    assert (capture.frames, capture.series["pc_latency"].count, codes(result)) == (60, 0, set())


def test_capframex_may_hold_v2_columns_under_the_old_names(imported):
    header, *rows = table(GAME, "v2")
    cells = {
        name: [float(row[n].replace("NA", "0")) for row in rows] for n, name in enumerate(header) if n > 5
    }
    names = {"MsBetweenPresents": "FrameTime", "MsUntilDisplayed": "DisplayLatency", "CpuActive": "CPUBusy"}
    arrays = {old: cells[new] for old, new in (names | {"MsBetweenDisplayChange": "DisplayedTime"}).items()}
    ours = figures(imported(json.dumps(record(**arrays, TimeInSeconds=None))))
    assert (
        ours.series["present_to_screen_time"]
        == figures(imported([header, *rows])).series["present_to_screen_time"]
    )


def test_capframexs_sensors_are_kept(imported):
    log = record()
    log["Runs"][0]["SensorData2"] = {
        "MeasureTime": {"Name": "MeasureTime", "Type": "Time", "Values": [20, 20.3, 20.6]},
        "/gpu/power/1": {"Name": "GPU Power Limit", "Type": "Factor", "Values": [1, 1, 1]},
        "/gpu/power/0": {"Name": "GPU Power", "Type": "Power", "Values": [0, 200, 200]},
    }
    assert imported(json.dumps(log)).capture.sensors.gpu_power_w == 200


def test_a_bad_run_does_not_lose_the_others(tmp_path):
    log = record()
    log["Runs"] += record(PcLatency=[30.0])["Runs"]
    (tmp_path / "game.json").write_text(json.dumps(log))
    (kept,), (skipped,), *_ = read_captures(tmp_path / "game.json")
    assert kept.result.capture.run == 1
    assert "run 2, has 60 frame times but 1 of PcLatency" in skipped.error.message


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ('{"Other": ' + "[" * 100_000, "nested too deeply"),
        ('{"Runs": [{"CaptureData": {"MsBetweenPresents": [1, 2', "cut short"),
        ('{"Runs": [' + ",".join(["{}"] * 1001) + "]}", "1,001 runs"),
        ("[1, 2]", "not a CapFrameX record"),
    ],
    ids=range(4),
)
def test_json_is_bounded_and_its_faults_are_named(imported, log, cause):
    with pytest.raises(FramepathError, match=cause):
        imported(log)


def test_json_past_the_limit_is_refused(imported, monkeypatch):
    monkeypatch.setattr(capframex_json, "MAX_BYTES", 100)
    with pytest.raises(FramepathError, match="the limit for a JSON log"):
        imported(json.dumps(record()))


def test_the_linux_layers_copy_of_the_frame_time_is_no_latency(imported):
    capture = figures(
        imported("MsBetweenPresents,MsUntilRenderComplete,MsUntilDisplayed\n" + "16.6,0.1,16.6\n" * 9)
    )
    assert (capture.series["present_to_screen_time"].count, capture.not_displayed_share) == (0, None)


def test_linux_present_timing_gives_a_displayed_rate_and_no_drops(imported):
    rows = "8.00,0.00,0.00,0.00\n8.00,5.00,12.00,16.00\n" * 9
    capture = figures(
        imported("MsBetweenPresents,MsUntilRenderComplete,MsUntilDisplayed,MsActualPresent\n" + rows)
    )
    assert (capture.average_fps, capture.displayed_fps, capture.not_displayed_share) == (125, 62.5, None)


@pytest.mark.parametrize("facts", [{"frameCount": 2000}, {"duration_seconds": 60}])
def test_a_linux_log_shorter_than_its_facts_say(imported, tmp_path, facts):
    (tmp_path / "game.json").write_text(json.dumps(facts))
    assert codes(imported((LOGS / "capframex-linux.csv").read_text())) == {"incomplete_log"}


def test_presentmons_own_count_of_losses_is_a_warning(imported):
    header, *rows = table(GAME, "v1")
    header = [*header, "EtwEventsLost", "EtwBuffersLost"]
    counted = imported([header, *([*row, str(7 * (n > 30)), "0"] for n, row in enumerate(rows))])
    printed = imported(text(table(GAME)) + "Stopped recording.\nwarning: 7 ETW events were lost.\n")
    for result in counted, printed:
        assert (result.capture.lost_events, codes(result)) == (7, {"lost_events"})
    # The v1 set has those headers with no values.
    assert codes(imported([header, *rows])) == set()


@pytest.mark.parametrize("column_set", ["v2", "default"])
@pytest.mark.parametrize("frame_type", [None, lambda _: "Application"])
def test_an_extra_display_is_known_without_its_label(imported, column_set, frame_type):
    rows = with_generated_frames(table(GAME, column_set))
    assert figures(imported(edited(rows, FrameType=frame_type))) == figures(imported(rows))


@pytest.mark.parametrize("column_set", ["v1", "v2"])
def test_an_early_screen_time_is_mended_in_the_other_column_sets(imported, column_set):
    steady = [
        f._replace(
            previous_screen=f.present + 200_000 - (f.present - f.previous_present), screen=f.present + 200_000
        )
        for f in GAME
    ]
    frames = [one._replace(next_screen=after.screen) for one, after in pairwise(steady)]
    early = frames[21].present + 10_000
    frames[21] = frames[21]._replace(screen=early, previous_screen=None)
    frames[22] = frames[22]._replace(previous_screen=early)
    if column_set == "v2":
        frames[20] = frames[20]._replace(screen=None)
    capture = figures(imported(table(frames, column_set)))
    assert (capture.early_screen_times, capture.not_displayed_share) == (1, 1 / 59)
    assert capture.displayed_fps == pytest.approx(57e7 / (frames[-1].screen - frames[0].screen))


def test_one_damaged_clock_cell_overrules_no_frame(imported):
    rows = table(GAME)
    column = rows[0].index("TimeInQPC")
    rows[20][column] = str(int(rows[20][column]) + 50_000)
    assert figures(imported(rows)) == figures(imported(table(GAME)))


def test_a_stray_window_does_not_displace_the_desktop(imported):
    desktop = simulate(application="dwm.exe", process_id=7)
    result = imported(table(desktop + simulate(5, application="clock.exe", seed=1)))
    assert (result.capture.application, codes(result)) == ("dwm.exe", {"several_streams"})


def test_a_change_of_present_mode_is_a_warning(imported):
    rows = table(GAME)
    for row in rows[1:20]:
        row[4] = "Composed: Flip"
    assert codes(imported(rows)) == {"present_mode_changed"}
