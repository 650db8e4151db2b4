"""What ten minutes of a game's trace take in memory, on disk and in the result, at 100,000 switches a second.

One made-up second of a 16-CPU Linux trace is replayed, with a stutter in each. It goes through the reader,
the spool and the analysis that a recording uses. Each second is packed alone, so repeating one gains nothing.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import targets

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from framepath.analysis.capture.summary import describe_capture, stutter_rows
from framepath.results.trace import MAX_STUTTERS, BlockTrace
from framepath.results.writer import save
from framepath.tracing import tracefs
from framepath.tracing.activity import FOREVER
from framepath.tracing.game.presenter import LoggedFrames
from framepath.tracing.game.readers import TracefsReader
from framepath.tracing.game.spool import MAX_BYTES, Spool
from framepath.tracing.game.stream import BUFFERS_KB
from framepath.tracing.game.stutters import GameTrace, Stutter, add_stutters

from support import traces
from support.captures import make_capture
from support.game_traces import MS, START_NS, STUTTER_MS, game_script

SWITCHES, INTERRUPTS, CPUS, THREADS_A_CPU = 100_000, 20_000, range(4, 16), 25
FRAMES_MS, STUTTER_ROW = np.full(90, 10), 45
FRAMES_MS[STUTTER_ROW] = 1000 - 10 * 89
MB = 10**6


def one_second():
    """Half of the busy threads are the game's. Each of their turns has a wake, and ends in a sleep."""
    rng, presents_ns = np.random.default_rng(0), (START_NS + MS * np.cumsum(FRAMES_MS)).tolist()
    script = game_script([START_NS, *presents_ns], {STUTTER_ROW + 1: "program"})
    for cpu in CPUS:
        threads = range(1000 * cpu, 1000 * cpu + THREADS_A_CPU)
        script.names |= {thread: f"worker{thread}" for thread in threads}
        edges_ns = START_NS + np.sort(rng.choice(10**9, SWITCHES // len(CPUS) // 2 * 3, replace=False))
        for woken, start, end in edges_ns.reshape(-1, 3).tolist():
            script.wake(cpu, woken, thread := int(rng.choice(threads)))
            script.run(cpu, thread, start, end)
        for start in (START_NS + 5000 * rng.choice(199_999, INTERRUPTS // len(CPUS), replace=False)).tolist():
            script.interrupt(cpu, start, start + int(rng.integers(500, 4000)), "gpu.sys")
    for cpu, events in script.linux.items():
        script.linux[cpu] = [event for event in events if START_NS <= event[0] < START_NS + 10**9]
    return script.pages(), script.names


def later(part, seconds):
    pages = np.frombuffer(part, np.int64, offset=4).reshape(-1, traces.PAGE_BYTES // 8).copy()
    pages[:, 0] += seconds * 10**9
    return part[:4] + pages.tobytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    seconds = parser.parse_args().seconds
    with multiprocessing.Pool(1) as pool:
        parts, names = pool.apply(one_second)
    census = TracefsReader(lambda _: None)
    for thread, name in names.items():
        process = traces.GAME if thread > 10_000 else traces.process_of(thread)
        census.processes.note(thread, FOREVER[0], process)
        census.thread_names.note(thread, FOREVER[0], name)
    head = tracefs.TracefsHead({e: traces.kernel_format(e) for e in traces.LAYOUTS}, traces.PAGE_FORMAT, 0)

    def repeated(times_ms):
        times_ms["frame_time"][:] = np.tile(FRAMES_MS, seconds)

    result = make_capture(frames=seconds * len(FRAMES_MS), adjust=repeated)
    block, found = result.blocks[0], stutter_rows(result)
    stutters = [Stutter(row, int((ms - usual) * MS)) for row, ms, usual in zip(*found[:3], strict=True)]
    offset_ns = START_NS + 10 * MS
    log = LoggedFrames(block.tables["presents"]["time_ns"], offset_ns, offset_ns - 99 * MS, offset_ns + MS)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as file:
        spool, began_s = Spool(file), time.process_time()
        for second in range(seconds):
            spool.add(census.read(head, (later(part, second) for part in parts), spool.sources))
        read_s = time.process_time()
        holders = add_stutters(block, GameTrace(spool, census, {traces.GAME}), [log], stutters).holders
        block.trace = BlockTrace(source="tracefs", holders=holders)
        print(f"Reading took {(read_s - began_s) / seconds:.1%} of a core.")
        print(f"The analysis took {time.process_time() - read_s:.1f} s.")
        save(result, traced := Path(folder, "traced.framepath"))
        culprit = describe_capture(result).causes.capture.culprits[0]
        block.trace, block.tables = None, {"presents": block.tables["presents"]}
        save(result, plain := Path(folder, "plain.framepath"))
        targets.at_most("added to the result", (traced.stat().st_size - plain.stat().st_size) / MB, 1, " MB")
    right = (culprit.name, culprit.frames, round(culprit.each_ms)) == (
        "indexer",
        min(seconds, MAX_STUTTERS),
        STUTTER_MS,
    )
    targets.expect("the cause", right, f"{culprit.name}, {culprit.frames} stutters, {culprit.each_ms:.1f} ms")
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    targets.at_most("memory, with the kernel's buffers", (peak_kb + BUFFERS_KB) * 1024 / MB, 500, " MB")
    targets.at_most("disk", spool.size / MB, MAX_BYTES / MB, " MB")
    targets.finish()


if __name__ == "__main__":
    main()
