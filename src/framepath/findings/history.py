"""A history."""

from collections.abc import Sequence

from framepath.actions import FollowHistory, Measure
from framepath.findings import Severity, Wording, warning

MAX_NAMES = 10
LATEST_INCOMPLETE = "The latest run stopped early."
NO_FIGURES = "No figure was measured often enough to be followed up to the latest point."


@warning(Severity.CARE, rank=1)
def unreadable_results(names: Sequence[str]) -> Wording:
    """Files that can't be read are skipped, by name."""
    more = f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
    return Wording(
        f"Skipped {', '.join(names[:MAX_NAMES])}{more}, which can't be read.",
        "Such a file is damaged, locked or from a later release.",
        "Open it by itself to see why.",
        value=len(names),
    )


@warning(Severity.CARE, rank=2)
def ordered_by_name() -> Wording:
    """A result doesn't say when it was recorded, so its series is in the order of its names."""
    return Wording(
        "Some results don't say when they were recorded, so their series is in the order of its names.",
        "Not every log holds a date.",
        "Give them labels that sort by time.",
    )


@warning(Severity.CARE, rank=3)
def other_loads_left_out(points: int) -> Wording:
    """Figures under load are followed at one load, and some points have another."""
    return Wording(
        f"Figures under load leave out {points} of the points, which had another load.",
        "Calibrating afresh hides a change in the GPU's speed.",
        "Give every run one load.",
        Measure({"load_from": "RESULT"}),
        points,
    )


@warning(Severity.NOTE)
def other_sources_left_out(points: int) -> Wording:
    """Time to the screen is followed from one source, and some points have another."""
    return Wording(
        f"Time to the screen leaves out {points} of the points, which took it from another source.",
        "Sources differ by more than most changes do.",
        "Keep to one desktop.",
        value=points,
    )


@warning(Severity.CARE, rank=0)
def labels_differ(count: int) -> Wording:
    """From `show` on a folder: its runs have different labels, as nightly builds do."""
    return Wording(
        f"These runs have {count} different labels, so they may not be repeats.",
        "Their average would hide a change from one to the next.",
        "Follow them in order of time.",
        FollowHistory(),
        count,
    )


def regressed(keys: Sequence[str], since: str) -> str:
    return f"Worse since {since}: {', '.join(keys)}."


def too_short(points: int, needed: int) -> str:
    return f"It takes {needed} points to find a step, and there {'is' if points == 1 else 'are'} {points}."


def not_followed(keys: Sequence[str], needed: int) -> str:
    return f"Not measured alike in {needed} points that include the latest: {', '.join(keys)}."


def latest_is_bad(name: str) -> str:
    return f"The latest point, {name}, is worse. It is too early to tell a step from a bad run."


def no_new_step(keys: Sequence[str], points: int) -> str:
    return f"No worse level began in the last {points} points and still holds, in {', '.join(keys)}."
