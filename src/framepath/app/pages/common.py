"""What all pages use: reading a form, filling a template, and going to another page."""

from functools import cache
from http import HTTPStatus
from typing import TypeAlias, TypeVar

import jinja2
import msgspec
from starlette.datastructures import ImmutableMultiDict, UploadFile
from starlette.responses import HTMLResponse, RedirectResponse, Response

from framepath.app import desktop, games, trials
from framepath.app.choices import adapters_of, has_window, tracing_of
from framepath.app.context import App
from framepath.app.library import MAX_NAME_CHARACTERS
from framepath.app.links import link, new_token
from framepath.app.once import once
from framepath.errors import UsageError
from framepath.findings import Severity
from framepath.reports.html.document import escaping_environment
from framepath.reports.pages.names import counted, hardware
from framepath.version import __version__

Fields: TypeAlias = ImmutableMultiDict[str, str | UploadFile]
Form = TypeVar("Form", bound=msgspec.Struct)


def texts(fields: Fields, name: str) -> list[str]:
    return [value for value in fields.getlist(name) if isinstance(value, str)]


def text(fields: Fields, name: str) -> str:
    return next(iter(texts(fields, name)), "")


def read_form(fields: Fields, form: type[Form]) -> Form:
    """Only the form's own fields are read, and an empty one is left at its default."""
    given = {name: value for name in form.__struct_fields__ if (value := text(fields, name))}
    try:
        return msgspec.convert(given, form, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"The page sent a choice that it doesn't offer ({error}). Reload it.") from error


def go(page: str) -> Response:
    return RedirectResponse(page, HTTPStatus.SEE_OTHER)


def page(app: App, template: str, status: int = HTTPStatus.OK, **context: object) -> Response:
    return HTMLResponse(fill(template, notes=app.take_notes(), **context), status)


def checked_page(app: App, template: str, **context: object) -> Response:
    """For a page that offers what this PC can do, and so must wait until that is known."""
    found, waiting = app.diagnosis, trials.unfinished(app.library)
    if found is None:
        return page(app, "checking", task=app.check or app.start_check(), waiting=waiting)
    abilities = {"adapters": adapters_of(found), "window": has_window(found), "tracing": tracing_of(found)}
    return page(app, template, HTTPStatus.OK, found=found, waiting=waiting, **abilities, **context)


def fill(template: str, **context: object) -> str:
    return _environment().get_template(f"{template}.html").render(**context)


def time_text(seconds: float) -> str:
    """Rounded as people say it."""
    if seconds < 55:
        return f"{max(10, 10 * round(seconds / 10))} seconds"
    return counted(round(seconds / 60), "minute")


@cache
def _environment() -> jinja2.Environment:
    environment = escaping_environment("framepath.app")
    environment.filters.update(time=time_text, hardware=hardware)
    environment.globals.update(
        link=link,
        once=once,
        needs_presentmon=games.ATTACHES,
        new_token=new_token,
        counted=counted,
        version=__version__,
        desktop=desktop,
        Severity=Severity,
        MAX_NAME_CHARACTERS=MAX_NAME_CHARACTERS,
    )
    return environment
