"""One run, from opening the GPU to its last block."""

from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime

import llvmlite.binding
import numba
import numpy as np

from framepath.errors import FramepathError, UsageError
from framepath.events import Notice, Status
from framepath.gpu.choice import open_backend
from framepath.gpu.none import NoBackend
from framepath.gpu.protocol import Backend
from framepath.gpu.scene import NO_PASSES, PARTICLES, pass_constants
from framepath.host.current import system
from framepath.machine.sensors import SensorRecorder, describe_machine
from framepath.machine.suspects import Suspects, own_processes
from framepath.measure.clock_probe import clock_stops_while_idle
from framepath.measure.game import GameBench
from framepath.measure.latency import (
    driver_pair,
    gpu_times_at_cadence_ms,
    gpu_times_ms,
    measure_latency,
    new_track,
)
from framepath.measure.load_calibration import Probe, calibrate, verify_reused
from framepath.measure.loop import consume, generate
from framepath.measure.messages import CaptureStarted, Heartbeat, Job, Message, Snapshot
from framepath.measure.performance import PerformanceTests
from framepath.measure.plan import SETTLE_CPU_S, SETTLE_UP_S, PlannedBlock, plan_blocks
from framepath.measure.rig import Rig, new_unpaced_run
from framepath.measure.simulation import simulate
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.measure.unpaced import repeat
from framepath.native import CACHE_FOLDER, CACHING
from framepath.results.marks import Floats
from framepath.results.modes import BASELINE, GAME, LATENCY_MODES, LOAD_MODES, MODES, PERFORMANCE, needs_load
from framepath.results.records import Block, Calibration, Result, Settings, Workload
from framepath.screen.display import open_display
from framepath.tracing.recorder import KernelTrace

COMPILE_PATIENCE_S = 300
BURST_S, BURST_FRAMES = 0.1, (5, 200)
VERIFY_SIGNALS = 80


def describe_workload(backend: Backend) -> Workload:
    profile, gpu = backend.profile, backend.adapter is not None
    llvm = ".".join(map(str, llvmlite.binding.llvm_version_info))
    return Workload(
        backend=backend.name,
        profile=profile.name,
        width=profile.width if gpu else None,
        height=profile.height if gpu else None,
        particles=PARTICLES,
        compiled_with=f"Numba {numba.__version__}, LLVM {llvm}",
        compiled_for=numba.config.CPU_NAME or llvmlite.binding.get_host_cpu_name(),
        no_gpu_reason=backend.reason if isinstance(backend, NoBackend) else None,
    )


def compile_loops(rig: Rig, send: Callable[[Message], None], game: GameBench | None = None) -> None:
    """By running each on nothing, on the main thread, where compiling can't be taken for a stall."""
    scene, commands, feedback = rig.scene(NO_PASSES), rig.backend.commands, rig.display.source.feedback
    track = new_track(rig, np.zeros(0, np.int64))
    verb = "Loading" if CACHING and any(CACHE_FOLDER.rglob("*consume*")) else "Compiling"
    with system.this_thread(rig.event) as host:
        parts: dict[str, Callable[[], object]] = {
            "simulation": lambda: simulate(scene.particles, scene.instances, 0),
            "generator": lambda: generate(host, track),
            "clock calibration": lambda: driver_pair(rig),
            "frame loop": lambda: consume(host, commands, feedback, scene, track),
            "unpaced loop": lambda: repeat(host, commands, scene, new_unpaced_run(at_least=0)),
        }
        if game:
            parts["game loop"] = lambda: game.compile(host)
        for number, (name, load) in enumerate(parts.items(), 1):
            send(Status(f"{verb} the {name} ({number} of {len(parts)})", 0, COMPILE_PATIENCE_S))
            load()


def find_load(rig: Rig, reused_complexity: float | None) -> Calibration:
    profile = rig.backend.profile
    settle_s = SETTLE_UP_S if profile.name == "standard" else SETTLE_CPU_S

    def burst(complexity: float) -> Floats:
        run = new_unpaced_run(
            at_least=BURST_FRAMES[0], seconds=BURST_S, at_most=BURST_FRAMES[1], drawing=True
        )
        times_ms = gpu_times_ms(rig, rig.repeat(rig.scene(pass_constants(profile, complexity)), run))
        # The later frames tell most about the clock that the GPU is changing to.
        return times_ms[len(times_ms) // 2 :]

    probe = Probe(
        burst, lambda complexity: gpu_times_at_cadence_ms(rig, complexity, settle_s, VERIFY_SIGNALS)
    )
    return verify_reused(probe, reused_complexity) if reused_complexity else calibrate(probe)


def _modes_that_can_run(job: Job, workload: Workload) -> tuple[str, ...]:
    modes, reason = tuple(mode for mode in MODES if mode in job.settings.modes), workload.no_gpu_reason
    if reason is None:
        theirs = job.load.workload if job.load and needs_load(modes) else workload
        if (theirs.profile, theirs.revision) != (workload.profile, workload.revision):
            raise FramepathError(
                f"The reused load was set for the {theirs.profile} profile (revision {theirs.revision}), and "
                f"this adapter has {workload.profile} ({workload.revision}). Use the same adapter as there."
            )
        return modes
    if "workload_submit_cpu_span" in job.settings.inject_ms:
        raise UsageError(f"With no GPU there is no workload_submit_cpu_span to inject into. {reason}")
    if GAME.key in modes:
        raise needs_gpu(GAME.key, workload)
    if without_load := tuple(mode for mode in modes if mode not in LOAD_MODES):
        return without_load
    raise needs_gpu(modes[0], workload)


def needs_gpu(mode: str, workload: Workload) -> FramepathError:
    return FramepathError(f"{MODES[mode].title} needs a GPU. {workload.no_gpu_reason}")


class Bench:
    """The GPU, the window, the recorders and the load, ready to measure blocks."""

    def __init__(self, job: Job, send: Callable[[Message], None], on_any_exit: ExitStack) -> None:
        self.send = send
        settings = job.settings
        system.prepare_process(high_priority=settings.priority == "high")
        send(Status("Opening the GPU", 0))
        backend = open_backend(settings)
        workload = describe_workload(backend)
        self.modes = _modes_that_can_run(job, workload)
        self.hardware = bool(backend.adapter) and workload.profile == "standard"
        if workload.no_gpu_reason and settings.backend != "none":
            send(Notice(f"Measuring the CPU's stages alone. {workload.no_gpu_reason}"))
        if not CACHING:
            send(Notice("The user's cache folder can't be written, so every run compiles anew."))
        self.rig = rig = Rig(backend, settings, lambda: send(Heartbeat()))
        self.game = GameBench(rig, job.gpu_times_ms) if GAME.key in self.modes else None
        compile_loops(rig, send, self.game)
        rig.pair_a_frame = clock_stops_while_idle(rig)
        self.performance = PerformanceTests(rig) if PERFORMANCE.key in self.modes else None
        self.result = Result(
            label=job.label,
            created_utc=datetime.now(UTC).isoformat(timespec="seconds"),
            settings=settings,
            system=describe_machine(backend.adapter),
            workload=workload,
            gpu_clock=backend.clock,
        )

        send(Status("Opening the window", 0))
        rig.display = open_display(backend, settings, job.presentmon, lambda *ids: send(CaptureStarted(*ids)))
        self.trace = KernelTrace(job.tracer, own_processes(), send)
        rig.recorders = [
            SensorRecorder(backend.adapter),
            rig.display,
            self.trace,
            Suspects(send, backend.adapter),
        ]
        for recorder in rig.recorders:
            on_any_exit.callback(recorder.abort)
        if rig.display.notice:
            send(Notice(rig.display.notice))
        if "screen" in settings.require:
            _require_screen_time(rig)
        self.load = job.load

    def find_load(self) -> None:
        if needs_load(self.modes):
            self.send(Status("Verifying the load" if self.load else "Calibrating the load", 0))
            self.result.calibration = find_load(self.rig, self.load.complexity if self.load else None)
        if self.game and (complexity := self.result.calibration.complexity):
            self.result.game_load = (self.load and self.load.game) or self.game.calibrate(complexity)

    def switch(self, settings: Settings) -> None:
        """Between blocks, to settings that need no other GPU or window."""
        self.rig.settings = self.result.settings = settings
        self.rig.display.choose_present_mode(settings.present_mode)

    def measure(self, planned: PlannedBlock, *, defer_screen: bool = False) -> Block:
        self.trace.wanted = self.rig.settings.trace and planned.mode in LATENCY_MODES
        if self.performance and planned.mode == PERFORMANCE.key:
            return self.performance.measure(planned)
        rig, result = self.rig, self.result
        if self.game and result.game_load and planned.mode == GAME.key:
            rig.display.fit_chain(rig.backend, rig.settings.frames_in_flight or 1)
            return self.game.measure(planned, result.calibration, result.game_load, defer_screen=defer_screen)
        rig.display.fit_chain(rig.backend, frames_in_flight=1)
        complexity = result.calibration.complexity if planned.mode in LOAD_MODES else None
        return measure_latency(rig, planned, complexity or 1.0, defer_screen=defer_screen)

    def report(self, block: Block | None = None) -> None:
        for recorder in self.rig.recorders:
            recorder.describe(self.result)
        self.send(Snapshot(self.result, block))

    def finish(self) -> None:
        for recorder in self.rig.recorders:
            recorder.finish()
        self.result.complete = True

    def close(self) -> None:
        self.rig.backend.close()
        self.rig.display.close()


def run_benchmark(job: Job, send: Callable[[Message], None], on_any_exit: ExitStack) -> None:
    bench = Bench(job, send, on_any_exit)
    bench.report()
    bench.find_load()
    plan = plan_blocks(job.settings, bench.modes, hardware=bench.hardware)
    ends_s = np.cumsum([0, *(planned.settle_s + planned.signals / SIGNALS_PER_S for planned in plan)])
    for number, planned in enumerate(plan):
        text = f"{MODES[planned.mode].name}, block {number + 1} of {len(plan)}"
        send(Status(text, float(ends_s[number] / ends_s[-1])))
        bench.report(bench.measure(planned))
    bench.finish()
    bench.report()
    bench.close()


def _require_screen_time(rig: Rig) -> None:
    """Only a displayed frame shows that a source works."""
    if rig.display.presentation().status == "ok":
        measure_latency(rig, PlannedBlock(BASELINE.key, 0, SETTLE_CPU_S, signals=1), 1.0)
    if reason := rig.display.presentation().reason:
        raise FramepathError(f"The time to the screen was required, and there is none. {reason}")
