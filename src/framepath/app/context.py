"""What the pages share while the app runs."""

import threading
from pathlib import Path

from framepath.app.library import Library
from framepath.app.once import Outcomes
from framepath.app.runner import Note, Runner, Task
from framepath.events import Tell
from framepath.session.doctor import Diagnosis, diagnose
from framepath.tracing.launch import ask_by_dialog


class App:
    def __init__(self, library: Path, state: Path) -> None:
        self.library = Library(library, state / "index.json")
        self.runner = Runner()
        self.turn = threading.Lock()
        """Held by each page that reads results or starts a task, so that no analysis runs into a block."""
        self.task: Task | None = None
        """The latest run or experiment."""
        self.check: Task | None = None
        self.diagnosis: Diagnosis | None = None
        self.notes: list[Note] = []
        self.outcomes = Outcomes()
        self.game = ""
        """As it was last typed, so that each step of a test need not ask anew."""

    @property
    def measuring(self) -> bool:
        return self.task is not None and not self.task.finished

    def start(self, task: Task) -> None:
        ask_by_dialog()
        self.task = self.runner.submit(task)

    def start_check(self) -> Task:
        def check(tell: Tell) -> str:
            self.diagnosis = diagnose(tell)
            return "./"

        if self.check is None or self.check.finished:
            self.diagnosis = None
            self.check = self.runner.submit(Task("Checking this PC", check, "./"))
        return self.check

    def take_notes(self) -> list[Note]:
        notes, self.notes = self.notes, []
        return list(dict.fromkeys(notes))
