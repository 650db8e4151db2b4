"""What a recording asks of MangoHud or PresentMon."""

from collections.abc import Sequence
from typing import Protocol

from framepath.errors import FramepathError
from framepath.results.records import Result
from framepath.tracing.game.presenter import LoggedFrames


class NoFramesError(FramepathError):
    """The game drew nothing, as it does while paused or minimised."""


class Logger(Protocol):
    def start(self, command: Sequence[str]) -> None:
        """Launches the game, if there is a command, and watches for its frames."""

    def sees_frames(self) -> bool: ...

    def begin(self) -> None:
        """Starts one run."""

    def attend(self) -> None:
        """Called several times a second during a run."""

    def end(self) -> Result:
        """What was logged since `begin`, whether or not the game is still there."""

    def logged_frames(self, result: Result) -> list[LoggedFrames]:
        """When each row of what `end` last gave was presented, for a trace."""

    def close(self) -> None: ...
