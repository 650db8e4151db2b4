"""Imports games' logs: one into a result, and many into a folder of repeats, of settings, or of games."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from framepath.actions import ChooseOutput
from framepath.analysis.repeats.rates import frame_rate
from framepath.analysis.study.grid import Grid, Pass, grid_of
from framepath.analysis.study.words import natural
from framepath.claims import writing
from framepath.errors import FramepathError, UsageError
from framepath.events import Notice, Tell, raise_if_cancelled, tell_nobody
from framepath.findings.study import HOW_TO_NAME
from framepath.importers.formats import SUFFIXES, frames_file, read_logs
from framepath.importers.importer import Choice, capture_of
from framepath.importers.layout import WHAT_TO_GIVE
from framepath.output import check_output
from framepath.results.experiment import RECORD_NAME
from framepath.results.reader import PathLike, load
from framepath.results.records import Result
from framepath.results.replaced import set_aside
from framepath.results.writer import save
from framepath.scratch import scratch_folder
from framepath.session.grid_folders import result_places
from framepath.session.result_folder import ResultFolder, check_folder, file_writer

Sources: TypeAlias = PathLike | Sequence[PathLike]

MAX_LOGS = 2000
# A search of a whole drive is refused before it takes minutes.
MAX_FOLDERS = 10 * MAX_LOGS
DOUBTS_TOLD = 5


class Imported(NamedTuple):
    log: Path
    result: Result
    fps: float | None
    waiting: Path | None = None
    """Where the whole result waits on the disk, if `result` has only its facts."""

    def whole(self) -> Result:
        return replace(load(self.waiting), label=self.result.label) if self.waiting else self.result


class Skipped(NamedTuple):
    log: Path
    error: FramepathError
    """Its message begins with the file's path."""


class Imports(NamedTuple):
    imported: list[Imported]
    skipped: list[Skipped]
    single: bool
    """One file was given, and it holds one run."""
    grid: Grid
    """It decides where `save_captures` puts each of `imported`, and may be changed until then."""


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
    is then a folder. `progress` is told why each file was skipped, and which logs were kept apart.
    """
    imports = read_captures(logs, Choice(process, swap_chain, from_s, to_s), label)
    report_skipped(imports, progress)
    if output is not None:
        save_captures(imports, Path(output), append=append, force=force, tell=progress)
    results = [one.result for one in imports.imported]
    return results[0] if imports.single else results


def read_captures(
    logs: Sources, choice: Choice | None = None, label: str = "", *, scratch: Path | None = None
) -> Imports:
    """Every run of every log. What can't be read is listed with its reason, and nothing is saved.

    With a `scratch` folder, several files' frames wait there, so that a large study needs little memory.
    """
    given = [Path(logs)] if isinstance(logs, str | os.PathLike) else [Path(log) for log in logs]
    imported, skipped, files = list[Imported](), [], _files(given)
    for path in files:
        raise_if_cancelled()
        for outcome in _runs(path, choice or Choice(), label):
            if isinstance(outcome, Result):
                one = Imported(path, outcome, frame_rate(outcome))
                if scratch and len(files) > 1:
                    save(outcome, waiting := scratch / str(len(imported)))
                    one = one._replace(result=replace(outcome, blocks=[]), waiting=waiting)
                imported.append(one)
            else:
                # A copy, as its traceback would keep the whole log in memory.
                skipped.append(Skipped(path, FramepathError(outcome.message, outcome.action)))
    single = isinstance(logs, str | os.PathLike) and not _is_folder(given[0]) and len(imported + skipped) == 1
    grid = grid_of([Pass(one.log, one.result, one.fps) for one in imported], labelled=bool(label.strip()))
    return Imports(imported, skipped, single, grid)


@contextmanager
def scratch_near(output: Path) -> Iterator[Path]:
    """On the disk that the results go to, since the system's own temporary folder may be in memory."""
    near = next(filter(_is_folder, [output.absolute(), *output.absolute().parents]), output)
    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(scratch_folder(near, ".importing-"))
        except OSError as error:
            raise FramepathError(f"Can't write {output}: {error.strerror}.", ChooseOutput()) from error
        yield scratch


def report_skipped(imports: Imports, tell: Tell) -> None:
    """It is an error only if nothing is left."""
    if not imports.imported and len(imports.skipped) == 1:
        raise imports.skipped[0].error
    for skipped in imports.skipped:
        tell(Notice(f"Skipped: {skipped.error.message}", action=skipped.error.action))
    if not imports.imported:
        raise FramepathError(f"None of the files is a frame log that can be read. {WHAT_TO_GIVE}")


def save_captures(
    imports: Imports, output: Path, *, append: bool = False, force: bool = False, tell: Tell = tell_nobody
) -> list[Path]:
    """Where each was saved. Every name is checked before any file is written."""
    with writing(output):
        return _save_captures(imports, output, append=append, force=force, tell=tell)


def _save_captures(imports: Imports, output: Path, *, append: bool, force: bool, tell: Tell) -> list[Path]:
    logs = {one.log for one in imports.imported} | {one.log for one in imports.skipped}
    if output.is_file() and any(log.exists() and output.samefile(log) for log in logs):
        raise UsageError(f"{output} is an input, and would be lost. Choose another name with -o.")
    if imports.single and not append and not _is_folder(output):
        file_writer(output, tell, force=force).commit(imports.imported[0].whole())
        return [output]
    check_folder(output, append=append, force=force)
    passes = [Pass(one.log, one.result, one.fps) for one in imports.imported]
    paths = result_places(imports.grid, passes, output, append=append, tell=tell)
    for folder in sorted({path.parent for path in paths}):
        ResultFolder(folder, append=append, force=force, replaceable=paths)
    for path in paths:
        check_output(path, force=force)
    set_aside(paths, output, tell)
    for one, path in zip(imports.imported, paths, strict=True):
        save(one.whole(), path, force=force)
        if one.waiting:
            one.waiting.unlink()
    if doubts := imports.grid.doubts:
        tell(Notice(" ".join([*doubts[:DOUBTS_TOLD], HOW_TO_NAME])))
    return paths


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  (Path.is_dir raises on a name that is too long)


def _files(given: list[Path]) -> list[Path]:
    """A folder stands for the logs in it, at any depth. Each file is read once."""
    found: dict[str, Path] = {}
    for source in given:
        paths = [source]
        if _is_folder(source):
            paths = _logs_in(source)
            if not paths and len(given) == 1:
                raise FramepathError(f"{source} holds no CSV or JSON file. {WHAT_TO_GIVE}")
        if len(found) + len(paths) > MAX_LOGS:
            raise FramepathError(f"{source} brings the logs to over {MAX_LOGS:,}. Import fewer at a time.")
        for path in map(frames_file, paths or [source]):
            found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def _logs_in(source: Path) -> list[Path]:
    """Hidden files and folders are passed over, and a linked folder is entered once."""
    paths, seen = list[Path](), set[str]()
    for folder, inner, names in os.walk(source, followlinks=True):
        raise_if_cancelled()
        seen.add(os.path.realpath(folder))
        if len(seen) > MAX_FOLDERS:
            raise FramepathError(f"{source} holds over {MAX_FOLDERS:,} folders. Give the one with the logs.")
        own = sorted(name for name in inner if name[0] != "." and name != "__MACOSX")
        inner[:] = [name for name in own if os.path.realpath(Path(folder, name)) not in seen]
        files = (Path(folder, name) for name in names if name[0] != "." and name != RECORD_NAME)
        paths += (path for path in files if path.suffix.lower() in SUFFIXES)
        if len(paths) > MAX_LOGS:
            break
    return sorted(paths, key=lambda path: (list(map(natural, path.parts)), path))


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
