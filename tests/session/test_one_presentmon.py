"""Only the holder of the claim touches PresentMon's session. None of this needs Windows."""

from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from framepath.errors import FramepathError
from framepath.presentmon import program
from framepath.session import recording


def test_a_recording_holds_the_claim_and_a_second_is_refused(monkeypatch):
    def begin():
        with recording.drawing(None, recording.RecordOptions(command=["game"]), print):
            pass

    monkeypatch.setattr(recording, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(recording, "_open_logger", lambda *_: begin())
    with pytest.raises(FramepathError, match="Another framepath"):
        begin()
    with closing(program.claim_session()) as claim:
        assert claim.held


def test_clearing_up_after_a_worker_ends_no_session_that_another_holds(monkeypatch):
    asked = []
    monkeypatch.setattr(program, "CLAIM_POLLS", 2)
    monkeypatch.setattr(program, "capture_processes", lambda _: [])
    monkeypatch.setattr(program, "_ask", lambda _, option, *__, **___: asked.append(option))
    with closing(program.claim_session()):
        program.end_capture(Path("PresentMon.exe"), 1)
    assert asked == []
    program.end_capture(Path("PresentMon.exe"), 1)
    assert asked == ["--terminate_existing_session"]
