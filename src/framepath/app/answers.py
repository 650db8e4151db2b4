"""A report as the app shows it: each of its actions is a button."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from framepath.actions import Action, Extend, Measure, NextStep, Record, StartOver
from framepath.analysis.experiment.summary import ExperimentSummary
from framepath.app.actions import Button, button_for, with_steps
from framepath.app.library import Library
from framepath.app.trials import Trial
from framepath.errors import FramepathError
from framepath.findings import action_of
from framepath.reports.page import FactList
from framepath.reports.subject import Subject


def fit_for_app(library: Library, subject: Subject, keys: Sequence[str]) -> list[Button]:
    """Adds the app's own steps to the page, and gives its buttons. The first is for its last line."""
    page = subject.page
    if isinstance(subject.summary, ExperimentSummary):
        # Without its recipe or its plan, a test ends as it does anywhere.
        with suppress(FramepathError):
            trial = Trial.begun_in(library, library.find(keys[:1])[0])
            page.next_step = _ending(trial, subject.summary, page.next_step)
    facts = (fact for section in page.answer if isinstance(section, FactList) for fact in section.facts)
    actions: list[Action | None] = [
        page.next_step.action if page.next_step else None,
        *(warning.action for warning in page.warnings),
        *(action_of(fact.text) for fact in facts),
    ]
    page.warnings = [
        replace(each, next_step=with_steps(each.next_step, each.action)) for each in page.warnings
    ]
    if step := page.next_step:
        page.next_step = NextStep(with_steps(*step))
    # To measure again is to repeat what this report is of.
    if isinstance(subject.summary, ExperimentSummary):
        actions = [StartOver() if action == Measure() else action for action in actions]
    elif library.entry(library.find(keys[:1])[0]).kind == "game":
        actions = [Record() if action == Measure() else action for action in actions]
    buttons: dict[str, Button] = {}
    for button in filter(None, (button_for(action, keys) for action in actions)):
        buttons.setdefault(button.text, button)
    return list(buttons.values())


def _ending(trial: Trial, summary: ExperimentSummary, step: NextStep | None) -> NextStep | None:
    """What to do with the setting now. The last step by hand may have left a harmful one on."""
    comparison = summary.comparison
    if not (step and summary.record.complete and comparison):
        return NextStep(trial.instruction, step.action) if step and trial.by_hand else step
    kinds = {rank.side.name: rank.contrast.advice.kind for rank in comparison.ranking if rank.contrast}
    winner = next((name for name, kind in kinds.items() if kind == "keep"), None)
    if not (winner or step.action) and "cannot_tell" in kinds.values():
        step = step._replace(action=Extend())
    if not trial.by_hand:
        return step
    now = trial.how_to_set(winner or trial.visits[0], trial.visits[-1])
    return (
        NextStep(f"{now} It beats {trial.visits[0]}.") if winner else step._replace(text=f"{now} {step.text}")
    )
