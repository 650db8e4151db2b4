"""Visits as fresh runs: one after another, or one a boot where the user makes the change by hand."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from framepath.events import PROGRESS, Notice, Status, Tell
from framepath.measure.messages import Finish, Snapshot
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.results.experiment import rounds_of
from framepath.results.modes import MODES
from framepath.session.experiment.facts import check_change_was_made
from framepath.session.experiment.folder import Folder
from framepath.session.experiment.plan import Plan
from framepath.session.experiment.schedule import Round, Schedule
from framepath.session.experiment.visiting import TRIAL_SIGNALS, ExperimentSession, duration_text
from framepath.session.keeping import without_bystanders
from framepath.session.supervisor import check_required


def _within(tell: Tell, name: str, done: float) -> Tell:
    return lambda event: tell(
        event._replace(text=f"{name}: {event.text}", done=done) if isinstance(event, Status) else event
    )


def measure_runs(session: ExperimentSession, rounds: Sequence[Round]) -> None:
    session.tell_length(
        rounds, len(session.jobs) * _try(session, 0, rounds[0], session.opening_visits(rounds))
    )
    for side in range(1, len(session.jobs)):
        _try(session, side, rounds[0])
    for one in rounds:
        for side in one.order:
            _run(session, side, one)


def _try(session: ExperimentSession, side: int, one: Round, opening: Sequence[Round] = ()) -> float:
    """Gives the time that a visit takes beside its signals."""
    tell = _within(session.tell, f"Trying {session.plan.sides[side].name}", 0)
    started_s = time.monotonic()
    with session.applied(side), session.worker(side) as worker:
        worker.receive(Snapshot, tell)
        described = session.try_side(worker, side, one.modes[0], tell)
        session.share_load([described])
        blocks = [session.visit(worker, side, each, each.modes[0], tell)[1] for each in opening]
        worker.send(Finish(()))
        worker.let_exit()
    session.folder.save_opening(replace(described, blocks=blocks))
    measuring_s = sum(map(session.schedule.seconds, opening)) + TRIAL_SIGNALS / SIGNALS_PER_S
    return time.monotonic() - started_s - session.schedule.settle_s - measuring_s


def _run(session: ExperimentSession, side: int, one: Round) -> None:
    """One visit, as a run of its own. It is saved only when whole."""
    folder, name = session.folder, session.plan.sides[side].name
    tell = _within(session.tell, f"{session.name_of(one)}, {name}", session.share_before(one))
    with session.applied(side), session.worker(side) as worker:
        worker.receive(Snapshot, tell)
        described = session.describe(worker, side, tell)
        if session.schedule.switching == "boot":
            check_change_was_made(session.plan, side, described, folder.results, tell)
        blocks = []
        for mode in one.modes:
            session.applier.sudo.renew()
            tell(Status(MODES[mode].name, 0))
            blocks.append(session.visit(worker, side, one, mode, tell)[1])
        worker.send(Finish((session.jobs[side].settings,)))
        result = replace(session.receive(worker, side, tell).result, blocks=blocks)
        worker.let_exit()
    check_required(result)
    result = without_bystanders(result)
    folder.new_writer(side).commit(result)
    for block in result.blocks:
        block.tables = {}
    folder.results[side].append(result)
    session.share_load([result])


def visits_left(schedule: Schedule, folder: Folder) -> list[tuple[Round, int]]:
    done = [rounds_of(results) for results in folder.results]
    return [(one, side) for one in schedule.rounds for side in one.order if one.number not in done[side]]


def is_set(schedule: Schedule, folder: Folder) -> bool:
    """Whether the user was asked for the next visit's side. At the start, a side that asks nothing is set."""
    side = folder.record.sides[visits_left(schedule, folder)[0][1]]
    return folder.record.next_side == side.name or not (side.manual or any(folder.results))


def visits_of_this_boot(plan: Plan, schedule: Schedule, folder: Folder) -> tuple[Round, list[int]]:
    """The next visit, with those of its round that need the same change by hand."""
    sides, left = plan.sides, visits_left(schedule, folder)
    one, first = left[0]
    return one, [side for other, side in left if other == one and sides[side].manual == sides[first].manual]


def measure_boot(session: ExperimentSession) -> None:
    one, visits = visits_of_this_boot(session.plan, session.schedule, session.folder)
    session.tell(
        Notice(
            f"Measuring {session.plan.sides[visits[0]].name} for about "
            f"{duration_text(len(visits) * session.schedule.seconds(one))}.",
            code=PROGRESS,
        )
    )
    for side in visits:
        session.folder.record.next_side = session.folder.record.sides[side].name
        session.folder.save_record()
        _run(session, side, one)


def ask_for_next(plan: Plan, schedule: Schedule, folder: Folder, tell: Tell) -> None:
    record, left = folder.record, visits_left(schedule, folder)
    visits = [(one, side) for one in schedule.rounds for side in one.order]
    place = visits.index(left[0])
    side, last = record.sides[left[0][1]], record.sides[visits[place - 1][1]] if place else None
    restart = ", and restart" if plan.needs_restarts else ""
    if last and last.manual == side.manual:
        # Two visits in one boot would share whatever is peculiar to that boot.
        step = f"Leave the setting as it is{restart}"
    else:
        step = side.manual or f"Undo what you set for {last.name if last else 'the others'}{restart}"
    record.next_side, record.next_step = side.name, step
    # The request must be on record, so nothing of an experiment that is being replaced can stay.
    folder.drop_replaced()
    folder.save_record()
    tell(Notice(f"{place} of {len(visits)} visits are done.", code=PROGRESS))


def tell_what_is_left(folder: Folder, tell: Tell) -> None:
    left, first = folder.record.next_side, folder.record.sides[0]
    back = (
        f" To go back to {first.name}: {first.manual.rstrip('.')}."
        if first.manual and left != first.name
        else ""
    )
    tell(
        Notice(f"That was the last visit. The machine is left as you set it for {left}.{back}", code=PROGRESS)
    )
