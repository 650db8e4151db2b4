"""What an action is in the app: a button, a sentence, or both. The terminal's hints are never shown here."""

from collections.abc import Sequence
from typing import NamedTuple

from framepath import actions
from framepath.actions import Action, OptionValues
from framepath.app.links import link, new_token
from framepath.errors import CommandError, FramepathError

MEASURE_WITH: dict[str, tuple[str, dict[str, str]]] = {
    "trace": ("Measure with tracing", {"trace": "true"}),
    "headless": ("Measure with no window", {"headless": "true"}),
    "preset": ("Measure for longer", {"preset": "long"}),
    "signals": ("Trace a shorter run", {"preset": "quick", "trace": "true"}),
    "pin_consumer": ("Measure on one core", {"one_core": "true"}),
    "load_from": ("Measure with the same load", {}),
}

TRIM, ARRANGE = "Trim", "Reference and title"


class Button(NamedTuple):
    text: str
    page: str


def button_for(action: Action | None, keys: Sequence[str] = ()) -> Button | None:
    """`keys` are those of the results that the action is about."""
    first = keys[0] if keys else None
    match action:
        case actions.AddRuns(total) | actions.Measure(options={"runs": int(total)}) if keys:
            return Button("Take more runs", link("more", entry=keys, total=total))
        case actions.Measure(options={"append": True}) if keys:
            return Button("Take more runs", link("more", entry=keys))
        case actions.Measure(options):
            return _measure_button(options, first)
        case actions.Experiment(options={"settle": str(settle)}) if keys:
            return Button("Test again, more slowly", _anew(first, settle_s=settle.removesuffix("s")))
        case actions.Experiment(options={"command_timeout": _}) if keys:
            return Button("Test again, and wait longer", _anew(first, patient="true"))
        case actions.Extend(rounds) if keys:
            return Button("Run a longer test", _anew(first, longer="true", rounds=rounds))
        case actions.StartOver() | actions.Replace() if keys:
            return Button("Begin again", _anew(first))
        case actions.Resume() | actions.Undo(by_restore=True) if keys:
            return Button("Carry on", link("test", entry=first))
        case actions.Undo() if keys:
            return Button("See what it set", link("report", entry=first) + "#plan")
        case (
            actions.Experiment()
            | actions.Extend()
            | actions.StartOver()
            | actions.Replace()
            | actions.Resume()
        ):
            return Button("Test a change", "tests")
        case actions.FindCap(like):
            return Button(
                "Find my game's cap" if like else "Find my frame cap", "cap?own=true" if like else "cap"
            )
        case actions.Record() | actions.TraceGame():
            return Button("Record the game", "record")
        case actions.Import():
            return Button("Add it as a game's log", "library#add")
        case actions.Report() if keys:
            return Button("Save the chart", link("save", entry=keys, **{"as": "png"}))
        case actions.FollowHistory():
            return Button("See this PC over time", "history")
        case actions.Selftest():
            return Button("Check framepath's accuracy", "./#checks")
        case actions.ChooseOutput():
            return Button("Make room in the library", "library")
        case actions.GetPresentMon():
            return Button("Get PresentMon", "./#checks")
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


def _anew(key: str | None, **differences: object) -> str:
    return link("test", like=key, token=new_token(), **differences)


def _measure_button(options: OptionValues, key: str | None) -> Button:
    """The form is filled in from the result, and the app sets none of the options that are to be left out."""
    text, filled = next(
        (how for name, how in MEASURE_WITH.items() if options.get(name)), ("Measure again", {})
    )
    load_of = key if options.get("load_from") else None
    return Button(text, link("./", entry=key, load_of=load_of, **filled))


def with_steps(text: str, action: Action | None) -> str:
    """The text, and how to take the action here where a button doesn't say it all."""
    match action:
        case actions.Compare():
            return f"{text} Results of one name count as repeats: tick them all in the library, and compare."
        case actions.KeepApart():
            return f"{text} Give each a name of its own."
        case actions.Import(options) if not options:
            return f"{text} If it is a game's log, give it back the name that it had."
        case actions.Undo(by_restore=True):
            return f"{text} Carrying on with the test, or running its plan again, does that too."
    return text


def error_text(error: Exception) -> str:
    if isinstance(error, CommandError):
        return error.message
    return with_steps(error.message, error.action) if isinstance(error, FramepathError) else str(error)
