"""Visits to a game that is being played. Each is stored as a capture of its own, with its round."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime

import numpy as np
from msgspec.structs import replace

from framepath.actions import StartOver
from framepath.analysis.capture.series import counted_ms
from framepath.analysis.experiment.breaks import PAUSE_MS
from framepath.errors import FramepathError
from framepath.events import PROGRESS, Notice, Status, Tell, raise_if_cancelled
from framepath.machine.current import facts
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.results.capture import CAPTURE_TABLES, Capture
from framepath.results.machine import System
from framepath.results.marks import NS_PER_MS, empty_table
from framepath.results.records import Block, Result
from framepath.session.experiment.applying import Applier
from framepath.session.experiment.facts import check_change_was_made, check_expected, check_same_machine
from framepath.session.experiment.folder import Folder
from framepath.session.experiment.fresh_runs import visits_of_this_boot
from framepath.session.experiment.game_plan import SETTLE_S, options_of, recording_of, tuning_of
from framepath.session.experiment.plan import Plan
from framepath.session.experiment.schedule import Round, Schedule
from framepath.session.experiment.slices import HOLD_TRIAL_S
from framepath.session.experiment.visiting import duration_text
from framepath.session.recording import GAME_CLOSED, POLL_S, drawing, wait_in_game
from framepath.session.recording.chime import chime
from framepath.session.recording.game import Game
from framepath.session.recording.logger import Logger, NoFramesError
from framepath.session.tuning import Tuning, plan_tuning, put_back, tune
from framepath.tracing.client import TracerClient
from framepath.tracing.game.stream import TraceStream, open_tracer
from framepath.tracing.tracer.protocol import TraceError

# Long enough for a logger to learn which process draws.
FIRST_LOOK_S = 0.5
NO_TRACE = "A side asks for tracing, so it can't be measured without a trace."


class GameClosedError(FramepathError):
    def __init__(self) -> None:
        super().__init__(GAME_CLOSED)


class Playing:
    def __init__(
        self, plan: Plan, schedule: Schedule, folder: Folder, applier: Applier, at_end: ExitStack, tell: Tell
    ) -> None:
        """`at_end` takes leave of the game, once the machine is put back: that can take as long as play."""
        self.plan, self.schedule, self.folder, self.applier = plan, schedule, folder, applier
        self.at_end, self.tell = at_end, tell
        self.recording = recording_of(plan, schedule)._replace(unbroken=True)
        self.systems: dict[int, System] = {}
        self.last_game: Game | None = None
        self.tracer: TracerClient | None = None

    def measure(self, rounds: Sequence[Round]) -> None:
        with ExitStack() as stack:
            if any(options_of(self.plan, side).get("trace") for side in self.plan.sides):
                # Before the game starts, since it may ask for rights on the terminal.
                self.tracer = open_tracer(self.tell)
                stack.callback(self.tracer.close)
                if self.tracer.reason:
                    raise FramepathError(f"{NO_TRACE} {self.tracer.reason}")
            if self.schedule.switching == "boot":
                self._measure_boot()
            else:
                self._measure_rounds(rounds)

    def _measure_rounds(self, rounds: Sequence[Round]) -> None:
        for index, side in enumerate(self.plan.sides):
            # Before the game covers the terminal.
            with self.applier.applied(side):
                time.sleep(HOLD_TRIAL_S if side.hold else 0)
                self._note_system(index)
        self._tell_length(rounds)
        if self.schedule.switching == "run":
            for one in rounds:
                for index in one.order:
                    self._launch_for(index, one, self._status(one, rounds))
            return
        game, logger = self._start(0)
        self._chime(starting=True)
        for one in rounds:
            self.tell(self._status(one, rounds))
            visits = {}
            for index in one.order:
                with self.applier.applied(self.plan.sides[index]):
                    visits[index] = self._visit(game, logger, index, one, self.schedule.settle_s)
            for index, result in visits.items():
                self._save(index, result)
        self._chime(starting=False)

    def _measure_boot(self) -> None:
        one, indices = visits_of_this_boot(self.plan, self.schedule, self.folder)
        for index in indices:
            self.folder.record.next_side = self.folder.record.sides[index].name
            self.folder.save_record()
            status = Status(f"{self.plan.sides[index].name}: play for {self._length([one], 1)}", 0)
            self._launch_for(index, one, status)

    def _launch_for(self, index: int, one: Round, status: Status) -> None:
        """The game of the visit before must be gone first, and only its player may insist on that."""
        self.at_end.close()
        while self.last_game and self.last_game.launched and self.last_game.without_launcher():
            self.tell(Status("Close the game to go on", status.done))
            raise_if_cancelled()
            time.sleep(5 * POLL_S)
        with self.applier.applied(self.plan.sides[index]):
            if index not in self.systems:
                self._note_system(index)
            # Most of the settling comes first, since a splash screen may draw before the game's process does.
            settle_s = min(self.schedule.settle_s, SETTLE_S)
            game, logger = self._start(index, self.schedule.settle_s - settle_s)
            self._chime(starting=True)
            self.tell(status)
            result = self._visit(game, logger, index, one, settle_s)
        self._chime(starting=False)
        self._save(index, result)

    def _start(self, index: int, loading_s: float = 0) -> tuple[Game, Logger]:
        env = self.plan.sides[index].env
        self.last_game = game = Game(self.plan.process, env)
        logger = self.at_end.enter_context(drawing(game, self.recording, self.tell))
        if env and not game.without_launcher() <= game.family:
            raise FramepathError(
                "A launcher that was already running started the game, so the side's environment never "
                "reached it. Give the command of the game itself, or close the launcher first."
            )
        waiting_s = self.recording.delay_s + loading_s
        self.tell(Status(f"Starting in {waiting_s:.0f} s", 0))
        _wait(waiting_s, game)
        game.look()
        logger.begin()
        _wait(FIRST_LOOK_S, game)
        with suppress(NoFramesError):
            logger.end()
        return game, logger

    def _visit(self, game: Game, logger: Logger, index: int, one: Round, settle_s: float) -> Result:
        side = self.plan.sides[index]
        tracer = self.tracer if options_of(self.plan, side).get("trace") else None
        with self._tuned(game, tuning_of(self.plan, side)), _traced(tracer):
            _wait(settle_s, game)
            created_utc = datetime.now(UTC).isoformat(timespec="seconds")
            result = _frames_of(one.signals / SIGNALS_PER_S, game, logger)
        result.label, result.created_utc = self.folder.record.sides[index].name, created_utc
        result.system = replace(self.systems[index], gpu=result.system.gpu, driver=result.system.driver)
        result.blocks[0].round = one.number
        self._check_same_game(result)
        return result

    @contextmanager
    def _tuned(self, game: Game, wanted: Tuning) -> Iterator[None]:
        planned = plan_tuning(game.without_launcher(), wanted) if wanted != Tuning() else []
        self.applier.commands.note_tuned(planned)
        try:
            tune(planned)
            yield
        finally:
            # If a second Ctrl-C cuts this short, the guardian still has the note.
            put_back(planned)
            self.applier.commands.note_tuned([])

    def _note_system(self, index: int) -> None:
        """With the side applied."""
        side, now = self.plan.sides[index], Result(system=facts.describe_system(None))
        check_expected(side, now)
        if self.schedule.switching == "boot":
            check_change_was_made(self.plan, index, now, self.folder.results, self.tell)
        else:
            check_same_machine(side, now, self.folder.results[index])
        self.systems[index] = now.system

    def _check_same_game(self, result: Result) -> None:
        earlier = (each.capture for results in self.folder.results for each in results)
        was = next((capture.application for capture in earlier if capture and capture.application), None)
        if was and result.capture and (now := result.capture.application) and now != was:
            raise FramepathError(f"The earlier rounds are of {was}, but this is {now}.", StartOver())

    def _save(self, index: int, result: Result) -> None:
        self.folder.new_writer(index).commit(result)
        result.blocks[0].tables = {}
        self.folder.results[index].append(result)

    def _chime(self, *, starting: bool) -> None:
        if not self.recording.silent:
            chime(starting=starting)

    def _length(self, rounds: Sequence[Round], sides: int) -> str:
        return duration_text(sides * sum(map(self.schedule.seconds, rounds)))

    def _status(self, one: Round, rounds: Sequence[Round]) -> Status:
        """It never names the side, which could sway how someone plays."""
        left = self._length(rounds[rounds.index(one) :], len(self.plan.sides))
        count = len(self.schedule.rounds)
        return Status(f"Round {one.number + 1} of {count}: play for {left} more", one.number / count)

    def _tell_length(self, rounds: Sequence[Round]) -> None:
        count, sides = len(self.schedule.rounds), len(self.plan.sides)
        what = f"Resuming with the last {len(rounds)} of {count}" if len(rounds) < count else str(count)
        how = "as you usually do" if self.schedule.switching == "slice" else "in all, launched for each visit"
        length = self._length(rounds, sides)
        self.tell(
            Notice(
                f"{what} round{'s' * (count > 1)} of {sides} sides. Play for about {length}, {how}.",
                code=PROGRESS,
            )
        )


@contextmanager
def _traced(tracer: TracerClient | None) -> Iterator[None]:
    """All that a traced recording does while the game is played. A trace that failed would seem free."""
    if not tracer:
        yield
        return
    with ExitStack() as stack:
        try:
            stream = TraceStream(tracer, stack)
        except TraceError as error:
            raise FramepathError(f"{NO_TRACE} {error}") from error
        yield
        stream.stop()
        if stream.cut_short:
            raise FramepathError(f"{NO_TRACE} {stream.cut_short}")


def _wait(seconds: float, game: Game) -> None:
    if not wait_in_game(seconds, game):
        raise GameClosedError


def _frames_of(seconds: float, game: Game, logger: Logger) -> Result:
    """A wait for a frame that outlasts the visit is kept as one frame, as long as the part that was seen."""
    logger.begin()
    _wait(seconds, game)
    presents, result = empty_table(CAPTURE_TABLES["presents"]), None
    with suppress(NoFramesError):
        result = logger.end()
    # Its launcher may well stay.
    if not game.without_launcher():
        raise GameClosedError
    if result and result.capture and result.capture.sample_interval_ms is None:
        presents = result.blocks[0].tables["presents"]
    else:
        result = Result(kind="capture", complete=True, capture=Capture(), blocks=[Block(mode="capture")])
        result.blocks[0].tables["presents"] = presents
    seen_ms = float(np.nansum(counted_ms(result, "frame_time")))
    if (unseen_ms := 1000 * seconds - seen_ms) >= PAUSE_MS or not seen_ms:
        wait = empty_table(presents, 1)
        wait["frame_time_ns"][0], wait["generated"][0] = round(unseen_ms * NS_PER_MS), 0
        wait["time_ns"][0] = presents["time_ns"].max(initial=0) + wait["frame_time_ns"][0]
        result.blocks[0].tables["presents"] = {key: np.append(presents[key], wait[key]) for key in presents}
    return result
