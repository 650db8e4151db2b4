"""The Game mode's own figures: its frame rate, its queue, and what held the rate where it was."""

from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from framepath.analysis.distribution import percentile, present
from framepath.analysis.run.timeline import TimedBlock, Timeline
from framepath.results.game import STARTS_TABLE
from framepath.results.marks import MISSING, Floats, span_ms, to_ms
from framepath.results.modes import GAME
from framepath.results.records import Result

Limit: TypeAlias = Literal["cap", "gpu", "cpu", "one_in_flight", "presenting"]

MS_PER_S = 1000
# A cap that is missed by less than this share was held.
CAP_TOLERANCE = 0.005
# What is busy for this share of the time sets the rate. Just in time leaves the GPU idle for up to 3%.
BUSY_SHARE = 0.93


class GameSummary(Struct, kw_only=True):
    fps: float | None
    frames_in_flight: int | None
    fps_cap: float | None
    """In FPS, also where it was given as a share."""
    just_in_time: bool
    like: str | None
    gpu_ms: float | None
    """This and `cpu_ms` are means, as measured. The settings have what was asked for."""
    cpu_ms: float | None
    gpu_fps: float | None
    """The rate that the GPU could hold."""
    queue_ms: float | None
    """How long an input's frame waited for the GPU to finish earlier ones, on average."""
    limited_by: Limit | None
    start_lateness_p99_ms: float | None
    """How long after its time a frame began."""


def frame_intervals_ms(block: TimedBlock) -> Floats:
    """From each frame's start to the next, whether or not it served a signal."""
    start_ns = block.frames["consumer_wake"][: block.frame_rows.max() + 1]
    return span_ms(start_ns[:-1], start_ns[1:])


def queue_ms(block: TimedBlock) -> Floats:
    """For each signal: from its frame's submission until the GPU finished the frame before."""
    frames = block.frames
    earlier_end_ns = np.append(MISSING, frames["gpu_end"][:-1])
    return np.maximum(span_ms(frames["submit_start"], earlier_end_ns), 0)[block.frame_rows]


def _mean(parts: list[Floats]) -> float | None:
    values = present(np.concatenate([np.empty(0), *parts]))
    return float(values.mean()) if len(values) else None


def _lateness_ms(block: TimedBlock) -> Floats:
    start_ns = block.frames["consumer_wake"]
    due_ns = block.record.tables.get(STARTS_TABLE, {}).get("due", ())
    return span_ms(np.asarray(due_ns), start_ns) if len(due_ns) == len(start_ns) else np.empty(0)


def describe_game(result: Result, timeline: Timeline) -> GameSummary | None:
    blocks, settings = timeline.of_mode(GAME.key).blocks, result.settings
    if not blocks:
        return None

    def mean_span_ms(start: str, end: str) -> float | None:
        return _mean([span_ms(block.frames[start], block.frames[end]) for block in blocks])

    pacings = [block.record.pacing for block in blocks if block.record.pacing]
    interval_ms = _mean([frame_intervals_ms(block) for block in blocks])
    game = GameSummary(
        fps=MS_PER_S / interval_ms if interval_ms else None,
        frames_in_flight=settings.frames_in_flight,
        fps_cap=_mean([np.array([pacing.cap_fps for pacing in pacings if pacing.cap_fps])]),
        just_in_time=settings.just_in_time,
        like=settings.like,
        gpu_ms=_mean([to_ms(block.frames["gpu_execution_ns"]) for block in blocks]),
        cpu_ms=mean_span_ms("consumer_wake", "cpu_end"),
        gpu_fps=_mean([np.array([pacing.gpu_fps for pacing in pacings])]),
        queue_ms=_mean([queue_ms(block) for block in blocks]),
        limited_by=None,
        start_lateness_p99_ms=percentile(np.concatenate([_lateness_ms(block) for block in blocks]), 99),
    )
    presenting = result.presentation.present_mode is not None
    game.limited_by = _limit(game, mean_span_ms("consumer_wake", "submit_end"), presenting=presenting)
    return game


def _limit(game: GameSummary, cpu_ms: float | None, *, presenting: bool) -> Limit | None:
    """`cpu_ms` is all that the CPU does for a frame, up to its submission."""
    if not (game.fps and game.gpu_ms and cpu_ms):
        return None
    if game.fps_cap and game.fps >= game.fps_cap * (1 - CAP_TOLERANCE):
        return "cap"
    busy_ms = BUSY_SHARE * MS_PER_S / game.fps
    if game.frames_in_flight == 1 and cpu_ms + game.gpu_ms >= busy_ms:
        return "one_in_flight"
    if max(cpu_ms, game.gpu_ms) >= busy_ms:
        return "cpu" if cpu_ms > game.gpu_ms else "gpu"
    return "presenting" if presenting else None
