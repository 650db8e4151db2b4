"""The manual names every stored column, key and warning."""

import re
from pathlib import Path

from framepath import summarize
from framepath.analysis.comparison import compare
from framepath.analysis.run import warnings
from framepath.results.capture import CAPTURE_SERIES
from framepath.results.file import APPLICATION_ID, SCHEMA
from framepath.results.marks import LATENCY_TABLES, PERFORMANCE_TABLES

from support.synthetic import make_result

DOCS = Path(__file__).parents[2] / "docs"


def absent(*groups):
    manual = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    named = set(re.findall(r"`(\w+)`", manual))
    return {name for group in groups for name in group} - named


def test_the_file():
    tables = LATENCY_TABLES | PERFORMANCE_TABLES
    assert absent(tables, *tables.values(), CAPTURE_SERIES) == set()
    text = (DOCS / "format.md").read_text(encoding="utf-8")
    assert all(fact in text for fact in (*SCHEMA, f"0x{APPLICATION_ID:X}"))


def test_the_summary_and_the_spread():
    summary, spread = summarize(make_result()), summarize([make_result()])
    parts = [summary[key] for key in ("calibration", "clock", "performance", "score")]
    parts += [summary["tails"]["loaded"], summary["blocks"][0], summary["performance"]["gpu"]]
    assert absent(summary, *parts, spread, spread["figures"]["performance.gpu.p50"]) == set()


def test_the_warnings():
    codes = re.findall(r'ResultWarning\(\s*"(\w+)"', Path(warnings.__file__).read_text(encoding="utf-8"))
    assert codes
    assert absent(codes) == set()


def test_the_comparison():
    comparison = compare(make_result(), make_result(seed=1))
    parts = [comparison["a"], comparison["gate"], comparison["attribution"]["loaded"][0]]
    assert absent(comparison, *parts, comparison["metrics"]["performance.gpu.p50"]) == set()
