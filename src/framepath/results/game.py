"""What a result stores about the Game mode, and the limits of its options. `--help` imports this."""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

DEFAULT_FRAMES_IN_FLIGHT, MAX_FRAMES_IN_FLIGHT = 2, 3
DEFAULT_CPU_MS = 3.0
GPU_MS_RANGE, CPU_MS_RANGE = (0.5, 100), (0, 100)
CAP_FPS_RANGE, CAP_PERCENT_RANGE = (5, 2000), (5, 200)

STARTS_TABLE, STARTS_COLUMNS = "frame_starts", ("due",)
"""A row a frame: when its slot was free and the pacing rule let it begin."""

Amount: TypeAlias = Annotated[float, Meta(ge=0, le=1e9)]
Positive: TypeAlias = Annotated[float, Meta(ge=1e-9, le=1e9)]


class GameLoad(Struct, kw_only=True, frozen=True):
    """Turns times into amounts of work. It is measured once, and all sides and repeats share it."""

    fixed_ms: Amount
    """A frame takes the GPU this long, and `unit_ms` more for each unit of complexity."""
    unit_ms: Positive
    particles_per_ms: Positive
    """How many particles the CPU simulates."""


class BlockPacing(Struct, kw_only=True, frozen=True):
    gpu_ms: Positive
    """The mean GPU time that was asked for."""
    gpu_fps: Positive
    """The rate that the GPU could hold with that load: what a cap of N% is a share of."""
    cap_fps: Positive | None = None


def cap_in_fps(fps_cap: str | None, gpu_fps: float) -> float | None:
    """`fps_cap` is the setting: "116" or "97%"."""
    if fps_cap is None:
        return None
    return float(fps_cap[:-1]) / 100 * gpu_fps if fps_cap.endswith("%") else float(fps_cap)
