"""What ticked results add up to: repeats, a comparison or a study, or the reason why they make none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from framepath.analysis.comparison.differences import WORKLOAD_FIELDS
from framepath.analysis.comparison.of_runs import compare_runs
from framepath.analysis.comparison.result import Comparison
from framepath.analysis.names import listed
from framepath.analysis.repeats.facts import Facts, fact_text, mixed_facts, usable_repeats
from framepath.analysis.repeats.rates import frame_rate, rate_groups, unlike_rates
from framepath.analysis.study.summary import Study, describe_cells
from framepath.analysis.study.words import key as spelling
from framepath.analysis.study.words import natural
from framepath.app.entry import Entry
from framepath.app.library import Library
from framepath.app.links import link
from framepath.app.places import NO_OWNER, THIS_PC
from framepath.errors import UsageError
from framepath.reports.pages.names import counted, fact_name
from framepath.reports.subject import Subject, subject_of
from framepath.results.reader import load
from framepath.results.records import Result

MAX_FACT_CHARACTERS = 40
SWITCH = {"true": "on", "false": "off"}


class Selection(NamedTuple):
    """All that a report's address says."""

    keys: list[str]
    reference: str = ""
    title: str = ""
    apart: bool = False
    """Results of one name are compared with each other, and not pooled."""

    @property
    def query(self) -> dict[str, object]:
        chosen = {"reference": self.reference, "title": self.title, "apart": "true" * self.apart}
        return {"entry": self.keys, **{name: value for name, value in chosen.items() if value}}

    def link(self, page: str = "report") -> str:
        return link(page, **self.query)


class Ticked(NamedTuple):
    entry: Entry
    result: Result


def problem_with(entries: Sequence[Entry]) -> str | None:
    """Why they can't be compared. It reads no file, so the page asks at every tick."""
    by_kind = {entry.kind: entry for entry in entries}
    if len(entries) < 2:
        return None
    if damaged := by_kind.get("damaged"):
        return f"{damaged.name} can't be read. Untick it."
    if test := by_kind.get("experiment"):
        return f"{test.name} is a test, which is a comparison already. Open it by itself, or untick it."
    if len(by_kind) > 1:
        run, log = by_kind["run"].name, by_kind["game"].name
        return f"{run} measured the PC itself, and {log} is a game's log. Tick only one kind."
    for other in entries[1:]:
        if _work(other) != _work(entries[0]):
            return f"{entries[0].name} and {other.name} drew different test pictures. Tick runs of one kind."
    games = _by_game(entries)
    if len(games) > 1 and all(len(set(map(_setting, own))) == 1 for own in games.values()):
        return (
            f"{listed(list(games))} are different games, and a game is only compared with itself. "
            "Tick two settings of a game. If they are one game, say so under Rename."
        )
    return None


def _work(entry: Entry) -> tuple[object, ...]:
    return entry.facts.get("workload.backend") == "none", *(
        entry.facts.get(f"workload.{name}", "none") for name in WORKLOAD_FIELDS
    )


def _setting(entry: Entry) -> tuple[str, str, str]:
    return entry.name, entry.owner, entry.machine


def _by_game(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    names: dict[str, str] = {}
    games: dict[str, list[Entry]] = {}
    for entry in entries:
        games.setdefault(names.setdefault(spelling(entry.game), entry.game), []).append(entry)
    return games


def in_words(entries: Sequence[Entry]) -> str:
    """What Compare will do with them."""
    ticked, names = f"{counted(len(entries), 'result')} ticked", len({entry.name for entry in entries})
    if len(games := _by_game(entries)) > 1:
        return f"{ticked}, of {len(games)} games. Each game is compared with itself, and then averaged."
    if names > 1:
        return f"{ticked}, under {names} names. Those of one name count as repeats."
    return f"{ticked}, all of one name." if len(entries) > 1 else f"{ticked}. Tick another to compare them."


@dataclass
class Sides:
    paths: list[Path]
    entries: list[Entry]
    games: dict[str, dict[str, list[Ticked]]] = field(default_factory=dict)
    """By game and side. It is empty for a test."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for sides in self.games.values() for name in sides))

    def subject(self, reference: str) -> Subject:
        if not self.games:
            return subject_of(self.paths)
        # A side may have lost its name since the address was made.
        chosen = reference if reference in self.names else None
        cells = {
            game: {name: [replace(one.result, label=name) for one in own] for name, own in sides.items()}
            for game, sides in self.games.items()
        }
        if len(cells) > 1:
            return Subject(describe_cells(cells, reference=chosen))
        sources = [own if len(own) > 1 else own[0] for own in next(iter(cells.values())).values()]
        if len(sources) == 1:
            return subject_of(sources)
        return Subject(compare_runs(sources, reference=chosen, in_order=False), sources=sources)

    def odd_runs(self, subject: Subject) -> Iterator[tuple[str, Entry]]:
        """Each as the report names it, and its entry."""
        summary = subject.summary
        comparisons = {game: summary for game in self.games if isinstance(summary, Comparison)}
        if isinstance(summary, Study):
            comparisons = {game.name: game.comparison for game in summary.games if game.comparison}
        for game, comparison in comparisons.items():
            for odd in comparison.odd_runs:
                own = self.games[game].get(odd.side, [])
                if own:
                    result = usable_repeats([one.result for one in own]).results[odd.place]
                    where = f" in {game}" if len(self.games) > 1 else ""
                    yield f"{odd.name} of {odd.side}{where}", next(o.entry for o in own if o.result is result)


def sides_of(library: Library, selection: Selection) -> Sides:
    """Results of one game and name are a side, unless their PCs, settings or frame rates tell them apart."""
    paths = library.find(selection.keys)
    sides = Sides(paths, [library.entry(path) for path in paths])
    if problem := problem_with(sides.entries):
        raise UsageError(problem)
    if len(paths) == 1 and paths[0].is_dir():
        return sides
    results = {entry.key: load(path) for entry, path in zip(sides.entries, paths, strict=True)}
    in_order = sorted(sides.entries, key=lambda entry: (entry.created_s, natural(entry.key)))
    for game, entries in _by_game(in_order).items():
        named: dict[str, list[Ticked]] = {}
        for entry in entries:
            named.setdefault(_side_name(entry, in_order), []).append(Ticked(entry, results[entry.key]))
        own = sides.games[game] = {}
        for name, ticked in named.items():
            for part_name, part in _parts(name, ticked, apart=selection.apart):
                free = (f"{part_name} {number}" for number in range(2, len(paths) + 2))
                own[next(each for each in (part_name, *free) if each not in own)] = part
    return sides


def _side_name(entry: Entry, entries: Sequence[Entry]) -> str:
    """Two people's PCs may be alike in every fact. A log of an unnamed PC may be anyone's."""
    owners = {each.owner or THIS_PC for each in entries if each.name == entry.name}
    several = len(owners if entry.kind == "run" else owners - {NO_OWNER}) > 1
    return f"{entry.name} ({entry.owner or THIS_PC})" if several else entry.name


def _parts(name: str, ticked: list[Ticked], *, apart: bool) -> Iterator[tuple[str, list[Ticked]]]:
    parts: list[list[Ticked]] = []
    for one in ticked:
        alike = (part for part in parts if not mixed_facts([each.result for each in (*part, one)]))
        if not apart and (part := next(alike, None)):
            part.append(one)
        else:
            parts.append([one])
    mixed = sorted(mixed_facts([one.result for one in ticked]), key=lambda fact: "system." not in fact)
    for number, part in enumerate(parts, 1):
        telling = _fact_in_words(mixed[0], part[0].result) if mixed else ""
        own = f"{name} ({telling or number})" if len(parts) > 1 else name
        yield from _by_rate(own, part)


def _fact_in_words(fact: str, result: Result) -> str:
    value = fact_text(*Facts([result]).of(fact))
    return f"{fact_name(fact)} {SWITCH.get(value, value or 'unknown')[:MAX_FACT_CHARACTERS]}"


def _by_rate(name: str, part: list[Ticked]) -> Iterator[tuple[str, list[Ticked]]]:
    rates = [fps for one in part if (fps := frame_rate(one.result))]
    if len(rates) < len(part) or not unlike_rates(rates):
        yield name, part
        return
    for group in rate_groups(rates):
        yield f"{name} ({fmean(rates[at] for at in group):.0f} FPS)", [part[at] for at in sorted(group)]
