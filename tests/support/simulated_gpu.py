"""A host and a GPU on a clock of their own, for the Game mode's real compiled loop. A second takes 5 ms."""

import threading
from typing import NamedTuple

import numba
import numpy as np

from framepath.gpu.protocol import OK
from framepath.measure import game_loop, game_player, loop
from framepath.measure.game_loop import Slots, Work
from framepath.measure.stimulus import intervals_ns
from framepath.native import Word, compiled_methods, new_word
from framepath.results.marks import FRAME_COLUMNS, MISSING, PAIR_COLUMNS, SIGNAL_COLUMNS
from framepath.results.records import GpuClock
from framepath.screen.feedback import FeedbackRequest

CLOCK_READ_NS, RECORDING_NS, LAUNCH_NS, FENCE_NS = 1_000, 30_000, 70_000, 80_000
# The timer wakes up to this late.
TIMER_NS = 300_000
# Its counter wraps every 0.27 s.
CLOCK = GpuClock(period_ns=1.0, valid_bits=28)
NOW, SLEPT, GPU_FREE, REUSED_EARLY = range(4)
TAKES, BEGIN, END, BUSY = range(4)


@compiled_methods
class SimulatedHost(NamedTuple):
    world: np.ndarray
    signal_ns: np.ndarray
    published: Word
    generator_done: Word

    def now_ns(self):
        self.world[NOW] += CLOCK_READ_NS
        sent = self.published.load()
        while sent < len(self.signal_ns) and self.signal_ns[sent] <= self.world[NOW]:
            sent += 1
        self.published.store(sent)
        self.generator_done.store(int(sent == len(self.signal_ns)))
        return self.world[NOW]

    def sleep_until(self, deadline_ns):
        woke_ns = deadline_ns + deadline_ns * 7919 % TIMER_NS
        self.world[SLEPT] += woke_ns - self.world[NOW]
        self.world[NOW] = woke_ns

    def current_cpu(self):
        return 0

    def run_queue_ns(self):
        return MISSING


@compiled_methods
class SimulatedCommands(NamedTuple):
    """A frame takes as many ns as its first pass's first constant."""

    world: np.ndarray
    slot: np.ndarray

    def record(self, passes):
        self.world[REUSED_EARLY] += self.slot[BUSY]
        self.world[NOW] += RECORDING_NS
        self.slot[TAKES] = passes[0, 0]
        return OK

    def submit(self):
        self.slot[BEGIN] = max(self.world[NOW] + LAUNCH_NS, self.world[GPU_FREE])
        self.slot[END] = self.world[GPU_FREE] = self.slot[BEGIN] + self.slot[TAKES]
        self.slot[BUSY] = 1
        return OK

    def is_finished(self):
        return self.world[NOW] >= self.slot[END] + FENCE_NS

    def wait_for_fence(self):
        waited_ns = max(self.slot[END] + FENCE_NS - self.world[NOW], 0)
        self.world[NOW] += waited_ns
        self.world[SLEPT] += waited_ns
        return OK

    def read_timestamps(self, frame):
        frame["gpu_begin_ticks"] = self.slot[BEGIN] % 2**28
        frame["gpu_end_ticks"] = self.slot[END] % 2**28
        # The test's own record of the truth, in a column that a run without a window leaves alone.
        frame["screen_time"] = self.slot[END]
        self.slot[BUSY] = 0
        return OK

    def read_clock_pair(self, host, pair):
        return False

    def copy_to_window(self):
        return OK

    def present(self, number):
        return OK

    def read_last_copy(self, frame, later_frames):
        return OK

    def read_screen_times(self, host, frames, first_number):
        pass

    def wait_for_slot(self):
        return OK


def compile_apart(patch):
    """Outside Numba's cache, whose index would otherwise name these classes to every real run."""
    uncached = numba.njit(nogil=True, _nrt=False, error_model="numpy")
    patch.setattr(game_loop, "take_clock_pair", uncached(loop.take_clock_pair.py_func))
    patch.setattr(game_player, "play", uncached(game_loop.play.py_func))


class Played(NamedTuple):
    fps: float
    latency_ms: float
    lateness_p99_ms: float
    busy_share: float
    """Of the time, how much the CPU was not asleep."""


def play(rule, gpu_ms, cpu_ms, signals=600, **delays_ns):
    """`gpu_ms` is one time, or a time for each frame in turn. The figures leave out the first 15 signals."""
    world, signal_ns = np.array([10**12, 0, 0, 0]), np.full(signals, 2**62)
    words = [new_word() for _ in range(4)]
    host = SimulatedHost(world, signal_ns, *words[:2])
    counts = (SIGNAL_COLUMNS, signals), (FRAME_COLUMNS, 4 * signals), (PAIR_COLUMNS, 2), (PAIR_COLUMNS, 0)
    delays = loop.Delays(cpu_processing=round(cpu_ms * 1e6), **delays_ns)
    track = loop.Track(*(loop.new_rows(*each) for each in counts), delays, False, False, 0, *words)
    commands = tuple(SimulatedCommands(world, np.zeros(4, np.int64)) for _ in range(3))
    data = np.zeros((1, 2), np.uint32)
    slots = Slots(commands, (data,) * 3, CLOCK.period_ns, 64 - CLOCK.valid_bits)
    player = game_player.Player(slots, FeedbackRequest(), track, CLOCK)

    class StartsTheSignals(threading.Event):
        def set(self):
            if not self.is_set():
                signal_ns[:] = world[NOW] + np.cumsum(intervals_ns(0, "simulated", signals))
            super().set()

    def work(times_ms):
        passes = np.rint(np.reshape(times_ms, (-1, 1, 1)) * 1e6).astype(np.uint32)
        return Work(np.zeros((1, 5), np.int64), data, 0, passes)

    player.settled = StartsTheSignals()
    assert player.run(host, work(gpu_ms), work(np.mean(gpu_ms)), rule, 50_000_000) == OK
    assert not world[REUSED_EARLY]
    assert track.frames_done.load() == player.begun
    rows = track.signals["frame_id"][15:]
    made, frames = slice(rows[0], rows[-1] + 1), track.frames
    assert (frames["consumer_wake"][rows] >= signal_ns[15:]).all()
    return Played(
        fps=1e9 / np.diff(frames["consumer_wake"][made]).mean(),
        latency_ms=(frames["screen_time"][rows] - signal_ns[15:]).mean() / 1e6,
        lateness_p99_ms=np.percentile((frames["consumer_wake"] - player.game.due)[made], 99) / 1e6,
        busy_share=1 - world[SLEPT] / (world[NOW] - 10**12),
    )
