"""The page of a task under way. It holds one connection, which speaks only when the session does."""

import asyncio
import json
from collections.abc import AsyncIterator

from starlette.responses import Response, StreamingResponse

from framepath.app.context import App
from framepath.app.pages.common import Fields, go, page, text
from framepath.app.runner import Task
from framepath.reports.text import printable


def progress(app: App, _fields: Fields) -> Response:
    task = app.task
    if task is None:
        return go("./")
    if not task.finished:
        return page(app, "progress", task=task)
    if not task.seen:
        task.seen = True
        app.notes += task.notes
    return go(task.destination)


def cancel(app: App, fields: Fields) -> Response:
    """By number, so that a forgotten tab can't cancel a later task."""
    if app.task and str(app.task.number) == text(fields, "task"):
        app.task.cancel.set()
    return go("progress")


def events(app: App, fields: Fields) -> Response:
    task = next(
        (one for one in (app.task, app.check) if one and str(one.number) == text(fields, "task")), None
    )
    return StreamingResponse(_news(task), media_type="text/event-stream")


async def _news(task: Task | None) -> AsyncIterator[str]:
    loop, changed = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        loop.call_soon_threadsafe(changed.set)

    if task:
        task.watchers.append(wake)
        try:
            while not task.finished:
                step = task.step
                news = {"text": printable(step.text), "done": step.done}
                yield f"data: {json.dumps(news)}\n\n"
                await changed.wait()
                changed.clear()
        finally:
            task.watchers.remove(wake)
    if not (task and task.ends_app):
        yield "event: finished\ndata:\n\n"
