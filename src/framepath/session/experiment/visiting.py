"""What every way of switching shares: the sides' jobs, their workers, and one visit."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from msgspec.structs import replace

from framepath.events import PROGRESS, Notice, Tell
from framepath.measure.messages import Describe, Job, Snapshot, Visit, VisitsJob
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Block, Result
from framepath.session.experiment.applying import Applier
from framepath.session.experiment.facts import check_expected, check_same_machine
from framepath.session.experiment.folder import Folder
from framepath.session.experiment.plan import Plan
from framepath.session.experiment.schedule import Round, Schedule
from framepath.session.job import load_of
from framepath.session.supervisor import WorkerProcess, fit_to_share, started_worker, with_tracer

TRIAL_SIGNALS = 10
OPENING_S, MAX_OPENING_VISITS = 3.0, 4


def duration_text(seconds: float) -> str:
    minutes, rest_s = divmod(max(5, 5 * round(seconds / 5)), 60)
    if minutes >= 10 or not rest_s:
        return f"{round(seconds / 60)} min"
    return f"{minutes} min {rest_s} s" if minutes else f"{rest_s} s"


@dataclass
class ExperimentSession:
    plan: Plan
    schedule: Schedule
    jobs: list[Job]
    folder: Folder
    applier: Applier
    tell: Tell

    def applied(self, side: int) -> AbstractContextManager[None]:
        return self.applier.applied(self.plan.sides[side])

    def worker(self, side: int) -> AbstractContextManager[WorkerProcess]:
        job = self.jobs[side]
        if self.schedule.switching == "slice":
            # It must be ready for what any side asks, and for all their blocks.
            traced = any(other.settings.trace for other in self.jobs)
            blocks = (len(self.schedule.rounds) + 1) * len(self.jobs)
            blocks += len(self.opening_visits(self.schedule.rounds))
            job = job._replace(settings=replace(job.settings, trace=traced, priority="normal", blocks=blocks))
        return started_worker(VisitsJob(with_tracer(job, self.tell)), self.tell, self.plan.sides[side].env)

    def share_load(self, results: Sequence[Result]) -> None:
        load = self.jobs[0].load or load_of(results)
        self.jobs = [job._replace(load=load) for job in self.jobs]

    def receive(self, worker: WorkerProcess, side: int, tell: Tell) -> Snapshot:
        result, block = worker.receive(Snapshot, tell)
        return Snapshot(
            replace(fit_to_share(result, self.jobs[side]), label=self.folder.record.sides[side].name), block
        )

    def visit(
        self, worker: WorkerProcess, side: int, one: Round, mode: str, tell: Tell, *, opening: bool = False
    ) -> tuple[Result, Block]:
        settings, defer_screen = self.jobs[side].settings, self.defers_screen(mode) and not opening
        worker.send(
            Visit(settings, mode, one.number, self.schedule.settle_s, one.signals, one.long, defer_screen)
        )
        result, block = self.receive(worker, side, tell)
        assert block
        return result, block

    def defers_screen(self, mode: str) -> bool:
        """PresentMon reports up to a second late, which is longer than a slice."""
        return self.schedule.switching == "slice" and mode in LATENCY_MODES

    def try_side(self, worker: WorkerProcess, side: int, mode: str, tell: Tell) -> Result:
        """A short visit that is not kept. The machine's facts are read after it, with the side applied."""
        settings = self.jobs[side].settings
        worker.send(Visit(settings, mode, 0, self.schedule.settle_s, TRIAL_SIGNALS))
        self.receive(worker, side, tell)
        return self.describe(worker, side, tell)

    def describe(self, worker: WorkerProcess, side: int, tell: Tell) -> Result:
        worker.send(Describe(self.jobs[side].settings))
        result = self.receive(worker, side, tell).result
        check_expected(self.plan.sides[side], result)
        if self.schedule.switching != "boot":
            check_same_machine(self.plan.sides[side], result, self.folder.results[side])
        return result

    def opening_visits(self, rounds: Sequence[Round]) -> list[Round]:
        """Of the reference, before any other side is applied. Each is numbered as the first of `rounds`."""
        modes = dict.fromkeys(mode for one in rounds for mode in one.modes if mode in LATENCY_MODES)
        visit_s = self.schedule.settle_s + self.schedule.signals / SIGNALS_PER_S
        count = min(max(round(OPENING_S / visit_s), 1), MAX_OPENING_VISITS) if self.schedule.opens else 0
        # The mode of the first rounds comes last, nearest to the visits that it is compared with.
        return [
            Round(rounds[0].number, (mode,), (0,), self.schedule.signals)
            for mode in reversed(modes)
            for _ in range(count)
        ]

    def name_of(self, one: Round) -> str:
        return f"Round {one.number + 1} of {len(self.schedule.rounds)}{' (long)' if one.long else ''}"

    def share_before(self, one: Round) -> float:
        seconds = [self.schedule.seconds(each) for each in self.schedule.rounds]
        return sum(seconds[: one.number]) / sum(seconds)

    def tell_length(self, rounds: Sequence[Round], switching_s: float, starting_s: float = 0) -> None:
        """`switching_s` is what a round takes beside its signals."""
        starting_s += sum(map(self.schedule.seconds, self.opening_visits(rounds)))
        seconds = starting_s + sum(
            len(self.jobs) * self.schedule.seconds(one) + switching_s for one in rounds
        )
        count = len(self.schedule.rounds)
        what = (
            f"{count} round{'s' * (count > 1)}"
            if len(rounds) == count
            else f"Resuming with the last {len(rounds)} of {count} rounds"
        )
        how = "as slices of one run" if self.schedule.switching == "slice" else "each visit a fresh run"
        self.tell(
            Notice(
                f"{what} of {len(self.jobs)} sides, {how}. It will take about {duration_text(seconds)}.",
                code=PROGRESS,
            )
        )
