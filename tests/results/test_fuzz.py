"""Whatever a file holds, it is refused with a sentence, or it is summarised and compared as valid JSON."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from framepath import compare, summarize
from framepath.errors import FramepathError
from framepath.results.file import checksum
from framepath.results.reader import load
from framepath.results.records import Result
from framepath.results.writer import save

from support.captures import make_capture
from support.synthetic import make_result

# numpy's warnings would reach the user's terminal.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ORIGINALS = {
    "benchmark": make_result(blocks=2, signals=260, screen=True),
    "capture": make_capture(frames=600),
}
EDGES = [0, 1, -1, 2**63 - 1, -(2**63), 1 - 2**63, 2**62, -(2**62), 10**12]
INT64 = st.sampled_from(EDGES) | st.integers(-(2**63), 2**63 - 1)
JSON_VALUES = st.one_of(
    st.sampled_from([None, True, [], {}, 1e308, -1e308, 5e-324, 10**400, 0, 1, 64]),
    st.sampled_from(["capture", "performance", "loaded", "none", "too_slow", "unstable", "fifo", "ok"]),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(max_size=5),
)


@dataclass
class Sample:
    original: Result = field(repr=False)
    path: Path
    content: bytes = field(repr=False)


@pytest.fixture(scope="module", params=ORIGINALS)
def sample(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "result.framepath"
    save(ORIGINALS[request.param], path)
    return Sample(ORIGINALS[request.param], path, path.read_bytes())


def analyse(path, original):
    try:
        result = load(path)
        json.dumps(summarize(result), allow_nan=False)
        json.dumps(compare(original, result), allow_nan=False)
        json.dumps(summarize([original, result]), allow_nan=False)
    except FramepathError as error:
        assert str(error).endswith(".")


def forge(sample, table, data, change):
    """Changes some rows and mends their checksums, as only someone who meant to could."""
    path, content = sample.path, sample.content
    path.write_bytes(content)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        rows = {name: value for name, value, _ in db.execute(f"SELECT * FROM {table}")}
        for name in data.draw(
            st.lists(st.sampled_from(sorted(rows, key=len)), min_size=1, max_size=4, unique=True)
        ):
            rows[name] = value = change(rows[name])
            db.execute(f"DELETE FROM {table} WHERE name = ?", (name,))
            db.execute(f"INSERT INTO {table} VALUES (?, ?, ?)", (name, value, checksum(name, value)))


@given(data=st.data())
def test_damaged_bytes_never_change_a_figure(sample, data):
    original, path, content = sample.original, sample.path, sample.content
    damaged = bytearray(content)
    places = st.integers(0, 120) | st.integers(3800, 4200) | st.integers(0, len(content) - 1)
    for place, byte in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), min_size=1, max_size=4)):
        damaged[place] = byte
    path.write_bytes(damaged)
    try:
        result = load(path)
    except FramepathError as error:
        assert str(path) in str(error)
    else:
        assert summarize(result) == summarize(original)


@settings(max_examples=30)
@given(data=st.data())
def test_forged_marks(sample, data):
    def change(content):
        values = np.frombuffer(content, "<i8").copy()
        rows = slice(data.draw(st.sampled_from([0, 1, -1])), None, data.draw(st.sampled_from([1, 2, 10**6])))
        how = data.draw(st.sampled_from(["set", "set", "add", "reverse", "cut"]))
        values[rows] = {"reverse": values[rows][::-1], "add": values[rows] + data.draw(INT64)}.get(
            how, data.draw(INT64)
        )
        return values.tobytes()[: -3 if how == "cut" else None]

    forge(sample, "series", data, change)
    analyse(sample.path, sample.original)


@settings(max_examples=40)
@given(data=st.data())
def test_forged_records(sample, data):
    def change_within(value):
        if not isinstance(value, dict | list) or not value:
            return data.draw(JSON_VALUES)
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value[key] = change_within(value[key])
        return value

    forge(sample, "records", data, lambda content: json.dumps(change_within(json.loads(content))).encode())
    analyse(sample.path, sample.original)
