"""The statistics of rounds. A difference is taken within each round, so that the machine's drift cancels."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from framepath.analysis.welch import Estimate
from framepath.results.marks import Floats, Ints

MIN_ROUNDS = 3
RESAMPLES = 500
CLIPPED_NORMAL_STDEV = 0.955
# The same results always give the same answer.
RESAMPLING_SEED = 0
# Resampled cells that are held in memory at once.
BATCH_CELLS = 2_000_000


def mean_of_rounds(values: Floats) -> Estimate | None:
    """From one value a round, such as a difference of two sides. A round with NaN does not count."""
    values = values[~np.isnan(values)]
    if (count := len(values)) < MIN_ROUNDS:
        return None
    return Estimate(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(count), count - 1)


def _slowest(
    rounds: Sequence[Floats], weights: Floats, needed: Floats
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """In batches of the rows of `weights`: those rows, the slowest samples, and their running count in each.

    A row counts each round that many times, and needs so many samples.
    """
    samples, owners = np.concatenate(rounds), np.repeat(np.arange(len(rounds)), list(map(len, rounds)))
    order = np.argsort(-samples)
    # Only the slowest samples matter, so look at few, and at more until every row has enough.
    top = int(needed.max())
    while top < len(order):
        if (weights @ np.bincount(owners[order[:top]], minlength=len(rounds)) >= needed).all():
            break
        top *= 2
    order = order[:top]
    batches = min(math.ceil(len(weights) * len(order) / BATCH_CELLS), len(weights))
    for rows in np.array_split(np.arange(len(weights)), batches):
        yield rows, samples[order], np.cumsum(weights[rows][:, owners[order]], axis=1)


def _pooled_levels(rounds: Sequence[Floats], weights: Floats, percent: float) -> Floats:
    """For each row of `weights`, the percentile of all samples, with each round counted that many times."""
    # Counted from the top, as NumPy's linear interpolation has it.
    ranks = np.maximum(weights @ list(map(len, rounds)) - 1, 0) * (1 - percent / 100)
    levels = []
    for rows, slowest, counted in _slowest(rounds, weights, np.ceil(ranks) + 1):
        above, below = (
            slowest[(counted[:, :-1] <= rank[:, None]).sum(axis=1)]
            for rank in (np.floor(ranks[rows]), np.ceil(ranks[rows]))
        )
        levels.append(above + (below - above) * (ranks[rows] % 1))
    return np.concatenate(levels)


@lru_cache(maxsize=4)
def _resamples(rounds: int) -> Floats:
    """How often each round is drawn, a row a resample. The first row has each round once."""
    drawn = np.random.default_rng(RESAMPLING_SEED).multinomial(rounds, np.full(rounds, 1 / rounds), RESAMPLES)
    return np.vstack([np.ones(rounds), drawn]).astype(np.float64)


def resampled_tail(rounds: Sequence[Floats], percent: float) -> Floats:
    """A percentile of all the rounds' samples; then the same for each resample of whole rounds.

    A slice is too short for a tail, so slices are pooled, and spikes come in clusters, so rounds stay whole.
    As many rounds are always resampled alike, which keeps two sides' rounds in their pairs.
    """
    return _pooled_levels(rounds, _resamples(len(rounds)), percent)


def resampled_low(rounds: Sequence[Floats], percent: float) -> Floats:
    """As `resampled_tail`, for the frame rate over the slowest `percent` of frames."""
    return _pooled_lows(rounds, _resamples(len(rounds)), percent)


def swapped_error(first: Sequence[Floats], second: Sequence[Floats], percent: float) -> float:
    """The spread of the difference in a low, where each round's two visits change sides at random.

    Resampling understates the error of a low that rests on a few stutters, and this does not.
    """
    kept = np.random.default_rng(RESAMPLING_SEED).integers(0, 2, (RESAMPLES // 2, len(first)))
    weights = np.block([[kept, 1 - kept], [1 - kept, kept]]).astype(np.float64)
    one, other = np.split(_pooled_lows([*first, *second], weights, percent), 2)
    return float(np.sqrt(np.mean((one - other) ** 2)))


def _pooled_lows(rounds: Sequence[Floats], weights: Floats, percent: float) -> Floats:
    counts = np.maximum(np.round(weights @ list(map(len, rounds)) * percent / 100), 1)
    totals_ms = [
        np.diff(np.minimum(counted, counts[rows, None]), axis=1, prepend=0) @ slowest_ms
        for rows, slowest_ms, counted in _slowest(rounds, weights, counts)
    ]
    lows_fps: Floats = 1000 * counts / np.concatenate(totals_ms)
    return lows_fps


def from_resamples(values: Floats, rounds: int) -> Estimate | None:
    """`values` is what `resampled_tail` gives, or the difference of two such."""
    if rounds < MIN_ROUNDS:
        return None
    # Clipped to their middle 95%: a few wild resamples would widen the interval far beyond what it claims.
    clipped = np.clip(values[1:], *np.percentile(values[1:], [2.5, 97.5]))
    return Estimate(float(values[0]), float(clipped.std()) / CLIPPED_NORMAL_STDEV, rounds - 1)
