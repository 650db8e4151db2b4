"""What made the slowest 1% of signals slow, with a freeze told apart from what recurs."""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from framepath.analysis.distribution import levels, present
from framepath.analysis.periods import period_of_ms
from framepath.analysis.run.lateness import LATE_MS, LateSignals, find_late_signals
from framepath.analysis.run.timeline import Timeline
from framepath.analysis.strikes import find_freezes, slowest_frames
from framepath.findings.run import too_few_for_a_tail
from framepath.results.marks import MARKS, MISSING, NS_PER_MS, NS_PER_S, Floats, Ints, span_ms
from framepath.results.stages import CONSECUTIVE

TAIL_SHARE = 0.01
MIN_SIGNALS = 100
WORST_FRAMES = 5


class StageExcess(Struct):
    stage: str
    excess_ms: float
    share: float | None


class WorstFrame(Struct, kw_only=True):
    block: int
    signal_id: int
    frame_id: int
    consumer_cpu: int | None
    time_s: float
    latency_ms: float
    backlog: bool
    run_queue_ms: float | None
    stages_ms: dict[str, float]
    marks_ms: dict[str, float | None]


class Tail(Struct, kw_only=True):
    """With a `reason`, the signals were too few, and there are no figures."""

    span: str
    count: int = 0
    frames: int = 0
    """How many frames those signals waited on."""
    reason: str | None = None
    threshold_ms: float | None = None
    excess_ms: float | None = None
    cause: str | None = None
    period_ms: float | None = None
    backlog_share: float | None = None
    backlog_excess_ms: float | None = None
    run_queue_excess_ms: float | None = None
    stages: list[StageExcess] = []
    worst: list[WorstFrame] = []
    freezes: int = 0
    without_freezes: "Tail | None" = None


class Tails(Tail, kw_only=True):
    """Counted from the signal, as Core Latency is."""

    from_deadline: Tail | None = None
    late_signals: LateSignals | None = None

    @property
    def to_show(self) -> Tail:
        """From the deadline, where a late signal hides a stall from Core Latency."""
        late = self.from_deadline
        if late and late.worst and self.worst:
            hidden = any(frame.stages_ms["timer_lateness"] > LATE_MS for frame in late.worst)
            return late if hidden or self.late_signals else self
        return self


def describe_tails(timeline: Timeline, origin_ns: int) -> Tails:
    """For one mode's signals. Times are seconds since `origin_ns`."""
    late, tail = find_late_signals(timeline), _describe_tail(timeline, origin_ns, "signal")
    from_deadline = _describe_tail(timeline, origin_ns, "deadline")
    if late:
        tail = replace(tail, period_ms=tail.period_ms or late.period_ms)
        from_deadline = replace(from_deadline, period_ms=from_deadline.period_ms or late.period_ms)
    return Tails(**asdict(tail), from_deadline=from_deadline, late_signals=late)


def _describe_tail(timeline: Timeline, origin_ns: int, start: str, left_out: Ints | None = None) -> Tail:
    """`left_out` are the ids of the freezes' frames."""
    has_gpu = bool((timeline["gpu_end"] != MISSING).any())
    stages: tuple[str, ...] = CONSECUTIVE if has_gpu else CONSECUTIVE[:3]
    if start == "deadline":
        stages = ("timer_lateness", *stages)
    end = "gpu_end" if has_gpu else "submit_start"
    signal_ns = timeline["signal"]
    latency_ms = span_ms(timeline[start], timeline[end])
    stages_ms = {stage: timeline.stage_ms(stage) for stage in stages}
    rows = np.flatnonzero(~np.isnan(latency_ms + sum(stages_ms.values())))
    frame_id = timeline["frame_id"]
    if left_out is not None:
        rows = rows[~np.isin(frame_id[rows], left_out)]
    span = "core_latency" if (start, end) == ("signal", "gpu_end") else f"{start}_to_{end}"
    if len(rows) < MIN_SIGNALS:
        return Tail(span=span, reason=too_few_for_a_tail(len(rows), MIN_SIGNALS))

    # A frame's first signal waited longest.
    firsts, typical_ms = rows[timeline["first_of_frame"][rows] == 1], levels(latency_ms[rows], [50])[0]
    excess_ms = latency_ms[firsts] - typical_ms
    freezes = find_freezes(slowest_frames(excess_ms), excess_ms) if left_out is None and len(firsts) else []
    frozen = frame_id[firsts[np.concatenate(freezes)]] if freezes else None
    apart = _describe_tail(timeline, origin_ns, start, frozen) if freezes else None
    tail = _slowest(rows, latency_ms, math.ceil(TAIL_SHARE * len(rows)))
    rest = np.setdiff1d(rows, tail, assume_unique=True)

    def excess(values_ms: Floats) -> float | None:
        # Means, because they add up across stages.
        in_tail_ms, in_rest_ms = present(values_ms[tail]), present(values_ms[rest])
        if 2 * len(in_tail_ms) < len(tail) or not len(in_rest_ms):
            return None
        return float(in_tail_ms.mean() - in_rest_ms.mean())

    total_ms = excess(latency_ms) or 0.0
    by_stage = sorted(((excess(ms) or 0.0, stage) for stage, ms in stages_ms.items()), reverse=True)
    backlog_ms = excess(np.maximum(span_ms(signal_ns, timeline["ready_at"]), 0))
    # A frame's wait for a CPU may have begun before this signal was sent.
    cpu_side_ms = span_ms(signal_ns, np.maximum(timeline["submit_start"], timeline["submit_end"]))
    run_queue_ms = excess(np.minimum(timeline.stage_ms("run_queue_wait"), cpu_side_ms))
    spikes = rows[latency_ms[rows] > typical_ms + total_ms / 2]
    return Tail(
        span=span,
        count=len(tail),
        frames=len(np.unique(frame_id[tail])),
        threshold_ms=float(latency_ms[tail[-1]]),
        excess_ms=total_ms,
        cause=_cause(total_ms, by_stage[0][1], backlog_ms, run_queue_ms),
        period_ms=period_of_ms(timeline, spikes) or (apart.period_ms if apart else None),
        backlog_share=float(timeline["backlog"][tail].mean()),
        backlog_excess_ms=backlog_ms,
        run_queue_excess_ms=run_queue_ms,
        stages=[StageExcess(stage, ms, ms / total_ms if total_ms > 0 else None) for ms, stage in by_stage],
        worst=[]
        if left_out is not None
        else _worst_frames(timeline, firsts, latency_ms, stages_ms, origin_ns, start),
        freezes=len(freezes),
        without_freezes=apart,
    )


def _slowest(rows: Ints, latency_ms: Floats, count: int) -> Ints:
    """Slowest first, and among equals the earliest."""
    least_ms = np.sort(latency_ms[rows])[-count:].min(initial=np.inf)
    rows = rows[latency_ms[rows] >= least_ms]
    slowest_first: Ints = rows[np.argsort(-latency_ms[rows], kind="stable")]
    return slowest_first[:count]


def _cause(total_ms: float, stage: str, backlog_ms: float | None, run_queue_ms: float | None) -> str | None:
    """`run_queue`, `backlog` or `slow_wake` where one of them explains half the excess, else the stage."""
    if total_ms <= 0:
        return None
    if run_queue_ms is not None and run_queue_ms >= total_ms / 2:
        return "run_queue"
    if backlog_ms is not None and backlog_ms >= total_ms / 2:
        return "backlog"
    return "slow_wake" if stage == "signal_to_consumer_wake" and run_queue_ms is not None else stage


def _worst_frames(
    timeline: Timeline,
    rows: Ints,
    latency_ms: Floats,
    stages_ms: dict[str, Floats],
    origin_ns: int,
    start: str,
) -> list[WorstFrame]:
    rows = _slowest(rows, latency_ms, WORST_FRAMES)
    names = ("block", "signal_id", "frame_id", "backlog", "consumer_cpu", "run_queue_ns", *MARKS)
    columns = {name: timeline[name][rows].tolist() for name in names}
    frames = []
    for position, row in enumerate(rows):
        value = {
            name: None if values[position] == MISSING else values[position]
            for name, values in columns.items()
        }
        signal_ns = columns["signal"][position]
        frames.append(
            WorstFrame(
                block=columns["block"][position],
                signal_id=columns["signal_id"][position],
                frame_id=columns["frame_id"][position],
                consumer_cpu=value["consumer_cpu"],
                time_s=(signal_ns - origin_ns) / NS_PER_S,
                latency_ms=float(latency_ms[row]),
                backlog=bool(value["backlog"]),
                run_queue_ms=_ms_since(0, value["run_queue_ns"]),
                stages_ms={stage: float(values_ms[row]) for stage, values_ms in stages_ms.items()},
                marks_ms={mark: _ms_since(columns[start][position], value[mark]) for mark in MARKS},
            )
        )
    return frames


def _ms_since(origin_ns: int, time_ns: int | None) -> float | None:
    return None if time_ns is None else (time_ns - origin_ns) / NS_PER_MS
