"""PresentMon tells of lost events only as it ends, so a run that stops early has no ScreenTime from it."""

import pytest
from msgspec.structs import replace

import framepath as package
from framepath.results.writer import ResultWriter
from framepath.session.keeping import commit

from support.synthetic import make_result


@pytest.mark.parametrize(("source", "status"), [("presentmon", "unavailable"), ("wayland", "ok")])
def test_it_counts_only_once_the_run_is_complete(tmp_path, source, status):
    result, writer = make_result(), ResultWriter(tmp_path / "a.framepath")
    result.presentation = replace(result.presentation, status="ok", source=source, reason=None)
    commit(writer, replace(result, complete=False))
    stored = package.summarize(writer.path)["presentation"]
    assert (stored["status"], "lost events" in (stored["reason"] or "")) == (status, status != "ok")
    commit(writer, replace(result, complete=True))
    assert package.load(writer.path).presentation == result.presentation
