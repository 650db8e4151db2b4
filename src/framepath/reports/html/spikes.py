"""What the bars of the worst frames and of the culprits hold."""

from itertools import accumulate
from typing import NamedTuple

from framepath.analysis.causes.summary import FrameSpan, ModeCauses
from framepath.analysis.run.summary import RunSummary
from framepath.analysis.run.tails import WorstFrame
from framepath.reports.wording import furthest_above_median
from framepath.reports.wording.causes import holder_name
from framepath.results.trace import ASLEEP, LOST, OWN, PROCESS

# Whoever held the CPU for less of a frame than this is drawn and listed, but not named beside it.
NAMED_SHARE = 0.05
HOLDERS_NAMED = 3


class Part(NamedTuple):
    """A piece of a bar. `look` is its class in the stylesheet."""

    name: str
    look: str
    start_ms: float
    end_ms: float
    cpu: int | None = None

    @property
    def length_ms(self) -> float:
        return self.end_ms - self.start_ms


class SlowFrame(NamedTuple):
    frame: WorstFrame
    stages: list[Part]
    slowed_by: str
    excess_ms: float
    holders: list[Part] | None
    """None where the frame was not traced."""

    @property
    def others_ms(self) -> list[tuple[str, float]]:
        """Who else held the CPU, and for how long: the longest first."""
        held_ms: dict[str, float] = {}
        for part in self.holders or ():
            if part.look in ("held-program", "held-system"):
                held_ms[part.name] = held_ms.get(part.name, 0) + part.length_ms
        longest = sorted(held_ms.items(), key=lambda held: -held[1])[:HOLDERS_NAMED]
        return [(name, ms) for name, ms in longest if ms >= NAMED_SHARE * self.frame.latency_ms]


def _look(kind: str) -> str:
    return {OWN: "held-own", PROCESS: "held-program", LOST: "held-unknown"}.get(kind, "held-system")


def _holders(frame: WorstFrame, spans: list[FrameSpan]) -> list[Part]:
    """Spans count from the signal, and the frame's bar may start at the deadline."""
    signal_ms = frame.marks_ms["signal"] or 0
    parts = (
        Part(
            holder_name(span.kind, span.name, span.detail),
            _look(span.kind),
            max(span.start_ms + signal_ms, 0),
            min(span.end_ms + signal_ms, frame.latency_ms),
            span.cpu,
        )
        for span in spans
        if span.kind != ASLEEP
    )
    return [part for part in parts if part.length_ms > 0]


def worst_frames(summary: RunSummary, mode: str) -> list[SlowFrame]:
    traced = {each.signal_id: each.spans for each in summary.causes.of_mode(mode).worst}
    distributions = summary.latency_path[mode] | summary.diagnostics[mode]
    frames = []
    for frame in summary.tails[mode].to_show.worst:
        ends_ms = accumulate(frame.stages_ms.values())
        stages = [
            Part(stage, stage, end_ms - length_ms, end_ms)
            for (stage, length_ms), end_ms in zip(frame.stages_ms.items(), ends_ms, strict=True)
        ]
        holders = _holders(frame, traced[frame.signal_id]) if frame.signal_id in traced else None
        frames.append(SlowFrame(frame, stages, *furthest_above_median(frame, distributions), holders))
    return frames


def extra_time(causes: ModeCauses) -> list[Part]:
    """Where the slowest frames' extra time went. A part that they spent less time in is no delay."""
    if causes.reason or (causes.excess_ms or 0) <= 0:
        return []
    culprits = [
        Part(holder_name(each.kind, each.name, each.detail), _look(each.kind), 0, each.excess_ms)
        for each in causes.culprits
    ]
    known_ms = {
        "On the GPU": causes.gpu_ms,
        "Behind the previous frame": causes.backlog_ms,
        "Inside the Present call": causes.present_ms,
        "The virtual machine's host": causes.hypervisor_ms,
        "Many small delays": causes.minor_ms,
    }
    least_ms = (causes.excess_ms or 0) / 100
    known = [Part(name, "whole", 0, ms) for name, ms in known_ms.items() if ms and ms >= least_ms]
    return [*culprits, *known, Part("Unexplained", "held-unknown", 0, max(causes.unexplained_ms or 0, 0))]
