"""The library's list, and what changes it."""

from collections import Counter

from starlette.responses import JSONResponse, Response

from framepath.app import adding, renaming, trash, trials
from framepath.app.context import App
from framepath.app.entry import date_text
from framepath.app.guard import MAX_UPLOAD_BYTES
from framepath.app.history import history_page
from framepath.app.library import checked_name
from framepath.app.links import link
from framepath.app.listing import View, groups_of
from framepath.app.pages.common import Fields, go, page, read_form, text, texts
from framepath.app.runner import Note
from framepath.app.selection import in_words, problem_with
from framepath.errors import UsageError
from framepath.reports.pages.names import counted


def listing(app: App, fields: Fields) -> Response:
    entries, view = app.library.entries(), read_form(fields, View)
    cpu = app.diagnosis.system.cpu if app.diagnosis else None
    groups = groups_of(entries, view, cpu)
    shown = [row.entry for rows in groups.values() for row in rows]
    return page(
        app,
        "library",
        total=len(entries),
        view=view,
        groups=groups,
        ticked=texts(fields, "entry"),
        repeats=Counter((each.kind, each.game, each.name) for each in shown if each.kind in ("run", "game")),
        history=history_page(entries, cpu),
        waiting=trials.unfinished(app.library),
        drops=adding.waiting(app.library),
        deletions=trash.deletions(app.library),
        renamings=renaming.renamings(app.library),
        date_text=date_text,
        folder=str(app.library.folder),
        max_bytes=MAX_UPLOAD_BYTES,
        max_files=adding.MAX_FILES,
    )


def explain_ticks(app: App, fields: Fields) -> Response:
    """What the list says beside its buttons, before anything is sent."""
    try:
        paths = app.library.find(texts(fields, "entry"), to_read=False)
    except UsageError as error:
        return JSONResponse({"text": error.message, "refused": True})
    entries = [app.library.entry(path) for path in paths]
    problem = problem_with(entries)
    comparable = len(entries) > 1 and not problem
    return JSONResponse(
        {
            "text": problem or in_words(entries),
            "refused": bool(problem),
            "comparable": comparable,
            "one_name": comparable and len({(each.name, each.owner) for each in entries}) == 1,
        }
    )


def ask_for_name(app: App, fields: Fields) -> Response:
    entries = [app.library.entry(path) for path in app.library.find(texts(fields, "entry"))]
    name, game = text(fields, "label"), text(fields, "game")
    return page(
        app,
        "rename",
        entries=entries,
        name=name,
        game=game,
        games=sorted({entry.game for entry in entries} - {""}),
        namesakes=renaming.namesakes(app.library, entries, name, game),
    )


def rename(app: App, fields: Fields) -> Response:
    keys, game = texts(fields, "entry"), checked_name(text(fields, "game"))
    paths = app.library.find(keys)
    if not (name := checked_name(text(fields, "label"))):
        raise UsageError("The name is empty. Type one.")
    entries = [app.library.entry(path) for path in paths]
    if text(fields, "agreed") != name and renaming.namesakes(app.library, entries, name, game):
        return go(link("rename", entry=keys, label=name, game=game or None))
    key = renaming.rename(app.library, paths, name, game)
    app.notes.append(Note(f"Renamed {counted(len(paths), 'result')} to {name}.", undo=key))
    return go("library")


def delete(app: App, fields: Fields) -> Response:
    paths = app.library.find(texts(fields, "entry"), to_read=False)
    what = app.library.entry(paths[0]).name if len(paths) == 1 else counted(len(paths), "result")
    app.notes.append(Note(f"Deleted {what}.", undo=trash.delete(app.library, paths)))
    return go("library")


def undo(app: App, fields: Fields) -> Response:
    if (key := text(fields, "deletion")).startswith(renaming.PREFIX):
        said = f"Gave {counted(renaming.undo(app.library, key), 'result')} the old name back."
    else:
        said = f"Put {counted(trash.restore(app.library, key), 'result')} back."
    app.notes.append(Note(said))
    return go("library")


def empty_trash(app: App, _fields: Fields) -> Response:
    trash.empty(app.library)
    app.notes.append(Note("The deleted results are gone for good."))
    return go("library")
