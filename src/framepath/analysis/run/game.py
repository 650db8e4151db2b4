"""The Game mode's own figures: its frame rate, its queue, and what held the rate where it was."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from framepath.analysis.distribution import percentile, present
from framepath.analysis.run.timeline import TimedBlock, Timeline
from framepath.findings import Finding
from framepath.findings import game as found
from framepath.results.game import STARTS_TABLE
from framepath.results.marks import MISSING, Floats, Ints, span_ms, to_ms
from framepath.results.modes import GAME
from framepath.results.records import Result

Limit: TypeAlias = Literal["cap", "gpu", "cpu", "one_in_flight", "presenting"]

MS_PER_S = 1000
# The cap sets the rate if it timed this share of the frames, each to within this much.
CAPPED_SHARE, SAME_TIME_MS = 0.5, 1e-5
# What is busy for this share of the time sets the rate. Just in time leaves the GPU idle for up to 3%.
BUSY_SHARE = 0.93
MAX_CAP_SHORTFALL, MAX_LOAD_ERROR = 0.02, 0.1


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


def _due_ns(block: TimedBlock) -> Ints:
    missing = np.full(len(block.frames["consumer_wake"]), MISSING)
    due_ns = block.record.tables.get(STARTS_TABLE, {}).get("due", missing)
    return due_ns if len(due_ns) == len(missing) else missing


def _timed_by_cap(block: TimedBlock) -> Floats:
    """For each frame but the first, 1 or 0."""
    due_ns, pacing = _due_ns(block), block.record.pacing
    cap_ms = MS_PER_S / pacing.cap_fps if pacing and pacing.cap_fps else np.nan
    return (np.abs(span_ms(due_ns[:-1], due_ns[1:]) - cap_ms) < SAME_TIME_MS).astype(float)


def describe_game(result: Result, timeline: Timeline) -> GameSummary | None:
    blocks, settings = timeline.of_mode(GAME.key).blocks, result.settings
    if not blocks:
        return None

    def mean_span_ms(start: str, end: str) -> float | None:
        return _mean([span_ms(block.frames[start], block.frames[end]) for block in blocks])

    pacings = [block.record.pacing for block in blocks if block.record.pacing]
    interval_ms = _mean([frame_intervals_ms(block) for block in blocks])
    lateness_ms = np.concatenate([span_ms(_due_ns(block), block.frames["consumer_wake"]) for block in blocks])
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
        start_lateness_p99_ms=percentile(lateness_ms, 99),
    )
    presenting = result.presentation.present_mode is not None
    capped = (_mean([_timed_by_cap(block) for block in blocks]) or 0) > CAPPED_SHARE
    cpu_ms = mean_span_ms("consumer_wake", "submit_end")
    game.limited_by = _limit(game, cpu_ms, capped=capped, presenting=presenting)
    return game


def _limit(game: GameSummary, cpu_ms: float | None, *, capped: bool, presenting: bool) -> Limit | None:
    """`cpu_ms` is all that the CPU does for a frame, up to its submission."""
    if not (game.fps and game.gpu_ms and cpu_ms):
        return None
    if capped and (game.fps_cap or 0) * game.gpu_ms < MS_PER_S:
        return "cap"
    busy_ms = BUSY_SHARE * MS_PER_S / game.fps
    if game.frames_in_flight == 1 and cpu_ms + game.gpu_ms >= busy_ms:
        return "one_in_flight"
    if max(cpu_ms, game.gpu_ms) >= busy_ms:
        return "cpu" if cpu_ms > game.gpu_ms else "gpu"
    return "presenting" if presenting else None


def about_the_game(result: Result, timeline: Timeline) -> Iterator[Finding]:
    game = describe_game(result, timeline)
    if not (game and game.fps and game.gpu_ms and game.cpu_ms):
        return
    # Under a cap a GPU may lower its clock, so the load is judged by the rate that it held flat out.
    asked_ms = next((block.pacing.gpu_ms for block in result.blocks if block.pacing), None)
    if (
        asked_ms
        and game.gpu_fps
        and abs((took_ms := MS_PER_S / game.gpu_fps) / asked_ms - 1) > MAX_LOAD_ERROR
    ):
        yield found.game_load_off_target(took_ms, asked_ms, reused=result.calibration.reused)
    if game.fps_cap and game.limited_by == "gpu" and game.fps_cap > (game.gpu_fps or game.fps):
        yield found.cap_above_gpu_rate(game.fps_cap, game.gpu_fps or game.fps)
    elif game.fps_cap and game.fps < game.fps_cap * (1 - MAX_CAP_SHORTFALL):
        yield found.cap_not_reached(game.fps_cap, game.fps, game.limited_by)
    if game.limited_by == "cpu":
        yield found.cpu_bound(game.cpu_ms, game.gpu_ms)
