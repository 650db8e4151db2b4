"""Which figures a comparison judges and shows: what the user names, or what such results are known by."""

from collections.abc import Sequence

from framepath.analysis.comparison.result import Focus
from framepath.analysis.figures import (
    FIGURES,
    MEAN,
    P99,
    STUTTERS,
    Figure,
    figure_at,
    figures_of,
    find_figure,
)
from framepath.analysis.samples import CPU_PATH, Samples
from framepath.results.modes import BASELINE, LATENCY_MODES, MODES
from framepath.results.stages import CONSECUTIVE

# The fullest measure of a game's latency first.
LATENCIES = ("pc_latency", "input_to_screen_time", "click_to_screen_time", "present_to_screen_time")
SHOWN = "signal_to_first_display"
SHOWN_IF_LOGGED = ("capture.gpu_power_w", "capture.gpu_energy_per_frame_j", "capture.animation_error.mean")
LOWS = ("one_percent_low_fps", "point_one_percent_low_fps")


def focus_on(sides: Sequence[Sequence[Samples]], metrics: Sequence[str] = ()) -> Focus:
    """`sides` holds each side's runs, and `metrics` what the user gave --metric."""
    kind = sides[0][0].result.kind
    named = list(dict.fromkeys(find_figure(text, kind) for text in metrics))
    usual, watched, shown = _of_captures(sides) if kind == "capture" else _of_benchmarks(sides)
    primary = named or usual
    watched = [figure for figure in dict.fromkeys([*usual, *watched]) if figure not in primary]
    listed = figures_of(kind, {mode for runs in sides for mode in runs[0].result.settings.modes})
    main = list(dict.fromkeys([*shown, *(figure for figure in listed if figure.main), *primary]))
    main += [figure for figure in watched if figure not in main]
    compared = list(dict.fromkeys([*listed, *main]))
    return Focus(primary, watched, main, compared, named=bool(named))


def cpu_figures(mode: str) -> list[Figure]:
    """What stands in for Core Latency where no GPU was measured: the CPU's stages together, and each."""
    whole = [figure_at(mode, CPU_PATH.name), figure_at(mode, CPU_PATH.name, P99)]
    return whole + [figure_at(mode, stage) for stage in CONSECUTIVE[:3]]


def _have(sides: Sequence[Sequence[Samples]], figure: Figure) -> list[bool]:
    return [any(figure.read(run) is not None for run in runs) for runs in sides]


def _of_benchmarks(sides: Sequence[Sequence[Samples]]) -> tuple[list[Figure], list[Figure], list[Figure]]:
    """The figures to judge, to watch, and to show before the usual ones."""
    asked = {mode for runs in sides for mode in runs[0].result.settings.modes}
    modes = [mode for mode in LATENCY_MODES if mode in asked]
    first, typical = sides[0][0].result, [figure_at(mode, "core_latency") for mode in modes]
    if first.workload.backend == "none":
        shown = cpu_figures(BASELINE.key) if BASELINE.key in modes else []
        # Where a GPU was wanted and none could be used, the CPU's stages don't answer the question.
        return shown[:1] + ([] if first.settings.backend == "none" else typical), shown[1:2], shown
    on_screen = {mode: _have(sides, figure_at(mode, SHOWN)) for mode in modes}
    everywhere = [mode for mode in modes if all(on_screen[mode])]
    primary = [
        *typical,
        *(figure_at(mode, SHOWN) for mode in everywhere),
        *(FIGURES[f"{mode}.fps"] for mode in modes if MODES[mode].has_rate),
    ]
    watched = [
        *(figure_at(mode, SHOWN) for mode in modes if sum(on_screen[mode]) > 1),
        *(figure_at(mode, "core_latency", P99) for mode in modes),
        *(figure_at(mode, SHOWN, P99) for mode in everywhere),
    ]
    return primary, watched, []


def _of_captures(sides: Sequence[Sequence[Samples]]) -> tuple[list[Figure], list[Figure], list[Figure]]:
    """What reviewers publish. With frame generation, what reached the screen is what counts."""
    generated = any(run.generation for runs in sides for run in runs)
    displayed = FIGURES["capture.displayed_fps"]
    on_screen = generated and all(_have(sides, displayed))
    low, lowest = (FIGURES[f"capture.{'displayed_' if on_screen else ''}{name}"] for name in LOWS)
    latencies = (figure_at("capture", series, MEAN) for series in LATENCIES)
    published = [
        FIGURES["capture.average_fps"],
        *([displayed] if on_screen else []),
        *([low] if any(_have(sides, low)) else []),
        *([lowest] if all(_have(sides, lowest)) else []),
        *[figure for figure in latencies if _is_shared(sides, figure)][:1],
    ]
    median = figure_at("capture", "frame_time")
    # Where short and long frames alternate, the median is either, and says nothing of the rate.
    alternating = generated or any(run.alternates for runs in sides for run in runs)
    medians = [median] if not alternating and any(_have(sides, median)) else []
    extras = [FIGURES[key] for key in SHOWN_IF_LOGGED if _is_shared(sides, FIGURES[key])]
    return published + medians, [STUTTERS], published + extras


def _is_shared(sides: Sequence[Sequence[Samples]], figure: Figure) -> bool:
    """The reference has it, and a side to compare with."""
    reference, *others = _have(sides, figure)
    return reference and any(others)
