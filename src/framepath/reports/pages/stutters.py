"""A game's stutters: how many, how often, and who caused them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from framepath.actions import NextStep
from framepath.analysis.capture.causes import CaptureCauses, StutterCauses, StutterSpan, TracedStutter
from framepath.analysis.capture.stutters import CPU, GPU, Stutters
from framepath.analysis.capture.summary import CaptureSummary, describe_capture
from framepath.analysis.causes.blame import Culprit
from framepath.analysis.comparison.result import Comparison
from framepath.analysis.figures import STUTTERS
from framepath.analysis.names import capitalized, listed
from framepath.reports.page import Bar, Bars, Fact, Group, Look, Paragraph, Section, Segment
from framepath.reports.pages.causes import holder_name, suspects_sentence
from framepath.reports.pages.names import because, counted, duration
from framepath.results.records import Result
from framepath.results.trace import (
    DISK,
    GAME,
    LOST,
    MAX_STUTTERS,
    PROCESS,
    RAN,
    SLEPT,
    STOPPED,
    UNNAMED_THREAD,
)
from framepath.results.trace import GPU as GPU_KIND

WORST_NAMED, CULPRITS_NAMED = 3, 2
LOOKS = {PROCESS: "program", GAME: "step-0", DISK: "step-1", GPU_KIND: "step-3", LOST: "unknown"}
LEGEND = {
    "step-0": "A thread of the game, at work",
    "muted": "The game asleep, or stopped",
    "program": "Another program",
    "system": "An interrupt or a driver",
    "step-1": "Waiting for the disk",
    "step-3": "Waiting for the GPU",
    "unknown": "Gap in the trace",
    "late": "Brief or unexplained",
}
SLOW_ON = {CPU: "The CPU took the extra time.", GPU: "The GPU took the extra time."}


def stutter_facts(summary: CaptureSummary) -> Iterator[Fact]:
    if (stutters := summary.capture.stutters) is None:
        reason = summary.capture.missing.get("stutters", "The log doesn't say.")
        yield Fact("Steady", because("Stutters can't be counted.", reason))
        return
    yield Fact("Steady", _count_sentence(stutters))
    if summary.causes.status != "ok" and (processors := _processors_sentence(stutters)):
        yield Fact("Steady", processors)
    yield Fact("Steady", f"A stutter is {stutters.definition}.", essential=False)


def cause_facts(summary: CaptureSummary) -> Iterator[Fact]:
    if summary.capture.stutters:
        yield from _cause_facts(summary.causes, summary.capture.stutters.count)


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


def _who(kind: str, name: str, detail: str | None) -> str:
    if detail == STOPPED:
        return f"{name} being stopped"
    if kind == GAME:
        thread = "an unnamed thread of the game" if name == UNNAMED_THREAD else f"the game's thread {name}"
        return f"a sleep in {thread}" if detail == SLEPT else thread
    waits = {DISK: "waiting for the disk", GPU_KIND: "waiting for the GPU"}
    return waits.get(kind) or holder_name(kind, name, detail)


def _sentence(culprit: Culprit, count: int) -> str:
    who = _who(culprit.kind, culprit.name, culprit.detail)
    which = f"{culprit.frames:,} of {count:,} stutters" if count > 1 else "the stutter"
    each = f"{duration(culprit.each_ms)}{' each' if culprit.frames > 1 else ''}"
    period = f", every {duration(culprit.period_ms)}" if culprit.period_ms else ""
    text = f"{who if culprit.kind == PROCESS else capitalized(who)} caused {which}, {each}{period}."
    if culprit.stands_for and culprit.kind == GAME:
        return f"{text} Its name suggests {culprit.stands_for}."
    return f"{text} {culprit.name} stands for {culprit.stands_for}." if culprit.stands_for else text


def _clear_sentence(blame: StutterCauses) -> Iterator[str]:
    if blame.game_frames == blame.slow_frames:
        yield "Your PC was not in the way: the time went inside the game."
    elif blame.game_frames:
        yield f"Your PC was not in the way in {blame.game_frames:,} of the {blame.slow_frames:,}."


def _unexplained_sentence(blame: StutterCauses, lost_events: int | None) -> Iterator[str]:
    count, lost = blame.unexplained_frames, blame.lost_frames
    if count:
        yield f"{counted(count, 'stutter')} {'is' if count == 1 else 'are'} unexplained."
    if lost:
        yield f"{'It' if count == 1 else f'{lost:,} of those'} could not be examined."
    if lost and lost_events:
        yield f"The trace lost {counted(lost_events, 'event')}."


def _remainder(causes: CaptureCauses) -> Iterator[str]:
    yield from _unexplained_sentence(causes.capture, causes.lost_events)
    if causes.capture.slow_frames > MAX_STUTTERS:
        yield f"Only the {MAX_STUTTERS} longest were examined."
    if causes.reason:
        yield f"The trace ended early. {causes.reason}"


def _leading_sentences(blame: StutterCauses) -> Iterator[str]:
    yield from (_sentence(culprit, blame.slow_frames) for culprit in blame.culprits[:CULPRITS_NAMED])
    if others := blame.culprits[CULPRITS_NAMED:]:
        stutters = counted(sum(one.frames for one in others), "stutter")
        yield f"{stutters} had {counted(len(others), 'other cause')}."
    yield from _clear_sentence(blame)


def _advice(culprit: Culprit) -> str:
    return f"For {_who(culprit.kind, culprit.name, culprit.detail)}: {culprit.what_to_try}"


def _cause_facts(causes: CaptureCauses, count: int) -> Iterator[Fact]:
    blame = causes.capture
    if causes.status != "ok":
        if causes.traced:
            yield Fact("Cause", because("No cause can be named.", causes.reason))
        elif count and causes.reason:
            yield Fact("Cause", causes.reason, essential=False)
        if count and (suspects := suspects_sentence(blame.suspects)):
            yield Fact("Cause", suspects, essential=False)
    elif count:
        yield Fact("Cause", " ".join([*_leading_sentences(blame), *_remainder(causes)]))


def what_to_try(summary: CaptureSummary) -> NextStep | None:
    culprits = summary.causes.capture.culprits
    return NextStep(_advice(culprits[0])) if culprits else None


def _look(span: StutterSpan) -> Look:
    return "muted" if span.kind == GAME and span.detail != RAN else LOOKS.get(span.kind, "system")


def _culprits(causes: CaptureCauses) -> Section:
    blame = causes.capture
    said = [f"{_sentence(one, blame.slow_frames)} What to try: {one.what_to_try}" for one in blame.culprits]
    return Group(
        list(map(Paragraph, [*said, *_clear_sentence(blame), *_remainder(causes)])),
        title="Who caused the stutters",
        note="A stutter's cause added the most to it, beyond what it takes of the frames before. "
        "What was only busy elsewhere is not named.",
        id="causes",
    )


def _segment(start_ms: float, end_ms: float, look: Look, name: str) -> Segment:
    return Segment(start_ms, end_ms, look, name, duration(end_ms - start_ms))


def _traced_bar(stutter: TracedStutter) -> Bar:
    pieces, at_ms = [], 0.0
    for span in stutter.spans:
        pieces.append(_segment(at_ms, span.start_ms, "late", LEGEND["late"]))
        pieces.append(
            _segment(span.start_ms, span.end_ms, _look(span), _who(span.kind, span.name, span.detail))
        )
        at_ms = span.end_ms
    pieces.append(_segment(at_ms, stutter.frame_time_ms, "late", LEGEND["late"]))
    note, length = "It is unexplained.", duration(stutter.frame_time_ms)
    if cause := stutter.cause:
        note = f"{duration(stutter.cause_ms or 0)} went to {_who(cause.kind, cause.name, cause.detail)}."
    return Bar(f"At {stutter.end_s:.2f} s", length, [one for one in pieces if one.end > one.start], note)


def stutter_details(summary: CaptureSummary) -> Iterator[Section]:
    stutters, traced = summary.capture.stutters, summary.causes.capture.worst
    if not stutters or not (traced or stutters.count > 1):
        return
    note = f"A stutter is {stutters.definition}."
    if traced:
        yield _culprits(summary.causes)
        bars, note = list(map(_traced_bar, traced)), f"Each bar shows who held that frame up. {note}"
    else:
        bars = [
            Bar(
                f"At {one.end_s:.2f} s",
                duration(one.frame_time_ms),
                [Segment(0, one.frame_time_ms, "program")],
                SLOW_ON.get(one.slow_on or "", ""),
            )
            for one in stutters.worst
        ]
    held = {piece.look for bar in bars for piece in bar.pieces if traced}
    legend = [(look, name) for look, name in LEGEND.items() if look in held]
    yield Bars(bars, legend=legend, title="The worst stutters", note=note, id="worst")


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


def repeats_causes(results: Sequence[Result]) -> Iterator[Fact]:
    """Over those of a game's repeats that were traced."""
    traced = [
        describe_capture(one).causes for one in results if one.kind == "capture" and one.blocks[0].trace
    ]
    for causes in [one for one in traced if one.status != "ok"][:1]:
        yield Fact("Cause", f"Not every run has its causes. {causes.reason}")
    blames = [causes.capture for causes in traced if causes.status == "ok"]
    by_party = defaultdict[tuple[str, str, str | None], list[Culprit]](list)
    for culprit in (culprit for blame in blames for culprit in blame.culprits):
        by_party[culprit.kind, culprit.name, culprit.detail if culprit.kind == GAME else None].append(culprit)
    culprits = sorted(map(_pooled, by_party.values()), key=lambda culprit: -culprit.frames * culprit.each_ms)
    whole = StutterCauses(
        slow_frames=sum(blame.slow_frames for blame in blames),
        culprits=culprits,
        unexplained_frames=sum(blame.unexplained_frames or 0 for blame in blames),
        game_frames=sum(blame.game_frames or 0 for blame in blames),
    )
    if whole.slow_frames:
        yield Fact("Cause", " ".join([*_leading_sentences(whole), *_unexplained_sentence(whole, None)]))
    for culprit in culprits[:1]:
        yield Fact("Cause", _advice(culprit))


def _pooled(runs: list[Culprit]) -> Culprit:
    frames, most = sum(one.frames for one in runs), max(runs, key=lambda one: one.frames)
    return replace(most, frames=frames, each_ms=sum(one.frames * one.each_ms for one in runs) / frames)
