"""A study of several games."""

from collections.abc import Sequence

from framepath.findings import Severity, Wording, warning

NAMED = 3
HOW_TO_NAME = "Name logs GAME/SETTING/run-1.csv, run-2.csv and so on, to say which are passes of one setting."
GAMES_GUESSED = "Some logs don't say their game, so the games were taken from the names. Check them."


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMED]) + (f" and {len(names) - NAMED} more" if len(names) > NAMED else "")


def _rates(rates: Sequence[float]) -> str:
    return f"{_some([f'{rate:.1f}' for rate in rates])} FPS"


def single_passes(cells: Sequence[str]) -> str:
    return f"Kept apart, since no other log is named as a pass of the same setting: {_some(cells)}."


def parted_by_facts(setting: str, facts: Sequence[str]) -> str:
    fields = [fact.split(".")[1].replace("_", " ") for fact in facts]
    return f"The logs of {setting} are kept apart, since they differ in their {_some(fields)}."


def parted_by_rates(cell: str, rates: Sequence[float]) -> str:
    return f"The logs of {cell} are kept apart, since they ran at {_rates(rates)}."


def rates_unlike(name: str, rates: Sequence[float]) -> str:
    return f"{name} holds runs at {_rates(rates)}, which are too unlike to be repeats of one setting."


def no_repeat(name: str, folder: str, difference: str) -> str:
    return (
        f"This is no repeat of the runs in {name} ({difference}), so it is kept apart, in {folder}. "
        "If the setting was the same, move it in with them."
    )


@warning(Severity.CARE, rank=1)
def cells_missing(games: Sequence[str]) -> Wording:
    """Some games of a study lack a setting, and so are left out of the mean across games."""
    return Wording(
        f"The mean across games leaves out {_some(games)}.",
        "It is taken over the games that have every setting.",
        "Add the missing passes.",
        value=len(games),
    )


@warning(Severity.NOTE)
def settings_left_out(settings: Sequence[str]) -> Wording:
    """A setting of a study has a single log, or too few games, to be in the mean across games."""
    return Wording(
        f"There is no mean across games for {_some(settings)}.",
        "Too few games have it.",
        "Check that it has one name in every game.",
        value=len(settings),
    )


@warning(Severity.CARE)
def results_outside_grid(names: Sequence[str]) -> Wording:
    """A study's folder holds results that are not in the folder of a game and a setting."""
    return Wording(
        f"The results in {_some(names)} are left out.",
        "They are in no setting's folder.",
        "Move them into one.",
        value=len(names),
    )


def in_games(game: str, sides: str, others: int) -> str:
    """Whom a warning is about."""
    more = f", and {others} more game{'s' if others > 1 else ''}" if others else ""
    return f"{game}{f' ({sides})' if sides else ''}{more}"
