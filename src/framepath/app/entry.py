"""What the library's list says of one result or experiment. It is kept, so that each is analysed once."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

from framepath.analysis.experiment.summary import ExperimentSummary
from framepath.analysis.history.observation import Observation, observe
from framepath.analysis.repeats.facts import FREE_TO_VARY, Facts, fact_text
from framepath.analysis.run.summary import RunSummary
from framepath.app.actions import error_text
from framepath.errors import FramepathError
from framepath.findings import Severity
from framepath.reports.page import Tile, Tiles
from framepath.reports.subject import subject_of
from framepath.results.file import SUFFIX
from framepath.results.records import Result

LEADING_TILES = 2
# They say how long a run is, and not what it runs on.
LENGTH_SETTINGS = {f"settings.{name}" for name in ("preset", "modes", "blocks", "signals")}


class Entry(Struct, kw_only=True):
    key: str
    """Its path within the library, as a request spells it."""
    stamp: list[int]
    """Its files' sizes and times."""
    kind: Literal["run", "game", "experiment", "damaged"]
    name: str
    created_s: float
    text: str = ""
    """An experiment's headline, a game's name, or why it can't be read."""
    tiles: list[Tile] = []
    severity: Severity | None = None
    trust: str = ""
    complete: bool = True
    by_app: bool = False
    observation: Observation | None = None
    facts: dict[str, str] = {}
    has_load: bool = False

    @property
    def when(self) -> datetime:
        return datetime.fromtimestamp(self.created_s)

    @property
    def date(self) -> str:
        return f"{self.when.day} {self.when:%b %Y, %H:%M}"


def read_entry(path: Path, key: str, stamp: list[int], fallback_name: str, modified_s: float) -> Entry:
    """Never fails: what can't be read is an entry too."""
    entry = Entry(key=key, stamp=stamp, kind="damaged", name=path.name, created_s=modified_s)
    try:
        subject = subject_of([path])
        page = subject.page
    except (FramepathError, OSError) as error:
        entry.text = error_text(error).replace(str(path), path.name)
        return entry
    tiles = [tile for section in page.answer if isinstance(section, Tiles) for tile in section.tiles]
    entry.tiles, entry.severity = tiles[:LEADING_TILES], page.severity
    entry.trust = " ".join([page.trust, *(warning.title for warning in page.warnings[:1])])
    if isinstance(subject.summary, ExperimentSummary):
        record = subject.summary.record
        label, created, entry.complete = record.label, record.created_utc, record.complete
        entry.kind, entry.text, entry.tiles = "experiment", page.headline, []
    else:
        result = subject.results[0]
        label, created, entry.complete = result.label, result.created_utc, result.complete
        entry.kind, entry.text = "game", (result.capture and result.capture.application) or ""
        if isinstance(subject.summary, RunSummary):
            _add_run(entry, result)
    entry.name = label.strip() or fallback_name.removesuffix(SUFFIX)
    entry.created_s = _seconds(created) or modified_s
    return entry


def _add_run(entry: Entry, result: Result) -> None:
    entry.kind, entry.by_app = "run", result.started_by == "app"
    entry.has_load = result.calibration.status == "ok"
    entry.observation = observe(result)
    entry.facts = {
        name: fact_text(*values)
        for name, values in Facts([result]).values.items()
        if name not in FREE_TO_VARY | LENGTH_SETTINGS
    }


def _seconds(created_utc: str | None) -> float | None:
    """None for a stranger's date that no calendar here can show."""
    try:
        created = datetime.fromisoformat(created_utc or "")
        return created.replace(tzinfo=created.tzinfo or UTC).astimezone().timestamp()
    except (ValueError, OverflowError, OSError):
        return None
