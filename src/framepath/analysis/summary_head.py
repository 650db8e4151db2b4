"""What the summary of every kind of result begins with."""

from typing import Any

from msgspec import Struct

from framepath.analysis.public import Json, as_json
from framepath.results.file import FORMAT
from framepath.results.machine import System
from framepath.results.records import Result


class Summary(Struct, kw_only=True):
    """Its fields are the keys of `show --json`. Keys may be added; none may be renamed or removed."""

    format: int = FORMAT
    kind: str
    complete: bool
    stop_reason: str | None
    label: str
    created_utc: str | None
    framepath_version: str
    system: System

    def as_json(self) -> Json:
        return as_json(self)


def head_of(result: Result) -> dict[str, Any]:
    """The fields that a summary takes from its result as they are."""
    return {name: getattr(result, name) for name in Summary.__struct_fields__ if name != "format"}
