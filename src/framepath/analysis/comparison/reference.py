"""Which side the others are judged against."""

from collections.abc import Sequence

from framepath.analysis.repeats.sides import Side, find_reference, letter_of
from framepath.findings import Finding
from framepath.findings.comparison import reference_assumed
from framepath.results.order import recorded_at, recorded_order

# Only where no time says which side came first, and the answer then says that it assumed.
USUAL_REFERENCES = ("before", "old", "stock", "default", "baseline", "reference", "off", "native")


def reference_first(
    sides: Sequence[Side], name: str | None, *, in_order: bool
) -> tuple[list[Side], Finding | None]:
    """With a warning where it is a guess. Sides that the user gave `in_order` begin with their reference."""
    if name is not None:
        chosen: Side | None = sides[find_reference(name, [(side.name, side.source) for side in sides])]
    else:
        chosen = sides[0] if in_order else _earliest(sides)
    first = chosen or next((side for side in sides if side.name.casefold() in USUAL_REFERENCES), sides[0])
    ordered = [first, *(side for side in sides if side is not first)]
    for index, side in enumerate([] if in_order else ordered):
        side.letter = letter_of(index)
    return ordered, None if chosen else reference_assumed(first.name)


def _earliest(sides: Sequence[Side]) -> Side | None:
    if not all(recorded_at(run.result) for side in sides for run in side.runs):
        return None
    firsts = [
        side.runs[(recorded_order([run.result for run in side.runs]) or [0])[0]].result for side in sides
    ]
    return sides[order[0]] if (order := recorded_order(firsts)) else None
