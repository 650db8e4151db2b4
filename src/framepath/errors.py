"""Failures that we expect. Each message names the cause and the next step."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from framepath.actions import Action


class FramepathError(Exception):
    """A next step that takes a flag or a command is an action, so that the app can offer its own way."""

    exit_code = 1

    def __init__(self, message: str = "", action: "Action | None" = None) -> None:
        super().__init__(f"{message} {action.hint}".strip() if action else message)
        self.message, self.action = message, action


class CommandError(FramepathError):
    """What the user's command printed is shown, but never stored: it may hold a secret."""

    def __init__(self, what: str, printed: str, advice: str, action: "Action | None" = None) -> None:
        super().__init__(f'{what} It said: "{printed}" {advice}' if printed else f"{what} {advice}", action)
        self.without_output = f"{what} {advice}"


class UsageError(FramepathError):
    """The request itself is wrong, whatever the machine or the files."""

    exit_code = 2


class CancelledError(FramepathError):
    """The user pressed Esc, or a Cancel button."""

    exit_code = 130
