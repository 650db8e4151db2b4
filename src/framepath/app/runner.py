"""Runs one session at a time for the pages, and keeps its progress for whichever page looks."""

import itertools
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from framepath.app.actions import Button, button_for, error_text, with_steps
from framepath.app.links import link
from framepath.errors import CancelledError, FramepathError
from framepath.events import PROGRESS, Event, Notice, Status, Tell, cancelled_by
from framepath.machine.runtime import explain_unloadable

# On Windows, Ctrl-C does not end a wait that has no time limit. It never wakes while a session runs.
WAKE_S = 1.0 if sys.platform == "win32" else None
# An experiment's slice follows its step at once, so the page gets this long to draw, and few steps.
DRAWING_S, STEP_GAP_S = 0.25, 5.0

_numbers = itertools.count(1)


class Note(NamedTuple):
    """Shown once, at the top of the next page."""

    text: str
    tone: Literal["", "bad"] = ""
    undo: str | None = None
    """The deletion that its button takes back."""
    button: Button | None = None


@dataclass
class Task:
    title: str
    work: Callable[[Tell], str]
    """Gives the page to go to."""
    destination: str
    """Where to go if it fails, until `work` has said otherwise."""
    seconds: float = 0
    covers_screen: bool = False
    paced: bool = False
    """Whether it measures straight after a step, with no settling in which the page could draw."""
    in_game: bool = False
    about: list[str] = field(default_factory=list)
    """The keys that its actions are about."""
    kept: list[str] = field(default_factory=list)
    """The keys of what it has saved, however it ended."""
    number: int = field(default_factory=lambda: next(_numbers))
    step: Status = field(default=Status("Starting", 0))
    notes: list[Note] = field(default_factory=list)
    cancel: threading.Event = field(default_factory=threading.Event)
    finished: bool = False
    ends_app: bool = False
    """Whether Ctrl-C or the like ended it, so that there will be no page to go to."""
    seen: bool = False
    """Whether a page has shown how it ended."""
    watchers: list[Callable[[], object]] = field(default_factory=list)
    told_s: float = 0

    def run(self) -> None:
        try:
            with cancelled_by(self.cancel):
                self.destination = self.work(self._tell)
        except CancelledError:
            self.notes.insert(0, Note("It was cancelled.", button=self._to_what_was_kept()))
        except (FramepathError, OSError) as error:
            self.notes.insert(0, self._failure(explain_unloadable(error) or error))
        except Exception as error:
            if explained := explain_unloadable(error):
                self.notes.insert(0, Note(error_text(explained), "bad"))
                return
            # The pages must outlive a bug, and must not wait for ever on it.
            traceback.print_exc()
            self.notes.insert(0, Note(f"framepath has a fault. Please report this: {error!r}", "bad"))
        except BaseException:
            self.ends_app = True
            raise
        finally:
            self.finished = True
            self._wake_watchers()

    def _to_what_was_kept(self) -> Button | None:
        return Button("See what was kept", link("report", entry=self.kept)) if self.kept else None

    def _failure(self, error: Exception) -> Note:
        button = self._to_what_was_kept() or button_for(getattr(error, "action", None), self.about)
        # The page that shows it has that button already.
        return Note(
            error_text(error), "bad", button=None if button and button.page == self.destination else button
        )

    def _tell(self, event: Event) -> None:
        if isinstance(event, Notice):
            if event.code != PROGRESS:
                self.notes.append(Note(with_steps(event.text, event.action)))
            return
        self.step = event
        if self.paced and event.done and time.monotonic() < self.told_s + STEP_GAP_S:
            return
        self._wake_watchers()
        if self.paced:
            # With no page open too, so that an experiment keeps one rhythm.
            time.sleep(DRAWING_S)
        self.told_s = time.monotonic()

    def _wake_watchers(self) -> None:
        for wake in list(self.watchers):
            wake()


class Runner:
    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[Task | None] = queue.SimpleQueue()

    def submit(self, task: Task) -> Task:
        self._waiting.put(task)
        return task

    def stop(self) -> None:
        self._waiting.put(None)

    def work(self) -> None:
        """Until `stop`."""
        while True:
            try:
                task = self._waiting.get(timeout=WAKE_S)
            except queue.Empty:
                continue
            if task is None:
                return
            task.run()
