"""Imports games' logs: one into a result, many into a folder of repeats, or a folder for each setting."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from framepath.analysis.repeats.facts import check_repeats
from framepath.errors import FramepathError, UsageError
from framepath.events import Notice, Tell, raise_if_cancelled, tell_nobody
from framepath.importers.formats import SUFFIXES, frames_file, read_logs
from framepath.importers.importer import Choice, capture_of
from framepath.importers.layout import WHAT_TO_GIVE
from framepath.output import check_output
from framepath.results.file import SUFFIX
from framepath.results.reader import PathLike, load, result_paths
from framepath.results.records import Result
from framepath.results.writer import save
from framepath.session.result_folder import ResultFolder, check_folder

Sources: TypeAlias = PathLike | Sequence[PathLike]

MAX_LOGS = 1000
MAX_STEM_CHARS = 60
# What tells one repeat's name from another's: a date and time, or a last number.
REPEAT_MARK = re.compile(
    r"(?i)(?:[-_ ]\d{4}[-_]?\d\d?[-_]?\d\d?[-_T ][\d_-]{5,8}(?:_Log)?|[-_ #]*(?:run)?[-_ ]*\(?\d{1,3}\)?)$"
)


class Imported(NamedTuple):
    log: Path
    result: Result
    setting: str = ""
    """The folder that it shares with its repeats, where the logs are of several settings."""


class Skipped(NamedTuple):
    log: Path
    reason: str
    """Whole sentences, which begin with the file's path."""


class Imports(NamedTuple):
    imported: list[Imported]
    skipped: list[Skipped]
    single: bool
    """One file was given, and it holds one run."""


def import_capture(
    logs: Sources,
    output: PathLike | None = None,
    *,
    process: str | int | None = None,
    swap_chain: str | None = None,
    from_s: float | None = None,
    to_s: float | None = None,
    label: str = "",
    append: bool = False,
    force: bool = False,
    progress: Tell = tell_nobody,
) -> Result | list[Result]:
    """Reads games' frame logs, as `framepath import` does, and saves to `output` if there is one.

    One file of one run gives a result. A list, a folder or a file of several runs gives a list, and `output`
    is then a folder. `progress` is told why each file was skipped.
    """
    imports = read_captures(logs, Choice(process, swap_chain, from_s, to_s), label)
    report_skipped(imports, progress)
    if output is not None:
        save_captures(imports, Path(output), append=append, force=force, tell=progress)
    results = [one.result for one in imports.imported]
    return results[0] if imports.single else results


def read_captures(logs: Sources, choice: Choice | None = None, label: str = "") -> Imports:
    """Every run of every log. What can't be read is listed with its reason, and nothing is written."""
    given = [Path(logs)] if isinstance(logs, str | os.PathLike) else [Path(log) for log in logs]
    imported, skipped = [], []
    for path in _files(given):
        raise_if_cancelled()
        for outcome in _runs(path, choice or Choice(), label):
            if isinstance(outcome, Result):
                imported.append(Imported(path, outcome))
            else:
                skipped.append(Skipped(path, str(outcome)))
    single = isinstance(logs, str | os.PathLike) and not _is_folder(given[0]) and len(imported + skipped) == 1
    return Imports(_by_setting(imported), skipped, single)


def report_skipped(imports: Imports, tell: Tell) -> None:
    """It is an error only if nothing is left."""
    if not imports.imported and len(imports.skipped) == 1:
        raise FramepathError(imports.skipped[0].reason)
    for skipped in imports.skipped:
        tell(Notice(f"Skipped: {skipped.reason}"))
    if not imports.imported:
        raise FramepathError(f"None of the files is a frame log that can be read. {WHAT_TO_GIVE}")


def save_captures(
    imports: Imports, output: Path, *, append: bool = False, force: bool = False, tell: Tell = tell_nobody
) -> list[Path]:
    """Where each was saved. Every name is checked before any file is written."""
    logs = {one.log for one in imports.imported} | {one.log for one in imports.skipped}
    if output.is_file() and any(log.exists() and output.samefile(log) for log in logs):
        raise UsageError(f"{output} is an input, and would be lost. Choose another name with -o.")
    if imports.single and not append and not _is_folder(output):
        save(imports.imported[0].result, output, force=force)
        return [output]
    check_folder(output, append=append, force=force)
    folders = sorted({output / one.setting for one in imports.imported})
    kept = [path for folder in folders if append for path in result_paths(folder)]
    paths = _name_results(imports.imported, output, kept)
    for folder in folders:
        ResultFolder(folder, append=append, force=force, replaceable=paths)
    for path in paths:
        check_output(path, force=force)
    for one, path in zip(imports.imported, paths, strict=True):
        save(one.result, path, force=force)
    for folder in folders:
        try:
            check_repeats([load(path) for path in result_paths(folder)], str(folder))
        except FramepathError as error:
            tell(Notice(f"{error} Its results can be compared one by one."))
    return paths


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  (Path.is_dir raises on a name that is too long)


def _files(given: list[Path]) -> list[Path]:
    """A folder stands for its logs and those one level down. Each file is read once."""
    found: dict[str, Path] = {}
    for source in given:
        paths = [source]
        if _is_folder(source):
            inside = (path for pattern in ("*", "*/*") for path in source.glob(pattern))
            paths = sorted(path for path in inside if path.suffix.lower() in SUFFIXES and path.name[0] != ".")
            if not paths and len(given) == 1:
                raise FramepathError(f"{source} holds no CSV or JSON file. {WHAT_TO_GIVE}")
        if len(found) + len(paths) > MAX_LOGS:
            raise FramepathError(f"{source} brings the logs to over {MAX_LOGS:,}. Import fewer at a time.")
        for path in map(frames_file, paths or [source]):
            found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def _runs(path: Path, choice: Choice, label: str) -> Iterator[Result | FramepathError]:
    try:
        logs = read_logs(path)
    except FramepathError as error:
        logs = [error]
    for log in logs:
        try:
            yield log if isinstance(log, FramepathError) else capture_of(log, path, choice, label)
        except FramepathError as error:
            yield error


def _by_setting(imported: list[Imported]) -> list[Imported]:
    """By folder, or else by name, where that gives several settings with repeats in each."""
    folders = [one.log.absolute().parent.name for one in imported]
    stems = [one.log.stem for one in imported]
    for settings in folders, stems, [REPEAT_MARK.sub("", stem) for stem in stems]:
        counts = Counter(settings)
        if len(counts) > 1 and min(counts.values()) > 1 and all(name.strip(". ") for name in counts):
            return [one._replace(setting=name) for one, name in zip(imported, settings, strict=True)]
    return imported


def _name_results(imported: list[Imported], output: Path, kept: list[Path]) -> list[Path]:
    """After their logs, so that a result can be traced to its log without holding a path."""
    taken, paths = {str(path).casefold() for path in kept}, []
    for log, result, setting in imported:
        run = result.capture and result.capture.run
        stem = log.stem[:MAX_STEM_CHARS] + (f"-run-{run}" if run else "")
        path, copy = output / setting / f"{stem}{SUFFIX}", 1
        while str(path).casefold() in taken:
            copy += 1
            path = path.with_name(f"{stem}-{copy}{SUFFIX}")
        taken.add(str(path).casefold())
        paths.append(path)
    return paths
