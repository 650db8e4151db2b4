"""An experiment on a game, before it starts: what its sides may set, and how long its visits are."""

import sys
from pathlib import Path
from typing import Any

import psutil

from framepath.analysis.experiment.summary import check_question
from framepath.errors import UsageError
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.results.experiment import MAX_ROUNDS
from framepath.results.launch import parse_cores
from framepath.session.experiment.plan import Plan, PlannedSide
from framepath.session.experiment.schedule import (
    MIN_DEFAULT_ROUNDS,
    MIN_ROUNDS,
    Round,
    Schedule,
    order_of,
    switching_of,
)
from framepath.session.options import OPTIONS, flag
from framepath.session.recording import RecordOptions, check_options
from framepath.session.tuning import HIGH_PRIORITY, Tuning, check_high_priority

GAME_OPTIONS = ("cores", "priority", "trace", "background", "presentmon", "label", "seed")
DURATION_S = 300
# A visit must hold enough frames to tell a stutter, and be over before the scene has changed much.
VISIT_S, MIN_VISIT_S, SETTLE_S = 3.0, 1.0, 0.5
# After a launch: the time to get past the game's loading, and then to play.
LAUNCH_SETTLE_S, LAUNCH_VISIT_S = 20.0, 20.0
DELAY_S = 5.0


def options_of(plan: Plan, side: PlannedSide) -> dict[str, Any]:
    return {name: value for name, value in (plan.options | side.options).items() if value is not None}


def tuning_of(plan: Plan, side: PlannedSide) -> Tuning:
    options = options_of(plan, side)
    cores = parse_cores(options.get("cores", "all")) or None
    return Tuning(cores, HIGH_PRIORITY if options.get("priority") == "high" else None)


def recording_of(plan: Plan, schedule: Schedule) -> RecordOptions:
    presentmon = plan.options.get("presentmon")
    relaunches = schedule.switching == "run"
    delay_s = plan.seconds("delay")
    return RecordOptions(
        command=plan.game,
        process=plan.process,
        length_s=schedule.duration_s,
        delay_s=(DELAY_S if schedule.switching == "slice" else 0) if delay_s is None else delay_s,
        keep_open=plan.keep_open and not relaunches,
        silent=plan.silent,
        presentmon=presentmon and Path(presentmon),
    )


def prepare_game(plan: Plan) -> Schedule:
    """Checks a plan that names a game, and gives its rounds. It runs nothing."""
    check_question(plan.metrics, plan.threshold, "capture")
    for side in plan.sides:
        _check_side(plan, side)
    schedule = _schedule(plan)
    if not plan.game and (plan.runs is not None or any(side.env for side in plan.sides)):
        raise UsageError(
            "A game takes its environment as it starts, so each visit needs a fresh launch. Give the game's "
            "command after --."
        )
    check_options(recording_of(plan, schedule))
    return schedule


def _check_side(plan: Plan, side: PlannedSide) -> None:
    options = options_of(plan, side)
    if foreign := [name for name in options if name not in GAME_OPTIONS]:
        raise UsageError(
            f"{flag(foreign[0])} belongs to framepath's own benchmark, and means nothing to a game. A side "
            "can set the game's cores, priority or env, or have a command."
        )
    if "presentmon" in side.options:
        raise UsageError("All sides of a game share one --presentmon. Give it to the whole experiment.")
    if options.get("priority", "normal") not in OPTIONS["priority"].choices:
        raise UsageError(f"--priority takes {OPTIONS['priority'].metavar}, not {options['priority']!r}.")
    tuning = tuning_of(plan, side)
    usable = range(psutil.cpu_count()) if sys.platform == "win32" else psutil.Process().cpu_affinity()
    if absent := sorted(set(tuning.cores or ()) - set(usable)):
        raise UsageError(
            f"Side {side.name} names core {absent[0]}, which a game can't use here. The cores run from "
            f"{min(usable)} to {max(usable)}."
        )
    if tuning.priority is not None:
        check_high_priority()


def _schedule(plan: Plan) -> Schedule:
    switching, sides = switching_of(plan), len(plan.sides)
    asked_s, settle_s = plan.seconds("for"), plan.seconds("settle")
    count = plan.rounds if plan.runs is None else plan.runs
    if count is not None and not 1 <= count <= MAX_ROUNDS:
        name = "rounds" if plan.runs is None else "runs"
        raise UsageError(f"--{name} takes a number from 1 to {MAX_ROUNDS:,}.")
    each_s, unbroken = (asked_s or DURATION_S) / sides, switching == "slice"
    usual_settle_s, visit_s = (SETTLE_S, VISIT_S) if unbroken else (LAUNCH_SETTLE_S, LAUNCH_VISIT_S)
    # A setting that needs long to settle should not leave most of the play unmeasured.
    visit_s = max(visit_s, (settle_s or 0) / 2)
    fitting = int(each_s / (visit_s + (usual_settle_s if settle_s is None else settle_s)))
    least = MIN_DEFAULT_ROUNDS if unbroken and not asked_s else MIN_ROUNDS
    rounds = count or min(max(least, 0 if switching == "boot" else fitting), MAX_ROUNDS)
    slot_s = each_s / rounds
    if settle_s is None:
        settle_s = min(usual_settle_s, slot_s / 2) if asked_s and not unbroken else usual_settle_s
    if asked_s:
        visit_s = max(MIN_VISIT_S, slot_s - settle_s)
    # A schedule counts a visit's length in signals, though a game gets none.
    signals = round(visit_s * SIGNALS_PER_S)
    seed = plan.options.get("seed") or 0
    listed = [Round(n, ("capture",), order_of(plan, switching, seed, n), signals) for n in range(rounds)]
    duration_s = round(sides * rounds * (settle_s + signals / SIGNALS_PER_S), 3)
    return Schedule(switching, listed, duration_s, settle_s, signals)
