"""Warnings about a set of repeats."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from framepath.analysis.repeats.facts import UNSTEADY, fact_text
from framepath.analysis.repeats.sides import Side
from framepath.analysis.warning import ResultWarning
from framepath.analysis.welch import MIN_RUNS


def about_the_repeats(side: Side) -> list[ResultWarning]:
    return [*_about_the_set(side), *_of_the_runs(side)]


def _about_the_set(side: Side) -> Iterator[ResultWarning]:
    if side.incomplete:
        yield ResultWarning(
            "incomplete_left_out",
            side.incomplete,
            f"Incomplete runs are left out: {side.incomplete}.",
            "They stopped early; `framepath show` on the file says why.",
            "Add runs with --append.",
        )
    if side.copies:
        yield ResultWarning(
            "copies_left_out",
            side.copies,
            f"Copies of another run are left out: {side.copies}.",
            "A copy is no new evidence.",
            "Add runs with --append.",
        )
    for fact, values in side.facts.values.items():
        if fact in UNSTEADY and len(values) > 1:
            yield ResultWarning(
                "unsteady_setting",
                len(values),
                f"{fact} changed between the runs: {fact_text(*values)}.",
                "The system or another program sets it.",
                "Hold it fixed, above all if it is what you are measuring.",
            )


def _of_the_runs(side: Side) -> list[ResultWarning]:
    """The runs' own warnings: the first of each code, with how many runs have one."""
    counts = Counter(code for run in side.runs for code in {warning.code for warning in run.warnings})
    if len(side.runs) >= MIN_RUNS:
        # The spread between the runs already holds it.
        del counts["blocks_disagree"]
    first = {warning.code: warning for run in side.runs[::-1] for warning in run.warnings[::-1]}
    return [replace(first[code], runs=counts[code]) for code in sorted(counts)]
