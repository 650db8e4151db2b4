from io import BytesIO

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

from framepath.reports.export.trace import write_trace

from support.traces import HOG, traced_result


def test_whoever_held_a_cpu_has_a_process_and_a_thread():
    file = BytesIO()
    write_trace(traced_result(blocks=1, names={HOG: "back\nup"}), file)
    packets = Trace.FromString(file.getvalue()).packet
    tracks = [packet.track_descriptor for packet in packets]
    processes = {one.process.pid: one.process.process_name for one in tracks if one.HasField("process")}
    threads = {
        (processes[one.thread.pid], one.thread.thread_name): one.uuid
        for one in tracks
        if one.HasField("thread")
    }
    ours = {("framepath simulated", "Generator"), ("framepath simulated", "Consumer")}
    assert threads.keys() >= ours | {("Interrupt", "gpu.sys")}
    hog = threads["back\\nup", "back\\nup"]
    times_ns = [packet.timestamp for packet in packets if packet.track_event.track_uuid == hog]
    assert [round((end - start) / 1e6) for start, end in zip(times_ns[::2], times_ns[1::2], strict=True)] == [
        3
    ] * 4
