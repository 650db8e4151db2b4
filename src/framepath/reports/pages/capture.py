"""A game's page: what reviewers publish, then its stutters and the frames that nobody saw."""

import math
from collections.abc import Iterator, Sequence

from framepath.actions import ChooseStream, Compare, NextStep, Trim
from framepath.analysis.capture.figures import CaptureFigures
from framepath.analysis.capture.parts import Part
from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.comparison.focus import LATENCIES
from framepath.analysis.names import capitalized, listed, series_name
from framepath.findings import gravest_first
from framepath.reports.page import Chart, Fact, FactList, Form, Page, Panel, Tile, Tiles
from framepath.reports.pages.capture_details import capture_details, frames_panels
from framepath.reports.pages.charts import SECONDS
from framepath.reports.pages.glossary import GAME_GLOSSARY, GAME_KEY
from framepath.reports.pages.names import because, counted, credit, duration, hardware
from framepath.reports.pages.stutters import cause_facts, stutter_facts, what_to_try
from framepath.reports.verdict.amounts import rounded_up
from framepath.results.records import Result

LOWS = {"1% low": "one_percent_low_fps", "0.1% low": "point_one_percent_low_fps"}
LATENCY_SPANS = {
    "pc_latency": "from an input to the screen",
    "input_to_screen_time": "from a key or the mouse to the screen",
    "click_to_screen_time": "from a click to the screen",
    "present_to_screen_time": "from the game handing over a frame to the screen",
}
FRAMES_TITLE = "Each frame's time (lower and flatter is better)"
TO_COMPARE = NextStep(
    "To test a setting, capture one scene six times with each, import each set under its own name, "
    "and compare.",
    Compare(),
)
TO_TRIM = NextStep("Keep the steady part alone before you compare or publish this.", Trim(steady=True))
TO_CHOOSE = NextStep("Say which is the game before you compare or publish this.", ChooseStream())


def capture_page(summary: CaptureSummary, results: Sequence[Result]) -> Page:
    capture, title = summary.capture, summary.label.strip() or summary.capture.application or "A game"
    frames = [
        Chart([Panel(panel.lines[:1], panel.y)], SECONDS, title=FRAMES_TITLE, forms=Form.PICTURE)
        for result in results
        for panel in frames_panels(result, {"frame_time": ()})
    ]
    return Page(
        title,
        hardware(summary.system.cpu, summary.system.gpu, capture.resolution),
        _headline(capture),
        [
            Tiles(list(_tiles(capture))),
            *frames,
            FactList(
                [
                    *_range(capture),
                    *_samples(capture),
                    _latency(capture),
                    *stutter_facts(summary),
                    *_missing_low(capture),
                    *cause_facts(summary),
                    *_animation(capture),
                    _screen(capture),
                    *_power(capture),
                ]
            ),
        ],
        lambda: capture_details(summary, results[0]),
        gravest_first(summary.warnings),
        _first_step(capture) or what_to_try(summary) or TO_COMPARE,
        key=GAME_KEY,
        terms=GAME_GLOSSARY,
        names=[name for name in (summary.label.strip(), capture.application) if name],
        credit=credit(summary.framepath_version),
    )


def _first_step(capture: CaptureFigures) -> NextStep | None:
    if capture.other_programs and capture.chosen_by != "option":
        return TO_CHOOSE
    return TO_TRIM if capture.steady else None


def _leading_lows(capture: CaptureFigures) -> dict[str, float]:
    """Where the log says that frames were generated, but not which, the screen's lows are the honest ones."""
    displayed = capture.generation == "stated" and capture.displayed_one_percent_low_fps
    prefix = "displayed " if displayed else ""
    return _lows(capture, prefix)


def _lows(capture: CaptureFigures | Part, prefix: str) -> dict[str, float]:
    rates = {prefix + name: getattr(capture, prefix.replace(" ", "_") + key) for name, key in LOWS.items()}
    return {name: rate for name, rate in rates.items() if rate is not None}


def _leading_latency(capture: CaptureFigures) -> tuple[str, float] | None:
    """The fullest measure that the log has, and its mean, which is what a comparison judges."""
    means_ms = ((series, capture.series[series].mean_ms) for series in LATENCIES)
    return next(((series, mean_ms) for series, mean_ms in means_ms if mean_ms is not None), None)


def _why_missing(capture: CaptureFigures, key: str) -> str:
    return capture.missing.get(key, "The log doesn't say.")


def _said(lows: dict[str, float]) -> str:
    return listed([f"a {name} of {rate:.1f}" for name, rate in lows.items()])


def _headline(capture: CaptureFigures) -> str:
    game = capture.application or "The game"
    if capture.average_fps is None:
        typical = (
            f"'s typical sampled frame took {duration(capture.samples.typical_ms)}, but it"
            if capture.samples
            else ""
        )
        return f"{game}{typical} has no average FPS. {_why_missing(capture, 'average_fps')}"
    margin = (
        f"about {capture.average_fps:.1f} ± {rounded_up(m, 1)}"
        if (m := capture.average_fps_margin) is not None
        else ""
    )
    sentences = [f"{game} {_averaged(capture, _leading_lows(capture), margin)}."]
    if capture.steady:
        sentences.append(f"Its steady part {_averaged(capture.steady, _lows(capture.steady, ''))}.")
    for other in capture.other_programs[: capture.chosen_by != "option"]:
        name = (
            "Its other swap chain"
            if other.process_id == capture.process_id and other.application == capture.application
            else other.application or "Another program"
        )
        sentences.append(f"{name}, which could be the game instead, {_averaged(other, _lows(other, ''))}.")
    return " ".join(sentences)


def _averaged(part: CaptureFigures | Part, lows: dict[str, float], rate: str = "") -> str:
    length = f" over {part.duration_s:,.1f} s" if part.duration_s else ""
    rate, said = rate or f"{part.average_fps or 0:.1f}", f", with {_said(lows)}" if lows else ""
    return f"averaged {rate} FPS{length}{said}"


def _range(capture: CaptureFigures) -> Iterator[Fact]:
    if capture.trimmed_rows:
        end = "the end" if capture.to_s is None else f"{capture.to_s:,.1f} s"
        cuts = f", less {counted(len(capture.cuts_s), 'break')} in play" if capture.cuts_s else ""
        yield Fact("Trimmed", f"The figures are of {capture.from_s or 0:,.1f} s to {end} of the log{cuts}.")


def _samples(capture: CaptureFigures) -> Iterator[Fact]:
    if not (samples := capture.samples):
        return
    typical, longest = duration(samples.typical_ms), duration(samples.longest_ms)
    text = f"The typical one of {samples.count:,} took {typical}, and the longest {longest}."
    if samples.slow_shortest_ms:
        when = f"from {samples.slow_from_s:,.0f} s to {samples.slow_to_s:,.0f} s"
        text += f" {samples.slow_count:,} took over {math.ceil(samples.slow_shortest_ms) - 1:,} ms, {when}."
    yield Fact("Samples", text)


def _animation(capture: CaptureFigures) -> Iterator[Fact]:
    error = capture.series["animation_error"]
    if error.mean_ms is not None:
        text = f"Animation error averaged {duration(error.mean_ms)}"
        if off_ms := capture.mistimed_mean_ms:
            text += (
                f": {capture.mistimed_frames:,} of {error.count:,} frames are about {duration(off_ms)} off"
            )
        yield Fact("Motion", f"{text}.", essential=bool(off_ms))


def _power(capture: CaptureFigures) -> Iterator[Fact]:
    energy = f" ({joules:.3g} J a frame)" if (joules := capture.gpu_energy_per_frame_j) else ""
    drawn = {"GPU": (capture.gpu_power_w, energy), "CPU": (capture.cpu_power_w, "")}
    if said := [f"the {name} drew {watts:.0f} W{more}" for name, (watts, more) in drawn.items() if watts]:
        yield Fact("Power", f"{capitalized(listed(said))}.", essential=False)


def _tiles(capture: CaptureFigures) -> Iterator[Tile]:
    if capture.average_fps is not None:
        note = "estimated from samples" if capture.frames is None else counted(capture.frames, "frame")
        yield Tile("Average FPS", f"{capture.average_fps:.1f}", note)
    for name, rate in _leading_lows(capture).items():
        yield Tile(capitalized(name), f"{rate:.1f}", "FPS")
    if capture.steady and capture.steady.average_fps:
        yield Tile("Steady part", f"{capture.steady.average_fps:.1f}", "average FPS")
    if latency := _leading_latency(capture):
        yield Tile(capitalized(series_name(latency[0])), duration(latency[1]), "average")
    if capture.stutters:
        total = f"{duration(capture.stutters.total_ms)} in all" if capture.stutters.count else ""
        yield Tile("Stutters", f"{capture.stutters.count:,}", total)


def _latency(capture: CaptureFigures) -> Fact:
    if not (latency := _leading_latency(capture)):
        return Fact("Latency", because("Unknown.", _why_missing(capture, "present_to_screen_time")))
    series, mean_ms = latency
    name = capitalized(series_name(series))
    return Fact("Latency", f"{name} averaged {duration(mean_ms)}, {LATENCY_SPANS[series]}.")


def _missing_low(capture: CaptureFigures) -> Iterator[Fact]:
    if capture.frames is None:
        return
    for name, key in LOWS.items():
        if getattr(capture, key) is None:
            yield Fact("Steady", f"There is no {name}. {_why_missing(capture, key)}", essential=False)
            break


def _screen(capture: CaptureFigures) -> Fact:
    share, rate = capture.not_displayed_share, capture.displayed_fps
    if share is None:
        return Fact("Screen", "The log doesn't say which frames reached the screen.")
    unseen = "Under 0.1%" if share < 0.001 else f"{share:.1%}"
    text = f"{unseen} of the frames never reached the screen" if share else "Every frame reached the screen"
    lows = _said(_lows(capture, "displayed ")) if capture.generation != "stated" else ""
    shown = "" if rate is None else f", which showed {rate:.1f} FPS{f', with {lows}' if lows else ''}"
    return Fact("Screen", f"{text}{shown}.")
