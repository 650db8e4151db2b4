"""A Performance block: fixed units of work, repeated off-screen, and checked."""

import zlib
from functools import partial

import numpy as np
import psutil

from framepath.clocks import execution_ns
from framepath.gpu.scene import NO_PASSES, expected_picture, pass_constants, same_picture
from framepath.measure.loop import Scene
from framepath.measure.plan import SETTLE_CPU_S, PlannedBlock
from framepath.measure.rig import Progress, Rig, new_unpaced_run
from framepath.measure.simulation import make_particles, simulate
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.measure.unpaced import UnpacedRun, repeat
from framepath.results.marks import (
    NS_PER_S,
    PERFORMANCE_COLUMNS,
    PERFORMANCE_TESTS,
    Ints,
    Table,
    empty_table,
)
from framepath.results.records import Block

# Room for units ten times as fast as any that we know.
MAX_UNITS_PER_S = 50_000
MAX_TEST_S = 5
MIN_UNITS = 16
# What a run may spend on making enough combined frames for a p99. A weak GPU could need many minutes.
COMBINED_BUDGET_S = 60
BATCH_UNITS_PER_THREAD = 8


def _times(duration_ns: Ints, units: int = 1) -> Table:
    return {"duration_ns": duration_ns, "units": np.full(len(duration_ns), units, np.int64)}


def _frame_times(frames: Table) -> Table:
    return _times(frames["slot_ready"] - frames["consumer_wake"])


class PerformanceTests:
    """The work is the same whatever the seed, so that every machine's can be checked against one answer."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        backend, profile = rig.backend, rig.backend.profile
        self.complexity = float(profile.performance_complexity)
        self.scene = Scene(make_particles(0), backend.instances, pass_constants(profile, self.complexity))
        instances = np.zeros_like(backend.instances)
        self.checksum = simulate(self.scene.particles, instances, 0)
        self.picture = expected_picture(profile, instances, self.complexity)

    def measure(self, planned: PlannedBlock) -> Block:
        rig, clock = self.rig, self.rig.backend.clock
        seconds = min(planned.signals / SIGNALS_PER_S / len(PERFORMANCE_TESTS), MAX_TEST_S)
        block = Block(mode=planned.mode, complexity=self.complexity, checksums={"simulation": self.checksum})
        block.tables = {test: empty_table(PERFORMANCE_COLUMNS) for test in PERFORMANCE_TESTS}
        rig.begin_block()

        frames = self._repeat(block, "cpu_single", SETTLE_CPU_S, seconds, MIN_UNITS, simulating=True)
        block.tables["cpu_single"] = _frame_times(frames)
        block.tables["cpu_multi"] = self._on_all_threads(block, seconds)
        if clock:
            frames = self._repeat(block, "gpu", planned.settle_s, seconds, MIN_UNITS, drawing=True)
            block.tables["gpu"] = _times(execution_ns(clock, frames))
            gpu_picture = rig.backend.read_picture()
            # The score takes a p99 of these, so a slow GPU makes as many as there are signals, if it can.
            limit_s = max(COMBINED_BUDGET_S / max(rig.settings.blocks, 1), planned.signals / SIGNALS_PER_S)
            frames = self._repeat(
                block,
                "combined",
                SETTLE_CPU_S,
                seconds,
                planned.signals,
                limit_s,
                simulating=True,
                drawing=True,
            )
            block.tables["combined"] = _frame_times(frames)
        rig.end_work()
        if clock:
            block.checksums["picture"] = zlib.crc32(gpu_picture.tobytes())
            for test, picture in ("gpu", gpu_picture), ("combined", rig.backend.read_picture()):
                if not same_picture(picture, self.picture) and test not in block.failed_checks:
                    block.failed_checks.append(test)
        return rig.collect(block)

    def _new_run(
        self, seconds: float, at_least: int, limit_s: float | None = None, **work: bool
    ) -> UnpacedRun:
        at_most = round(seconds * MAX_UNITS_PER_S)
        return new_unpaced_run(at_least=at_least, seconds=seconds, at_most=at_most, limit_s=limit_s, **work)

    def _repeat(
        self,
        block: Block,
        test: str,
        settle_s: float,
        seconds: float,
        at_least: int,
        limit_s: float | None = None,
        **work: bool,
    ) -> Table:
        self.rig.repeat(self.scene, self._new_run(settle_s, 1, None, **work))
        run = self._new_run(seconds, at_least, limit_s, **work)
        frames = self.rig.repeat(self.scene, run)
        if run.wrong_checksums.load():
            block.failed_checks.append(test)
        return frames

    def _on_all_threads(self, block: Block, seconds: float) -> Table:
        """Batches of completions, counted across threads while every one of them was at work."""
        rig = self.rig
        count = len(psutil.Process().cpu_affinity())
        runs = [self._new_run(SETTLE_CPU_S + seconds, MIN_UNITS, simulating=True) for _ in range(count)]
        threads = []
        for run in runs:
            # Its own copies, as each job of a game's would have.
            scene = Scene(self.scene.particles.copy(), np.zeros_like(self.scene.instances), NO_PASSES)
            work = partial(repeat, gpu=rig.backend.commands, scene=scene, run=run)
            threads.append(rig.thread(work))
        rig.run(threads, Progress(runs[0].frames, runs[0].frames_done))
        if any(run.wrong_checksums.load() for run in runs):
            block.failed_checks.append("cpu_multi")

        ends_ns = [run.frames["slot_ready"][: run.frames_done.load()] for run in runs]
        until_ns = min(ends[-1] for ends in ends_ns)
        from_ns = max(until_ns - round(seconds * NS_PER_S), *(ends[0] for ends in ends_ns))
        merged_ns = np.sort(np.concatenate(ends_ns))
        batch = BATCH_UNITS_PER_THREAD * count
        return _times(np.diff(merged_ns[(merged_ns >= from_ns) & (merged_ns <= until_ns)][::batch]), batch)
