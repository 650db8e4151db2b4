"""Two settings, switched by the user's commands and measured in ABBA order, so that drift falls on both."""

from pathlib import Path

from framepath.errors import UsageError
from framepath.events import Status, Tell, as_part
from framepath.session.commands import run_at_terminal
from framepath.session.options import Options
from framepath.session.series import Series, check_run_count
from framepath.session.switchboard import AppliedSide


def abba(runs_a_side: int) -> str:
    return ("ABBA" * runs_a_side)[: 2 * runs_a_side]


def alternate(
    commands: dict[str, str],
    folder: Path,
    runs: int,
    options: Options,
    tell: Tell,
    *,
    append: bool,
    force: bool,
) -> list[Path]:
    """`commands` has the keys A and B. Gives the two sides' folders."""
    check_run_count(runs)
    folders = {side: folder / side.lower() for side in commands}
    sides = {side: Series(folders[side], options, append=append, force=force) for side in commands}
    # An earlier `ab` may have stopped before B's first run.
    if sides["A"].results and not sides["B"].results:
        sides["B"].job = sides["A"].job._replace(label=sides["A"].job.label.removesuffix(" (A)"))
    if sides["A"].job.settings != sides["B"].job.settings:
        raise UsageError(
            f"The two sides in {folder} were measured with different options. Use another folder."
        )
    for side, series in sides.items():
        if (label := series.job.label) and (options.get("label") or not series.results):
            series.job = series.job._replace(label=f"{label} ({side})")
    switchboard = AppliedSide()
    try:
        for index, side in enumerate(order := abba(runs)):
            tell_part = as_part(tell, f"{side}, run {index + 1} of {len(order)}", index, len(order))
            tell_part(Status("Switching", 0, needs_terminal=True))
            with switchboard.switching_to(side):
                run_at_terminal(commands[side], f"The --{side.lower()} command")
            result = sides[side].add_run(tell_part)
            for series in sides.values():
                series.share_load(result)
                # Old runs of one side must never be compared with new runs of the other.
                series.drop_old_runs()
    finally:
        switchboard.tell_state(tell)
    return list(folders.values())
