"""Clocks and signals."""

from framepath.actions import Measure, Selftest
from framepath.findings import Severity, Wording, warning
from framepath.results.modes import Mode

UNAFFECTED = "GPU work and the CPU's steps are unaffected."

NO_FRAME_PLACED = "No frame could be placed on the CPU's clock."


def _coarse_clock(uncertainty_ms: float, cause: str, next_step: str) -> Wording:
    finding = f"The GPU's clock could be matched to the CPU's only within {uncertainty_ms:.3f} ms."
    return Wording(finding, f"{cause} {UNAFFECTED}", next_step, value=uncertainty_ms)


@warning(Severity.NOTE, rank=4)
def clock_bracketed(uncertainty_ms: float, offset_ms: float | None) -> Wording:
    """The driver's clock calibration is absent or wrong, so [a coarser method](method.md#the-gpus-clock)
    was used. Spans between a CPU mark and a GPU mark are less exact."""
    fault = "absent or gave impossible times"
    if offset_ms is not None:
        fault = f"a constant {abs(offset_ms):,.1f} ms off"
    cause = f"The driver's clock calibration is {fault}."
    return _coarse_clock(uncertainty_ms, cause, "A newer driver may do better.")


@warning(Severity.NOTE, rank=4)
def clock_per_frame(uncertainty_ms: float) -> Wording:
    """The GPU's clock stops while it is idle. Spans between a CPU mark and a GPU mark are less exact."""
    cause = "The GPU's clock stops while it is idle, so it was read again after every frame."
    return _coarse_clock(uncertainty_ms, cause, "Compare it with other GPUs with care.")


@warning(Severity.CARE, rank=3)
def gpu_marks_missing(count: int) -> Wording:
    """Some signals have no GPU marks, and so no Core Latency."""
    return Wording(
        f"The GPU gave no usable time for {count:,} inputs, which are left out.",
        "The GPU's clock jumped or stopped, or gave impossible times.",
        "Update the driver, and check it with the self-test.",
        Selftest(),
        count,
    )


@warning(Severity.UNSOUND, rank=4)
def marks_out_of_order(count: int) -> Wording:
    """Some signals' marks run backwards, and they count as missing."""
    return Wording(
        f"The clock gave impossible times for {count:,} inputs, which are left out.",
        "The CPU's clock stepped back or differs between cores, or the file was changed.",
        "If the self-test fails too, try another clock source.",
        Selftest(),
        count,
    )


@warning(Severity.CARE)
def backlog(mode: Mode, share: float) -> Wording:
    """Over 5% of Baseline's signals, or half of Loaded's, waited for the previous frame. The wake stage
    holds that wait, and `wake_without_backlog` does not."""
    return Wording(
        f"{share:.0%} of the inputs had to wait for the frame before.",
        f"The GPU or the display is slower than the inputs {mode.phrase}.",
        "That wait counts as wake-up.",
        value=share,
    )


@warning(Severity.NOTE, rank=3)
def few_samples(count: int, needed: int) -> Wording:
    """A mode has under 500 signals, so it has no p99, and there is no score."""
    finding = f"The run was too short to judge its slowest frames: {count:,} inputs."
    cause = f"The slowest 1% needs {needed} in each test."
    return Wording(finding, cause, "Run it for longer.", Measure({"signals": None}), count)


@warning(Severity.CARE)
def coarse_timer(lateness_ms: float) -> Wording:
    """The timer woke a median of over 1 ms late, so the signals came in bunches."""
    return Wording(
        f"The timer woke a median of {lateness_ms:.1f} ms late, which bunches the inputs.",
        "The system gave us no high-resolution timer, or it is overloaded.",
        "Use Windows 10 1803 or later, or a kernel with high-resolution timers.",
        value=lateness_ms,
    )


@warning(Severity.CARE, rank=3)
def stall(stall_ms: float) -> Wording:
    """A signal took over 250 ms, and that pause is in the mean and the tail."""
    return Wording(
        f"The PC froze for {stall_ms:,.0f} ms during the run.",
        "The process was stopped, the machine slept, or a driver hung.",
        "Run it again; if it recurs, the worst frames show the step.",
        Measure(),
        stall_ms,
    )


@warning(Severity.CARE, rank=3)
def late_signals(mode: Mode, count: int, max_ms: float, period_ms: float | None, *, traced: bool) -> Wording:
    """Signals were [sent late](results.md#late-signals). Core Latency misses that stall, and
    `deadline_to_gpu_end` has it."""
    recurring = f" It recurs every {period_ms:.0f} ms." if period_ms else ""
    return Wording(
        f"Something stalled the whole PC at times, for up to {max_ms:.1f} ms.",
        f"{count:,} inputs {mode.phrase} were sent late, and latency starts when one is sent.{recurring}",
        "Latency misses that; see Spikes." if traced else "Latency misses that; tracing names the cause.",
        None if traced else Measure({"trace": True}),
        max_ms,
    )
