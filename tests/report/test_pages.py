"""The docs on results and reports keep up with the code."""

from pathlib import Path

from framepath.reports.export.table import build_table
from framepath.reports.export.trace import SPANS
from framepath.results.stages import STAGES

from support.synthetic import make_result


def page(name):
    return (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")


def test_every_stage_is_described_with_its_marks():
    lines = page("results.md").splitlines()
    for stage in STAGES.values():
        (line,) = (line for line in lines if line.lstrip("| ").startswith(f"`{stage.name}` "))
        if stage.start and stage.end != "first_display":
            assert f"{stage.start} → {stage.end}" in line


def test_every_exported_column_and_slice_is_named():
    names = [*build_table(make_result(blocks=0)).column_names, *(span.name for span in SPANS)]
    assert [name for name in names if f"`{name}`" not in page("reports.md")] == []
