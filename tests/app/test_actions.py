"""Buttons and words, without a browser."""

import ast
import pickle
import re
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from framepath import actions
from framepath.actions import Action, Extend, Measure
from framepath.analysis.run.selftest import Check
from framepath.app import checks, choices, games
from framepath.app.actions import button_for, error_text
from framepath.app.answers import fit_for_app
from framepath.app.library import Library
from framepath.app.measuring import RunChoices, run_task
from framepath.app.recipes import Recipe
from framepath.app.routes import PAGES
from framepath.app.trials import Trial
from framepath.errors import CommandError, FramepathError, UsageError
from framepath.reports.subject import subject_of
from framepath.results.experiment import read_record
from framepath.results.survey import Ability
from framepath.tracing import launch, rights

from support.app import assert_plain

pytestmark = pytest.mark.portable


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path.resolve(), tmp_path / ".index")


@pytest.mark.parametrize("kind", Action.__subclasses__())
def test_every_action_is_a_button_that_leads_to_a_page(kind):
    button = button_for(kind("a side") if kind is actions.Undo else kind(), ["one", "two"])
    assert button and ("GET", urlsplit(button.page).path.removeprefix("./")) in PAGES
    assert_plain(button.text)


@pytest.mark.parametrize(
    ("action", "filled"),
    [
        (Measure({"trace": True}), {"trace": "true"}),
        (Measure({"headless": True}), {"headless": "true"}),
        (Measure({"load_from": "RESULT"}), {"load_of": "one"}),
        (Measure({"pin_consumer": "CPU"}), {"one_core": "true"}),
        (Measure({"runs": 6, "output": "NAME"}), {"total": "6"}),
        (actions.AddRuns(19), {"total": "19"}),
        (Extend(40), {"like": "one", "rounds": "40"}),
        (actions.Experiment({"settle": "2.5s"}), {"like": "one", "settle_s": "2.5"}),
    ],
)
def test_a_button_fills_in_its_actions_options(action, filled):
    query = parse_qs(urlsplit(button_for(action, ["one"]).page).query)
    assert {name: query[name][0] for name in filled} == filled


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (FramepathError("It crashed.", Measure({"headless": True})), "It crashed."),
        (CommandError("It failed.", "Try --force.", "Mend it."), None),
    ],
)
def test_an_errors_hint_for_the_terminal_is_left_out(error, said):
    # A worker's error is pickled, and a command's words are its own.
    assert error_text(pickle.loads(pickle.dumps(error)) if said else error) == (said or error.message)


# They check typed options. The app's forms can't hold such a mistake, and a plan's author needs its key.
READ_TYPED_OPTIONS = (
    *("actions", "cli/", "reports/terminal/", "reports/destination", "output", "app/launch"),
    *("analysis/figures", "analysis/repeats/sides", "importers/streams", "results/trimming"),
    *("session/experiment/", "session/game_options", "session/grid_folders", "session/importing"),
    *("session/job", "session/options", "session/pacing", "session/recording/__init__"),
    *("session/result_folder", "session/series", "session/trimming"),
)


def test_no_other_message_names_a_flag_or_a_command():
    """An error or a stored reason can reach the app from anywhere, and most need a rare fault to show."""
    source, named = Path(actions.__file__).parent, []
    for path in source.rglob("*.py"):
        if not path.relative_to(source).as_posix().startswith(READ_TYPED_OPTIONS):
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts = [
                node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
            ]
            named += [
                text
                for text in texts
                if re.search(r"(^| )--[a-z-]+[ .,:;]|[^\w-]--[a-z]|`framepath ", str(text))
            ]
    assert not named


@pytest.mark.parametrize(("delay_ms", "ending"), [(1, "Turn HAGS off. Stay with"), (-0.02, "Leave HAGS on.")])
def test_a_test_that_ends_with_the_change_on_says_what_to_do_with_it(machine, library, delay_ms, ending):
    trial = Trial(library, Recipe(kind="change", name="HAGS", headless=True, preset="quick"))
    turned_on = []
    machine.delay("cpu_processing", lambda _: delay_ms * turned_on[-1])
    for side in trial.visits:
        turned_on.append(side == "HAGS on")
        task = trial.task(games.GameChoices())
        task.run()
        trial = Trial.begun_in(library, library.find(task.about)[0])
    subject = subject_of([trial.folder])
    fit_for_app(library, subject, task.about)
    assert turned_on[-1] and subject.page.next_step.text.startswith(ending)
    longer = Trial(library, trial.recipe.longer(read_record(trial.folder), 7))
    assert len(longer.visits) == 16 and longer.seconds == pytest.approx(trial.seconds, rel=0.05)


def test_cancel_links_to_what_was_kept(machine, library):
    task = run_task(library, SimpleNamespace(adapters=[]), RunChoices(headless=True))
    machine.at_block(2, task.cancel.set)
    task.run()
    [note], [key] = task.notes, library.paths()
    assert note.button.page == f"report?entry={key}"


def test_a_tweak_that_needs_rights_is_disabled_with_the_reason(monkeypatch, library):
    def refuse():
        raise FramepathError("No.")

    monkeypatch.setattr(games, "check_high_priority", refuse)
    with pytest.raises(UsageError, match="may not raise"):
        assert Trial(library, Recipe(kind="tweak", name="priority")).plan


@pytest.mark.linux
def test_no_prompt_is_promised_without_a_desktop():
    found = SimpleNamespace(display=None, tracing=Ability("needs_rights", rights.WOULD_ASK))
    assert choices.tracing_of(found).status == "unavailable"


def test_a_refusal_is_not_asked_again_within_a_task(monkeypatch):
    asked = []

    def decline(_tell, by_dialog):
        asked.append(by_dialog)
        raise rights.DeclinedError("No.")

    for name, value in {"_start": decline, "_relay": None, "_declined": None, "_by_dialog": False}.items():
        monkeypatch.setattr(launch, name, value)
    for _task in range(2):
        launch.ask_by_dialog()
        assert [launch.reach_tracer(print).reason for _run in range(3)] == ["No."] * 3
    assert asked == [True, True]


def test_a_failed_accuracy_check_is_named_in_plain_words(monkeypatch, tmp_path):
    monkeypatch.setattr(checks.SelfTest, "run", lambda _: [Check("cpu_processing", "failed", "")])
    monkeypatch.setattr(checks, "default_report_path", lambda: tmp_path / "report.json")
    task = checks.selftest_task(headless=True)
    task.run()
    [note] = task.notes
    assert note.tone == "bad" and "cpu_processing" not in note.text and (tmp_path / "report.json").exists()
