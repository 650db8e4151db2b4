"""Asks the tracer, and remembers why it can't be asked any more."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Client
from pathlib import Path
from typing import TypeVar

import msgspec

from framepath.tracing.link import Channel, TracerLink
from framepath.tracing.raw import MALFORMED
from framepath.tracing.tracer.protocol import END, TraceError

# Less than the supervisor's patience with a silent worker.
ANSWER_S = 20
PROC_PID_INIT_INO = 0xEFFFFFFC
Head = TypeVar("Head")


class Outcome(msgspec.Struct):
    error: str | None = None
    names: list[str | None] = []
    process: int | None = None


class TracerClient:
    def __init__(self, link: TracerLink) -> None:
        self.link = link
        self.reason = link.reason
        """Why nothing further can be traced."""
        self.channel: Channel | None = None
        self.function_at = cache(lambda address: self.ask(Outcome, "symbols", address)[0].names[0])

    def command(self, *request: object) -> None:
        if self.reason:
            return
        try:
            self.ask(Outcome, *request)
        except TraceError as error:
            self.reason = str(error)

    def ask(self, kind: type[Head], *request: object) -> tuple[Head, Iterator[bytes]]:
        """The parts arrive as they are used, so that only one CPU's bytes are held at a time."""
        with self._talking():
            if self.channel:
                # What the last reply still holds.
                for _ in self.parts:
                    pass
            self.channel = self.channel or Client(self.link.address, authkey=self.link.key)
            self.channel.send_bytes(json.dumps(request).encode())
        self.parts: Iterator[bytes] = iter(self._receive, END)
        head = next(self.parts)
        try:
            if error := msgspec.json.decode(head, type=Outcome).error:
                raise TraceError(error)
            return msgspec.json.decode(head, type=kind), self.parts
        except msgspec.DecodeError as error:
            raise TraceError(MALFORMED) from error

    def close(self) -> None:
        if self.channel:
            self.command("close")
            self.channel.close()
            self.channel = None

    def _receive(self) -> bytes:
        assert self.channel
        with self._talking():
            if not self.channel.poll(ANSWER_S):
                raise TimeoutError
            return self.channel.recv_bytes()

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError) as error:
            self.reason = "The tracer ended, or stopped answering, before the run did."
            raise TraceError(self.reason) from error


def sees_the_kernels_ids() -> bool:
    """False in a container, whose threads have other ids than the trace gives them."""
    with suppress(OSError):
        return Path("/proc/self/ns/pid").stat().st_ino == PROC_PID_INIT_INO
    return True
