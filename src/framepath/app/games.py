"""The user's game: how a form names it, the tweaks to try on it, and the task that records it.

Its command comes only from a form that was posted, and is kept only in memory.
"""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import psutil
from msgspec import Meta, Struct

from framepath.app.library import Library, checked_name
from framepath.app.links import link
from framepath.app.measuring import keys_in
from framepath.app.runner import Task
from framepath.errors import FramepathError, UsageError
from framepath.events import Tell
from framepath.results.file import SUFFIX
from framepath.session import recording
from framepath.session.recording.game import check_command
from framepath.session.result_folder import MAX_RUNS
from framepath.session.tuning import check_high_priority

# Windows can record a game that is running. On Linux, MangoHud must be there from its start.
ATTACHES = sys.platform == "win32"
NO_HIGH_PRIORITY = "This user may not raise a program's priority. An administrator can allow it."


class GameChoices(Struct, kw_only=True, frozen=True):
    game: str = ""
    """A running program's name on Windows, and otherwise the command that starts it."""
    delay_s: Annotated[int, Meta(ge=0, le=600)] = 30
    close: bool = False

    def command(self) -> list[str]:
        if not (typed := self.game.strip()) or "\0" in typed:
            raise UsageError("Say which game it is first.")
        if ATTACHES:
            return []
        try:
            # A path is usually pasted without quotes, whatever spaces it has.
            first, *rest = [typed] if Path(typed).expanduser().is_file() else shlex.split(typed)
            words = [str(Path(first).expanduser()) if first.startswith("~") else first, *rest]
        except (ValueError, RuntimeError) as error:
            raise UsageError("The game's command can't be read. Check its quotation marks.") from error
        check_command(words)
        return words

    @property
    def process(self) -> str | None:
        return self.game.strip() if ATTACHES else None


class RecordChoices(GameChoices, kw_only=True, frozen=True):
    label: str = ""
    length_s: Annotated[int, Meta(ge=recording.MIN_LENGTH_S, le=recording.MAX_LENGTH_S)] = 60
    runs: Annotated[int, Meta(ge=1, le=MAX_RUNS)] = 1
    trace: bool = False


class Tweak(NamedTuple):
    title: str
    question: str
    sides: dict[str, dict[str, object]]
    """Each side's options, by its name."""
    obstacle: str = ""
    """Why it can't be tried here."""


def tweaks() -> dict[str, Tweak]:
    cores = list(range(psutil.cpu_count() or 1)) if ATTACHES else psutil.Process().cpu_affinity()
    chosen = {"All but the first core": cores[1:]}
    if len(cores) >= 4:
        chosen["The first half of the cores"] = cores[: len(cores) // 2]
    try:
        check_high_priority()
        refused = ""
    except FramepathError:
        refused = NO_HIGH_PRIORITY
    return {
        "cores": Tweak(
            "Processor cores",
            "Does the game run better on some of the cores?",
            {"All cores": {}} | {name: {"cores": some} for name, some in chosen.items()},
            "" if len(cores) > 1 else "This PC has only one core.",
        ),
        "priority": Tweak(
            "Priority",
            "Does the game run better at high priority?",
            {"Normal priority": {}, "High priority": {"priority": "high"}},
            refused,
        ),
    }


def running_programs() -> list[str]:
    """The user's own, the largest first, as a game usually is."""

    def sized() -> Iterator[tuple[int, str]]:
        user = psutil.Process().username()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.username() == user:
                    yield process.memory_info().rss, process.name()

    return list(dict.fromkeys(name for _, name in sorted(sized(), reverse=True)))


def record_task(library: Library, choices: RecordChoices, earlier: Sequence[str], total: str) -> Task:
    """With `earlier` results, it adds to their comparison, which wants `total` a side."""
    label = checked_name(choices.label) or f"Game of {datetime.now():%d %b, %H:%M:%S}"
    options = recording.RecordOptions(
        choices.command(),
        choices.process,
        choices.length_s,
        choices.delay_s,
        choices.runs if choices.runs > 1 else None,
        label,
        keep_open=not choices.close,
        trace=choices.trace,
    )
    path = library.new_path(label, "" if options.runs else SUFFIX)

    def work(tell: Tell) -> str:
        try:
            recording.record(path, options, tell=tell)
        finally:
            task.kept = keys_in(library, path)
        if earlier:
            return link("more", entry=[*earlier, *task.kept], total=total)
        return link("report", entry=task.kept)

    seconds = choices.runs * (choices.delay_s + choices.length_s)
    task = Task(f"Recording {label}", work, "record", seconds, in_game=True)
    return task
