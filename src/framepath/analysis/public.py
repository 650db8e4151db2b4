"""The public edge: typed figures as the dicts that `summarize`, `compare` and --json give."""

from typing import Any, TypeAlias

import msgspec
import numpy as np

from framepath.actions import with_hint
from framepath.findings import Reason

Json: TypeAlias = dict[str, Any]


def _builtin(value: Reason | np.generic) -> object:
    return str(with_hint(value, value.action)) if isinstance(value, Reason) else value.item()


def as_json(record: object) -> Json:
    """A struct, or a dict of structs, as JSON would give it back."""
    fields: Json = msgspec.json.decode(msgspec.json.encode(record, enc_hook=_builtin))
    return fields
