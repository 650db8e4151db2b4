"""Visits as slices of one worker, which waits while a side is applied and while rounds are saved."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from msgspec.structs import replace

from framepath.errors import FramepathError
from framepath.events import Status
from framepath.measure.messages import CallResult, CompleteScreen, Finish, Snapshot
from framepath.results.marks import Table
from framepath.results.modes import needs_load
from framepath.results.records import Block, Result
from framepath.results.writer import ResultWriter
from framepath.session.experiment.schedule import Round
from framepath.session.experiment.visiting import ExperimentSession
from framepath.session.keeping import commit
from framepath.session.supervisor import WorkerProcess, check_required, stop_reason

HOLD_TRIAL_S = 0.3
STARTING_S, CALIBRATING_S = 5, 10
# What the worker spends around a slice: clock pairs, sensors and starting threads.
SLICE_OVERHEAD_S = 0.06
# Waiting for a late source of ScreenTime takes at most this share of the time.
SCREEN_WAIT_SHARE = 0.1


class Recording:
    """Each side's result, which holds only whole rounds."""

    def __init__(self, session: ExperimentSession, described: list[Result]) -> None:
        self.session, self.results = session, described
        self.writers: list[ResultWriter] = []
        self.deferred: list[Block] = []
        self.final_blocks = 0
        self.screen_due_s = 0.0

    def update(self, side: int, latest: Result, block: Block | None = None) -> None:
        known = self.results[side]
        self.results[side] = replace(
            latest, system=known.system, blocks=known.blocks + ([block] if block else [])
        )

    def end_round(self, worker: WorkerProcess, *, last: bool) -> None:
        """Every round is saved at once. Its ScreenTime may follow some rounds later."""
        started_s = time.monotonic()
        if not (last or started_s >= self.screen_due_s):
            self.save()
            return
        worker.send(CompleteScreen())
        completed = cast(list[Table], worker.receive(CallResult, self.session.tell).value)
        self.screen_due_s = started_s + (time.monotonic() - started_s) / SCREEN_WAIT_SHARE
        for block, frames in zip(self.deferred, completed, strict=bool(completed)):
            block.tables["frames"] = frames
        self.save(again_from=self.final_blocks if completed else None)
        # The file has these marks for good, so a long experiment need not grow in memory.
        for result in self.results:
            for block in result.blocks[self.final_blocks :]:
                block.tables = {}
        self.deferred, self.final_blocks = [], len(self.results[0].blocks)

    def save(self, again_from: int | None = None) -> None:
        if not any(result.blocks for result in self.results):
            return
        self.writers = self.writers or [
            self.session.folder.new_writer(side) for side in range(len(self.results))
        ]
        for writer, result in zip(self.writers, self.results, strict=True):
            commit(writer, result, again_from=again_from)


def measure_slices(session: ExperimentSession, rounds: Sequence[Round]) -> None:
    sides, tell = range(len(session.jobs)), session.tell
    switching_s = len(sides) * (_try_commands(session, 0) + SLICE_OVERHEAD_S)
    calibrating = needs_load(session.jobs[0].settings.modes)
    session.tell_length(rounds, switching_s, STARTING_S + CALIBRATING_S * calibrating + switching_s)
    with session.worker(0) as worker:
        # The load is calibrated under the reference.
        with session.applied(0):
            worker.receive(Snapshot, tell)
        with session.applied(0):
            described = [session.try_side(worker, 0, rounds[0].modes[0], tell)]
        _measure_opening(session, worker, described[0], rounds)
        tell(Status("Trying each side", 0))
        for side in sides[1:]:
            if session.plan.sides[side].hold:
                _try_commands(session, side)
            with session.applied(side):
                described.append(session.try_side(worker, side, rounds[0].modes[0], tell))
        recording = Recording(session, described)
        try:
            for one in rounds:
                tell(Status(session.name_of(one), session.share_before(one)))
                measured = {}
                for side in one.order:
                    with session.applied(side):
                        measured[side] = session.visit(worker, side, one, one.modes[0], tell)
                for side, (result, block) in measured.items():
                    recording.update(side, result, block)
                    recording.deferred += [block] if session.defers_screen(one.modes[0]) else []
                recording.end_round(worker, last=one is rounds[-1])
            worker.send(Finish(tuple(job.settings for job in session.jobs)))
            for side in sides:
                recording.update(side, session.receive(worker, side, tell).result)
            recording.save()
        except (FramepathError, KeyboardInterrupt) as error:
            worker.kill()
            for result in recording.results:
                result.stop_reason = None if result.complete else stop_reason(error, session.folder.path)
            # If the disk is the trouble, the first error says so.
            with suppress(FramepathError):
                recording.save()
            raise
        worker.let_exit()
    check_required(recording.results[0])


def _measure_opening(
    session: ExperimentSession, worker: WorkerProcess, described: Result, rounds: Sequence[Round]
) -> None:
    blocks = []
    for one in session.opening_visits(rounds):
        session.tell(Status(f"Measuring {session.plan.sides[0].name} alone", 0))
        with session.applied(0):
            blocks.append(session.visit(worker, 0, one, one.modes[0], session.tell, opening=True)[1])
    session.folder.save_opening(replace(described, blocks=blocks))


def _try_commands(session: ExperimentSession, side: int) -> float:
    """Gives the time that switching to the side takes."""
    started_s = time.monotonic()
    waiting_s = HOLD_TRIAL_S if session.plan.sides[side].hold else 0
    with session.applied(side):
        time.sleep(waiting_s)
    return time.monotonic() - started_s - waiting_s
