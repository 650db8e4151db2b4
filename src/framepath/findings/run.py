"""A run and its load."""

from framepath.actions import Compare, Doctor, Measure
from framepath.findings import Severity, Wording, warning
from framepath.results.records import Calibration

# Drift of less than this share changes nothing that a person would do.
SERIOUS_DRIFT = 0.05
COOLING = "Check its cooling and power limit, and close other GPU programs."

NO_SPEED_TESTS = "The run has no speed tests."


@warning(Severity.CARE, rank=2)
def incomplete(blocks: int, stop_reason: str | None) -> Wording:
    """The run stopped early. Its finished blocks are sound, and it has no score."""
    return Wording(
        f"The run is incomplete: it stopped after block {blocks}.",
        stop_reason or "It was killed, the disk filled up, or the machine went down.",
        "The finished blocks are sound; run it again for the rest.",
        Measure(),
        blocks,
    )


@warning(Severity.UNSOUND, rank=3)
def injected(delays_ms: dict[str, float]) -> Wording:
    """`--inject` added a delay, so the figures test the instrument."""
    (stage, first_ms), *others = delays_ms.items()
    more = "".join(f", and {delay_ms:g} ms into {name}" for name, delay_ms in others)
    return Wording(
        f"{first_ms:g} ms was injected into {stage}{more}.",
        "This result tests the instrument, not the machine.",
        "Real figures need a plain run.",
        Measure({"inject": None}),
        max(delays_ms.values()),
    )


@warning(Severity.CARE, rank=2)
def no_gpu(why: str) -> Wording:
    """No GPU was measured, so only the CPU's stages exist."""
    # The answer's last line says what to do.
    return Wording("No GPU was measured, only the CPU's steps.", why, "")


@warning(Severity.UNSOUND, rank=3)
def software_adapter(gpu: str | None) -> Wording:
    """The CPU did the drawing."""
    return Wording(
        f"{gpu} draws on the CPU, so these figures say nothing about a GPU.",
        "It is the only adapter, or it was chosen.",
        "Install the GPU's driver.",
        Doctor(),
    )


@warning(Severity.UNSOUND, rank=6)
def wine(version: str) -> Wording:
    """The run was under Wine, whose timers, scheduler and driver are the host's."""
    return Wording(
        f"This ran under Wine {version}.",
        "The timers, scheduler and driver are the host's.",
        "Don't publish these as figures for Windows.",
    )


def _off_target(calibration: Calibration, cause: str, next_step: str) -> Wording:
    verified_ms = calibration.verified_ms
    took = "could not be verified" if verified_ms is None else f"took {verified_ms:.3f} ms"
    finding = f"The load {took}, against a target of {calibration.target_ms:.3f} ms."
    return Wording(finding, cause, next_step, value=verified_ms)


def _out_of_reach(calibration: Calibration, cause: str) -> Wording:
    if not calibration.reused:
        return _off_target(calibration, cause, "Rely on the idle test alone.")
    cause = "The GPU runs at another speed than in the result that the load came from."
    wording = _off_target(calibration, cause, "Compare the two results to see by how much.")
    return wording._replace(action=Compare())


@warning(Severity.CARE)
def calibration_unstable(calibration: Calibration) -> Wording:
    """The GPU's speed kept changing while the load was fitted, so Loaded may be off its target."""
    cause = "The GPU's speed kept changing."
    return _off_target(calibration, cause, "Close other GPU programs, and let it warm up.")


@warning(Severity.CARE)
def calibration_too_slow(calibration: Calibration) -> Wording:
    """The lightest load, or a reused one, takes longer than its target. There is no score."""
    return _out_of_reach(calibration, "Even the lightest frame is too heavy for the GPU.")


@warning(Severity.CARE)
def calibration_too_fast(calibration: Calibration) -> Wording:
    """The heaviest load, or a reused one, falls short of its target. There is no score."""
    return _out_of_reach(calibration, "Even the heaviest frame is too light for the GPU.")


@warning(Severity.CARE)
def calibration_unknown(calibration: Calibration) -> Wording:
    """A later release recorded a fault of the load that this one doesn't know."""
    return _off_target(calibration, "A later release of framepath measured it.", "Upgrade framepath.")


@warning(Severity.CARE)
def loaded_off_target(worst_ms: float, target_ms: float) -> Wording:
    """A Loaded block's median GPU time is outside the calibration's tolerance."""
    return Wording(
        f"The GPU changed speed: the load took it {worst_ms:.2f} ms at times, not {target_ms:.2f}.",
        "The GPU ran at another speed than the load was set for.",
        COOLING,
        value=worst_ms,
    )


@warning(Severity.UNSOUND, rank=1)
def wrong_output(tests: list[str]) -> Wording:
    """A Performance test computed a wrong result, and its times are left out."""
    return Wording(
        output_was_wrong(tests),
        "An overclock is unstable, or the driver has a fault.",
        "Return to stock settings and run it again.",
        Measure(),
        len(tests),
    )


@warning(Severity.NOTE, rank=2)
def blocks_disagree(errors: dict[str, float]) -> Wording:
    """The standard error of a scored series' block medians is over 1%. From 5% it calls for care."""
    worst, each = max(errors.values()), ", ".join(f"{name} ±{error:.1%}" for name, error in errors.items())
    return Wording(
        f"The PC's speed drifted during the run, so figures may be off by {worst:.1%}.",
        f"Clocks, temperature or background work changed: {each}.",
        "Repeats show small changes.",
        Measure({"runs": 6}),
        worst,
        severity=Severity.CARE if worst >= SERIOUS_DRIFT else None,
    )


def output_was_wrong(tests: list[str]) -> str:
    return f"The {' and the '.join(tests)} computed wrong output."


def too_few_for_a_tail(count: int, needed: int, *, traced: bool = False) -> str:
    return f"The slowest 1% needs {needed} {'traced ' if traced else ''}inputs, and there are {count}."
