"""The first page: what this PC can measure, and the button that measures it."""

from msgspec.structs import replace
from starlette.responses import HTMLResponse, Response

from framepath.app import checks, desktop, games
from framepath.app.choices import Choices, has_window
from framepath.app.context import App
from framepath.app.instance import default_library
from framepath.app.measuring import RunChoices, run_seconds, run_task
from framepath.app.pages.common import Fields, checked_page, fill, go, read_form, text
from framepath.app.runner import Note
from framepath.errors import UsageError
from framepath.results.reader import load
from framepath.results.records import Result
from framepath.session.options import Preset

PRESETS: tuple[Preset, ...] = ("quick", "standard", "long")


def home(app: App, fields: Fields) -> Response:
    if app.task and not app.task.seen:
        return go("progress")
    asked = read_form(fields, RunChoices)
    if key := text(fields, "entry"):
        asked = _like(load(path), asked, fields) if (path := app.library.find([key])[0]).is_file() else asked
    seconds = {preset: run_seconds(Choices(preset=preset)) for preset in PRESETS}
    return checked_page(app, "home", seconds=seconds, asked=asked, filled=asked != RunChoices())


def _like(earlier: Result, asked: RunChoices, fields: Fields) -> RunChoices:
    """What a button did not ask for stays as the earlier result had it."""
    settings = earlier.settings
    usual = {"preset": settings.preset, "adapter": settings.adapter, "monitor": settings.monitor}
    kept = {name: value for name, value in usual.items() if isinstance(value, int) or value in PRESETS}
    return replace(asked, **{name: value for name, value in kept.items() if name not in fields})


def selftest(app: App, _fields: Fields) -> Response:
    app.start(checks.selftest_task(headless=not (app.diagnosis and has_window(app.diagnosis))))
    return go("progress")


def get_presentmon(app: App, _fields: Fields) -> Response:
    if not games.ATTACHES:
        raise UsageError("PresentMon is for Windows.")
    app.start(checks.presentmon_task())
    app.start_check()
    return go("progress")


def check_again(app: App, _fields: Fields) -> Response:
    app.start_check()
    return go("./")


def measure(app: App, fields: Fields) -> Response:
    if app.diagnosis is None:
        raise UsageError("This PC is still being checked. Measure when that is done.")
    choices = read_form(fields, RunChoices)
    if choices.headless or not has_window(app.diagnosis):
        choices = replace(choices, headless=True, monitor=None)
    app.start(run_task(app.library, app.diagnosis, choices))
    return go("progress")


def add_to_menu(app: App, _fields: Fields) -> Response:
    folder = app.library.folder
    desktop.install_entry(None if folder == default_library().resolve() else folder)
    app.notes.append(Note("framepath is now in your applications menu."))
    return go("./")


def close(app: App, _fields: Fields) -> Response:
    if app.check:
        app.check.cancel.set()
    app.runner.stop()
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    return HTMLResponse(fill("closed"), headers={"Content-Security-Policy": policy})
