"""Where captures are saved, so that a folder only ever holds passes of one game with one setting."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from framepath.analysis.repeats.facts import fact_text, mixed_facts
from framepath.analysis.repeats.rates import frame_rate, rate_groups
from framepath.analysis.study.grid import Grid, GridCell, Pass
from framepath.analysis.study.words import key, program_key
from framepath.errors import FramepathError
from framepath.events import Notice, Tell
from framepath.findings.study import no_repeat
from framepath.results.file import SUFFIX
from framepath.results.reader import load, result_paths
from framepath.results.study import find_study, subfolders

MAX_STEM_CHARS = 60
# Most file systems allow a name 255 bytes.
MAX_FOLDER_BYTES = 200
NOT_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$) *(\.|$)")


def result_places(
    grid: Grid, passes: Sequence[Pass], output: Path, *, append: bool, tell: Tell
) -> list[Path]:
    """For each pass. A result is named after its log, and so can be traced to it without holding a path."""
    places: dict[int, Path] = {}
    used: set[str] = set()
    for cell, folder in zip(grid.cells, _folders(grid, passes, output, append), strict=True):
        folder = _unused(folder, used, "{} ({})")
        if append:
            folder = folder_for([passes[at] for at in cell.passes], folder, tell)
        taken = {str(path).casefold() for path in result_paths(folder) if append}
        for at in cell.passes:
            log, result, _ = passes[at]
            run = result.capture and result.capture.run
            stem = log.stem[:MAX_STEM_CHARS] + (f"-run-{run}" if run else "")
            places[at] = _unused(folder / stem, taken, "{}-{}", SUFFIX)
    paths = [places[at] for at in range(len(passes))]
    _check_nothing_is_hidden(output, paths, append)
    return paths


def _unused(path: Path, taken: set[str], numbered: str, suffix: str = "") -> Path:
    """It joins `taken`. Windows doesn't tell names apart by their case."""
    free, copy = Path(f"{path}{suffix}"), 1
    while str(free).casefold() in taken:
        copy += 1
        free = path.with_name(numbered.format(path.name, copy) + suffix)
    taken.add(str(free).casefold())
    return free


def _folders(grid: Grid, passes: Sequence[Pass], output: Path, append: bool) -> Iterator[Path]:
    """Only as deep as the grid needs, or as what is there already."""
    study = find_study(output) if append else None
    of_sides = append and not result_paths(output) and any(map(result_paths, subfolders(output)))
    for cell in grid.cells:
        if study:
            game = _game_in(study.cells, cell, passes)
            there = {key(name): folder for name, folder in study.cells.get(game, {}).items()}
            yield there.get(key(cell.setting)) or _child(_child(output, game), cell.setting)
        elif len(grid.games) > 1:
            yield _child(_child(output, cell.game), cell.setting)
        else:
            yield _child(output, cell.setting) if of_sides or len(grid.cells) > 1 else output


def _game_in(games: dict[str, dict[str, Path]], cell: GridCell, passes: Sequence[Pass]) -> str:
    """The study's name for a cell's game: by its name, its program, or its logs' folders."""
    log, application = passes[cell.passes[0]].log, passes[cell.passes[0]].application
    by_name = {key(game): game for game in games}
    if key(cell.game) in by_name:
        return by_name[key(cell.game)]
    for game, settings in games.items() if program_key(application) else ():
        capture = load(result_paths(next(iter(settings.values())))[0]).capture
        if capture and program_key(capture.application) == program_key(application):
            return game
    named = (by_name[key(part)] for part in reversed(log.absolute().parent.parts) if key(part) in by_name)
    return cell.game or next(named, (application or "unknown game").removesuffix(".exe"))


def _child(folder: Path, name: str) -> Path:
    """One that is there under another spelling is taken. A name may come from a log, so it is made safe."""
    name = name.encode(errors="replace")[:MAX_FOLDER_BYTES].decode(errors="ignore")
    name = NOT_IN_A_NAME.sub("_", name).strip(". ")
    name = f"_{name}" if not name or WINDOWS_DEVICE.match(name) else name
    return next((there for there in subfolders(folder) if key(there.name) == key(name)), folder / name)


def _check_nothing_is_hidden(output: Path, paths: Sequence[Path], append: bool) -> None:
    """A folder's own results hide the folders in it, so the two are never mixed."""
    if not append and any(path.parent == output for path in paths) and find_study(output):
        raise FramepathError(f"{output} holds a study. Add to it with --append, or give -o another name.")
    above = {parent for path in paths for parent in path.parent.parents if parent.is_relative_to(output)}
    for folder in sorted(above) if not append or len({path.parent for path in paths}) > 1 else ():
        if present := result_paths(folder):
            raise FramepathError(
                f"{folder} already holds {present[0].name}, and these logs need a folder for each setting. "
                "Give -o another name."
            )


def folder_for(passes: Sequence[Pass], folder: Path, tell: Tell) -> Path:
    """For adding captures to `folder`: itself, or one inside it if they are no repeats of what it holds."""
    if not (difference := _difference(passes, folder)):
        return folder
    rates = [one.fps for one in passes if one.fps]
    alike = (each for each in subfolders(folder) if result_paths(each) and not _difference(passes, each))
    taken = {str(each).casefold() for each in subfolders(folder)}
    apart = next(alike, None) or _unused(
        folder / (f"{fmean(rates):.0f}-fps" if rates else "other"), taken, "{}-{}"
    )
    tell(Notice(no_repeat(str(folder), str(apart), difference)))
    return apart


def _difference(passes: Sequence[Pass], folder: Path) -> str | None:
    kept = [load(path) for path in result_paths(folder)]
    for fact, values in mixed_facts([*kept, *(one.result for one in passes)]).items() if kept else ():
        return f"{fact} is {fact_text(*values)}"
    old, new = [fps for each in kept if (fps := frame_rate(each))], [one.fps for one in passes if one.fps]
    if not (old and new) or any(min(group) < len(old) <= max(group) for group in rate_groups(old + new)):
        return None
    return f"{fmean(new):.1f} FPS against {fmean(old):.1f}"
