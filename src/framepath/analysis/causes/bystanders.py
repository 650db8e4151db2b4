"""People share results, so a result keeps a program's name only where its answer needs it."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from framepath.analysis.causes.summary import FrameSpan, describe_causes
from framepath.analysis.run.tails import WorstFrame, describe_tails
from framepath.analysis.run.timeline import build_timeline
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Block, Result
from framepath.results.trace import ANOTHER_PROGRAM, PROCESS, Holder

# Of a worst frame. Whoever held the CPU for less is drawn and listed, but not named.
NAMED_SHARE = 0.05


def programs_in(frame: WorstFrame, spans: list[FrameSpan]) -> set[str]:
    """Those that held up one of the worst frames for long enough to be named beside it."""
    held_ms = defaultdict[str, float](float)
    for span in spans:
        if span.kind == PROCESS:
            held_ms[span.name] += span.end_ms - span.start_ms
    return {name for name, length_ms in held_ms.items() if length_ms >= NAMED_SHARE * frame.latency_ms}


def needed_names(result: Result) -> set[str]:
    """A run's culprits, whoever held up its worst frames, and the GPU's users if the time went there."""
    timeline = build_timeline(result)
    tails = {mode: describe_tails(timeline.of_mode(mode), 0) for mode in LATENCY_MODES}
    names: set[str] = set()
    for mode, causes in describe_causes(result, timeline, tails).modes.items():
        names |= {culprit.name for culprit in causes.culprits}
        names |= {user.name for user in causes.gpu_users or ()}
        spans = {each.signal_id: each.spans for each in causes.worst}
        for frame in tails[mode].to_show.worst:
            names |= programs_in(frame, spans.get(frame.signal_id, []))
    return names


def block_with_names(block: Block, names: Collection[str]) -> Block:
    """A copy in which every other program is nameless. Its spans stay, so no figure changes."""
    trace, suspects, users = block.trace, block.suspects, block.gpu_users
    if trace:
        nameless = Holder(PROCESS, ANOTHER_PROGRAM)
        holders = [
            nameless if one.kind == PROCESS and one.name not in names else one for one in trace.holders
        ]
        trace = replace(trace, holders=holders)
    suspects = suspects and [one for one in suspects if one.kind != PROCESS or one.name in names]
    # Where none is needed they are unknown, since an empty list would say that there were none.
    users = users and ([one for one in users if one.name in names] or None)
    return replace(block, trace=trace, suspects=suspects, gpu_users=users)


def keep_names(result: Result, names: Collection[str]) -> Result:
    return replace(result, blocks=[block_with_names(block, names) for block in result.blocks])
