"""An experiment's folder while it is measured: begun, resumed or replaced, and added to."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from framepath.actions import Replace
from framepath.errors import FramepathError, UsageError
from framepath.events import Notice, Tell
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.output import check_output
from framepath.results.experiment import (
    MAX_TEXT_CHARACTERS,
    RECORD_NAME,
    ExperimentRecord,
    SideRecord,
    is_experiment,
    load_openings,
    load_sides,
    openings_folder,
    read_record,
    sealed,
    whole_rounds,
    write_record,
)
from framepath.results.privacy import without_identity, without_names
from framepath.results.reader import result_paths
from framepath.results.records import Result
from framepath.results.replaced import set_aside
from framepath.results.sealing import program_of, seal_command
from framepath.results.writer import ResultWriter
from framepath.session.experiment.plan import Plan
from framepath.session.experiment.schedule import Schedule
from framepath.session.experiment.vary import OPTIONS, option_text
from framepath.session.keeping import without_bystanders
from framepath.session.like import GameModel
from framepath.session.result_folder import (
    check_folder,
    experiment_files,
    next_run_path,
    remove_emptied,
    run_paths,
)

# What must be the same for an experiment to go on, and what the user calls it.
FIXED = {
    "options": "options",
    "switching": "options",
    "modes": "--only",
    "settle_s": "--settle",
    "planned_rounds": "length",
    "visit_s": "length",
}


def _scrubbed(text: str | None) -> str | None:
    return text and without_identity(text)[:MAX_TEXT_CHARACTERS]


def _option_texts(options: Mapping[str, Any]) -> dict[str, str]:
    def text(name: str, value: object) -> str:
        if isinstance(value, GameModel):
            return value.name
        return "PATH" if OPTIONS[name].kind == "path" else _scrubbed(option_text(value)) or ""

    return {name: text(name, value) for name, value in options.items() if name != "label"}


def _game_of(plan: Plan) -> str | None:
    if plan.game:
        return seal_command(shlex.join(plan.game))
    # A process's ID is another one at each launch.
    return plan.process and (
        "game" if plan.process.isdigit() else program_of(shlex.quote(plan.process)).lower()
    )


def record_of(plan: Plan, schedule: Schedule) -> ExperimentRecord:
    sides = []
    for number, side in enumerate(plan.sides, 1):
        name = without_identity(side.name)
        # The number keeps folders apart where letter case doesn't, and clear of names that Windows reserves.
        folder = "-".join([str(number), *re.findall("[a-z0-9]+", name.lower())])[:48].rstrip("-")
        run, hold, manual = map(_scrubbed, (side.run, side.hold, side.manual))
        env = {variable: _scrubbed(value) or "" for variable, value in side.env.items() if value is not None}
        sides.append(
            SideRecord(
                name=name,
                folder=folder,
                run=run,
                hold=hold,
                manual=manual,
                options=_option_texts(side.options),
                env=env,
            )
        )
    long_rounds = [one for one in schedule.rounds if one.long]
    record = ExperimentRecord(
        created_utc=datetime.now(UTC).isoformat(timespec="seconds"),
        label=plan.options.get("label", "").encode(errors="replace").decode(),
        purpose=plan.PURPOSE,
        sides=sides,
        restore=_scrubbed(plan.restore),
        options=_option_texts(plan.options),
        switching=schedule.switching,
        modes=tuple(dict.fromkeys(mode for one in schedule.rounds for mode in one.modes)),
        planned_rounds=len(schedule.rounds),
        long_rounds=len(long_rounds),
        duration_s=schedule.duration_s,
        visit_s=schedule.signals / SIGNALS_PER_S,
        long_visit_s=long_rounds[0].signals / SIGNALS_PER_S if long_rounds else None,
        settle_s=schedule.settle_s,
        metrics=tuple(plan.metrics),
        threshold=plan.threshold,
        opened=schedule.opens,
        game=_game_of(plan),
    )
    return sealed(record)


def _setup(side: SideRecord) -> object:
    """What makes it the same side. Names are compared as 1.1.0 stored them."""
    options = {key: without_names(text) for key, text in side.options.items() if key != "background"}
    return without_names(side.name), options, sorted(side.env), "background" in side.options


def _commands(side: SideRecord) -> object:
    values = (side.env[variable] for variable in sorted(side.env))
    texts = side.run, side.hold, side.manual, side.options.get("background"), *values
    return [without_names(text or "") for text in texts]


class Folder:
    def __init__(
        self,
        path: Path,
        plan: Plan,
        schedule: Schedule,
        tell: Tell,
        *,
        append: bool,
        force: bool,
        may_resume: bool = True,
    ) -> None:
        """Changes nothing that is there yet, unless --force meets a record that can't be read."""
        check_folder(path, append=append, force=force)
        self.path, self.tell, self.record = path, tell, replace(record_of(plan, schedule), forced=force)
        self.results: list[list[Result]] = [[] for _ in plan.sides]
        self.openings: list[Result] = []
        self.unsaved_opening: Result | None = None
        self.replaced: ExperimentRecord | None = None
        self.resumed = False
        if old := self._old_record(force=force):
            self._take_over(old, append=append, force=force, may_resume=may_resume)
        elif any(result_paths(path / name) for name in ["", *(side.folder for side in self.record.sides)]):
            raise FramepathError(f"{path} holds results that are no experiment's. Give -o another name.")
        self.stored_names = {
            side.name: stored.name for side, stored in zip(plan.sides, self.record.sides, strict=True)
        }
        check_output(path / RECORD_NAME, force=True)

    def _old_record(self, *, force: bool) -> ExperimentRecord | None:
        if not is_experiment(self.path):
            return None
        try:
            return read_record(self.path)
        except FramepathError as error:
            if not force:
                raise FramepathError(f"{error} Or replace the experiment with --force.") from error
        self._set_aside()
        return None

    def _take_over(self, old: ExperimentRecord, *, append: bool, force: bool, may_resume: bool) -> None:
        if old.applied:
            text = f"Setting {old.applied} may still be applied: the last experiment here did not restore it."
            self.tell(Notice(text))
        self.record.applied = old.applied
        measured = any(result_paths(self.path / side.folder) for side in old.sides)
        changed = self._change_from(old, commands_may_differ=append)
        # "The same command goes on" holds for a command that had --force in it, too.
        same_command = may_resume and old.forced and not (changed or old.complete)
        if (force and not same_command) or (changed and not measured):
            self.replaced = old if measured else None
            for path in () if measured else experiment_files(self.path)[:-1]:
                # The opening of an experiment that never had a round.
                path.unlink()
                remove_emptied([path], self.path)
            return
        self.results = list(load_sides(self.path, old).values())
        self.openings = load_openings(self.path, old)
        lost = len(whole_rounds(old, self.results, self.openings)) < old.planned_rounds
        to_restore = old.applied and (self.record.restore or self.record.sides[0].run)
        if old.complete and (changed or not (lost or to_restore)):
            raise FramepathError(
                f"{self.path} holds a finished experiment. See it with `framepath show`, replace it with "
                "--force, or give -o another name."
            )
        if changed:
            raise UsageError(
                f"{self.path} holds an unfinished experiment that differs in its {changed}.",
                Replace(mended=changed == "commands"),
            )
        self.resumed, pairs = True, zip(self.record.sides, old.sides, strict=True)
        self.record = replace(
            self.record,
            sides=[replace(side, name=was.name, folder=was.folder) for side, was in pairs],
            complete=old.complete and not lost,
            **{
                key: getattr(old, key)
                for key in ("created_utc", "next_side", "next_step", "opened", "forced")
            },
        )

    def _change_from(self, old: ExperimentRecord, *, commands_may_differ: bool) -> str | None:
        # 1.1.0 measured a side with no command even where nothing had undone the others'.
        unsound = not old.restore and len({bool(side.run) for side in old.sides}) > 1
        if unsound or list(map(_setup, old.sides)) != list(map(_setup, self.record.sides)):
            return "sides"
        if bool(old.game) != bool(self.record.game):
            return "game"
        changed = (name for key, name in FIXED.items() if getattr(old, key) != getattr(self.record, key))
        same = list(map(_commands, old.sides)) == list(map(_commands, self.record.sides))
        same = same and old.game == self.record.game
        return next(changed, None if commands_may_differ or same else "commands")

    def has_results(self) -> bool:
        return not self.replaced and any(result_paths(self.path / side.folder) for side in self.record.sides)

    def whole_rounds(self) -> set[int]:
        return whole_rounds(self.record, self.results, self.openings)

    def save_record(self) -> None:
        """An experiment that --force replaces keeps its own record until there is something new to show."""
        write_record(
            self.path, replace(self.replaced, applied=self.record.applied) if self.replaced else self.record
        )

    def note_applied(self, side: str | None) -> None:
        if (name := side and self.stored_names[side]) != self.record.applied:
            self.record.applied = name
            self.save_record()

    def read_applied(self) -> None:
        with suppress(FramepathError):
            self.record.applied = read_record(self.path).applied

    def _set_aside(self) -> None:
        files = experiment_files(self.path)
        set_aside(files, self.path, self.tell)
        remove_emptied(files, self.path)

    def drop_replaced(self) -> None:
        if self.replaced:
            # What the new experiment has applied is nothing to do with the old one.
            write_record(self.path, self.replaced)
            self._set_aside()
            self.replaced = None
            self.save_record()
        if opening := self.unsaved_opening:
            self.unsaved_opening = None
            self._writer(openings_folder(self.path, self.record)).commit(without_bystanders(opening))

    def save_opening(self, opening: Result) -> None:
        """At once, since the opening of a quick resumption comes while the other sides may linger."""
        if opening.blocks:
            self.unsaved_opening = opening
            if not self.replaced:
                self.drop_replaced()

    def new_writer(self, side: int) -> ResultWriter:
        self.drop_replaced()
        return self._writer(self.path / self.record.sides[side].folder)

    @staticmethod
    def _writer(folder: Path) -> ResultWriter:
        return ResultWriter(next_run_path(folder, run_paths(folder), digits=4))
