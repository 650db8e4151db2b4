"""The self-test's verdicts on the trace. They name no program but the planted one: users pass them on."""

from framepath.analysis.causes.summary import describe_causes
from framepath.analysis.run.selftest import Check
from framepath.analysis.run.timeline import build_timeline
from framepath.results.modes import BASELINE
from framepath.results.records import Result
from framepath.results.trace import PROCESS, UNKNOWN_DRIVER

CULPRIT, INTERRUPTS = "planted culprit", "interrupts' names"
TRACE_CHECKS = (CULPRIT, INTERRUPTS)


def check_trace(result: Result, planted: str) -> list[Check]:
    causes = describe_causes(result, build_timeline(result))
    blame = causes.of_mode(BASELINE.key)
    if blame.reason:
        return [
            Check(CULPRIT, "failed", blame.reason),
            Check(INTERRUPTS, "not checked", "There is no trace."),
        ]
    found = [one for one in blame.culprits if (one.kind, one.name) == (PROCESS, planted)]
    if found:
        finding = (
            f"{planted} was named, with {found[0].share:.0%} of the slowest frames' {blame.excess_ms:.1f} ms"
        )
    else:
        finding = (
            f"{planted} was not named. Of the slowest frames' {blame.excess_ms:.1f} ms, "
            f"{blame.unexplained_ms:.1f} ms is unexplained, with {len(blame.culprits)} other culprits"
        )
    handlers = sum(row.count for row in causes.interrupts)
    named = sum(row.count for row in causes.interrupts if row.name != UNKNOWN_DRIVER)
    return [
        Check(CULPRIT, "passed" if found else "failed", f"{finding}; {causes.lost_events} events were lost."),
        Check(
            INTERRUPTS,
            "passed" if named > handlers / 2 else "failed",
            f"Of {handlers} interrupts and deferred calls, {named} have a driver's or device's name.",
        ),
    ]
