"""Why spikes have no cause."""

from framepath.actions import Measure
from framepath.findings import Reason

NOT_TRACED = Reason(
    "This run was not traced, so it can't name the cause of its spikes.", Measure({"trace": True})
)
NOTHING_TO_TRACE = "Only latency is traced, and this run measured none."
SPANS_DAMAGED = "The spans in this result are damaged."
MODE_NOT_MEASURED = "It was not measured."
EVENTS_LOST = Reason(
    "Too many events were lost, so measure in shorter blocks.", Measure({"signals": "FEWER"})
)
