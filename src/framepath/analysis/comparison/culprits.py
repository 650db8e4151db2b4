"""Which causes of spikes appeared or went between two traced sides."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from framepath.analysis.causes.summary import Causes, ModeCauses
from framepath.analysis.comparison.result import CulpritChange
from framepath.results.modes import LATENCY_MODES

# A culprit is found among a side's slowest signals, so larger spikes on the other side could hide it there.
MIN_SHARE_OF_OTHER_EXCESS = 0.5


def culprit_changes(reference: Sequence[Causes], side: Sequence[Causes]) -> list[CulpritChange]:
    """From the causes of each run, largest first. Nothing is said of a mode that a side did not trace."""
    changes = []
    for mode in LATENCY_MODES:
        in_a, in_b = (
            [own for run in runs if not (own := run.of_mode(mode)).reason] for runs in (reference, side)
        )
        if in_a and in_b:
            changes += [CulpritChange("appeared", mode, *found) for found in _only_in(in_b, in_a)]
            changes += [CulpritChange("went", mode, *found) for found in _only_in(in_a, in_b)]
    return sorted(changes, key=lambda change: -change.excess_ms)


def _only_in(runs: list[ModeCauses], others: list[ModeCauses]) -> Iterator[tuple[str, str, float]]:
    """The kind, name and excess of each recurring culprit in most of these runs and in no other."""
    excesses_ms: dict[tuple[str, str], list[float]] = {}
    for culprit in (culprit for run in runs for culprit in run.culprits if culprit.recurs):
        excesses_ms.setdefault((culprit.kind, culprit.name), []).append(culprit.excess_ms)
    elsewhere = {(culprit.kind, culprit.name) for run in others for culprit in run.culprits}
    least_ms = MIN_SHARE_OF_OTHER_EXCESS * fmean(run.excess_ms or 0 for run in others)
    for (kind, name), found_ms in excesses_ms.items():
        if 2 * len(found_ms) > len(runs) and (kind, name) not in elsewhere and fmean(found_ms) >= least_ms:
            yield kind, name, fmean(found_ms)
