"""Experiments."""

from framepath.actions import Experiment, Resume, Undo
from framepath.findings.finding import Severity, Wording, warning
from framepath.findings.missing import Reason

KEEP_BY_HAND = "Leave it as you set it for that side."
KEEP_COMMAND = "Run its command now, and after each restart unless it lasts."
KEEP_RUNNING = "Have its program start when you sign in."
KEEP_WITHOUT = "Leave out what the reference ran."
KEEP_ENVIRONMENT = "Set its variables where you start your game."
KEEP_IN_GAME = "Choose the same in your game's settings."
TRY_ON_A_GAME = (
    "That holds for framepath's own test alone. An experiment on your game shows whether it gains."
)
NOT_A_SETTING = "It is an option of framepath's own test, so there is nothing to keep."
NO_LONG_VISIT = Reason("No long visit was finished, so a setting that acts late would go unseen.", Resume())


@warning(Severity.CARE, rank=0)
def still_applied(side: str, restore: str | None) -> Wording:
    """The experiment ended without putting the machine back as it was."""
    return Wording(
        f"The setting of {side} may still be applied.",
        "The experiment ended without putting the machine back as it was.",
        f"Run its restore command ({restore})." if restore else "Set it back yourself.",
        Undo(side, bool(restore)),
    )


@warning(Severity.CARE, rank=2)
def experiment_incomplete(rounds: int, planned: int, stop_reason: str | None, *, by_hand: bool) -> Wording:
    """Some rounds are still to be measured."""
    return Wording(
        f"{rounds} of {planned} rounds are done, so this answer may still change.",
        stop_reason or ("It waits for a change by hand." if by_hand else "It was stopped."),
        "Finish it: stopping at the first verdict finds false changes.",
        Resume(),
        value=rounds,
    )


def spills_over(settle_s: float) -> Reason:
    return Reason(
        "A setting seems to linger into the other sides' visits, so fast switching can't judge it.",
        Experiment({"settle": f"{settle_s:g}s"}),
    )


@warning(Severity.CARE, rank=1)
def lingers(reference: str, figure: str, shift_ms: float, settle_s: float) -> Wording:
    """The reference moved once the other sides were applied. Its value is the seconds of settling to try."""
    return Wording(
        f"With {reference}, {figure} changed by {shift_ms:+.3f} ms once the other sides had been applied.",
        "A setting lingers, or is not undone, so the sides look more alike than they are.",
        f"Check that each setting is undone, and test again with {settle_s:g} s to settle after each switch.",
        spills_over(settle_s).action,
        value=settle_s,
    )


def too_slow_to_switch(settle_s: float) -> Reason:
    return Reason(
        "The setting takes seconds to act, so fast switching can't judge it.",
        Experiment({"settle": f"{settle_s:g}s"}),
    )


@warning(Severity.CARE, rank=1)
def acts_late(side: str, figure: str, short_ms: float, long_ms: float, settle_s: float) -> Wording:
    """The long visits contradict the short ones. Its value is the settling time to use, in seconds."""
    why = too_slow_to_switch(settle_s)
    return Wording(
        f"{side} changed {figure} by {short_ms:+.3f} ms in short visits, "
        f"and by {long_ms:+.3f} ms in long ones.",
        why,
        f"Test it again, with {settle_s:g} s to settle after each switch.",
        why.action,
        value=settle_s,
    )


@warning(Severity.NOTE)
def rounds_set_aside(count: int, rounds: int) -> Wording:
    """Rounds of a game had a loading screen, a menu or a pause, and count for no side."""
    return Wording(
        f"{count} of {rounds} rounds had a loading screen, a menu or a pause.",
        "Such a round is set aside for every side.",
        "Stay in play, and the answer comes sooner.",
        value=count,
        severity=Severity.CARE if 2 * count > rounds else None,
    )


@warning(Severity.CARE, rank=1)
def side_freezes(side: str, visits: int, fewest: int, *, counted: bool) -> Wording:
    """A game stopped far more often under one side than under another."""
    return Wording(
        f"The game stopped in {visits} visits to {side}, against {fewest} for the steadiest side.",
        "That is no chance, so those visits count."
        if counted
        else "The setting may be the cause of those stops.",
        "Avoid that setting." if counted else "Test it again, with no loading screen or pause.",
        value=visits,
    )


NO_PLAY = "Every round had a loading screen or a pause, so there is no answer."


def too_little_play(frames: int) -> str:
    return f"It needs {frames:,} frames a side. Play for longer."
