"""Which of the library's results are this PC's history."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from framepath.analysis.history.summary import describe_history
from framepath.app.entry import Entry
from framepath.app.links import link
from framepath.reports.page import Page
from framepath.reports.subject import Subject

TITLE = "This PC over time"


def own_runs(entries: Sequence[Entry], cpu: str | None = None) -> list[Entry]:
    """In the order given. A result names no PC, so this one is known by its processor."""
    runs = [entry for entry in entries if entry.kind == "run" and not entry.owner]
    # The app's own runs are the surest sign of which processor that is.
    likeliest = sorted(runs, key=lambda entry: not entry.by_app)
    cpu = cpu or next((entry.facts.get("system.cpu") for entry in likeliest), None)
    return [entry for entry in runs if entry.facts.get("system.cpu") == cpu and entry.complete]


def history_page(entries: Sequence[Entry], cpu: str | None) -> Page | None:
    """Each run is a point, since a name here is a setting's, and comes back months later."""
    runs = [
        replace(
            run,
            name=f"{e.name} ({e.date})",
            group=e.key,
            time_s=e.created_s,
            link=link("report", entry=e.key),
        )
        for e in own_runs(entries, cpu)
        if (run := e.observation)
    ]
    if len(runs) < 2:
        return None
    return dataclasses.replace(Subject(describe_history(TITLE, runs)).page, title=TITLE)
