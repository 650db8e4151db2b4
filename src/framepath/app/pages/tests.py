"""Test a change, and find a frame cap: choosing an experiment, seeing what it will do, and starting it."""

from http import HTTPStatus

import msgspec
from msgspec.structs import replace
from starlette.responses import Response

from framepath.app import games, recipes, trials
from framepath.app.choices import has_window
from framepath.app.context import App
from framepath.app.links import link
from framepath.app.pages.common import Fields, checked_page, go, page, read_form, text
from framepath.app.pages.games import game_fields
from framepath.app.recipes import Recipe
from framepath.app.runner import Note
from framepath.app.trials import Trial

OUT_OF_DATE = "Nothing was started, because this changed after your page showed it. Read it again."


class Anew(msgspec.Struct):
    """How a new test differs from the one that it is `like`."""

    longer: bool = False
    rounds: int | None = None
    settle_s: float | None = None
    patient: bool = False
    token: str = ""


def choose(app: App, _fields: Fields) -> Response:
    window = bool(app.diagnosis and has_window(app.diagnosis))
    return checked_page(
        app,
        "tests",
        sweeps={key: sweep for key, sweep in recipes.SWEEPS.items() if window or not sweep.needs_window},
        tweaks=games.tweaks(),
        plans=app.library.plans(),
        folder=str(app.library.folder),
    )


def choose_cap(app: App, fields: Fields) -> Response:
    recordings = [entry for entry in app.library.entries() if entry.kind == "game"]
    own = text(fields, "own") == "true"
    chosen = text(fields, "entry") or (recordings[0].key if own and recordings else "")
    return checked_page(app, "cap", recordings=recordings, chosen=chosen, fps_range=recipes.FPS_RANGE)


def _trial(app: App, fields: Fields) -> Trial:
    if key := text(fields, "entry"):
        return Trial.begun_in(app.library, app.library.find([key])[0])
    recipe = _anew(app, like, fields) if (like := text(fields, "like")) else read_form(fields, Recipe)
    if app.diagnosis and not has_window(app.diagnosis):
        recipe = replace(recipe, headless=True)
    same_page = (trial for _, trial, _ in trials.begun(app.library) if trial.recipe == recipe)
    return (next(same_page, None) if recipe.token else None) or Trial(app.library, recipe)


def _anew(app: App, key: str, fields: Fields) -> Recipe:
    earlier, asked = Trial.begun_in(app.library, app.library.find([key])[0]), read_form(fields, Anew)
    recipe = earlier.recipe
    if asked.longer and earlier.record:
        recipe = recipe.longer(earlier.record, asked.rounds)
    settle_s, patient = asked.settle_s or recipe.settle_s, asked.patient or recipe.patient
    return replace(recipe, settle_s=settle_s, patient=patient, token=asked.token[:32])


def _naming(trial: Trial) -> dict[str, str]:
    """The fields that name it in a request."""
    if trial.folder:
        return {"entry": trial.library.key_of(trial.folder)}
    fields = msgspec.to_builtins(trial.recipe)
    return {name: str(value) for name, value in fields.items() if value is not None and value is not False}


def review(app: App, fields: Fields) -> Response:
    trial = _trial(app, fields)
    # A finished test has a page of its own here, since leading on to its report would trap the Back button.
    template = "tested" if trial.finished else "test"
    return page(app, template, HTTPStatus.OK, trial=trial, naming=_naming(trial), **game_fields(app))


def start(app: App, fields: Fields) -> Response:
    trial, game = _trial(app, fields), read_form(fields, games.GameChoices)
    if trial.finished:
        return go(link("report", **_naming(trial)))
    if text(fields, "shown") != trial.digest:
        app.notes.append(Note(OUT_OF_DATE, "bad"))
        return go(link("test", **_naming(trial)))
    app.game = game.game or app.game
    app.start(trial.task(game))
    return go("progress")
