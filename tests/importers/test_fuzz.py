"""Whatever a file holds, the reader gives a sound result or a message."""

import json
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framepath import summarize
from framepath.analysis.capture.series import capture_time_s
from framepath.errors import FramepathError
from framepath.presentmon.presents import presents_in_ticks
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import whole_page
from framepath.results.reader import load
from framepath.results.writer import save

from support.captures import (
    FREQUENCY_HZ,
    HEADERS,
    LOGS,
    mangohud_log,
    simulate,
    table,
    text,
    with_generated_frames,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FRAMES = simulate(12) + simulate(3, process_id=7, seed=1)
TABLES = [table(FRAMES, column_set) for column_set in HEADERS] + [with_generated_frames(table(FRAMES))]
LINUX = [line.split(",") for line in (LOGS / "capframex-linux.csv").read_text().splitlines()[:15]]
OTHER_TABLES = [mangohud_log([9, 11] * 6), mangohud_log([9, 10, 11] * 40, interval_ms=100, unit=1000), LINUX]
RECORD = json.loads((LOGS / "capframex-two-runs.json").read_text())
ARRAYS = {name: values[:12] for name, values in RECORD["Runs"][0]["CaptureData"].items()}
AWKWARD = [
    "",
    "NA",
    "0",
    "-1",
    "1e308",
    "-1e308",
    "1e-320",
    "inf",
    "nan",
    '"',
    "1,5",
    "1.2.3",
    "\0",
    "AMD AFMF",
]
cells = st.sampled_from([*AWKWARD, str(2**63 - 1), str(-(2**63)), str(2**64)]) | st.text(max_size=5)
places = st.integers(0, 10_000)


@st.composite
def rewritten_cells(draw, tables):
    rows = [list(row) for row in draw(st.sampled_from(tables))]
    for row, column, cell, to_the_end in draw(
        st.lists(st.tuples(places, places, cells, st.booleans()), max_size=4)
    ):
        first = row % len(rows)
        for changed in rows[first : None if to_the_end else first + 1]:
            changed[column % len(changed)] = cell
    return text(rows, draw(st.sampled_from(",;\t"))).encode()


@st.composite
def damaged_bytes(draw, texts):
    log = bytearray(draw(st.sampled_from(texts)).encode(draw(st.sampled_from(["utf-8", "utf-16"]))))
    for place, length, new in draw(
        st.lists(st.tuples(places, st.integers(0, 300), st.binary(max_size=4)), max_size=3)
    ):
        start = place % (len(log) + 1)
        log[start : start + length] = new
    return bytes(log)


values = st.sampled_from([None, 0, -1, 1e308, -1e308, 1e-320, 2**64, "NaN", "Infinity", "x", True, [], {}])


@st.composite
def rewritten_record(draw):
    sensor = {"Name": "GPU Core", "Type": "Clock", "Values": [0, 0.1]}
    arrays, sensors = deepcopy(ARRAYS), {"MeasureTime": deepcopy(sensor), "clock": sensor}
    run = {"CaptureData": arrays, "SensorData2": sensors, "SensorData": {"MeasureTime": [0], "GpuPower": [9]}}
    record = {"Info": dict(RECORD["Info"]), "Runs": [run]}
    parts = [
        record,
        record["Info"],
        run,
        arrays,
        *arrays.values(),
        sensor,
        *(one["Values"] for one in sensors.values()),
    ]
    for part, place, value in draw(
        st.lists(st.tuples(st.sampled_from(range(len(parts))), places, values), max_size=4)
    ):
        keys = list(parts[part]) if isinstance(parts[part], dict) else range(len(parts[part]))
        parts[part][keys[place % len(keys)]] = value
    return json.dumps(record).encode()


logs = rewritten_cells(TABLES) | damaged_bytes(list(map(text, TABLES))) | st.binary(max_size=100)
LOGS_BY_FORMAT = {
    "PresentMon": logs,
    "other CSV": rewritten_cells(OTHER_TABLES) | damaged_bytes(list(map(text, OTHER_TABLES))),
    "JSON": rewritten_record() | damaged_bytes([json.dumps({"Runs": [{"CaptureData": ARRAYS}]})]),
}


@pytest.mark.parametrize("log_format", LOGS_BY_FORMAT)
@given(st.data())
def test_an_import_is_sound_or_refused(imported, tmp_path, log_format, data):
    try:
        result = imported(data.draw(LOGS_BY_FORMAT[log_format]))
    except FramepathError as error:
        assert "game.csv" in str(error)
        return
    save(result, tmp_path / "game.framepath", force=True)
    summary = summarize(load(tmp_path / "game.framepath"))
    assert json.loads(json.dumps(summary, allow_nan=False)) == summarize(result)
    time_s = capture_time_s(result).tolist()
    assert time_s == sorted(time_s)
    assert time_s[0] == 0
    assert summary["capture"]["frames"] is None or summary["capture"]["frame_time"]["min_ms"] > 0
    assert "\0" not in whole_page(subject_of([result]).page).plain


@given(logs)
def test_live_output_is_whole_rows_or_refused(log):
    with suppress(FramepathError):
        assert len({len(column) for column in presents_in_ticks(log, FREQUENCY_HZ)}) == 1
