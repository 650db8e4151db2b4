"""The results in a folder, each with its place there: repeats, sides, an experiment or a study."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from framepath.errors import FramepathError
from framepath.results import reader
from framepath.results.experiment import is_experiment, load_experiment
from framepath.results.file import SUFFIX
from framepath.results.reader import PathLike, result_paths
from framepath.results.records import Result
from framepath.results.study import find_study, subfolders


class Member(NamedTuple):
    game: str | None
    """A study's name for it. None outside a study."""
    side: str
    run: int
    """From 1 within its side."""
    source: Result | Path

    @property
    def result(self) -> Result:
        """A file is read each time, so that a large study is never in memory at once."""
        return self.source if isinstance(self.source, Result) else reader.load(self.source)


def members_of(folder: PathLike) -> list[Member]:
    members = [
        Member(game, side, run, source)
        for game, side, sources in _sides(Path(folder).absolute())
        for run, source in enumerate(sources, 1)
    ]
    if not members:
        raise FramepathError(f"{folder} holds no {SUFFIX} file to read. Give a result, or a folder of them.")
    return members


def _sides(folder: Path) -> Iterator[tuple[str | None, str, Sequence[Result | Path]]]:
    if is_experiment(folder):
        yield from ((None, side, results) for side, results in load_experiment(folder).results.items())
    elif study := find_study(folder):
        for game, settings in study.cells.items():
            yield from ((game, setting, result_paths(own)) for setting, own in settings.items())
    else:
        for side in [folder] if result_paths(folder) else subfolders(folder):
            yield None, side.resolve().name, result_paths(side)
