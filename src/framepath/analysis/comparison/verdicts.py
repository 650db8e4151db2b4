"""Verdicts, with Holm's correction over every figure of every side."""

from collections.abc import Mapping, Sequence

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.figures import Figure
from framepath.analysis.welch import FALSE_ALARM, holm

# Shares of the false-alarm rate. The figures that the user asks about should not pay for ninety others.
PRIMARY_SHARE, STAGE_MEDIANS_SHARE, SHOWN_SHARE, OTHERS_SHARE = 0.5, 0.25, 0.15, 0.1


def judge(
    sides: Sequence[Mapping[str, Change]],
    primary: Sequence[Figure],
    threshold: Threshold,
    shown: Sequence[Figure] = (),
) -> None:
    """Fills in each change's verdict. `sides` holds each side's changes against the reference."""
    p_values: dict[tuple[int, str], float] = {}
    weights: dict[tuple[int, str], float] = {}
    for index, changes in enumerate(sides):
        tested = [change.figure for change in changes.values() if change.evidence]
        weights |= {
            (index, key): weight / len(sides) for key, weight in _weights(tested, primary, shown).items()
        }
        p_values |= {(index, key): each.evidence.p_value for key, each in changes.items() if each.evidence}
    adjusted = holm(p_values, weights)
    for index, changes in enumerate(sides):
        for key, change in changes.items():
            if change.a is None or change.b is None or change.withheld:
                continue
            change.threshold = limit = threshold.of_figure(change.figure, change.a)
            change.verdict = "inconclusive"
            if not change.evidence:
                continue
            change.p_adjusted, change.level = adjusted[index, key], FALSE_ALARM * weights[index, key]
            change.real = change.p_adjusted < FALSE_ALARM and not change.reason
            size = abs(change.evidence.delta)
            if change.real and size > limit:
                change.verdict = "slower" if change.worsening > 0 else "faster"
            elif size + change.evidence.half_width <= limit and not change.reason:
                change.verdict = "equivalent"


def _weights(figures: list[Figure], primary: Sequence[Figure], shown: Sequence[Figure]) -> dict[str, float]:
    """They add up to 1, and depend on which figures exist, never on their values."""
    others = [figure for figure in figures if figure not in primary]
    families = (
        (PRIMARY_SHARE, [figure for figure in figures if figure in primary]),
        (SHOWN_SHARE, [figure for figure in others if figure in shown and not figure.is_stage_median]),
        (STAGE_MEDIANS_SHARE, [figure for figure in others if figure.is_stage_median]),
        (OTHERS_SHARE, [figure for figure in others if figure not in shown and not figure.is_stage_median]),
    )
    total = sum(share for share, members in families if members)
    return {figure.key: share / total / len(members) for share, members in families for figure in members}
