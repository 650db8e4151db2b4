"""A game's frames."""

from collections.abc import Sequence

from framepath.actions import Trim
from framepath.findings import Severity, Wording, warning

BREAKS = {"loading": "a loading screen", "pause": "a pause", "menu": "an uncapped menu"}
BREAKS_NAMED = 3


@warning(Severity.CARE, rank=1)
def not_all_play(breaks: Sequence[tuple[str, float, float]], steady_fps: float | None) -> Wording:
    """It seems to hold [a loading screen, a pause or an uncapped menu](captures.md#trimming)."""
    named = [
        f"{BREAKS[kind]} from {max(end_s - length_s, 0):,.1f} to {end_s:,.1f} s"
        for kind, length_s, end_s in breaks[:BREAKS_NAMED]
    ]
    more = [f"{len(breaks) - BREAKS_NAMED} more"] if len(breaks) > BREAKS_NAMED else []
    return Wording(
        f"The figures count what looks like {' and '.join(named + more)}.",
        "",
        "If that was not play, keep the steady part alone"
        + (f", at {steady_fps:.1f} FPS." if steady_fps else "."),
        Trim(steady=True),
        sum(length_s for _, length_s, _ in breaks),
    )


@warning(Severity.CARE)
def few_frames(count: int) -> Wording:
    """The capture has under 500 frames, and so no p99 or 1% low."""
    return Wording(
        f"There are too few frames for a 1% low: {count:,}.",
        "The capture is short, or was trimmed hard.",
        "Capture a minute or more.",
        value=count,
    )


@warning(Severity.CARE)
def long_frame(longest_ms: float) -> Wording:
    """A frame took over 1 s, as a loading screen does."""
    return Wording(
        f"One frame took {longest_ms / 1000:.1f} s, which weighs on the average and the lows.",
        "It may be a loading screen, a menu or a switch to another window.",
        "If it was no part of play, leave it out.",
        Trim(),
        longest_ms,
    )


@warning(Severity.CARE)
def mostly_undisplayed(share: float, *, any_displayed: bool) -> Wording:
    """Over half of the frames never reached the screen."""
    return Wording(
        f"Most frames never reached the screen: {share:.0%}.",
        "The game draws faster than the screen refreshes, or its window was hidden."
        if any_displayed
        else "Its window was hidden, or the capture tool couldn't follow its frames.",
        "Displayed FPS is what a player saw; average FPS counts the others too.",
        value=share,
    )


@warning(Severity.CARE)
def present_mode_changed(modes: int) -> Wording:
    """Some frames went through the desktop's compositor, and some did not."""
    return Wording(
        "Some frames went through the desktop's compositor and some did not, which changes latency.",
        "An overlay or another window came in front for part of the time.",
        "Capture again, or trim that part.",
        Trim(),
        modes,
    )


@warning(Severity.NOTE)
def generated_frames(count: int) -> Wording:
    """Frame generation is `marked`."""
    return Wording(
        f"{count:,} frames were generated, and count in display intervals alone.",
        "Frame generation was on.",
        "Average FPS counts the game's own frames, and displayed FPS all.",
        value=count,
    )


@warning(Severity.CARE)
def unlabelled_generation(multiplier: float) -> Wording:
    """Frame generation is `stated`."""
    return Wording(
        f"Frame generation ran at up to {multiplier:g}×, and its frames count in every figure.",
        "The log doesn't say which they are, and they are presented in bursts.",
        "Judge smoothness by the displayed lows.",
        value=multiplier,
    )


@warning(Severity.CARE)
def evident_generation(period: int) -> Wording:
    """Frame generation is `evident`."""
    return Wording(
        f"Frame generation was probably on: short and long frames alternate, in groups of {period}.",
        "Generated frames are presented in bursts, and count in every figure.",
        "Judge it by average FPS and the lows, not by the median. No figure was changed for this guess.",
        value=period,
    )


@warning(Severity.CARE)
def uneven_pacing(period: int) -> Wording:
    """Short and long frames alternate, with no evidence of generation."""
    return Wording(
        f"Short and long frames alternate, in groups of {period}.",
        "V-Sync, the desktop's compositor or the game's own pacing can do that.",
        "Judge it by average FPS and the lows, not by the median frame time.",
        value=period,
    )


def too_few_frames(count: int, needed: int) -> str:
    return f"Too few frames: {count:,} of {needed:,}."
