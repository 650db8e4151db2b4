"""When results were measured, and so in which order. The time of an import says nothing of that."""

from collections.abc import Sequence
from datetime import datetime

from framepath.results.records import Result


def recorded_at(result: Result) -> datetime | None:
    """It has no zone where it comes from a log that gives only the PC's own clock."""
    try:
        return datetime.fromisoformat(
            result.created_utc or (result.capture and result.capture.recorded) or ""
        )
    except ValueError:
        return None


def recorded_order(results: Sequence[Result]) -> list[int] | None:
    """Their indexes, earliest first. None if a time is unknown, two are alike, or only some have a zone."""
    times = [time for result in results if (time := recorded_at(result))]
    if len(times) < len(results) or len({time.tzinfo is None for time in times}) > 1:
        return None
    # The runs in one log share its time.
    runs = [(result.capture and result.capture.run) or 0 for result in results]
    keys = list(zip(times, runs, strict=True))
    return sorted(range(len(keys)), key=keys.__getitem__) if len(set(keys)) == len(keys) else None
