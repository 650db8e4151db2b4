"""The two binary formats, whole and damaged."""

import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framepath.tracing import etw
from framepath.tracing.activity import FOREVER
from framepath.tracing.path import Threads, add_trace
from framepath.tracing.tracefs import walk_pages
from framepath.tracing.tracer.protocol import TraceError

from support.traces import CONSUMER, GENERATOR, PAGE_FORMAT, hog, script_of, traced_result

(BLOCK,) = traced_result(blocks=1, signals=30).blocks
SCRIPT = script_of(BLOCK, hog)
both = pytest.mark.parametrize("source", ["tracefs", "etw"])


def test_every_kind_of_record_in_a_page():
    records = [
        struct.pack("<I4x", 1 | 10 << 5),
        struct.pack("<II", 30 | 5 << 5, 2),  # extends the time
        struct.pack("<II200x", 0 | 1 << 5, 204),  # too long for its length to fit in the header
        struct.pack("<II8x", 29 | 1 << 5, 12),  # discarded
        struct.pack("<II", 31 | 7 << 5, 3),  # sets the time
        struct.pack("<I8x", 2 | 4 << 5),
        struct.pack("<I16x", 29),  # pads the rest
    ]
    page = (struct.pack("<QQ", 1000, sum(map(len, records))) + b"".join(records)).ljust(4096, b"\0")
    (found,) = walk_pages([page], PAGE_FORMAT)
    assert found.time_ns.tolist() == [1010, 1016 + 2 * 2**27, 11 + 3 * 2**27]
    assert found.offset.tolist() == [20, 40, 268]


@both
def test_a_trace_that_is_cut_short_says_so(source):
    with pytest.raises(TraceError, match="cut short"):
        SCRIPT.activity(source, damage=lambda data: data[:-100])


def test_a_loss_that_has_no_place_covers_the_block():
    assert etw.read_etw(etw.EtwHead(lost_events=1), SCRIPT.etl(), frozenset()).gaps == [FOREVER]
    ((since_ns, until_ns),) = etw.read_etw(etw.EtwHead(ended_early=True), SCRIPT.etl(), frozenset()).gaps
    assert since_ns <= BLOCK.tables["signals"]["signal"][-1] + 2000 < until_ns


def test_a_reused_thread_id_belongs_to_whoever_had_it_then():
    history = etw.ValueHistory()
    history.entries[4] += [(10, "first"), (20, "first"), (30, "second")]
    assert [history.at(4, at) for at in (5, 25, 35)] == ["first", "first", "second"]


@both
@given(
    edits=st.lists(
        st.tuples(
            st.integers(0, 7),
            st.integers(0, 600) | st.integers(0, 4000),
            st.binary(min_size=1, max_size=8) | st.sampled_from([b"\xff" * 8, bytes(8), b"\x7f", b"\x80"]),
        ),
        min_size=1,
        max_size=4,
    ),
    known=st.booleans(),
)
def test_damage_gives_a_trace_error_or_spans(source, edits, known):
    def damage(data):
        data = bytearray(data)
        for buffer, offset, junk in edits:
            at = (buffer * 8192 + offset) % (len(data) - 8)
            data[at : at + len(junk)] = junk
        return bytes(data)

    with suppress(TraceError):
        threads = Threads(GENERATOR, CONSUMER) if known else None
        add_trace(BLOCK, SCRIPT.activity(source, damage=damage), threads, source)
        spans = BLOCK.tables["trace_spans"]
        assert (spans["end"] >= spans["start"]).all()
