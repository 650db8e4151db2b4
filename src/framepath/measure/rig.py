"""Runs the timed threads, and watches them from the worker's main thread."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from framepath.errors import FramepathError
from framepath.gpu.protocol import OK, OUT_OF_DATE, Backend, Rows
from framepath.gpu.scene import Words
from framepath.host.current import system
from framepath.host.protocol import Host
from framepath.measure.loop import Scene, new_rows
from framepath.measure.simulation import make_particles
from framepath.measure.unpaced import UnpacedRun, repeat
from framepath.native import Word, new_word
from framepath.recorder import Recorder
from framepath.results.marks import FRAME_COLUMNS, MISSING, NS_PER_S, Table
from framepath.results.records import Block, Settings
from framepath.screen.display import Display

HEADLESS_POLL_S, WINDOW_POLL_S = 0.25, 0.05
STALL_S = 10
NEVER_NS = 2**62
# By the last mark that the unfinished frame has.
STALL_CAUSES = {
    "consumer_wake": "The simulation did not finish",
    "submit_start": "The GPU's driver did not take a frame",
    "present_start": "Present did not return: the window is hidden, or the compositor has stopped",
    "fence_wait": "The GPU did not answer",
    "fence_seen": "The display took no frame: the window is hidden, or the compositor has stopped",
}


class OutOfDateError(FramepathError):
    """The swap chain no longer fits the window or the display. A new one may."""


class TimedThread(threading.Thread):
    """A daemon, since nothing can interrupt a driver's call."""

    def __init__(self, work: Callable[[Host], int], event: system.Event, cpu: int | None) -> None:
        super().__init__(daemon=True)
        self.work, self.event, self.cpu = work, event, cpu
        self.outcome: int | BaseException = OK
        self.cpu_s = 0.0

    def run(self) -> None:
        try:
            with system.this_thread(self.event, self.cpu) as host:
                self.outcome = self.work(host)
        except BaseException as error:
            self.outcome = error
        self.cpu_s = time.thread_time()


class Progress(NamedTuple):
    frames: Rows
    frames_done: Word


def as_table(rows: Rows) -> Table:
    return {name: rows[name].copy() for name in rows.dtype.names or ()}


class Rig:
    def __init__(self, backend: Backend, settings: Settings, heartbeat: Callable[[], None]) -> None:
        self.backend, self.settings, self.heartbeat = backend, settings, heartbeat
        self.display = Display()
        self.recorders: list[Recorder] = []
        self.event = system.Event()
        self.particles = make_particles(settings.seed)
        self.paced_frames = 0
        self.pair_a_frame = False

    def scene(self, passes: Words) -> Scene:
        return Scene(self.particles, self.backend.instances, passes)

    def thread(self, work: Callable[[Host], int], *, consumer: bool = False) -> TimedThread:
        return TimedThread(work, self.event, self.settings.pin_consumer if consumer else None)

    def run(
        self,
        threads: Sequence[TimedThread],
        progress: Progress,
        each_poll: Callable[[], None] | None = None,
    ) -> None:
        """Until all have ended. `progress` is the first thread's. After an error they may still run."""
        poll_s = WINDOW_POLL_S if self.display.window else HEADLESS_POLL_S
        for thread in threads:
            thread.start()
        # Polls are counted, not timed, so that a suspend is no stall.
        idle_polls, last_done = 0, 0
        for thread in threads:
            while thread.join(poll_s) or thread.is_alive():  # type: ignore[func-returns-value]
                self.attend()
                done = progress.frames_done.load()
                idle_polls = 0 if done != last_done else idle_polls + 1
                last_done = done
                if idle_polls * poll_s > STALL_S:
                    raise FramepathError(_stall(progress))
                if each_poll:
                    each_poll()
            self.attend()
            if isinstance(thread.outcome, BaseException):
                raise thread.outcome
            if thread.outcome != OK:
                kind = OutOfDateError if thread.outcome == OUT_OF_DATE else FramepathError
                raise kind(self.backend.explain(thread.outcome))

    def begin_block(self) -> None:
        for recorder in self.recorders:
            recorder.begin_block()

    def end_work(self) -> None:
        for recorder in self.recorders:
            recorder.end_work()

    def collect(self, block: Block) -> Block:
        for recorder in self.recorders:
            recorder.collect(block)
        return block

    def attend(self) -> None:
        self.display.attend()
        self.heartbeat()

    def repeat(self, scene: Scene, run: UnpacedRun) -> Table:
        """On the consumer's CPU. Gives the frames that were made."""
        thread = self.thread(lambda host: repeat(host, self.backend.commands, scene, run), consumer=True)
        self.run([thread], Progress(run.frames, run.frames_done))
        return as_table(run.frames[: run.frames_done.load()])


def new_unpaced_run(
    *,
    at_least: int,
    seconds: float = 0,
    at_most: int = 0,
    limit_s: float | None = None,
    simulating: bool = False,
    drawing: bool = False,
) -> UnpacedRun:
    frames = new_rows(FRAME_COLUMNS, max(at_least, at_most))
    until_ns = system.now_ns() + round(seconds * NS_PER_S)
    limit_ns = NEVER_NS if limit_s is None else system.now_ns() + round(limit_s * NS_PER_S)
    return UnpacedRun(frames, at_least, until_ns, limit_ns, simulating, drawing, new_word(), new_word())


def _stall(progress: Progress) -> str:
    done = progress.frames_done.load()
    frames = progress.frames[done : done + 1]
    reached = [cause for mark, cause in STALL_CAUSES.items() if np.any(frames[mark] != MISSING)]
    cause = reached[-1] if reached else "No frame began"
    return f"{cause} ({STALL_S} s). Look at the system's log for a driver fault, and run again."
