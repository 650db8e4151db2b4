"""What to do about a side: keep it, drop it, or measure more."""

import math

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.result import Advice, Contrast, Focus

# Nobody measures for longer than this to settle one setting.
MAX_RUNS_WORTH_ADVISING = 30
MAX_MINUTES_WORTH_ADVISING = 120


def advise(contrast: Contrast, focus: Focus, round_s: float | None) -> Advice:
    """`round_s` is what a round takes, where measuring more is a matter of time and not of runs."""
    primary = [c for f in focus.primary if (c := contrast.changes.get(f.key)) and c.verdict]
    stated = primary + [c for f in focus.watched if (c := contrast.changes.get(f.key))]
    slower = next((change for change in stated if change.verdict == "slower"), None)
    faster = next((change for change in stated if change.verdict == "faster"), None)
    if slower:
        return Advice("mixed" if faster else "hurts", slower, gain=faster)
    if faster:
        if worry := next((change for change in stated if change.is_a_worry), None):
            return _cannot_tell(worry, round_s)._replace(gain=faster)
        return Advice("keep", faster)
    if not primary:
        return Advice("cannot_tell")
    if unsettled := [change for change in primary if change.verdict == "inconclusive" and not change.real]:
        return _cannot_tell(next((each for each in unsettled if each.is_a_worry), unsettled[0]), round_s)
    if real := next((change for change in primary if change.real), None):
        return Advice("too_small", real, sure=all(change.verdict == "equivalent" for change in primary))
    # The first figure's unit, and within that the widest interval, so that the bound holds for all.
    alike = [change for change in primary if change.figure.unit is primary[0].figure.unit]
    return Advice("no_difference", max(alike, key=lambda change: change.reach))


def _cannot_tell(change: Change, round_s: float | None) -> Advice:
    units = change.units_needed
    minutes = math.ceil(units * round_s / 60) if units and round_s else None
    worth_it = minutes <= MAX_MINUTES_WORTH_ADVISING if minutes else (units or 0) <= MAX_RUNS_WORTH_ADVISING
    advice = Advice("cannot_tell", change)
    return advice._replace(units_needed=units, minutes_needed=minutes) if worth_it else advice
