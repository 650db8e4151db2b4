"""A game's log."""

from framepath.actions import ChooseStream, Record, Trim
from framepath.findings import Severity, Wording, warning
from framepath.results.capture import Capture

STREAMS_NAMED = 3

NO_SCREEN_TIMES = "The log doesn't say when frames reached the screen."
NO_SCREEN_STATES = "The log doesn't say which frames reached the screen."
ONLY_SAMPLED = "The log holds a sample of the frames, not every one."
NO_POWER = "The log doesn't record that power."
POWER_OF_THE_WHOLE = (
    "An older release imported it, and kept only the whole log's power. Import the log again."
)
SAMPLES_TOO_UNEVEN = "The log's sampled frames are too few or too uneven for an estimate."


@warning(Severity.CARE, rank=4)
def several_streams(capture: Capture, rival: tuple[str | None, float] | None, *, desktop: bool) -> Wording:
    """The log has other swap chains that may be the game's."""
    others = "; ".join(map(str, capture.other_streams[:STREAMS_NAMED]))
    more = capture.other_stream_count > len(capture.other_streams[:STREAMS_NAMED])
    taken = "likeliest game" if capture.may_be_game else "one with the most frames"
    return Wording(
        f"Of several swap chains, the {taken} was taken: {capture}."
        + (" That is the Windows desktop, not a game." if desktop else "")
        + (
            f" The next, of {rival[0] or 'an unnamed program'}, averaged {rival[1]:.1f} FPS." if rival else ""
        ),
        f"The log also holds {others}{' and more' if more else ''}." if others else "",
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


@warning(Severity.NOTE, rank=6)
def swap_chain_replaced(swap_chains: int) -> Wording:
    """The game's swap chains followed one another, and all of them count."""
    return Wording(
        f"The game drew to {swap_chains} swap chains, one after another, and all of them count.",
        "It makes a new one when its resolution or window changes.",
        "If a setting changed there, keep one side of it.",
        Trim(),
        swap_chains,
    )


@warning(Severity.CARE)
def may_mix_programs() -> Wording:
    """The log names no program, and no clock shows that its rows are those of one."""
    return Wording(
        "The log names no program, and nothing in it shows that its rows are one game's alone.",
        "Its process columns were removed, and it has no clock that fits its frame times.",
        "If other programs were drawing, import the original file.",
    )


@warning(Severity.CARE)
def impossible_values(counts: dict[str, int]) -> Wording:
    """Cells hold what can't be true, such as a latency of minutes. They are missing from the figures."""
    total, where = sum(counts.values()), ", ".join(f"{count:,} of {name}" for name, count in counts.items())
    return Wording(
        f"Values that can't be true are left out: {where}.",
        "The capture tool misread them, or the file was edited.",
        "The figures come from the other values.",
        value=total,
    )


@warning(Severity.CARE)
def other_gpu() -> Wording:
    """The log names one GPU, kept under that key, but its sensors show that another drew."""
    return Wording(
        "The GPU that drew is unknown: the log names one GPU, but its sensors show another at work.",
        "FrameView names the first GPU, which on a laptop is the integrated one.",
        "FrameView_Summary.csv names both, if it lies beside the log and lists it under its present name.",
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
def lost_events(events: int, buffers: int, presents: int) -> Wording:
    """PresentMon says that it lost events, whole buffers of them, or presents."""
    counts = {"event": events, "whole buffer": buffers, "present": presents}
    lost = ", ".join(f"{count:,} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)
    return Wording(
        f"PresentMon lost {lost}, so frames may be absent or mistimed.",
        "It could not keep up with Windows's trace, and a lost frame looks like a stutter.",
        "Close busy programs and other capture tools, and capture again.",
        value=events or buffers or presents,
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
    """It was recorded in `saved_parts` under a MangoHud before 0.6.9."""
    return Wording(
        f"The recording was saved in {parts} parts, and misses a few frames between them.",
        "MangoHud before 0.6.9 writes only when it stops, and would lose everything if the game closed.",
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
        "most_frames": f"It is the likeliest game, by its name and frames, of the log's {count} swap chains."
        if capture.may_be_game
        else f"It has the most frames, of the log's {count} swap chains.",
        "only_game": f"It is the only game among the log's {count} swap chains.",
    }.get(capture.chosen_by, f"It is one of the log's {count} swap chains.")
