"""The rounds, fixed beforehand: stopping at the first verdict finds changes that aren't real."""

import random
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from framepath.errors import UsageError
from framepath.measure.plan import SETTLE_DOWN_S, SETTLE_QUEUE_S
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.results.experiment import MAX_ROUNDS, PACING
from framepath.results.modes import GAME, measures_latency
from framepath.results.records import Settings
from framepath.session.experiment.plan import Plan
from framepath.session.experiment.vary import BY_SLICE

Switching: TypeAlias = Literal["slice", "run", "boot"]

DURATION_S = {None: 60, "quick": 30, "standard": 120, "long": 600}
SETTLE_S = 0.05
# A CPU that a command kept busy runs frames faster for about 150 ms, which would favour that side.
SETTLE_AFTER_COMMAND_S = 0.25
SLICE_S = 0.5
LONG_VISIT_S = 4.0
LONG_SHARE = 0.25
FIRST_LONG_ROUND = 2
RUN_VISIT_S = 5.0
MIN_ROUNDS = 4
# With many sides, a minute would leave too few rounds for any verdict.
MIN_DEFAULT_ROUNDS = 12


class Round(NamedTuple):
    number: int
    modes: tuple[str, ...]
    order: tuple[int, ...]
    """The sides, by their place in the plan."""
    signals: int
    long: bool = False


class Schedule(NamedTuple):
    switching: Switching
    rounds: list[Round]
    duration_s: float
    settle_s: float
    signals: int
    """Of an ordinary visit, for each mode."""
    opens: bool = False
    """Whether the reference is first measured alone, which shows a setting that lingers."""

    def seconds(self, one: Round) -> float:
        """Of one side's visit, without the switching."""
        return len(one.modes) * (self.settle_s + one.signals / SIGNALS_PER_S)


def differs(plan: Plan, option: str) -> bool:
    chosen = [(plan.options | side.options).get(option) for side in plan.sides]
    # False counts as unset, but 0, which equals False, is an adapter or a CPU.
    first, *others = (None if value is False else value for value in chosen)
    return any(other != first for other in others)


def switching_of(plan: Plan) -> Switching:
    if any(side.manual for side in plan.sides):
        return "boot"
    # Elsewhere a present mode needs its own worker: in Baseline and Loaded it can decide the source of
    # ScreenTime, and a user may name one that the display lacks.
    by_slice = (*BY_SLICE, "present_mode") if plan.PURPOSE == PACING else BY_SLICE
    options = {name for side in plan.sides for name in side.options if name not in by_slice}
    same_env = all(side.env == plan.sides[0].env for side in plan.sides)
    one_worker = same_env and not any(differs(plan, name) for name in options)
    return "slice" if one_worker and plan.runs is None else "run"


def may_act_late(plan: Plan) -> bool:
    return any(side.run or side.hold for side in plan.sides) or differs(plan, "background")


class Length(NamedTuple):
    """What the plan says of its length. None leaves the choice to us."""

    each_s: float
    """The time that each side has in each mode."""
    timed: bool
    """Whether the user gave that time."""
    rounds: int | None
    most_rounds: int
    signals: int | None
    settle_s: float


def make_schedule(plan: Plan, modes: tuple[str, ...], settings: Settings) -> Schedule:
    """`settings` are those that `run` would have, with the plan's options."""
    switching, sides = switching_of(plan), len(plan.sides)
    asked_s, settle_s = plan.seconds("for"), plan.seconds("settle")
    if settle_s is None:
        settle_s = SETTLE_AFTER_COMMAND_S if may_act_late(plan) else SETTLE_S
    if GAME.key in modes:
        settle_s = max(settle_s, SETTLE_QUEUE_S)
    if switching != "slice" and may_act_late(plan):
        # Runs have no long visits, so each gives a command's setting the time to act.
        settle_s = max(settle_s, SETTLE_DOWN_S)
    count = plan.options.get("blocks") if plan.rounds is None else plan.rounds
    signals = plan.options.get("signals")
    if plan.runs is not None:
        # A visit has one block a mode, which takes the place of all a run's blocks.
        count, signals = plan.runs, None if asked_s else settings.blocks * settings.signals
    most = int(MAX_ROUNDS * (1 - LONG_SHARE)) // len(modes)
    if count is not None and not 1 <= count <= most:
        raise UsageError(f"--{'rounds' if plan.runs is None else 'runs'} takes a number from 1 to {most:,}.")
    each_s = (asked_s or DURATION_S[plan.options.get("preset")]) / sides / len(modes)
    length = Length(each_s, asked_s is not None, count, most, signals, settle_s)

    kinds: list[tuple[tuple[str, ...], int, bool]]
    if switching == "slice":
        visits = _slices(length, with_long=may_act_late(plan))
        kinds = [((mode,), *visit) for mode in modes for visit in visits]
    else:
        visits = _runs(length, by_hand=switching == "boot")
        kinds = [(modes, *visit) for visit in visits]
    rounds = []
    for number, (its_modes, signals, long) in enumerate(kinds):
        order = order_of(plan, switching, settings.seed, number)
        rounds.append(Round(number, its_modes, order, signals, long))
    opens = may_act_late(plan) and switching != "boot" and measures_latency(modes)
    schedule = Schedule(switching, rounds, 0, settle_s, rounds[0].signals, opens)
    return schedule._replace(duration_s=round(sides * sum(map(schedule.seconds, rounds)), 3))


def _slices(length: Length, *, with_long: bool) -> list[tuple[int, bool]]:
    """For each round of one mode: a visit's signals, and whether it is long."""
    sliced_s, settle_s = length.each_s * (1 - LONG_SHARE * with_long), length.settle_s
    if length.rounds and length.timed:
        visit_s = sliced_s / length.rounds - settle_s
    else:
        visit_s = max(settle_s / 2, sliced_s / length.most_rounds)
    signals = length.signals or round(max(SLICE_S, visit_s) * SIGNALS_PER_S)
    slice_s = settle_s + signals / SIGNALS_PER_S
    least = MIN_ROUNDS if length.timed else MIN_DEFAULT_ROUNDS
    count = length.rounds or min(length.most_rounds, max(least, int(sliced_s / slice_s)))
    if not with_long:
        return [(signals, False)] * count

    long_s = max(LONG_VISIT_S, 2 * settle_s, signals / SIGNALS_PER_S)
    long_count = max(1, round(count * slice_s * LONG_SHARE / (1 - LONG_SHARE) / (settle_s + long_s)))
    # The first comes early, since an experiment that is cut short has no verdict without one.
    total, first = count + long_count, min(FIRST_LONG_ROUND, count)
    places = {first + index * (total - first) // long_count for index in range(long_count)}
    return [
        (round(long_s * SIGNALS_PER_S), True) if place in places else (signals, False)
        for place in range(total)
    ]


def _runs(length: Length, *, by_hand: bool) -> list[tuple[int, bool]]:
    fitting = 0 if by_hand else int(length.each_s / (RUN_VISIT_S + length.settle_s))
    count = length.rounds or min(length.most_rounds, max(MIN_ROUNDS, fitting))
    signals = length.signals or round(max(SLICE_S, length.each_s / count - length.settle_s) * SIGNALS_PER_S)
    return [(signals, False)] * count


def order_of(plan: Plan, switching: Switching, seed: int, number: int) -> tuple[int, ...]:
    if switching == "boot":
        return _balanced([side.manual for side in plan.sides], number)
    return _shuffled(len(plan.sides), seed, number)


def _shuffled(sides: int, seed: int, number: int) -> tuple[int, ...]:
    """Only `random()` gives the same numbers in every Python version."""
    draw = random.Random(f"order {number} {seed}").random
    return tuple(sorted(range(sides), key=lambda _: draw()))


def _balanced(manuals: Sequence[str | None], number: int) -> tuple[int, ...]:
    """Boots are few, so chance can't be left to cancel drift: every other round is the one before, reversed.

    Sides that need the same change by hand stay together, and share a boot.
    """
    groups = list(dict.fromkeys(manuals))
    order = sorted(
        range(len(manuals)), key=lambda side: (groups.index(manuals[side]) - number // 2) % len(groups)
    )
    return tuple(order[:: -1 if number % 2 else 1])
