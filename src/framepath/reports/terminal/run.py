"""What --full prints of a run: every table, in 80 columns."""

from collections.abc import Iterator, Mapping

from rich.text import Text

from framepath.analysis.causes.summary import Causes
from framepath.analysis.run.summary import RunSummary
from framepath.reports import wording
from framepath.reports.terminal.layout import COLOURS, WIDTH, paragraph, shades_for, stage_bar, warning_lines
from framepath.reports.text import ABSENT, ms, printable, shortened
from framepath.reports.wording import causes as causes_wording
from framepath.results.marks import PERFORMANCE_TESTS
from framepath.results.modes import LATENCY_MODES
from framepath.results.stages import CONSECUTIVE, PRESENTATION_STAGES

INDENT = 13
NAME_WIDTH = 28
FIGURE_WIDTH = 8
WORST_FRAMES = 3
INTERRUPTS_LISTED = 15
WORST_BAR_WIDTH = 28

OTHER_ROWS = (
    "workload_submit_cpu_span",
    *PRESENTATION_STAGES,
    "wake_without_backlog",
    "gpu_end_to_fence_seen",
    "timer_lateness",
)


def benchmark_summary(summary: RunSummary, encoding: str = "utf-8") -> Text:
    shades = shades_for(encoding)
    sections = (
        _heading(summary),
        _answer(summary),
        _path(summary, shades),
        _stage_table(summary, shades),
        _instrument(summary),
        _tails(summary, shades),
        _causes(summary),
        _interrupts(summary.causes),
        warning_lines(summary.warnings),
    )
    blocks = (Text("\n").join(lines) for lines in sections)
    return Text("\n\n").join(block for block in blocks if block)


def _paragraph(head: str, text: str, indent: int = INDENT) -> Text:
    return paragraph(head, text, indent)


def _heading(summary: RunSummary) -> Iterator[Text]:
    if summary.label.strip():
        label = _paragraph("", summary.label, 0)
        label.stylize("bold")
        yield label
    yield _paragraph("", wording.setup(summary), 0)
    if not summary.complete:
        yield Text("INCOMPLETE: these figures cover the blocks that finished.", "bold red")


def _answer(summary: RunSummary) -> Iterator[Text]:
    score, indent = summary.score, 25
    if score.value is None:
        yield _paragraph("PC Score", f"withheld. {score.reason}", indent)
    else:
        yield _paragraph("PC Score", f"{score.value:.0f}  ({wording.score_interval(score)})", indent)
    for stage, title in wording.HEADLINES.items():
        if reason := wording.why_missing_throughout(summary, stage):
            yield _paragraph(title, f"missing. {reason}", indent)
            continue
        bound = stage in PRESENTATION_STAGES and summary.presentation.upper_bound
        for position, mode in enumerate(LATENCY_MODES):
            figures = summary.stage(mode, stage)
            if figures.count:
                p99 = "" if figures.p99_ms is None else f", p99 {ms(figures.p99_ms)} ms"
                said = f"{'at most ' if bound else ''}{ms(figures.p50_ms)} ms median{p99}"
            else:
                said = f"missing. {wording.why_missing(summary, mode, stage)}"
            yield _paragraph("" if position else title, f"{mode.title():9} {said}", indent)


def _path(summary: RunSummary, shades: Mapping[str, str]) -> Iterator[Text]:
    drawn = {mode: stages for mode in LATENCY_MODES if (stages := wording.leading_stages(summary, mode))}
    if drawn:
        whole = all(len(stages) == len(CONSECUTIVE) for stages in drawn.values())
        scope = "each bar to its own scale" if whole else "up to the first missing stage"
        yield Text.assemble(("Where the time goes", "bold"), f" (means, {scope})")
    for mode, stages in drawn.items():
        path = summary.latency_path[mode]
        means_ms = {stage: path[stage].mean_ms or 0.0 for stage in stages}
        total_ms = path["core_latency"].mean_ms if len(stages) == len(CONSECUTIVE) else None
        sum_ms = sum(means_ms.values())
        head = f"{mode.title():8}{ms(sum_ms if total_ms is None else total_ms):>9} ms "
        yield Text.assemble(head, stage_bar(means_ms, sum_ms, WIDTH - len(head), shades))


def _stage_table(summary: RunSummary, shades: Mapping[str, str]) -> Iterator[Text]:
    modes = wording.measured_modes(summary)
    if not modes:
        return
    columns = ("mean", "p50", "p99") if len(modes) > 1 else ("mean", "p50", "p90", "p95", "p99", "max")

    def row(name: Text, cells: list[list[str]]) -> Text:
        name.pad_right(NAME_WIDTH - len(name))
        groups = ("".join(f" {cell:>{FIGURE_WIDTH - 1}}" for cell in group) for group in cells)
        return Text.assemble(name, *(f"  {group}" for group in groups))

    titles = (f"{mode.title()}, {summary.backlog[mode].signals} signals" for mode in modes)
    group_width = 2 + len(columns) * FIGURE_WIDTH
    yield Text("Stages, in ms".ljust(NAME_WIDTH) + "".join(t.rjust(group_width) for t in titles), "bold")
    yield row(Text(), [list(columns)] * len(modes))
    notes: dict[str, None] = {}
    for stage in (*CONSECUTIVE, "core_latency", *OTHER_ROWS):
        figures = [summary.stage(mode, stage) for mode in modes]
        if stage in OTHER_ROWS and not any(each.count for each in figures):
            continue
        for mode, each in zip(modes, figures, strict=True):
            if not each.count:
                notes[wording.why_missing(summary, mode, stage)] = None
            elif None in (each.statistic_ms(column) for column in columns):
                notes["Too few signals for that percentile."] = None
        key = (shades[stage], COLOURS[stage]) if stage in shades else " "
        name = Text.assemble(key, " ", (stage, "bold" if stage == "core_latency" else ""))
        yield row(name, [[ms(each.statistic_ms(column)) for column in columns] for each in figures])
    if notes:
        yield _paragraph("", f"Missing ({ABSENT}): {' '.join(notes)}", 2)


def _instrument(summary: RunSummary) -> Iterator[Text]:
    if summary.workload.backend != "none":
        if summary.calibration.status != "skipped":
            yield _paragraph("Load", wording.calibration_sentence(summary))
        if wording.measured_modes(summary):
            yield _paragraph("Clock", wording.clock_sentence(summary))
    if summary.presentation.status == "ok":
        yield _paragraph("Screen", wording.screen_sentence(summary))
    performance = summary.performance
    medians_ms = {test: performance.tests[test].p50_ms for test in PERFORMANCE_TESTS}
    said = [f"{test} {ms(value_ms)}" for test, value_ms in medians_ms.items() if value_ms is not None]
    sentences = [f"{', '.join(said)} ms."] if said else []
    if absent := [test for test, value_ms in medians_ms.items() if value_ms is None]:
        which = f"{', '.join(absent)}: " if said else ""
        sentences.append(f"{which}missing. {wording.why_no_test(summary)}")
    yield _paragraph("Performance", " ".join(sentences))


def _tails(summary: RunSummary, shades: Mapping[str, str]) -> Iterator[Text]:
    for mode in wording.measured_modes(summary):
        tails = summary.tails[mode].to_show
        yield _paragraph(f"{mode.title()} tail", wording.tail_sentences(tails), INDENT + 2)
        frames = tails.worst[:WORST_FRAMES]
        for frame in frames:
            bar = stage_bar(frame.stages_ms, frames[0].latency_ms, WORST_BAR_WIDTH, shades)
            bar.pad_right(WORST_BAR_WIDTH - len(bar))
            head = f"  at{frame.time_s:7.2f} s{ms(frame.latency_ms):>9} ms "
            note = _paragraph("", wording.frame_note(frame), len(head) + len(bar) + 1).plain.lstrip()
            line = Text.assemble(head, bar, " ", note)
            line.rstrip()
            yield line


def _causes(summary: RunSummary) -> Iterator[Text]:
    causes, indent = summary.causes, INDENT + 2
    if causes.status != "ok" and causes.reason:
        yield _paragraph("Causes", causes.reason, indent)
    for mode in wording.measured_modes(summary):
        found = causes.of_mode(mode)
        said = [
            *(" ".join(filter(None, finding)) for finding in causes_wording.cause_findings(found)),
            found.reason if causes.status == "ok" else None,
            None if found.culprits else causes_wording.suspects_sentence(found.suspects),
        ]
        for position, text in enumerate(filter(None, said)):
            yield _paragraph("" if position else f"{mode.title()} cause", text, indent)
    if caveat := causes_wording.trace_caveat(causes):
        yield _paragraph("Trace", caveat, indent)


def _interrupts(causes: Causes) -> Iterator[Text]:
    """LatencyMon's table."""

    def row(name: str, kind: str, count: str, total: str, longest: str) -> str:
        return f"{shortened(printable(name), 27):27} {kind:18.18} {count:>10} {total:>11} {longest:>10}"

    if not causes.interrupts:
        return
    yield Text(row("Interrupts and drivers", "kind", "count", "total ms", "longest ms"), "bold")
    for each in causes.interrupts[:INTERRUPTS_LISTED]:
        kind = printable(causes_wording.KIND_NAMES.get(each.kind, each.kind))
        yield Text(row(each.name, kind, f"{each.count:,}", ms(each.total_ms), ms(each.longest_ms)))
    more = len(causes.interrupts) - INTERRUPTS_LISTED
    rest = f" {more} shorter ones are in --json." if more > 0 else ""
    yield _paragraph("", f"These ran, whether or not they delayed a frame.{rest}", 2)
