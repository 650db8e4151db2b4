"""The manual names every stored column and key, each in the row of a table where a reader would look."""

import re
from pathlib import Path

from framepath import compare, experiment, summarize
from framepath.results.capture import CAPTURE_SERIES
from framepath.results.file import APPLICATION_ID, SCHEMA
from framepath.results.marks import LATENCY_TABLES, PERFORMANCE_TABLES

from support.synthetic import make_result

DOCS = Path(__file__).parents[2] / "docs"


def names(text):
    return set(re.findall(r"`(\w+)`", text))


def section(page, heading):
    """Up to the next heading of any level."""
    text = (DOCS / page).read_text(encoding="utf-8")
    (body,) = re.findall(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", text, re.MULTILINE | re.DOTALL)
    return body


def rows(page, heading, column=0):
    """For each name in one column of the section's first table, the names in the cells to its right."""
    table = re.search(r"(^\|.*\n)+", section(page, heading), re.MULTILINE)[0]
    lines = [line.split("|")[1:] for line in table.splitlines()]
    return {name: names("".join(cells[column + 1 :])) for cells in lines for name in names(cells[column])}


def unlisted(keys, listed):
    assert keys
    return set(keys) - set(listed)


def test_the_file():
    tables = rows("format.md", "Series", column=1)
    for table, columns in (LATENCY_TABLES | PERFORMANCE_TABLES).items():
        assert unlisted(columns, tables[table]) == set(), table
    assert unlisted(CAPTURE_SERIES, names(section("json.md", "A capture"))) == set()
    assert all(fact in section("format.md", "The file") for fact in (*SCHEMA, f"0x{APPLICATION_ID:X}"))


def test_the_summary():
    summary, table = summarize(make_result()), rows("json.md", "`show --json`")
    assert set(summary) == set(table)
    for key in "calibration", "clock", "performance", "score":
        assert unlisted(summary[key], table[key]) == set(), key
    assert unlisted(summary["blocks"][0], table["blocks"]) == set()
    assert unlisted(summary["performance"]["gpu"], names(section("json.md", "A distribution"))) == set()
    tails = rows("json.md", "Tails")
    assert unlisted(summary["tails"]["loaded"], {*tails, *tails["count"]}) == set()


def test_the_spread():
    spread, table = summarize([make_result()]), rows("json.md", "A folder of repeats")
    assert set(spread) == set(table)
    assert unlisted(spread["figures"]["performance.gpu.p50"], table["figures"]) == set()


def test_the_comparison():
    comparison, table = compare(make_result(), make_result(seed=1)), rows("json.md", "`compare --json`")
    assert set(comparison) == set(table)
    for key in "a", "gate":
        assert unlisted(comparison[key], table[key]) == set(), key
    assert unlisted(comparison["attribution"]["loaded"][0], table["attribution"]) == set()
    assert unlisted(comparison["metrics"]["performance.gpu.p50"], table["metrics"]) == set()


def test_the_experiment(machine):
    assert set(experiment(sides=["a", "b"], rounds=2)) == set(rows("json.md", "`experiment --json`"))
