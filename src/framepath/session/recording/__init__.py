"""Records a game's frames: under MangoHud on Linux, with PresentMon on Windows."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from framepath.actions import Record
from framepath.analysis.repeats.rates import frame_rate
from framepath.analysis.study.grid import Pass
from framepath.claims import writing
from framepath.errors import CancelledError, FramepathError, UsageError
from framepath.events import PROGRESS, Notice, Status, Tell, as_part, raise_if_cancelled, tell_nobody
from framepath.output import check_output
from framepath.results.records import Result
from framepath.results.survey import Ability
from framepath.session.grid_folders import folder_for
from framepath.session.recording.causes import Investigator
from framepath.session.recording.chime import chime
from framepath.session.recording.game import Game, check_command
from framepath.session.recording.logger import Logger
from framepath.session.result_folder import ResultFolder, check_run_count, file_writer

MIN_LENGTH_S, MAX_LENGTH_S = 1, 3600
# Games compile shaders for minutes before their first frame.
FIRST_FRAME_S = 600
HINT_AFTER_S = 20
POLL_S = 0.1
GAME_CLOSED = "The game closed."
GAME_STAYS = "The game is still open. Close it when you are ready."
IF_UNSEEN = (
    "If it is drawing, give the name of its running program; an anti-cheat program may also hide it."
    if sys.platform == "win32"
    else "If it is drawing with no overlay, MangoHud hasn't loaded: try `mangohud` with its command."
)


class RecordOptions(NamedTuple):
    command: Sequence[str] = ()
    process: str | None = None
    """On Windows: the game's name or PID, if it is running already or `command` only asks a launcher."""
    length_s: float = 60
    delay_s: float = 5
    """From the game's first frame to the first run, and between runs."""
    runs: int | None = None
    label: str = ""
    keep_open: bool = False
    silent: bool = False
    presentmon: Path | None = None
    trace: bool = False
    unbroken: bool = False
    """The runs are many and short, so the capture tool must not start anew for each."""


def check_recording() -> Ability:
    """For `doctor`: what `record` would use, or what it lacks and how to get that."""
    if sys.platform == "win32":
        from framepath.presentmon import program, rights

        if not program.find_program():
            return Ability("unavailable", program.explain_absence(None))
        if not rights.may_trace():
            return Ability("unavailable", rights.NO_RIGHT)
        return Ability("ready", "With PresentMon.")
    from framepath.session.recording import mangohud

    if (version := mangohud.find_version()) is None:
        return Ability("unavailable", mangohud.NOT_FOUND)
    if version >= mangohud.WRITES_AT_ONCE:
        return Ability("ready", f"With MangoHud {'.'.join(map(str, version))}.")
    return Ability("ready", "With a MangoHud older than 0.6.9, which misses a few frames every few seconds.")


def record(
    output: Path, plan: RecordOptions, *, append: bool = False, force: bool = False, tell: Tell = tell_nobody
) -> list[Result]:
    """Saves each run as it ends. With `plan.runs` or `append`, `output` is a folder."""
    check_options(plan)
    count = plan.runs or 1
    folder = ResultFolder(output, append=append, force=force) if plan.runs or append else None
    check_output(folder.next_path() if folder else output, force=force)
    game, results = Game(plan.process), list[Result]()

    def keep(result: Result) -> None:
        nonlocal folder
        if append and not results:
            # The game's settings may have changed since the folder's runs, and no log says so.
            own = folder_for([Pass(output, result, frame_rate(result))], output, tell)
            folder = ResultFolder(own, append=True, force=False)
        (folder.next_writer(tell) if folder else file_writer(output, tell, force=force)).commit(result)
        results.append(result)

    with (
        writing(output),
        Investigator(game, plan.trace, tell) as investigator,
        drawing(game, plan, tell) as logger,
    ):
        for index in range(count):
            tell_run = as_part(tell, f"Run {index + 1} of {count}", index, count) if count > 1 else tell
            tell_run(Status(f"Starting in {plan.delay_s:g} s", 0))
            if not wait_in_game(plan.delay_s, game):
                break
            _run(game, logger, investigator, plan, keep, tell_run, may_be_empty=bool(results))
    if not results:
        raise FramepathError(
            "The game closed before the recording began. Give it a shorter delay.",
            Record({"delay": "SECONDS"}),
        )
    if len(results) < count:
        tell(Notice(f"{GAME_CLOSED} {len(results)} of {count} runs were recorded."))
    return results


@contextmanager
def drawing(game: Game, plan: RecordOptions, tell: Tell) -> Iterator[Logger]:
    """From the game's first frame. At the end, a game that we launched is asked to close, or waited for."""
    if not plan.command and not game.is_running():
        raise FramepathError(f"No program {plan.process} is running. Start the game, or check its name.")
    with (
        tempfile.TemporaryDirectory(prefix="framepath-", ignore_cleanup_errors=True) as scratch,
        ExitStack() as stack,
    ):
        if sys.platform == "win32":
            from framepath.presentmon import program

            # Also between runs, when no PresentMon of ours is running.
            claim = program.claim_session()
            stack.callback(claim.close)
            if not claim.held:
                raise FramepathError(program.BUSY)
        logger = _open_logger(game, Path(scratch), plan)
        stack.callback(_leave, game, plan, tell)
        stack.callback(logger.close)
        logger.start(plan.command)
        _await_frames(game, logger, plan, tell)
        yield logger


def check_options(plan: RecordOptions) -> None:
    if sys.platform != "win32" and (plan.process or not plan.command):
        raise UsageError(
            "On Linux the game must be started under MangoHud, so give its command after --, without "
            "--process, as in: -- ./game"
        )
    if not plan.command and not plan.process:
        raise UsageError("Name a running game with --process NAME, or give its command after --.")
    if plan.runs is not None:
        check_run_count(plan.runs)
    if plan.command:
        check_command(plan.command)


def _open_logger(game: Game, folder: Path, plan: RecordOptions) -> Logger:
    if sys.platform == "win32":
        from framepath.session.recording.presentmon import PresentMonLogger
        from framepath.session.recording.presentmon_unbroken import UnbrokenPresentMonLogger

        kind = UnbrokenPresentMonLogger if plan.unbroken else PresentMonLogger
        return kind(game, folder, plan.presentmon, max(plan.length_s, FIRST_FRAME_S))
    else:
        from framepath.session.recording.mangohud import open_logger

        return open_logger(game, folder, plan.command)


def _await_frames(game: Game, logger: Logger, plan: RecordOptions, tell: Tell) -> None:
    tell(Status("Waiting for the game to draw", 0))
    began_s, hinted = time.monotonic(), False
    while not logger.sees_frames():
        raise_if_cancelled()
        game.look()
        # A named game that a launcher has yet to start is not one that has closed.
        if not game.is_running() and (game.named or not plan.process):
            hint = "the running game's name" if sys.platform == "win32" else "Steam's launch options"
            raise FramepathError(
                "The game closed before any frame of it was seen. If its command only asks a launcher to "
                f"start it, use {hint}."
            )
        waited_s = time.monotonic() - began_s
        if waited_s > FIRST_FRAME_S:
            raise FramepathError(
                f"No frame of the game was seen in {FIRST_FRAME_S // 60} minutes. {IF_UNSEEN}"
            )
        if waited_s > HINT_AFTER_S and not hinted:
            tell(Notice(f"No frame of the game has been seen yet. {IF_UNSEEN}", code=PROGRESS))
            hinted = True
        time.sleep(POLL_S)
    game.look()


def wait_in_game(seconds: float, game: Game, attend: Callable[[], None] = lambda: None) -> bool:
    """False if the game closed meanwhile."""
    deadline_s = time.monotonic() + seconds
    while game.is_running():
        raise_if_cancelled()
        if (left_s := deadline_s - time.monotonic()) <= 0:
            return True
        attend()
        time.sleep(min(POLL_S, left_s))
    return False


def _run(
    game: Game,
    logger: Logger,
    investigator: Investigator,
    plan: RecordOptions,
    keep: Callable[[Result], None],
    tell: Tell,
    *,
    may_be_empty: bool,
) -> None:
    """Keeps what was recorded, however it ends."""
    if not plan.silent:
        chime(starting=True)
    # Nothing is drawn in the terminal until the run ends.
    tell(Status(f"Recording for {plan.length_s:g} s", 0))
    created_utc = datetime.now(UTC).isoformat(timespec="seconds")
    stopped: BaseException | None = None
    investigator.begin()
    logger.begin()
    try:
        stop_reason = None if wait_in_game(plan.length_s, game, logger.attend) else GAME_CLOSED
    except (KeyboardInterrupt, CancelledError) as error:
        stopped, stop_reason = error, "It was cancelled."
    except FramepathError as error:
        stopped, stop_reason = error, "The capture tool ended."
    try:
        result = logger.end()
    except FramepathError as error:
        if stopped or not (stop_reason and may_be_empty):
            raise stopped or error from None
        return
    result.label = plan.label.encode(errors="replace").decode()
    result.created_utc, result.complete, result.stop_reason = created_utc, not stop_reason, stop_reason
    try:
        investigator.stop()
        if plan.trace and not stopped:
            tell(Status("Finding the causes of stutters", 1))
        investigator.add_to(result, logger)
    finally:
        keep(result)
    if stopped:
        tell(Notice("What was recorded until then is saved.", code=PROGRESS))
        raise stopped
    tell(Status("Recorded", 1))
    if not plan.silent:
        chime(starting=False)


def _leave(game: Game, plan: RecordOptions, tell: Tell) -> None:
    if not plan.keep_open:
        if not game.close():
            tell(Notice(GAME_STAYS))
    elif (
        game.launched
        and game.is_running()
        and not isinstance(sys.exception(), KeyboardInterrupt | CancelledError)
    ):
        # Steam counts the game as running for as long as its command does.
        tell(Status("Waiting for the game to close", 1))
        wait_in_game(float("inf"), game)
