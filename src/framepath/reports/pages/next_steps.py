"""The last line of a comparison."""

from framepath.actions import AddRuns, Experiment, Extend, Measure, NextStep
from framepath.analysis.comparison.result import Comparison, Contrast
from framepath.findings import action_of
from framepath.reports.pages.names import figure_phrase


def next_step(comparison: Comparison) -> NextStep:
    if comparison.provisional:
        if comparison.kind == "capture":
            return NextStep("Capture each setting six times, and compare them again.")
        return NextStep(
            "Measure each side six times, and compare them again.", Measure({"runs": 6, "output": "NAME"})
        )
    reference = comparison.reference.name
    ranked = [rank.contrast for rank in comparison.ranking if rank.contrast]
    if kept := next((each for each in ranked if each.advice.kind == "keep"), None):
        return NextStep(f"Keep {kept.side.name}: it beats {reference}.")
    if traded := next((each for each in ranked if each.advice.kind == "mixed"), None):
        return NextStep(f"Choose by what you care about: {traded.side.name} is {traded.advice.text}.")
    if unsure := next((each for each in ranked if each.advice.kind == "cannot_tell"), None):
        return _to_settle(comparison, unsure)
    return NextStep(f"Stay with {reference}: nothing here beats it by enough to matter.")


def _to_settle(comparison: Comparison, contrast: Contrast) -> NextStep:
    advice, name = contrast.advice, contrast.side.name
    if advice.change is None or advice.change.reason:
        reason = advice.change.reason if advice.change else None
        return NextStep(f"{name} can't be judged yet. {reason or ''}".strip(), action_of(reason))
    needed = advice.units_needed
    if comparison.unit == "round":
        if needed:
            return NextStep(f"To settle {name}, run the experiment again for longer.", Extend(needed))
        return NextStep(f"To settle {name}, run the experiment again with fewer sides, on a quieter PC.")
    if needed:
        return NextStep(f"To settle {name}, take about {needed} runs a side.", AddRuns(needed))
    if comparison.kind == "capture":
        return NextStep(
            f"The runs vary too much to settle {figure_phrase(advice.change.figure)}. Try a steadier scene."
        )
    return NextStep("More runs won't settle it soon. An experiment sees far smaller changes.", Experiment())
