"""Made-up kernel traces, in both systems' containers, that agree with a simulated block's marks."""

import struct
from collections import defaultdict

from msgspec.structs import replace

from framepath.tracing import etw, tracefs
from framepath.tracing.path import Threads, add_trace

from support.synthetic import make_result

GENERATOR, CONSUMER, MAIN, HOG, DECOY = 101, 102, 100, 201, 301
NAMES = {0: "swapper", GENERATOR: "python", CONSUMER: "python", MAIN: "python", HOG: "backup", DECOY: "decoy"}
GAME, PRESENTER, WORKER = 500, 501, 502
# Linux's state and Windows' reason, for a thread that leaves its CPU.
WAITS = {None: (1, 6), "stopped": (4, 5), "blocked": (2, 0), "timed": (1, 4)}
OWN_PROCESSES = frozenset({MAIN})
DRIVERS = ("timer.sys", "gpu.sys", "Wdf01000.sys", "ndis.sys", "storport.sys", "nvlddmkm.sys", "local_timer")
DRIVER_BASE, DRIVER_BYTES = 0xFFFFF80000000000, 0x10000
NET_RX = 3
PAGE_BYTES, BUFFER_BYTES = 4096, 8192
PAGE_FORMAT = "field: local_t commit;\toffset:8;\tsize:8;\nfield: char data;\toffset:16;\tsize:4080;\n"
LAYOUTS = {
    "sched/sched_switch": {"prev_comm": "16s", "prev_pid": "i", "prev_state": "q", "next_pid": "i"},
    "sched/sched_waking": {"pid": "i"},
    "sched/sched_migrate_task": {"pid": "i", "orig_cpu": "i"},
    "irq/irq_handler_entry": {"irq": "i", "name": "I", "text": "128s"},
    "irq/irq_handler_exit": {"irq": "i"},
    "irq/softirq_entry": {"vec": "I"},
    "irq/softirq_exit": {"vec": "I"},
    "workqueue/workqueue_execute_start": {"function": "Q"},
}
COMMON = {"common_type": "H", "common_flags": "B", "common_preempt_count": "B", "common_pid": "i"}


def process_of(thread):
    return MAIN if thread in (GENERATOR, CONSUMER) else GAME if thread in (PRESENTER, WORKER) else thread


def kernel_format(event):
    lines, offset = [f"ID: {list(LAYOUTS).index(event) + 1}"], 0
    for name, code in (COMMON | LAYOUTS[event]).items():
        lines.append(f"\tfield:int {name};\toffset:{offset};\tsize:{struct.calcsize(code)};")
        offset += struct.calcsize(code)
    return "\n".join(lines)


def etl_event(hook, ticks, payload, version=2):
    event = struct.pack("<BBBBHHQ", version, 0, 0x11, 0xC0, 16 + len(payload), hook, ticks) + payload
    return event + bytes(-len(event) % 8)


def etl_buffer(cpu, events, flags=0):
    body = b"".join(events)
    header = struct.pack("<I36xH6xIH18x", BUFFER_BYTES, cpu, 72 + len(body), flags)
    return (header + body).ljust(BUFFER_BYTES, b"\xff")


def etl_header(cpus=8, frequency_hz=10**9):
    payload = struct.pack("<12xI28xII204xQ8xII", cpus, 8, 0, frequency_hz, 1, 0)
    return etl_buffer(0, [struct.pack("<BBBBHH8xQ8x", 2, 0, 2, 0xC0, 32 + len(payload), 0, 0) + payload])


class Script:
    """Each call adds an event to both traces. A DPC of Windows is a softirq of Linux."""

    def __init__(self, names=None):
        self.linux, self.windows = defaultdict(list), defaultdict(list)
        self.names = NAMES | (names or {})

    def _linux(self, cpu, at, event, *values, flags=0, pid=0):
        codes = "".join((COMMON | LAYOUTS[event]).values())
        record = struct.pack(f"<{codes}", list(LAYOUTS).index(event) + 1, flags, 0, pid, *values)
        self.linux[cpu].append((int(at), record))

    def _windows(self, cpu, at, hook, payload):
        self.windows[cpu].append((int(at), etl_event(hook, int(at), payload)))

    def switch(self, cpu, at, old, new, preempted=False, wait=None):
        state, reason = WAITS[wait]
        self._linux(
            cpu, at, "sched/sched_switch", self.names[old].encode(), old, 256 if preempted else state, new
        )
        self._windows(
            cpu, at, etw.CSWITCH, struct.pack("<II4xBxB9x", new, old, reason, 1 if preempted else 5)
        )

    def run(self, cpu, thread, start, end, wait=None):
        self.switch(cpu, start, 0, thread, preempted=True)
        self.switch(cpu, end, thread, 0, wait=wait)

    def wake(self, cpu, at, thread, in_interrupt=False):
        self._linux(cpu, at, "sched/sched_waking", thread, flags=0x08 * in_interrupt)
        self._windows(cpu, at, etw.READY_THREAD, struct.pack("<I2xBx", thread, in_interrupt))

    def migrate(self, cpu, at, thread, left):
        self._linux(cpu, at, "sched/sched_migrate_task", thread, left)

    def work_item(self, cpu, at, thread, function):
        self._linux(cpu, at, "workqueue/workqueue_execute_start", function, pid=thread)

    def _routine(self, cpu, hook, start, end, driver):
        routine = DRIVER_BASE + DRIVERS.index(driver) * DRIVER_BYTES + 0x123
        self._windows(cpu, end, hook, struct.pack("<QQ4x", int(start), routine))

    def interrupt(self, cpu, start, end, driver):
        irq, name = DRIVERS.index(driver), driver.encode()
        self._linux(cpu, start, "irq/irq_handler_entry", irq, len(name) + 1 << 16 | 16, name)
        self._linux(cpu, end, "irq/irq_handler_exit", irq)
        self._routine(cpu, etw.ISRS[0], start, end, driver)

    def deferred(self, cpu, start, end):
        self._linux(cpu, start, "irq/softirq_entry", NET_RX)
        self._linux(cpu, end, "irq/softirq_exit", NET_RX)
        self._routine(cpu, etw.DPCS[1], start, end, "ndis.sys")

    def pages(self, lost=None):
        """A part for each CPU. `lost` is a CPU and an interval whose events the kernel overwrote."""
        parts = []
        for cpu, events in sorted(self.linux.items()):
            pages, missed, last = [], False, 0
            for at, record in sorted(events, key=lambda event: event[0]):
                if lost and cpu == lost[0] and lost[1] <= at < lost[2]:
                    missed = True
                    continue
                if missed or not pages or len(pages[-1][2]) + len(record) + 16 > PAGE_BYTES - 16:
                    pages.append((at, missed, bytearray()))
                    last, missed = at, False
                delta, body, last = at - last, pages[-1][2], at
                if delta >= 2**27:
                    body += struct.pack("<II", 30 | delta % 2**27 << 5, delta >> 27)
                    delta = 0
                if len(record) > 112:
                    body += struct.pack("<II", delta << 5, len(record) + 4) + record
                else:
                    body += struct.pack("<I", len(record) // 4 | delta << 5) + record
            raw = (struct.pack("<QQ", at, len(body) | missed << 31) + body for at, missed, body in pages)
            parts.append(cpu.to_bytes(4, "little") + b"".join(page.ljust(PAGE_BYTES, b"\0") for page in raw))
        return parts

    def etl(self, lost=None):
        rundown = []
        for place, driver in enumerate(DRIVERS):
            path = f"\\SystemRoot\\System32\\drivers\\{driver}\0".encode("utf-16-le")
            base = DRIVER_BASE + place * DRIVER_BYTES
            rundown.append(etl_event(0x1403, 1, struct.pack("<QQI36x", base, DRIVER_BYTES, 0) + path))
        for thread, name in self.names.items():
            about = struct.pack("<II64x", process_of(thread), thread) + f"{name}\0".encode("utf-16-le")
            rundown.append(etl_event(etw.THREAD_OPENING, 1, about, version=3))
            line = "C:\\Users\\somebody\\secret.txt".encode("utf-16-le")
            payload = struct.pack("<8xI28x", thread) + name.encode() + b"\0" + line
            rundown.append(etl_event(etw.PROCESS_OPENING, 1, payload, version=4))
        buffers = [etl_header(), etl_buffer(0, rundown)]
        for cpu, events in sorted(self.windows.items()):
            filled, missed = [([], 0)], False
            for at, event in sorted(events, key=lambda event: event[0]):
                if lost and cpu == lost[0] and lost[1] <= at < lost[2]:
                    missed = True
                    continue
                if missed or len(filled[-1][0]) == 100:
                    filled.append(([], 0x2 * missed))
                    missed = False
                filled[-1][0].append(event)
            buffers += [etl_buffer(cpu, *one) for one in filled]
        return b"".join(buffers)

    def activity(self, source, lost=None, damage=lambda data: data):
        lost_events = 1234 if lost else 0
        if source == "etw":
            return etw.read_etw(etw.EtwHead(lost_events), damage(self.etl(lost)), OWN_PROCESSES)
        head = tracefs.TracefsHead(
            {event: kernel_format(event) for event in LAYOUTS}, PAGE_FORMAT, lost_events
        )
        names = tracefs.Names(
            lambda thread, name: (process_of(thread), name), lambda at: f"function_{at:x}", OWN_PROCESSES
        )
        return tracefs.read_tracefs(head, map(damage, self.pages(lost)), names)


def script_of(block, in_the_way=None, names=None):
    """The generator is on CPU 0, the consumer on 1, and a decoy burns 2.

    `in_the_way(script, frame, start, end)` may fill a slow wake of the consumer.
    """
    signals, frames, script = block.tables["signals"], block.tables["frames"], Script(names)
    for deadline, woke, sent in zip(
        signals["deadline"], signals["generator_wake"], signals["signal"], strict=True
    ):
        script.interrupt(0, deadline + 1000, deadline + 5000, "timer.sys")
        script.wake(0, deadline + 3000, GENERATOR, in_interrupt=True)
        script.run(0, GENERATOR, woke - 1000, sent + 2000)
        script.wake(0, sent + 500, CONSUMER)
    script.run(1, CONSUMER, signals["deadline"][0] - 9000, signals["deadline"][0] - 8000)
    script.run(0, GENERATOR, signals["deadline"][0] - 9000, signals["deadline"][0] - 8000)
    for frame, (woke, waits, seen) in enumerate(
        zip(frames["consumer_wake"], frames["fence_wait"], frames["fence_seen"], strict=True)
    ):
        sent = signals["signal"][signals["frame_id"] == frame][0]
        if in_the_way and woke - sent > 1_000_000:
            in_the_way(script, frame, sent - 100_000, woke - 2000)
        script.run(1, CONSUMER, woke - 1000, waits + 1000)
        script.interrupt(1, seen - 30_000, seen - 20_000, "gpu.sys")
        script.wake(1, seen - 25_000, CONSUMER, in_interrupt=True)
        script.run(1, CONSUMER, seen - 1000, seen + 2000)
    script.run(2, DECOY, signals["deadline"][0] - 10**6, frames["slot_ready"][-1] + 10**6)
    return script


def hog(script, _frame, start, end):
    script.run(1, HOG, start, end)


def traced_result(in_the_way=hog, *, source="tracefs", stage="signal_to_consumer_wake", names=None, **fields):
    """Baseline, where every 50th signal is 3 ms late. Its blocks have been through the real parsers."""

    def adjust(_mode, _round, times_ms):
        times_ms[stage][25::50] += 3

    result = make_result(**{"modes": ("baseline",), "blocks": 2, "signals": 200, "adjust": adjust} | fields)
    result.settings = replace(result.settings, trace=True)
    for block in result.blocks:
        script = script_of(block, in_the_way, names)
        add_trace(block, script.activity(source), Threads(GENERATOR, CONSUMER), source)
    return result
