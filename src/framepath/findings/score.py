"""Why a run has no score."""

from framepath.actions import Measure
from framepath.findings import Reason
from framepath.results.modes import Mode
from framepath.results.records import Calibration

DELAY_INJECTED = "A delay was injected."
RUN_INCOMPLETE = "The run is incomplete."
GPU_NOT_MEASURED = "No GPU was measured."
MODES_MISSING = "It needs a whole run, with the idle, load and speed tests."


def paced_by_display(share: float | None = None) -> Reason:
    """Without a share, the present mode was FIFO."""
    how = " (V-Sync)" if share is None else f": it held up {share:.0%} of the inputs"
    return Reason(f"The display paced the frames{how}.", Measure({"headless": True}))


def load_off_target(calibration: Calibration) -> str:
    load = "The reused load misses" if calibration.reused else "The load can't reach"
    speed = "slow" if calibration.status == "too_slow" else "fast"
    return f"{load} its target of {calibration.target_ms:.2f} ms: the GPU is too {speed}."


def clock_too_coarse(mode: Mode, shift_ms: float, most_share: float, *, bracketed: bool) -> str:
    return (
        f"The GPU's clock {'is bracketed' if bracketed else 'stops while idle'}, and its "
        f"±{shift_ms:.3f} ms is over {most_share:.0%} of the latency {mode.phrase}."
    )


def tests_too_short(needed: int) -> str:
    return f"It needs {needed} samples from each test, to judge the slowest 1%."
