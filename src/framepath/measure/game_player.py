"""Drives the Game mode's loop through one block: it settles the queue, and then lets the signals begin."""

import threading
from contextlib import suppress

import numpy as np

from framepath.clocks import execution_ns
from framepath.errors import FramepathError
from framepath.gpu.protocol import OK
from framepath.host.protocol import Host
from framepath.measure.game_loop import (
    FIRST_SPIN_NS,
    OUT_OF_ROWS,
    STATE_COLUMNS,
    Game,
    Rule,
    Slots,
    Work,
    play,
)
from framepath.measure.loop import Track
from framepath.measure.rig import NEVER_NS, as_table
from framepath.results.marks import MISSING, Table
from framepath.results.records import GpuClock
from framepath.screen.feedback import FeedbackRequest

# Enough to fill the GPU's queue and the display's.
FILLING_FRAMES = 6
PROBED_FRAMES = 14
ROUND_TRIP_FRAMES = 7
LEAD_FRAMES = FILLING_FRAMES + PROBED_FRAMES + ROUND_TRIP_FRAMES
# A loop that only the CPU holds back still has a Present and some bookkeeping between its frames.
CPU_BOUND_SHARE = 0.97
ENDLESS_FRAMES = 2**40


class LoopFailedError(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Player:
    """Its methods run on the timed thread. The interpreter runs between stretches, and never in one."""

    def __init__(self, slots: Slots, feedback: FeedbackRequest, track: Track, clock: GpuClock) -> None:
        state = np.zeros(1, [(name, np.int64) for name in STATE_COLUMNS])
        state["spin_ns"] = FIRST_SPIN_NS
        self.game = Game(slots, feedback, track, np.full(len(track.frames), MISSING), state)
        self.clock = clock
        self.settled = threading.Event()

    @property
    def begun(self) -> int:
        return int(self.game.state["begun"][0])

    def play(
        self, host: Host, work: Work, rule: Rule, frames: int = ENDLESS_FRAMES, until_ns: int = NEVER_NS
    ) -> Table:
        """Gives the frames that it began. The last may still be in flight."""
        first = self.begun
        status = play(host, self.game, work, rule, frames, until_ns)
        if status == OUT_OF_ROWS:
            raise FramepathError(
                "The GPU became several times as fast as when its load was set. Close other GPU programs, "
                "and run again."
            )
        if status != OK:
            raise LoopFailedError(status)
        return as_table(self.game.track.frames[first : self.begun])

    def drain(self, host: Host, work: Work) -> None:
        self.play(host, work, Rule(1), frames=0)

    def run(self, host: Host, work: Work, even_work: Work, rule: Rule, settle_ns: int) -> int:
        """A whole block, which leaves no frame in flight. `even_work` has the mean load in every frame."""
        try:
            self._take_first_image()
            self.play(host, even_work, rule._replace(just_in_time=False), until_ns=host.now_ns() + settle_ns)
            if rule.just_in_time:
                rule = self._timed_round_trip(host, even_work, rule)
            else:
                self._settle_queue(host, even_work, rule)
            self.settled.set()
            self.play(host, work._replace(shift=work.shift - self.begun), rule)
            self.drain(host, work)
        except LoopFailedError as error:
            # The frames that were presented have used up their numbers.
            with suppress(LoopFailedError):
                self.drain(host, work)
            return error.status
        finally:
            self.settled.set()
        return OK

    def _take_first_image(self) -> None:
        track = self.game.track
        if track.presenting and track.new_chain:
            if (status := self.game.slots.commands[0].wait_for_slot()) != OK:
                raise LoopFailedError(status)
            self.game.feedback.request(track.earlier_frames)

    def _timed_round_trip(self, host: Host, work: Work, rule: Rule) -> Rule:
        self.drain(host, work)
        frames = self.play(host, work, Rule(1), ROUND_TRIP_FRAMES)
        gpu_ns = execution_ns(self.clock, frames)
        trips_ns = (frames["fence_seen"] - frames["submit_start"] - gpu_ns)[gpu_ns != MISSING]
        # It aims at one frame on the GPU and one on the CPU, so a third is never in flight.
        return rule._replace(
            frames_in_flight=min(rule.frames_in_flight, 2),
            round_trip_ns=int(np.median(trips_ns)) if len(trips_ns) else 0,
        )

    def _settle_queue(self, host: Host, work: Work, rule: Rule) -> None:
        """Near the GPU's or the display's rate, a queue would take seconds to fill or to drain by itself.

        So it is filled, and the pace at which frames leave it is measured. It stays full if the loop would
        make frames faster than that, and is emptied if not.
        """
        uncapped = Rule(rule.frames_in_flight)
        self.play(host, work._replace(extra_particles=0), uncapped, FILLING_FRAMES)
        frames = self.play(host, work, uncapped, PROBED_FRAMES)
        if len(frames["consumer_wake"]) < PROBED_FRAMES:
            return
        leaving_ns = int(np.median(np.diff(frames["consumer_wake"])))
        cpu_ns = np.median(frames["submit_end"] - frames["consumer_wake"]) / CPU_BOUND_SHARE
        if max(rule.interval_ns, cpu_ns) > leaving_ns:
            self.drain(host, work)
            if self.game.track.presenting:
                host.sleep_until(host.now_ns() + (rule.frames_in_flight + 1) * leaving_ns)
