"""What an action is in the app: a button, a sentence, or both. The terminal's hints are never shown here."""

from collections.abc import Sequence
from typing import NamedTuple

from framepath import actions
from framepath.actions import Action
from framepath.app.links import link
from framepath.errors import FramepathError

TRIM, ARRANGE = "Trim", "Reference and title"


class Button(NamedTuple):
    text: str
    page: str


def button_for(action: Action | None, keys: Sequence[str] = ()) -> Button | None:
    """`keys` are those of the results that the action is about."""
    match action:
        case actions.Measure(options={"trace": True}):
            return Button("Measure with tracing", "./?trace=true")
        case actions.Measure() | actions.AddRuns():
            return Button("Measure again", "./")
        case actions.Experiment() | actions.Extend():
            return Button("Test a change", "tests")
        case actions.Doctor():
            return Button("See what this PC lacks", "./#found")
        case actions.Trim() if keys:
            return Button(TRIM, link("trim", entry=keys))
        case actions.ChooseStream() if keys:
            return Button("Say which is the game", link("trim", entry=keys) + "#program")
        case actions.ChooseReference() if keys:
            return Button(ARRANGE, link("arrange", entry=keys))
        case actions.KeepApart() if keys:
            return Button("Compare them one by one", link("report", entry=keys, apart="true"))
        case actions.Compare() | actions.KeepApart():
            return Button("Compare in the library", link("library", entry=keys or None))
    return None


def with_steps(text: str, action: Action | None) -> str:
    """The text, and how to take the action here where a button doesn't say it all."""
    match action:
        case actions.AddRuns():
            return f"{text} Give them the same names."
        case actions.Compare():
            return f"{text} Results of one name count as repeats: tick them all in the library, and compare."
        case actions.KeepApart():
            return f"{text} Give each a name of its own."
        case actions.Resume():
            return f"{text} You can carry on under Test a change."
        case actions.StartOver():
            return f"{text} To start again, delete this test."
        case actions.Import():
            return f"{text} If it is a game's log, give it back the name that it had."
        case actions.Undo(by_restore=True):
            return f"{text} Carrying on with the test, or running its plan again, does that too."
    return text


def error_text(error: Exception) -> str:
    return with_steps(error.message, error.action) if isinstance(error, FramepathError) else str(error)
