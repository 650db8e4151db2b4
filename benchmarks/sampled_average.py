"""How far a sampled log's average FPS is from the truth, over simulated games sampled every 100 ms."""

from collections.abc import Callable

import numpy as np

from framepath.analysis.capture.sampled import estimate_fps
from framepath.results.marks import Floats

GAMES, FRAMES, INTERVAL_MS = 200, 12_000, 100.07
RNG, INDEX = np.random.default_rng(0), np.arange(FRAMES)


def jitter(spread: float) -> Floats:
    return RNG.lognormal(0, spread, FRAMES)


def rebounding() -> Floats:
    """A late present lengthens one frame and shortens the next."""
    return np.maximum(1 + np.diff(RNG.normal(0, 0.15, FRAMES + 1)), 0.1)


KINDS: dict[str, Callable[[], Floats]] = {
    "even": lambda: jitter(0.05),
    "jitter of 25%": lambda: jitter(0.25),
    "1% of frames 8 times as long": lambda: np.where(RNG.random(FRAMES) < 0.01, 8, 1) * jitter(0.05),
    "3% of frames 4 times as long": lambda: np.where(RNG.random(FRAMES) < 0.03, 4, 1) * jitter(0.05),
    "scenes at two rates": lambda: np.where(INDEX // 2000 % 2, 2.5, 1) * jitter(0.1),
    "a slow wave": lambda: (1 + 0.4 * np.sin(INDEX / 300)) * jitter(0.1),
    "rebounding": rebounding,
    "alternating by 10%": lambda: np.where(INDEX % 2, 1.1, 0.9) * jitter(0.03),
    "alternating by 22%": lambda: np.where(INDEX % 2, 1.22, 0.78) * jitter(0.03),
}


def main() -> None:
    print(f"{'Frames':30} estimated  mean error  within the margin")
    for name, shape in KINDS.items():
        errors, covered = [], []
        for _ in range(GAMES):
            times_ms = RNG.uniform(6, 16) * shape()
            ends_ms, true_fps = np.cumsum(times_ms), 1000 / times_ms.mean()
            latest = np.searchsorted(ends_ms, np.arange(ends_ms[0], ends_ms[-1], INTERVAL_MS), "right") - 1
            if estimate := estimate_fps(times_ms[latest]):
                errors.append(estimate.fps / true_fps - 1)
                covered.append(abs(estimate.fps - true_fps) <= estimate.margin_fps)
        found = f"{np.mean(errors):+11.1%} {np.mean(covered):18.0%}" if errors else ""
        print(f"{name:30} {len(errors) / GAMES:9.0%} {found}")


if __name__ == "__main__":
    main()
