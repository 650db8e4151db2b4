"""Why spikes have no cause."""

from framepath.actions import Action, Measure
from framepath.findings import reason


@reason
def not_traced() -> tuple[str, Action]:
    return "This run was not traced, so it can't name the cause of its spikes.", Measure({"trace": True})


@reason
def nothing_to_trace() -> str:
    return "Only latency is traced, and this run measured none."


@reason
def spans_damaged() -> str:
    return "The spans in this result are damaged."


@reason
def mode_not_measured() -> str:
    return "It was not measured."


@reason
def events_lost() -> tuple[str, Action]:
    return "Too many events were lost, so measure in shorter blocks.", Measure({"signals": "FEWER"})
