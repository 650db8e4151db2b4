"""Traces the blocks that ask for it, and keeps the spans on their signals' paths."""

import sys
from collections.abc import Callable

from framepath.events import Notice
from framepath.recorder import Recorder
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Block
from framepath.results.trace import BlockTrace
from framepath.tracing import etw, tracefs
from framepath.tracing.activity import Activity
from framepath.tracing.client import TracerClient, sees_the_kernels_ids
from framepath.tracing.link import TracerLink
from framepath.tracing.path import Threads, add_trace
from framepath.tracing.tracer.protocol import TraceError

if sys.platform == "win32":
    from framepath.tracing.etl import CLOCK_QPC as HOST_CLOCK

    SOURCE = "etw"
else:
    from framepath.host.linux import HOST_CLOCK

    SOURCE = "tracefs"


class KernelTrace(Recorder):
    def __init__(
        self, link: TracerLink | None, own_processes: frozenset[int], tell: Callable[[Notice], None]
    ) -> None:
        self.wanted = False
        """Whether to trace the next block."""
        self.tracer = TracerClient(link or TracerLink(reason="No tracer was started for this run."))
        self.tell = tell
        self.resting = True
        self.own_processes = own_processes
        self.told = False

    def begin_block(self) -> None:
        if self.wanted:
            self.tracer.command("start", HOST_CLOCK)
        elif not self.resting:
            self.tracer.command("rest")
        self.resting = not self.wanted
        if self.wanted and self.tracer.reason and not self.told:
            self.tell(Notice(f"Measuring without a trace. {self.tracer.reason}"))
            self.told = True

    def end_work(self) -> None:
        if self.wanted:
            self.tracer.command("stop")

    def collect(self, block: Block) -> None:
        ids = block.tables.pop("threads", None)
        if not self.wanted or block.mode not in LATENCY_MODES:
            return
        threads = None
        if ids and sees_the_kernels_ids():
            threads = Threads(int(ids["generator"][0]), int(ids["consumer"][0]))
        try:
            if self.tracer.reason:
                raise TraceError(self.tracer.reason)
            add_trace(block, self._read(), threads, SOURCE)
        except TraceError as error:
            block.trace = BlockTrace(source=SOURCE, reason=str(error))

    def finish(self) -> None:
        if self.tracer.channel:
            self.tracer.command("close")

    def _read(self) -> Activity:
        if sys.platform == "win32":
            head, parts = self.tracer.ask(etw.EtwHead, "read")
            return etw.read_etw(head, b"".join(parts), self.own_processes)
        else:
            names = tracefs.Names(tracefs.process_of, self.tracer.function_at, self.own_processes)
            return tracefs.read_tracefs(*self.tracer.ask(tracefs.TracefsHead, "read"), names)
