"""A study's folder: a folder for each game, and in that a folder of captures for each setting."""

import os
from pathlib import Path
from typing import NamedTuple

from framepath.results.experiment import is_experiment
from framepath.results.reader import load, result_paths


class StudyFolders(NamedTuple):
    cells: dict[str, dict[str, Path]]
    """By game and setting."""
    loose: list[str]
    """The games' folders that hold results of no setting."""


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.is_dir() and not path.name.startswith("."))


def find_study(path: object) -> StudyFolders | None:
    """None for anything else, such as a folder of repeats, of sides or of experiments."""
    if not isinstance(path, str | os.PathLike) or not os.path.isdir(path):  # noqa: PTH112  (as in load_runs)
        return None
    if is_experiment(path) or result_paths(Path(path)):
        return None
    games = [folder for folder in subfolders(Path(path)) if not is_experiment(folder)]
    cells = {game.name: {own.name: own for own in subfolders(game) if result_paths(own)} for game in games}
    cells = {game: settings for game, settings in cells.items() if settings}
    loose = [game.name for game in games if result_paths(game)]
    if len(loose) >= len(cells):
        return None
    programs = {}
    for game, settings in cells.items():
        for setting, folder in settings.items():
            if not (capture := load(result_paths(folder)[0]).capture):
                return None
            programs[game, setting] = capture.application
    # Recorded as SETTING/GAME: the program follows the inner folder, and not the outer.
    by_outer, by_inner = ({(place[at], each) for place, each in programs.items()} for at in (0, 1))
    if len(by_inner) == len(dict(by_inner)) and len(by_outer) > len(cells) > 1:
        inner = sorted(dict(by_inner))
        cells = {game: {name: own[game] for name, own in cells.items() if game in own} for game in inner}
    return StudyFolders(cells, loose)
