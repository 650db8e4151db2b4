"""A latency mode's block: signals at their real cadence."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from framepath.clocks import bracket, execution_ns, pair_table
from framepath.gpu.protocol import OUT_OF_DATE
from framepath.gpu.scene import NO_PASSES, pass_constants
from framepath.host.current import system
from framepath.measure.loop import (
    PAIR_PERIOD_NS,
    Delays,
    Track,
    consume,
    generate,
    new_rows,
    take_clock_pair,
)
from framepath.measure.plan import PlannedBlock
from framepath.measure.rig import NEVER_NS, OutOfDateError, Progress, Rig, as_table, new_unpaced_run
from framepath.measure.stimulus import LONGEST_NS, SIGNALS_PER_S, intervals_ns
from framepath.native import new_word
from framepath.results.machine import Telemetry
from framepath.results.marks import (
    FRAME_COLUMNS,
    MISSING,
    NS_PER_MS,
    NS_PER_S,
    PAIR_COLUMNS,
    SIGNAL_COLUMNS,
    Floats,
    Ints,
    ScreenState,
    Table,
    to_ms,
)
from framepath.results.records import Block

START_DELAY_NS = 20 * NS_PER_MS
BRACKET_SUBMISSIONS = 50
# A source reports a frame only once a later one is displayed, and ETW delivers up to a second after that.
MAX_TAIL_S = 5
# Enough for a later frame to be displayed, in a block that doesn't wait for its reports.
DEFERRED_TAIL_SIGNALS = 4
MAX_REBUILDS = 3
MARKS_OF_THE_GPU = ("submit_end", "fence_wait", "fence_seen")


def new_track(rig: Rig, intervals: Ints, most_frames: int | None = None) -> Track:
    most_frames = most_frames or len(intervals)
    signals = new_rows(SIGNAL_COLUMNS, len(intervals))
    frames = new_rows(FRAME_COLUMNS, most_frames)
    pairs = new_rows(PAIR_COLUMNS, len(intervals) * LONGEST_NS // PAIR_PERIOD_NS + 2)
    frame_pairs = new_rows(PAIR_COLUMNS, most_frames if rig.pair_a_frame else 0)
    delays = Delays(**{stage: round(ms * NS_PER_MS) for stage, ms in rig.settings.inject_ms.items()})
    signals["deadline"] = system.now_ns() + START_DELAY_NS + np.cumsum(intervals)
    window = rig.display.window is not None, rig.display.new_chain
    words = new_word(), new_word(), new_word(), new_word()
    return Track(signals, frames, pairs, frame_pairs, delays, *window, rig.paced_frames, *words)


class Loop(NamedTuple):
    """The timed threads, and their rows. The Game mode and the overhead benchmark have their own."""

    generate: Callable[..., int] = generate
    consume: Callable[..., int] = consume
    new_track: Callable[[Rig, Ints], Track] = new_track


COMPILED_LOOP = Loop()


class Paced(NamedTuple):
    track: Track
    generator_cores: float
    thread_ids: Table


def run_signals(
    rig: Rig,
    intervals: Ints,
    complexity: float,
    may_end: Callable[[Track], bool] = lambda _: False,
    loop: Loop = COMPILED_LOOP,
) -> Paced:
    """If the swap chain goes out of date, it is rebuilt and the signals start again from the first."""
    for _ in range(MAX_REBUILDS):
        try:
            return _run_track(rig, loop.new_track(rig, intervals), complexity, may_end, loop)
        except OutOfDateError:
            rig.display.rebuild(rig.backend)
    return _run_track(rig, loop.new_track(rig, intervals), complexity, may_end, loop)


def _run_track(
    rig: Rig, track: Track, complexity: float, may_end: Callable[[Track], bool], loop: Loop
) -> Paced:
    scene = rig.scene(pass_constants(rig.backend.profile, complexity))
    commands, display = rig.backend.commands, rig.display
    feedback = display.source.feedback
    consumer = rig.thread(lambda host: loop.consume(host, commands, feedback, scene, track), consumer=True)
    generator = rig.thread(lambda host: loop.generate(host, track))

    def each_poll() -> None:
        if display.outgrown or may_end(track):
            track.stop.store(1)

    started_ns = system.now_ns()
    try:
        rig.run([consumer, generator], Progress(track.frames, track.frames_done), each_poll)
    except OutOfDateError:
        track.stop.store(1)
        generator.join()
        # The frame that met it may have been presented, so its number is used up.
        rig.paced_frames += track.frames_done.load() + 1
        raise
    rig.paced_frames += track.frames_done.load()
    display.new_chain = False
    if display.outgrown:
        raise OutOfDateError(rig.backend.explain(OUT_OF_DATE))
    ids = {"generator": generator.native_id, "consumer": consumer.native_id}
    thread_ids = {name: np.array([number], np.int64) for name, number in ids.items()}
    return Paced(track, generator.cpu_s * NS_PER_S / (system.now_ns() - started_ns), thread_ids)


def gpu_times_ms(rig: Rig, frames: Table) -> Floats:
    assert rig.backend.clock
    return to_ms(execution_ns(rig.backend.clock, frames))


def gpu_times_at_cadence_ms(rig: Rig, complexity: float, settle_s: float, signals: int) -> Floats:
    settling = round(settle_s * SIGNALS_PER_S)
    track = run_signals(rig, intervals_ns(rig.settings.seed, "verify", settling + signals), complexity).track
    first = track.signals["frame_id"][settling]
    return gpu_times_ms(rig, as_table(track.frames[first : track.frames_done.load()]))


def driver_pair(rig: Rig) -> Table:
    pairs = new_rows(PAIR_COLUMNS, 2)
    with system.this_thread(rig.event) as host:
        found = take_clock_pair(host, rig.backend.commands, pairs, 0, NEVER_NS)
    return as_table(pairs[: int(found)])


def bracket_pair(rig: Rig) -> Table:
    """Measured whatever the driver offers, because it is also the check on the driver's pairs."""
    if rig.backend.clock is None:
        return pair_table([])
    frames = rig.repeat(rig.scene(NO_PASSES), new_unpaced_run(at_least=BRACKET_SUBMISSIONS, drawing=True))
    ticks = np.column_stack([frames["gpu_begin_ticks"], frames["gpu_end_ticks"]]).ravel()
    pair = bracket(rig.backend.clock, frames["submit_start"].repeat(2), ticks, frames["fence_seen"].repeat(2))
    return pair_table([pair] if pair else [])


def _joined(*tables: Table) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _frames_on_screen(rig: Rig, track: Track, first: int) -> Table:
    frames = as_table(track.frames[first : track.frames_done.load()])
    rig.display.source.fill(frames, track.earlier_frames + first)
    return frames


def _reported(rig: Rig, track: Track, signal: int) -> bool:
    """Whether that signal's frame, or a later one, is known to have been displayed."""
    frame = int(track.signals["frame_id"][signal])
    return frame != MISSING and ScreenState.DISPLAYED in _frames_on_screen(rig, track, frame)["screen_state"]


def _run_until_reported(rig: Rig, intervals: Ints, complexity: float, loop: Loop = COMPILED_LOOP) -> Paced:
    """Goes on presenting after the last signal, for as long as the source needs that."""
    source, last = rig.display.source, len(intervals) - 1
    tail = intervals_ns(rig.settings.seed, "tail", MAX_TAIL_S * SIGNALS_PER_S if source.reports_late else 0)

    def may_end(track: Track) -> bool:
        if source.reports_late:
            return _reported(rig, track, last)
        # A source that failed meanwhile is owed no tail.
        return bool(len(tail) and track.signals["frame_id"][last] != MISSING)

    paced = run_signals(rig, np.concatenate([intervals, tail]), complexity, may_end, loop)
    if source.reports_late and not _reported(rig, paced.track, last):
        source.give_up(MAX_TAIL_S)
    return paced


def complete_screen(rig: Rig) -> None:
    """Fills the screen columns of every block that was measured with `defer_screen` since the last call."""
    display = rig.display
    if display.deferred:
        display.fit_chain(rig.backend, frames_in_flight=1)
        _run_until_reported(rig, intervals_ns(rig.settings.seed, "tail", 1), 1.0)
        for frames, first_number in display.deferred:
            display.source.fill(frames, first_number)
        display.deferred.clear()


def measure_latency(
    rig: Rig,
    planned: PlannedBlock,
    complexity: float,
    loop: Loop = COMPILED_LOOP,
    *,
    defer_screen: bool = False,
) -> Block:
    """With `defer_screen` it doesn't wait for a late source, and `complete_screen` must follow."""
    settings, source = rig.settings, rig.display.source
    in_flight = rig.backend.frames_in_flight
    settling = round(planned.settle_s * SIGNALS_PER_S)
    measured = slice(settling, settling + planned.signals)
    deferring = defer_screen and source.reports_late and source.keeps_reports
    intervals = np.concatenate(
        [
            intervals_ns(settings.seed, "settle", settling),
            intervals_ns(settings.seed, f"{planned.mode} {planned.round}", planned.signals),
            intervals_ns(settings.seed, "tail", DEFERRED_TAIL_SIGNALS * in_flight if deferring else 0),
        ]
    )
    rig.begin_block()
    opening_pair, opening_bracket = driver_pair(rig), bracket_pair(rig)
    run = run_signals if deferring else _run_until_reported
    track, generator_cores, thread_ids = run(rig, intervals, complexity, loop=loop)
    rig.end_work()
    closing_bracket, closing_pair = bracket_pair(rig), driver_pair(rig)

    signals = as_table(track.signals[measured])
    first = int(signals["frame_id"][0])
    signals["frame_id"] -= first
    if deferring:
        frames = as_table(track.frames[first : track.frames_done.load()])
        rig.display.deferred.append((frames, track.earlier_frames + first))
    else:
        frames = _frames_on_screen(rig, track, first)
    if rig.backend.clock is None:
        for mark in MARKS_OF_THE_GPU:
            frames[mark][:] = MISSING
    inner_pairs = as_table(track.pairs[:-1][track.pairs["cpu_ns"][:-1] != MISSING])
    tables = {
        "signals": signals,
        "frames": frames,
        "driver_pairs": _joined(opening_pair, inner_pairs, closing_pair),
        "bracket_pairs": _joined(opening_bracket, closing_bracket),
        "threads": thread_ids,
    }
    if rig.pair_a_frame:
        tables["frame_pairs"] = as_table(track.frame_pairs[first : track.frames_done.load()])
    telemetry = Telemetry(generator_cores=generator_cores)
    return rig.collect(Block(mode=planned.mode, complexity=complexity, telemetry=telemetry, tables=tables))
