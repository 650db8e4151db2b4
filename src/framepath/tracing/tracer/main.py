"""Serves one session's requests, and leaves nothing behind however that session ends."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Client

from framepath.tracing.tracer.protocol import END, Reply, TraceError, socket_address, tracer_command

if sys.platform == "win32":
    from framepath.tracing.tracer.windows import EtwSession as Session
    from framepath.tracing.tracer.windows import remove

    NO_WINDOW = subprocess.CREATE_NO_WINDOW
else:
    from framepath.tracing.tracer.linux import TracefsSession as Session
    from framepath.tracing.tracer.linux import remove

    NO_WINDOW = 0

# Long enough that a series of runs asks for rights once.
IDLE_S = 600
MAX_REQUEST_BYTES = 2**16
REMOVAL_TRIES, REMOVAL_PAUSE_S = 50, 0.1


class Tracer:
    def __init__(self, name: str) -> None:
        self.name = name
        self.session: Session | None = None
        self.janitor: subprocess.Popen[bytes] | None = None

    def answer(self, verb: str, *numbers: int) -> Reply:
        if verb == "ping":
            return {"process": os.getpid()}, ()
        if verb == "close":
            self.close()
            return {}, ()
        session = self.session or self.open()
        if verb == "start":
            session.start(*numbers)
        elif verb == "stop":
            session.stop()
        elif verb == "rest":
            session.rest()
        elif verb == "sample":
            session.start()
            session.stop()
            return session.read()
        elif verb == "read":
            return session.read()
        elif verb == "symbols":
            return {"names": session.symbols(numbers)}, ()
        return {}, ()

    def open(self) -> Session:
        session = self.session = Session(self.name)
        # After the session, so that it sees the same mounts.
        self.janitor = subprocess.Popen(
            tracer_command("clean", self.name), stdin=subprocess.PIPE, creationflags=NO_WINDOW
        )
        try:
            session.open()
        except (OSError, TraceError):
            self.close()
            raise
        return session

    def close(self) -> None:
        if self.session:
            self.session.close()
        if self.janitor:
            self.janitor.kill()
            self.janitor.communicate()
        self.session = self.janitor = None


def serve(name: str) -> None:
    tracer = Tracer(name)
    try:
        with Client(socket_address(name)) as caller:
            while caller.poll(None if tracer.session else IDLE_S):
                request = json.loads(caller.recv_bytes(MAX_REQUEST_BYTES))
                try:
                    head, parts = tracer.answer(*request)
                except TraceError as error:
                    head, parts = {"error": str(error)}, ()
                except OSError as error:
                    head, parts = {"error": f"The system refused the trace ({error.strerror})."}, ()
                caller.send_bytes(json.dumps(head).encode())
                for part in parts:
                    caller.send_bytes(part)
                caller.send_bytes(END)
    finally:
        tracer.close()


def clean_after_tracer(name: str) -> None:
    """A trace outlives its owner, so this waits for a tracer that is killed outright."""
    sys.stdin.buffer.read()
    for _ in range(REMOVAL_TRIES):
        if remove(name):
            return
        time.sleep(REMOVAL_PAUSE_S)


def main() -> None:
    role, name = sys.argv[1:]
    if role == "clean":
        clean_after_tracer(name)
        return
    if sys.platform != "win32":
        # Away from sudo, from the terminal's Ctrl-C, and from a kill of the caller's whole tree.
        if os.fork():
            os._exit(0)
        os.setsid()
        os.chdir("/")
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in sys.stdin, sys.stdout, sys.stderr:
            os.dup2(nowhere, stream.fileno())
    with suppress(EOFError, OSError):
        serve(name)
