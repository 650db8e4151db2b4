"""What can imitate a change."""

from framepath.actions import AddRuns, Experiment, Measure, Trim
from framepath.findings.finding import Severity, Wording, warning
from framepath.results.modes import LOADED


@warning(Severity.CARE, rank=1)
def drift(figure: str, percent_a_run: float | None) -> Wording:
    """The sides were not interleaved, and a steady trend fits their runs as well as a step does."""
    finding = "The sides were measured one after the other, and no clear step lies between them."
    if percent_a_run is not None:
        way = "rose" if percent_a_run > 0 else "fell"
        finding = f"Within each side, {figure} {way} by {abs(percent_a_run):.1f}% from run to run."
    return Wording(
        finding,
        "A steady drift, as from a PC that warms up, can't be told from a change here.",
        "Measure again with the sides taking turns, as an experiment does.",
        Experiment(),
        percent_a_run and abs(percent_a_run),
    )


@warning(Severity.CARE, rank=1)
def unlike_lengths(a: str, a_s: float, b: str, b_s: float) -> Wording:
    """One side's captures are over a quarter longer, and a stretch of them gives another answer."""
    return Wording(
        f"{a} lasts {a_s:,.0f} s and {b} {b_s:,.0f} s.",
        "The captures' lengths differ, and that alone could explain it.",
        "Trim both to the same stretch of the scene, or capture them for equally long.",
        Trim(),
        max(a_s / b_s, b_s / a_s),
    )


@warning(Severity.CARE, rank=1)
def unlike_counts(a: str, a_count: int, b: str, b_count: int) -> Wording:
    """A maximum is judged, and one side's runs have over a quarter more samples."""
    return Wording(
        f"A run of {a} has {a_count:,} samples, and one of {b} {b_count:,}.",
        "The runs' lengths differ, and the worst time grows with the length.",
        "Measure both for equally long.",
        Measure(),
    )


@warning(Severity.CARE, rank=1)
def odd_run(side: str, run: str, figure: str, value: str, others: str, *, decisive: bool) -> Wording:
    """One run is far from its side's others. If the answer depends on it, both answers are given."""
    finding = f"{run} of {side} is odd in {figure}: {value}, where the others have {others}."
    if not decisive:
        return Wording(finding, "The advice is the same without it.", "", severity=Severity.NOTE)
    next_step = f"If something disturbed {run} of {side}, remove it. Either way, add a few runs."
    return Wording(finding, "The answer depends on that one run.", next_step, AddRuns())


@warning(Severity.CARE, rank=1)
def gpu_clock_explains(a: str, a_mhz: float, b: str, b_mhz: float, *, has_load: bool) -> Wording:
    """The GPU's clock when idle differs by over 10%, and the GPU's stages hold most of the change."""
    return Wording(
        f"The GPU's clock moved idle latency: it ran at {a_mhz:,.0f} MHz in {a}, and {b_mhz:,.0f} in {b}.",
        "The GPU's clock explains that, so don't expect it in a game, which keeps the clock up itself.",
        "Go by latency under load." if has_load else "Compare them under load.",
        None if has_load else Measure({"only": LOADED.key}),
        max(a_mhz / b_mhz, b_mhz / a_mhz),
    )
