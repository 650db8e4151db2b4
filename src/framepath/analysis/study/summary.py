"""What a study finds: a comparison for each game, and the mean across games. Games are never compared."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.contrasts import summarize_side
from framepath.analysis.comparison.focus import focus_on
from framepath.analysis.comparison.of_runs import SideRuns, compare_sides
from framepath.analysis.comparison.reference import USUAL_REFERENCES
from framepath.analysis.comparison.result import EXIT_CODES, Comparison, SideSummary
from framepath.analysis.comparison.threshold import DEFAULT_PERCENT, Threshold, parse_threshold
from framepath.analysis.figures import Figure
from framepath.analysis.repeats.sides import find_reference, load_sides
from framepath.analysis.study.overall import Ratio, geometric_mean
from framepath.analysis.study.words import key, natural
from framepath.analysis.welch import FALSE_ALARM, MIN_RUNS, holm
from framepath.events import raise_if_cancelled
from framepath.findings import Finding
from framepath.findings import study as found
from framepath.findings.comparison import reference_assumed
from framepath.results.order import recorded_order
from framepath.results.reader import load, result_paths
from framepath.results.records import Result
from framepath.results.study import StudyFolders

Cells: TypeAlias = Mapping[str, Mapping[str, Path | list[Result]]]
"""The passes, or their folder, by game and setting."""


@dataclass
class StudyGame:
    name: str
    sides: dict[str, SideSummary]
    """By setting, for those that it has."""
    comparison: Comparison | None
    """None with one setting. A game that lacks the study's reference is judged against its first setting."""
    figures: list[Figure]
    """Those that are judged or watched, the leading one first."""


@dataclass
class Study:
    reference: str
    settings: list[str]
    """The reference first, and the others by their leading figure's mean across games."""
    games: list[StudyGame]
    shared: list[StudyGame]
    """Those that `overall` is taken over."""
    overall: dict[str, dict[str, Ratio]]
    """By setting, and by the figure's key."""
    warnings: list[Finding]
    figures_named: int = 0
    """How many of each game's figures the user chose."""

    @property
    def missing(self) -> dict[str, list[str]]:
        """By game, the settings that it lacks."""
        lacking = {
            game.name: [name for name in self.settings if name not in game.sides] for game in self.games
        }
        return {game: settings for game, settings in lacking.items() if settings}

    @property
    def exit_code(self) -> int:
        """Of the worst gate. What is missing can't pass."""
        codes = {
            game.comparison.exit_code
            if game.comparison and self.reference in game.sides
            else EXIT_CODES["undecided"]
            for game in self.games
        } | ({EXIT_CODES["undecided"]} if self.missing else set())
        return next(code for code in EXIT_CODES.values() if code in codes)


def describe_study(
    folders: StudyFolders, *, reference: str | None = None, metrics: Sequence[str] = (), threshold: str = "2%"
) -> Study:
    """One game's frames are held at a time."""
    study = describe_cells(folders.cells, reference=reference, metrics=metrics, threshold=threshold)
    if folders.loose:
        study.warnings.append(found.results_outside_grid(folders.loose))
    return study


def describe_cells(
    given: Cells, *, reference: str | None = None, metrics: Sequence[str] = (), threshold: str = "2%"
) -> Study:
    limit, cells = parse_threshold(threshold), _respelled(given)
    metrics = [metrics] if isinstance(metrics, str) else metrics
    counts = Counter(setting for own in cells.values() for setting in own)
    chosen = _earliest(cells) if reference is None else reference
    first = _reference(counts, chosen)
    settings = [first, *sorted(set(counts) - {first}, key=natural)]
    games = [
        _game(name, {each: cells[name][each] for each in settings if each in cells[name]}, metrics, limit)
        for name in sorted(cells, key=natural)
    ]
    averaged, shared = _shared(settings, games)
    overall = {setting: _overall(first, setting, shared) for setting in averaged[1:]}
    _judge(first, overall, shared, limit)
    warnings = list(_of_the_games(games))
    if shared and (lacking := [game.name for game in games if game not in shared]):
        warnings.append(found.cells_missing(lacking))
    if left_out := [setting for setting in settings[1:] if setting not in overall]:
        warnings.append(found.settings_left_out(left_out))
    if chosen is None and len(settings) > 1:
        warnings.append(reference_assumed(first))
    leading = shared[0].figures[0].key if shared else ""
    sizes = {name: own[leading].ratio for name, own in overall.items() if leading in own}
    settings[1:] = sorted(settings[1:], key=lambda name: sizes.get(name, math.inf))
    overall = {name: overall[name] for name in settings if name in overall}
    return Study(first, settings, games, shared, overall, warnings, len(metrics))


def _respelled(cells: Cells) -> Cells:
    """One game's High is another's high, unless some game has both."""
    spellings: dict[str, str] = {}
    respelled = {
        game: {spellings.setdefault(key(name), name): folder for name, folder in own.items()}
        for game, own in cells.items()
    }
    lost = any(len(respelled[game]) < len(own) for game, own in cells.items())
    return {game: dict(own) for game, own in cells.items()} if lost else respelled


def _earliest(cells: Cells) -> str | None:
    """The setting that was recorded first in every game that has several, if the times show one."""
    firsts = set()
    for own in cells.values():
        if len(own) > 1:
            order = recorded_order(
                [load(result_paths(runs)[0]) if isinstance(runs, Path) else runs[0] for runs in own.values()]
            )
            if order is None:
                return None
            firsts.add(list(own)[order[0]])
    return firsts.pop() if len(firsts) == 1 else None


def _reference(counts: Counter[str], asked: str | None) -> str:
    names = sorted(counts, key=natural)
    if asked is None:
        return min(
            names,
            key=lambda name: (2 * counts[name] <= max(counts.values()), key(name) not in USUAL_REFERENCES),
        )
    return names[find_reference(asked, [[name] for name in names])]


def _game(
    name: str, folders: Mapping[str, Path | list[Result]], metrics: Sequence[str], limit: Threshold
) -> StudyGame:
    raise_if_cancelled()
    sides = load_sides(list(folders.values()))
    for side, setting in zip(sides, folders, strict=True):
        side.name = setting
    comparison = compare_sides(sides, metrics, limit) if len(sides) > 1 else None
    focus = comparison.focus if comparison else focus_on([[run.samples for run in sides[0].runs]], metrics)
    summaries = comparison.sides if comparison else [summarize_side(SideRuns(sides[0]), focus.main)]
    return StudyGame(
        name, {side.name: side for side in summaries}, comparison, [*focus.primary, *focus.watched]
    )


def _shared(settings: Sequence[str], games: Sequence[StudyGame]) -> tuple[list[str], list[StudyGame]]:
    """The settings to average, and the games that have them all. A stray log must not empty that list."""
    runs = {name: [game.sides[name].runs for game in games if name in game.sides] for name in settings}
    others = [name for name in settings[1:] if len(games) == 1 or runs[name] != [1]]
    while others:
        if shared := [game for game in games if game.sides.keys() >= {settings[0], *others}]:
            return [settings[0], *others], shared
        others.remove(min(others, key=lambda name: len(runs[name])))
    return [], []


def _overall(reference: str, setting: str, games: Sequence[StudyGame]) -> dict[str, Ratio]:
    """For each figure that both settings have in every game, and that may be compared there."""
    ratios = {}
    for figure in games[0].comparison.focus.main if games[0].comparison else ():
        passes = [
            (_values(game.sides[reference], figure), _values(game.sides[setting], figure)) for game in games
        ]
        changes = (change for game in games if (change := change_in(game, setting, figure)))
        if all(all(pair) for pair in passes) and not any(change.withheld for change in changes):
            ratios[figure.key] = geometric_mean(figure, passes)
    return ratios


def _values(side: SideSummary, figure: Figure) -> list[float]:
    values = side.figures[figure.key].runs if figure.key in side.figures else []
    known = [value for value in values if value is not None]
    return known if sum(known) > 0 else []


def change_in(game: StudyGame, setting: str, figure: Figure) -> Change | None:
    contrasts = game.comparison.contrasts if game.comparison else []
    return next((each.changes.get(figure.key) for each in contrasts if each.side.name == setting), None)


def _judge(
    reference: str, overall: Mapping[str, Mapping[str, Ratio]], games: Sequence[StudyGame], limit: Threshold
) -> None:
    """As a comparison does. Too few passes, or a doubt that stops one game's verdict, stop this one too."""
    tested = {
        (setting, name): (ratio, ratio.logarithm)
        for setting, ratios in overall.items()
        for name, ratio in ratios.items()
        if ratio.logarithm
        and ratio.figure in games[0].figures
        and not any(game.sides[each].runs < MIN_RUNS for game in games for each in (reference, setting))
        and not any(change.reason for game in games if (change := change_in(game, setting, ratio.figure)))
    }
    adjusted = holm({place: each.p_value for place, (_, each) in tested.items()}, dict.fromkeys(tested, 1))
    least = math.log1p((limit.percent or DEFAULT_PERCENT) / 100)
    for place, (ratio, logarithm) in tested.items():
        if adjusted[place] < FALSE_ALARM and abs(logarithm.delta) > least:
            ratio.verdict = "faster" if (logarithm.delta > 0) == ratio.figure.higher_is_better else "slower"
        elif abs(logarithm.delta) + logarithm.half_width <= least:
            ratio.verdict = "equivalent"


def _of_the_games(games: Sequence[StudyGame]) -> Iterator[Finding]:
    """Each code once, in its worst case."""
    by_code: dict[str, dict[str, Finding]] = {}
    for game in games:
        for warning in (
            game.comparison.warnings if game.comparison else next(iter(game.sides.values())).warnings
        ):
            by_code.setdefault(warning.code, {}).setdefault(game.name, warning)
    for alike in by_code.values():
        worst = min(alike, key=lambda name: (alike[name].severity, -(alike[name].value or 0)))
        yield replace(alike[worst], about=found.in_games(worst, alike[worst].about, len(alike) - 1))
