"""An experiment in the app: where it stands, what the user must do next, and the task that measures it."""

import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from framepath.actions import Experiment
from framepath.app.games import GameChoices
from framepath.app.library import Library
from framepath.app.links import link
from framepath.app.measuring import START_S, STARTED_BY
from framepath.app.recipes import Recipe, plan_of
from framepath.app.runner import Task
from framepath.errors import FramepathError
from framepath.events import Event, Notice, Status, Tell
from framepath.output import check_output, replacing
from framepath.results.experiment import ExperimentRecord, is_experiment, read_record
from framepath.results.game import DEFAULT_CPU_MS
from framepath.results.reader import result_paths
from framepath.session.experiment.facts import NOT_RESTARTED, UNSEEN_SETTING
from framepath.session.experiment.plan import Plan
from framepath.session.experiment.run import prepare, run_experiment
from framepath.session.experiment.schedule import DURATION_S, Schedule
from framepath.session.like import read_model
from framepath.session.options import Options
from framepath.session.pacing import plan_pacing

RECIPE_NAME = "app.json"
MAX_RECIPE_BYTES = 2**16
CPU_SHARE = 0.5
NOT_OURS = "That test was not begun in the app, which therefore can't run it. Begin a new one."
RESTART_FIRST = (
    "The PC has not been restarted since the last step, so nothing was measured. Restart it, and take this "
    "step again."
)
ON_TRUST = "framepath can't see this setting, so it takes your word that you switched it."


@dataclass
class Trial:
    """An experiment that is about to begin, or to go on."""

    library: Library
    recipe: Recipe
    folder: Path | None = None

    @classmethod
    def begun_in(cls, library: Library, folder: Path) -> "Trial":
        if not (folder / RECIPE_NAME).is_file():
            raise FramepathError(NOT_OURS, Experiment())
        with (folder / RECIPE_NAME).open("rb") as file:
            try:
                return cls(library, msgspec.json.decode(file.read(MAX_RECIPE_BYTES), type=Recipe), folder)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise FramepathError(
                    "This test's notes are damaged. Begin it again.", Experiment()
                ) from error

    @cached_property
    def record(self) -> ExperimentRecord | None:
        return read_record(self.folder) if self.folder else None

    @property
    def finished(self) -> bool:
        """One that could not put the PC back does that when it is carried on."""
        return bool(
            self.record and self.record.complete and not (self.record.applied and self.record.restore)
        )

    @cached_property
    def plan(self) -> Plan:
        """Made once, so what runs is what was checked. A cap's plan needs a window, so its task makes it."""
        return plan_of(self.library, self.recipe, self.record)

    @cached_property
    def schedule(self) -> Schedule:
        return prepare(self.plan)[0]

    @property
    def title(self) -> str:
        if self.record:
            return self.record.label
        return "Frame cap" if self.finds_cap else str(self.plan.options.get("label", ""))

    @property
    def finds_cap(self) -> bool:
        return self.recipe.kind == "cap"

    @property
    def by_hand(self) -> bool:
        return not self.finds_cap and self.schedule.switching == "boot"

    @property
    def in_game(self) -> bool:
        return not self.finds_cap and self.plan.has_game

    @property
    def commands(self) -> list[tuple[str, str]]:
        return self.plan.commands() if self.recipe.kind == "plan" else []

    @property
    def covers_screen(self) -> bool:
        return not (
            self.in_game or (self.recipe.headless if self.finds_cap else self.plan.options.get("headless"))
        )

    @property
    def visits(self) -> list[str]:
        """Each visit's side, in order."""
        return [self.plan.sides[side].name for one in self.schedule.rounds for side in one.order]

    @cached_property
    def visits_done(self) -> int:
        """Of an experiment by hand, which has a file a visit."""
        if not (self.folder and self.record):
            return 0
        return sum(len(result_paths(self.folder / side.folder)) for side in self.record.sides)

    @property
    def step_name(self) -> str:
        return f"Step {min(self.visits_done + 1, len(self.visits))} of {len(self.visits)}"

    @property
    def instruction(self) -> str:
        """Of an experiment by hand."""
        done, visits = min(self.visits_done, len(self.visits) - 1), self.visits
        if self.recipe.kind != "change":
            if step := self.record and self.record.next_step:
                return f"{step.rstrip('.')}."
            asks = self.plan.sides[0].manual
            return "framepath will tell you what to set first." if asks else "Change nothing yet."
        if not done:
            setting, without, with_it = self.recipe.switch()
            restart = " and restart" if self.recipe.restart else ""
            return (
                f"Start with {setting} {without}. If it is {with_it} now, turn it {without}{restart} first."
            )
        return self.how_to_set(visits[done], visits[done - 1], restart_anyway=True)

    def how_to_set(self, wanted: str, left: str, *, restart_anyway: bool = False) -> str:
        """From the side that the PC is `left` on."""
        sides = {side.name: side for side in self.plan.sides}
        same = sides[wanted].manual == sides[left].manual
        restart = ", and restart" if self.plan.needs_restarts and (restart_anyway or not same) else ""
        if self.recipe.kind == "change":
            setting, without, with_it = self.recipe.switch()
            state = with_it if sides[wanted].manual else without
            return f"{'Leave' if same else 'Turn'} {setting} {state}{restart}."
        if same:
            return f"Leave the PC as you set it for {left}."
        return f"{(sides[wanted].manual or f'Undo what you set for {left}{restart}').rstrip('.')}."

    @property
    def seconds(self) -> float:
        """Of what one click measures."""
        if self.finds_cap:
            return START_S + (self.recipe.duration_s or DURATION_S[self.recipe.preset])
        visits = len(self.visits)
        total_s = self.schedule.duration_s + START_S * (1 if self.schedule.switching == "slice" else visits)
        return total_s / visits if self.by_hand else total_s

    @property
    def digest(self) -> str:
        """Of all that its page shows. A page that is out of date can then start nothing."""
        if self.finds_cap:
            return ""
        shown = self.plan, self.visits_done, self.record and self.record.next_step
        return hashlib.sha256(msgspec.json.encode(shown)).hexdigest()

    def _cap_options(self) -> Options:
        options = self.recipe.options()
        options["label"] = self.title
        if self.recipe.name:
            [path] = self.library.find([self.recipe.name])
            try:
                read_model(path)
            except FramepathError as error:
                said = error.message.replace(str(path), self.library.entry(path).name)
                raise FramepathError(f"{said} You can type the game's frame rate in its place.") from error
            options["like"] = path
        elif self.recipe.fps:
            options["gpu_ms"] = 1000 / self.recipe.fps
            # Or the model's processor could not reach a high rate.
            options["cpu_ms"] = min(DEFAULT_CPU_MS, CPU_SHARE * 1000 / self.recipe.fps)
        return options

    def _telling(self, tell: Tell) -> Tell:
        """By hand, the steps of the test's page are the only count, and an invalid one is not taken."""
        if not self.by_hand:
            return tell
        step, in_game = self.step_name, self.in_game

        def tell_step(event: Event) -> None:
            if isinstance(event, Status):
                event = event._replace(text=f"{step}: {event.text if in_game else 'measuring'}")
            elif event.code == NOT_RESTARTED:
                raise FramepathError(RESTART_FIRST)
            elif event.code == UNSEEN_SETTING:
                event = Notice(ON_TRUST)
            tell(event)

        return tell_step

    def task(self, game: GameChoices) -> Task:
        cap_options = self._cap_options() if self.finds_cap else {}
        plan = None if self.finds_cap else self.plan
        if plan and self.recipe.asks_for_game:
            command, keep_open = game.command(), not game.close
            plan = replace(plan, game=command, process=game.process, delay=game.delay_s, keep_open=keep_open)
        folder = self.folder or self.library.new_path(self.title)
        key = self.library.key_of(folder)
        check_output(folder / RECIPE_NAME, force=True)
        with replacing(folder / RECIPE_NAME) as partial:
            partial.write_bytes(msgspec.json.encode(self.recipe))

        def work(tell: Tell) -> str:
            try:
                whole = plan or plan_pacing(cap_options, self.recipe.duration_s, tell)
                # A plan's commands may name scripts that lie beside it, and may have been mended.
                with contextlib.chdir(self.library.folder):
                    run_experiment(whole, folder, self._telling(tell), append=True, started_by=STARTED_BY)
            finally:
                if is_experiment(folder):
                    task.destination = link("test", entry=key)
            return link("report", entry=key) if read_record(folder).complete else task.destination

        title, origin = (
            ("Finding your frame cap", "cap") if self.finds_cap else (f"Testing {self.title}", "tests")
        )
        task = Task(title, work, origin, self.seconds, self.covers_screen, paced=not self.in_game)
        task.about, task.in_game = [key], self.in_game
        return task


def begun(library: Library) -> Iterator[tuple[str, Trial, ExperimentRecord]]:
    """The experiments that the app began, after their keys."""
    for recipe in sorted(library.folder.glob(f"*/{RECIPE_NAME}"), reverse=True):
        with contextlib.suppress(FramepathError):
            if library.holds(recipe.parent) and (trial := Trial.begun_in(library, recipe.parent)).record:
                yield library.key_of(recipe.parent), trial, trial.record


def unfinished(library: Library) -> dict[str, ExperimentRecord]:
    """Those that it can go on with, by key."""
    return {key: record for key, _, record in begun(library) if not record.complete}
