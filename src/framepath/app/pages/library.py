"""The library's list, and what changes it."""

from collections import Counter

from starlette.datastructures import UploadFile
from starlette.responses import Response

from framepath.app import adding, trash, trials
from framepath.app.context import App
from framepath.app.guard import MAX_UPLOAD_BYTES
from framepath.app.history import history_page
from framepath.app.library import checked_name
from framepath.app.pages.common import Fields, go, page, text, texts
from framepath.app.runner import Note
from framepath.errors import UsageError
from framepath.reports.pages.names import counted
from framepath.results.relabel import relabel


def listing(app: App, _fields: Fields) -> Response:
    entries = app.library.entries()
    return page(
        app,
        "library",
        entries=entries,
        repeats=Counter((entry.kind, entry.name) for entry in entries if entry.kind in ("run", "game")),
        history=history_page(entries, app.diagnosis.system.cpu if app.diagnosis else None),
        waiting=trials.unfinished(app.library),
        deletions=trash.deletions(app.library),
        folder=str(app.library.folder),
        max_bytes=MAX_UPLOAD_BYTES,
        max_files=adding.MAX_FILES,
    )


def add(app: App, fields: Fields) -> Response:
    files = (file for file in fields.getlist("files") if isinstance(file, UploadFile))
    uploads = [adding.Upload(file.filename, file.file) for file in files if file.filename]
    if not uploads:
        raise UsageError("No file was chosen. Choose a game's log, or a .framepath result.")
    added = adding.add(app.library, uploads, checked_name(text(fields, "label")))
    if added.paths:
        app.notes.append(Note(f"Added {counted(len(added.paths), 'result')}."))
    app.notes += [Note(reason, "bad") for reason in added.refusals]
    return go("library")


def ask_for_name(app: App, fields: Fields) -> Response:
    paths = app.library.find(texts(fields, "entry"))
    return page(app, "rename", entries=[app.library.entry(path) for path in paths])


def rename(app: App, fields: Fields) -> Response:
    paths = app.library.find(texts(fields, "entry"))
    if not (name := checked_name(text(fields, "label"))):
        raise UsageError("The name is empty. Type one.")
    for path in paths:
        relabel(path, name)
        # Where a file system keeps coarse times, the file may look unchanged.
        app.library.known.pop(app.library.key_of(path), None)
    app.notes.append(Note(f"Renamed {counted(len(paths), 'result')} to {name}."))
    return go("library")


def delete(app: App, fields: Fields) -> Response:
    paths = app.library.find(texts(fields, "entry"), to_read=False)
    what = app.library.entry(paths[0]).name if len(paths) == 1 else counted(len(paths), "result")
    app.notes.append(Note(f"Deleted {what}.", undo=trash.delete(app.library, paths)))
    return go("library")


def undo(app: App, fields: Fields) -> Response:
    count = trash.restore(app.library, text(fields, "deletion"))
    app.notes.append(Note(f"Put {counted(count, 'result')} back."))
    return go("library")


def empty_trash(app: App, _fields: Fields) -> Response:
    trash.empty(app.library)
    app.notes.append(Note("The deleted results are gone for good."))
    return go("library")
