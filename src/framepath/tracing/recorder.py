"""Traces the blocks that ask for it, and keeps the spans on their signals' paths."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Client
from pathlib import Path
from typing import TypeVar

import msgspec

from framepath.events import Notice
from framepath.recorder import Recorder
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Block
from framepath.results.trace import BlockTrace
from framepath.tracing import etw, tracefs
from framepath.tracing.activity import Activity
from framepath.tracing.link import Channel, TracerLink
from framepath.tracing.path import Threads, add_trace
from framepath.tracing.raw import MALFORMED
from framepath.tracing.tracer.protocol import END, TraceError

if sys.platform == "win32":
    from framepath.tracing.etl import CLOCK_QPC as HOST_CLOCK

    SOURCE = "etw"
else:
    from framepath.host.linux import HOST_CLOCK

    SOURCE = "tracefs"

# Less than the supervisor's patience with a silent worker.
ANSWER_S = 20
PROC_PID_INIT_INO = 0xEFFFFFFC
Head = TypeVar("Head")


class Outcome(msgspec.Struct):
    error: str | None = None
    names: list[str | None] = []


class KernelTrace(Recorder):
    def __init__(
        self, link: TracerLink | None, own_processes: frozenset[int], tell: Callable[[Notice], None]
    ) -> None:
        self.wanted = False
        """Whether to trace the next block."""
        self.link = link or TracerLink(reason="No tracer was started for this run.")
        self.tell = tell
        self.reason = self.link.reason
        """Why no further block can be traced."""
        self.channel: Channel | None = None
        self.resting = True
        self.own_processes = own_processes
        self.function_at = cache(lambda address: self._ask(Outcome, "symbols", address)[0].names[0])
        self.told = False

    def begin_block(self) -> None:
        if self.wanted:
            self._command("start", HOST_CLOCK)
        elif not self.resting:
            self._command("rest")
        self.resting = not self.wanted
        if self.wanted and self.reason and not self.told:
            self.tell(Notice(f"Measuring without a trace. {self.reason}"))
            self.told = True

    def end_work(self) -> None:
        if self.wanted:
            self._command("stop")

    def collect(self, block: Block) -> None:
        ids = block.tables.pop("threads", None)
        if not self.wanted or block.mode not in LATENCY_MODES:
            return
        threads = None
        if ids and _sees_the_kernels_ids():
            threads = Threads(int(ids["generator"][0]), int(ids["consumer"][0]))
        try:
            if self.reason:
                raise TraceError(self.reason)
            add_trace(block, self._read(), threads, SOURCE)
        except TraceError as error:
            block.trace = BlockTrace(source=SOURCE, reason=str(error))

    def finish(self) -> None:
        if self.channel:
            self._command("close")

    def _command(self, *request: object) -> None:
        if self.reason:
            return
        try:
            self._ask(Outcome, *request)
        except TraceError as error:
            self.reason = str(error)

    def _read(self) -> Activity:
        if sys.platform == "win32":
            head, parts = self._ask(etw.EtwHead, "read")
            return etw.read_etw(head, b"".join(parts), self.own_processes)
        else:
            names = tracefs.Names(tracefs.process_of, self.function_at, self.own_processes)
            return tracefs.read_tracefs(*self._ask(tracefs.TracefsHead, "read"), names)

    def _ask(self, kind: type[Head], *request: object) -> tuple[Head, Iterator[bytes]]:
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


def _sees_the_kernels_ids() -> bool:
    with suppress(OSError):
        return Path("/proc/self/ns/pid").stat().st_ino == PROC_PID_INIT_INO
    return True
