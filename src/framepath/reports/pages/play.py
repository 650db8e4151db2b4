"""What an experiment on a game adds to its page: the play that counted, and how to keep a side."""

import math
from dataclasses import replace

from framepath.actions import Extend, NextStep, Resume
from framepath.analysis.comparison.result import Comparison
from framepath.analysis.experiment.summary import ExperimentSummary
from framepath.findings.experiment import NO_PLAY
from framepath.reports.page import Fact, FactList, Page
from framepath.reports.pages.names import counted
from framepath.results.sealing import without_digest


def side_to_keep(comparison: Comparison) -> str | None:
    """The best side that gains; or the reference, where another does harm."""
    kinds = {rank.side.name: rank.contrast.advice.kind for rank in comparison.ranking if rank.contrast}
    for kind in "keep", "mixed":
        if name := next((name for name in kinds if kinds[name] == kind), None):
            return name
    return comparison.reference.name if "hurts" in kinds.values() else None


def with_play(page: Page, summary: ExperimentSummary) -> Page:
    record, comparison = summary.record, summary.comparison
    capture = summary.first.capture if summary.first else None
    game = (capture and capture.application) or without_digest(record.game or "").rstrip(" …")
    used = counted(summary.rounds - summary.set_aside, "round")
    aside = f" {summary.set_aside} more had a loading screen or a pause." if summary.set_aside else ""
    facts = (
        [Fact("Played", f"{used} of {game}, {record.visit_s:.3g} s a visit.{aside}")] if comparison else []
    )
    step = page.next_step
    name = side_to_keep(comparison) if comparison and record.complete else None
    if name and (launch := summary.launches().get(name)):
        facts.append(Fact("Launch", f"For {name}, Steam's launch options are: {launch.steam}"))
        facts.append(Fact("Launch", f"In a shortcut: {launch.shortcut}"))
        if step and not step.action:
            step = step._replace(text=f"{step.text} Its launch options are above.")
    if summary.set_aside and not comparison:
        page = replace(page, headline=NO_PLAY)
        step = NextStep("Test it again, and keep the game in front and in play throughout.")
    if not (record.complete or record.next_side):
        left_s = record.duration_s * (1 - summary.rounds / max(record.planned_rounds, 1))
        step = NextStep(f"To finish the experiment, play for {_minutes(left_s / 60)} more.", Resume())
    elif comparison and step and isinstance(step.action, Extend):
        step = _play_longer(comparison, step)
    answer = [*page.answer, FactList(facts)] if facts else page.answer
    return replace(page, answer=answer, next_step=step)


def _minutes(count: float) -> str:
    return "about a minute" if count <= 1 else f"about {math.ceil(count)} minutes"


def _play_longer(comparison: Comparison, step: NextStep) -> NextStep:
    for contrast in (rank.contrast for rank in comparison.ranking if rank.contrast):
        if minutes := contrast.advice.minutes_needed:
            text = f"To settle {contrast.side.name}, test it again, and play for {_minutes(minutes)}."
            return step._replace(text=text)
    return step
