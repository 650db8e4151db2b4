"""The Performance test's figures."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from framepath.analysis.distribution import Distribution
from framepath.analysis.names import series_name
from framepath.findings.run import NO_SPEED_TESTS, output_was_wrong
from framepath.results.marks import PERFORMANCE_TESTS, Floats, to_ms
from framepath.results.modes import PERFORMANCE
from framepath.results.records import Block, Result

MEANINGS = {
    "cpu_single": "One simulation on one thread.",
    "cpu_multi": "Wall time a simulation, with every thread simulating.",
    "gpu": "One fixed frame on the GPU, by its timestamps.",
    "combined": "Frame time with simulation and GPU together, one frame in flight.",
}


class Performance(Struct, kw_only=True):
    cpu_single: Distribution
    cpu_multi: Distribution
    gpu: Distribution
    combined: Distribution
    frames_per_second: float | None
    gpu_complexity: float | None
    checksums: dict[str, int]
    verified: bool | None
    reason: str | None

    @property
    def tests(self) -> dict[str, Distribution]:
        return {test: getattr(self, test) for test in PERFORMANCE_TESTS}


def performance_blocks(result: Result) -> list[Block]:
    return [block for block in result.blocks if block.mode == PERFORMANCE.key]


def failed_tests(result: Result) -> list[str]:
    """The names of those that computed wrong output."""
    return sorted({series_name(test) for block in result.blocks for test in block.failed_checks})


def unit_times_ms(blocks: Iterable[Block], test: str) -> Floats:
    """Time a unit of work; NaN where the work's output was wrong."""
    parts: list[Floats] = [np.empty(0)]
    for block in blocks:
        duration_ns, units = block.tables[test]["duration_ns"], block.tables[test]["units"]
        sound = (units > 0) & (duration_ns > 0) & (test not in block.failed_checks)
        parts.append(np.where(sound, to_ms(duration_ns) / np.maximum(units, 1), np.nan))
    return np.concatenate(parts)


def describe_performance(result: Result) -> Performance:
    blocks = performance_blocks(result)
    tests = {test: Distribution.of(unit_times_ms(blocks, test)) for test in PERFORMANCE_TESTS}
    failed = failed_tests(result)
    reason: str | None = None
    if not blocks:
        reason = NO_SPEED_TESTS
    elif failed:
        reason = output_was_wrong(failed)
    elif result.workload.no_gpu_reason:
        reason = result.workload.no_gpu_reason
    frame_ms = tests["combined"].mean_ms
    return Performance(
        **tests,
        frames_per_second=1000 / frame_ms if frame_ms else None,
        gpu_complexity=blocks[0].complexity if blocks else None,
        checksums=blocks[0].checksums if blocks else {},
        verified=not failed if blocks else None,
        reason=reason,
    )
