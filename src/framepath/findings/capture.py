"""A game's log."""

from framepath.actions import ChooseStream, Record, Trim
from framepath.findings import Severity, Wording, warning
from framepath.results.capture import Capture

STREAMS_NAMED = 3

NO_SCREEN_TIMES = "The log doesn't say when frames reached the screen."
NO_SCREEN_STATES = "The log doesn't say which frames reached the screen."
ONLY_SAMPLED = "The log holds a sample of the frames, not every one."
SAMPLES_TOO_UNEVEN = "The log's sampled frames are too few or too uneven for an estimate."


@warning(Severity.CARE, rank=4)
def several_streams(capture: Capture, *, desktop: bool) -> Wording:
    """The log has other swap chains that may be the game's."""
    others = "; ".join(map(str, capture.other_streams[:STREAMS_NAMED]))
    taken = "game" if any(other.rows > capture.rows for other in capture.other_streams) else "one"
    return Wording(
        f"Of several swap chains, the {taken} with the most frames was taken: {capture}."
        + (" That is the Windows desktop, not a game." if desktop else ""),
        f"The log also holds {others}{' and more' if capture.other_stream_count > STREAMS_NAMED else ''}.",
        "If it is the wrong one, choose another.",
        ChooseStream(),
        capture.other_stream_count + 1,
    )


@warning(Severity.UNSOUND, rank=2)
def no_game(application: str | None, *, desktop: bool) -> Wording:
    """The log holds only the desktop and its programs."""
    what = "the Windows desktop" if desktop else "a desktop program"
    return Wording(
        f"The log holds no game: {application} is {what}.",
        "The game wasn't drawing, or the capture tool couldn't see it, as with some anti-cheat programs.",
        "Capture again as an administrator, while the game is in front.",
    )


@warning(Severity.CARE)
def other_gpu() -> Wording:
    """The log names one GPU, kept under that key, but its sensors show that another drew."""
    return Wording(
        "The GPU that drew is unknown: the log names one GPU, but its sensors show another at work.",
        "FrameView names the first GPU, which on a laptop is the integrated one.",
        "Import it again with FrameView_Summary.csv beside it, which names both.",
    )


@warning(Severity.NOTE, rank=6)
def cut_last_row() -> Wording:
    """The last row was cut short, and is left out."""
    return Wording(
        "The log's last row was cut short, and is left out.",
        "The capture was killed, or was copied while it ran.",
        "The other rows are sound.",
        value=1,
    )


@warning(Severity.CARE)
def gaps(count: int) -> Wording:
    """The log's own clock shows that rows are absent."""
    return Wording(
        f"Rows are absent in {count:,} of the log's intervals, so the figures miss those frames.",
        "Events were lost, the game paused, dropped frames were excluded, or rows were deleted.",
        "Capture again with every frame, or trim it.",
        Trim(),
        count,
    )


@warning(Severity.CARE)
def lost_events(count: int) -> Wording:
    """PresentMon says that it lost events."""
    return Wording(
        f"PresentMon lost {count:,} events, so frames may be absent or mistimed.",
        "It could not keep up with Windows's trace, and a lost frame looks like a stutter.",
        "Close busy programs and other capture tools, and capture again.",
        value=count,
    )


@warning(Severity.CARE)
def incomplete_log(stated: float, *, in_frames: bool) -> Wording:
    """The rows fall short of the `stated_rows` or `stated_s` in the log's own facts."""
    return Wording(
        f"The log's own facts say {stated:,.0f} {'frames' if in_frames else 'seconds'}, "
        "and its rows fall short of that.",
        "The file was cut short, frames were lost, or the JSON file beside it is another capture's.",
        "Import the original pair of files, or capture again.",
        value=stated,
    )


@warning(Severity.CARE)
def sampled_log(interval_ms: float) -> Wording:
    """It is a [sampled log](captures.md#sampled-logs)."""
    return Wording(
        f"The log has a row every {interval_ms:.0f} ms and not each frame's time, so it gives no lows or "
        "stutters, and average FPS is at best an estimate.",
        "MangoHud samples when log_interval is above 0, as it is by default before 0.6.9.",
        "Set log_interval=0.",
        Record(),
        interval_ms,
    )


@warning(Severity.NOTE, rank=6)
def saved_in_parts(parts: int) -> Wording:
    """It was recorded in `saved_parts` under a MangoHud before 0.7."""
    return Wording(
        f"The recording was saved in {parts} parts, and misses a few frames between them.",
        "MangoHud before 0.7 writes only when it stops, and would lose everything if the game closed.",
        "A newer MangoHud records without a break.",
        value=parts,
    )


@warning(Severity.CARE)
def contradicted_rows(count: int) -> Wording:
    """Frame times are longer than the log's clock allows. The clock's step is used, or nothing where the
    clock is coarse."""
    return Wording(
        f"In {count:,} rows the frame time contradicts the log's own clock, and is not used.",
        "They claim more time than passed; the clock's step stands in where it is fine enough.",
        "If the file was edited, import the original. If not, capture again with a newer tool.",
        value=count,
    )


@warning(Severity.NOTE)
def early_screen_times(count: int) -> Wording:
    """Frames are logged as displayed before the one ahead of them. The intervals around them are corrected,
    since they would add up to more time than passed."""
    return Wording(
        f"{count:,} frames are logged as on the screen before the frame ahead of them, so the display "
        "intervals around them were corrected.",
        "PresentMon does this with frames that were dropped.",
        "Displayed FPS is sound, but differs from a plain mean of the log's column.",
        value=count,
    )


@warning(Severity.CARE, rank=2)
def ended_early(kept_s: float | None, stop_reason: str | None) -> Wording:
    """The game closed, or the recording was stopped."""
    return Wording(
        f"The recording ended early, with {kept_s or 0:.1f} s kept.",
        stop_reason or "It was stopped.",
        "Record again before you compare it with full-length ones.",
        value=kept_s,
    )


def series_not_logged(log_format: str | None) -> str:
    return {
        "mangohud": "MangoHud logs only the time between frames.",
        "capframex_linux": "CapFrameX for Linux logs no more than the driver's present timing gives it.",
    }.get(log_format or "", "The log doesn't record it.")


def why_chosen(capture: Capture) -> str:
    count = capture.other_stream_count + 1
    return {
        "only": "It is the log's only swap chain.",
        "option": f"It was asked for, of the log's {count} swap chains.",
        "most_frames": f"It has the most frames, of the log's {count} swap chains."
        if all(other.rows <= capture.rows for other in capture.other_streams)
        else f"It is the game with the most frames, of the log's {count} swap chains.",
        "only_game": f"It is the only game among the log's {count} swap chains.",
    }.get(capture.chosen_by, f"It is one of the log's {count} swap chains.")
