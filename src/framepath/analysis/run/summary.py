"""Everything that `show --json` says about a result. Keys may be added; none may be renamed or removed."""

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from framepath.analysis.capture.summary import CaptureSummary, describe_capture
from framepath.analysis.causes.summary import Causes, describe_causes
from framepath.analysis.distribution import Distribution, percentile
from framepath.analysis.public import Json
from framepath.analysis.run.clock import Clock, describe_clock
from framepath.analysis.run.game import GameSummary, describe_game
from framepath.analysis.run.performance import Performance, describe_performance
from framepath.analysis.run.score import Score, describe_score
from framepath.analysis.run.tails import Tails, describe_tails
from framepath.analysis.run.timeline import Timeline, build_timeline
from framepath.analysis.run.warnings import find_warnings
from framepath.analysis.summary_head import Summary, head_of
from framepath.findings import Finding
from framepath.results.machine import Telemetry
from framepath.results.marks import MISSING, NS_PER_S, ScreenFlag, ScreenState
from framepath.results.modes import LATENCY_MODES
from framepath.results.presentation import Presentation
from framepath.results.records import Calibration, Result, Settings, Workload
from framepath.results.stages import DIAGNOSTICS, PATH_STAGES, Stage


class Backlog(Struct, kw_only=True):
    signals: int
    frames: int
    share: float | None


class PresentedFrames(Presentation, kw_only=True, frozen=True):
    """The counts are None where the run has no ScreenTime."""

    presented: int
    displayed: int | None
    discarded: int | None
    unmatched: int | None
    flags: dict[str, int] | None


class BlockSummary(Struct, kw_only=True):
    block: int
    mode: str
    complexity: float | None
    signals: int
    start_s: float | None
    end_s: float | None
    core_latency_p50_ms: float | None
    gpu_execution_p50_ms: float | None
    telemetry: Telemetry


class RunSummary(Summary, kw_only=True):
    """`latency_path` and `diagnostics` go by mode and then stage; `backlog` and `tails` by mode."""

    settings: Settings
    workload: Workload
    calibration: Calibration
    clock: Clock
    latency_path: dict[str, dict[str, Distribution]]
    diagnostics: dict[str, dict[str, Distribution]]
    backlog: dict[str, Backlog]
    tails: dict[str, Tails]
    game: GameSummary | None
    causes: Causes
    presentation: PresentedFrames
    performance: Performance
    score: Score
    blocks: list[BlockSummary]
    warnings: list[Finding]

    def as_json(self) -> Json:
        fields = super().as_json()
        fields["causes"] |= fields["causes"].pop("modes")
        return fields

    def stage(self, mode: str, name: str) -> Distribution:
        return self.latency_path[mode].get(name) or self.diagnostics[mode][name]


def describe_result(result: Result) -> RunSummary | CaptureSummary:
    return describe_capture(result) if result.kind == "capture" else describe_run(result)


def describe_run(result: Result, timeline: Timeline | None = None) -> RunSummary:
    if timeline is None:
        timeline = build_timeline(result)
    origin_ns = first_signal_ns(timeline)
    modes: dict[str, Timeline] = {mode: timeline.of_mode(mode) for mode in LATENCY_MODES}
    tails = {mode: describe_tails(signals, origin_ns) for mode, signals in modes.items()}
    return RunSummary(
        **head_of(result),
        settings=result.settings,
        workload=result.workload,
        calibration=replace(result.calibration, complexity=_whole(result.calibration.complexity)),
        clock=describe_clock(result, timeline),
        latency_path={mode: _distributions(PATH_STAGES, signals) for mode, signals in modes.items()},
        diagnostics={mode: _distributions(DIAGNOSTICS, signals) for mode, signals in modes.items()},
        backlog={mode: _backlog(signals) for mode, signals in modes.items()},
        tails=tails,
        game=describe_game(result, timeline),
        causes=describe_causes(result, timeline, tails),
        presentation=_describe_presentation(result, timeline),
        performance=describe_performance(result),
        score=describe_score(result, timeline),
        blocks=_describe_blocks(result, timeline, origin_ns),
        warnings=find_warnings(result, timeline),
    )


def first_signal_ns(timeline: Timeline) -> int:
    """The origin of every `time_s` and `start_s`."""
    return int(timeline.blocks[0].signals["signal"][0]) if timeline.blocks else 0


def _whole(complexity: float | None) -> float | None:
    return int(complexity) if complexity is not None and complexity % 1 == 0 else complexity


def _distributions(stages: tuple[Stage, ...], timeline: Timeline) -> dict[str, Distribution]:
    return {stage.name: Distribution.of(timeline.samples_ms(stage.name)) for stage in stages}


def _backlog(timeline: Timeline) -> Backlog:
    return Backlog(
        signals=len(timeline),
        frames=len(timeline.by_frame("consumer_wake")),
        share=float(timeline["backlog"].mean()) if len(timeline) else None,
    )


def _describe_presentation(result: Result, timeline: Timeline) -> PresentedFrames:
    presented = timeline.by_frame("present_start") != MISSING
    state, flags = (timeline.by_frame(name)[presented] for name in ("screen_state", "screen_flags"))
    flags = flags[(state == ScreenState.DISPLAYED) & (flags != MISSING)]

    def count(wanted: int) -> int | None:
        return int((state == wanted).sum()) if result.presentation.status == "ok" else None

    flagged = {flag.name.lower(): int(np.count_nonzero(flags & flag)) for flag in ScreenFlag}
    return PresentedFrames(
        **asdict(result.presentation),
        presented=len(state),
        displayed=count(ScreenState.DISPLAYED),
        discarded=count(ScreenState.DISCARDED),
        unmatched=count(MISSING),
        flags=flagged if len(flags) else None,
    )


def _describe_blocks(result: Result, timeline: Timeline, origin_ns: int) -> list[BlockSummary]:
    timed = {block.number: Timeline([block]) for block in timeline.blocks}
    described = []
    for number, block in enumerate(result.blocks):
        signals = timed.get(number, Timeline([]))
        times_s = ((signals["signal"] - origin_ns) / NS_PER_S).tolist() if len(signals) else [None]
        described.append(
            BlockSummary(
                block=number,
                mode=block.mode,
                complexity=_whole(block.complexity),
                signals=len(signals),
                start_s=times_s[0],
                end_s=times_s[-1],
                core_latency_p50_ms=percentile(signals.stage_ms("core_latency"), 50),
                gpu_execution_p50_ms=percentile(signals.stage_ms("gpu_execution"), 50),
                telemetry=block.telemetry,
            )
        )
    return described
