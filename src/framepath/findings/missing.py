"""Why a figure or a verdict is missing."""

from collections.abc import Callable
from functools import wraps

from framepath.actions import Action
from framepath.findings.finding import Values


class Reason(str):
    """It is its sentence, as in JSON, so it goes wherever one that a result file has stored does."""

    code: str
    action: Action | None


def reason(wording: Callable[Values, str | tuple[str, Action | None]]) -> Callable[Values, Reason]:
    """Makes an entry of a function that gives a sentence, or a sentence and an action."""

    @wraps(wording)
    def explain(*values: Values.args, **named: Values.kwargs) -> Reason:
        said = wording(*values, **named)
        text, action = (said, None) if isinstance(said, str) else said
        found = Reason(text)
        found.code, found.action = wording.__name__, action
        return found

    return explain


def action_of(text: str | None) -> Action | None:
    """A stored sentence has none."""
    return text.action if isinstance(text, Reason) else None
