"""Recording a game, to learn why it stutters."""

from starlette.responses import Response

from framepath.app import games
from framepath.app.context import App
from framepath.app.pages.common import Fields, checked_page, go, read_form, text, texts


def game_fields(app: App) -> dict[str, object]:
    """What a form needs to ask for the game. No address can fill it in."""
    return {"game": app.game, "programs": games.running_programs() if games.ATTACHES else None}


def ask(app: App, fields: Fields) -> Response:
    choices, earlier = read_form(fields, games.RecordChoices), texts(fields, "entry")
    return checked_page(
        app,
        "record",
        label=choices.label,
        runs=choices.runs,
        earlier=earlier,
        total=text(fields, "total"),
        **game_fields(app),
    )


def record(app: App, fields: Fields) -> Response:
    choices = read_form(fields, games.RecordChoices)
    app.game = choices.game
    app.start(games.record_task(app.library, choices, texts(fields, "entry"), text(fields, "total")))
    return go("progress")
