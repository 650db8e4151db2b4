"""This PC's latency over time, as a page."""

from collections.abc import Sequence
from itertools import pairwise

from framepath.analysis.names import listed
from framepath.app.entry import Entry
from framepath.app.library import ADDED
from framepath.app.links import link
from framepath.findings import Severity
from framepath.findings.repeats import doubtful_runs
from framepath.reports.page import Axis, Chart, Fact, FactList, Line, Marker, Page, Panel, Section
from framepath.reports.pages.charts import nth_look
from framepath.reports.pages.glossary import GLOSSARY
from framepath.reports.pages.names import credit, duration, fact_name, hardware
from framepath.results.modes import LATENCY_MODES, MODES

MAX_RUNS = 60
# The scale covers at least this share of the latency, so that chance does not look like a cliff.
LEAST_SPAN = 0.1
MARKED = ("system.", "settings.", "presentation.", "workload.backend", "workload.revision")


def own_runs(entries: Sequence[Entry], cpu: str | None = None) -> list[Entry]:
    """In the order given. A result names no PC, so this one is known by its processor."""
    runs = [entry for entry in entries if entry.kind == "run" and not entry.key.startswith(f"{ADDED}/")]
    # The app's own runs are the surest sign of which processor that is.
    likeliest = sorted(runs, key=lambda entry: not entry.by_app)
    cpu = cpu or next((entry.facts.get("system.cpu") for entry in likeliest), None)
    return [entry for entry in runs if entry.facts.get("system.cpu") == cpu and entry.complete]


def history_page(entries: Sequence[Entry], cpu: str | None) -> Page | None:
    """`entries` come newest first. Runs are evenly spaced, since they come in bursts."""
    runs = [entry for entry in own_runs(entries, cpu) if entry.latency_ms][:MAX_RUNS][::-1]
    if len(runs) < 2:
        return None
    markers: list[Marker] = []
    facts = []
    for place, (before, after) in enumerate(pairwise(runs), 1):
        if changes := _changes(before, after):
            markers.append(Marker(place + 0.5, str(len(markers) + 1)))
            facts.append(Fact(markers[-1].text, f"By {after.date}: {changes}."))
    sections: list[Section] = []
    said = []
    for index, mode in enumerate(LATENCY_MODES):
        if own := {place: run for place, run in enumerate(runs, 1) if mode in run.latency_ms}:
            values_ms, phrase = [run.latency_ms[mode] for run in own.values()], MODES[mode].phrase
            labels = [f"{run.name}, {run.date}:" for run in own.values()]
            links = [link("report", entry=run.key) for run in own.values()]
            line = Line("", list(own), values_ms, nth_look(index), style="dots", labels=labels, links=links)
            panel = Panel([line], Axis("ms", "ms", least_span=LEAST_SPAN * max(values_ms)))
            x, note = (
                Axis(f"runs, from {runs[0].date} to {runs[-1].date}"),
                "A dot is a run. Lower is better.",
            )
            sections.append(Chart([panel], x, markers, title=f"Latency {phrase}", note=note, half=True))
            said.append(f"from {duration(values_ms[0])} to {duration(values_ms[-1])} {phrase}")
    if facts:
        sections.append(FactList(facts, title="What changed at each numbered line", id="changes"))
    doubted = sum(run.severity not in (None, Severity.NOTE) for run in runs)
    return Page(
        "This PC over time",
        hardware(runs[-1].facts.get("system.cpu")),
        f"From the first of {len(runs)} runs to the latest, typical latency went {listed(said)}.",
        sections,
        warnings=[doubtful_runs(doubted, len(runs))] if doubted else [],
        terms=GLOSSARY,
        credit=credit(""),
    )


def _changes(before: Entry, after: Entry) -> str:
    """A fact that one of them does not know is no change."""
    return "; ".join(
        f"{fact_name(name)} went from {before.facts[name]} to {value}"
        for name, value in after.facts.items()
        if name.startswith(MARKED) and before.facts.get(name, value) != value
    )
