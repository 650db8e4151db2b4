"""The two timed threads, for every back end. Compiled: no interpreter, no GIL, no allocation."""

from typing import NamedTuple

import numpy as np

from framepath.gpu.protocol import OK, Commands, Row, Rows
from framepath.gpu.scene import Words
from framepath.host.protocol import Host
from framepath.measure.simulation import simulate
from framepath.native import Word, compiled, inlined
from framepath.results.marks import MISSING, NS_PER_MS, Ints
from framepath.screen.feedback import FeedbackRequest

PAIR_TRIES = 16
PAIR_PERIOD_NS = 250 * NS_PER_MS
PAIR_CLEARANCE_NS = NS_PER_MS


def new_rows(columns: tuple[str, ...], count: int) -> Rows:
    """Every cell starts as MISSING. Writing them all now also keeps page faults out of the timed path."""
    cells = np.full(count * len(columns), MISSING, np.int64)
    return cells.view([(name, np.int64) for name in columns])


class Delays(NamedTuple):
    """Injected busy-waits, in ns, by stage."""

    timer_lateness: int = 0
    signal_to_consumer_wake: int = 0
    cpu_processing: int = 0
    cpu_end_to_submit_start: int = 0
    workload_submit_cpu_span: int = 0


class Scene(NamedTuple):
    particles: Ints
    instances: Words
    passes: Words


class Track(NamedTuple):
    """One block's rows, and the words that its threads share."""

    signals: Rows
    frames: Rows
    pairs: Rows
    """The last row is scratch."""
    frame_pairs: Rows
    """A row a frame where the GPU's clock stops while idle; otherwise empty."""
    delays: Delays
    presenting: bool
    new_chain: bool
    earlier_frames: int
    """How many frames the run has made before this block's."""
    published: Word
    generator_done: Word
    frames_done: Word
    stop: Word


@inlined
def spin(host: Host, delay_ns: int) -> None:
    if delay_ns:
        until_ns = host.now_ns() + delay_ns
        while host.now_ns() < until_ns:
            pass


@compiled
def generate(host: Host, track: Track) -> int:
    for index in range(len(track.signals)):
        row = track.signals[index]
        host.sleep_until(row["deadline"])
        woke_ns = host.now_ns()
        if track.stop.load():
            break
        row["generator_wake"] = woke_ns
        spin(host, track.delays.timer_lateness)
        row["signal"] = host.now_ns()
        track.published.store(index + 1)
        host.set_event()
    track.generator_done.store(1)
    host.set_event()
    return OK


@compiled
def take_clock_pair(host: Host, gpu: Commands, pairs: Rows, row: int, until_ns: int) -> bool:
    """Keeps the tightest of several pairs, and makes no attempt after `until_ns`."""
    best, attempt = pairs[row], pairs[len(pairs) - 1]
    found = False
    for _ in range(PAIR_TRIES):
        if host.now_ns() >= until_ns:
            break
        if gpu.read_clock_pair(host, attempt) and not (
            found and best["deviation_ns"] <= attempt["deviation_ns"]
        ):
            best["gpu_ticks"] = attempt["gpu_ticks"]
            best["cpu_ns"] = attempt["cpu_ns"]
            best["deviation_ns"] = attempt["deviation_ns"]
            found = True
    return found


@inlined
def _wait_for_signal(host: Host, track: Track, served: int) -> bool:
    while True:
        # In this order: a signal that is published just before the generator ends must still be seen.
        done = track.generator_done.load()
        if track.published.load() > served:
            return True
        if done:
            return False
        host.wait_for_event()


@inlined
def draw(host: Host, gpu: Commands, scene: Scene, track: Track, frame: Row, number: int) -> int:
    """From the wake to the Present."""
    delays = track.delays
    simulate(scene.particles, scene.instances, number)
    spin(host, delays.cpu_processing)
    frame["cpu_end"] = host.now_ns()
    spin(host, delays.cpu_end_to_submit_start)
    frame["submit_start"] = host.now_ns()
    spin(host, delays.workload_submit_cpu_span)
    status = gpu.record(scene.passes)
    if status == OK:
        status = gpu.submit()
    frame["submit_end"] = host.now_ns()
    if status == OK and track.presenting:
        status = gpu.copy_to_window()
        if status == OK:
            frame["present_start"] = host.now_ns()
            status = gpu.present(number)
            frame["present_end"] = host.now_ns()
    return status


@inlined
def _finish(host: Host, gpu: Commands, track: Track, index: int) -> int:
    """From the Present until the next frame may start."""
    frame = track.frames[index]
    frame["fence_wait"] = host.now_ns()
    status = gpu.wait_for_fence()
    frame["fence_seen"] = host.now_ns()
    if status == OK:
        status = gpu.read_timestamps(frame)
    if status == OK and len(track.frame_pairs):
        gpu.read_clock_pair(host, track.frame_pairs[index])
    if status == OK and track.presenting:
        status = gpu.read_last_copy(frame, 0)
    if status == OK and track.presenting:
        if gpu.wait_for_display():
            frame["screen_time"] = host.now_ns()
        # A swap chain belongs to one thread at a time, so its reports are read here.
        gpu.read_screen_times(host, track.frames, track.earlier_frames)
        status = gpu.wait_for_slot()
    return status


@compiled
def consume(host: Host, gpu: Commands, feedback: FeedbackRequest, scene: Scene, track: Track) -> int:
    """One frame in flight, which serves every signal that is pending when the consumer wakes."""
    # Every frame ends by taking the next slot, so only a swap chain's first has to take its own.
    if track.presenting and track.new_chain:
        status = gpu.wait_for_slot()
        if status != OK:
            return status
        feedback.request(track.earlier_frames)
    served = pair_count = 0
    queued_ns = host.run_queue_ns()
    ready_ns = paired_ns = host.now_ns()

    for index in range(len(track.frames)):
        if not _wait_for_signal(host, track, served):
            break
        spin(host, track.delays.signal_to_consumer_wake)
        # The count is read before the clock, so that no signal is served before it was sent.
        pending = track.published.load()
        frame = track.frames[index]
        frame["consumer_wake"] = host.now_ns()
        number = track.earlier_frames + index
        status = draw(host, gpu, scene, track, frame, number)
        if status != OK:
            return status

        # The GPU is at work, so this bookkeeping delays nothing.
        frame["consumer_cpu"] = host.current_cpu()
        queued_before_ns, queued_ns = queued_ns, host.run_queue_ns()
        if queued_before_ns != MISSING and queued_ns != MISSING:
            frame["run_queue_ns"] = queued_ns - queued_before_ns
        for row in range(served, pending):
            track.signals[row]["frame_id"] = index
            track.signals[row]["ready_at"] = ready_ns
        served = pending

        status = _finish(host, gpu, track, index)
        if status != OK:
            return status
        feedback.request(number + 1)
        ready_ns = host.now_ns()
        frame["slot_ready"] = ready_ns
        track.frames_done.store(index + 1)

        # The rest waits for a gap in which no signal is being timed.
        if served < len(track.signals):
            clear_until_ns = track.signals[served]["deadline"] - PAIR_CLEARANCE_NS
            due = ready_ns - paired_ns >= PAIR_PERIOD_NS and pair_count < len(track.pairs) - 1
            if due and take_clock_pair(host, gpu, track.pairs, pair_count, clear_until_ns):
                pair_count += 1
                paired_ns = ready_ns
            if host.now_ns() < clear_until_ns:
                queued_ns = host.run_queue_ns()
    return OK
