"""The sides in order, and which to choose. Both follow from the advice, so the three never disagree."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from framepath.analysis.comparison.advice import worries
from framepath.analysis.comparison.change import Evidence
from framepath.analysis.comparison.result import Contrast, Focus, Rank, SideSummary
from framepath.analysis.figures import Figure
from framepath.results.stages import SCREEN_STAGES

# The second side less the first, by their names. Neither is the reference.
Between: TypeAlias = Callable[[Figure, str, str], Evidence | None]

WINNER, LEVEL, DOUBTFUL, LOSER = range(4)


def ranking_figure(contrasts: Sequence[Contrast], focus: Focus) -> Figure | None:
    """Of those that the most sides have a verdict on: one that a winner won in, else one that moved."""
    counts = {figure: len(_judged(contrasts, figure)) for figure in focus.stated}
    most = max((counts[figure] for figure in focus.primary), default=0)
    if not most:
        return None
    candidates = [figure for figure in counts if counts[figure] >= most]
    winners = [each for each in contrasts if each.advice.kind == "keep"]
    moved = [
        figure
        for figure in candidates
        if (winners or figure in focus.primary)
        and any(each.changes[figure.key].changed for each in _judged(winners or contrasts, figure))
    ]
    # The screen is where latency ends.
    on_screen = [f for f in moved if f in focus.primary and f.stage and f.series in SCREEN_STAGES]
    return (on_screen or moved or candidates)[0]


def _judged(contrasts: Sequence[Contrast], figure: Figure) -> list[Contrast]:
    return [each for each in contrasts if (change := each.changes.get(figure.key)) and change.verdict]


def _standing(contrast: Contrast | None, focus: Focus) -> int:
    kind = contrast.advice.kind if contrast else None
    doubted = contrast and contrast.advice.change and contrast.advice.change.doubt
    if contrast and kind == "cannot_tell" and (doubted or worries(contrast, focus)):
        return DOUBTFUL
    return WINNER if kind == "keep" else DOUBTFUL if kind == "mixed" else LOSER if kind == "hurts" else LEVEL


def rank(
    reference: SideSummary,
    contrasts: Sequence[Contrast],
    figure: Figure | None,
    focus: Focus,
    between: Between,
) -> list[Rank]:
    if figure is None:
        return [Rank(reference, None, None, False), *(Rank(c.side, c, None, False) for c in contrasts)]
    judged = [each for each in contrasts if each.advice.kind == "keep" or _judged([each], figure)]
    standings = {each: _standing(each, focus) for each in [None, *judged]}
    order = sorted(standings, key=lambda c: (standings[c], c.changes[figure.key].worsening if c else 0))
    winners = [each for each in order if each and standings[each] == WINNER]
    best = winners[0] if winners else None
    for other in winners[1:]:
        best = other if best and _beats(other, best, focus, between) else best
    if best:
        order.insert(0, order.pop(order.index(best)))
    # Between quality presets the choice is a matter of taste, so nobody gets a star.
    priced = not best and any(each.advice.kind == "price" for each in contrasts)

    def is_starred(each: Contrast | None) -> bool:
        if each is best or each is None:
            return each is best and not priced
        if standings[each] > LEVEL or priced or each.advice.kind == "price":
            return False
        if best is None:
            return not any(change.real and change.worsening > 0 for change in each.of(focus.required))
        # A side that is known to be level with the reference is beaten as the reference is.
        return each.advice.kind in ("keep", "cannot_tell") and not _beats(best, each, focus, between)

    ranks = [Rank(c.side if c else reference, c, place, is_starred(c)) for place, c in enumerate(order, 1)]
    return ranks + [Rank(each.side, each, None, False) for each in contrasts if each not in standings]


def _beats(one: Contrast, other: Contrast, focus: Focus, between: Between) -> bool:
    """Better in a figure, and firmly worse in none.

    At the corrected level of the verdicts, so that chance seldom drops the true best from the list.
    """
    better = False
    for figure in focus.stated:
        changes = [*one.of([figure]), *other.of([figure])]
        if len(changes) < 2 or any(change.reason for change in changes):
            continue
        evidence = between(figure, other.side.name, one.side.name)
        if evidence and evidence.p_value < min(change.level for change in changes):
            worsening = evidence.delta * (-1 if figure.higher_is_better else 1)
            if worsening > (changes[0].threshold or 0):
                return False
            better = better or worsening < 0
    return better
