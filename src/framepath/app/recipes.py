"""What the app's experiments are made from: a change by hand, a ready-made test, or a plan in the library.

A recipe is kept in the experiment's folder, so that it can go on after a restart. Folders get shared, so a
recipe holds no command: at most it names a plan in the library, whose commands are shown again each time.
"""

import math
import re
import sys
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from framepath.app.choices import Choices
from framepath.app.games import tweaks
from framepath.app.library import Library, checked_name
from framepath.errors import UsageError
from framepath.results.experiment import MAX_ROUNDS, ExperimentRecord
from framepath.session.experiment.plan import TIME_LIMITS_S, Plan, make_plan, read_plan

NO_SUCH_TEST = "That ready-made test is not offered here. Choose one from the list."
# What 1.1.0 called the side without the change.
OLD_REFERENCE = "Before"
# Stands in until the form that starts the test names the game.
SOME_GAME = [sys.executable]
LONGER_FACTOR = 3
PATIENT_S = 600
FPS_RANGE = (20, 1000)


class Sweep(NamedTuple):
    """Of a setting that games have, so that its winner can be kept."""

    title: str
    question: str
    sides: dict[str, dict[str, object]]
    """Each side's options, by its name."""
    needs_window: bool = True


SWEEPS = {
    "window": Sweep(
        "Full screen or a window",
        "Is a window slower than the full screen?",
        {"Full screen": {}, "In a window": {"windowed": True}},
    ),
    "vsync": Sweep(
        "V-Sync",
        "What does waiting for the monitor cost?",
        {"V-Sync off": {}, "V-Sync on": {"present_mode": "fifo"}},
    ),
}
if sys.platform == "win32":
    SWEEPS["api"] = Sweep(
        "DirectX 12 or Vulkan",
        "Which answers faster on this graphics card?",
        {"DirectX 12": {"backend": "d3d12"}, "Vulkan": {"backend": "vulkan"}},
        needs_window=False,
    )


class Recipe(Choices, kw_only=True, frozen=True):
    kind: Literal["change", "sweep", "tweak", "plan", "cap"]
    name: str = ""
    """The change's name, or the key of the sweep, the tweak, the plan or the recording to model."""
    restart: bool = False
    loaded: bool = False
    in_game: bool = False
    """Whether a change is measured in the user's game."""
    fps: Annotated[int, Meta(ge=FPS_RANGE[0], le=FPS_RANGE[1])] | None = None
    """For a cap: what the user's game reaches without one."""
    duration_s: float | None = None
    rounds: int | None = None
    settle_s: float | None = None
    patient: bool = False
    """Whether a plan's commands may take long."""
    token: Annotated[str, Meta(max_length=32)] = ""
    """Of the page that led to it, so that going back there finds this test, and begins no other."""

    @property
    def asks_for_game(self) -> bool:
        return self.kind == "tweak" or (self.kind == "change" and self.in_game)

    def switch(self) -> tuple[str, str, str]:
        """Of a change: the setting, how it is without the change, and how with it."""
        name = checked_name(self.name)
        setting = re.sub(r"(^| )(on|off)$", "", name, flags=re.IGNORECASE)
        if not setting:
            raise UsageError("Name the setting that you will switch, such as: Game Mode.")
        return (setting, "on", "off") if name.lower().endswith(" off") else (setting, "off", "on")

    def longer(self, record: ExperimentRecord, rounds: int | None) -> "Recipe":
        """The same test with `rounds` of the same visits, or if that is not known, a good deal more."""
        ordinary = record.planned_rounds - record.long_rounds
        had = max(1, ordinary // len(record.modes) if record.switching == "slice" else ordinary)
        wanted = min(max(rounds or LONGER_FACTOR * had, had + 1), MAX_ROUNDS)
        by_hand = record.switching == "boot"
        # Only an even number of rounds by hand cancels drift.
        wanted += wanted % 2 if by_hand else 0
        duration_s = min(math.ceil(record.duration_s * wanted / had), TIME_LIMITS_S["for"][1])
        return replace(self, duration_s=duration_s, rounds=wanted if by_hand else None)


def plan_of(library: Library, recipe: Recipe, record: ExperimentRecord | None) -> Plan:
    plan = _base_plan(library, recipe, record)
    if recipe.duration_s:
        plan = replace(plan, rounds=None, runs=None)
    return make_plan(
        plan,
        # It may have been renamed since it began.
        options={"label": record.label if record else None},
        duration=recipe.duration_s,
        rounds=recipe.rounds,
        settle=recipe.settle_s,
        command_timeout=PATIENT_S if recipe.patient else None,
    )


def _base_plan(library: Library, recipe: Recipe, record: ExperimentRecord | None) -> Plan:
    options = dict(recipe.options(), only="baseline,loaded" if recipe.loaded else "baseline")
    options, game = ({}, SOME_GAME) if recipe.asks_for_game else (options, None)
    if recipe.kind == "change":
        setting, without, with_it = recipe.switch()
        names = f"{setting} {without}", f"{setting} {with_it}"
        if record and record.sides[0].name == OLD_REFERENCE:
            names = OLD_REFERENCE, record.sides[1].name
        manual = f"Turn {setting} {with_it}{', and restart' if recipe.restart else ''}"
        sides = {names[0]: {}, names[1]: {"manual": manual, "restart": recipe.restart}}
        return make_plan(sides=sides, options=options | {"label": setting}, game=game)
    if recipe.kind != "plan":
        test = tweaks().get(recipe.name) if recipe.kind == "tweak" else SWEEPS.get(recipe.name)
        if not test:
            raise UsageError(NO_SUCH_TEST)
        if obstacle := getattr(test, "obstacle", ""):
            raise UsageError(obstacle)
        sides = {name: {"options": its_options} for name, its_options in test.sides.items()}
        return make_plan(sides=sides, options=options | {"label": test.title}, game=game)
    if not (path := library.plans().get(recipe.name)):
        raise UsageError("That plan is not in the library's folder. Put it there, and try again.")
    plan = read_plan(path)
    label = plan.options.get("label") or path.stem.encode(errors="replace").decode()
    return make_plan(plan, options={"label": label})
