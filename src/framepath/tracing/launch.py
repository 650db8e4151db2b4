"""Starts the tracer on the supervisor's side, where the user can be asked for rights."""

import json
import secrets
import threading
from concurrent.futures import Future, wait
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Listener

from framepath.events import Tell, raise_if_cancelled
from framepath.results.survey import Ability
from framepath.tracing import rights
from framepath.tracing.link import Channel, TracerLink
from framepath.tracing.tracer.protocol import END, NAME_PREFIX, TraceError, socket_address, tracer_command

POLL_S, START_S = 0.1, 30
TRACER_ENDED = "The tracer ended before the run did."


class Relay:
    """Holds the one connection to a tracer, which ends when this process does."""

    def __init__(self, tracer: Channel) -> None:
        self.tracer = tracer
        self.turn = threading.Lock()
        self.workers: set[Channel] = set()
        self.link = TracerLink(socket_address(_new_name()), secrets.token_bytes(32))
        self.listener = Listener(self.link.address, authkey=self.link.key)
        threading.Thread(target=self._admit, daemon=True).start()

    def ask(self, verb: str) -> str | None:
        """Gives the reason, if it failed."""
        with self.turn:
            try:
                self.tracer.send_bytes(json.dumps([verb]).encode())
                head, *_ = iter(self.tracer.recv_bytes, END)
            except (OSError, EOFError):
                return TRACER_ENDED
        reason: str | None = json.loads(head).get("error")
        return reason

    def _admit(self) -> None:
        while True:
            with suppress(AuthenticationError, EOFError, ConnectionError):
                threading.Thread(target=self._pass_on, args=[self.listener.accept()], daemon=True).start()

    def _pass_on(self, worker: Channel) -> None:
        self.workers.add(worker)
        with worker, suppress(OSError, EOFError):
            while request := worker.recv_bytes():
                with self.turn:
                    self.tracer.send_bytes(request)
                    part = None
                    while part != END:
                        part = self.tracer.recv_bytes()
                        # The whole reply is taken even if the worker has gone, so the next starts clean.
                        with suppress(OSError):
                            worker.send_bytes(part)
        self.workers.discard(worker)
        if not self.workers:
            self.ask("close")


_relay: Relay | None = None
_declined: TracerLink | None = None
_by_dialog = False


def _new_name() -> str:
    return NAME_PREFIX + secrets.token_hex(8)


def _start(tell: Tell, by_dialog: bool) -> Relay:
    name = _new_name()
    connected: Future[Channel] = Future()
    with Listener(socket_address(name)) as listener:
        rights.start(tracer_command("serve", name), tell, by_dialog=by_dialog)
        threading.Thread(target=lambda: connected.set_result(listener.accept()), daemon=True).start()
        for _ in range(round(START_S / POLL_S)):
            raise_if_cancelled()
            if wait([connected], POLL_S).done:
                return Relay(connected.result())
    raise TraceError("The tracer did not start. Security software may have stopped it; try again.")


def ask_by_dialog() -> None:
    """As each of the app's tasks begins: it may ask for rights once, in the system's own window."""
    global _by_dialog, _declined
    _by_dialog, _declined = True, None


def reach_tracer(tell: Tell) -> TracerLink:
    """For one worker."""
    global _relay, _declined
    if _declined:
        return _declined
    if _relay is None or _relay.ask("ping"):
        try:
            _relay = _start(tell, _by_dialog)
        except rights.DeclinedError as error:
            # The user is asked once for a whole series of runs.
            _declined = TracerLink(reason=str(error))
            return _declined
        except TraceError as error:
            return TracerLink(reason=str(error))
    return _relay.link


def check_tracing() -> Ability:
    """Whether --trace would work. It asks for no rights; where it has them, it records and reads a trace."""
    if reason := rights.obstacle():
        return Ability("unavailable", reason)
    if not rights.has_rights():
        return Ability("needs_rights", rights.WOULD_ASK)
    reason = reach_tracer(lambda _: None).reason
    # A run that is being traced must keep its events.
    if _relay and not reason and not _relay.workers:
        reason = _relay.ask("sample")
        _relay.ask("close")
    if reason:
        return Ability("unavailable", reason)
    return Ability("ready", "Tracing can name the causes of spikes.")
