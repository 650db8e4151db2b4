"""A folder that 1.0.0 measured can be added to after an upgrade."""

import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

import framepath as package
from framepath.results.file import checksum

from support.command import framepath
from support.measuring import baseline

pytestmark = pytest.mark.measures

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1.framepath"


def records(db):
    return {name: msgspec.json.decode(json) for name, json, _ in db.execute("SELECT * FROM records")}


def known_to(released, record):
    if not isinstance(released, dict) or not released:
        return record
    return {key: known_to(released[key], value) for key, value in record.items() if key in released}


def as_released(path):
    """Leaves only the records, fields and columns that the released file has."""
    with closing(sqlite3.connect(f"{RELEASED.as_uri()}?mode=ro", uri=True)) as old:
        old_records, old_series = records(old), {name for (name,) in old.execute("SELECT name FROM series")}
    with closing(sqlite3.connect(path)) as db, db:
        new = records(db)
        db.execute("DELETE FROM records")
        for name in new.keys() & old_records.keys():
            json = msgspec.json.encode(known_to(old_records[name], new[name]))
            db.execute("INSERT INTO records VALUES (?, ?, ?)", (name, json, checksum(name, json)))
        newer = [row for row in db.execute("SELECT name FROM series") if row[0] not in old_series]
        db.executemany("DELETE FROM series WHERE name = ?", newer)


def test_append_adds_to_a_folder_that_lacks_the_newer_facts(tmp_path):
    framepath("run", "--runs", 1, "-o", tmp_path, *baseline(1, 10), "--headless")
    as_released(tmp_path / "run-001.framepath")
    framepath("run", "--append", "-o", tmp_path)
    old, new = map(package.load, sorted(tmp_path.glob("*.framepath")))
    assert old.system != new.system
    assert package.summarize(tmp_path)["runs"] == 2
