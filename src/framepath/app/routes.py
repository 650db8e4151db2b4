"""Which page answers which request, and the app's one error boundary."""

from collections.abc import Callable
from http import HTTPStatus
from importlib.resources import files
from typing import TypeAlias, cast

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from framepath.app.actions import button_for, error_text
from framepath.app.adding import MAX_FILES
from framepath.app.context import App
from framepath.app.once import Outcome, sending_of
from framepath.app.pages import adding, games, home, library, more, progress, reports, tests, trimming
from framepath.app.pages.common import Fields, go, page
from framepath.app.runner import Note
from framepath.errors import FramepathError
from framepath.machine.runtime import explain_unloadable

Page: TypeAlias = Callable[[App, Fields], Response]

MAX_FIELDS = 10_000
SMALL_FORM = "application/x-www-form-urlencoded"
BUSY = "Nothing was done, because a measurement is under way. Try again when it has ended."
# These take turns, and lead to the progress page while something is being measured.
PAGES: dict[tuple[str, str], Page] = {
    ("GET", ""): home.home,
    ("POST", "check"): home.check_again,
    ("POST", "measure"): home.measure,
    ("POST", "selftest"): home.selftest,
    ("POST", "presentmon"): home.get_presentmon,
    ("GET", "more"): more.listing,
    ("POST", "more"): more.measure,
    ("GET", "record"): games.ask,
    ("POST", "record"): games.record,
    ("GET", "cap"): tests.choose_cap,
    ("POST", "menu"): home.add_to_menu,
    ("POST", "close"): home.close,
    ("GET", "library"): library.listing,
    ("GET", "ticked"): library.explain_ticks,
    ("POST", "add"): adding.add,
    ("GET", "grid"): adding.show_grid,
    ("POST", "keep"): adding.keep,
    ("POST", "discard"): adding.discard,
    ("GET", "trim"): trimming.show,
    ("POST", "trim"): trimming.trim,
    ("POST", "program"): trimming.choose_program,
    ("GET", "arrange"): reports.arrange,
    ("GET", "rename"): library.ask_for_name,
    ("POST", "rename"): library.rename,
    ("POST", "delete"): library.delete,
    ("POST", "undo"): library.undo,
    ("POST", "empty"): library.empty_trash,
    ("GET", "report"): reports.report,
    ("GET", "history"): reports.history,
    ("GET", "save"): reports.save,
    ("GET", "tests"): tests.choose,
    ("GET", "test"): tests.review,
    ("POST", "test"): tests.start,
}
# These read no file, and answer at any time.
LIGHT_PAGES: dict[tuple[str, str], Page] = {
    ("GET", "progress"): progress.progress,
    ("GET", "events"): progress.events,
    ("POST", "cancel"): progress.cancel,
}
STATIC = {
    "look.css": ("framepath.reports.html", "templates", "text/css"),
    "bar.css": ("framepath.app", "templates", "text/css"),
    "app.css": ("framepath.app", "static", "text/css"),
    "app.js": ("framepath.app", "static", "text/javascript"),
    "library.css": ("framepath.app", "static", "text/css"),
    "library.js": ("framepath.app", "static", "text/javascript"),
    "icon.svg": ("framepath.app", "static", "image/svg+xml"),
}


def application(app: App) -> Starlette:
    routes = [_route(app, *where, answer) for where, answer in (PAGES | LIGHT_PAGES).items()]
    return Starlette(routes=routes + [Route(f"/{name}", _static(name)) for name in STATIC])


def _static(name: str) -> Response:
    package, folder, media_type = STATIC[name]
    return Response((files(package) / folder / name).read_bytes(), media_type=media_type)


def _route(app: App, method: str, name: str, answer: Page) -> Route:
    light = (method, name) in LIGHT_PAGES

    def turned_away() -> Response:
        if method == "POST":
            app.notes.append(Note(BUSY, "bad"))
        return go("progress")

    def in_turn(fields: Fields) -> Response:
        sending = sending_of(name, fields) if method == "POST" else None
        with app.turn:
            if outcome := app.outcomes.get(sending):
                app.notes += outcome.notes
                return go(outcome.location)
            if app.measuring:
                return turned_away()
            try:
                response = answer(app, fields)
            except (FramepathError, OSError, ImportError) as error:
                problem = explain_unloadable(error) or error
                if isinstance(problem, ImportError):
                    raise
                said, button = error_text(problem), button_for(getattr(problem, "action", None))
                return page(app, "problem", HTTPStatus.BAD_REQUEST, problem=said, button=button)
            if sending and (location := response.headers.get("location")):
                app.outcomes.remember(sending, Outcome(location, list(app.notes)))
            return response

    async def respond(fields: Fields) -> Response:
        return answer(app, fields) if light else await run_in_threadpool(in_turn, fields)

    async def endpoint(request: Request) -> Response:
        # Before an upload is read. A small form is read, since it may be the one that began the measuring.
        if app.measuring and not light and request.headers.get("content-type") != SMALL_FORM:
            return turned_away()
        if method == "GET":
            return await respond(cast(Fields, request.query_params))
        try:
            async with request.form(max_files=MAX_FILES, max_fields=MAX_FIELDS) as form:
                return await respond(form)
        except ClientDisconnect:
            return Response(status_code=HTTPStatus.BAD_REQUEST)

    return Route(f"/{name}", endpoint, methods=[method])
