"""A warning is one entry and one call. Its words name no flag, and its action suits every front end."""

import ast
import re
import shlex
from pathlib import Path

import pytest
import typer

from framepath import actions, findings
from framepath.actions import Action, Measure, Undo
from framepath.analysis.run import summary
from framepath.app.actions import button_for, error_text, with_steps
from framepath.cli import app
from framepath.errors import FramepathError
from framepath.findings import Severity, Wording, gravest_first, machine, run, warning
from framepath.findings.finding import WARNINGS
from framepath.reports.subject import subject_of

import warnings_page
from support.answers import KINDS
from support.forms import Visible, forms_of, in_the_app
from support.synthetic import make_result

CATALOGUE = Path(findings.__file__).parent
FLAG_OR_COMMAND = re.compile(r"(?<!\w)(--\w|-o\b)|`")
ACTIONS = [
    *(kind() for kind in Action.__subclasses__() if kind is not Undo),
    Measure({"trace": True, "runs": 6, "output": "NAME", "signals": None}),
]


def test_the_manuals_page_is_current():
    written = warnings_page.PAGE.read_text(encoding="utf-8")
    assert written == warnings_page.page_text(), "Run tools/warnings_page.py."
    assert all(f"| `{code}` |" in written for code in WARNINGS)


@pytest.mark.parametrize("topic", sorted(CATALOGUE.glob("*.py")), ids=lambda path: path.stem)
def test_no_sentence_names_a_flag_or_a_command(topic):
    nodes = list(ast.walk(ast.parse(topic.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    assert list(filter(FLAG_OR_COMMAND.search, texts)) == []


def test_a_new_warning_is_one_entry_and_one_call(monkeypatch, tmp_path):
    monkeypatch.setitem(WARNINGS, "cat_on_keys", None)
    del WARNINGS["cat_on_keys"]

    def cat_on_keys(presses):
        """A cat walked over the keys."""
        action = Measure({"headless": True})
        return Wording(f"A cat pressed {presses} keys.", "It was bored.", "Feed it.", action, presses)

    cat_on_keys.__module__ = machine.__name__
    entry = warning(Severity.UNSOUND)(cat_on_keys)
    monkeypatch.setattr(summary, "find_warnings", lambda *_: [entry(7)])
    subject = subject_of([make_result(blocks=2)])
    assert subject.as_json()["warnings"][0]["action"] == {"kind": "measure", "options": {"headless": True}}
    for form, text in forms_of(subject, tmp_path).items():
        assert "A cat pressed 7 keys." in text, form
        assert ("Use --headless." in text) == (form not in ("picture", "app")), form
    assert "| `cat_on_keys` | `unsound` | A cat walked over the keys. |" in warnings_page.page_text()


def test_warnings_come_gravest_first_and_each_once():
    slight, serious = (run.blocks_disagree({"idle latency": error}) for error in (0.02, 0.2))
    busy, wine = machine.busy_machine(2), run.wine("10")
    assert gravest_first([slight, serious, busy, wine, machine.busy_machine(3)]) == [wine, serious, busy]


@pytest.mark.parametrize("action", ACTIONS, ids=repr)
def test_an_action_is_a_real_command_in_a_terminal_and_no_flag_in_the_app(action):
    commands = typer.main.get_command(app).commands
    flags = {flag for command in commands.values() for each in command.params for flag in each.opts}
    assert action.command or action.hint
    assert set(re.findall(r"--[a-z-]+", f"{action.command} {action.hint}")) <= flags | {"--help"}
    if action.command and "--help" not in action.command:
        _, name, *arguments = shlex.split(action.command)
        commands[name].make_context(name, arguments)
    assert not FLAG_OR_COMMAND.search(f"{with_steps('', action)} {button_for(action)}")


def test_an_error_ends_as_its_front_end_would_have_it():
    error = FramepathError("The name --force mixes machines.", actions.KeepApart())
    assert str(error) == "The name --force mixes machines. Keep each in a folder of its own."
    assert error_text(error) == "The name --force mixes machines. Give each a name of its own."


@pytest.mark.parametrize(
    "kind", ["run", "run-with-spikes", "run-without-gpu", "repeats", "capture", "ranking"]
)
def test_a_report_in_the_app_names_no_flag(kind, tmp_path):
    assert re.findall(r".{0,60}\s--[a-z].{0,20}", Visible(in_the_app(KINDS[kind](), tmp_path)).text) == []
