"""`record --trace` on Windows: the stand-in for PresentMon, and a made-up trace in place of the tracer's."""

import ctypes
import os
from itertools import accumulate, pairwise

import pytest

from framepath.analysis.capture.summary import describe_capture
from framepath.results.reader import load
from framepath.session.recording import RecordOptions, causes, record
from framepath.tracing.client import Outcome, TracerClient
from framepath.tracing.link import TracerLink
from framepath.tracing.tracer import windows

from support import traces
from support.captures import FREQUENCY_HZ, Frame, table, text
from support.game_traces import MS, START_NS, STUTTER_MS, game_script

pytestmark = pytest.mark.windows

PLANTED = {**dict.fromkeys(range(30, 330, 50), "program"), 355: "worker", 380: "disk"}
PRESENTS_NS = list(
    accumulate((MS * (STUTTER_MS + 5 if row in PLANTED else 10) for row in range(1, 400)), initial=START_NS)
)


class MadeUpTracer(TracerClient):
    def __init__(self, script):
        super().__init__(TracerLink())
        self.etl = script.etl()

    def ask(self, kind, *request):
        return (Outcome(process=1), ()) if kind is Outcome else (kind(), [self.etl])


def recorded(stand_in, path):
    ticks = [time_ns * FREQUENCY_HZ // 10**9 for time_ns in (START_NS - 10 * MS, *PRESENTS_NS)]
    game, unseen = ("game.exe", os.getpid(), 0x10), (None, None, None, 30_000, None)
    frames = [Frame(*game, last, last + 1000, at, at + 1000, *unseen) for last, at in pairwise(ticks)]
    presentmon = stand_in("success", text(table(frames), line_end="\r\n").encode())
    options = {"length_s": 1, "delay_s": 0, "silent": True, "trace": True}
    record(path, RecordOptions(process=str(os.getpid()), presentmon=presentmon.program, **options))
    return describe_capture(load(path))


def test_stutters_get_their_causes(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(traces, "GAME", os.getpid())
    monkeypatch.setattr(causes, "open_tracer", lambda _: MadeUpTracer(game_script(PRESENTS_NS, PLANTED)))
    culprits = recorded(stand_in, tmp_path / "game.framepath").causes.capture.culprits
    assert {(one.name, one.frames) for one in culprits} == {
        ("indexer", 6),
        ("ShaderCompiler", 1),
        ("disk", 1),
    }
    assert (culprits[0].each_ms, culprits[0].period_ms) == pytest.approx((STUTTER_MS, 585), rel=0.01)


def test_a_trace_on_another_clock_costs_the_causes_and_not_the_recording(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(traces, "GAME", os.getpid())
    script = game_script([time_ns + 3 * MS for time_ns in PRESENTS_NS], PLANTED)
    monkeypatch.setattr(causes, "open_tracer", lambda _: MadeUpTracer(script))
    summary = recorded(stand_in, tmp_path / "game.framepath")
    assert (summary.capture.stutters.count, summary.causes.status) == (8, "unavailable")
    assert "don't fit the trace" in summary.causes.reason


def test_a_running_session_is_read_by_moving_it_to_another_file(tmp_path, monkeypatch):
    calls = []

    class Advapi32:
        def ControlTraceW(self, _handle, _name, reference, code):
            properties = ctypes.cast(reference, ctypes.POINTER(windows.Properties)).contents
            calls.append((code, properties.EnableFlags, properties.LogFileName))
            properties.EventsLost = 7
            return 0

    monkeypatch.setattr(windows, "advapi32", Advapi32())
    session = windows.EtwSession("unused")
    session.log, session.running = tmp_path / "kernel.etl", True
    for content, lost in (b"first", 7), (b"second", 0):
        session.log.write_bytes(content)
        head, parts = session.read()
        assert (head["lost_events"], b"".join(parts)) == (lost, content)
        assert calls[-1] == (windows.EVENT_TRACE_CONTROL_UPDATE, 0x877, str(session.log))
    assert not list(tmp_path.iterdir())
