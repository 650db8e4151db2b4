"""A made-up game's trace, in both systems' containers, with a cause planted in each stutter."""

from io import BytesIO
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from framepath.analysis.capture.summary import stutter_rows
from framepath.tracing import etw, tracefs
from framepath.tracing.activity import FOREVER
from framepath.tracing.game.presenter import LoggedFrames
from framepath.tracing.game.readers import EtwReader, TracefsReader
from framepath.tracing.game.spool import Spool
from framepath.tracing.game.stutters import GameTrace, Stutter, add_stutters

from support.captures import make_capture
from support.traces import (
    DECOY,
    GAME,
    HOG,
    LAYOUTS,
    PAGE_FORMAT,
    PRESENTER,
    WORKER,
    Script,
    kernel_format,
    process_of,
)

MS, US = 1_000_000, 1000
START_NS, STUTTER_MS = 5000 * MS, 90
PASSER_BY, SERVER = 401, 402
NAMES = {GAME: "game", PRESENTER: "present", WORKER: "ShaderCompiler", HOG: "indexer"}
NAMES |= {PASSER_BY: "passer-by", SERVER: "server"}


def _woken_by(script, at, driver):
    script.interrupt(1, at - 2 * US, at + 2 * US, driver)
    script.wake(1, at, PRESENTER, in_interrupt=True)


def _fill(script, cause, start, end):
    """From the presenter's leaving its CPU until it has it again. Gives the wait that it left for."""
    if cause == "poll":
        # The presenter sleeps and looks again, so nothing shows that it waits for the worker.
        script.wake(1, start - 10 * US, WORKER)
        script.run(2, HOG, start, end - 900 * US)
        script.run(2, WORKER, end - 899 * US, end - 100 * US)
    if cause in (None, "sleep", "poll"):
        _woken_by(script, end - 50 * US, "local_timer")
        return "timed"
    if cause == "program":
        # It takes the CPU while the game still sleeps.
        script.run(1, HOG, end - STUTTER_MS * MS - 30 * US, end - 30 * US)
        script.run(1, PASSER_BY, end - 25 * US, end - 5 * US)
        _woken_by(script, end - (STUTTER_MS - 5) * MS, "local_timer")
        return "timed"
    if cause in ("disk", "gpu", "network"):
        _woken_by(
            script, end - 50 * US, {"disk": "storport.sys", "gpu": "nvlddmkm.sys"}.get(cause, "ndis.sys")
        )
        return "blocked" if cause == "disk" else None
    if cause == "worker":
        script.wake(1, start - 10 * US, WORKER)
        script.run(2, WORKER, start + 10 * US, end - 40 * US)
    else:
        # A server that slept meanwhile, until a busy program happened to wake it.
        script.wake(3, end - 200 * US, SERVER)
        script.run(2, SERVER, end - 100 * US, end - 40 * US)
    script.wake(2, end - 50 * US, PRESENTER)
    return "stopped" if cause == "stop" else None


def game_script(presents_ns, causes):
    """The presenter is on CPU 1, and a decoy burns 3. `causes` are by the frames' rows."""
    script = Script(NAMES)
    script.run(3, DECOY, presents_ns[0] - 200 * MS, presents_ns[-1] + 200 * MS)
    for row, (present, following) in enumerate(pairwise([*presents_ns, presents_ns[-1] + 10 * MS]), 1):
        wait = _fill(script, causes.get(row), present + 100 * US, following - MS)
        script.run(1, PRESENTER, present - MS, present + 100 * US, wait)
    return script


def spooled(script, source, lost=None):
    spool = Spool(BytesIO())
    if source == "etw":
        census = EtwReader()
        spool.add(census.read(etw.EtwHead(1234 if lost else 0), [script.etl(lost)], spool.sources))
        return spool, census
    census = TracefsReader(lambda _: None)
    for thread, name in script.names.items():
        census.processes.note(thread, FOREVER[0], process_of(thread))
        census.thread_names.note(thread, FOREVER[0], name)
    formats = {event: kernel_format(event) for event in LAYOUTS}
    head = tracefs.TracefsHead(formats, PAGE_FORMAT, 1234 if lost else 0)
    spool.add(census.read(head, script.pages(lost), spool.sources))
    return spool, census


def traced_capture(causes, source="tracefs", *, frames=400, lost_in=None, jitter_ms=0, adjust=None):
    """`lost_in` is a row. On Linux the log's clock has an offset that must be found."""

    def stutter(times_ms):
        times_ms["frame_time"][list(causes)] += STUTTER_MS - 5
        if adjust:
            adjust(times_ms)

    result = make_capture(frames=frames, adjust=stutter)
    block, found = result.blocks[0], stutter_rows(result)
    time_ns = block.tables["presents"]["time_ns"]
    presents_ns = (START_NS + time_ns).tolist()
    lost = lost_in and (1, presents_ns[lost_in] - 87 * MS, presents_ns[lost_in] - 80 * MS)
    spool, census = spooled(game_script(presents_ns, causes), source, lost)
    time_ns = time_ns + np.random.default_rng(0).integers(0, jitter_ms * MS + 1, frames)
    log = LoggedFrames(time_ns, START_NS - 37 * MS, START_NS - 150 * MS, START_NS + 150 * MS)
    log = LoggedFrames(START_NS + time_ns) if source == "etw" else log
    stutters = [Stutter(row, int((ms - usual_ms) * MS)) for row, ms, usual_ms in zip(*found[:3], strict=True)]
    block.trace = replace(
        add_stutters(block, GameTrace(spool, census, {GAME}), [log], stutters), source=source
    )
    return result
