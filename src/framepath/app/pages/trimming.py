"""Which part of a game's log counts, and which of its programs is the game."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.responses import Response

from framepath.analysis.capture.parts import other_programs, part_of
from framepath.analysis.capture.series import capture_time_s
from framepath.app.context import App
from framepath.app.frame_chart import HEIGHT, WIDTH, frame_chart
from framepath.app.pages.common import Fields, go, page, read_form, text
from framepath.app.pages.reports import selection_in
from framepath.app.places import game_of
from framepath.app.renaming import give_name
from framepath.app.runner import Note
from framepath.app.selection import problem_with
from framepath.errors import UsageError
from framepath.reports.pages.names import counted
from framepath.results.reader import load
from framepath.results.trimming import trimmed
from framepath.session.trimming import Trimmed, TrimOptions, trim_files

MAX_S = 10**7


class TrimForm(Struct):
    keep: Literal["range", "steady", "whole"] = "range"
    from_s: Annotated[float, Meta(ge=0, le=MAX_S)] = 0
    to_s: Annotated[float, Meta(ge=0, le=MAX_S)] = MAX_S
    every: bool = False


def _logs(app: App, fields: Fields) -> tuple[list[Path], Path]:
    """The report's logs, and the one on the page: by default, the first that has been doubted."""
    library = app.library
    logs = [path for path in library.find(selection_in(fields).keys) if library.entry(path).kind == "game"]
    if not logs:
        raise UsageError("Only a game's log can be trimmed. A test's rounds are judged whole.")
    shown = text(fields, "shown")
    return logs, min(logs, key=lambda log: (library.key_of(log) != shown, not library.entry(log).may_trim))


def show(app: App, fields: Fields) -> Response:
    logs, path = _logs(app, fields)
    result = load(path)
    return page(
        app,
        "trim",
        selection=selection_in(fields),
        entries=[app.library.entry(log) for log in logs],
        entry=app.library.entry(path),
        chart=frame_chart(result),
        size=(WIDTH, HEIGHT),
        kept=part_of(result),
        others=other_programs(result),
    )


def trim(app: App, fields: Fields) -> Response:
    (logs, shown), form = _logs(app, fields), read_form(fields, TrimForm)
    paths = logs if form.every else [shown]
    if form.keep == "range":
        for path in paths:
            _check_range(app.library.entry(path).name, path, form)
        to_the_end = form.to_s >= capture_time_s(trimmed(load(shown))).max()
        options = TrimOptions(form.from_s, None if to_the_end else form.to_s)
        done = _apply(app, paths, options if form.from_s or not to_the_end else TrimOptions(undo=True))
    else:
        # The chart shows the whole log, so that is where the steady part is looked for.
        done = _apply(app, paths, TrimOptions(undo=True))
        done = _apply(app, paths, TrimOptions(steady=True)) if form.keep == "steady" else done
    frames = f"{counted(sum(one.after.frames for one in done), 'frame')} of {counted(len(done), 'log')}"
    app.notes.append(Note(f"These figures now count {frames}. Nothing was lost, so you can trim again."))
    return go(selection_in(fields).link())


def _check_range(name: str, path: Path, form: TrimForm) -> None:
    time_s = capture_time_s(trimmed(load(path)))
    if ((time_s >= form.from_s) & (time_s <= form.to_s)).sum() < 2 or form.to_s <= form.from_s:
        raise UsageError(
            f"From {form.from_s:g} to {form.to_s:g} seconds, {name} has too few frames to keep. "
            f"It is {time_s.max():.1f} seconds long. Choose a start, and a later end."
        )


def choose_program(app: App, fields: Fields) -> Response:
    _, path = _logs(app, fields)
    swap_chain, _, process = text(fields, "program").partition(" ")
    [done] = _apply(app, [path], TrimOptions(process=process or None, swap_chain=swap_chain or None))
    app.notes.append(Note(f"These figures are now those of {done.after.application or 'that program'}."))
    selection, entry = selection_in(fields), app.library.entry(path)
    # A game that was named after the wrong program is renamed. A name that the user gave stays.
    if entry.game == game_of(done.before.application):
        key = app.library.key_of(give_name(app.library, path, entry.name, game_of(done.after.application)))
        selection = selection._replace(keys=[key if each == entry.key else each for each in selection.keys])
    # The report's other logs may now be of another game.
    if problem_with([app.library.entry(each) for each in app.library.find(selection.keys)]):
        return go(selection.link("trim") + "#program")
    return go(selection.link())


def _apply(app: App, paths: Sequence[Path], options: TrimOptions) -> list[Trimmed]:
    before = [path.stat() for path in paths]
    try:
        return trim_files(paths, options)
    finally:
        # A file's time is the only date that a log may have.
        for path, status in zip(paths, before, strict=True):
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        app.library.forget(paths)
