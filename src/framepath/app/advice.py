"""The sessions and the wording end their advice with a command or a flag. Here the same step is a button."""

import re
from typing import NamedTuple

from framepath.reports.text import printable
from framepath.reports.wording import NextStep

REWORDINGS = {
    r"\s*Then (run|give) the same command again\.": " Then carry on.",
    r"(The same command goes on from there|Give the same command again, and it carries on)\.": (
        "You can carry on from there, under Test a change."
    ),
    r"start again with --force": "delete this test and begin it again",
    r"`framepath doctor --json` lists": "framepath records",
    r"Keep each machine and setting in a folder of its own\.": "Give each setting a name of its own.",
    r"Keep each kind in a folder of its own\.": "Give each kind a name of its own.",
    r"; --append adds runs\.": ", under the same names.",
    r", with --for\.": ".",
    r"convert it with `framepath import`": "give it back the name that it had",
    r"(Choose another place|, or choose another place) with -o\.": "",
    r"--trace\b": "Tracing",
    r"will ask you before it uses sudo": "your desktop will ask for your password",
    r"Run it again from a terminal and answer Yes": "Measure again and answer Yes",
    r"Run it again from a terminal and agree to start the tracer with sudo\.": (
        "Measure again, and give your password when the desktop asks for it."
    ),
    r"Capture each setting six times, and compare the folders": "Capture each setting six times, and compare",
}


class Button(NamedTuple):
    text: str
    page: str


TEST, MEASURE = Button("Test a change", "tests"), Button("Measure again", "./")
# By the start of the command: the button, and a sentence in place of one that leans on the command.
BUTTONS: dict[str, tuple[Button, str | None]] = {
    "framepath run --runs 6 -o before": (TEST, "To find out whether a setting helps, use Test a change."),
    "framepath run --runs": (MEASURE, "Measure six runs under each name, and compare them again."),
    "framepath run --trace": (Button("Measure with tracing", "./?trace=true"), None),
    "framepath run": (MEASURE, None),
    "framepath doctor": (Button("See what this PC lacks", "./#found"), None),
    "framepath experiment": (TEST, None),
    "framepath compare": (
        Button("Go to the library", "library"),
        "To judge a setting, collect six results under one name with it and six under another without. Then "
        "tick them in the library, and compare.",
    ),
}


def for_app(text: str) -> str:
    for pattern, replacement in REWORDINGS.items():
        text = re.sub(pattern, replacement, text)
    return printable(text)


def as_button(step: NextStep) -> tuple[NextStep, Button | None]:
    for command, (button, sentence) in BUTTONS.items():
        if step.command and step.command.startswith(command):
            return NextStep(sentence or for_app(step.text)), button
    return step._replace(text=for_app(step.text)), None
