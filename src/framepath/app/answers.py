"""A report as the app shows it: each of its actions is a button."""

from collections.abc import Sequence

from msgspec.structs import replace

from framepath.actions import NextStep
from framepath.app import trials
from framepath.app.actions import Button, button_for, with_steps
from framepath.app.library import Library
from framepath.app.links import link
from framepath.reports.subject import Subject


def fit_for_app(library: Library, subject: Subject, keys: Sequence[str]) -> list[Button]:
    """Rewords the subject's page, and gives its buttons. The first is for its last line."""
    page = subject.page
    actions = [page.next_step and page.next_step.action, *(warning.action for warning in page.warnings)]
    page.warnings = [
        replace(warning, next_step=with_steps(warning.next_step, warning.action)) for warning in page.warnings
    ]
    if step := page.next_step:
        page.next_step = NextStep(with_steps(*step))
    if keys[0] in trials.unfinished(library):
        return [Button("Carry on", link("test", entry=keys[0]))]
    return list(dict.fromkeys(filter(None, (button_for(action, keys) for action in actions))))
