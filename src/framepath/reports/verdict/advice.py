"""The advice in words: a few for each side, and the answer's last line."""

from framepath.actions import AddRuns, Extend, NextStep
from framepath.analysis.comparison.result import Advice, Comparison, Contrast
from framepath.findings import action_of
from framepath.findings import comparison as found
from framepath.reports.verdict.amounts import amount, bound


def effort_text(advice: Advice) -> str | None:
    """What would settle it, where that is not too much."""
    if minutes := advice.minutes_needed:
        return "about a minute" if minutes == 1 else f"about {minutes} minutes"
    return f"about {advice.units_needed} runs a side" if advice.units_needed else None


def too_noisy(comparison: Comparison) -> str:
    if comparison.unit == "round":
        return found.ROUNDS_TOO_NOISY
    return found.CAPTURES_TOO_NOISY if comparison.kind == "capture" else found.RUNS_TOO_NOISY


def advice_text(advice: Advice) -> str:
    """For a table's cell, such as "no difference beyond ±0.004 ms"."""
    change, against = advice.change, advice.against
    if change is None:
        return "can't be compared"
    if advice.kind == "price":
        size = (
            amount(change, change.delta or 0)
            if change.delta_percent is None
            else f"{change.delta_percent:+.0f}%"
        )
        but = (
            f", but {'worse' if against.worsening > 0 else 'better'} {against.figure.bare_phrase}"
            if against
            else ""
        )
        return f"{size} in {change.figure.phrase}{but}"
    if against and advice.kind == "mixed":
        return f"a trade: better {against.figure.bare_phrase}, worse {change.figure.bare_phrase}"
    if against:
        return f"can't tell: {change.figure.phrase} looks worse"
    if more := effort_text(advice):
        return f"can't tell: {'run for' if advice.minutes_needed else 'take'} {more}"
    return {
        "keep": "keep it" if advice.keepable else "better, in this test",
        "hurts": "it hurts",
        "too_small": f"real, but {'' if advice.sure else 'likely '}too small to matter",
        "no_difference": f"no difference beyond {bound(change.reach, change.figure)}",
        "cannot_tell": "can't tell" if change.reason else "can't tell: too noisy",
    }[advice.kind]


def next_step(comparison: Comparison) -> NextStep:
    for warning in comparison.warnings:
        if warning.code == found.provisional.__name__:
            return NextStep(warning.next_step, warning.action)
    reference = comparison.reference.name
    first = {rank.contrast.advice.kind: rank.contrast for rank in comparison.ranking[::-1] if rank.contrast}
    if kept := first.get("keep"):
        name, how = kept.side.name, kept.side.keeping
        said = f"Keep {name}: it beats {reference}." if kept.side.keepable else f"{name} beats {reference}."
        look = "If it changes the picture, see that you like it." if comparison.kind == "capture" else ""
        return NextStep(f"{said} {how or look}".strip(), action_of(how))
    if priced := first.get("price"):
        return NextStep(
            f"Choose by the picture, since these look like quality settings. Against {reference}, "
            f"{priced.side.name} gives {advice_text(priced.advice)}."
        )
    if traded := first.get("mixed"):
        return NextStep(f"Choose by what you care about: {traded.side.name} is {advice_text(traded.advice)}.")
    if unsure := first.get("cannot_tell"):
        return _to_settle(comparison, unsure)
    if len(comparison.contrasts) == 1 and (hurt := first.get("hurts")) and (loss := hurt.advice.change):
        return NextStep(f"Stay with {reference}: {hurt.side.name} is worse in {loss.figure.phrase}.")
    return NextStep(f"Stay with {reference}: nothing here beats it by enough to matter.")


def _to_settle(comparison: Comparison, contrast: Contrast) -> NextStep:
    advice, name = contrast.advice, contrast.side.name
    if advice.change and (doubt := advice.change.doubt):
        return NextStep(doubt.next_step, doubt.action)
    if advice.change is None or advice.change.reason:
        reason = advice.change.reason if advice.change else contrast.gate.reason
        return NextStep(f"{name} can't be judged yet. {reason or ''}".strip(), action_of(reason))
    if (more := effort_text(advice)) is None:
        reason = too_noisy(comparison)
        return NextStep(reason, action_of(reason))
    if comparison.unit == "round":
        return NextStep(f"To settle {name}, test it again, with {more}.", Extend(advice.units_needed))
    return NextStep(f"To settle {name}, take {more}.", AddRuns(advice.units_needed))
