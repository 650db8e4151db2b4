"""The answer in words: did it change, by how much, and where."""

from collections.abc import Iterator, Sequence

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.conclusion import moved_stage
from framepath.analysis.comparison.result import Comparison, Contrast, CulpritChange
from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.figures import POINTS
from framepath.analysis.names import listed, series_name
from framepath.findings.comparison import UNLIKE_SCREEN_SOURCES
from framepath.reports.verdict.advice import effort_text, too_noisy
from framepath.reports.verdict.amounts import amount, amount_with_interval, bound, size
from framepath.results.trace import PROCESS

MAX_OTHERS_NAMED = 3
PROVISIONAL = "Provisional: "
NOTHING_YET = "No round is finished yet, so there is no answer."


def headline(comparison: Comparison | None) -> str:
    """An experiment has no comparison until a round is finished."""
    if comparison is None:
        return NOTHING_YET
    return PROVISIONAL * comparison.provisional + _who_is_best(comparison)


def sentences(comparison: Comparison, contrast: Contrast) -> list[str]:
    """Of one side against the reference. The first is its headline."""
    first, *details = _sentences(comparison, contrast)
    return [PROVISIONAL * contrast.provisional + first, *details]


def _sentences(comparison: Comparison, contrast: Contrast) -> list[str]:
    """Changed figures come before the others."""
    reference, focus, threshold = comparison.reference.name, comparison.focus, comparison.threshold
    primary = [change for figure in focus.primary if (change := contrast.changes.get(figure.key))]
    watched = [change for figure in focus.watched if (change := contrast.changes.get(figure.key))]
    leading = [change for change in primary + watched if change.changed]
    if leading and focus.others_may_lead:
        # The wait for the screen can move by far more than the frame's own work.
        largest = max(abs(change.worsening) for change in leading)
        leading.sort(key=lambda change: not (change in watched and abs(change.worsening) == largest))
    against = _opposing(leading[0], primary + watched) if leading else []
    said = [
        _changed(reference, contrast, change, against if change is leading[0] else [])
        for change in leading
        if change not in against
    ]
    said += [
        sentence
        for change in sorted(
            primary + watched, key=lambda change: not (change in primary and change.is_a_worry)
        )
        if not change.changed and (change in primary or change.verdict)
        for sentence in (
            _unchanged(reference, contrast, change, threshold),
            *_way_on(comparison, contrast, change),
        )
    ]
    said += [
        f"No verdict in {figure.phrase}. {UNLIKE_SCREEN_SOURCES}"
        for figure in focus.primary
        if figure.key not in contrast.changes
    ]
    others = [] if leading else _others(reference, contrast)
    settled = all(change.verdict == "equivalent" for change in primary)
    others_lead = focus.others_may_lead and not (settled or contrast.provisional)
    said = (others + said if others_lead else said + others) or ["No figure is shown to have changed."]
    return said + list(_culprits(contrast))


def _opposing(first: Change, stated: list[Change]) -> list[Change]:
    """What the headline must not leave out. A gain is never stated without the losses beside it."""
    if first.verdict == "slower":
        return [change for change in stated if change.verdict == "faster"][:1]
    return [change for change in stated if change.verdict == "slower" or change.looks_worse]


def _changed(reference: str, contrast: Contrast, change: Change, against: Sequence[Change] = ()) -> str:
    name, figure, how_much = contrast.side.name, change.figure, amount_with_interval(change)
    if figure.unit is POINTS:
        sentence = (
            f"{name} scores {how_much} {'lower' if change.worsening > 0 else 'higher'} than {reference}"
        )
    else:
        sentence = f"{name} is {how_much} {change.verdict} than {reference} in {figure.phrase}"
    if against:
        return f"{sentence}, but {listed([_opposed(each) for each in against])}."
    if (stage := moved_stage(contrast, change)) is None:
        return f"{sentence}."
    part = size(stage.delta_typical_ms, figure)
    if abs(stage.delta_typical_ms) > abs(change.worsening) and part != size(change.worsening, figure):
        return f"{sentence}; {series_name(stage.stage)} alone is {part} {change.verdict}."
    return f"{sentence}; {part} of that is in {series_name(stage.stage)}."


def _opposed(change: Change) -> str:
    way = "worse" if change.worsening > 0 else "better"
    return (
        f"{'' if change.changed else 'maybe '}{amount_with_interval(change)} {way} in {change.figure.phrase}"
    )


def _others(reference: str, contrast: Contrast) -> list[str]:
    """A stage is often steadier than the whole, so it can show a change that the primary figures can't."""
    changed = [change for change in contrast.changes.values() if change.changed]
    if not changed:
        return []
    first, *rest = sorted(changed, key=lambda each: (not each.figure.is_stage_median, -abs(each.worsening)))
    said = [_changed(reference, contrast, first)]
    if rest:
        more = f" and {len(rest) - MAX_OTHERS_NAMED} more" if len(rest) > MAX_OTHERS_NAMED else ""
        named = ", ".join(each.figure.phrase for each in rest[:MAX_OTHERS_NAMED])
        said.append(f"Also changed: {named}{more}.")
    return said


def _unchanged(reference: str, contrast: Contrast, change: Change, threshold: Threshold) -> str:
    name, place = contrast.side.name, change.figure.phrase
    if change.verdict is None:
        return f"No verdict in {place}. {change.reason}"
    way = "slower" if change.worsening > 0 else "faster"
    measured = f"{amount_with_interval(change)} {way} than {reference}"
    if change.real:
        small = "too small" if change.verdict == "equivalent" else "likely too small"
        return f"{name} is {measured} in {place}: real, but {small} to matter at a threshold of {threshold}."
    if change.verdict == "equivalent":
        reach = bound(change.reach, change.figure)
        return f"{name} is equivalent to {reference} in {place}: no difference beyond {reach}."
    sentence = f"Can't tell in {place}: {name} measured {measured}"
    return f"{sentence}. {change.reason}" if change.reason else f"{sentence}, which may be chance."


def _way_on(comparison: Comparison, contrast: Contrast, change: Change) -> Iterator[str]:
    """For the figure that keeps the advice undecided."""
    advice = contrast.advice
    if advice.kind == "cannot_tell" and change is advice.change and change.detectable and not change.reason:
        yield f"A change of {amount(change, change.detectable)} would be found at least four times in five."
        more = effort_text(advice)
        yield f"It would take {more} to settle it." if more else too_noisy(comparison)


def _culprit(culprit: CulpritChange) -> str:
    return culprit.name if culprit.kind == PROCESS else f"{culprit.name} ({culprit.kind})"


def _culprits(contrast: Contrast) -> Iterator[str]:
    for change, opening in ("appeared", "New among the causes of"), ("went", "Gone from the causes of"):
        names = dict.fromkeys(_culprit(each) for each in contrast.culprits if each.change == change)
        if names:
            yield f"{opening} {contrast.side.name}'s spikes: {listed(list(names))}."


def _who_is_best(comparison: Comparison) -> str:
    """With one side to judge, its own headline says that already."""
    ranking, figure = comparison.ranking, comparison.ranked_by
    contrasts = [rank.contrast for rank in ranking if rank.contrast]
    if len(contrasts) == 1:
        return _sentences(comparison, contrasts[0])[0]
    if figure is None:
        return "The sides can't be ranked: no judged figure can be compared."
    best, *tied = (rank for rank in ranking if rank.among_best)
    if len(tied) + 1 == sum(rank.place is not None for rank in ranking):
        said = f"No side can be told from the best in {figure.phrase}."
    else:
        names = (
            [rank.side.name for rank in tied] if len(tied) <= MAX_OTHERS_NAMED else [f"{len(tied)} others"]
        )
        others = f"; {listed(names)} can't be told from it" if tied else ""
        said = f"{best.side.name} is best in {figure.phrase}{others}."
    if best.contrast and (best.contrast.changes[figure.key].real or best.contrast.advice.kind == "mixed"):
        said += f" {_sentences(comparison, best.contrast)[0]}"
    elif rival := next((each for each in contrasts if each.advice.kind in ("mixed", "keep")), None):
        # The best in one figure is never named alone where a side beats the reference in another.
        said += f" {_sentences(comparison, rival)[0]}"
    return said
