"""Adding files: the drop, and the grid that is checked before it is kept."""

from starlette.datastructures import UploadFile
from starlette.responses import Response

from framepath.app import adding
from framepath.app.context import App
from framepath.app.library import MAX_NAME_CHARACTERS, checked_name
from framepath.app.links import link
from framepath.app.pages.common import Fields, go, page, text, texts
from framepath.app.places import ANOTHER_PC, NO_OWNER, THIS_PC
from framepath.app.runner import Note
from framepath.app.selection import problem_with
from framepath.errors import UsageError
from framepath.reports.pages.names import counted


def add(app: App, fields: Fields) -> Response:
    files = (file for file in fields.getlist("files") if isinstance(file, UploadFile))
    uploads = [adding.Upload(file.filename, file.file) for file in files if file.filename]
    if not uploads:
        raise UsageError("No file was chosen. Choose a game's log, or a .framepath result.")
    drop = adding.receive(app.library, uploads)
    if drop.files:
        return go(link("grid", drop=drop.key))
    app.notes += [Note(reason, "bad") for reason in drop.refusals]
    return go("library")


def show_grid(app: App, fields: Fields) -> Response:
    if not (drop := adding.waiting(app.library).get(text(fields, "drop"))):
        return go("library")
    entries = app.library.entries()
    return page(
        app,
        "grid",
        drop=drop,
        in_use=sorted({(entry.game, entry.name) for entry in entries}),
        games=sorted({entry.game for entry in entries} - {""}),
        owners=sorted({entry.owner for entry in entries} - {"", THIS_PC, NO_OWNER}),
    )


def keep(app: App, fields: Fields) -> Response:
    if not (drop := adding.waiting(app.library).get(text(fields, "drop"))):
        return go("library")
    cells = {
        str(number): (checked_name(game) or was[0], checked_name(name) or was[1])
        for number, (was, game, name) in enumerate(
            zip(drop.cells, texts(fields, "game"), texts(fields, "label"), strict=False)
        )
    }
    chosen = {}
    for number, file in enumerate(drop.files):
        if str(number) in texts(fields, "file"):
            game, name = cells.get(str(drop.cells.index((file.game, file.name))), (file.game, file.name))
            place = text(fields, f"cell-{number}")
            apart = game, f"{name} {file.stem}"[-MAX_NAME_CHARACTERS:]
            chosen[number] = apart if place == "own" else cells.get(place, (game, name))
    owner = {"this": THIS_PC, "other": checked_name(text(fields, "owner")) or ANOTHER_PC}
    paths = adding.keep(app.library, drop, chosen, owner.get(text(fields, "whose"), NO_OWNER))
    app.notes.append(Note(f"Added {counted(len(paths), 'result')}." if paths else "Nothing was added."))
    keys = set(map(app.library.key_of, paths))
    entries = [entry for entry in app.library.entries() if entry.key in keys]
    readable = entries and entries[0].kind != "damaged" and not problem_with(entries)
    return go(link("report", entry=[entry.key for entry in entries]) if readable else "library")


def discard(app: App, fields: Fields) -> Response:
    if drop := adding.waiting(app.library).get(text(fields, "drop")):
        adding.discard(app.library, drop)
        app.notes.append(Note("Nothing was added. Your own files are as they were."))
    return go("library")
