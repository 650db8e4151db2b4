"""The machine's state."""

from framepath.actions import Measure
from framepath.findings import Severity, Wording, warning


@warning(Severity.CARE, rank=4)
def busy_machine(cores: float) -> Wording:
    """Other processes used over 0.5 cores in a block, without `--background`."""
    return Wording(
        f"Other programs kept {cores:.1f} CPU cores busy.",
        "Their work is in these figures.",
        "Close them and run again.",
        Measure(),
        cores,
    )


@warning(Severity.CARE)
def steal_time(cores: float) -> Wording:
    """A hypervisor withheld over 0.05 cores in a block."""
    return Wording(
        f"This virtual machine's host took {cores:.2f} CPU cores away.",
        "Other guests share this host.",
        "Measure on a real PC.",
        value=cores,
    )


@warning(Severity.CARE, rank=4)
def throttling(count: int, blocks: int, reasons: list[str]) -> Wording:
    """The GPU's driver reported throttling."""
    return Wording(
        f"The GPU was throttled in {count} of {blocks} blocks.",
        f"Its driver names: {', '.join(reasons)}.",
        "Check its cooling and power limit.",
        value=count,
    )


@warning(Severity.UNSOUND)
def suspended(seconds: float) -> Wording:
    """The machine slept during the run, so a long pause may be in the mean and the tail."""
    return Wording(
        f"The machine was suspended for {seconds:.1f} s during the run.",
        "A lid was closed, or an idle timer ran out.",
        "Run it again with the machine awake.",
        Measure(),
        seconds,
    )


@warning(Severity.UNSOUND)
def concurrent_run(count: int, blocks: int) -> Wording:
    """Another framepath was measuring."""
    return Wording(
        f"Another framepath was measuring during {count} of {blocks} blocks.",
        "The two disturb each other.",
        "Run one at a time.",
        Measure(),
        count,
    )


@warning(Severity.CARE)
def on_battery() -> Wording:
    """The machine ran on its battery, which lowers its clocks."""
    return Wording(
        "The machine ran on its battery.",
        "That lowers clocks and deepens sleep states.",
        "Plug it in, unless that is what you are measuring.",
    )
