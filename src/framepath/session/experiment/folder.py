"""An experiment's folder while it is measured: begun, resumed or replaced, and added to."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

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
    load_sides,
    read_record,
    rounds_of,
    write_record,
)
from framepath.results.privacy import without_identity
from framepath.results.reader import result_paths
from framepath.results.records import Result
from framepath.results.writer import ResultWriter
from framepath.session.experiment.plan import Plan
from framepath.session.experiment.schedule import Schedule
from framepath.session.experiment.vary import option_text
from framepath.session.options import OPTIONS
from framepath.session.result_folder import check_folder, discard, next_run_path, run_paths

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
    return {
        name: "PATH" if OPTIONS[name].kind == "path" else _scrubbed(option_text(value)) or ""
        for name, value in options.items()
        if name != "label"
    }


def record_of(plan: Plan, schedule: Schedule) -> ExperimentRecord:
    sides = []
    for number, side in enumerate(plan.sides, 1):
        name = without_identity(side.name)
        # The number keeps folders apart where letter case doesn't, and clear of names that Windows reserves.
        folder = "-".join([str(number), *re.findall("[a-z0-9]+", name.lower())])[:48].rstrip("-")
        run, hold, manual = map(_scrubbed, (side.run, side.hold, side.manual))
        env = {variable: _scrubbed(value) or "" for variable, value in side.env.items()}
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
    return ExperimentRecord(
        created_utc=datetime.now(UTC).isoformat(timespec="seconds"),
        label=plan.options.get("label", "").encode(errors="replace").decode(),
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
    )


class Folder:
    def __init__(
        self, path: Path, plan: Plan, schedule: Schedule, tell: Tell, *, append: bool, force: bool
    ) -> None:
        """Changes nothing that is there yet."""
        check_folder(path, append=append, force=force)
        self.path, self.record = path, record_of(plan, schedule)
        self.stored_names = {
            side.name: stored.name for side, stored in zip(plan.sides, self.record.sides, strict=True)
        }
        self.results: list[list[Result]] = [[] for _ in plan.sides]
        self.replaced: ExperimentRecord | None = None
        if is_experiment(path):
            self._take_over(read_record(path), tell, append=append, force=force)
        elif any(result_paths(path / name) for name in ["", *(side.folder for side in self.record.sides)]):
            raise FramepathError(f"{path} holds results that are no experiment's. Give -o another name.")
        check_output(path / RECORD_NAME, force=True)

    def _take_over(self, old: ExperimentRecord, tell: Tell, *, append: bool, force: bool) -> None:
        if old.applied:
            text = f"Setting {old.applied} may still be applied: the last experiment here did not restore it."
            tell(Notice(text))
        self.record.applied = old.applied
        measured = any(result_paths(self.path / side.folder) for side in old.sides)
        changed = self._change_from(old, commands_may_differ=append)
        if force or (changed and not measured):
            self.replaced = old if measured else None
            return
        if old.complete:
            raise FramepathError(
                f"{self.path} holds a finished experiment. See it with `framepath show`, replace it with "
                "--force, or give -o another name."
            )
        if changed:
            mended = " If you only mended a command, go on with --append." if changed == "commands" else ""
            raise UsageError(
                f"{self.path} holds an unfinished experiment that differs in its {changed}. Resume it with "
                f"the same command, replace it with --force, or give -o another name.{mended}"
            )
        self.record = replace(
            self.record, created_utc=old.created_utc, next_side=old.next_side, next_step=old.next_step
        )
        self.results = list(load_sides(self.path, old).values())

    def _change_from(self, old: ExperimentRecord, *, commands_may_differ: bool) -> str | None:
        def without_commands(record: ExperimentRecord) -> list[SideRecord]:
            return [replace(side, run=None, hold=None, manual=None) for side in record.sides]

        if without_commands(old) != without_commands(self.record):
            return "sides"
        changed = (name for key, name in FIXED.items() if getattr(old, key) != getattr(self.record, key))
        return next(changed, None if commands_may_differ or old.sides == self.record.sides else "commands")

    def has_results(self) -> bool:
        return not self.replaced and any(result_paths(self.path / side.folder) for side in self.record.sides)

    def whole_rounds(self) -> set[int]:
        return set.intersection(*map(rounds_of, self.results))

    def save_record(self) -> None:
        """An experiment that --force replaces keeps its own record until there is something new to show."""
        write_record(
            self.path, replace(self.replaced, applied=self.record.applied) if self.replaced else self.record
        )

    def note_applied(self, side: str | None) -> None:
        if (name := side and self.stored_names[side]) != self.record.applied:
            self.record.applied = name
            self.save_record()

    def drop_replaced(self) -> None:
        for side in self.replaced.sides if self.replaced else ():
            folder = self.path / side.folder
            # A shared folder's link must not lead us to delete elsewhere.
            discard([] if folder.is_symlink() else run_paths(folder))
            with suppress(OSError):
                folder.rmdir()
        if self.replaced:
            self.replaced = None
            self.save_record()

    def new_writer(self, side: int) -> ResultWriter:
        self.drop_replaced()
        folder = self.path / self.record.sides[side].folder
        return ResultWriter(next_run_path(folder, run_paths(folder), digits=4))
