"""How two sides differ, and what that forbids: the whole comparison, or some of its verdicts."""

from collections.abc import Iterator

from framepath.analysis.comparison.result import FactDifference
from framepath.analysis.figures import MEAN, RATE, SCORE, Figure, figure_at
from framepath.analysis.repeats.facts import fact_text
from framepath.analysis.repeats.sides import Side
from framepath.analysis.samples import FRAME_INTERVAL
from framepath.findings import Finding
from framepath.findings import comparison as found
from framepath.results.modes import BASELINE, GAME, LOAD_MODES
from framepath.results.stages import SCREEN_STAGES

WORKLOAD_FIELDS = ("profile", "revision", "width", "height", "particles")
CALIBRATED_STAGES = ("core_latency", "gpu_execution", "presentmon_gpu_busy", "presentmon_gpu_time")
CALIBRATED_IN_GAME = ("cpu_processing", FRAME_INTERVAL)
GAME_SETTINGS = ("frames_in_flight", "fps_cap", "just_in_time", "gpu_ms", "cpu_ms", "like")


def why_unlike(a: Side, b: Side) -> str | None:
    """Why two sides can't be compared at all."""
    if a.first.kind != b.first.kind:
        return found.unlike_kinds(a.name, a.first.kind, b.name, b.first.kind)
    for side, other in (a, b), (b, a):
        if side.first.workload.backend == "none" and other.first.workload.backend != "none":
            return found.gpu_on_one_side(side.name, other.name)
    for field in WORKLOAD_FIELDS:
        in_a, in_b = (getattr(side.first.workload, field) for side in (a, b))
        if in_a != in_b:
            return found.unlike_workloads(field, a.name, in_a, b.name, in_b)
    return None


def list_differences(a: Side, b: Side) -> list[FactDifference]:
    """A fact that one side does not know is no difference."""
    differences = []
    for fact in a.facts.values | b.facts.values:
        in_a, in_b = (sorted(side.facts.of(fact), key=fact_text) for side in (a, b))
        if in_a and in_b and in_a != in_b:
            one_a, one_b = (values[0] if len(values) == 1 else values for values in (in_a, in_b))
            differences.append(FactDifference(fact, one_a, one_b, fact_text(*in_a), fact_text(*in_b)))
    return differences


def loads_differ(a: Side, b: Side, mode: str) -> bool:
    """Whether calibrating apart could hide a change in this mode. It can't hide what a game's options do."""
    unlike = bool(a.complexities and b.complexities) and len({*a.complexities, *b.complexities}) > 1
    varied = any(getattr(a.first.settings, name) != getattr(b.first.settings, name) for name in GAME_SETTINGS)
    return unlike and mode in LOAD_MODES and not (mode == GAME.key and varied)


def screen_sources_differ(a: Side, b: Side) -> bool:
    """A side with no ScreenTime has no source to be unlike: its spans are simply missing."""
    in_a, in_b = a.first.presentation, b.first.presentation
    both = in_a.status == in_b.status == "ok"
    return both and (in_a.source, in_a.upper_bound) != (in_b.source, in_b.upper_bound)


def is_headless(side: Side) -> bool:
    return side.first.presentation.present_mode is None


def is_left_out(figure: Figure, a: Side, b: Side) -> bool:
    return figure.stage is not None and figure.series in SCREEN_STAGES and screen_sources_differ(a, b)


def reason_withheld(figure: Figure, a: Side, b: Side) -> str | None:
    """Why a figure that both sides have gets no verdict."""
    if figure is SCORE and is_headless(a) != is_headless(b):
        return found.SCORE_NEEDS_LIKE_WINDOWS
    calibrated = figure.series in CALIBRATED_STAGES + (CALIBRATED_IN_GAME if figure.mode == GAME.key else ())
    if calibrated and loads_differ(a, b, figure.mode):
        return found.UNLIKE_LOADS
    if figure.series == "frame_time" and figure.statistic not in (MEAN, RATE):
        bursts = [s for s in (a, b) if any(run.samples.generation not in (None, "marked") for run in s.runs)]
        # Where both sides present in bursts, their frame times are like with like.
        if len(bursts) == 1:
            return found.generated_in_bursts(bursts[0].name)
    return why_unlike(a, b)


def clock_bias_ms(figure: Figure, a: Side, b: Side) -> float:
    """Brackets misplace the GPU's marks alike in every run, which cancels only if both sides use them."""
    stage = figure.stage
    if stage is None or not {stage.start, stage.end} & {"gpu_begin", "gpu_end"}:
        return 0.0
    uncertainties_ms = [run.bracket_uncertainty_ms for run in a.runs + b.runs]
    return 0.0 if all(uncertainties_ms) else max(uncertainties_ms)


def about_the_pair(a: Side, b: Side, *, provisional: bool) -> Iterator[Finding]:
    if provisional:
        yield found.provisional(min(len(a.runs), len(b.runs)), of_games=a.first.kind == "capture")
    if any(loads_differ(a, b, mode) for mode in a.first.settings.modes):
        yield found.loads_differ()
    boots = [{run.result.system.boot_id for run in side.runs} for side in (a, b)]
    if all(len(ids) == 1 and None not in ids for ids in boots) and boots[0] != boots[1]:
        machines = {(side.first.system.cpu, side.first.system.gpu) for side in (a, b)}
        yield found.single_boot(same_machine=len(machines) == 1)
    if screen_sources_differ(a, b):
        in_a, in_b = a.first.presentation, b.first.presentation
        yield found.screen_sources_differ(a.name, in_a.source, b.name, in_b.source)
    for warn, sides in (
        (
            found.presentmon_on_one_side,
            [side for side in (a, b) if side.first.presentation.presentmon_running],
        ),
        (found.traced_on_one_side, [side for side in (a, b) if side.first.settings.trace]),
        (found.headless_on_one_side, [side for side in (a, b) if is_headless(side)]),
    ):
        if len(sides) == 1:
            yield warn(sides[0].name)
    if bias_ms := clock_bias_ms(figure_at(BASELINE.key, "core_latency"), a, b):
        yield found.clocks_differ(bias_ms)
    if a.facts.of("capture.application") != b.facts.of("capture.application"):
        yield found.applications_differ()
