"""The app's experiments: a change made by hand, a built-in sweep, or a plan in the library's folder.

A recipe is kept in the experiment's folder, so that it can go on after a restart. Folders get shared, so a
recipe holds no command: at most it names a plan in the library, whose commands are shown again each time.
"""

import contextlib
import hashlib
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from framepath.app.choices import Choices
from framepath.app.library import Library, checked_name
from framepath.app.links import link
from framepath.app.measuring import START_S, STARTED_BY
from framepath.app.runner import Task
from framepath.errors import FramepathError, UsageError
from framepath.events import Tell
from framepath.output import check_output, replacing
from framepath.results.experiment import ExperimentRecord, is_experiment, read_record
from framepath.results.reader import result_paths
from framepath.session.experiment.plan import Plan, make_plan, read_plan
from framepath.session.experiment.run import prepare, run_experiment
from framepath.session.experiment.schedule import Schedule

RECIPE_NAME = "app.json"
MAX_RECIPE_BYTES = 2**16
REFERENCE = "Before"


class Sweep(NamedTuple):
    title: str
    question: str
    sides: dict[str, dict[str, object]] = {}  # noqa: RUF012  (never changed)
    """Each side's options, by its name."""
    vary: str | None = None
    needs_window: bool = False


SWEEPS = {
    "core": Sweep("Processor cores", "Which core answers fastest?", vary="pin-consumer=none,all"),
    "priority": Sweep(
        "Priority",
        "Does high priority help?",
        {"Normal priority": {"priority": "normal"}, "High priority": {"priority": "high"}},
    ),
    "busy": Sweep(
        "A busy processor",
        "What does it cost when other programs keep every core busy?",
        {"Quiet": {}, "Every core busy": {"background": "cpu"}},
    ),
    "window": Sweep(
        "Full screen or a window",
        "Is a window slower than the full screen?",
        {"Full screen": {}, "In a window": {"windowed": True}},
        needs_window=True,
    ),
    "vsync": Sweep(
        "V-Sync",
        "What does waiting for the monitor cost?",
        {"V-Sync off": {}, "V-Sync on": {"present_mode": "fifo"}},
        needs_window=True,
    ),
}
if sys.platform == "win32":
    SWEEPS["api"] = Sweep(
        "DirectX 12 or Vulkan",
        "Which answers faster on this graphics card?",
        {"DirectX 12": {"backend": "d3d12"}, "Vulkan": {"backend": "vulkan"}},
    )


class Recipe(Choices, kw_only=True, frozen=True):
    kind: Literal["change", "sweep", "plan"]
    name: str = ""
    """The change's name, or the key of the sweep or the plan."""
    restart: bool = False
    loaded: bool = False


@dataclass
class Trial:
    """An experiment that is about to begin, or to go on."""

    library: Library
    recipe: Recipe
    folder: Path | None = None

    @classmethod
    def begun_in(cls, library: Library, folder: Path) -> "Trial":
        if not (folder / RECIPE_NAME).is_file():
            raise FramepathError("That was not begun in the app. Carry on with the command that began it.")
        with (folder / RECIPE_NAME).open("rb") as file:
            try:
                return cls(library, msgspec.json.decode(file.read(MAX_RECIPE_BYTES), type=Recipe), folder)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise FramepathError(f"{folder / RECIPE_NAME} is damaged. Begin the test again.") from error

    @cached_property
    def record(self) -> ExperimentRecord | None:
        return read_record(self.folder) if self.folder else None

    @cached_property
    def plan(self) -> Plan:
        """Made once, so what runs is what was checked."""
        plan = _plan_of(self.library, self.recipe)
        # It may have been renamed since it began.
        return make_plan(plan, options={"label": self.record.label if self.record else None})

    @cached_property
    def schedule(self) -> Schedule:
        return prepare(self.plan)[0]

    @property
    def title(self) -> str:
        return str(self.plan.options.get("label", ""))

    @property
    def by_hand(self) -> bool:
        return self.schedule.switching == "boot"

    @property
    def restarts(self) -> bool:
        return self.plan.needs_restarts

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
    def seconds(self) -> float:
        """Of what one click measures."""
        visits = len(self.visits)
        total_s = self.schedule.duration_s + START_S * (1 if self.schedule.switching == "slice" else visits)
        return total_s / visits if self.by_hand else total_s

    @property
    def digest(self) -> str:
        """Of all that its page shows. A page that is out of date can then start nothing."""
        shown = self.plan, self.visits_done, self.record and self.record.next_step
        return hashlib.sha256(msgspec.json.encode(shown)).hexdigest()

    def task(self) -> Task:
        folder, plan = self.folder or self.library.new_path(self.title), self.plan
        key = self.library.key_of(folder)
        check_output(folder / RECIPE_NAME, force=True)
        with replacing(folder / RECIPE_NAME) as partial:
            partial.write_bytes(msgspec.json.encode(self.recipe))

        def work(tell: Tell) -> str:
            try:
                # A plan's commands may name scripts that lie beside it.
                with contextlib.chdir(self.library.folder):
                    run_experiment(plan, folder, tell, started_by=STARTED_BY)
            finally:
                task.destination = link("test", entry=key) if is_experiment(folder) else "tests"
            return link("report", entry=key) if read_record(folder).complete else task.destination

        covers_screen = not plan.options.get("headless")
        task = Task(f"Testing {self.title}", work, "tests", self.seconds, covers_screen, paced=True)
        return task


def _plan_of(library: Library, recipe: Recipe) -> Plan:
    options = dict(recipe.options(), only="baseline,loaded" if recipe.loaded else "baseline")
    if recipe.kind == "change":
        if not (name := checked_name(recipe.name)) or name == REFERENCE:
            raise UsageError("Name the change that you will make, such as: Game Mode on.")
        manual = f"Make the change ({name}){', and restart' if recipe.restart else ''}"
        return make_plan(
            sides={REFERENCE: {}, name: {"manual": manual, "restart": recipe.restart}},
            options=options | {"label": name},
        )
    if recipe.kind == "sweep":
        if not (sweep := SWEEPS.get(recipe.name)):
            raise UsageError("There is no such test. Choose one from the list.")
        sides = {name: {"options": its_options} for name, its_options in sweep.sides.items()}
        return make_plan(sides=sides, vary=sweep.vary or (), options=options | {"label": sweep.title})
    if not (path := library.plans().get(recipe.name)):
        raise UsageError("That plan is not in the library's folder. Put it there, and try again.")
    plan = read_plan(path)
    label = plan.options.get("label") or path.stem.encode(errors="replace").decode()
    return make_plan(plan, options={"label": label})


def unfinished(library: Library) -> dict[str, ExperimentRecord]:
    """The experiments that the app began and can go on with, by key."""
    records = {}
    for recipe in sorted(library.folder.glob(f"*/{RECIPE_NAME}"), reverse=True):
        with contextlib.suppress(FramepathError):
            if library.holds(recipe.parent) and not (record := read_record(recipe.parent)).complete:
                records[library.key_of(recipe.parent)] = record
    return records
