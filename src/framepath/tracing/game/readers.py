"""Reduces a trace one read at a time, and remembers from read to read whose each thread is."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from framepath.results.trace import PROCESS, UNKNOWN_PROCESS, Holder
from framepath.tracing import etw, tracefs
from framepath.tracing.activity import FOREVER, IDLE, Numbering, ThreadEvents, as_name
from framepath.tracing.etl import read_etl
from framepath.tracing.game.spool import Reading


class Census:
    def __init__(self) -> None:
        self.processes: etw.ValueHistory[int] = etw.ValueHistory()
        """By thread."""
        self.programs: etw.ValueHistory[str] = etw.ValueHistory()
        """By process."""
        self.thread_names: etw.ValueHistory[str] = etw.ValueHistory()
        self.lost_events = 0

    def holder_of(self, thread: int, time_ns: int, note: int | None) -> Holder:
        process = self.processes.at(thread, time_ns)
        return Holder(
            PROCESS, (process is not None and self.programs.at(process, time_ns)) or UNKNOWN_PROCESS
        )


class EtwReader(Census):
    def __init__(self) -> None:
        super().__init__()
        self.drivers: set[etw.Image] = set()

    def read(self, head: etw.EtwHead, parts: Iterable[bytes], sources: Numbering) -> Reading:
        etl = read_etl(b"".join(parts))
        self.drivers.update(etw.read_drivers(etl))
        self.processes.extend(etw.read_threads(etl))
        self.programs.extend(etw.read_processes(etl))
        self.thread_names.extend(etw.read_thread_names(etl))
        self.lost_events += head.lost_events
        return Reading(etw.read_cpus(etl, sorted(self.drivers), sources), etw.read_gaps(etl, head))


class TracefsReader(Census):
    def __init__(self, function_at: Callable[[int], str | None]) -> None:
        super().__init__()
        self.function_at = function_at
        self.programs = self.thread_names

    def list_threads(self) -> None:
        """Those that exist already. The trace tells of the others as they are made."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                name = as_name((process / "comm").read_bytes().removesuffix(b"\n"))
                self.programs.note(int(process.name), FOREVER[0], name)
                for thread in (process / "task").iterdir():
                    self.processes.note(int(thread.name), FOREVER[0], int(process.name))

    def read(self, head: tracefs.TracefsHead, parts: Iterable[bytes], sources: Numbering) -> Reading:
        reducer = tracefs.Reducer(head, sources)
        cpus = reducer.cpus(parts)
        for time_ns, thread, sibling in sorted(reducer.births):
            process = thread if sibling == thread else self.processes.at(sibling, time_ns)
            if process is not None:
                self.processes.note(thread, time_ns, process)
        start_ns = min((int(cpu.switches.time_ns[0]) for cpu in cpus if len(cpu.switches.old)), default=0)
        for thread, name in reducer.thread_names.items():
            self.thread_names.note(thread, start_ns, name)
            if thread not in self.processes.entries and (found := tracefs.process_of(thread, name)):
                self.processes.note(thread, start_ns, found[0])
        # The tracer counts from the trace's start. Only overwriting marks a page.
        unmarked = head.lost_events > self.lost_events and not reducer.gaps
        self.lost_events = head.lost_events
        for at, cpu in enumerate(cpus):
            # Idle states are too brief to matter to a game, and there is one for every other switch.
            work = np.flatnonzero(cpu.notes.thread != IDLE)
            cpus[at] = cpu._replace(notes=ThreadEvents(*(column[work] for column in cpu.notes)))
        return Reading(cpus, [FOREVER] if unmarked else reducer.gaps)

    def holder_of(self, thread: int, time_ns: int, note: int | None) -> Holder:
        thread_name = self.thread_names.at(thread, time_ns) or UNKNOWN_PROCESS
        if holder := tracefs.kernel_thread(thread_name, note, self.function_at):
            return holder
        name = self.programs.at(self.processes.at(thread, time_ns) or thread, time_ns) or thread_name
        return Holder(PROCESS, name, thread_name if thread_name != name else None)
