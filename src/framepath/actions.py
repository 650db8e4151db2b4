"""What to do next, as data. The terminal shows a command or a hint, the app a button, and a picture nothing.

A sentence that goes with an action names no flag or command, so it reads well beside any of them. An action
holds no path, since answers get shared.
"""

from typing import ClassVar, NamedTuple, TypeAlias

from msgspec import Struct

OptionValues: TypeAlias = dict[str, bool | int | str | None]
"""By the Python functions' keywords. A text in capitals is for the user to fill in; None leaves one out."""


def _flag(name: str) -> str:
    return "-o" if name == "output" else "--" + name.replace("_", "-")


def _flags(options: OptionValues) -> str:
    given = ((_flag(name), value) for name, value in options.items() if value is not None)
    return " ".join(flag if value is True else f"{flag} {value}" for flag, value in given)


def _options_hint(options: OptionValues) -> str:
    used = [f"Use {flags}."] if (flags := _flags(options)) else []
    return " ".join(used + [f"Leave out {_flag(name)}." for name, value in options.items() if value is None])


class Action(Struct, frozen=True, tag_field="kind"):
    COMMAND: ClassVar[str | None] = None
    HINT: ClassVar[str] = ""

    @property
    def command(self) -> str | None:
        """A whole command line, where one does it."""
        return self.COMMAND

    @property
    def hint(self) -> str:
        """A short sentence for a terminal's user, to follow a warning or an error."""
        return self.HINT or (f"Run: {self.command}" if self.command else "")


class Measure(Action, frozen=True, tag="measure"):
    """Measure this PC again, with these options added."""

    options: OptionValues = {}

    @property
    def command(self) -> str:
        return f"framepath run {_flags(self.options)}".strip()

    @property
    def hint(self) -> str:
        return _options_hint(self.options)


class Experiment(Action, frozen=True, tag="experiment"):
    """Begin an experiment; with options, the same one afresh."""

    COMMAND = "framepath experiment --side off=COMMAND --side on=COMMAND -o test"
    options: OptionValues = {}

    @property
    def command(self) -> str | None:
        return None if self.options else self.COMMAND

    @property
    def hint(self) -> str:
        return _options_hint(self.options) or "Use `framepath experiment`."


class FindCap(Action, frozen=True, tag="find_cap"):
    """Find the frame cap with the least lag."""

    like: bool = False
    """For a model of a recorded game."""

    @property
    def command(self) -> str:
        return f"framepath pacing -o {'my-game --like CAPTURE' if self.like else 'pacing'}"


class AddRuns(Action, frozen=True, tag="add_runs"):
    HINT = "Use --append."
    total: int | None = None
    """For each side."""


class Extend(Action, frozen=True, tag="extend"):
    """Run this experiment for longer."""

    HINT = "Use --for."
    rounds: int | None = None


class Resume(Action, frozen=True, tag="resume"):
    """Carry on with an unfinished experiment."""

    HINT = "To carry on, give the same command again."


class StartOver(Action, frozen=True, tag="start_over"):
    """Leave an unfinished experiment, and begin it again."""

    HINT = "To start again, give -o another folder."


class Replace(Action, frozen=True, tag="replace"):
    """Begin an experiment where a different one lies unfinished."""

    mended: bool = False
    """They differ only in their commands."""

    @property
    def hint(self) -> str:
        mended = " If you only mended a command, go on with --append." if self.mended else ""
        return f"Resume it with the same command, replace it with --force, or give -o another name.{mended}"


class Undo(Action, frozen=True, tag="undo"):
    """Take a side's setting off the machine. No command is stored, so the user must give it again."""

    side: str
    by_restore: bool = False
    """The experiment has a restore command, and so undoes the setting if it is started again."""

    @property
    def hint(self) -> str:
        return "Giving the experiment's command again does that too." if self.by_restore else ""


class Compare(Action, frozen=True, tag="compare"):
    COMMAND = "framepath compare before after"


class Report(Action, frozen=True, tag="report"):
    COMMAND = "framepath report FOLDER -o charts.png"


class KeepApart(Action, frozen=True, tag="keep_apart"):
    """Separate results that are not repeats."""

    over_time: bool = False
    """They may be one PC's results from before and after an update."""

    @property
    def hint(self) -> str:
        follow = f" Or follow them over time: {FollowHistory.COMMAND}" if self.over_time else ""
        return f"Keep each in a folder of its own.{follow}"


class FollowHistory(Action, frozen=True, tag="history"):
    """Look for steps in results, in order of time."""

    COMMAND = "framepath history FOLDER"


class Doctor(Action, frozen=True, tag="doctor"):
    COMMAND = "framepath doctor"


class Selftest(Action, frozen=True, tag="selftest"):
    COMMAND = "framepath selftest"


class GetPresentMon(Action, frozen=True, tag="get_presentmon"):
    COMMAND = "framepath doctor --install-presentmon"


class Record(Action, frozen=True, tag="record"):
    """Record the game; with options, as before but for those."""

    options: OptionValues = {}

    @property
    def hint(self) -> str:
        return _options_hint(self.options) or "Or use `framepath record`."


class TraceGame(Action, frozen=True, tag="trace_game"):
    """Record the game with a trace."""

    HINT = "Use record --trace."


class Import(Action, frozen=True, tag="import"):
    """Read a file as a game's log; with options, as before but for those."""

    options: OptionValues = {}

    @property
    def hint(self) -> str:
        return _options_hint(self.options) or "If it is a game's log, convert it with `framepath import`."


class Trim(Action, frozen=True, tag="trim"):
    """Count only part of a capture: a range of the user's choice, or its steady part."""

    steady: bool = False

    @property
    def hint(self) -> str:
        return f"Use `framepath trim` with {'--steady' if self.steady else '--from and --to'}."


class ChooseStream(Action, frozen=True, tag="choose_stream"):
    HINT = "Use `framepath trim` with --process or --swap-chain."


class ChooseReference(Action, frozen=True, tag="choose_reference"):
    HINT = "Use --reference NAME."


class ChooseOutput(Action, frozen=True, tag="choose_output"):
    HINT = "Choose another place with -o."


class NextStep(NamedTuple):
    """The last line of an answer."""

    text: str
    action: Action | None = None


def with_hint(text: str, action: Action | None) -> str:
    """For where there are no buttons: the terminal, Markdown and a saved report."""
    return f"{text} {action.hint}".strip() if action else text
