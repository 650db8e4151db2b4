"""Watches the rest of the PC while a game is recorded: its counters always, and a trace if asked."""

from contextlib import ExitStack
from typing import Self

from msgspec.structs import replace

from framepath.actions import TraceGame
from framepath.analysis.capture.summary import stutter_rows
from framepath.events import Notice, Tell, tell_nobody
from framepath.machine.suspects import NOTICE_CODE, Suspects
from framepath.reports.pages.causes import suspects_sentence
from framepath.results.marks import NS_PER_MS
from framepath.results.records import Result
from framepath.results.trace import PROCESS, BlockTrace, mean_suspects
from framepath.session.recording.game import Game
from framepath.session.recording.logger import Logger
from framepath.tracing.game.stream import SOURCE, TraceStream, open_tracer
from framepath.tracing.game.stutters import GameTrace, Stutter, add_stutters
from framepath.tracing.tracer.protocol import TraceError

INTERRUPTED = "The search for causes was interrupted."


class Investigator:
    """Make it before the game starts, since it may ask for rights on the terminal."""

    def __init__(self, game: Game, trace: bool, tell: Tell) -> None:
        self.game, self.tell = game, tell
        self.tracer = open_tracer(tell) if trace else None
        self.suspects = Suspects(tell_nobody)
        self.stream: TraceStream | None = None
        self.reason: str | None = None
        self.stack = ExitStack()
        if self.tracer and self.tracer.reason:
            tell(Notice(f"Recording without a trace. {self.tracer.reason}"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def begin(self) -> None:
        """Before the logger begins a run."""
        self.stack.close()
        self.stream = self.reason = None
        self.suspects = Suspects(tell_nobody)
        self.suspects.own_processes |= self.game.process_ids
        self.suspects.begin_block()
        if self.tracer:
            try:
                self.stream = TraceStream(self.tracer, self.stack)
            except TraceError as error:
                self.reason = str(error)

    def stop(self) -> None:
        """After the logger has ended it."""
        if self.stream:
            self.stream.stop()
        self.suspects.own_processes |= self.game.process_ids | {self.game.drawing_id or 0}
        self.suspects.end_work()

    def add_to(self, result: Result, logger: Logger) -> None:
        block, found = result.blocks[0], stutter_rows(result)
        suspects = mean_suspects(self.suspects.found)
        # People share results, and a program that was merely busy is none of their readers' business.
        block.suspects = [one for one in suspects if one.kind != PROCESS]
        if self.suspects.found:
            game = result.capture.application if result.capture else None
            cores = sum(one.cores or 0 for one in suspects if one.kind == PROCESS and one.name != game)
            block.telemetry = replace(block.telemetry, other_cpu_cores=cores)
        if self.tracer:
            block.trace = BlockTrace(source=SOURCE, reason=self.reason or INTERRUPTED)
        if stream := self.stream:
            extra_ns = ((found.length_ms - found.usual_ms) * NS_PER_MS).astype(int)
            stutters = list(map(Stutter, found.rows.tolist(), extra_ns.tolist()))
            drawing = {self.game.drawing_id} if self.game.drawing_id else set()
            trace = GameTrace(
                stream.spool, stream.census, drawing | self.game.process_ids, stream.own_processes
            )
            try:
                if not stream.spool.chunks:
                    raise TraceError(stream.cut_short or "The kernel's trace is empty.")
                traced = add_stutters(block, trace, logger.logged_frames(result), stutters)
                block.trace = replace(traced, source=SOURCE, reason=stream.cut_short)
            except TraceError as error:
                block.trace = BlockTrace(source=SOURCE, reason=str(error))
            self.stack.close()
        explained = block.trace and block.trace.holders
        if len(found.rows) and not explained and (named := suspects_sentence(suspects)):
            self.tell(Notice(named, None if self.tracer else TraceGame(), NOTICE_CODE))

    def close(self) -> None:
        self.stack.close()
        if self.tracer:
            self.tracer.close()
