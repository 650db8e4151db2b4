"""Sorts logs into games and settings. Only logs that their names, facts and rates all allow are pooled."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from framepath.analysis.repeats.facts import fact_text, mixed_facts
from framepath.analysis.repeats.rates import CLEAR, SETTING_STEP, odd_pass, rate_groups, span
from framepath.analysis.study.games import Parts, tell_games
from framepath.analysis.study.passes import LogName, PassMark, remove_pass_marks
from framepath.analysis.study.words import key, natural
from framepath.findings import study as found
from framepath.results.records import Result

UNNAMED = "unnamed"


class Pass(NamedTuple):
    log: Path
    result: Result
    """Only its facts are read, so it needs no frames."""
    fps: float | None

    @property
    def application(self) -> str | None:
        return self.result.capture.application if self.result.capture else None


class GridCell(Struct):
    game: str
    """Empty where all the logs are of one game."""
    setting: str
    passes: list[int]
    """Places in the list that the grid was made from."""


class Grid(Struct):
    """Plain data, which a front end may show and change before the results are saved."""

    cells: list[GridCell]
    doubts: list[str] = []
    """What was assumed or kept apart, and how to name the logs to settle it."""

    @property
    def games(self) -> list[str]:
        return list(dict.fromkeys(cell.game for cell in self.cells))

    @property
    def settings(self) -> list[str]:
        return sorted({cell.setting for cell in self.cells}, key=natural)


def grid_of(passes: Sequence[Pass], *, labelled: bool = False) -> Grid:
    """`labelled` says that the user gave all the logs one name, so their own names need not match."""
    if not passes:
        return Grid([])
    names, shared_folder = _names(passes)
    machines = [one.result.system.gpu or one.result.system.cpu for one in passes]
    read, guessed = tell_games(names, machines)
    settings = _telling_parts([setting for _, setting in read])
    if labelled and not read[0].game and len(set(map(key, settings))) == len({one.log for one in passes}):
        settings = [""] * len(passes)
    named = list(map(bool, settings))
    if not any(settings):
        only = " ".join(read[0].setting[-1:]) if not labelled else passes[0].result.label
        settings = [only or (UNNAMED if read[0].game else shared_folder)] * len(passes)
    cells = _merged([GridCell(read[at].game, name or UNNAMED, [at]) for at, name in enumerate(settings)])
    grid = Grid(cells, [found.GAMES_GUESSED] if guessed else [])
    _part_by_facts(grid, passes)
    for name in names if labelled and len(cells) == 1 else ():
        name.mark = PassMark.WORD
    _part_by_rates(grid, passes, names, named)
    single = [_title(cell) for cell in cells if len(cell.passes) == 1]
    if single and len(cells) > 1:
        grid.doubts.append(found.single_passes(single))
    grid.cells.sort(key=lambda cell: (natural(cell.game), natural(cell.setting)))
    return grid


def _names(passes: Sequence[Pass]) -> tuple[list[LogName], str]:
    paths = [Path(os.path.abspath(one.log)) for one in passes]  # noqa: PTH100  (a link keeps its own name)
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    names = {
        path: LogName([*path.parent.parts[max(shared, 1) :], path.stem], one.application)
        for path, one in zip(paths, passes, strict=True)
    }
    remove_pass_marks(list(names.values()))
    for path, count in Counter(paths).items():
        # The runs in one file were recorded as passes.
        if count > 1 and len(names) == 1:
            names[path].mark = PassMark.WORD
    return [names[path] for path in paths], paths[0].parts[shared - 1] if shared > 1 else UNNAMED


def _telling_parts(paths: Sequence[Parts]) -> list[str]:
    """Without the folders and names that never tell one setting from another, such as `logs`."""
    keys = [tuple(map(key, path)) for path in paths]
    following: dict[Parts, set[Parts]] = {}
    for path in keys:
        for at in range(len(path) + 1):
            following.setdefault(path[:at], set()).add(path[at : at + 1])
    telling = {part for parts in following.values() if len(parts) > 1 for part in parts}
    return [" ".join(part for part in path if (key(part),) in telling) for path in paths]


def _merged(cells: Sequence[GridCell]) -> list[GridCell]:
    """Names that differ only in spelling take their commonest one."""
    spellings: dict[str, str] = {}
    for name, _ in Counter(name for cell in cells for name in (cell.game, cell.setting)).most_common():
        spellings.setdefault(key(name), name)
    merged: dict[tuple[str, str], GridCell] = {}
    for cell in cells:
        place = spellings[key(cell.game)], spellings[key(cell.setting)]
        merged.setdefault(place, GridCell(*place, [])).passes.extend(cell.passes)
    return list(merged.values())


def _title(cell: GridCell) -> str:
    return f"{cell.game}/{cell.setting}" if cell.game else cell.setting


def _part_by_facts(grid: Grid, passes: Sequence[Pass]) -> None:
    """A setting that hides two GPUs or resolutions in one game is parted in all, so that they still match."""
    hidden: dict[str, dict[str, None]] = {}
    for cell in grid.cells:
        if mixed := mixed_facts([passes[at].result for at in cell.passes]):
            hidden.setdefault(cell.setting, {}).update(dict.fromkeys(mixed))
    parted: dict[tuple[str, str], list[int]] = {}
    for cell in grid.cells:
        for at in cell.passes:
            values = [_fact(passes[at].result, fact) for fact in hidden.get(cell.setting, ())]
            named = [cell.setting] if cell.setting != UNNAMED or not values else []
            parted.setdefault((cell.game, " ".join(named + values)), []).append(at)
    grid.cells = [GridCell(*place, own) for place, own in parted.items()]
    grid.doubts += [found.parted_by_facts(setting, list(facts)) for setting, facts in hidden.items()]


def _fact(result: Result, fact: str) -> str:
    record, field = fact.split(".")[:2]
    value = getattr(getattr(result, record), field)
    if isinstance(value, bool):
        return f"{field} {'on' if value else 'off'}"
    return f"unknown {field}" if value is None else fact_text(value)


def _part_by_rates(
    grid: Grid, passes: Sequence[Pass], names: Sequence[LogName], named: Sequence[bool]
) -> None:
    rates = {at: one.fps for at, one in enumerate(passes) if one.fps}
    # Bare numbers are known to count passes once some that they number agree.
    numbers_agree = any(
        len(own := [rates[at] for at in cell.passes if at in rates and names[at].mark is PassMark.NUMBER]) > 1
        and span(own) < SETTING_STEP
        for cell in grid.cells
    )
    cells, taken = [], {(cell.game, key(cell.setting)) for cell in grid.cells}
    for cell in grid.cells:
        rated = [at for at in cell.passes if at in rates]
        own = [rates[at] for at in rated]
        marks = {names[at].mark for at in rated}
        # Times alone, with no name or folder of the user's, say nothing of the setting.
        nameless = marks == {PassMark.TIME} and not all(named[at] for at in rated)
        groups = _groups(own, {PassMark.NONE} if nameless else marks, numbers_agree) if own else []
        if len(groups) < 2:
            cells.append(cell)
            continue
        parts = [[rated[place] for place in group] for group in groups]
        grid.doubts.append(found.parted_by_rates(_title(cell), [fmean(rates[at] for at in p) for p in parts]))
        parts += [[at] for at in cell.passes if at not in rates]
        for part, name in zip(parts, _part_names(cell, parts, names, rates), strict=True):
            unique, copy = name, 1
            while (cell.game, key(unique)) in taken:
                unique = f"{name} ({(copy := copy + 1)})"
            taken.add((cell.game, key(unique)))
            cells.append(GridCell(cell.game, unique, part))
    grid.cells = cells


def _groups(rates: list[float], marks: set[PassMark], numbers_agree: bool) -> list[list[int]]:
    """The more plainly the names say that these are passes, the more their rates may scatter."""
    said = marks <= {PassMark.WORD, PassMark.NUMBER} and (PassMark.WORD in marks or numbers_agree)
    groups = rate_groups(rates, CLEAR if said else 1)
    if PassMark.NONE not in marks and odd_pass(rates, groups) is not None and (said or len(rates) > 3):
        return [list(range(len(rates)))]
    if said or marks == {PassMark.TIME}:
        return groups
    groups = rate_groups(rates, 0)
    # Where numbered logs disagree and most stand alone, the numbers count settings.
    numbered = marks == {PassMark.NUMBER} and 2 * sum(len(group) == 1 for group in groups) >= len(groups) > 1
    return [[place] for place in range(len(rates))] if numbered else groups


def _part_names(
    cell: GridCell, parts: list[list[int]], names: Sequence[LogName], rates: dict[int, float]
) -> Iterator[str]:
    by_number = all(len(part) == 1 and names[part[0]].number for part in parts)
    for part in parts:
        rate = f"{fmean(rates[at] for at in part):.0f} FPS" if part[0] in rates else "unknown FPS"
        own = names[part[0]].number if by_number else rate
        yield own if cell.setting == UNNAMED else f"{cell.setting} {own}"
