"""Every figure of a run, and how it was measured."""

from collections.abc import Iterator
from functools import partial

from framepath.analysis.figures import FIGURES
from framepath.analysis.public import as_json
from framepath.analysis.run.performance import MEANINGS
from framepath.analysis.run.summary import RunSummary
from framepath.reports.page import Axis, Cell, Chart, Form, Group, Line, Panel, Paragraph, Section, Table
from framepath.reports.pages.missing import NO_GPU, measured_modes, why_missing, why_no_test
from framepath.reports.pages.names import counted, figure_name
from framepath.reports.pages.tables import record_table, times_table
from framepath.reports.text import ABSENT, ms
from framepath.results.modes import GAME, MODES, PERFORMANCE
from framepath.results.records import Calibration
from framepath.results.stages import STAGES

STAGE_MEANINGS = {name: stage.meaning for name, stage in STAGES.items()}
READINGS = {"gpu_clock_mhz": ".0f", "gpu_temperature_c": ".0f", "other_cpu_cores": ".2f"}
folded = partial(Group, fold="closed")


def run_tables(summary: RunSummary) -> Section:
    named = ", and ".join(f"{MODES[m].name.lower()} is {MODES[m].title}" for m in measured_modes(summary))
    note = "These tables give each figure's key, as the JSON has it."
    return Group(
        [*_times(summary), _score(summary), _blocks(summary), _instrument(summary), _machine(summary)],
        title="Every figure",
        note=f"{note} There an input is a signal, {named}." if named else note,
        id="figures",
    )


def _times(summary: RunSummary) -> Iterator[Section]:
    for mode in measured_modes(summary):
        backlog, stages = summary.backlog[mode], summary.latency_path[mode] | summary.diagnostics[mode]
        note = f"{counted(backlog.signals, 'input')} in {counted(backlog.frames, 'frame')}"
        if not MODES[mode].has_rate:
            note += f"; {backlog.share:.1%} waited for the frame before"
        table = times_table("Step", stages, STAGE_MEANINGS, partial(why_missing, summary, mode), mode)
        loop = [record_table("Loop", as_json(summary.game), "Not set")] if mode == GAME.key else []
        yield folded([table, *loop], title=MODES[mode].name, note=note, id=mode)
    table = times_table("Test", summary.performance.tests, MEANINGS, lambda _: why_no_test(summary))
    ran = any(block.mode == PERFORMANCE.key for block in summary.blocks)
    tests = table if ran else Paragraph(why_no_test(summary), "quiet")
    yield folded([tests], title=PERFORMANCE.name, note="fixed work, off-screen", id=PERFORMANCE.key)


def _score(summary: RunSummary) -> Section:
    score = summary.score
    rows: list[list[str | Cell]] = [
        [
            Cell(figure_name(FIGURES[key]), key=key),
            ms(part.value_ms),
            ms(part.reference_ms),
            f"{part.weight:.3f}",
        ]
        for key, part in score.components.items()
    ]
    header = [f"Component, model {score.model}", "measured, ms", "reference, ms", "weight"]
    return folded(
        [Table(header, rows, range(1, 4), note=f"There is no score. {score.reason}" if score.reason else "")],
        title="The score's components",
        note="1000 × the weighted geometric mean of reference ÷ measured",
        forms=Form.HTML,
    )


def _blocks(summary: RunSummary) -> Section:
    rows = [
        [
            f"{block.block}. {MODES[block.mode].name if block.mode in MODES else block.mode}",
            *(str(block.signals), ms(block.core_latency_p50_ms), ms(block.gpu_execution_p50_ms)),
            *(
                ABSENT if (value := getattr(block.telemetry, name)) is None else format(value, style)
                for name, style in READINGS.items()
            ),
        ]
        for block in summary.blocks
    ]
    header = "Block", "inputs", "typical latency, ms", "typical GPU work, ms", "GPU MHz", "GPU °C"
    dash = "A dash is a figure that the block does not measure, or that the system did not report."
    table = Table([*header, "other busy cores"], rows, range(1, 7), note=dash)
    return folded([table], title="Blocks", note=f"{len(rows)}, in the order that they ran", forms=Form.HTML)


def _instrument(summary: RunSummary) -> Section:
    calibration, clock = summary.calibration, summary.clock
    load = "Not calibrated."
    if calibration.status != "skipped" and calibration.complexity is not None:
        took = (
            "was not verified"
            if calibration.verified_ms is None
            else f"took {ms(calibration.verified_ms)} ms"
        )
        origin = "Reused complexity" if calibration.reused else "Complexity"
        load = (
            f"{origin} {calibration.complexity:g} {took} "
            f"(target {ms(calibration.target_ms)}): {calibration.status}."
        )
    placed = NO_GPU if summary.workload.backend == "none" else clock.reason or "No frame was timed."
    if clock.method is not None:
        broken = counted(clock.causality_failures, "frame") if clock.causality_failures else "no frame"
        placed = f"GPU marks within {clock.uncertainty_ms:.4f} ms ({clock.method}); {broken} broke causality."
    return folded(
        [Paragraph(load, title="Load:"), Paragraph(placed, title="Clock:"), *_tries(calibration)],
        title="The load and the clock",
        note="the frame is made heavier until the GPU takes the target time",
        id="calibration",
    )


def _tries(calibration: Calibration) -> Iterator[Section]:
    if not (steps := calibration.steps):
        return
    target = Line("target", [0.5, len(steps) + 0.5], [calibration.target_ms] * 2, "muted", 1, 1, "guide")
    labels = [f"{step.phase}, complexity {step.complexity:g}:" for step in steps]
    numbers = range(1, len(steps) + 1)
    tried = Line("each load tried", numbers, [step.gpu_ms for step in steps], style="dots", labels=labels)
    panel = Panel([target, tried], Axis("GPU work, ms", "ms", zero=True))
    yield Chart(
        [panel], Axis("try", ticks=[(n, str(n)) for n in numbers]), title="Fitting the load to the GPU"
    )
    rows = [
        [f"{n}. {step.phase}", f"{step.complexity:g}", ms(step.gpu_ms)] for n, step in enumerate(steps, 1)
    ]
    yield Table(["Try", "complexity", "GPU work, ms"], rows, range(1, 3), forms=Form.HTML)


def _machine(summary: RunSummary) -> Section:
    workload, presentation = as_json(summary.workload), as_json(summary.presentation)
    del workload["no_gpu_reason"]
    if not presentation["reason"]:
        del presentation["reason"]
    present_mode = summary.presentation.present_mode
    window = f"present mode {present_mode}" if present_mode else "no window"
    tables = [
        Paragraph(f"Preset {summary.settings.preset}, {window}.", forms=Form.TEXT),
        record_table("System", as_json(summary.system)),
        record_table("Settings", as_json(summary.settings), "Not set"),
        record_table("Workload", workload),
        record_table("Presentation", presentation),
    ]
    note = f"measured {summary.created_utc}" if summary.created_utc else ""
    return folded(tables, title="The machine and the settings", note=note, id="machine")
