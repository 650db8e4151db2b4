"""An experiment's visits, measured one at a time as the supervisor asks for them."""

import queue
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

import psutil

from framepath.host.current import system
from framepath.machine.sensors import describe_machine
from framepath.machine.suspects import Suspects
from framepath.measure.benchmark import Bench, needs_gpu
from framepath.measure.latency import complete_screen
from framepath.measure.messages import (
    CallResult,
    CompleteScreen,
    Describe,
    Finish,
    Job,
    Message,
    Request,
    Visit,
)
from framepath.measure.plan import PlannedBlock, settle_s
from framepath.measure.rig import HEADLESS_POLL_S, WINDOW_POLL_S
from framepath.results.records import Block


class Priority:
    """Of the whole process, the driver's threads included, as a run that began with it would have."""

    def __init__(self, first: str) -> None:
        self.normal = psutil.Process().nice()
        self.current = first

    def switch(self, priority: str) -> None:
        if priority == self.current:
            return
        self.current, process = priority, psutil.Process()
        before = process.nice()
        if priority == "high":
            system.prepare_process(high_priority=True)
        else:
            process.nice(self.normal)
        # Linux keeps a priority for each thread. One that a driver has set apart stays as it is.
        for thread in process.threads() if sys.platform == "linux" else ():
            with suppress(psutil.NoSuchProcess):
                if (task := psutil.Process(thread.id)).nice() == before:
                    task.nice(process.nice())


def serve_visits(
    job: Job, requests: "queue.SimpleQueue[Request]", send: Callable[[Message], None], on_any_exit: ExitStack
) -> None:
    priority = Priority(job.settings.priority)
    bench = Bench(job, send, on_any_exit)
    previous_mode: str | None = None
    deferred: list[Block] = []
    # Its search of all processes would disturb some slices and not others, and name the sides' own.
    bench.rig.recorders = [one for one in bench.rig.recorders if not isinstance(one, Suspects)]
    bench.find_load()
    bench.report()
    while not isinstance(request := _next(requests, bench), Finish):
        if isinstance(request, CompleteScreen):
            lacking = deferred if bench.rig.display.deferred else []
            complete_screen(bench.rig)
            send(CallResult([block.tables["frames"] for block in lacking]))
            deferred = []
            continue
        priority.switch(request.settings.priority)
        bench.switch(request.settings)
        if isinstance(request, Describe):
            bench.result.system = describe_machine(bench.rig.backend.adapter)
            bench.report()
            continue
        block = bench.measure(_planned(request, previous_mode, bench), defer_screen=request.defer_screen)
        block.round, block.long_visit, previous_mode = request.round, request.long, request.mode
        deferred += [block] if request.defer_screen else []
        bench.report(block)

    bench.finish()
    for settings in request.sides:
        bench.switch(settings)
        bench.report()
    bench.close()


def _planned(visit: Visit, previous_mode: str | None, bench: Bench) -> PlannedBlock:
    if visit.mode not in bench.modes:
        raise needs_gpu(visit.mode, bench.result.workload)
    for_mode_s = (
        0 if visit.mode == previous_mode else settle_s(visit.mode, previous_mode, hardware=bench.hardware)
    )
    return PlannedBlock(visit.mode, visit.round, max(visit.settle_s, for_mode_s), visit.signals)


def _next(requests: "queue.SimpleQueue[Request]", bench: Bench) -> Request:
    """A side's command may take long, and a window that answers nothing is taken for hung."""
    while True:
        with suppress(queue.Empty):
            return requests.get(timeout=WINDOW_POLL_S if bench.rig.display.window else HEADLESS_POLL_S)
        bench.rig.attend()
