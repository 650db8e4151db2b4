"""A fake worker on a fake clock, for tests of all that lies above the worker. An hour takes seconds.

The fixture `machine` puts it in the real worker's place, for the Python API and for `framepath(...)`:

    def test_a_setting_that_acts_late(machine):
        machine.delay("cpu_processing", lambda at: 0.5 * (at.command == "echo on" and at.since_s > 2))
        answer = framepath.experiment(sides={"off": "echo off", "on": "echo on"}, duration="1min")

    def test_an_interrupt(machine, tmp_path):
        machine.at_block(3, KeyboardInterrupt())

A delay is any function of a `Moment`, so `lambda at: at.now_s / 1000` is drift. The user's commands run in
the real shell, and `machine.commands` lists them with their times, from which a setting can linger. The marks
are seeded, so a test gives the same figures every time. `Served(..., fake=True)` is the app on this machine.

The Game mode follows support/game_blocks.py. `machine.load_variation = 0.1` makes its GPU times vary by 10%.
"""

import pickle
import queue
import sys
import time
from collections import deque
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from framepath.errors import FramepathError
from framepath.events import Status
from framepath.measure import messages
from framepath.measure.plan import PlannedBlock, plan_blocks
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.results.game import GameLoad
from framepath.results.marks import MISSING, PAIR_COLUMNS, empty_table
from framepath.results.modes import GAME, MODES, needs_load
from framepath.results.presentation import Presentation
from framepath.results.records import Calibration, Settings, Workload
from framepath.session import commands, supervisor

from support import synthetic
from support.game_blocks import game_block

STARTING_S, COMMAND_S = 2.0, 0.01
NO_GPU = "The GPU was turned off with --backend none."
HANG = object()
"""For `at_block`: the worker falls silent."""
# The simulated marks have the five consecutive stages, and the submit lies within one of them.
STAGE_OF_INJECTION = {"workload_submit_cpu_span": "submit_start_to_gpu_begin"}


class Moment(NamedTuple):
    """Of one signal."""

    now_s: float
    mode: str
    settings: Settings
    env: dict
    """What its side added to the worker's environment."""
    command: str | None
    """The last that was run, and `since_s` is the time since it ended."""
    since_s: float


class RanCommand(NamedTuple):
    text: str
    ended_s: float


def present_mode_of(settings):
    return settings.present_mode.replace("auto", "mailbox")


class FakeMachine:
    def __init__(self):
        self.now_s = 0.0
        self.noise = 0.02
        """Of every stage, as a share of its time."""
        self.rng = np.random.default_rng(0)
        self.template = synthetic.make_result(blocks=0)
        self.has_screen = False
        self.load_variation = 0.0
        self.complexity = 1000.0
        """Each calibration finds another, so that a load that was not reused shows."""
        self.jobs = []
        """One for each worker that was started."""
        self.blocks = []
        """The first Moment of each block that was begun, an experiment's trial visits included."""
        self.commands = []
        self._delays, self._events = [], {}

    def delay(self, stage, delay_ms):
        """Adds `delay_ms(moment)` to a consecutive stage or a Performance test."""
        self._delays.append((stage, delay_ms))

    def at_block(self, number, event):
        """As the block begins, an exception is raised or a function is called. The first block is 1."""
        self._events[number] = event

    def set_facts(self, **facts):
        self.template.system = replace(self.template.system, **facts)

    def restart(self, **facts):
        self.sleep(60)
        self.set_facts(boot_id=f"boot at {self.now_s:.0f} s", **facts)

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds

    def install(self, patch):
        """`patch` is a pytest.MonkeyPatch."""
        import framepath

        # Loads the modules whose clock is replaced.
        assert framepath.experiment
        for name, module in list(sys.modules.items()):
            if name.startswith("framepath.session.experiment") and getattr(module, "time", None) is time:
                patch.setattr(module, "time", self)
        real_worker, real_run = supervisor.WorkerProcess, commands.CommandRunner.run

        def start_worker(job, log, env):
            # A call asks the real drivers what they have.
            return (
                real_worker(job, log, env) if isinstance(job, messages.Call) else FakeWorker(self, job, env)
            )

        def run(runner, command, *rest, **named):
            try:
                return real_run(runner, command, *rest, **named)
            finally:
                self.sleep(COMMAND_S)
                self.commands.append(RanCommand(command, self.now_s))

        patch.setattr(supervisor, "WorkerProcess", start_worker)
        patch.setattr(commands.CommandRunner, "run", run)
        return self

    def measure(self, planned, settings, env, gpu_times_ms=()):
        """Gives a block, or HANG."""
        self.sleep(planned.settle_s)
        command, ended_s = self.commands[-1] if self.commands else (None, 0)
        moments = [
            Moment(now_s, planned.mode, settings, env, command, now_s - ended_s)
            for now_s in (self.now_s + np.arange(planned.signals) / SIGNALS_PER_S).tolist()
        ]
        self.blocks.append(moments[0])
        event = self._events.pop(len(self.blocks), None)
        if isinstance(event, BaseException):
            raise event
        if event is HANG:
            return HANG
        if event:
            event()

        mode, series_ms = MODES[planned.mode], np.array(gpu_times_ms or [synthetic.LOADED_GPU_MS])
        series_ms *= (settings.gpu_ms or series_ms.mean()) / series_ms.mean()
        times_ms = self._times_ms(moments, np.roll(series_ms, -planned.round * planned.signals))
        start_ns = 10**12 + round(self.now_s * 1e9)
        self.sleep(planned.signals / SIGNALS_PER_S)
        if not mode.latency:
            return synthetic.performance_block(times_ms)
        # As in the real worker, every side of a round gets the same signals.
        intervals = np.random.default_rng([settings.seed, planned.round])
        screen = self.shows(settings)
        if mode is GAME:
            window = {"screen": screen, "present_mode": present_mode_of(settings) if screen else None}
            gpu_ms = float(series_ms.mean())
            return game_block(settings, times_ms, start_ns=start_ns, rng=intervals, gpu_ms=gpu_ms, **window)
        return synthetic.latency_block(mode.key, times_ms, start_ns=start_ns, rng=intervals, screen=screen)

    def shows(self, settings):
        return self.has_screen and not settings.headless and settings.backend != "none"

    def _times_ms(self, moments, series_ms):
        mode, count = MODES[moments[0].mode], len(moments)
        typical_ms = synthetic.STAGES_MS if mode.latency else synthetic.PERFORMANCE_MS
        times_ms = {name: ms * self.rng.lognormal(0, self.noise, count) for name, ms in typical_ms.items()}
        if mode is GAME:
            variation = np.maximum(self.rng.normal(1, self.load_variation, count), 0.1)
            times_ms["gpu_execution"] += np.resize(series_ms, count) * variation - typical_ms["gpu_execution"]
            times_ms["cpu_processing"] += max(moments[0].settings.cpu_ms - typical_ms["cpu_processing"], 0)
        elif mode.needs_load:
            times_ms["gpu_execution"] += synthetic.LOADED_GPU_MS - typical_ms["gpu_execution"]
        injected_ms = moments[0].settings.inject_ms if mode.latency else {}
        for stage, delay_ms in injected_ms.items():
            times_ms[STAGE_OF_INJECTION.get(stage, stage)] += delay_ms
        for stage, delay_ms in self._delays:
            assert stage in synthetic.STAGES_MS | synthetic.PERFORMANCE_MS, f"There is no stage {stage}."
            if stage in times_ms:
                times_ms[stage] += [delay_ms(moment) for moment in moments]
        return times_ms


class FakeWorker(supervisor.WorkerProcess):
    """It works only while the supervisor waits for a message, so nothing races. `receive` is the real one."""

    def __init__(self, machine, job, env):
        visits = isinstance(job, messages.VisitsJob)
        self.machine, self.job, self.env = (
            machine,
            job.job if visits else job,
            {name: value for name, value in env.items() if value is not None},
        )
        self.inbox, self.requests = self, deque()
        self.messages = self._serve_visits() if visits else self._run()
        machine.jobs.append(self.job)

    def send(self, request):
        self.requests.append(request)

    def get(self, timeout):
        message = next(self.messages, HANG)
        if message is HANG:
            self.kill()
            self.machine.sleep(timeout)
            raise queue.Empty
        return pickle.loads(pickle.dumps(message))

    def let_exit(self):
        pass

    def kill(self):
        self.messages.close()

    def _open(self):
        machine, settings, load = self.machine, self.job.settings, self.job.load
        machine.sleep(STARTING_S)
        self.result = replace(machine.template, label=self.job.label, settings=settings, complete=False)
        self.modes = tuple(mode for mode in MODES if mode in settings.modes)
        if machine.shows(settings):
            self.result.presentation = Presentation(
                status="ok",
                source="wayland",
                present_mode=present_mode_of(settings),
                refresh_hz=60.0,
                offered_modes=("mailbox", "fifo"),
            )
        if settings.backend == "none":
            self.result.workload, self.result.gpu_clock = Workload(no_gpu_reason=NO_GPU), None
            self.modes = tuple(mode for mode in self.modes if not MODES[mode].needs_load)
            if not self.modes:
                raise FramepathError(f"Loaded needs a GPU. {NO_GPU}")
        if not needs_load(self.modes):
            self.result.calibration = Calibration()
            return
        machine.complexity += not load
        complexity = load.complexity if load else machine.complexity
        self.result.calibration = replace(self.result.calibration, complexity=complexity, reused=bool(load))
        if GAME.key in self.modes:
            found = GameLoad(fixed_ms=0.1, unit_ms=8.233333 / complexity, particles_per_ms=20_000)
            self.result.game_load = (load and load.game) or found

    def _measure(self, planned, **fields):
        block = self.machine.measure(planned, self.result.settings, self.env, self.job.gpu_times_ms)
        if block is HANG:
            return HANG
        if MODES[block.mode].needs_load:
            block.complexity = self.result.calibration.complexity
        if self.result.workload.no_gpu_reason and "frames" in block.tables:
            block.tables["driver_pairs"] = empty_table(PAIR_COLUMNS)
            for mark in "submit_end", "gpu_begin_ticks", "gpu_end_ticks", "fence_wait", "fence_seen":
                block.tables["frames"][mark][:] = MISSING
        return messages.Snapshot(self.result, replace(block, **fields))

    def _run(self):
        yield Status("Starting", 0)
        self._open()
        yield messages.Snapshot(self.result)
        plan = plan_blocks(self.job.settings, self.modes, hardware=True)
        for number, planned in enumerate(plan):
            yield Status(
                f"{MODES[planned.mode].title}, block {number + 1} of {len(plan)}", number / len(plan)
            )
            yield self._measure(planned)
        self.result.complete = True
        yield messages.Snapshot(self.result)

    def _switch(self, settings):
        self.result.settings = settings
        if self.result.presentation.present_mode:
            mode = present_mode_of(settings)
            self.result.presentation = replace(self.result.presentation, present_mode=mode)

    def _serve_visits(self):
        yield Status("Starting", 0)
        self._open()
        yield messages.Snapshot(self.result)
        while not isinstance(request := self.requests.popleft(), messages.Finish):
            if isinstance(request, messages.CompleteScreen):
                yield messages.CallResult([])
                continue
            self._switch(request.settings)
            if isinstance(request, messages.Describe):
                self.result.system = self.machine.template.system
                yield messages.Snapshot(self.result)
                continue
            planned = PlannedBlock(request.mode, request.round, request.settle_s, request.signals)
            yield self._measure(planned, round=request.round, long_visit=request.long)
        self.result.complete = True
        for settings in request.sides:
            self._switch(settings)
            yield messages.Snapshot(self.result)
