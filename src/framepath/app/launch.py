"""Starts the app, or opens the one that is running."""

import os
import socket
import sys
import threading
import time
import webbrowser
from pathlib import Path

from framepath.app import instance
from framepath.errors import FramepathError
from framepath.reports.text import printable

START_PATIENCE_S, PAUSE_S = 60, 0.2


def launch(folder: Path | None, port: int, *, browser: bool) -> None:
    library = (folder or instance.default_library()).resolve()
    try:
        library.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FramepathError(
            f"Can't keep results in {library}: {error.strerror}. Choose another folder with --library."
        ) from error
    state = instance.state_folder(library)
    deadline_s = time.monotonic() + START_PATIENCE_S
    while time.monotonic() < deadline_s:
        with instance.claimed(state) as first:
            if first:
                return _serve(library, state, port, browser=browser)
        if running := instance.find_running(state):
            address, ticket = running
            print(address, flush=True)
            print("framepath was already running, at that address.", file=sys.stderr)
            if browser:
                webbrowser.open(ticket)
            return
        time.sleep(PAUSE_S)
    raise FramepathError(f"An app is running on {library}, and doesn't answer. End it, and start again.")


def _serve(library: Path, state: Path, port: int, *, browser: bool) -> None:
    """Sessions run on this thread, so that Ctrl-C or a closed terminal ends them as it ends a command."""
    # Only now, so that a second start is quick, and light on a run that the first may be making.
    from framepath.app.context import App
    from framepath.app.guard import Guard
    from framepath.app.routes import application
    from framepath.app.server import serving

    try:
        listener = socket.create_server((instance.LOOPBACK, port))
    except OSError as error:
        raise FramepathError(
            f"Can't listen on port {port}: {os.strerror(error.errno or 0)}. Leave --port out."
        ) from error
    app = App(library, state)
    guard = Guard(application(app), listener.getsockname()[1])
    with listener, serving(guard, listener):
        instance.publish(state, guard.address)
        print(guard.address, flush=True)
        print(
            f"framepath is open at that address, and keeps results in {printable(str(library))}.\n"
            "Leave this window open while you use it. Ctrl-C ends it.",
            file=sys.stderr,
        )
        if browser:
            # Some browsers don't return until they are closed.
            threading.Thread(target=webbrowser.open, args=[guard.new_ticket()], daemon=True).start()
        app.runner.work()
