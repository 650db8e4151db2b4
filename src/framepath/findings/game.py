"""The Game mode."""

from framepath.actions import FindCap
from framepath.findings import Severity, Wording, warning

# By what limited the rate.
SHORTFALLS = {
    "cpu": "The CPU's work on a frame takes too long.",
    "one_in_flight": "With one frame in flight, the CPU and the GPU take turns.",
    "presenting": "The display, or a limiter from outside, takes frames no faster.",
}
SLOW_FRAMES = "Some frames take longer than the cap allows."


@warning(Severity.NOTE, rank=1)
def cap_above_gpu_rate(cap_fps: float, gpu_fps: float) -> Wording:
    """The cap is above the rate that the GPU can hold, so frames queue as they do without it."""
    return Wording(
        f"The cap of {cap_fps:.1f} FPS is above the {gpu_fps:.1f} FPS that the GPU can hold, so it does "
        "nothing.",
        "Frames queue as they do without a cap.",
        "Set it lower.",
        FindCap(),
        cap_fps,
    )


@warning(Severity.NOTE, rank=1)
def cap_not_reached(cap_fps: float, fps: float, limited_by: str | None) -> Wording:
    """The frame rate stayed over 2% under the cap, for another reason than the GPU's rate."""
    return Wording(
        f"This PC can't reach the cap of {cap_fps:.1f} FPS: it made {fps:.1f}.",
        SHORTFALLS.get(limited_by or "", SLOW_FRAMES),
        "Set it lower.",
        FindCap(),
        fps,
    )


@warning(Severity.NOTE, rank=1)
def cpu_bound(cpu_ms: float, gpu_ms: float) -> Wording:
    """The CPU set the frame rate, so no frames queued for the GPU."""
    return Wording(
        f"The loop is CPU-bound: a frame takes the CPU {cpu_ms:.1f} ms, and the GPU only {gpu_ms:.1f} ms.",
        "The GPU waits for the CPU, so no frames queue.",
        "A cap can't cut this lag; less CPU work would.",
        value=cpu_ms,
    )


@warning(Severity.CARE)
def game_load_off_target(took_ms: float, asked_ms: float, *, reused: bool) -> Wording:
    """Working flat out, the GPU took over 10% more or less for a frame than was asked for."""
    cause = (
        "The GPU runs at another speed than when the load was set"
        if reused
        else "The GPU's speed changed, or it can't draw even the lightest frame that fast"
    )
    return Wording(
        f"The GPU can hold {1000 / took_ms:.0f} FPS, not the {1000 / asked_ms:.0f} that were asked for: "
        f"a frame takes it {took_ms:.2f} ms.",
        f"{cause}.",
        "The figures hold for the rate that it reached.",
        value=took_ms,
    )
