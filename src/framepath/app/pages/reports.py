"""The report of one entry or of several, to read and to save."""

from urllib.parse import quote

from markupsafe import Markup
from msgspec.structs import replace
from starlette.responses import HTMLResponse, Response

from framepath.analysis.repeats.facts import check_repeats
from framepath.app.actions import Button
from framepath.app.answers import fit_for_app
from framepath.app.context import App
from framepath.app.guard import NO_FRAMES
from framepath.app.history import history_page
from framepath.app.library import Library, slug
from framepath.app.pages.common import Fields, fill, go, text, texts
from framepath.errors import UsageError
from framepath.reports.html.document import html_page
from framepath.reports.page import Page
from framepath.reports.subject import Subject, subject_of
from framepath.reports.write import render
from framepath.results.reader import load
from framepath.results.records import Result

MEDIA_TYPES = {"html": "text/html", "png": "image/png", "md": "text/markdown"}


def subject_for(library: Library, keys: list[str]) -> Subject:
    """Results of one name are repeats, and form a side. The side that was begun first is the reference."""
    paths = library.find(keys)
    if len(paths) == 1 and paths[0].is_dir():
        return subject_of(paths)
    sides: dict[str, list[Result]] = {}
    entries = {path: library.entry(path) for path in paths}
    for path, entry in sorted(entries.items(), key=lambda pair: (pair[1].created_s, pair[1].key)):
        if entry.kind == "experiment":
            raise UsageError(f"{entry.name} is a test, which is a comparison already. Open it by itself.")
        sides.setdefault(entry.name, []).append(replace(load(path), label=entry.name))
    for name, results in sides.items():
        check_repeats(results, f"The name {name}")
    return subject_of([results if len(results) > 1 else results[0] for results in sides.values()])


def report(app: App, fields: Fields) -> Response:
    keys = texts(fields, "entry")
    subject = subject_for(app.library, keys)
    buttons = fit_for_app(app.library, subject, keys)
    return _in_app(app, subject.page, keys, buttons)


def history(app: App, _fields: Fields) -> Response:
    page = history_page(app.library.entries(), app.diagnosis.system.cpu if app.diagnosis else None)
    return _in_app(app, page, [], []) if page else go("library")


def _in_app(app: App, page: Page, keys: list[str], buttons: list[Button]) -> Response:
    toolbar = Markup(fill("toolbar", keys=keys, buttons=buttons, notes=app.take_notes()))
    # The report states the rest of its policy itself, as it must when it is saved.
    return HTMLResponse(html_page(page, toolbar), headers={"Content-Security-Policy": NO_FRAMES})


def save(app: App, fields: Fields) -> Response:
    """As the command line writes it, so it holds no link to the app."""
    if (form := text(fields, "as")) not in MEDIA_TYPES:
        raise UsageError("A report is saved as a page, a picture or Markdown. Choose one of those.")
    subject = subject_for(app.library, texts(fields, "entry"))
    name = quote(f"framepath-{slug(subject.page.title)}.{form}")
    return Response(
        render(subject, f".{form}"),
        media_type=MEDIA_TYPES[form],
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"},
    )
