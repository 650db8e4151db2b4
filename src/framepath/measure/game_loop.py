"""The Game mode's timed thread, for every back end. Compiled, as loop.py is.

wait for a free slot → wait for the pacing rule → read every pending signal → CPU work → submit → present
"""

import math
from typing import NamedTuple

from framepath.gpu.protocol import OK, Commands, Row, Rows
from framepath.gpu.scene import Words
from framepath.host.protocol import Host
from framepath.measure.loop import PAIR_PERIOD_NS, Scene, Track, draw, spin, take_clock_pair
from framepath.measure.simulation import simulate
from framepath.native import compiled, inlined
from framepath.results.marks import MISSING, Ints
from framepath.screen.feedback import FeedbackRequest

OUT_OF_ROWS = 1
PAIR_BUDGET_NS = 100_000
# A timer wakes late, so the sleep ends early by a little more than its recent worst, and the rest is spun.
FIRST_SPIN_NS, SPARE_SPIN_NS, MAX_SPIN_NS = 400_000, 50_000, 1_000_000
SPIN_FADES_IN_FRAMES = 512
MAX_SPIN_SHARE = 0.15
# Just in time predicts from a moving average over about this many frames.
AVERAGED_FRAMES = 12
OUTLIER_DEVIATIONS, OUTLIER_SHARE = 4, 0.05
# It starts early by this much of the mean deviation. More would add lag, and less would idle the GPU: at a
# quarter of a standard deviation, a load that varies by 10% loses under 3% of its rate.
MARGIN_DEVIATIONS, MIN_MARGIN_NS = 0.3, 40_000
# How far a frame's end, as its fence shows it, may drift from the last one's by the GPU's clock.
CLOCK_DRIFT_NS = 10_000

STATE_COLUMNS = (
    "begun",  # frames; `Track.frames_done` counts those that have finished too
    "served",  # signals
    "pairs",
    "paired_ns",
    "queued_ns",
    "due_ns",  # of the last frame
    "spin_ns",
    "gpu_end_ns",  # of the last finished frame, as its fence would show it to a waiting thread
    "gpu_ns",
    "gpu_deviation_ns",
    "cpu_ns",
    "cpu_deviation_ns",
)


class Slots(NamedTuple):
    """What each frame in flight has to itself. Frames take them in turn."""

    commands: tuple[Commands, ...]
    instances: tuple[Words, ...]
    tick_ns: float
    unused_tick_bits: int


class Work(NamedTuple):
    particles: Ints
    scratch: Words
    extra_particles: int
    """How many are simulated beside those that are drawn."""
    passes: Words
    """A frame's post passes in each row. Frames take the rows in turn."""
    shift: int = 0
    """What to add to a frame's index to find its row."""


class Rule(NamedTuple):
    frames_in_flight: int
    interval_ns: int = 0
    just_in_time: bool = False
    round_trip_ns: int = 0
    """On an idle GPU: from the start of a submission until its fence is seen, less the GPU's work."""


class Game(NamedTuple):
    """A block's frames are made by several calls of `play`, and the queue lasts from one to the next."""

    slots: Slots
    feedback: FeedbackRequest
    track: Track
    due: Ints
    """A row a frame."""
    state: Rows
    """One row of STATE_COLUMNS."""


@inlined
def _averaged(mean_ns: int, deviation_ns: int, sample_ns: int, earlier_samples: int) -> tuple[int, int]:
    """One stall must not make the next dozen frames start late."""
    if not earlier_samples:
        return sample_ns, 0
    error_ns = sample_ns - mean_ns
    if earlier_samples >= AVERAGED_FRAMES:
        limit_ns = OUTLIER_DEVIATIONS * deviation_ns + int(OUTLIER_SHARE * mean_ns)
        error_ns = min(max(error_ns, -limit_ns), limit_ns)
    weight = min(earlier_samples + 1, AVERAGED_FRAMES)
    return mean_ns + error_ns // weight, deviation_ns + (abs(error_ns) - deviation_ns) // weight


@inlined
def _elapsed_ns(slots: Slots, later_ticks: int, earlier_ticks: int) -> int:
    ticks = ((later_ticks - earlier_ticks) << slots.unused_tick_bits) >> slots.unused_tick_bits
    return int(min(max(ticks * slots.tick_ns, 0.0), 2.0**60))


@inlined
def _learn(slots: Slots, frames: Rows, state: Row, index: int, round_trip_ns: int) -> None:
    """From a finished frame. It needs no clock pairs, which some drivers lack."""
    frame = frames[index]
    end_ticks, seen_ns, submit_ns = frame["gpu_end_ticks"], frame["fence_seen"], frame["submit_start"]
    gpu_ns = min(_elapsed_ns(slots, end_ticks, frame["gpu_begin_ticks"]), seen_ns - submit_ns)
    state["gpu_ns"], state["gpu_deviation_ns"] = _averaged(
        state["gpu_ns"], state["gpu_deviation_ns"], gpu_ns, index
    )
    end_ns = submit_ns + round_trip_ns + gpu_ns
    if index:
        since_ns = _elapsed_ns(slots, end_ticks, frames[index - 1]["gpu_end_ticks"])
        end_ns = max(end_ns, state["gpu_end_ns"] + since_ns + CLOCK_DRIFT_NS)
    state["gpu_end_ns"] = min(end_ns, seen_ns)


@inlined
def _just_in_time_ns(frames: Rows, state: Row, round_trip_ns: int) -> int:
    """When to begin a frame, so that it reaches the GPU as the one in flight leaves it."""
    begun_ns = max(state["gpu_end_ns"] - round_trip_ns, frames[state["begun"] - 1]["submit_start"])
    deviation_ns = math.hypot(state["gpu_deviation_ns"], state["cpu_deviation_ns"])
    margin_ns = MIN_MARGIN_NS + int(MARGIN_DEVIATIONS * deviation_ns)
    return int(begun_ns + state["gpu_ns"] - state["cpu_ns"] - margin_ns)


@inlined
def _wait_until(host: Host, state: Row, due_ns: int, interval_ns: int) -> None:
    wake_ns = due_ns - min(state["spin_ns"], int(MAX_SPIN_SHARE * interval_ns))
    if host.now_ns() < wake_ns:
        host.sleep_until(wake_ns)
        late_ns = host.now_ns() - wake_ns
        faded_ns = state["spin_ns"] - state["spin_ns"] // SPIN_FADES_IN_FRAMES
        state["spin_ns"] = min(max(faded_ns, late_ns + late_ns // 2 + SPARE_SPIN_NS), MAX_SPIN_NS)
    while host.now_ns() < due_ns:
        pass


@inlined
def _wait_for_rule(host: Host, frames: Rows, state: Row, rule: Rule, in_flight: int) -> int:
    """A frame that is held up is not made up for: the cap's next frame comes a whole interval after it."""
    due_ns = max(state["due_ns"] + rule.interval_ns, host.now_ns())
    if rule.just_in_time and in_flight:
        due_ns = max(due_ns, _just_in_time_ns(frames, state, rule.round_trip_ns))
    _wait_until(host, state, due_ns, max(rule.interval_ns, state["gpu_ns"]))
    state["due_ns"] = due_ns
    return int(due_ns)


@inlined
def _retire(host: Host, game: Game, round_trip_ns: int, may_stay: int) -> int:
    """Takes in every finished frame, and waits until at most `may_stay` are in flight."""
    slots, track, state = game.slots, game.track, game.state[0]
    for index in range(track.frames_done.load(), state["begun"]):
        gpu, later = slots.commands[index % len(slots.commands)], state["begun"] - 1 - index
        if later < may_stay and not gpu.is_finished():
            break
        frame = track.frames[index]
        frame["fence_wait"] = host.now_ns()
        status = gpu.wait_for_fence()
        frame["fence_seen"] = host.now_ns()
        if status == OK:
            status = gpu.read_timestamps(frame)
        if status == OK and len(track.frame_pairs):
            gpu.read_clock_pair(host, track.frame_pairs[index])
        if status == OK and track.presenting:
            status = gpu.read_last_copy(frame, later)
        if status != OK:
            return status
        _learn(slots, track.frames, state, index, round_trip_ns)
        frame["slot_ready"] = host.now_ns()
        track.frames_done.store(index + 1)
    return OK


@inlined
def _keep_books(host: Host, gpu: Commands, track: Track, state: Row, pending: int) -> None:
    """For the frame that has just been submitted."""
    index = state["begun"]
    frame = track.frames[index]
    frame["consumer_cpu"] = host.current_cpu()
    queued_before_ns, state["queued_ns"] = state["queued_ns"], host.run_queue_ns()
    if index and queued_before_ns != MISSING and state["queued_ns"] != MISSING:
        frame["run_queue_ns"] = state["queued_ns"] - queued_before_ns
    for row in range(state["served"], pending):
        track.signals[row]["frame_id"] = index
        track.signals[row]["ready_at"] = state["due_ns"]
    state["served"], state["begun"] = pending, index + 1
    state["cpu_ns"], state["cpu_deviation_ns"] = _averaged(
        state["cpu_ns"], state["cpu_deviation_ns"], frame["submit_start"] - state["due_ns"], index
    )
    now_ns = host.now_ns()
    due = pending and now_ns - state["paired_ns"] >= PAIR_PERIOD_NS and state["pairs"] < len(track.pairs) - 1
    if due and take_clock_pair(host, gpu, track.pairs, state["pairs"], now_ns + PAIR_BUDGET_NS):
        state["pairs"] += 1
        state["paired_ns"] = now_ns


@compiled
def play(host: Host, game: Game, work: Work, rule: Rule, frames: int, until_ns: int) -> int:
    """Makes that many frames, unless the time is up or the last signal is served. With none, it drains."""
    slots, track, state = game.slots, game.track, game.state[0]
    for index in range(state["begun"], state["begun"] + frames):
        # In this order: a signal that is published just before the generator ends must still be seen.
        if host.now_ns() >= until_ns or (
            track.generator_done.load() and track.published.load() == state["served"]
        ):
            return OK
        if index == len(track.frames):
            return OUT_OF_ROWS
        slot, number = index % len(slots.commands), track.earlier_frames + index
        gpu, frame = slots.commands[slot], track.frames[index]
        game.due[index] = _wait_for_rule(host, track.frames, state, rule, index - track.frames_done.load())
        # The count is read before the clock, so that no signal is served before it was sent.
        pending = track.published.load()
        spin(host, track.delays.signal_to_consumer_wake)
        frame["consumer_wake"] = host.now_ns()
        for done in range(0, work.extra_particles, len(work.particles)):
            simulate(work.particles[: work.extra_particles - done], work.scratch, number)
        passes = work.passes[(index + work.shift) % len(work.passes)]
        status = draw(host, gpu, Scene(work.particles, slots.instances[slot], passes), track, frame, number)
        if status != OK:
            return status
        _keep_books(host, gpu, track, state, pending)

        # Every frame ends by freeing the next one's slot, and taking its image.
        status = _retire(host, game, rule.round_trip_ns, rule.frames_in_flight - 1)
        if status == OK and track.presenting:
            gpu.read_screen_times(host, track.frames, track.earlier_frames)
            status = gpu.wait_for_slot()
        if status != OK:
            return status
        game.feedback.request(number + 1)
    return OK if frames else _retire(host, game, rule.round_trip_ns, 0)
