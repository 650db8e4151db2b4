"""The Game mode: its amounts of work, and its blocks."""

import math
from collections.abc import Sequence

import numpy as np

from framepath.actions import Measure
from framepath.errors import FramepathError
from framepath.gpu.protocol import OK
from framepath.gpu.scene import PARTICLES, pass_constants
from framepath.host.current import system
from framepath.host.protocol import Host
from framepath.measure.game_loop import Rule, Slots, Work
from framepath.measure.game_player import LEAD_FRAMES, LoopFailedError, Player
from framepath.measure.latency import START_DELAY_NS, Loop, gpu_times_ms, measure_latency, new_track
from framepath.measure.load_calibration import MAX_FRAME_MS
from framepath.measure.loop import Delays, Track, generate
from framepath.measure.plan import SETTLE_CPU_S, SETTLE_QUEUE_S, SETTLE_UP_S, PlannedBlock
from framepath.measure.rig import Progress, Rig, as_table
from framepath.measure.stimulus import LONGEST_NS
from framepath.results.game import (
    DEFAULT_CPU_MS,
    MAX_FRAMES_IN_FLIGHT,
    STARTS_TABLE,
    BlockPacing,
    GameLoad,
    cap_in_fps,
)
from framepath.results.marks import NS_PER_MS, NS_PER_S, Floats, Table
from framepath.results.records import LOADED_TARGET_MS, MAX_COMPLEXITY, Block, Calibration
from framepath.screen.feedback import FeedbackRequest

TRIAL_FRAMES, MAX_TRIAL_FRAMES = 12, 20_000
# The second load of a calibration is this many times lighter than Loaded's, or else as many times heavier.
LOAD_RATIO = 4
# Noise must not make complexity seem free, since a long frame would then get far too much.
MAX_FIXED_SHARE = 0.75
# The CPU's speed is read from frames that nothing interrupted.
UNDISTURBED_PERCENTILE = 20
# The longest frame of a recorded game that is played as it was.
MAX_PLAYED_MS = 200
# After the queue is settled, before the measured signals. A varying load needs longer to find its level.
EVEN_SETTLE_S, VARYING_SETTLE_S = 0.15, 0.5
# There are rows for a GPU that becomes this many times as fast.
SPARE_ROWS_RATIO = 4
# Its multiples fall evenly over a recorded game, however many rounds there are.
GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class GameBench:
    def __init__(self, rig: Rig, gpu_times_ms: Sequence[float]) -> None:
        assert rig.backend.clock
        self.rig, self.clock = rig, rig.backend.clock
        self.gpu_times_ms = np.array(gpu_times_ms, float)
        self.scratch = np.zeros_like(rig.backend.instances)
        self.gpu_fps: dict[float, float] = {}
        """By complexity. All sides that have a load get one rate for it."""

    def compile(self, host: Host) -> None:
        player = self._player(new_track(self.rig, np.zeros(0, np.int64)))
        player.drain(host, self._work([1], 0))

    def calibrate(self, complexity: float) -> GameLoad:
        """Around Loaded's complexity. The CPU's work is timed in the loop, where it runs in bursts."""
        other = complexity / LOAD_RATIO if complexity >= LOAD_RATIO else complexity * LOAD_RATIO
        particles = round(DEFAULT_CPU_MS * _particles_per_ms(frames := self._trial(other, 0), PARTICLES))
        other_ms = self._gpu_ms(frames)
        loaded_ms = self._gpu_ms(frames := self._trial(complexity, particles))
        fixed_ms = loaded_ms - complexity * (loaded_ms - other_ms) / (complexity - other)
        fixed_ms = min(max(fixed_ms, 0), MAX_FIXED_SHARE * loaded_ms)
        return GameLoad(
            fixed_ms=fixed_ms,
            unit_ms=(loaded_ms - fixed_ms) / complexity,
            particles_per_ms=_particles_per_ms(frames, max(particles, PARTICLES)),
        )

    def measure(
        self, planned: PlannedBlock, calibration: Calibration, load: GameLoad, *, defer_screen: bool
    ) -> Block:
        settings = self.rig.settings
        assert settings.frames_in_flight
        times_ms = self._frame_times_ms(calibration)
        complexities = np.maximum((times_ms - load.fixed_ms) / load.unit_ms, 1)
        if times_ms.tolist() == [LOADED_TARGET_MS]:
            complexities[:] = calibration.complexity
        mean = float(complexities.mean())
        if mean not in self.gpu_fps:
            starts_ns = self._trial(mean, 0)["consumer_wake"]
            self.gpu_fps[mean] = NS_PER_S / max(float(np.median(np.diff(starts_ns))), 1)
        gpu_fps = self.gpu_fps[mean]
        cap_fps = cap_in_fps(settings.fps_cap, gpu_fps)

        particles = round((settings.cpu_ms or 0) * load.particles_per_ms)
        shift = int(planned.round * GOLDEN_RATIO % 1 * len(times_ms))
        work, even_work = self._work(complexities.tolist(), particles, shift), self._work([mean], particles)
        interval_ns = round(NS_PER_S / cap_fps) if cap_fps else 0
        rule = Rule(settings.frames_in_flight, interval_ns, settings.just_in_time)
        most_fps = SPARE_ROWS_RATIO * gpu_fps * float(mean / complexities.min())
        most_fps = min(most_fps, cap_fps * 2 if cap_fps else math.inf, MAX_TRIAL_FRAMES / SPARE_ROWS_RATIO)
        block = self._block(planned, work, even_work, rule, most_fps, defer_screen=defer_screen)
        block.complexity = mean if mean <= MAX_COMPLEXITY else None
        block.pacing = BlockPacing(gpu_ms=float(times_ms.mean()), gpu_fps=gpu_fps, cap_fps=cap_fps)
        return block

    def _block(
        self,
        planned: PlannedBlock,
        work: Work,
        even_work: Work,
        rule: Rule,
        most_fps: float,
        *,
        defer_screen: bool,
    ) -> Block:
        players: list[Player] = []
        recovering = planned._replace(settle_s=VARYING_SETTLE_S if len(work.passes) > 1 else EVEN_SETTLE_S)
        warming_s = max(planned.settle_s - SETTLE_QUEUE_S, 0)

        def track_for(rig: Rig, intervals: np.ndarray) -> Track:
            seconds = warming_s + (START_DELAY_NS + len(intervals) * LONGEST_NS) / NS_PER_S + 1
            players.append(self._player(new_track(rig, intervals, LEAD_FRAMES + round(seconds * most_fps))))
            return players[-1].game.track

        def generate_once_settled(host: Host, track: Track) -> int:
            players[-1].settled.wait()
            deadlines_ns = track.signals["deadline"]
            deadlines_ns += system.now_ns() + START_DELAY_NS - deadlines_ns[0]
            return generate(host, track)

        def consume(host: Host, *_: object) -> int:
            return players[-1].run(host, work, even_work, rule, round(warming_s * NS_PER_S))

        loop = Loop(generate_once_settled, consume, track_for)
        block = measure_latency(self.rig, recovering, 1.0, loop, defer_screen=defer_screen)
        made = len(block.tables["frames"]["consumer_wake"])
        block.tables[STARTS_TABLE] = {"due": players[-1].game.due[: players[-1].begun][-made:].copy()}
        return block

    def _frame_times_ms(self, calibration: Calibration) -> Floats:
        gpu_ms = self.rig.settings.gpu_ms
        times_ms = self.gpu_times_ms if len(self.gpu_times_ms) else np.array([gpu_ms or LOADED_TARGET_MS])
        if gpu_ms and len(self.gpu_times_ms):
            times_ms = times_ms * gpu_ms / times_ms.mean()
        played_ms: Floats = np.minimum(times_ms, MAX_PLAYED_MS)
        slowness = (calibration.verified_ms or 0) / calibration.target_ms if calibration.reused else 1
        if played_ms.max() * slowness > MAX_FRAME_MS:
            raise FramepathError(
                f"With the reused load, a frame would take over {MAX_FRAME_MS} ms on this GPU, which its "
                "driver may take for a hang.",
                Measure({"load_from": None}),
            )
        return played_ms

    def _work(self, complexities: Sequence[float], particles: int, shift: int = 0) -> Work:
        passes = np.array([pass_constants(self.rig.backend.profile, each) for each in complexities])
        return Work(self.rig.particles, self.scratch, max(particles - PARTICLES, 0), passes, shift)

    def _player(self, track: Track) -> Player:
        commands, instances = zip(*self.rig.backend.frame_slots(), strict=True)
        slots = Slots(commands, instances, float(self.clock.period_ns), 64 - self.clock.valid_bits)
        feedback = self.rig.display.source.feedback if track.presenting else FeedbackRequest()
        return Player(slots, feedback, track, self.clock)

    def _trial(self, complexity: float, particles: int) -> Table:
        """Frames with a full queue and no window: the later half, when the GPU's clock has risen."""
        rig, work, rule = self.rig, self._work([complexity], particles), Rule(MAX_FRAMES_IN_FLIGHT)
        track = new_track(rig, np.zeros(0, np.int64), MAX_TRIAL_FRAMES)
        track = track._replace(presenting=False, delays=Delays())
        player = self._player(track)
        seconds = SETTLE_UP_S if rig.backend.profile.name == "standard" else SETTLE_CPU_S

        def make_frames(host: Host) -> int:
            until_ns = host.now_ns() + round(seconds * NS_PER_S)
            try:
                player.play(host, work, rule, TRIAL_FRAMES)
                player.play(host, work, rule, MAX_TRIAL_FRAMES - TRIAL_FRAMES, until_ns)
                player.drain(host, work)
            except LoopFailedError as error:
                return error.status
            return OK

        rig.run([rig.thread(make_frames, consumer=True)], Progress(track.frames, track.frames_done))
        return as_table(track.frames[player.begun // 2 : player.begun])

    def _gpu_ms(self, frames: Table) -> float:
        times_ms = gpu_times_ms(self.rig, frames)
        if np.isnan(times_ms).all():
            raise FramepathError(
                "The GPU's timestamps make no sense when frames queue, so the Game mode can't be measured. "
                "Update the driver."
            )
        return float(np.nanmedian(times_ms))


def _particles_per_ms(frames: Table, particles: int) -> float:
    work_ns = np.percentile(frames["cpu_end"] - frames["consumer_wake"], UNDISTURBED_PERCENTILE)
    return particles * NS_PER_MS / float(work_ns)
