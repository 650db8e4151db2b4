"""The decision on a side, from all the figures that count: keep it, drop it, or measure more."""

import math

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.result import Advice, Contrast, Focus

# Nobody measures for longer than this to settle one setting.
MAX_RUNS_WORTH_ADVISING = 30
MAX_MINUTES_WORTH_ADVISING = 120


def worries(contrast: Contrast, focus: Focus) -> list[Change]:
    """Losses that are not firm, and can't be passed over. A tail that is merely uncertain is none."""
    return [
        change
        for change in contrast.of(focus.stated)
        if (change.is_a_worry if change.figure in focus.required else change.is_likely_worse)
    ]


def advise(contrast: Contrast, focus: Focus, round_s: float | None) -> Advice:
    """`round_s` is what a round takes, where measuring more is a matter of time and not of runs."""
    stated, required = contrast.of(focus.stated), contrast.of(focus.required)
    slower = next((change for change in stated if change.verdict == "slower"), None)
    faster = next((change for change in stated if change.verdict == "faster"), None)
    if contrast.presets and (slower or faster):
        first = next(change for change in stated if change.changed)
        return Advice("price", first, against=faster if first is slower else slower)
    if slower:
        return Advice("mixed" if faster else "hurts", slower, against=faster)
    if len(required) < len(focus.required) or not required:
        return Advice("cannot_tell")
    if worry := next(iter(worries(contrast, focus)), None):
        return _cannot_tell(worry, round_s)._replace(against=faster)
    if faster:
        return Advice("keep", faster, keepable=contrast.side.keepable)
    unsettled = [
        c for c in required if c.verdict == "inconclusive" and not c.real and (c.reason or c.reach > c.slack)
    ]
    unsettled += [change for change in contrast.of(focus.primary) if change.doubt and change.is_large]
    if unsettled := unsettled or [change for change in required if change.verdict is None]:
        return _cannot_tell(next((each for each in unsettled if each.doubt), unsettled[0]), round_s)
    if real := next((change for change in required if change.real), None):
        return Advice("too_small", real, sure=all(change.verdict == "equivalent" for change in required))
    # The first figure's unit, and within that the widest interval, so that the bound holds for all.
    alike = [change for change in required if change.figure.unit is required[0].figure.unit]
    return Advice("no_difference", max(alike, key=lambda change: change.reach))


def _cannot_tell(change: Change, round_s: float | None) -> Advice:
    units = change.units_needed
    minutes = math.ceil(units * round_s / 60) if units and round_s else None
    worth_it = minutes <= MAX_MINUTES_WORTH_ADVISING if minutes else (units or 0) <= MAX_RUNS_WORTH_ADVISING
    advice = Advice("cannot_tell", change)
    return advice._replace(units_needed=units, minutes_needed=minutes) if worth_it else advice
