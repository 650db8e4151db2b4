"""More runs for a comparison that is not settled: each side is measured as it was before."""

from typing import Annotated

from msgspec import Meta, Struct
from starlette.responses import Response

from framepath.app.context import App
from framepath.app.entry import Entry
from framepath.app.measuring import more_runs_task
from framepath.app.pages.common import Fields, checked_page, go, read_form, texts
from framepath.errors import UsageError
from framepath.session.result_folder import MAX_RUNS

MORE_RUNS = 3


class Wanted(Struct):
    total: Annotated[int, Meta(ge=1, le=MAX_RUNS)] | None = None
    side: str = ""


def _sides(app: App, fields: Fields) -> tuple[dict[str, list[Entry]], int]:
    """The results by name, and how many each name should have."""
    sides: dict[str, list[Entry]] = {}
    for entry in map(app.library.entry, app.library.find(texts(fields, "entry"))):
        sides.setdefault(entry.name, []).append(entry)
    return sides, read_form(fields, Wanted).total or max(map(len, sides.values())) + MORE_RUNS


def _lacking(entries: list[Entry], total: int) -> int:
    return max(0, total - sum(entry.complete for entry in entries))


def listing(app: App, fields: Fields) -> Response:
    sides, total = _sides(app, fields)
    lacking = {name: _lacking(entries, total) for name, entries in sides.items()}
    return checked_page(app, "more", sides=sides, lacking=lacking, total=total, keys=texts(fields, "entry"))


def measure(app: App, fields: Fields) -> Response:
    (sides, total), name = _sides(app, fields), read_form(fields, Wanted).side
    if name not in sides or sides[name][0].kind != "run" or not (count := _lacking(sides[name], total)):
        raise UsageError("That side needs no more runs of this PC.")
    app.start(more_runs_task(app.library, sides[name][0], count, texts(fields, "entry"), total))
    return go("progress")
