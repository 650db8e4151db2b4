"""Nightly results, and histories simulated on the figures alone."""

from datetime import UTC, datetime, timedelta

import numpy as np
from msgspec.structs import replace

from framepath.analysis.comparison.threshold import parse_threshold
from framepath.analysis.history.observation import Observation
from framepath.analysis.history.series import follow
from framepath.results.writer import save

from support import synthetic

RUNS, LASTS = 100, 5
# So large that the threshold of 2% hides no false step.
DEVIATION = 0.05
KEYS = [f"{mode}.core_latency.{each}" for each in ("p50", "p99") for mode in ("baseline", "loaded")] + [
    "score"
]
# Each has a standard deviation of 1.
NOISES = {
    "normal": lambda rng: rng.normal(size=RUNS),
    "t5": lambda rng: rng.standard_t(5, RUNS) / np.sqrt(5 / 3),
    "t3": lambda rng: rng.standard_t(3, RUNS) / np.sqrt(3),
}


def nights(rng, noise):
    """In standard deviations. 3% are outliers of 4 to 10, and it drifts by up to 2 from end to end."""
    outliers = (rng.random(RUNS) < 0.03) * rng.uniform(4, 10, RUNS)
    return NOISES[noise](rng) + outliers + np.linspace(0, rng.uniform(-2, 2), RUNS)


def series_of(deviations):
    """`deviations` holds each figure's, by its key."""
    same = {"complete": True, "doubtful": False, "series": {}, "facts": {}, "usual": list(deviations)}
    same |= {"label": "", "fingerprint": 0, "load": "", "game": "", "screen_source": ""}
    rows = zip(*(np.exp(DEVIATION * own).tolist() for own in deviations.values()), strict=True)
    runs = [
        Observation(time_s=at, group=str(at), values=dict(zip(deviations, row, strict=True)), **same)
        for at, row in enumerate(rows)
    ]
    return follow(runs, [], parse_threshold("2%"))


def false_share(noise, count):
    rng = np.random.default_rng(1)
    return np.mean([bool(series_of({key: nights(rng, noise) for key in KEYS}).steps) for _ in range(count)])


def found_share(noise, count, *, at_end):
    rng, found = np.random.default_rng(2), 0
    for _ in range(count):
        values, place = nights(rng, noise), RUNS - LASTS if at_end else rng.integers(10, RUNS - 15)
        values[place : place + LASTS] += 3
        moves = [step.moves[0] for step in series_of({KEYS[0]: values}).steps]
        found += any(move.worse and abs(move.last - place) <= 1 for move in moves)
    return found / count


def save_night(folder, night, *, delay_ms=0.0, name=None, load=None, system=None, **fields):
    """build-01 is night 0."""

    def adjust(mode, _round, times_ms):
        times_ms["cpu_processing"] += delay_ms

    label = f"build-{night + 1:02}"
    created = (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=night)).isoformat()
    result = synthetic.make_result(
        seed=night, blocks=2, signals=60, modes=("baseline", "loaded"), adjust=adjust
    )
    result = replace(result, **{"label": label, "created_utc": created} | fields)
    result.system = replace(result.system, **system or {})
    if load:
        result.calibration = replace(result.calibration, complexity=load)
    path = folder / f"{name or label}.framepath"
    path.parent.mkdir(parents=True, exist_ok=True)
    save(result, path, force=True)
    return path
