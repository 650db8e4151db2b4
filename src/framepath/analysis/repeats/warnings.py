"""Warnings about a set of repeats."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from framepath.analysis.repeats.facts import UNSTEADY, fact_text
from framepath.analysis.repeats.sides import Side
from framepath.analysis.welch import MIN_RUNS
from framepath.findings import Finding, gravest_first, repeats


def about_the_repeats(side: Side) -> list[Finding]:
    return [*_about_the_set(side), *_of_the_runs(side)]


def _about_the_set(side: Side) -> Iterator[Finding]:
    if side.incomplete:
        yield repeats.incomplete_left_out(side.incomplete)
    if side.copies:
        yield repeats.copies_left_out(side.copies)
    if unsteady := {
        UNSTEADY[fact]: list(map(fact_text, values))
        for fact, values in side.facts.values.items()
        if fact in UNSTEADY and len(values) > 1
    }:
        yield repeats.unsteady_setting(unsteady)


def _of_the_runs(side: Side) -> list[Finding]:
    """The runs' own warnings: the gravest of each code, with how many runs have one."""
    counts = Counter(code for run in side.runs for code in {warning.code for warning in run.warnings})
    if len(side.runs) >= MIN_RUNS:
        # The spread between the runs already holds it.
        del counts["blocks_disagree"]
    found = gravest_first(warning for run in side.runs for warning in run.warnings)
    return [replace(warning, runs=counts[warning.code]) for warning in found if warning.code in counts]
