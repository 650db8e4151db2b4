"""A folder's results as observations, through a cache that is safe to delete."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from framepath.analysis.history.observation import Observation, observe
from framepath.errors import FramepathError, UsageError
from framepath.events import Status, Tell, raise_if_cancelled
from framepath.output import cache_folder, replacing
from framepath.results.experiment import is_experiment
from framepath.results.file import SUFFIX
from framepath.results.reader import load, result_paths
from framepath.results.study import subfolders
from framepath.version import __version__

MAX_DEPTH = 4
# As --runs names the files in its folder.
_REPEAT = re.compile(r"run-\d+")


class CachedFile(msgspec.Struct):
    stamp: list[int]
    observation: Observation


class HistoryCache(msgspec.Struct):
    version: str
    files: dict[str, CachedFile]


def read_folder(folder: Path, also: Sequence[str], tell: Tell) -> tuple[list[Observation], list[str]]:
    """The observations, and the names of the files that can't be read."""
    if not os.path.isdir(folder):  # noqa: PTH112  (as in load_runs)
        raise UsageError(f"{folder} is not a folder. Give the folder that holds the results.")
    if is_experiment(folder):
        raise UsageError(f"{folder} is an experiment, whose sides take turns. Give a folder of runs.")
    cache = cache_folder() / f"history-{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:32]}.json"
    known, files = _read_cache(cache), dict[str, CachedFile]()
    observations, unreadable, paths = [], [], list(_results_in(folder, MAX_DEPTH))
    for done, path in enumerate(paths):
        raise_if_cancelled()
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="backslashreplace")
        try:
            status, cached = path.stat(), known.get(name)
            stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino % 2**63]
            held = cached.observation.values if cached else {}
            if not cached or cached.stamp != stamp or not all(key in held for key in also):
                tell(Status(f"Reading {name}", done / len(paths)))
                cached = CachedFile(stamp, observe(load(path), [*held, *also]))
        except (FramepathError, OSError):
            unreadable.append(name)
            continue
        files[name] = cached
        observations.append(_named(cached.observation, name))
    if files != known:
        # Without the cache, the next time is only slower.
        with suppress(FramepathError, OSError):
            cache.parent.mkdir(parents=True, exist_ok=True)
            with replacing(cache) as partial:
                partial.write_bytes(msgspec.json.encode(HistoryCache(__version__, files)))
    if not observations:
        but = f" that can be read ({unreadable[0]} can't)" if unreadable else ""
        raise FramepathError(f"{folder} holds no {SUFFIX} file{but}. Give a folder of runs or captures.")
    return observations, unreadable


def _read_cache(path: Path) -> dict[str, CachedFile]:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        cache = msgspec.json.decode(path.read_bytes(), type=HistoryCache)
        return cache.files if cache.version == __version__ else {}
    return {}


def _results_in(folder: Path, depth: int) -> Iterator[Path]:
    yield from result_paths(folder)
    for inner in subfolders(folder) if depth > 1 else ():
        if not is_experiment(inner):
            yield from _results_in(inner, depth - 1)


def _named(observation: Observation, file: str) -> Observation:
    """Without a label, a result goes by its file's name, and repeats by their folder's."""
    place = file.removesuffix(SUFFIX)
    parent, _, stem = place.rpartition("/")
    name = observation.label or (parent if parent and _REPEAT.fullmatch(stem) else place)
    return replace(observation, name=name, group=name)
