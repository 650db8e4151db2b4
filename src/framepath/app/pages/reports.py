"""The report of one entry or of several, to read and to save."""

from collections.abc import Iterator
from urllib.parse import quote

from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from framepath.analysis.comparison.result import Comparison
from framepath.analysis.study.summary import Study
from framepath.app.actions import ARRANGE, TRIM, Button, button_for
from framepath.app.answers import fit_for_app
from framepath.app.context import App
from framepath.app.guard import NO_FRAMES
from framepath.app.history import history_page
from framepath.app.library import checked_name, slug
from framepath.app.pages.common import Fields, fill, page, text, texts
from framepath.app.selection import Selection, Sides, sides_of
from framepath.errors import UsageError
from framepath.reports.html.document import html_page
from framepath.reports.page import Page
from framepath.reports.subject import Subject
from framepath.reports.write import entitle, render

MEDIA_TYPES = {"html": "text/html", "png": "image/png", "md": "text/markdown"}


def selection_in(fields: Fields) -> Selection:
    title = checked_name(text(fields, "title"))
    return Selection(texts(fields, "entry"), text(fields, "reference"), title, bool(text(fields, "apart")))


def report(app: App, fields: Fields) -> Response:
    selection = selection_in(fields)
    sides = sides_of(app.library, selection)
    subject = sides.subject(selection.reference)
    buttons = fit_for_app(app.library, subject, selection.keys)
    if all(entry.kind != "game" for entry in sides.entries):
        buttons = [button for button in buttons if not button.page.startswith("trim?")]
    # One that the answer asks for keeps its place, and gains the rest of the report's address.
    by_text = {button.text: button for button in (*buttons, *_own_buttons(selection, sides, subject))}
    entitle(subject, selection.title)
    return _in_app(app, subject.page, selection, list(by_text.values()))


def _own_buttons(selection: Selection, sides: Sides, subject: Subject) -> Iterator[Button]:
    for name, entry in sides.odd_runs(subject):
        rest = [key for key in selection.keys if key != entry.key]
        yield Button(f"Leave out {name}", selection._replace(keys=rest).link())
    names = _references(subject)
    if len(names) == 2:
        yield Button("Swap the sides", selection._replace(reference=names[1]).link())
    if sides.entries[0].kind == "game":
        yield Button(TRIM, selection.link("trim"))
    yield Button(ARRANGE if names else "Give it a title", selection.link("arrange"))


def _references(subject: Subject) -> list[str]:
    """The sides that may be the reference. The first is."""
    summary = subject.summary
    if isinstance(summary, Study):
        return summary.settings
    # A test was planned against one side, and its ending says how to go back to that.
    return [side.name for side in summary.sides] if isinstance(summary, Comparison) else []


def arrange(app: App, fields: Fields) -> Response:
    selection = selection_in(fields)
    subject = sides_of(app.library, selection).subject(selection.reference)
    return page(app, "arrange", selection=selection, names=_references(subject))


def history(app: App, _fields: Fields) -> Response:
    shown = history_page(app.library.entries(), app.diagnosis.system.cpu if app.diagnosis else None)
    if shown is None:
        return page(app, "no_history")
    button = button_for(shown.next_step.action if shown.next_step else None)
    return _in_app(app, shown, None, [button or Button("Measure again", "./")])


def _in_app(app: App, shown: Page, selection: Selection | None, buttons: list[Button]) -> Response:
    toolbar = Markup(fill("toolbar", selection=selection, buttons=buttons, notes=app.take_notes()))
    # The report states the rest of its policy itself, as it must when it is saved.
    return HTMLResponse(html_page(shown, toolbar), headers={"Content-Security-Policy": NO_FRAMES})


def save(app: App, fields: Fields) -> Response:
    """As the command line writes it, so it holds no link to the app."""
    if (form := text(fields, "as")) not in MEDIA_TYPES:
        raise UsageError("A report is saved as a page, a picture or Markdown. Choose one of those.")
    selection = selection_in(fields)
    subject = sides_of(app.library, selection).subject(selection.reference)
    entitle(subject, selection.title)
    name = quote(f"framepath-{slug(subject.page.title)}.{form}")
    return Response(
        render(subject, f".{form}"),
        media_type=MEDIA_TYPES[form],
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"},
    )
