"""A folder of results while it is written: the rules of --append and --force, for every command."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from framepath.errors import FramepathError, UsageError
from framepath.events import Tell
from framepath.results.experiment import OPENINGS, RECORD_NAME, is_experiment, read_record
from framepath.results.file import SUFFIX
from framepath.results.reader import result_paths
from framepath.results.replaced import set_aside, set_file_aside
from framepath.results.writer import ResultWriter

MAX_RUNS = 1000
RUN_FILE = re.compile(rf"run-(\d+){re.escape(SUFFIX)}")
SIDE_FOLDER = re.compile(r"\d+(-[a-z0-9-]*)?")


def check_run_count(runs: int) -> None:
    if not 1 <= runs <= MAX_RUNS:
        raise UsageError(f"--runs takes a number from 1 to {MAX_RUNS}.")


def check_folder(path: Path, *, append: bool, force: bool) -> None:
    """Every command calls this before it writes into a folder."""
    if append and force:
        raise UsageError("--append keeps the folder's results, and --force replaces them. Choose one.")
    if path.exists() and not path.is_dir():
        raise FramepathError(f"{path} is a file, and several results go into a folder. Give -o another name.")


def run_paths(folder: Path) -> list[Path]:
    """The results that we numbered. Any other is the user's."""
    return [path for path in result_paths(folder) if RUN_FILE.fullmatch(path.name)]


def next_run_path(folder: Path, after: Iterable[Path], digits: int = 3) -> Path:
    numbers = [int(match[1]) for path in after if (match := RUN_FILE.fullmatch(path.name))]
    return folder / f"run-{max(numbers, default=0) + 1:0{digits}}{SUFFIX}"


def experiment_files(folder: Path) -> list[Path]:
    """What we wrote of an experiment, the record last. Any other file in its folder is the user's."""
    try:
        names = [side.folder for side in read_record(folder).sides]
    except FramepathError:
        names = [path.name for path in sorted(folder.glob("*")) if SIDE_FOLDER.fullmatch(path.name)]
    inner = (each for name in names for each in (folder / name / OPENINGS, folder / name))
    # A shared folder's link must not lead us to files elsewhere.
    ours = (each for each in inner if each.resolve() == folder.resolve() / each.relative_to(folder))
    return [*(path for each in ours for path in run_paths(each)), folder / RECORD_NAME]


def is_our_experiment(folder: Path) -> bool:
    """Other programs write an experiment.json too. One of ours that is damaged is known by its results."""
    if not is_experiment(folder):
        return False
    with suppress(FramepathError):
        return bool(read_record(folder))
    return len(experiment_files(folder)) > 1


def remove_emptied(paths: Iterable[Path], root: Path) -> None:
    """The folders below `root` that held these files, where nothing else is in them."""
    for path in paths:
        with suppress(OSError):
            for emptied in path.relative_to(root).parents[:-1]:
                (root / emptied).rmdir()


def file_writer(path: Path, tell: Tell, *, force: bool) -> ResultWriter:
    """For a result that is in no folder of repeats."""
    return ResultWriter(path, force=force, make_room=partial(set_file_aside, path, tell))


class ResultFolder:
    def __init__(
        self, path: Path, *, append: bool, force: bool, replaceable: Collection[Path] | None = None
    ) -> None:
        """Changes nothing yet. --force may replace only what is `replaceable`: by default, numbered runs."""
        check_folder(path, append=append, force=force)
        self.path, present = path, result_paths(path)
        self.kept, self.replaced = (present, []) if append else ([], present)
        if self.replaced and not force:
            raise FramepathError(
                f"{path} already holds {present[0].name}. Add to the folder with --append, replace its "
                "results with --force, or give -o another name."
            )
        if foreign := set(self.replaced) - set(run_paths(path) if replaceable is None else replaceable):
            raise FramepathError(
                f"{path} already holds {min(foreign).name}, which this command does not write and --force "
                "will not delete. Move it, or give -o another name."
            )

    def next_path(self) -> Path:
        return next_run_path(self.path, self.kept)

    def next_writer(self, tell: Tell) -> ResultWriter:
        """The results that --force replaces are moved away only once it has a new one to save."""
        path = self.next_path()

        def make_room() -> None:
            set_aside(self.replaced, self.path, tell)
            self.kept.append(path)
            self.replaced = []

        return ResultWriter(path, force=bool(self.replaced), make_room=make_room)
