"""Progress and cancelling. The terminal, the app and a notebook all follow a session through these."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

from framepath.actions import Action
from framepath.errors import CancelledError


class Status(NamedTuple):
    """What happens next, and the share of the session that is done. None is sent while a block runs."""

    text: str
    done: float
    may_be_silent_s: float = 0
    needs_terminal: bool = False
    """A password may be asked for next, so nothing must be drawn over the question."""


class Notice(NamedTuple):
    text: str
    action: Action | None = None
    code: str = ""
    """For a notice that other code must recognise."""


PROGRESS = "progress"
"""The code of a notice that says how the work is going or where it is kept, which the app shows itself."""

Event: TypeAlias = Status | Notice
Tell: TypeAlias = Callable[[Event], None]

_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


def tell_nobody(_event: Event) -> None:
    pass


def as_part(tell: Tell, name: str, index: int, count: int) -> Tell:
    """For one run of several: its steps are named, and its progress is a share of the whole."""

    def tell_part(event: Event) -> None:
        if isinstance(event, Status):
            event = event._replace(text=f"{name}: {event.text}", done=(index + event.done) / count)
        tell(event)

    return tell_part


@contextmanager
def cancelled_by(request: threading.Event) -> Iterator[None]:
    """A session started in here ends with CancelledError once any thread sets `request`."""
    token = _cancel.set(request)
    try:
        yield
    finally:
        _cancel.reset(token)


def raise_if_cancelled() -> None:
    """Every loop in which a session waits calls this."""
    if (request := _cancel.get()) and request.is_set():
        raise CancelledError("It was cancelled.")
