"""Trims saved captures, or chooses their program again. Each keeps its whole log, so nothing is lost."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from framepath.actions import Import
from framepath.analysis.capture.parts import Part, breaks_in, part_of, without_breaks
from framepath.errors import FramepathError, UsageError
from framepath.events import Notice, Tell, raise_if_cancelled, tell_nobody
from framepath.importers.streams import address_option, choose_stream
from framepath.output import check_output
from framepath.results.capture import Capture
from framepath.results.experiment import is_experiment
from framepath.results.file import SUFFIX
from framepath.results.reader import PathLike, load, result_paths
from framepath.results.records import Result
from framepath.results.trimming import check_range, kept_streams, trimmed, with_stream
from framepath.results.writer import save


class TrimOptions(NamedTuple):
    from_s: float | None = None
    to_s: float | None = None
    steady: bool = False
    undo: bool = False
    process: str | int | None = None
    swap_chain: str | None = None


class Trimmed(NamedTuple):
    path: Path
    before: Part
    after: Part
    changed: bool


def trim(
    results: PathLike | Sequence[PathLike],
    *,
    from_s: float | None = None,
    to_s: float | None = None,
    steady: bool = False,
    undo: bool = False,
    process: str | int | None = None,
    swap_chain: str | None = None,
    progress: Tell = tell_nobody,
) -> Result | list[Result]:
    """Changes which frames of saved captures count, as `framepath trim` does.

    One file gives a result, and a folder or a list gives a list. Times count from the log's first frame.
    """
    given = [results] if isinstance(results, str | os.PathLike) else list(results)
    done = trim_files(given, TrimOptions(from_s, to_s, steady, undo, process, swap_chain), progress)
    loaded = [load(one.path) for one in done]
    return loaded[0] if isinstance(results, str | os.PathLike) and Path(results).is_file() else loaded


def trim_files(sources: Sequence[PathLike], options: TrimOptions, tell: Tell = tell_nobody) -> list[Trimmed]:
    """Every result is checked before any is changed, and each is replaced whole or not at all."""
    _check(options)
    paths = list({os.path.realpath(path): path for one in sources for path in _files(Path(one))}.values())
    done = []
    for path in paths:
        raise_if_cancelled()
        before = load(path)
        after = _changed(before, options, path)
        done.append(Trimmed(path, part_of(before), part_of(after), after.capture != before.capture))
        if done[-1].changed:
            check_output(path, force=True)
            if not os.access(path, os.W_OK):
                raise FramepathError(f"{path} is read-only. Trim a copy of it.")
        if notice := _shortfall(after.capture or Capture(), options):
            tell(Notice(f"{path} {notice}"))
    # They are read again, since a study's results may not fit in memory together.
    for one in done:
        if one.changed:
            save(_changed(load(one.path), options, one.path), one.path, force=True)
    return done


def _check(options: TrimOptions) -> None:
    check_range(options.from_s, options.to_s)
    if options == TrimOptions():
        raise UsageError(
            "Say what to keep: --from and --to, --steady or --process; or everything, with --undo."
        )
    if options.undo and (options.steady or (options.from_s, options.to_s) != (None, None)):
        raise UsageError(
            "--undo brings back the whole log, and a new range replaces the old one. Choose one."
        )


def _files(source: Path) -> list[Path]:
    if is_experiment(source) or any(map(is_experiment, source.absolute().parents[:2])):
        raise FramepathError(f"{source} is of an experiment, whose rounds are judged whole. Give captures.")
    if not os.path.isdir(source):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        return [source]
    if not (paths := list(_below(source))):
        raise FramepathError(f"{source} holds no {SUFFIX} file. Import its logs first, and trim the results.")
    return paths


def _below(folder: Path) -> Iterator[Path]:
    yield from result_paths(folder)
    for inner in sorted(folder.iterdir()):
        if inner.is_dir() and not (inner.name.startswith(".") or inner.is_symlink() or is_experiment(inner)):
            yield from _below(inner)


def _changed(result: Result, options: TrimOptions, path: Path) -> Result:
    if result.capture is None or len(result.blocks) > 1:
        raise FramepathError(f"{path} is not a game's capture, and only those can be trimmed.")
    if options.process is not None or options.swap_chain is not None:
        result = _with_program(result, result.capture, options, path)
    if options.undo or (options.from_s, options.to_s) != (None, None):
        result = trimmed(result, options.from_s, options.to_s, name=str(path))
    return without_breaks(result, breaks_in(result)) if options.steady else result


def _with_program(result: Result, capture: Capture, options: TrimOptions, path: Path) -> Result:
    process = None if options.process is None else str(options.process)
    address = None if options.swap_chain is None else address_option(options.swap_chain)
    try:
        stream, _ = choose_stream([capture, *kept_streams(result)], str(path), process, address)
    except FramepathError as error:
        raise FramepathError(
            f"{error} For any other, import its log again.", Import({"process": "NAME"})
        ) from error
    if stream is capture:
        return (
            replace(result, capture=replace(capture, chosen_by="option")) if capture.other_streams else result
        )
    if result.blocks[0].trace:
        raise FramepathError(f"{path} was traced, and its trace follows one swap chain. Record it again.")
    return with_stream(result, stream)


def _shortfall(capture: Capture, options: TrimOptions) -> str | None:
    if options.steady and capture.sample_interval_ms is not None:
        return "is a sampled log, in which a loading screen or a menu can't be found."
    if options.undo and (capture.imported_from_s, capture.imported_to_s) != (None, None):
        return "was trimmed as an older release imported it. For the rest, import its log again."
    return None
