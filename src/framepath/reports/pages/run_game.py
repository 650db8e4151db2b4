"""What a run's page says of the Game mode: its frame rate, and its queue as a step."""

from collections.abc import Iterator

from framepath.analysis.run.game import GameSummary
from framepath.analysis.run.summary import RunSummary
from framepath.reports.page import Fact, Tile
from framepath.reports.pages.names import counted, duration
from framepath.results.modes import GAME
from framepath.results.stages import QUEUE_STAGE

QUEUE = "queue"
# Under this, frames only met by chance.
MIN_QUEUE_MS = 0.05
LIMITS = {
    "cap": "The cap sets that rate.",
    "gpu": "The GPU sets that rate.",
    "cpu": "The CPU sets that rate.",
    "one_in_flight": "The CPU and the GPU take turns, which sets that rate.",
    "presenting": "The display, or a limiter from outside, sets that rate.",
}


def step_means_ms(summary: RunSummary, mode: str, stages: list[str]) -> dict[str, float]:
    """In the Game mode, the queue is taken out of the stage that holds it, and follows that."""
    queue_ms = summary.game.queue_ms if summary.game and mode == GAME.key else None
    means_ms = {}
    for stage in stages:
        if (mean_ms := summary.stage(mode, stage).mean_ms) is None:
            continue
        means_ms[stage] = mean_ms
        if stage == QUEUE_STAGE and queue_ms is not None:
            means_ms |= {stage: max(mean_ms - queue_ms, 0), QUEUE: min(queue_ms, mean_ms)}
    return means_ms


def at_rate(summary: RunSummary) -> str:
    """As it follows the Game mode's latency."""
    return f", at {summary.game.fps:.0f} FPS" if summary.game and summary.game.fps else ""


def _rule(game: GameSummary) -> str:
    parts = [
        f"{counted(game.frames_in_flight, 'frame')} in flight" if game.frames_in_flight else "",
        f"a cap of {game.fps_cap:.1f} FPS" if game.fps_cap else "no cap",
        "just in time" * game.just_in_time,
    ]
    return ", ".join(filter(None, parts))


def game_tiles(summary: RunSummary) -> Iterator[Tile]:
    if (game := summary.game) and game.fps:
        yield Tile(f"Frame rate {GAME.phrase}", f"{game.fps:.1f} FPS", _rule(game))


def game_facts(summary: RunSummary) -> Iterator[Fact]:
    if not (game := summary.game):
        return
    if game.fps:
        model = f" Its frames are a model of {game.like}." if game.like else ""
        limit = LIMITS.get(game.limited_by or "", "")
        yield Fact("Rate", f"{game.fps:.1f} FPS: {_rule(game)}. {limit}".strip() + model)
    if game.queue_ms is not None:
        waits = f"A frame waits {duration(game.queue_ms)} for the GPU to finish earlier ones, on average."
        text = waits if game.queue_ms >= MIN_QUEUE_MS else "Frames don't queue for the GPU."
        if shown_ms := summary.stage(GAME.key, "gpu_end_to_screen_time").mean_ms:
            text += f" A finished one waits {duration(shown_ms)} for the screen."
        yield Fact("Queue", text)
