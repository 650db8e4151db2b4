"""Who caused a game's stutters: what `show --json` says under `causes`, for a capture."""

from collections import Counter, defaultdict
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct, field

from framepath.analysis.capture.stutters import QUEUED_FRAMES, WORST_LISTED, StutterRows, extra_busy_ms
from framepath.analysis.causes.blame import Blame, Culprit
from framepath.analysis.periods import burst_period_ms
from framepath.findings.culprits import advice_on
from framepath.findings.stutters import NOT_TRACED
from framepath.findings.tracing import SPANS_DAMAGED
from framepath.results.marks import MISSING, NS_PER_MS, NS_PER_S, Floats, Table
from framepath.results.records import Block
from framepath.results.trace import (
    ANOTHER_PROGRAM,
    ASLEEP,
    CULPRIT_KINDS,
    GAME,
    GPU,
    LOST,
    STOPPED,
    STUTTER_CHARGES,
    STUTTER_SPANS,
    STUTTER_TABLES,
    Holder,
    Suspect,
)

# Of a stutter's extra time: the least that its cause added, and the most that a PC out of the way did.
CAUSE_SHARE, CLEAR_SHARE = 1 / 3, 0.25
THE_GPU = Holder(GPU, "GPU")
Charges: TypeAlias = dict[Holder, float]


class StutterSpan(Struct, kw_only=True):
    """Times count from the frame's start."""

    kind: str
    name: str
    detail: str | None
    cpu: int | None
    start_ms: float
    end_ms: float


class TracedStutter(Struct, kw_only=True):
    end_s: float
    frame_time_ms: float
    cause: Holder | None
    cause_ms: float | None
    spans: list[StutterSpan]


class StutterCauses(Blame, kw_only=True):
    """The slow frames are the stutters. Each has one cause at most, so the culprits' frames never overlap."""

    reason: str | None = None
    unexplained_frames: int | None = None
    lost_frames: int | None = None
    """Those of the unexplained that the trace does not show."""
    game_frames: int | None = None
    """Stutters that the game's own threads caused, with nothing else much in their way."""
    suspects: list[Suspect] = field(default_factory=list)
    worst: list[TracedStutter] = field(default_factory=list)


class CaptureCauses(Struct, kw_only=True):
    status: str
    source: str | None = None
    reason: str | None
    """Why there are no causes; or, where the status is `ok`, why the trace ended early."""
    lost_events: int | None = None
    traced: bool
    """A trace was asked for."""
    capture: StutterCauses


class Case(NamedTuple):
    """One stutter."""

    end_ns: int
    length_ms: float
    extra_ms: float
    charges: Charges
    cause: Holder | None


def stored_stutters(block: Block) -> tuple[Table, Table, list[Holder]] | None:
    """Its charges, spans and holders. None where it has none, or they make no sense."""
    if block.trace is None or block.trace.source is None:
        return None
    for name, columns in STUTTER_TABLES.items():
        table = block.tables.get(name, {})
        if (
            not table.keys() >= set(columns)
            or not np.isin(table["holder"], range(len(block.trace.holders))).all()
        ):
            return None
    return block.tables[STUTTER_CHARGES], block.tables[STUTTER_SPANS], block.trace.holders


def describe_stutter_causes(block: Block, found: StutterRows, gpu_busy_ms: Floats) -> CaptureCauses:
    trace, suspects = block.trace, block.suspects or []
    if not trace or not (stored := stored_stutters(block)):
        reason = (trace.reason or SPANS_DAMAGED) if trace else NOT_TRACED
        untraced = StutterCauses(reason=reason, suspects=suspects)
        return CaptureCauses(status="unavailable", reason=reason, traced=trace is not None, capture=untraced)
    charges, spans, holders = stored
    by_frame: defaultdict[int, Charges] = defaultdict(dict)
    for frame, holder, extra_ns in np.column_stack(
        [charges[c] for c in STUTTER_TABLES[STUTTER_CHARGES]]
    ).tolist():
        by_frame[frame][holders[holder]] = extra_ns / NS_PER_MS
    ends_ns = block.tables["presents"]["time_ns"][found.rows].tolist()
    gpu_extra_ms = extra_busy_ms(found, gpu_busy_ms, QUEUED_FRAMES)
    cases = [
        _case(end_ns, float(length_ms), float(length_ms - usual_ms), by_frame[end_ns], float(gpu_ms))
        for end_ns, length_ms, usual_ms, gpu_ms in zip(
            ends_ns, found.length_ms, found.usual_ms, gpu_extra_ms, strict=True
        )
    ]
    blame = _blame(cases, found, spans, holders) if cases else StutterCauses()
    blame.suspects = suspects
    return CaptureCauses(
        status="ok",
        source=trace.source,
        reason=trace.reason,
        lost_events=trace.lost_events,
        traced=True,
        capture=blame,
    )


def _party(holder: Holder) -> Holder:
    """A program's threads count as one. A thread of the game is apart when it runs and when it sleeps."""
    return holder if holder.kind == GAME or holder.detail == STOPPED else Holder(holder.kind, holder.name)


def _by_party(charges: Charges) -> Charges:
    totals: defaultdict[Holder, float] = defaultdict(float)
    for holder, extra_ms in charges.items():
        if holder.kind in CULPRIT_KINDS:
            totals[_party(holder)] += extra_ms
    return dict(totals)


def _case(end_ns: int, length_ms: float, extra_ms: float, charges: Charges, gpu_extra_ms: float) -> Case:
    charges = charges or {Holder(LOST): extra_ms}
    # The trace can't always tell what a thread waited for, where the log has the GPU's own time.
    if (on_gpu_ms := min(gpu_extra_ms, charges.get(Holder(ASLEEP), 0))) > 0:
        charges[Holder(ASLEEP)] -= on_gpu_ms
        charges[THE_GPU] = charges.get(THE_GPU, 0) + on_gpu_ms
    parties = _by_party(charges)
    cause = max(parties, key=parties.__getitem__, default=None)
    least_ms = max(CAUSE_SHARE * extra_ms, extra_ms - sum(parties.values()))
    if cause is None or cause.name == ANOTHER_PROGRAM or parties[cause] < least_ms:
        cause = None
    return Case(end_ns, length_ms, extra_ms, charges, cause)


def _is_the_games_own(case: Case) -> bool:
    others_ms = sum(ms for holder, ms in case.charges.items() if holder.kind != GAME)
    own = case.cause is not None and case.cause.kind == GAME and case.cause.detail != STOPPED
    return own and others_ms < CLEAR_SHARE * case.extra_ms


def _blame(cases: list[Case], found: StutterRows, spans: Table, holders: list[Holder]) -> StutterCauses:
    excess_ms = float(np.mean([case.extra_ms for case in cases]))
    culprits = [
        _culprit(cause, cases, found.period_ms, spans, holders)
        for cause in dict.fromkeys(case.cause for case in cases)
        if cause
    ]
    lost_ms = [case.charges.get(Holder(LOST), 0) for case in cases]
    unexplained_ms = [max(case.extra_ms - sum(_by_party(case.charges).values()), 0) for case in cases]
    named_ms = sum(culprit.excess_ms for culprit in culprits)
    return StutterCauses(
        slow_frames=len(cases),
        typical_ms=float(found.usual_ms.mean()),
        excess_ms=excess_ms,
        culprits=sorted(culprits, key=lambda culprit: (not culprit.recurs, -culprit.excess_ms)),
        minor_ms=excess_ms - named_ms - float(np.mean(unexplained_ms)),
        unexplained_ms=float(np.mean(unexplained_ms)),
        lost_ms=float(np.minimum(lost_ms, unexplained_ms).mean()),
        unexplained_frames=sum(case.cause is None for case in cases),
        lost_frames=sum(not c.cause and ms >= c.extra_ms / 2 for c, ms in zip(cases, lost_ms, strict=True)),
        game_frames=sum(map(_is_the_games_own, cases)),
        worst=[
            _traced(case, spans, holders) for case in sorted(cases, key=lambda c: -c.length_ms)[:WORST_LISTED]
        ],
    )


def _culprit(
    cause: Holder, cases: list[Case], period_ms: float | None, spans: Table, holders: list[Holder]
) -> Culprit:
    caused = [case for case in cases if case.cause == cause]
    charged_ms = [_by_party(case.charges)[cause] for case in caused]
    details = Counter(
        max((one for one in case.charges if _party(one) == cause), key=case.charges.__getitem__).detail
        for case in caused
    )
    theirs = np.isin(
        spans["holder"], [place for place, holder in enumerate(holders) if _party(holder) == cause]
    )
    ends_ns = [
        max(spans["end"][theirs & (spans["frame"] == case.end_ns)].tolist(), default=case.end_ns)
        for case in caused
    ]
    own_period_ms = burst_period_ms([np.array(ends_ns) / NS_PER_MS])
    return Culprit(
        kind=cause.kind,
        name=cause.name,
        excess_ms=sum(charged_ms) / len(cases),
        share=min(sum(charged_ms) / sum(case.extra_ms for case in cases), 1),
        frames=len(caused),
        signals=0,
        each_ms=float(np.mean(charged_ms)),
        longest_ms=max(charged_ms),
        recurs=len(caused) > 1,
        period_ms=own_period_ms or (period_ms if len(caused) == len(cases) else None),
        phase="frame",
        detail=details.most_common(1)[0][0],
        **advice_on(cause.kind, cause.name, cause.detail)._asdict(),
    )


def _traced(case: Case, spans: Table, holders: list[Holder]) -> TracedStutter:
    rows = np.column_stack([spans[column] for column in ("start", "end", "cpu", "holder")])
    return TracedStutter(
        end_s=case.end_ns / NS_PER_S,
        frame_time_ms=case.length_ms,
        cause=case.cause,
        cause_ms=_by_party(case.charges)[case.cause] if case.cause else None,
        spans=[
            StutterSpan(
                kind=holders[holder].kind,
                name=holders[holder].name,
                detail=holders[holder].detail,
                cpu=None if cpu == MISSING else cpu,
                start_ms=max(case.length_ms + (start_ns - case.end_ns) / NS_PER_MS, 0),
                end_ms=max(case.length_ms + (end_ns - case.end_ns) / NS_PER_MS, 0),
            )
            for start_ns, end_ns, cpu, holder in rows[spans["frame"] == case.end_ns].tolist()
        ],
    )
