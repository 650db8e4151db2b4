"""What a result says about itself. People share these: no host name, user name, serial number or path.

These are stored as JSON. A field may be added, with a default; none may be renamed or removed.
None always means unknown or not applicable. A field that takes one of a few words is a `str`, so that a
later release can add a word without closing its files to this one.
"""

from typing import TYPE_CHECKING, Annotated, TypeAlias

from msgspec import Meta, Struct

from framepath.results.capture import Capture
from framepath.results.game import BlockPacing, GameLoad
from framepath.results.machine import System, Telemetry
from framepath.results.marks import Table
from framepath.results.modes import DEFAULT_MODES
from framepath.results.presentation import Presentation
from framepath.results.trace import BlockTrace, GpuUser, Suspect
from framepath.version import __version__

if TYPE_CHECKING:
    import pyarrow

LOADED_TARGET_MS = 8.333333
MAX_COMPLEXITY = 4096
Complexity: TypeAlias = Annotated[float, Meta(ge=1, le=MAX_COMPLEXITY)]
Duration: TypeAlias = Annotated[float, Meta(ge=0, le=1e9)]


class Settings(Struct, kw_only=True, frozen=True):
    """What the user asked for, with the preset's counts filled in."""

    preset: str = "standard"
    modes: tuple[str, ...] = DEFAULT_MODES
    blocks: int = 0
    signals: int = 0
    seed: int = 0
    backend: str = "auto"
    adapter: str | None = None
    headless: bool = False
    windowed: bool = False
    present_mode: str = "auto"
    pin_consumer: int | None = None
    priority: str = "normal"
    require: tuple[str, ...] = ()
    inject_ms: dict[str, Duration] = {}
    monitor: str | None = None
    trace: bool = False
    background: str | None = None
    frames_in_flight: int | None = None
    """This and the rest are the Game mode's, and unset in a run without it."""
    fps_cap: str | None = None
    """A rate, such as "116", or a share of the rate that the GPU can hold, such as "97%"."""
    just_in_time: bool = False
    gpu_ms: float | None = None
    """With `like` it may be None, and if not, the capture's GPU times are scaled to this mean."""
    cpu_ms: float | None = None
    like: str | None = None
    """What the capture whose GPU times the frames follow is called."""
    like_fps: Duration | None = None
    """That game's own average rate."""


class Workload(Struct, kw_only=True, frozen=True):
    backend: str = "none"
    profile: str = "standard"
    revision: int = 1
    """It rises when the work changes, so that figures of unlike work are never compared."""
    width: int | None = None
    height: int | None = None
    particles: int | None = None
    compiled_with: str | None = None
    compiled_for: str | None = None
    no_gpu_reason: str | None = None


class GpuClock(Struct, kw_only=True, frozen=True):
    period_ns: Annotated[float, Meta(ge=1e-3, le=1e6)]
    valid_bits: Annotated[int, Meta(ge=1, le=64)]


class CalibrationStep(Struct):
    phase: str
    complexity: Complexity
    gpu_ms: Duration


class Calibration(Struct, kw_only=True, frozen=True):
    status: str = "skipped"
    complexity: Complexity | None = None
    target_ms: Annotated[float, Meta(ge=1e-3, le=1e3)] = LOADED_TARGET_MS
    verified_ms: Duration | None = None
    tolerance_ms: Duration | None = None
    reused: bool = False
    steps: list[CalibrationStep] = []


class Block(Struct, kw_only=True):
    mode: str
    complexity: Complexity | None = None
    telemetry: Telemetry = Telemetry()
    checksums: dict[str, int] = {}
    failed_checks: list[str] = []
    """The Performance tests whose output was wrong. Their times are left out."""
    round: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    """In an experiment: the round that this block belongs to."""
    long_visit: bool = False
    """In an experiment: measured for seconds after the side's command, to catch a setting that acts late."""
    trace: BlockTrace | None = None
    """None for a block that was not traced."""
    suspects: list[Suspect] | None = None
    """None where the counters were not read. A process is among them only if the answer names it."""
    gpu_users: list[GpuUser] | None = None
    """None where they are unknown, or the block was not traced."""
    pacing: BlockPacing | None = None
    """Of a Game block."""
    tables: dict[str, Table] = {}

    def __repr__(self) -> str:
        return f"<Block {self.mode}, with the tables {', '.join(self.tables)}>"


class Result(Struct, kw_only=True):
    kind: str = "benchmark"
    label: str = ""
    created_utc: str | None = None
    framepath_version: str = __version__
    complete: bool = False
    stop_reason: str | None = None
    started_by: str | None = None
    """`app` for a run that the app started."""
    settings: Settings = Settings()
    system: System = System()
    workload: Workload = Workload()
    gpu_clock: GpuClock | None = None
    calibration: Calibration = Calibration()
    game_load: GameLoad | None = None
    presentation: Presentation = Presentation()
    capture: Capture | None = None
    blocks: list[Block] = []

    # A notebook's conveniences. They need analysis and wording, so they import them only when called.

    def table(self) -> "pyarrow.Table":
        """A row a signal, or a row a frame for a capture. What is missing is null."""
        from framepath.reports.export.table import build_table

        return build_table(self)

    def __repr__(self) -> str:
        from framepath.reports.notebook import result_repr

        return result_repr(self)

    def _repr_html_(self) -> str:
        from framepath.reports.notebook import result_html

        return result_html(self)
