"""A game's stutters, through made-up traces of both systems."""

from io import BytesIO

import numpy as np
import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

import framepath
from framepath.analysis.capture.summary import describe_capture
from framepath.reports.pages.capture import capture_page
from framepath.reports.pages.stutters import cause_facts
from framepath.results.reader import load
from framepath.results.trimming import trimmed
from framepath.results.writer import save
from framepath.tracing.activity import Cpu, Interrupts, Switches, ThreadEvents
from framepath.tracing.game import spool
from framepath.tracing.game.presenter import LoggedFrames, find_presenter
from framepath.tracing.tracer.protocol import TraceError

from support import command
from support.game_traces import MS, STUTTER_MS, traced_capture

both_systems = pytest.mark.parametrize("source", ["tracefs", "etw"])
EVERY_50 = range(30, 400, 50)


def said(result):
    return " ".join(fact.text for fact in cause_facts(describe_capture(result)))


@both_systems
def test_a_program_is_charged_what_it_took_and_nobody_else_is_kept(source, tmp_path):
    save(traced_capture(dict.fromkeys(EVERY_50, "program"), source), path := tmp_path / "game.framepath")
    causes = framepath.summarize(path)["causes"]
    (culprit,) = causes["capture"]["culprits"]
    assert (causes["status"], culprit["kind"], culprit["name"], culprit["frames"]) == (
        "ok",
        "process",
        "indexer",
        8,
    )
    assert culprit["each_ms"] == pytest.approx(STUTTER_MS, rel=0.01)
    assert culprit["period_ms"] == pytest.approx(585, rel=0.01)
    assert causes["capture"]["unexplained_ms"] < 1
    assert said(load(path)).startswith("indexer caused 8 of 8 stutters, 90.0 ms each, every 58")
    assert not any(name in path.read_bytes() for name in (b"decoy", b"passer-by", b"secret"))


@both_systems
@pytest.mark.parametrize(
    ("planted", "cause", "words"),
    [
        ("worker", ("game", "ShaderCompiler", "running"), "Its name suggests compiling shaders"),
        ("sleep", ("game", "present", "asleep"), "A sleep in the game's thread present caused 2 of 2"),
        ("poll", ("game", "present", "asleep"), "A sleep in"),
        ("stop", ("game", "the game", "stopped"), "The game being stopped caused"),
        ("disk", ("disk", "disk", None), "Waiting for the disk caused"),
        ("gpu", ("gpu", "GPU", None), "Waiting for the GPU caused"),
        ("network", None, "2 stutters are unexplained."),
        ("server", None, "2 stutters are unexplained."),
    ],
)
def test_each_kind_of_cause(source, planted, cause, words):
    result = traced_capture({30: planted, 70: planted}, source, frames=100)
    culprits = describe_capture(result).causes.capture.culprits
    assert [(one.kind, one.name, one.detail) for one in culprits] == ([cause] if cause else [])
    assert words in said(result)
    assert ("Your PC was not in the way" in said(result)) == (planted in ("worker", "sleep"))


def test_the_logs_gpu_time_explains_a_wait_that_the_trace_cannot():
    def slow_gpu(times_ms):
        times_ms["gpu_busy"][29] += STUTTER_MS

    result = traced_capture({30: "network", 70: "network"}, "etw", frames=100, adjust=slow_gpu)
    assert said(result).startswith("Waiting for the GPU caused 1 of 2 stutters")


@both_systems
def test_lost_events_leave_a_stutter_unexplained(source):
    result = traced_capture(dict.fromkeys([30, 200, 370], "program"), source, lost_in=200)
    blame = describe_capture(result).causes.capture
    assert (blame.culprits[0].frames, blame.unexplained_frames, blame.lost_frames) == (2, 1, 1)
    assert "1 stutter is unexplained. It could not be examined. The trace lost 1,234" in said(result)


@both_systems
def test_frames_that_do_not_fit_name_no_cause(source):
    with pytest.raises(TraceError, match="don't fit the trace"):
        traced_capture(dict.fromkeys(EVERY_50, "program"), source, jitter_ms=4)


def test_repeats_add_up_their_causes(tmp_path):
    for run, causes in enumerate([{30: "program", 70: "disk"}, {30: "program", 70: "network"}]):
        save(traced_capture(causes, frames=100), tmp_path / f"{run}.framepath")
    text = " ".join(command.framepath("show", tmp_path).stdout.split())
    assert "indexer caused 2 of 4 stutters, 90.0 ms each." in text
    assert "1 stutter is unexplained." in text
    assert "For indexer: Close it" in text


def test_a_trim_keeps_the_causes_of_the_stutters_that_remain():
    result = trimmed(traced_capture({30: "program", 70: "disk"}, frames=100), 0.5, None)
    assert said(result).startswith("Waiting for the disk caused the stutter")


def test_damaged_tables_name_no_cause():
    result = traced_capture({30: "program"}, frames=60)
    result.blocks[0].tables["stutter_charges"]["holder"][0] = 99
    assert said(result) == "No cause can be named. The spans in this result are damaged."


def test_the_report_and_perfetto_show_who_held_a_stutter_up(tmp_path):
    result = traced_capture({30: "program", 70: "disk"}, frames=100)
    page = capture_page(describe_capture(result), [result])
    (bars,) = (section.bars for section in page.details() if section.id == "worst")
    drawn = {piece.name: piece.end - piece.start for bar in bars for piece in bar.pieces}
    assert page.next_step.text.startswith("For ")
    packets = Trace.FromString(framepath.export(result, tmp_path / "game.pftrace").read_bytes()).packet
    for slice_name, name in ("indexer", "indexer"), ("disk", "waiting for the disk"):
        (at,) = (n for n, packet in enumerate(packets) if packet.track_event.name == slice_name)
        assert (packets[at + 1].timestamp - packets[at].timestamp) / MS == pytest.approx(drawn[name])
        assert drawn[name] > 80


def cpu_of(number, time_ns, threads):
    new = np.array(threads)
    switches = Switches(np.array(time_ns), np.append(0, new[:-1]), new, np.zeros(len(new), bool))
    return Cpu(number, switches, Interrupts(*ThreadEvents()), ThreadEvents())


def test_a_thread_that_never_sleeps_is_the_presenter_only_if_no_other_could_be():
    frames = LoggedFrames(np.arange(10, 510, 10) * MS, 2 * MS, 0, 5 * MS)
    spinner = cpu_of(0, [0, 600 * MS], [7, 0])
    paced = cpu_of(1, np.arange(0, 600, 3.5) * MS // 1, [8, 0] * 86)
    assert find_presenter([spinner], frames, bool) == (7, 2 * MS)
    assert find_presenter([spinner, paced], frames, bool) is None


def test_the_spool_gives_back_a_stretch_across_its_chunks_and_has_a_limit(monkeypatch):
    held, base = spool.Spool(BytesIO()), 2**50
    held.add(spool.Reading([cpu_of(0, [base, base + 10], [5, 2**31])], []))
    held.add(spool.Reading([cpu_of(0, [base + 2**40, base + 2**41], [6, 7])], []))
    (cpu,) = held.between(base + 20, base + 2**40 + 5)
    assert (cpu.switches.time_ns - base).tolist() == [19, 2**40, 2**40 + 6]
    assert cpu.switches.new.tolist() == [2**31, 6, 0]
    monkeypatch.setattr(spool, "MAX_BYTES", held.size)
    with pytest.raises(TraceError, match="limit"):
        held.add(spool.Reading([cpu_of(0, [base + 2**42], [8])], []))
