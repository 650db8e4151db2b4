"""Notices, from the machine's recorded facts, that a side is not set as it should be."""

from collections.abc import Sequence

from msgspec.structs import asdict

from framepath.actions import Resume, StartOver
from framepath.errors import FramepathError
from framepath.events import Notice, Tell
from framepath.reports.pages.names import fact_name
from framepath.results.records import Result
from framepath.session.experiment.plan import Plan, PlannedSide
from framepath.session.experiment.vary import option_text

# These change by themselves.
UNSTEADY = ("boot_id", "timer_resolution_ms", "gpu_interrupt_affinity")
UNSEEN_SETTING, NOT_RESTARTED = "unseen_setting", "not_restarted"


def _facts(result: Result) -> dict[str, object]:
    refresh_hz = result.presentation.refresh_hz
    facts = asdict(result.system) | {"refresh_hz": refresh_hz and round(refresh_hz)}
    facts |= {"backend": result.workload.backend, "workload_revision": result.workload.revision}
    return {name: value for name, value in facts.items() if name not in UNSTEADY and value is not None}


def _text(value: object) -> str:
    return str(value) if isinstance(value, dict) else option_text(value)


def check_expected(side: PlannedSide, result: Result) -> None:
    for name, expected in side.expect.items():
        if (found := getattr(result.system, name)) != expected:
            raise FramepathError(
                f"Side {side.name} is not set: {name} is {'unknown' if found is None else _text(found)}, "
                f"and the plan expects {_text(expected)}. {_how_to_set(side)}",
                Resume(),
            )


def _how_to_set(side: PlannedSide, otherwise: str = "Set it") -> str:
    return f"{(side.manual or otherwise).rstrip('.')}."


class MachineChangedError(FramepathError):
    def __init__(self, change: str) -> None:
        self.found = f"The machine is no longer the same: {change}."
        super().__init__(f"{self.found} The visits would not compare, so put that back.", StartOver())


def _changes(side: PlannedSide, now: Result, earlier: Sequence[Result]) -> dict[str, str]:
    """Since the side was first measured, in words, by the fact's name."""
    facts = _facts(now)
    return {
        name: f"{fact_name(name)} is {_text(facts[name])}, and was {_text(value)} "
        f"when {side.name} was first measured"
        for name, value in (_facts(earlier[0]) if earlier else {}).items()
        if facts.get(name, value) != value
    }


def check_same_machine(side: PlannedSide, now: Result, earlier: Sequence[Result]) -> None:
    if changes := _changes(side, now, earlier):
        raise MachineChangedError(next(iter(changes.values())))


def check_change_was_made(
    plan: Plan, index: int, now: Result, earlier: Sequence[Sequence[Result]], tell: Tell
) -> None:
    """`earlier` has each side's results so far."""
    side, facts = plan.sides[index], _facts(now)
    others = [
        (other, _facts(results[0]))
        for other, results in zip(plan.sides, earlier, strict=True)
        if results and other.manual != side.manual
    ]
    for name, found in _changes(side, now, earlier[index]).items():
        if alike := [other.name for other, theirs in others if theirs.get(name) == facts[name]]:
            raise FramepathError(
                f"The change was not made: {found}. The machine is still set as for {alike[0]}. "
                f"{_how_to_set(side, f'Undo what you set for {alike[0]}')}",
                Resume(),
            )
    check_same_machine(side, now, earlier[index])
    if not (earlier[index] or side.expect) and (
        alike := [other.name for other, theirs in others if theirs == facts]
    ):
        tell(
            Notice(
                f"No recorded fact tells {side.name} from {alike[0]}. If the change is to something that "
                "framepath records, it was not made.",
                code=UNSEEN_SETTING,
            )
        )
    boots = {
        result.system.boot_id
        for other, results in zip(plan.sides, earlier, strict=True)
        if other.manual != side.manual or other is side
        for result in results
    }
    if plan.needs_restarts and now.system.boot_id and now.system.boot_id in boots:
        tell(
            Notice(
                "The machine was not restarted since an earlier visit, so a change that needs that has not "
                "acted.",
                code=NOT_RESTARTED,
            )
        )
