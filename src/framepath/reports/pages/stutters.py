"""A game's stutters: how many, how often, and who caused them."""

from collections.abc import Iterator

from framepath.analysis.capture.stutters import CPU, GPU, Stutters
from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.comparison.result import Comparison
from framepath.analysis.figures import STUTTERS
from framepath.analysis.names import listed
from framepath.reports.page import Bar, Bars, Fact, Section, Segment
from framepath.reports.pages.names import because, counted, duration

WORST_NAMED = 3
SLOW_ON = {CPU: "The CPU took the extra time.", GPU: "The GPU took the extra time."}


def stutter_facts(summary: CaptureSummary) -> Iterator[Fact]:
    if (stutters := summary.capture.stutters) is None:
        reason = summary.capture.missing.get("stutters", "The log doesn't say.")
        yield Fact("Steady", because("Stutters can't be counted.", reason))
        return
    yield Fact("Steady", _count_sentence(stutters))
    if processors := _processors_sentence(stutters):
        yield Fact("Steady", processors)
    yield Fact("Steady", f"A stutter is {stutters.definition}.", essential=False)


def _count_sentence(stutters: Stutters) -> str:
    worst = listed(
        [f"{duration(one.frame_time_ms)} at {one.end_s:.1f} s" for one in stutters.worst[:WORST_NAMED]]
    )
    if stutters.count < 2:
        return f"1 stutter took {worst}." if stutters.count else "There were no stutters."
    period = f", and recur every {duration(stutters.period_ms)}" if stutters.period_ms else ""
    total = f"{counted(stutters.count, 'stutter')} took {duration(stutters.total_ms)} in all"
    return f"{total}{period}. The worst: {worst}."


def _processors_sentence(stutters: Stutters) -> str | None:
    if not stutters.count or stutters.on_cpu is None or stutters.on_gpu is None:
        return None
    counts = {
        "on the CPU": stutters.on_cpu,
        "on the GPU": stutters.on_gpu,
        "on neither the CPU nor the GPU": stutters.count - stutters.on_cpu - stutters.on_gpu,
    }
    places = [place if n == stutters.count else f"{place} in {n:,}" for place, n in counts.items() if n]
    return f"The extra time was spent {listed(places)}."


def stutter_details(summary: CaptureSummary) -> Iterator[Section]:
    stutters = summary.capture.stutters
    if stutters and stutters.count > 1:
        bars = [
            Bar(
                f"At {one.end_s:.2f} s",
                duration(one.frame_time_ms),
                [Segment(0, one.frame_time_ms, "program")],
                SLOW_ON.get(one.slow_on or "", ""),
            )
            for one in stutters.worst
        ]
        yield Bars(bars, title="The worst stutters", note=f"A stutter is {stutters.definition}.", id="worst")


def sides_stutters(comparison: Comparison) -> Iterator[Fact]:
    """Each side's, where any side has some."""
    rates = {
        side.name: side.figures[STUTTERS.key].value
        for side in comparison.sides
        if STUTTERS.key in side.figures
    }
    if any(rates.values()):
        said = [f"{'unknown' if rate is None else f'{rate:.1f}'} with {name}" for name, rate in rates.items()]
        yield Fact("Steady", f"Stutters a minute: {listed(said)}.")
