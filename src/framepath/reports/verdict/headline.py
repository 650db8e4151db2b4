"""The answer in words: did it change, by how much, and where."""

from collections.abc import Iterator, Sequence

from framepath.analysis.comparison.advice import worries
from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.conclusion import moved_stage
from framepath.analysis.comparison.result import Comparison, Contrast, CulpritChange
from framepath.analysis.figures import FPS, MS, POINTS
from framepath.analysis.names import listed
from framepath.findings.comparison import UNLIKE_SCREEN_SOURCES
from framepath.findings.imitations import odd_run
from framepath.reports.pages.names import value_text
from framepath.reports.verdict.advice import advice_text, effort_text, too_noisy
from framepath.reports.verdict.amounts import amount, amount_with_interval, bound, size
from framepath.results.stages import SCREEN_STAGES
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
    """The change that the advice rests on comes first, and the other changed figures before the rest."""
    reference, focus, advice = comparison.reference.name, comparison.focus, contrast.advice
    stated = contrast.of(focus.stated)
    leading = [change for change in stated if change.changed]
    if leading and comparison.kind != "capture":
        # The wait for the screen can move by far more than the frame's own work.
        largest = max(
            abs(change.worsening)
            for change in leading
            if change.figure in focus.primary or change is leading[0]
        )
        leading.sort(key=lambda c: not (c.figure.series in SCREEN_STAGES and abs(c.worsening) == largest))
    against = _opposing(leading[0], stated, worries(contrast, focus)) if leading else []
    said = [
        _changed(reference, contrast, change, against if change is leading[0] else [])
        for change in leading
        if change not in against
    ]
    if leading and (pacing := _pacing(comparison, contrast, leading)):
        said[0] += f" {pacing}"
    primary = [change for change in contrast.of(focus.primary) if not change.changed]
    unchanged = dict.fromkeys([*(c for c in stated if c is advice.change and not c.changed), *primary])
    for change in unchanged:
        said += [_unchanged(comparison, contrast, change), *_way_on(comparison, contrast, change)]
    left_out = [
        f"No verdict in {figure.phrase}. {UNLIKE_SCREEN_SOURCES}"
        for figure in focus.primary
        if figure.key in contrast.left_out
    ]
    said = said + left_out if advice.change else left_out + said
    others = [] if leading else _others(reference, contrast)
    undecided = advice.change if advice.kind == "cannot_tell" and not contrast.provisional else None
    if others and undecided and not (undecided.reason or focus.named or comparison.kind == "capture"):
        said = [f"Can't tell in {undecided.figure.phrase}, though {others[0]}", *others[1:], *said]
    else:
        said += others
    return (said or ["No figure is shown to have changed."]) + list(_culprits(contrast))


def _opposing(first: Change, stated: list[Change], doubtful: list[Change]) -> list[Change]:
    """What the headline must not leave out. A gain is never stated without the losses beside it."""
    if first.verdict == "slower":
        return [change for change in stated if change.verdict == "faster"][:1]
    return [change for change in stated if change.verdict == "slower" or change in doubtful][
        :MAX_OTHERS_NAMED
    ]


def _pacing(comparison: Comparison, contrast: Contrast, changed: list[Change]) -> str | None:
    """Where a game's slow frames changed, and its average did not."""
    a_ms, b_ms = comparison.reference.longest_frame_ms, contrast.side.longest_frame_ms
    if (
        not (a_ms and b_ms and changed[0].figure.statistic.is_tail)
        or (b_ms - a_ms) * changed[0].worsening <= 0
    ):
        return None
    way = "worse" if b_ms > a_ms else "better"
    return f"Its pacing got {way}: the longest frame goes from {a_ms:.1f} to {b_ms:.1f} ms."


def _changed(reference: str, contrast: Contrast, change: Change, against: Sequence[Change] = ()) -> str:
    name, figure, how_much = contrast.side.name, change.figure, amount_with_interval(change)
    if figure.unit not in (MS, FPS, POINTS):
        way = "worse" if change.worsening > 0 else "better"
        sentence = f"{name} is {how_much} {way} than {reference} in {figure.phrase}"
    elif figure.unit is POINTS:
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
        return f"{sentence}; {stage.name} alone is {part} {change.verdict}."
    return f"{sentence}; {part} of that is in {stage.name}."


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


def _unchanged(comparison: Comparison, contrast: Contrast, change: Change) -> str:
    reference, threshold = comparison.reference.name, comparison.threshold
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
    rest, doubt = comparison.without_odd_runs, change.doubt
    if rest and doubt and doubt.code == odd_run.__name__ and change is contrast.advice.change:
        without = sentences(rest, rest.contrasts[comparison.contrasts.index(contrast)])[0]
        return f"Can't tell, because one run decides it. {doubt.finding} Without it, {without}"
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
    first = ranking[0].contrast
    starred = [rank for rank in ranking if rank.among_best]
    if first and first.advice.kind == "keep":
        names = [rank.side.name for rank in starred[1:]]
        others = listed(names) if len(names) <= MAX_OTHERS_NAMED else f"{len(names)} others"
        said = f"{first.side.name} is best{f', and too close to tell from {others}' if names else ''}."
        shown, trade = first, next((each for each in contrasts if each.advice.kind == "mixed"), None)
        traded = f" {trade.side.name} is {advice_text(trade.advice)}." if trade else ""
        return f"{said} {_sentences(comparison, shown)[0]}{traded}"
    reference = comparison.reference.name
    if not starred:
        fastest, *_, slowest = (rank.side for rank in ranking if rank.place)
        a, b = (value_text(side.figures[figure.key].value or 0, figure) for side in (fastest, slowest))
        span = f"from {a} with {fastest.name} to {b} with {slowest.name}"
        return f"These settings trade picture for speed: {figure.bare_phrase} goes {span}."
    if len(starred) == len(ranking) and not any(
        change.real for each in contrasts for change in each.of([figure])
    ):
        return f"No side can be told from {reference} in {figure.phrase}."
    unsure = any(each.advice.kind == "cannot_tell" for each in contrasts)
    kinds = {each.advice.kind: each for each in contrasts[::-1]}
    how = "outright" if "mixed" in kinds else "by enough to matter"
    said = f"No side {'is shown to beat' if unsure else 'beats'} {reference} {how}."
    notable = kinds.get("mixed") or kinds.get("too_small") or kinds.get("hurts")
    return f"{said} {_sentences(comparison, notable)[0]}" if notable else said
