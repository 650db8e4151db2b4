"""When a log was recorded, as it or its name says. A file's own times change when it is copied."""

import re
from datetime import UTC, datetime

# As MangoHud, PresentMon, OCAT, CapFrameX and FrameView name their files; and PresentMon's capture app.
# CapFrameX may write 1:11:05 and 11:01:05 alike, as 1115, so a time needs all six digits.
TIME_IN_NAME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ](\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)(?!\d)"
    r"|(?<=\.exe-)(\d\d)(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)(?!\d)",
    re.ASCII,
)
# A tool that doesn't know the time writes the start of its calendar.
YEARS = range(2000, 2200)


def time_in_name(stem: str) -> str | None:
    """By the recording PC's clock, whose zone is unknown."""
    if not (found := TIME_IN_NAME.search(stem)):
        return None
    year, *rest = filter(None, found.groups())
    return stated_time("20{}-{}-{}T{}:{}:{}".format(year[-2:], *rest))


def stated_time(value: object) -> str | None:
    """From ISO 8601 with a time of day, or from seconds since 1970."""
    try:
        if isinstance(value, int | float):
            time = datetime.fromtimestamp(value, UTC)
        elif isinstance(value, str) and ":" in value:
            time = datetime.fromisoformat(value.strip())
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    return time.isoformat(timespec="seconds") if time.year in YEARS else None
