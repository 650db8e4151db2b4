"""What the library's list says of one result or experiment. It is kept, so that each is analysed once."""

from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Literal

from msgspec import Struct

from framepath.actions import ChooseStream, Trim
from framepath.analysis.capture.series import presents_of
from framepath.analysis.experiment.summary import ExperimentSummary
from framepath.analysis.history.observation import Observation, observe
from framepath.analysis.repeats.facts import FREE_TO_VARY, Facts, fact_text
from framepath.analysis.run.summary import RunSummary
from framepath.app.actions import error_text
from framepath.errors import FramepathError
from framepath.findings import Severity
from framepath.reports.page import Tile, Tiles
from framepath.reports.pages.names import hardware
from framepath.reports.subject import subject_of
from framepath.results.file import SUFFIX
from framepath.results.reader import load
from framepath.results.records import Result
from framepath.results.trimming import kept_streams, trimmed, with_stream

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
    """An experiment's headline, or why it can't be read."""
    file_name: str = ""
    owner: str = ""
    """Whose PC it is from. Empty unless it was dropped on the page."""
    game: str = ""
    application: str = ""
    cpu: str | None = None
    machine: str = ""
    fingerprints: list[str] = []
    may_trim: bool = False
    """Its report offers a trim, or another program."""
    tiles: list[Tile] = []
    severity: Severity | None = None
    trust: str = ""
    complete: bool = True
    by_app: bool = False
    observation: Observation | None = None
    facts: dict[str, str] = {}
    has_load: bool = False

    @property
    def date(self) -> str:
        return date_text(self.created_s)


def date_text(at_s: float) -> str:
    when = datetime.fromtimestamp(at_s)
    return f"{when.day} {when:%b %Y, %H:%M}"


def fingerprints(result: Result) -> list[str]:
    """Two results that share one are copies, however they were since named or trimmed."""
    if result.capture:
        wholes = [trimmed(result), *(with_stream(result, stream) for stream in kept_streams(result))]
        marks = [[presents_of(whole)[name] for name in ("time_ns", "frame_time_ns")] for whole in wholes]
    else:
        tables = (table for block in result.blocks for table in block.tables.values())
        marks = [[column for table in tables for column in table.values()]]
    return [sha256(b"".join(column.tobytes() for column in own)).hexdigest() for own in marks if own]


def read_entry(path: Path, key: str, stamp: list[int], fallback_name: str, modified_s: float) -> Entry:
    """Never fails: what can't be read is an entry too."""
    entry = Entry(key=key, stamp=stamp, kind="damaged", name=path.name, created_s=modified_s)
    try:
        subject = subject_of([path])
        page = subject.page
        # An experiment is known by its first result.
        for first in subject.results or map(load, sorted(path.rglob(f"*{SUFFIX}"))[:1]):
            entry.cpu, entry.fingerprints = first.system.cpu, fingerprints(first)
            entry.machine = hardware(first.system.cpu, first.system.gpu)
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
        entry.kind, entry.application = "game", (result.capture and result.capture.application) or ""
        entry.by_app = result.started_by == "app"
        created = created or (result.capture.recorded if result.capture else None)
        entry.may_trim = any(isinstance(warning.action, Trim | ChooseStream) for warning in page.warnings)
        if isinstance(subject.summary, RunSummary):
            _add_run(entry, result)
    entry.name = label.strip() or fallback_name.removesuffix(SUFFIX)
    entry.created_s = _seconds(created) or modified_s
    return entry


def _add_run(entry: Entry, result: Result) -> None:
    entry.kind = "run"
    entry.has_load = result.calibration.status == "ok"
    entry.observation = observe(result)
    entry.facts = {
        name: fact_text(*values)
        for name, values in Facts([result]).values.items()
        if name not in FREE_TO_VARY | LENGTH_SETTINGS
    }


def _seconds(time: str | None) -> float | None:
    """None for a stranger's date that no calendar here can show."""
    try:
        created = datetime.fromisoformat(time or "")
        return created.astimezone().timestamp()
    except (ValueError, OverflowError, OSError):
        return None
