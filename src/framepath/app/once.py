"""Makes a form harmless to send twice: the second time, it only leads where the first did.

Each form that changes something holds `{{ once() }}`, a token that is new whenever its page is drawn.
"""

from collections.abc import Hashable
from typing import NamedTuple

from markupsafe import Markup
from starlette.datastructures import ImmutableMultiDict, UploadFile

from framepath.app.links import new_token
from framepath.app.runner import Note

FIELD = "once"
MAX_REMEMBERED = 200


class Outcome(NamedTuple):
    location: str
    notes: list[Note]
    """Shown again, since the browser may have dropped the page that first showed them."""


def once() -> Markup:
    return Markup('<input type="hidden" name="{}" value="{}">').format(FIELD, new_token())


def sending_of(page: str, fields: ImmutableMultiDict[str, str | UploadFile]) -> Hashable | None:
    """Another button of one form, or other values in it, make another sending."""
    values = (
        (name, value if isinstance(value, str) else (value.filename, value.size))
        for name, value in fields.multi_items()
    )
    return (page, *values) if FIELD in fields else None


class Outcomes(dict[Hashable, Outcome]):
    def remember(self, sending: Hashable, outcome: Outcome) -> None:
        self[sending] = outcome
        if len(self) > MAX_REMEMBERED:
            del self[next(iter(self))]
