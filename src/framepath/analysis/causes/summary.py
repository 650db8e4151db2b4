"""What `show --json` says under `causes`."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct, field
from msgspec.structs import asdict

from framepath.analysis.causes.blame import MIN_CULPRIT_MS, Blame, Ledger, find_blame
from framepath.analysis.causes.charges import charge_block, stored_spans
from framepath.analysis.run.tails import MIN_SIGNALS, Tails
from framepath.analysis.run.timeline import TimedBlock, Timeline
from framepath.findings.culprits import advice_on
from framepath.findings.run import too_few_for_a_tail
from framepath.findings.tracing import (
    EVENTS_LOST,
    MODE_NOT_MEASURED,
    NOT_TRACED,
    NOTHING_TO_TRACE,
    SPANS_DAMAGED,
)
from framepath.results.marks import MISSING, NS_PER_MS, NS_PER_S
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Result
from framepath.results.trace import (
    ASLEEP,
    BlockTrace,
    GpuUser,
    InterruptTotal,
    Suspect,
    TimedRole,
    mean_gpu_users,
    mean_suspects,
    path_end_ns,
)

MAX_FRAME_SPANS = 40
# For the GPU's other users to be named: a share of the excess, or a time, since a freeze swells the excess.
MIN_GPU_SHARE, ENOUGH_GPU_MS = 0.1, 0.25
GPU_USERS_NAMED = 5


class FrameSpan(Struct, kw_only=True):
    """Times count from the signal, as a worst frame's marks do."""

    kind: str
    name: str
    detail: str | None
    thread: str
    cpu: int | None
    start_ms: float
    end_ms: float


class FrameSpans(Struct, kw_only=True):
    signal_id: int
    spans: list[FrameSpan]


class ModeCauses(Blame, kw_only=True):
    """With a `reason`, there are suspects at most."""

    reason: str | None = None
    traced_signals: int = 0
    steal_ms: float | None = None
    """All that a hypervisor withheld from all CPUs during the traced blocks. No trace shows when."""
    suspects: list[Suspect] = field(default_factory=list)
    on_gpu: bool = False
    """A notable part of the excess was on a real GPU, where the trace sees nothing."""
    gpu_users: list[GpuUser] | None = None
    """Its other users, where `on_gpu` holds and they are known."""
    worst: list[FrameSpans] = field(default_factory=list)
    """For the frames of `tails.worst`, and then any others of `tails.from_deadline.worst`."""


class InterruptRow(Struct, kw_only=True):
    kind: str
    name: str
    count: int
    total_ms: float
    longest_ms: float
    stands_for: str | None


class Causes(Struct, kw_only=True):
    status: str
    source: str | None
    reason: str | None
    """Why there are no causes; or, where the status is `ok`, why some blocks have none."""
    lost_events: int | None
    modes: dict[str, ModeCauses]
    """In the JSON, each mode's key stands beside `status`."""
    interrupts: list[InterruptRow]
    """Longest first, whether or not they delayed a frame."""

    def of_mode(self, mode: str) -> ModeCauses:
        return self.modes[mode]


def describe_causes(result: Result, timeline: Timeline, tails: Mapping[str, Tails] | None = None) -> Causes:
    """Without `tails`, no worst frames are described."""
    traces = [block.record.trace for block in timeline.blocks if block.record.trace]
    working = any(map(stored_spans, timeline.blocks))
    reason = next((trace.reason for trace in traces if trace.reason), None)
    if not working and not reason:
        unmeasured = result.settings.trace and not timeline.blocks
        reason = SPANS_DAMAGED if traces else NOTHING_TO_TRACE if unmeasured else NOT_TRACED
    modes = {
        mode: _describe_mode(
            result,
            timeline.of_mode(mode).blocks,
            _worst_ids(tails[mode]) if tails else [],
            reason,
        )
        for mode in LATENCY_MODES
    }
    return Causes(
        status="ok" if working else "unavailable",
        source=traces[0].source if working else None,
        reason=reason,
        lost_events=sum(trace.lost_events for trace in traces) if working else None,
        modes=modes,
        interrupts=_interrupt_table(traces),
    )


def _worst_ids(tails: Tails) -> list[int]:
    late = tails.from_deadline.worst if tails.from_deadline else []
    return list(dict.fromkeys(frame.signal_id for frame in (*tails.worst, *late)))


def _describe_mode(
    result: Result, blocks: list[TimedBlock], worst_ids: list[int], reason: str | None
) -> ModeCauses:
    software_gpu = result.workload.profile == "software"
    suspects = mean_suspects([one.record.suspects for one in blocks if one.record.suspects is not None])
    traced = [block for block in blocks if block.record.trace]
    charged = [found for block in traced if (found := charge_block(block, software_gpu=software_gpu))]
    if not charged:
        reason = (reason or SPANS_DAMAGED) if blocks else MODE_NOT_MEASURED
        return ModeCauses(reason=reason, suspects=suspects)
    ledger = Ledger(charged)
    count = int(ledger.signals.sum())
    if count < MIN_SIGNALS:
        blame, reason = Blame(), too_few_for_a_tail(count, MIN_SIGNALS, traced=True)
    else:
        blame = find_blame(ledger, virtual=bool(result.system.virtual_machine))
        reason = None if blame.slow_frames else EVENTS_LOST
    on_gpu = not software_gpu and _went_to_the_gpu(blame)
    users = [block.record.gpu_users for block in traced if block.record.gpu_users is not None]
    return ModeCauses(
        **asdict(blame),
        on_gpu=on_gpu,
        gpu_users=mean_gpu_users(users)[:GPU_USERS_NAMED] if on_gpu and users else None,
        reason=reason,
        traced_signals=count,
        steal_ms=_steal_ms(traced),
        suspects=suspects,
        worst=[
            spans for signal_id in worst_ids for block in traced if (spans := _frame_spans(block, signal_id))
        ],
    )


def _went_to_the_gpu(blame: Blame) -> bool:
    """A frame may wait out one typical frame before it. Any more that no CPU held up is GPU time."""
    gpu_ms = (blame.gpu_ms or 0) + max((blame.backlog_ms or 0) - (blame.typical_ms or 0), 0)
    return gpu_ms >= max(MIN_CULPRIT_MS, min(MIN_GPU_SHARE * (blame.excess_ms or 0), ENOUGH_GPU_MS))


def _steal_ms(blocks: list[TimedBlock]) -> float | None:
    stolen_s = [
        cores * float(np.ptp(block.signals["signal"])) / NS_PER_S
        for block in blocks
        if (cores := block.record.telemetry.steal_cores) is not None
    ]
    return 1000 * sum(stolen_s) if stolen_s else None


def _frame_spans(block: TimedBlock, signal_id: int) -> FrameSpans | None:
    row = signal_id - int(block.signals["signal_id"][0])
    if not 0 <= row < len(block.frame_rows) or not (stored := stored_spans(block)):
        return None
    spans, holders = stored
    deadline_ns, signal_ns = int(block.signals["deadline"][row]), int(block.signals["signal"][row])
    generator = spans["thread"] == TimedRole.GENERATOR
    start_ns = np.maximum(spans["start"], np.where(generator, deadline_ns, signal_ns))
    end_ns = np.minimum(
        spans["end"], np.where(generator, signal_ns, path_end_ns(block.frames)[block.frame_rows[row]])
    )
    held = np.array([holder.kind != ASLEEP for holder in holders], bool)[spans["holder"]]
    rows = np.flatnonzero(held & (end_ns > start_ns))
    longest = rows[np.argsort((start_ns - end_ns)[rows], kind="stable")[:MAX_FRAME_SPANS]]
    return FrameSpans(
        signal_id=signal_id,
        spans=[
            FrameSpan(
                **asdict(holders[spans["holder"][at]]),
                thread=TimedRole(spans["thread"][at]).name.lower(),
                cpu=None if spans["cpu"][at] == MISSING else int(spans["cpu"][at]),
                start_ms=(int(start_ns[at]) - signal_ns) / NS_PER_MS,
                end_ms=(int(end_ns[at]) - signal_ns) / NS_PER_MS,
            )
            for at in sorted(longest, key=lambda at: int(start_ns[at]))
        ],
    )


def _interrupt_table(traces: Sequence[BlockTrace]) -> list[InterruptRow]:
    by_name: dict[tuple[str, str], list[InterruptTotal]] = {}
    for trace in traces:
        for total in trace.interrupts:
            by_name.setdefault((total.kind, total.name), []).append(total)
    rows = [
        InterruptRow(
            kind=kind,
            name=name,
            count=sum(total.count for total in totals),
            total_ms=sum(total.total_ns for total in totals) / NS_PER_MS,
            longest_ms=max(total.longest_ns for total in totals) / NS_PER_MS,
            stands_for=advice_on(kind, name).stands_for,
        )
        for (kind, name), totals in by_name.items()
    ]
    return sorted(rows, key=lambda row: -row.longest_ms)
