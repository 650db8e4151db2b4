import csv
import re
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pyarrow.parquet
import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

from framepath.reports.export import export_result
from framepath.results.marks import MARKS, MISSING
from framepath.results.writer import save

from support.command import framepath
from support.odd_results import from_a_stranger
from support.synthetic import GPU_OFFSET_TICKS, make_result

SLICE_MARKS = {
    ("Generator", "generator_wake_lateness"): ("deadline", "generator_wake"),
    ("Generator", "send_signal"): ("generator_wake", "signal"),
    ("Waiting signals", "signal_to_consumer_wake"): ("signal", "consumer_wake"),
    ("Consumer", "cpu_processing"): ("consumer_wake", "cpu_end"),
    ("Consumer", "cpu_end_to_submit_start"): ("cpu_end", "submit_start"),
    ("Consumer", "workload_submit_cpu_span"): ("submit_start", "submit_end"),
    ("Consumer", "present_call"): ("present_start", "present_end"),
    ("Consumer", "wait_for_swap_chain"): ("fence_seen", "slot_ready"),
    ("GPU queue", "submit_start_to_gpu_begin"): ("submit_start", "gpu_begin"),
    ("GPU", "gpu_execution"): ("gpu_begin", "gpu_end"),
    ("Screen", "present_to_screen_time"): ("present_start", "screen_time"),
}


def stall(mode, round_index, times_ms):
    if mode == "loaded":
        times_ms["cpu_processing"][10] = 45


@pytest.fixture
def result():
    return make_result(blocks=2, signals=40, screen=True, adjust=stall)


def exported(result, folder, file_format):
    save(result, folder / "in.framepath", force=True)
    export_result(folder / "in.framepath", file_format, folder / f"out.{file_format}")
    return folder / f"out.{file_format}"


def csv_rows(path):
    with path.open(encoding="ascii", newline="") as file:
        return [
            {name: cell if name == "mode" else int(cell) if cell else None for name, cell in row.items()}
            for row in csv.DictReader(file)
        ]


def read_slices(path):
    """Pairs the events as Perfetto does: sorted by time, with a stack a track."""
    trace = Trace.FromString(path.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    assert all(packet.trusted_packet_sequence_id for packet in trace.packet)
    tracks = {packet.track_descriptor.uuid: packet.track_descriptor.name for packet in trace.packet}
    stacks, slices = defaultdict(list), []
    for packet in sorted((p for p in trace.packet if p.HasField("track_event")), key=lambda p: p.timestamp):
        event = packet.track_event
        if event.type == TrackEvent.TYPE_SLICE_BEGIN:
            assert not stacks[event.track_uuid], "two slices overlap on one track"
            piece = {argument.name: argument.int_value for argument in event.debug_annotations}
            piece |= {"track": tracks[event.track_uuid], "name": event.name, "flows": list(event.flow_ids)}
            slices.append(piece | {"start": packet.timestamp})
            stacks[event.track_uuid].append(slices[-1])
        else:
            stacks[event.track_uuid].pop()["end"] = packet.timestamp
    assert not any(stacks.values())
    return slices


def test_csv_has_a_row_a_signal_with_its_frames_marks(result, tmp_path):
    save(result, tmp_path / "in.framepath")
    framepath("export", "in.framepath", "--format", "csv", "-o", "out.csv", cwd=tmp_path)
    rows = csv_rows(tmp_path / "out.csv")
    promised = ["mode", "block", "signal_id", "frame_id", "backlog", *(f"{mark}_ns" for mark in MARKS)]
    assert list(rows[0])[: len(promised) + 2] == [*promised, "gpu_begin_ticks", "gpu_end_ticks"]
    assert [row["signal_id"] for row in rows] == list(range(160))
    assert len({row["frame_id"] for row in rows}) < 160
    assert {row["backlog"] for row in rows} == {0, 1}
    for number in 0, 1, 4, 5:
        block = result.blocks[number]
        signals, frames = block.tables["signals"], block.tables["frames"]
        for index, row in enumerate(row for row in rows if row["block"] == number):
            frame = {name: int(values[signals["frame_id"][index]]) for name, values in frames.items()}
            assert row["mode"] == block.mode
            assert row["signal_ns"] == signals["signal"][index]
            assert row["cpu_end_ns"] == frame["cpu_end"]
            assert row["gpu_end_ns"] == frame["gpu_end_ticks"] - GPU_OFFSET_TICKS
            assert row["screen_time_ns"] == (frame["screen_time"] if row["displayed"] else None)


def test_ticks_are_unsigned_and_unwritten_ones_are_empty(result, tmp_path):
    result.blocks[0].tables["frames"]["gpu_end_ticks"][:3] = -1, 0, MISSING
    rows = csv_rows(exported(result, tmp_path, "csv"))
    assert [row["gpu_end_ticks"] for row in rows[:3]] == [2**64 - 1, None, None]
    assert [row["gpu_end_ns"] for row in rows[:3]] == [None] * 3


@pytest.mark.portable
def test_parquet_holds_the_same_table(result, tmp_path):
    table = pyarrow.parquet.read_table(exported(result, tmp_path, "parquet"))
    assert table["screen_time_ns"].null_count > 0
    assert table.to_pylist() == csv_rows(exported(result, tmp_path, "csv"))


def test_a_result_without_signals_gives_a_header_and_no_trace(tmp_path):
    path = exported(make_result(blocks=0), tmp_path, "csv")
    assert len(path.read_text(encoding="ascii").splitlines()) == 1
    done = framepath("export", "in.framepath", "--format", "perfetto", "-o", "t", cwd=tmp_path, expect=1)
    assert "no signals" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.framepath", "out.csv"]


def test_slices_equal_the_marks(result, tmp_path):
    result.blocks[0].tables["frames"]["gpu_end_ticks"][3] = MISSING
    # A timer so late that the next deadline passes first.
    result.blocks[0].tables["signals"]["deadline"][8] -= 25_000_000
    rows = csv_rows(exported(result, tmp_path, "csv"))
    slices = read_slices(exported(result, tmp_path, "perfetto"))
    for (track, name), (start, end) in SLICE_MARKS.items():
        spans = {(row["frame_id"], row[f"{start}_ns"], row[f"{end}_ns"]) for row in rows}
        drawn = [
            (s["frame_id"], s["start"], s["end"]) for s in slices if (s["track"], s["name"]) == (track, name)
        ]
        assert drawn
        assert sorted(drawn) == sorted(span for span in spans if None not in span), name
    discarded = {row["frame_id"] for row in rows if row["displayed"] == 0}
    assert {piece["frame_id"] for piece in slices if piece["name"] == "discarded"} == discarded != set()


def test_flows_lead_from_each_signal_to_its_frames_gpu_work_and_display(result, tmp_path):
    slices = read_slices(exported(result, tmp_path, "perfetto"))
    chains, arrows = defaultdict(list), defaultdict(list)
    for index, piece in enumerate(slices):
        for flow in piece["flows"]:
            chains[flow].append(index)
    for chain in chains.values():
        for earlier, later in pairwise(chain):
            arrows[earlier].append(later)

    def reached(index):
        return [slices[index], *(piece for later in arrows[index] for piece in reached(later))]

    signals = [index for index, piece in enumerate(slices) if piece["name"] == "send_signal"]
    assert len(signals) == 160
    for index in signals:
        assert {piece["frame_id"] for piece in reached(index)} == {slices[index]["frame_id"]}
        assert {piece["track"] for piece in reached(index)} >= {"Generator", "Consumer", "GPU", "Screen"}


def test_a_stage_that_runs_backwards_within_the_clocks_error_has_no_slice(result, tmp_path):
    frames = result.blocks[0].tables["frames"]
    frames["gpu_begin_ticks"][0] = frames["submit_start"][0] + GPU_OFFSET_TICKS - 1_000
    slices = read_slices(exported(result, tmp_path, "perfetto"))
    names = {piece["name"] for piece in slices if piece.get("frame_id") == 0}
    assert "gpu_execution" in names
    assert "submit_start_to_gpu_begin" not in names
    assert np.all([piece["end"] >= piece["start"] for piece in slices])


@pytest.mark.portable
def test_an_input_is_never_overwritten(result, tmp_path):
    save(result, tmp_path / "in.framepath")
    (tmp_path / "alias").hardlink_to(tmp_path / "in.framepath")
    before = (tmp_path / "in.framepath").read_bytes()
    for output in "./in.framepath", "alias":
        arguments = "export", "in.framepath", "--format", "csv", "-o", output, "--force"
        assert "is an input" in framepath(*arguments, cwd=tmp_path, expect=2).stderr
    assert (tmp_path / "in.framepath").read_bytes() == before


@pytest.mark.portable
def test_another_file_is_overwritten_only_with_force(result, tmp_path):
    save(result, tmp_path / "in.framepath")
    (tmp_path / "out.csv").write_text("mine", encoding="ascii")
    arguments = "export", "in.framepath", "--format", "csv", "-o", "out.csv"
    assert "--force" in framepath(*arguments, cwd=tmp_path, expect=1).stderr
    assert (tmp_path / "out.csv").read_text(encoding="ascii") == "mine"
    framepath(*arguments, "--force", cwd=tmp_path)
    assert len(csv_rows(tmp_path / "out.csv")) == 160


def test_no_text_from_the_file_reaches_a_spreadsheet(tmp_path):
    text = exported(from_a_stranger(), tmp_path, "csv").read_text(encoding="ascii")
    assert set(re.split(r"[-,\d\n]+", text.split("\n", 1)[1])) == {"baseline", "loaded", ""}
