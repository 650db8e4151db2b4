"""Work done back to back, with no signals: for Performance, for calibrating, and for bracketing a clock."""

from typing import NamedTuple

from framepath.gpu.protocol import OK, Commands, Rows
from framepath.host.protocol import Host
from framepath.measure.loop import Scene
from framepath.measure.simulation import REFERENCE_CHECKSUM, simulate
from framepath.native import Word, compiled


class UnpacedRun(NamedTuple):
    """It ends when `frames` is full, or once both `at_least` and `until_ns` are reached, or at `limit_ns`."""

    frames: Rows
    at_least: int
    until_ns: int
    limit_ns: int
    simulating: bool
    drawing: bool
    frames_done: Word
    wrong_checksums: Word


@compiled
def repeat(host: Host, gpu: Commands, scene: Scene, run: UnpacedRun) -> int:
    """A frame lasts from its `consumer_wake` to its `slot_ready`, and the next begins there."""
    now_ns = host.now_ns()
    for index in range(len(run.frames)):
        if (index >= run.at_least and now_ns >= run.until_ns) or (index and now_ns >= run.limit_ns):
            break
        frame = run.frames[index]
        frame["consumer_wake"] = now_ns
        if run.simulating and simulate(scene.particles, scene.instances, 0) != REFERENCE_CHECKSUM:
            run.wrong_checksums.store(run.wrong_checksums.load() + 1)
        if run.drawing:
            status = gpu.record(scene.passes)
            # After recording, which makes the narrowest bracket.
            frame["submit_start"] = host.now_ns()
            if status == OK:
                status = gpu.submit()
            frame["fence_wait"] = host.now_ns()
            if status == OK:
                status = gpu.wait_for_fence()
            frame["fence_seen"] = host.now_ns()
            if status == OK:
                status = gpu.read_timestamps(frame)
            if status != OK:
                return status
        now_ns = host.now_ns()
        frame["slot_ready"] = now_ns
        run.frames_done.store(index + 1)
    return OK
