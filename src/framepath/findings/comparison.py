"""Comparisons."""

from collections.abc import Sequence

from framepath.actions import ChooseReference, Experiment, Extend, Measure
from framepath.findings.finding import Severity, Wording, warning
from framepath.findings.missing import Reason

SCORE_NEEDS_LIKE_WINDOWS = "A score without a window compares only with another such."
UNLIKE_LOADS = "The sides had different loads."
UNLIKE_SCREEN_SOURCES = "The sides measured the time to the screen in different ways."
LACKING_IN_SOME_RUNS = "Some runs lack it."
LIKELY_WORSE = "It is likely worse, though not firmly."
REFERENCE_UNKNOWN = Reason(
    "The sides' times don't say which came first, so the reference must be named.", ChooseReference()
)
INTERVAL_BEYOND_THRESHOLD = "Its interval reaches beyond the threshold."
RUNS_TOO_NOISY = Reason(
    "More runs won't settle it soon. An experiment sees far smaller changes.", Experiment()
)
CAPTURES_TOO_NOISY = "The captures vary too much for more of them to settle it. Try a longer, steadier scene."
ROUNDS_TOO_NOISY = "This PC is too noisy for more rounds to settle it. Close other programs, and test again."
GATE_WITHOUT_FIGURES = "The runs measured no latency, so a figure to judge must be named."
GATE_INCOMPLETE = "A side has no complete run."


@warning(Severity.CARE, rank=3)
def provisional(runs: int, *, of_games: bool) -> Wording:
    """A side has fewer than three runs, so the intervals rest on blocks."""
    return Wording(
        "There are too few runs to rule out chance.",
        "One run can't show how much the next would differ.",
        f"{'Capture each setting' if of_games else 'Measure each side'} six times, and compare them again.",
        None if of_games else Measure({"runs": 6, "output": "NAME"}),
        value=runs,
    )


@warning(Severity.CARE, rank=4)
def loads_differ() -> Wording:
    """The sides' loads were calibrated apart."""
    return Wording(
        "The sides had different loads, so latency under load is not compared.",
        "A load that is fitted anew hides a change in the GPU's speed.",
        "Give them one load.",
        Measure({"load_from": "RESULT"}),
    )


@warning(Severity.CARE)
def single_boot(*, same_machine: bool) -> Wording:
    """Each side comes from a single, different boot."""
    return Wording(
        "Each side comes from a single, different boot.",
        f"The reboot itself may be {'the' if same_machine else 'a'} cause of a change.",
        "Reboot between runs, and add each to its side.",
        Measure({"append": True}),
    )


@warning(Severity.CARE)
def screen_sources_differ(a: str, a_source: str | None, b: str, b_source: str | None) -> Wording:
    """The sides' times to the screen come from unlike sources."""
    return Wording(
        f"The time to the screen comes from {a_source} in {a} and from {b_source} in {b}, so it is left out.",
        "Each source marks another moment.",
        "Measure both with one source.",
    )


@warning(Severity.CARE)
def presentmon_on_one_side(side: str) -> Wording:
    """PresentMon cost time on one side alone."""
    return Wording(
        f"PresentMon ran during {side} alone.",
        "Its tracing costs time of its own.",
        "Run it on both sides, or on neither.",
    )


@warning(Severity.CARE)
def traced_on_one_side(side: str) -> Wording:
    """Tracing cost time on one side alone."""
    return Wording(
        f"Only {side} was traced.",
        "Tracing adds a few microseconds to every frame, and that counts as a change.",
        "Trace both sides, or neither.",
    )


@warning(Severity.CARE)
def headless_on_one_side(side: str) -> Wording:
    """One side presented no frames."""
    return Wording(
        f"Only {side} ran without a window, so the scores get no verdict.",
        "Presenting adds work to every frame.",
        "Give both sides a window, or neither.",
    )


@warning(Severity.NOTE)
def clocks_differ(bias_ms: float) -> Wording:
    """The GPU's clock is bracketed in some runs only."""
    return Wording(
        f"The GPU's clock was less exact in some runs, which adds {bias_ms:.3f} ms to each ±.",
        "Their GPU times may be shifted by that much.",
        "GPU work and the CPU's steps are unaffected.",
        value=bias_ms,
    )


@warning(Severity.UNSOUND, rank=2)
def applications_differ() -> Wording:
    """The captures are of different programs."""
    return Wording(
        "The captures are of different applications.",
        "Their frames are unlike work.",
        "To judge a setting, capture one scene of one game on both sides.",
    )


@warning(Severity.NOTE, rank=1)
def reference_assumed(side: str) -> Wording:
    """A folder's sides are compared, and their times don't say which came first."""
    return Wording(
        f"{side} is assumed to be the reference.",
        "The sides' times don't say which came first.",
        "Another can be chosen.",
        ChooseReference(),
    )


def whom(sides: Sequence[str], *, everyone: bool, example: str | None) -> str:
    """The sides that share a warning. `example` is the one whose wording is shown, where theirs differ."""
    who = "Every side" if everyone else ", ".join(sides)
    return f"{who}, such as {example}" if example else who


def unlike_kinds(a: str, a_kind: str, b: str, b_kind: str) -> str:
    return (
        f"{a} is a {a_kind} and {b} is a {b_kind}, which measure different things. "
        "Compare captures with captures, and benchmarks with benchmarks."
    )


def gpu_on_one_side(without: str, other: str) -> Reason:
    return Reason(
        f"{without} measured no GPU and {other} did, so their workloads are unlike. "
        f"Measure {without} again, on its GPU.",
        Measure({"require": "gpu"}),
    )


def unlike_workloads(field: str, a: str, a_value: object, b: str, b_value: object) -> str:
    remedy = (
        "A software adapter gets less work than a GPU; compare like with like."
        if field == "profile"
        else "Measure both with one release of framepath."
    )
    return f"{a} and {b} ran unlike workloads: the {field} is {a_value} in {a} and {b_value} in {b}. {remedy}"


def not_measured_by(sides: Sequence[str]) -> str:
    return "Neither side measured it." if len(sides) > 1 else f"{sides[0]} did not measure it."


def too_few_units(unit: str, needed: int) -> str:
    return f"Too few {unit}s have this figure: an interval needs {needed}."


def too_few_signals_in_rounds(needed: int) -> Reason:
    return Reason(f"It needs {needed:,} inputs a side, and so a longer experiment.", Extend())


def generated_in_bursts(side: str) -> str:
    return f"{side}'s generated frames are presented in bursts, so single frame times mislead."


def gate_provisional(runs: int) -> str:
    return f"The verdicts are provisional: a gate needs {runs} runs a side."


def gate_regression(side: str, figures: Sequence[str]) -> str:
    return f"{side} is slower in {', '.join(figures)}."


def gate_obstacles(reasons: dict[str, str]) -> str:
    return " ".join(f"{figure}: {why}" for figure, why in reasons.items())


def gate_passed(figures: Sequence[str]) -> str:
    return f"A regression beyond the threshold is ruled out in {', '.join(figures)}."
