"""The library's list: whose PC each result is from, and searching, sorting and grouping."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from framepath.analysis.study.words import natural
from framepath.app.entry import Entry
from framepath.app.history import own_runs
from framepath.app.places import ANOTHER_PC, NO_OWNER, THIS_PC

KINDS = {"run": "PC run", "game": "Game log", "experiment": "Test", "damaged": "File"}
NOT_A_GAME = "Not a game"


class View(Struct):
    search: str = ""
    sort: Literal["newest", "oldest", "name", "game", "machine"] = "newest"
    group: Literal["none", "game", "machine"] = "none"


class Row(NamedTuple):
    entry: Entry
    whose: str

    @property
    def kind(self) -> str:
        return KINDS[self.entry.kind]

    @property
    def machine(self) -> str:
        return ": ".join(filter(None, [self.whose, self.entry.machine]))

    @property
    def game(self) -> str:
        return self.entry.game or NOT_A_GAME

    def matches(self, search: str) -> bool:
        entry = self.entry
        said = " ".join([entry.name, entry.game, entry.application, self.kind, self.machine, entry.date])
        return all(word in said.casefold() for word in search.casefold().split())


ORDERS: dict[str, Callable[[Row], Any]] = {
    "newest": lambda row: -row.entry.created_s,
    "oldest": lambda row: row.entry.created_s,
    "name": lambda row: natural(row.entry.name),
    "game": lambda row: (not row.entry.game, natural(row.game), natural(row.entry.name)),
    "machine": lambda row: (row.whose != THIS_PC, natural(row.machine)),
}


def groups_of(entries: Sequence[Entry], view: View, cpu: str | None) -> dict[str, list[Row]]:
    """By heading, which is empty where they are not grouped."""
    cpu = cpu or next((entry.cpu for entry in own_runs(entries)), None)
    rows = sorted((Row(entry, _whose(entry, cpu)) for entry in entries), key=ORDERS[view.sort])
    rows = [row for row in rows if row.matches(view.search)]
    if view.group == "none":
        return {"": rows} if rows else {}
    groups: dict[str, list[Row]] = {getattr(r, view.group): [] for r in sorted(rows, key=ORDERS[view.group])}
    for row in rows:
        groups[getattr(row, view.group)].append(row)
    return groups


def _whose(entry: Entry, cpu: str | None) -> str:
    """A result names no PC, so one that wasn't dropped on the page is told by its processor."""
    if entry.owner or entry.kind == "damaged":
        return entry.owner or NO_OWNER
    if entry.kind == "game":
        # Capture tools spell a processor's name in their own ways, so another name proves nothing.
        return THIS_PC if (cpu and entry.cpu == cpu) else NO_OWNER
    return ANOTHER_PC if cpu and entry.cpu and entry.cpu != cpu else THIS_PC
