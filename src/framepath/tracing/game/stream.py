"""Empties the kernel's buffers into the spool while a game is recorded, on a thread that gives way to it."""

import os
import sys
import threading
import time
from contextlib import ExitStack, suppress

import platformdirs

from framepath.events import Tell
from framepath.findings.stutters import IN_A_CONTAINER, spool_unwritable
from framepath.scratch import scratch_file
from framepath.tracing import etw, tracefs
from framepath.tracing.activity import FOREVER
from framepath.tracing.client import Outcome, TracerClient, sees_the_kernels_ids
from framepath.tracing.etl import CLOCK_QPC
from framepath.tracing.game.readers import EtwReader, TracefsReader
from framepath.tracing.game.spool import Spool
from framepath.tracing.launch import reach_tracer
from framepath.tracing.link import TracerLink
from framepath.tracing.tracer.protocol import TraceError

if sys.platform == "win32":
    # Each read makes Windows begin another file.
    SOURCE, READ_EVERY_S = "etw", 2
else:
    SOURCE, READ_EVERY_S = "tracefs", 1
# The kernel's buffers, which hold about 8 s at 100,000 switches a second.
BUFFERS_KB = 128 * 1024
NICENESS = 10
THREAD_PRIORITY_BELOW_NORMAL, CURRENT_THREAD = -1, -2


def _give_way() -> None:
    """Not the very lowest priority, at which a game that keeps every CPU busy would make it lose events."""
    if sys.platform == "win32":
        import ctypes

        ctypes.WinDLL("kernel32").SetThreadPriority(
            ctypes.c_void_p(CURRENT_THREAD), THREAD_PRIORITY_BELOW_NORMAL
        )
    else:
        # Linux applies both to the calling thread alone. A batch thread preempts no other as it wakes.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            os.nice(NICENESS)


def open_tracer(tell: Tell) -> TracerClient:
    """With a `reason` if there can be no trace. An open one waits for as long as the game takes to start."""
    tracer = TracerClient(reach_tracer(tell) if sees_the_kernels_ids() else TracerLink(reason=IN_A_CONTAINER))
    tracer.command("open")
    return tracer


class TraceStream:
    """One trace. Making it starts it, or raises TraceError."""

    def __init__(self, tracer: TracerClient, stack: ExitStack) -> None:
        if tracer.reason:
            raise TraceError(tracer.reason)
        self.tracer, self.stopping = tracer, threading.Event()
        self.cut_short: str | None = None
        """Why the trace ended before it was told to."""
        try:
            # The temporary folder is often in memory. The file has no name, so not even a kill leaves it.
            folder = platformdirs.user_cache_path("framepath", appauthor=False, ensure_exists=True)
            self.spool = Spool(stack.enter_context(scratch_file(folder)))
        except OSError as error:
            raise TraceError(spool_unwritable(error.strerror)) from error
        self.own_processes = {os.getpid(), self.tracer.ask(Outcome, "ping")[0].process or os.getpid()}
        if sys.platform == "win32":
            self.census = EtwReader()
            self.tracer.ask(Outcome, "start", CLOCK_QPC)
        else:
            self.census = TracefsReader(self._function_at)
            # MangoHud's clock.
            self.tracer.ask(Outcome, "start", time.CLOCK_MONOTONIC_RAW, BUFFERS_KB)
            self.census.list_threads()
        self.thread = threading.Thread(target=self._keep_reading, daemon=True)
        self.thread.start()
        stack.callback(self._join)

    def _function_at(self, address: int) -> str | None:
        return None if self.tracer.reason else self.tracer.function_at(address)

    def _keep_reading(self) -> None:
        _give_way()
        while not self.cut_short and not self.stopping.wait(READ_EVERY_S):
            self._read()
        if self.cut_short:
            self.tracer.command("stop")

    def _read(self) -> None:
        try:
            if sys.platform == "win32":
                reading = self.census.read(*self.tracer.ask(etw.EtwHead, "read"), self.spool.sources)
            else:
                reading = self.census.read(*self.tracer.ask(tracefs.TracefsHead, "read"), self.spool.sources)
            self.spool.add(reading)
        except TraceError as error:
            self.cut_short = str(error)
        except OSError as error:
            self.cut_short = spool_unwritable(error.strerror)

    def _join(self) -> None:
        self.stopping.set()
        self.thread.join()

    def stop(self) -> None:
        self._join()
        if not self.cut_short:
            self.tracer.command("stop")
            self._read()
        self.tracer.command("rest")
        if self.cut_short:
            self.spool.gaps.append((self.spool.whole_until_ns, FOREVER[1]))
