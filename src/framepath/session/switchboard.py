"""Puts the machine into one side's state after another, and says at every ending which is left applied."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from framepath.events import Notice, Tell


class AppliedSide:
    def __init__(self, on_change: Callable[[str | None], None] = lambda _: None) -> None:
        """`on_change` is told which side may be applied, before its command starts."""
        self.on_change = on_change
        self.state: str | None = None
        self.side: str | None = None

    @contextmanager
    def switching_to(self, side: str) -> Iterator[None]:
        before = f" Before it, {self.side} was applied." if self.side else ""
        self.on_change(side)
        self.state = f"{side}'s command did not finish, so it may be partly applied.{before}"
        yield
        self.side, self.state = side, f"Setting {side} is left applied."

    def restored(self) -> None:
        self.side = self.state = None
        self.on_change(None)

    def tell_state(self, tell: Tell) -> None:
        if self.state:
            tell(Notice(self.state))
