"""What --full prints of a capture: every figure, in 80 columns."""

from collections.abc import Iterator

from rich.text import Text

from framepath.analysis.capture.summary import CaptureFigures, CaptureSummary
from framepath.reports.terminal.layout import paragraph, warning_lines
from framepath.reports.text import ABSENT, ms
from framepath.results.capture import CAPTURE_SERIES

INDENT = 15
NAME_WIDTH = 22
FIGURE_WIDTH = 9
FIGURES = {"mean": "mean_ms", "p50": "p50_ms", "p99": "p99_ms", "p99.9": "p99_9_ms", "max": "max_ms"}
SENSORS = {
    "gpu_power_w": "GPU {:.0f} W",
    "gpu_clock_mhz": "GPU {:.0f} MHz",
    "gpu_memory_clock_mhz": "GPU memory {:.0f} MHz",
    "gpu_temperature_c": "GPU {:.0f} °C",
    "gpu_load_percent": "GPU {:.0f}% busy",
    "cpu_power_w": "CPU {:.0f} W",
    "cpu_clock_mhz": "CPU {:.0f} MHz",
    "cpu_temperature_c": "CPU {:.0f} °C",
}
RATES = {
    "Average": ("average_fps", "average_fps_definition"),
    "1% low": ("one_percent_low_fps", "one_percent_low_definition"),
    "0.1% low": ("point_one_percent_low_fps", "point_one_percent_low_definition"),
}


def capture_summary(summary: CaptureSummary) -> Text:
    """It is wrapped already: print it with `soft_wrap`."""
    capture = summary.capture
    sections = (
        _heading(summary),
        _answer(capture),
        _stutters(capture),
        _series_table(capture),
        _source(capture),
        warning_lines(summary.warnings),
    )
    blocks = (Text("\n").join(lines) for lines in sections)
    return Text("\n\n").join(block for block in blocks if block)


def _paragraph(head: str, text: str, indent: int = INDENT) -> Text:
    return paragraph(head, text, indent)


def _heading(summary: CaptureSummary) -> Iterator[Text]:
    capture, system = summary.capture, summary.system
    if summary.label.strip():
        label = _paragraph("", summary.label, 0)
        label.stylize("bold")
        yield label
    counted = f"{capture.rows:,} samples" if capture.frames is None else f"{capture.frames:,} frames"
    extent = f"{counted} over {capture.duration_s or 0:.1f} s"
    yield _paragraph("", f"Capture of {capture.application or 'an unnamed program'}: {extent}", 0)
    if hardware := [part for part in (system.cpu, system.gpu, system.os) if part]:
        yield _paragraph("", ", ".join(hardware), 0)


def _answer(capture: CaptureFigures) -> Iterator[Text]:
    for title, (key, definition) in RATES.items():
        if getattr(capture, key) is None:
            yield _paragraph(title, f"missing. {capture.missing.get(key, 'Too few frames.')}")
        else:
            yield _paragraph(title, f"{getattr(capture, key):.1f} FPS  ({getattr(capture, definition)})")
    if (share := capture.not_displayed_share) is None:
        yield _paragraph("Not displayed", "missing. The log doesn't say which frames reached the screen.")
    else:
        rate = capture.displayed_fps
        seen = "" if rate is None else f"; the screen got {rate:.1f} FPS"
        yield _paragraph("Not displayed", f"{share:.1%} of frames{seen}")
    lows = {"1%": capture.displayed_one_percent_low_fps, "0.1%": capture.displayed_point_one_percent_low_fps}
    if said := [f"{name} low {rate:.1f} FPS" for name, rate in lows.items() if rate is not None]:
        yield _paragraph("Displayed", ", ".join(said))


def _stutters(capture: CaptureFigures) -> Iterator[Text]:
    if (stutters := capture.stutters) is None:
        yield _paragraph("Stutters", f"missing. {capture.missing.get('stutters', '')}")
        return
    total = f", {stutters.total_ms:,.1f} ms in all" if stutters.count else ""
    yield _paragraph("Stutters", f"{stutters.count:,}{total}  ({stutters.definition})")
    for each in stutters.worst:
        yield _paragraph("", f"{each.frame_time_ms:,.1f} ms, ending at {each.end_s:.2f} s")


def _series_table(capture: CaptureFigures) -> Iterator[Text]:
    def row(name: str, count: str, cells: list[str]) -> str:
        return f"{name:{NAME_WIDTH}} {count:>{FIGURE_WIDTH}}" + "".join(
            f" {cell:>{FIGURE_WIDTH - 1}}" for cell in cells
        )

    recorded = {name: capture.series[name] for name in CAPTURE_SERIES if capture.series[name].count}
    yield Text(row("Times, in ms", "frames", list(FIGURES)), "bold")
    for name, figures in recorded.items():
        yield Text(row(name, f"{figures.count:,}", [ms(getattr(figures, key)) for key in FIGURES.values()]))
    if any(getattr(figures, key) is None for figures in recorded.values() for key in FIGURES.values()):
        yield Text(f"Missing ({ABSENT}): too few frames for that percentile.")


def _source(capture: CaptureFigures) -> Iterator[Text]:
    process = "" if capture.process_id is None else f" of PID {capture.process_id}"
    if capture.swap_chain or process:
        yield _paragraph("Swap chain", f"{capture.swap_chain or 'Unnamed'}{process}. {capture.choice}")
    if capture.resolution:
        yield _paragraph("Resolution", capture.resolution)
    readings = ((text, getattr(capture.sensors, name)) for name, text in SENSORS.items())
    if sensors := [text.format(value) for text, value in readings if value is not None]:
        yield _paragraph("Sensors", f"{', '.join(sensors)} (means)")
    if modes := capture.present_modes:
        total = max(sum(modes.values()), 1)
        shares = (f"{mode} ({rows / total:.1%})" if len(modes) > 1 else mode for mode, rows in modes.items())
        yield _paragraph("Present mode", ", ".join(shares))
    if capture.from_s is not None or capture.to_s is not None:
        end = "the end" if capture.to_s is None else f"{capture.to_s:g} s"
        left_out = f"{capture.trimmed_rows:,} of {capture.rows:,} rows are left out"
        yield _paragraph("Trimmed", f"From {capture.from_s or 0:g} s to {end}: {left_out}.")
    if absent := [name for name in CAPTURE_SERIES if not capture.series[name].count]:
        yield _paragraph("Not recorded", ", ".join(absent))
