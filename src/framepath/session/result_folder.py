"""A folder of results while it is written: the rules of --append and --force, for every command."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from framepath.errors import FramepathError, UsageError
from framepath.results.file import SUFFIX
from framepath.results.reader import result_paths

MAX_RUNS = 1000
RUN_FILE = re.compile(rf"run-(\d+){re.escape(SUFFIX)}")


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


def discard(replaced: Iterable[Path]) -> None:
    """Whatever --force removes goes through here, and only once there is something new to keep."""
    for path in replaced:
        path.unlink(missing_ok=True)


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

    def note_written(self, path: Path) -> None:
        """The results that --force replaces are deleted only now that a new one is saved."""
        if path not in self.kept:
            self.kept.append(path)
        discard(old for old in self.replaced if old != path)
        self.replaced = []
