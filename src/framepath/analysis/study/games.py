"""Which words of a log's name are its game, and which its setting."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from framepath.analysis.study.passes import LogName
from framepath.analysis.study.words import (
    SEPARATORS,
    SETTING_WORD,
    WORD,
    key,
    names_a_setting,
    program_key,
    stretches,
    without,
)

Parts: TypeAlias = tuple[str, ...]
UNKNOWN_GAME = "unknown game"


class GameAndSetting(NamedTuple):
    game: str
    setting: Parts


def _key(parts: Parts) -> str:
    return key(" ".join(parts))


def _less(parts: Parts, words: str) -> Parts:
    return tuple(filter(key, (without(part, words) for part in parts)))


def tell_games(names: Sequence[LogName], machines: Sequence[object]) -> tuple[list[GameAndSetting], bool]:
    """For each log; and whether the games had to be guessed from the names. One game has no name."""
    paths = [tuple(name.parts) for name in names]
    programs = [program_key(name.application) for name in names]
    if not all(programs) and (guessed := _by_names(paths, programs, machines)):
        return guessed, True
    if len(set(programs) - {""}) > 1:
        found = _by_programs(names, programs)
        # As in before/ and after/, where the program was renamed between them.
        if not all(names_a_setting(game) for game, _ in found):
            return found, False
    return [GameAndSetting("", path) for path in paths], False


def _by_programs(names: Sequence[LogName], programs: Sequence[str]) -> list[GameAndSetting]:
    """A game's words are those whose removal leaves it with the settings that other games have."""
    paths: dict[str, dict[Parts, None]] = {}
    for name, program in zip(names, programs, strict=True):
        paths.setdefault(program, {})[tuple(name.parts)] = None
    games_with = Counter(each for own in paths.values() for each in {key(p) for path in own for p in path})
    readings = {program: list(_readings(list(own), games_with)) for program, own in paths.items()}
    offered = Counter(
        each
        for own in readings.values()
        for each in {_key(setting) for _, settings in own for setting in settings.values()}
    )

    def fit(reading: tuple[str, dict[Parts, Parts]]) -> tuple[int, int]:
        settings = set(map(_key, reading[1].values()))
        return sum(offered[each] - 1 for each in settings if each), sum(map(len, settings))

    chosen = {program: max(own, key=fit) for program, own in readings.items()}
    titles = Counter(key(title) for title, _ in chosen.values())
    games, found = dict[str, str](), []
    for name, program in zip(names, programs, strict=True):
        title, settings = chosen[program]
        own = (name.application or "").removesuffix(".exe") if program else UNKNOWN_GAME
        games.setdefault(program, title if title and titles[key(title)] == 1 else own)
        found.append(GameAndSetting(games[program], settings[tuple(name.parts)]))
    return found


def _readings(paths: list[Parts], games_with: Counter[str]) -> Iterator[tuple[str, dict[Parts, Parts]]]:
    """Each name that one game's paths allow it, with the setting that then remains of each path."""
    everywhere = [part for part in paths[0] if all(key(part) in map(key, path) for path in paths)]
    own = [part for part in everywhere if games_with[key(part)] == 1]
    own = [part for part in own if not names_a_setting(part)] or own[: len(paths) > 1 or len(paths[0]) > 1]
    if own:
        folders = set(map(key, own))
        yield own[0], {path: tuple(part for part in path if key(part) not in folders) for path in paths}
        if len(paths) > 1 or len(paths[0]) > 1:
            return
    else:
        yield "", {path: path for path in paths}
    for words in dict.fromkeys(part[slice(*each)] for part in paths[0] for each in stretches(part)):
        if all(_less(path, words) != path for path in paths):
            yield words, {path: _less(path, words) for path in paths}


def _by_names(
    paths: Sequence[Parts], programs: Sequence[str], machines: Sequence[object]
) -> list[GameAndSetting] | None:
    """The folder, or the end of a name, that crosses with the rest and doesn't read like a setting."""
    best, best_fit = None, (0.5, 0.0, 0)
    for at in *range(max(map(len, paths))), -1:
        for end in ENDS:
            titles = {path: end(path[at]) if len(path) > max(at, 0) else "" for path in set(paths)}
            # In "driver x" and "driver y", the word that differs says which driver.
            beside = {without(path[at], title) for path, title in titles.items() if title}
            if len(beside) == 1 and SETTING_WORD.fullmatch(beside.pop()):
                continue
            read = {path: GameAndSetting(title, _less(path, title)) for path, title in titles.items()}
            found = [read[path] for path in paths]
            if (fit := _crossing(found, programs, machines)) > best_fit:
                best, best_fit = found, fit
    if best is None:
        return None
    # A stray log is no game of its own, whatever its name.
    return [
        GameAndSetting(game, rest) if rest else GameAndSetting(UNKNOWN_GAME, (game,)) for game, rest in best
    ]


def _crossing(
    found: Sequence[GameAndSetting], programs: Sequence[str], machines: Sequence[object]
) -> tuple[float, float, int]:
    """The share of cells whose setting another game has too; then how like settings those read."""
    cells = {(key(game), _key(setting)): (game, " ".join(setting)) for game, setting in found}
    counts = Counter(setting for game, setting in cells if game and setting)
    shared = [texts for (game, setting), texts in cells.items() if game and counts[setting] > 1]
    games, settings = {game for game, _ in shared}, {setting for _, setting in shared}
    named = {(key(game), program) for (game, _), program in zip(found, programs, strict=True) if program}
    machines_of = {(key(game), each) for (game, _), each in zip(found, machines, strict=True) if each}
    if (
        sum(count > 1 for count in counts.values()) < 2
        or 2 * sum(map(names_a_setting, games)) > len(games)
        or not len(named) == len(dict(named)) == len({program for _, program in named})
        or 1 < len(machines_of) == len(dict(machines_of)) == len({each for _, each in machines_of})
    ):
        return 0, 0, 0
    likeness = sum(map(names_a_setting, settings)) / len(settings) - sum(map(names_a_setting, games)) / len(
        games
    )
    return len(shared) / len(cells), likeness, -len(games)


def _beside(separator: str, side: int, last: bool, name: str) -> str:
    parted = name.rpartition(separator) if last else name.partition(separator)
    return (parted[side] if parted[1] else name).strip(SEPARATORS)


def _beside_settings(side: int, name: str) -> str:
    words = [word for word in WORD.finditer(name) if SETTING_WORD.fullmatch(word[0])]
    return (
        (name[words[-1].end() :] if side else name[: words[0].start()]).strip(SEPARATORS) if words else name
    )


# Where a game may stand in a name: as all of it, or at one end.
ENDS: tuple[Callable[[str], str], ...] = (
    str,
    *(partial(_beside, mark, side, last) for side in (0, 2) for mark in "_- " for last in (False, True)),
    *(partial(_beside_settings, side) for side in (0, 2)),
)
