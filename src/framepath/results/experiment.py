"""An experiment's folder: one record, and for each side a subfolder of ordinary results.

People share these folders, so the record is read with bounds, and its commands and variables are sealed.
A field may be added, with a default; none may be renamed or removed.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from framepath.errors import FramepathError
from framepath.output import replacing
from framepath.results.modes import BASELINE
from framepath.results.reader import PathLike, load, result_paths
from framepath.results.records import Duration, Result
from framepath.results.sealing import programs_of, seal_background, seal_command, seal_value, without_output
from framepath.version import __version__

RECORD_NAME = "experiment.json"
OPENINGS = "opening"
"""The folder, within the reference's, of what was measured before any other side was applied."""
LOST_RESULTS = "Some of its result files are missing."
FORMAT = 1
PACING = "pacing"
MAX_RECORD_BYTES = 2**22
MAX_SIDES = 512
MAX_ROUNDS = 2500
MAX_NAME_CHARACTERS = 200
MAX_TEXT_CHARACTERS = 4000

Name: TypeAlias = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_CHARACTERS)]
Text: TypeAlias = Annotated[str, Meta(max_length=2 * MAX_TEXT_CHARACTERS)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_ROUNDS)]


class SideRecord(Struct, kw_only=True, frozen=True):
    name: Name
    folder: Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9-]{0,63}\Z")]
    run: Text | None = None
    hold: Text | None = None
    manual: Text | None = None
    options: dict[Name, Text] = {}
    """framepath's own options, where this side sets them, as they are written on a command line."""
    env: dict[Name, Text] = {}


class ExperimentRecord(Struct, kw_only=True):
    format: int = FORMAT
    framepath_version: Name = __version__
    created_utc: Name | None = None
    label: Text = ""
    purpose: Name | None = None
    """Of a ready-made experiment, such as PACING."""
    sides: Annotated[list[SideRecord], Meta(min_length=2, max_length=MAX_SIDES)]
    """The first is the reference."""
    restore: Text | None = None
    options: dict[Name, Text] = {}
    """Those that all sides share."""
    switching: Name = "slice"
    """What a visit to a side is: `slice`, `run` or `boot`."""
    modes: tuple[Name, ...] = (BASELINE.key,)
    planned_rounds: Count = 0
    """Long rounds included. Rounds are numbered from 0."""
    long_rounds: Count = 0
    duration_s: Duration = 0
    """What `--for` was: the time of signals, settling included, over all sides."""
    visit_s: Duration = 0.5
    long_visit_s: Duration | None = None
    settle_s: Duration = 0.05
    metrics: Annotated[tuple[Name, ...], Meta(max_length=1000)] = ()
    threshold: Name = "2%"
    game: Text | None = None
    """The program that was played, in place of the benchmark. Each visit is then a capture."""
    opened: bool = False
    """Every start measured an opening, so a round counts only if one came before it."""
    forced: bool = False
    """Begun with --force, which is then part of the command that resumes it."""
    complete: bool = False
    stop_reason: Text | None = None
    applied: Name | None = None
    """The side whose setting may still be applied to the machine that measured."""
    next_side: Name | None = None
    """The side that the user was asked to set by hand, and `next_step` is how."""
    next_step: Text | None = None


@dataclass(frozen=True)
class StoredExperiment:
    record: ExperimentRecord
    results: dict[str, list[Result]]
    """By side, in the record's order. They hold the blocks of `rounds` alone, and none is empty.

    A result that is not `complete` counts too: an experiment that was resumed has such results."""
    rounds: list[int]
    """Those that every side has, in order."""
    openings: Sequence[Result] = ()

    def __iter__(self) -> Iterator[Any]:
        """It unpacks into its record, results and rounds."""
        return iter((self.record, self.results, self.rounds))


def is_experiment(path: object) -> bool:
    # Path.is_file raises on a name that is too long.
    return isinstance(path, str | os.PathLike) and os.path.isfile(Path(path, RECORD_NAME))  # noqa: PTH113


def read_record(folder: PathLike) -> ExperimentRecord:
    path = Path(folder, RECORD_NAME)
    if not is_experiment(folder):
        raise FramepathError(f"{folder} holds no {RECORD_NAME}. Give a folder that `experiment` made.")
    try:
        with path.open("rb") as file:
            text = file.read(MAX_RECORD_BYTES + 1)
        if len(text) > MAX_RECORD_BYTES:
            raise ValueError("it is larger than any experiment's record")
        record = msgspec.json.decode(text, type=ExperimentRecord)
        for key in "name", "folder":
            if len({getattr(side, key) for side in record.sides}) < len(record.sides):
                raise ValueError(f"two sides have one {key}")
    except OSError as error:
        raise FramepathError(f"Can't read {path}: {error.strerror}. Check the path.") from error
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise FramepathError(f"{path} is damaged or cut short ({error}); get a fresh copy of it.") from error
    if record.format > FORMAT:
        raise FramepathError(f"{path} is in a newer format than this release's; upgrade framepath.")
    return sealed(record)


def sealed(record: ExperimentRecord) -> ExperimentRecord:
    """Applied to a new record, and to one that is read, since 1.1.0 stored whole commands."""
    loads = list(dict.fromkeys(load for side in record.sides if (load := side.options.get("background"))))
    programs = dict(zip(loads, programs_of(loads), strict=True))
    names = {side.name: side.name for side in record.sides}
    for side in record.sides:
        if (load := side.options.get("background")) and seal_background(load) != load:
            shorter = side.name.replace(f"background={load}", f"background={programs[load]}")
            names[side.name] = side.name if shorter in names.values() else shorter
    return replace(
        record,
        sides=[_sealed_side(side, names[side.name]) for side in record.sides],
        restore=record.restore and seal_command(record.restore),
        options=_sealed_options(record.options),
        stop_reason=without_output(record.stop_reason),
        applied=names.get(record.applied or "", record.applied),
        next_side=names.get(record.next_side or "", record.next_side),
    )


def _sealed_side(side: SideRecord, name: str) -> SideRecord:
    def names_side(variable: str, value: str) -> bool:
        return value == name or f"{variable}={value}" in name

    return replace(
        side,
        name=name,
        run=side.run and seal_command(side.run),
        hold=side.hold and seal_command(side.hold),
        options=_sealed_options(side.options),
        env={key: value if names_side(key, value) else seal_value(value) for key, value in side.env.items()},
    )


def _sealed_options(options: dict[str, str]) -> dict[str, str]:
    load = options.get("background", "none")
    return options if load == "none" else options | {"background": seal_background(load)}


def write_record(folder: Path, record: ExperimentRecord) -> None:
    with replacing(folder / RECORD_NAME) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def rounds_of(results: Sequence[Result]) -> set[int]:
    return {block.round for result in results for block in result.blocks if block.round is not None}


def first_round(result: Result) -> int:
    return min(rounds_of([result]), default=0)


def openings_folder(folder: Path, record: ExperimentRecord) -> Path:
    return folder / record.sides[0].folder / OPENINGS


def load_openings(folder: Path, record: ExperimentRecord) -> list[Result]:
    """The earliest first. Their blocks have the number of the round that came next."""
    return [load(path) for path in result_paths(openings_folder(folder, record))]


def whole_rounds(
    record: ExperimentRecord, sides: Iterable[Sequence[Result]], openings: Sequence[Result]
) -> set[int]:
    first = min(map(first_round, openings), default=MAX_ROUNDS) if record.opened else 0
    return {number for number in set.intersection(*map(rounds_of, sides)) if number >= first}


def load_sides(folder: Path, record: ExperimentRecord) -> dict[str, list[Result]]:
    """Everything that was measured, in rounds that are whole or not."""
    sides = {side.name: [load(path) for path in result_paths(folder / side.folder)] for side in record.sides}
    kind, other = ("capture", "benchmark") if record.game else ("benchmark", "capture")
    if any(result.kind != kind for results in sides.values() for result in results):
        raise FramepathError(f"{folder} holds a {other} among an experiment's results. Move it out.")
    return sides


def load_experiment(folder: PathLike) -> StoredExperiment:
    record = read_record(folder)
    sides = load_sides(Path(folder), record)
    openings = load_openings(Path(folder), record)
    whole = whole_rounds(record, sides.values(), openings)
    if record.complete and len(whole) < record.planned_rounds:
        record.complete, record.stop_reason = False, LOST_RESULTS
    results = {name: _only(results, whole) for name, results in sides.items()}
    return StoredExperiment(record, results, sorted(whole), openings)


def _only(results: Sequence[Result], rounds: set[int]) -> list[Result]:
    """A round that was cut short is measured again, so the latest result that has a round gives it."""
    kept: list[Result] = []
    for result in reversed(results):
        if blocks := [block for block in result.blocks if block.round in rounds]:
            kept.insert(0, replace(result, blocks=blocks))
            rounds = rounds - rounds_of(kept[:1])
    return kept
