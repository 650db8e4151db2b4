"""An experiment from its plan to its answer."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Unpack, cast

from msgspec.structs import replace

from framepath.actions import Resume
from framepath.analysis.experiment.summary import check_question
from framepath.claims import Claim, writing
from framepath.errors import FramepathError, UsageError
from framepath.events import PROGRESS, Notice, Tell, tell_nobody
from framepath.measure.messages import Job
from framepath.reports.subject import summarize
from framepath.results.experiment import MAX_TEXT_CHARACTERS
from framepath.results.modes import BASELINE, GAME, LOAD_MODES, MODES, needs_load
from framepath.results.reader import PathLike
from framepath.session.experiment.applying import Applier, applying
from framepath.session.experiment.facts import MachineChangedError
from framepath.session.experiment.folder import Folder
from framepath.session.experiment.fresh_runs import (
    ask_for_next,
    is_set,
    measure_boot,
    measure_runs,
    tell_what_is_left,
    visits_left,
)
from framepath.session.experiment.game_plan import prepare_game
from framepath.session.experiment.own_setting import whole_machine
from framepath.session.experiment.plan import Plan, Sides, Vary, make_plan
from framepath.session.experiment.playing import GameClosedError, Playing
from framepath.session.experiment.schedule import Round, Schedule, make_schedule, switching_of
from framepath.session.experiment.slices import measure_slices
from framepath.session.experiment.visiting import ExperimentSession
from framepath.session.game_options import game_options_in
from framepath.session.job import MAX_SIGNALS_PER_BLOCK, make_job
from framepath.session.options import Options
from framepath.session.supervisor import stop_reason


def prepare(plan: Plan) -> tuple[Schedule, list[Job]]:
    """Checks a plan from `make_plan`, and gives its rounds and each side's job. It runs nothing."""
    if plan.has_game:
        return prepare_game(plan), []
    figures = check_question(plan.metrics, plan.threshold)
    common = plan.options
    if any(game_options_in(common | side.options) for side in plan.sides):
        common = {"only": GAME.key} | common
    if plan.runs is None:
        common = {"only": BASELINE.key} | common | {"blocks": None}
    jobs = []
    for side in plan.sides:
        try:
            jobs.append(make_job(cast(Options, common | side.options)))
        except UsageError as error:
            raise UsageError(
                f"Side {side.name}: {error.message}" if side.options else error.message, error.action
            ) from error
    modes = jobs[0].settings.modes
    if any(job.settings.backend == "none" for job in jobs) and needs_load(modes):
        if common.get("only"):
            title = next(MODES[mode].title for mode in modes if mode in LOAD_MODES)
            raise UsageError(
                f"{title} needs a GPU, so it can't be met with --backend none. Leave one of them out."
            )
        modes = tuple(mode for mode in modes if mode not in LOAD_MODES)
    for figure in figures:
        if figure.mode in MODES and figure.mode not in modes:
            raise UsageError(
                f"--metric {figure.key} needs that mode to be measured. Add --only {figure.mode}."
            )
    schedule = make_schedule(plan, modes, jobs[0].settings)
    if schedule.signals > MAX_SIGNALS_PER_BLOCK:
        raise UsageError(f"A visit takes at most {MAX_SIGNALS_PER_BLOCK:,} signals a mode. Give more rounds.")
    counts = {
        "blocks": len(schedule.rounds) // len(modes) if schedule.switching == "slice" else 1,
        "signals": schedule.signals,
    }
    return schedule, [job._replace(settings=replace(job.settings, **counts)) for job in jobs]


def run_experiment(
    plan: Plan,
    path: Path,
    tell: Tell,
    *,
    append: bool = False,
    force: bool = False,
    started_by: str | None = None,
) -> None:
    """Measures what is left of the experiment in `path`; with manual sides, up to the next change."""
    schedule, jobs = prepare(plan)
    jobs = [job._replace(started_by=started_by) for job in jobs]

    def visit(folder: Folder, applier: Applier, rounds: list[Round]) -> None:
        if plan.has_game:
            Playing(plan, schedule, folder, applier, at_end, tell).measure(rounds)
            return
        session = ExperimentSession(plan, schedule, jobs, folder, applier, tell)
        session.share_load([result for results in folder.results for result in results])
        if schedule.switching == "boot":
            measure_boot(session)
        else:
            (measure_slices if schedule.switching == "slice" else measure_runs)(session, rounds)

    with ExitStack() as at_end, whole_machine(tell) as claim, writing(path):
        folder = Folder(path, plan, schedule, tell, append=append, force=force)
        try:
            _measure(plan, schedule, visit, folder, claim, tell, may_ask=started_by is None)
        except MachineChangedError as error:
            # A script that always gives --force must not be stuck with rounds that it can't add to.
            if not (force and folder.resumed) or schedule.switching == "boot":
                raise
            tell(Notice(f"{error.found} So the experiment begins again."))
            folder = Folder(path, plan, schedule, tell, append=False, force=True, may_resume=False)
            _measure(plan, schedule, visit, folder, claim, tell, may_ask=started_by is None)


def _measure(
    plan: Plan,
    schedule: Schedule,
    visit: Callable[[Folder, Applier, list[Round]], None],
    folder: Folder,
    claim: Claim,
    tell: Tell,
    *,
    may_ask: bool,
) -> None:
    path = folder.path
    by_hand = schedule.switching == "boot"
    if by_hand and visits_left(schedule, folder) and not is_set(schedule, folder):
        ask_for_next(plan, schedule, folder, tell)
        return
    whole = folder.whole_rounds()
    rounds = [one for one in schedule.rounds if one.number not in whole]
    folder.save_record()
    try:
        with applying(plan, folder, claim, tell, may_ask=may_ask) as applier:
            if rounds:
                visit(folder, applier, rounds)
            if by_hand and visits_left(schedule, folder):
                ask_for_next(plan, schedule, folder, tell)
                return
            if by_hand and rounds:
                tell_what_is_left(folder, tell)
            folder.record.complete, folder.record.next_side, folder.record.next_step = True, None, None
            folder.save_record()
    except (FramepathError, KeyboardInterrupt) as error:
        if not folder.record.complete:
            folder.record.stop_reason = stop_reason(error, path)[:MAX_TEXT_CHARACTERS]
            with suppress(FramepathError):
                folder.save_record()
        # Someone who stops playing has done nothing wrong, and gets the answer so far.
        if isinstance(error, GameClosedError) and folder.whole_rounds():
            return
        if folder.has_results() and not (by_hand or isinstance(error, MachineChangedError)):
            action = None if folder.record.complete else Resume()
            tell(Notice(f"The rounds that were finished are in {path}.", action, PROGRESS))
        raise


def experiment(
    plan: PathLike | None = None,
    output: PathLike | None = None,
    *,
    sides: Sides = (),
    holds: Mapping[str, str] | Sequence[str] = (),
    vary: Vary = (),
    restore: str | None = None,
    duration: str | float | None = None,
    settle: str | float | None = None,
    rounds: int | None = None,
    runs: int | None = None,
    command_timeout: str | float | None = None,
    metrics: Sequence[str] | None = None,
    threshold: str | None = None,
    game: Sequence[str | os.PathLike[str]] = (),
    process: str | int | None = None,
    delay: str | float | None = None,
    keep_open: bool = False,
    silent: bool = False,
    append: bool = False,
    force: bool = False,
    progress: Tell = tell_nobody,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Measures, as `framepath experiment` does, and gives what its `--json` prints.

    `duration` is `--for`, and `game` the command that follows `--`. With no `output`, nothing is kept.
    """
    whole = make_plan(
        plan,
        sides=sides,
        holds=holds,
        vary=vary,
        options=options,
        restore=restore,
        duration=duration,
        settle=settle,
        rounds=rounds,
        runs=runs,
        command_timeout=command_timeout,
        metrics=[metrics] if isinstance(metrics, str) else metrics or None,
        threshold=threshold,
        game=list(map(str, [game] if isinstance(game, str | os.PathLike) else game)) or None,
        process=None if process is None else str(process),
        delay=delay,
        keep_open=keep_open or None,
        silent=silent or None,
    )
    if output is None and switching_of(whole) == "boot":
        raise UsageError(
            "An experiment with manual sides goes on over several calls, so it needs an output folder."
        )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch if output is None else output)
        run_experiment(whole, path, progress, append=append, force=force)
        return summarize(path)
