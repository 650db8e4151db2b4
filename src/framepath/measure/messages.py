"""What the supervisor and its worker say to each other, as pickles on the worker's standard streams."""

from pathlib import Path
from typing import NamedTuple, TypeAlias

from framepath.errors import FramepathError
from framepath.events import Notice, Status
from framepath.results.game import GameLoad
from framepath.results.records import Block, Result, Settings, Workload
from framepath.tracing.link import TracerLink


class ReusedLoad(NamedTuple):
    complexity: float
    workload: Workload
    game: GameLoad | None = None


class Job(NamedTuple):
    settings: Settings
    label: str = ""
    load: ReusedLoad | None = None
    presentmon: Path | None = None
    background: str | None = None
    """As the user gave it. What the settings hold is scrubbed, may come from a file, and is never run."""
    started_by: str | None = None
    tracer: TracerLink | None = None
    gpu_times_ms: tuple[float, ...] = ()
    """A recorded game's, which the Game mode's frames follow in turn."""


class VisitsJob(NamedTuple):
    """The worker opens the GPU and the window as for `job`, and then measures each Visit that it is sent."""

    job: Job


class Call(NamedTuple):
    """The worker calls a function, named as `module:function`, and sends its CallResult."""

    function: str
    arguments: tuple[object, ...] = ()


class Visit(NamedTuple):
    """One block of an experiment. The worker sends it in a Snapshot, and waits."""

    settings: Settings
    mode: str
    round: int
    settle_s: float
    signals: int
    long: bool = False
    defer_screen: bool = False
    """It doesn't wait for a source of ScreenTime that reports late. CompleteScreen must follow."""


class CompleteScreen(NamedTuple):
    """Answered with each deferred Visit's frames and their ScreenTime; or nothing, if none lacked it."""


class Describe(NamedTuple):
    """Asks for a Snapshot of the machine as it is now, under these settings."""

    settings: Settings


class Finish(NamedTuple):
    """There are no more visits. The worker sends a last Snapshot for each of these, and exits."""

    sides: tuple[Settings, ...]


class CallResult(NamedTuple):
    value: object


class Heartbeat(NamedTuple):
    pass


class CaptureStarted(NamedTuple):
    """So that the supervisor can end PresentMon if the worker can't."""

    program: Path
    pid: int


class Snapshot(NamedTuple):
    """The result's records as they stand, with no blocks; and the block that has just been measured."""

    result: Result
    block: Block | None = None


AnyJob: TypeAlias = Job | VisitsJob | Call
Request: TypeAlias = Visit | CompleteScreen | Describe | Finish
Message: TypeAlias = Heartbeat | Status | Notice | CaptureStarted | Snapshot | CallResult | FramepathError
