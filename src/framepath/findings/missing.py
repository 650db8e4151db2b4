"""Why a figure or a verdict is missing. An entry is a plain sentence, or a Reason if it has an action."""

from typing import Self

from framepath.actions import Action


class Reason(str):
    """It is its sentence, as in JSON, so it goes wherever one that a result file has stored does."""

    action: Action | None

    def __new__(cls, text: str, action: Action | None = None) -> Self:
        reason = super().__new__(cls, text)
        reason.action = action
        return reason


def action_of(text: str | None) -> Action | None:
    return text.action if isinstance(text, Reason) else None
