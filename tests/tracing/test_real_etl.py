"""Other people's traces, which the project doesn't hold. docs/developing.md says how to run these."""

import json
import lzma
import os
import struct
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from framepath.tracing import etw
from framepath.tracing.etl import read_etl
from framepath.tracing.tracer.protocol import TraceError

from support.traces import etl_buffer, etl_event, etl_header

FOLDER = Path(os.environ.get("FRAMEPATH_CAPTURES", "absent"), "etl")
pytestmark = pytest.mark.real_logs
SHUTDOWN, NET = "ShutdownPerfDiagLogger", "net.4.5.2.x64"
PROFILE_SAMPLE = 0x0F2E


def expand(data):
    """Plain LZ77 XPRESS, which a merged trace's buffers are compressed with."""
    out, at, shared = bytearray(), 0, None
    while at < len(data):
        flags, at = int.from_bytes(data[at : at + 4], "little"), at + 4
        for bit in f"{flags:032b}":
            if at >= len(data):
                break
            if bit == "0":
                out.append(data[at])
                at += 1
                continue
            back, length = divmod(data[at] | data[at + 1] << 8, 8)
            at += 2
            if length == 7:
                if shared is None:
                    length, shared, at = 7 + data[at] % 16, data[at] // 16, at + 1
                else:
                    length, shared = 7 + shared, None
                if length == 22:
                    length, at = 22 + data[at], at + 1
                    if length == 277:
                        length, at = data[at] | data[at + 1] << 8, at + 2
            source = out[-back - 1 : len(out) - back + length + 2]
            out += (source * ((length + 3) // len(source) + 1))[: length + 3]
    return out


def raw(name):
    return lzma.decompress((FOLDER / f"{name}.etl.xz").read_bytes())


@cache
def trace(name):
    data, at, buffers = raw(name), 0, []
    while at < len(data):
        (size,) = struct.unpack_from("<I", data, at)
        buffer, at = bytearray(data[at : at + size]), at + size
        if buffer[52] & 0x40:
            buffer[72:] = expand(buffer[72:])
            buffer[52] -= 0x40
            struct.pack_into("<I", buffer, 0, len(buffer))
        buffers.append(buffer)
    return read_etl(b"".join(buffers))


def counts(etl, *hooks):
    return [len(etl.of(hook).hook) for hook in hooks]


@pytest.mark.parametrize(
    ("name", "cpus", "first_ticks", "events", "processes", "threads", "images", "samples"),
    [
        (SHUTDOWN, 2, 6_365_537, 17_078, [0, 60, 94, 37], [350, 1032, 1175, 501], [72, 4791, 6745, 2145], 0),
        (NET, 8, 1_942_608_875, 179_474, [1, 1, 32, 32], [9, 15, 670, 664], [35, 32, 1763, 1766], 79_528),
    ],
)
def test_the_container(name, cpus, first_ticks, events, processes, threads, images, samples):
    etl = trace(name)
    assert etl.header == (cpus, 8, 0, 10_000_000, 1, 0)
    assert etl.events.ticks[0] == first_ticks
    assert len(etl.events.hook) + len(etl.other_cpus) == events
    assert counts(etl, *range(0x0301, 0x0305)) == processes
    assert counts(etl, *range(0x0501, 0x0505)) == threads
    assert counts(etl, *etw.IMAGES, PROFILE_SAMPLE) == [*images, samples]
    by_cpu = np.bincount(np.append(etl.events.cpu, etl.other_cpus)).tolist()
    assert by_cpu == ([9721, 7357] if cpus == 2 else [12133, 13923, 62722, 18055, 10454, 24696, 16527, 20964])
    assert etw.read_etw(etw.EtwHead(), etl.data, frozenset()).gaps == []


@pytest.mark.parametrize(
    ("name", "distinct", "kernel", "graphics", "names"),
    [
        (
            SHUTDOWN,
            [97, 1532, 196],
            (0xFFFFF802424AB000, 11_231_232),
            (0xFFFFF802455C0000, 3_620_864),
            {88: "Registry", 348: "smss.exe"},
        ),
        (
            NET,
            [33, 672, 141],
            (0xFFFFF80021489000, 7_634_944),
            (0xFFFFF88003EE0000, 1_470_464),
            {456: "smss.exe", 576: "csrss.exe"},
        ),
    ],
)
def test_the_rundowns(name, distinct, kernel, graphics, names):
    etl = trace(name)
    processes, drivers = etw.read_processes(etl), etw.read_drivers(etl)
    assert [len(processes.entries), len(etw.read_threads(etl).entries), len(drivers)] == distinct
    assert {(*kernel, "ntoskrnl.exe"), (*graphics, "dxgkrnl.sys")} <= set(drivers)
    assert {process: processes.at(process, 0) for process in names} == names


def test_samples_stand_in_for_routines():
    etl = trace(NET)
    samples, drivers = etl.of(PROFILE_SAMPLE), etw.read_drivers(etl)
    address, thread = etl.field(samples, 0, 8), etl.field(samples, 8, 4)
    driver = {at: etw.driver_at(drivers, at) for at in set(address.tolist())}
    in_kernel = Counter(driver[at] for at in address[address < 0].tolist())
    assert in_kernel.most_common(5) == [
        ("ntoskrnl.exe", 73_096),
        ("hal.dll", 707),
        (etw.UNKNOWN_DRIVER, 50),
        ("ataport.SYS", 26),
        ("win32k.sys", 19),
    ]
    in_dpcs = Counter(driver[at] for at in address[etl.field(samples, 14, 1) & 1 == 1].tolist())
    assert dict(in_dpcs.most_common(5)) == {
        "hal.dll": 53,
        "ntoskrnl.exe": 22,
        "NETIO.SYS": 7,
        "Ndu.sys": 5,
        "vmbkmcl.sys": 5,
    }
    holder_of = etw.read_etw(etw.EtwHead(), etl.data, frozenset()).holder_of
    for ticks, after_ms, cpu, process, image in [
        (1_942_903_333, 29.446, 7, "System", etw.UNKNOWN_DRIVER),
        (1_942_914_317, 30.544, 3, "PerfView.exe", "hal.dll"),
        (1_942_923_775, 31.490, 3, "PerfView.exe", "ntoskrnl.exe"),
    ]:
        (row,) = np.flatnonzero((samples.ticks == ticks) & (samples.cpu == cpu))
        first_ns, at_ns = etl.to_ns(np.array([etl.events.ticks[0], ticks]))
        assert round((at_ns - first_ns) / 1e6, 3) == after_ms
        assert (holder_of(thread[row], at_ns, None).name, driver[address[row]]) == (process, image)


def test_a_compressed_trace_is_refused():
    with pytest.raises(TraceError, match="compressed"):
        read_etl(raw(NET))


def test_single_events():
    entries = json.loads((FOLDER / "payloads.json").read_text())
    assert len(entries) == 7
    for entry in entries:
        fields, end = entry["fields"], 5 * 10**12
        events = [etl_event(int(entry["hook"], 16), end, bytes.fromhex(entry["payload"]), entry["version"])]
        image = struct.pack("<QQI36x", fields.get("Routine", 0), 1, 0) + "\\a\\it.sys\0".encode("utf-16-le")
        data = etl_header(frequency_hz=10**7) + etl_buffer(0, [etl_event(0x1403, 1, image), *events])
        activity = etw.read_etw(etw.EtwHead(), data, frozenset())
        (cpu,) = activity.cpus
        if entry["event"] == "CSwitch":
            expected = [
                end * 100,
                fields["OldThreadId"],
                fields["NewThreadId"],
                fields["OldThreadState"] != 5,
            ]
            assert np.ravel(cpu.switches).tolist() == expected
        elif entry["event"] == "ReadyThread":
            assert np.ravel(cpu.wakes).tolist() == [end * 100, fields["TThreadId"], fields["Flag"]]
        else:
            assert np.ravel(cpu.interrupts).tolist() == [fields["InitialTime"] * 100, end * 100, 0]
            (source,) = activity.sources
            assert (source.kind, source.name) == ("dpc" if "DPC" in entry["event"] else "interrupt", "it.sys")
