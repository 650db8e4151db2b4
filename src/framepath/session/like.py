"""A model of a recorded game: the GPU time of each of its frames, for the Game mode to follow."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from framepath.actions import Measure
from framepath.analysis.capture.series import counted_ms
from framepath.analysis.capture.summary import describe_capture
from framepath.analysis.distribution import present
from framepath.errors import FramepathError
from framepath.results.file import SUFFIX
from framepath.results.game import GPU_MS_RANGE
from framepath.results.privacy import without_identity
from framepath.results.reader import PathLike, load, result_paths
from framepath.results.records import Result
from framepath.session.importing import import_capture

MIN_FRAMES = 100
# Half an hour at 120 FPS. Of a longer capture, the middle is taken.
MAX_FRAMES = 200_000
MIN_TIMED_SHARE = 0.9
MAX_NAME_CHARACTERS = 60
WHO_LOGS_GPU_TIMES = "PresentMon 2 logs that, and so does a recent CapFrameX on Windows."


class GameModel(NamedTuple):
    name: str
    """It tells one capture from another, and holds no path."""
    gpu_times_ms: tuple[float, ...]
    fps: float | None
    """The game's own average."""


def read_model(source: PathLike | Result | GameModel) -> GameModel:
    """From a capture, or from a log that `import` would read."""
    if isinstance(source, GameModel):
        return source
    result, shown = (source, "The result") if isinstance(source, Result) else (_one(Path(source)), source)
    if result.capture is None:
        raise FramepathError(f"{shown} is a benchmark's result. A model needs a game's capture, or its log.")
    figures, all_ms = describe_capture(result).capture, counted_ms(result, "gpu_busy")
    times_ms = present(all_ms)
    if not len(times_ms):
        logger = "MangoHud logs" if result.capture.log_format == "mangohud" else "It says"
        raise FramepathError(
            f"{shown} can't give GPU times. {logger} how long each frame took, and not how much of that the "
            f"GPU worked. {WHO_LOGS_GPU_TIMES} Without them, the GPU's time a frame is 1000 ms divided by "
            "the game's uncapped FPS.",
            Measure({"gpu_ms": "MS", "like": None}),
        )
    if figures.generation in ("stated", "evident"):
        raise FramepathError(
            f"{shown} can't give GPU times: frame generation was on, and the log doesn't say which frames "
            "are the game's own. Record the game with it off."
        )
    if len(times_ms) < max(MIN_FRAMES, MIN_TIMED_SHARE * len(all_ms)):
        raise FramepathError(
            f"{shown} has a GPU time for {len(times_ms):,} of its {len(all_ms):,} frames. A model needs "
            f"{MIN_FRAMES} frames, and {MIN_TIMED_SHARE:.0%} of them all. Record a minute of play."
        )
    least_ms, most_ms = GPU_MS_RANGE
    if not least_ms <= (typical_ms := float(np.median(times_ms))) <= most_ms:
        raise FramepathError(
            f"{shown} has a typical GPU time of {typical_ms:.3g} ms, and the Game mode takes {least_ms} to "
            f"{most_ms} ms. Record the game in play, not in a menu."
        )
    start = max(len(times_ms) - MAX_FRAMES, 0) // 2
    times_ms = np.clip(times_ms[start : start + MAX_FRAMES], least_ms, most_ms)
    game = without_identity(result.capture.application or "a game")[:MAX_NAME_CHARACTERS]
    name = f"{game} ({len(times_ms):,} frames, {times_ms.mean():.2f} ± {times_ms.std():.2f} ms on the GPU)"
    return GameModel(name, tuple(times_ms.tolist()), figures.average_fps)


def _one(path: Path) -> Result:
    if os.path.isdir(path) and (saved := result_paths(path)):  # noqa: PTH112  (as in load_runs)
        results = [load(each) for each in saved]
    else:
        read = load(path) if path.suffix.lower() == SUFFIX else import_capture(path)
        results = read if isinstance(read, list) else [read]
    if len(results) > 1:
        raise FramepathError(
            f"{path} holds {len(results)} recordings, and a model follows one. Give one {SUFFIX} file; "
            "importing makes one for each."
        )
    return results[0]
