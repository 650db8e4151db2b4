"""Progress on stderr. It is drawn only as a step begins, so that no terminal is at work during a block."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from framepath.actions import with_hint
from framepath.cli.interrupts import raise_swallowed_interrupt
from framepath.events import Notice, Status, Tell
from framepath.reports.text import console, printable


@contextmanager
def progress_bar() -> Iterator[Tell]:
    screen = console(stderr=True)
    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=screen, auto_refresh=False, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=1)
    told: set[str] = set()

    def tell(news: Status | Notice) -> None:
        if isinstance(news, Notice):
            # Each of several runs gives the same notices.
            if news.text not in told:
                screen.print(printable(with_hint(news.text, news.action)), soft_wrap=True)
            told.add(news.text)
            return
        raise_swallowed_interrupt()
        if not screen.is_interactive:
            screen.print(f"{news.done:4.0%} {news.text}", soft_wrap=True)
        elif news.needs_terminal:
            bar.stop()
        else:
            bar.update(task, description=news.text, completed=news.done, refresh=True)
            bar.start()

    try:
        yield tell
    finally:
        if screen.is_interactive:
            bar.stop()
