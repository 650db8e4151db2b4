"""A game's answer: what reviewers publish, then its stutters and the frames that nobody saw."""

from collections.abc import Iterator

from framepath.analysis.capture.figures import CaptureFigures
from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.comparison.focus import LATENCIES
from framepath.analysis.names import capitalized, series_name
from framepath.reports.text import printable
from framepath.reports.wording.answer import Answer, Finding, NextStep, Tile
from framepath.reports.wording.cautions import cautions_of
from framepath.reports.wording.names import counted, duration, listed, machine_of, plain

KEY = (
    "FPS is frames a second, and a 1% low is the FPS over the slowest 1% of frames. "
    "1 ms is a thousandth of a second."
)
LOWS = {"1% low": "one_percent_low_fps", "0.1% low": "point_one_percent_low_fps"}
LATENCY_SPANS = {
    "pc_latency": "from an input to the screen",
    "input_to_screen_time": "from a key or the mouse to the screen",
    "click_to_screen_time": "from a click to the screen",
    "present_to_screen_time": "from the game handing over a frame to the screen",
}
WORST_NAMED = 3
TO_COMPARE = NextStep(
    "To test a setting, capture one scene six times with each, import each set as a folder, and compare.",
    "framepath compare before after",
)


def capture_answer(summary: CaptureSummary) -> Answer:
    capture = summary.capture
    return Answer(
        title=printable(summary.label.strip() or capture.application or "A game"),
        machine=machine_of(summary.system, capture.resolution),
        headline=_headline(capture),
        tiles=list(_tiles(capture)),
        findings=[_latency(capture), *_steadiness(capture), _screen(capture)],
        cautions=cautions_of(summary.warnings),
        next_step=TO_COMPARE,
        key=KEY,
        of_games=True,
        version=printable(summary.framepath_version),
    )


def leading_lows(capture: CaptureFigures) -> dict[str, float]:
    """Where generated frames can't be told from the game's own, the screen's lows are the honest ones."""
    displayed = capture.generation not in (None, "marked") and capture.displayed_one_percent_low_fps
    prefix = "displayed " if displayed else ""
    return _lows(capture, prefix)


def _lows(capture: CaptureFigures, prefix: str) -> dict[str, float]:
    rates = {prefix + name: getattr(capture, prefix.replace(" ", "_") + key) for name, key in LOWS.items()}
    return {name: rate for name, rate in rates.items() if rate is not None}


def leading_latency(capture: CaptureFigures) -> tuple[str, float] | None:
    """The fullest measure that the log has, and its mean, which is what a comparison judges."""
    means_ms = ((series, capture.series[series].mean_ms) for series in LATENCIES)
    return next(((series, mean_ms) for series, mean_ms in means_ms if mean_ms is not None), None)


def _why_missing(capture: CaptureFigures, key: str) -> str:
    return plain(capture.missing.get(key, "The log doesn't say."))


def _said(lows: dict[str, float]) -> str:
    return listed([f"a {name} of {rate:.1f}" for name, rate in lows.items()])


def _headline(capture: CaptureFigures) -> str:
    game = printable(capture.application or "The game")
    if capture.average_fps is None:
        return f"{game} has no average FPS. {_why_missing(capture, 'average_fps')}"
    about = "about " if capture.frames is None else ""
    length = f" over {capture.duration_s:,.1f} s" if capture.duration_s else ""
    lows = f", with {said}" if (said := _said(leading_lows(capture))) else ""
    return f"{game} averaged {about}{capture.average_fps:.1f} FPS{length}{lows}."


def _tiles(capture: CaptureFigures) -> Iterator[Tile]:
    if capture.average_fps is not None:
        note = "estimated from samples" if capture.frames is None else counted(capture.frames, "frame")
        yield Tile("Average FPS", f"{capture.average_fps:.1f}", note)
    for name, rate in leading_lows(capture).items():
        yield Tile(capitalized(name), f"{rate:.1f}", "FPS")
    if latency := leading_latency(capture):
        yield Tile(capitalized(series_name(latency[0])), duration(latency[1]), "average")
    if capture.stutters:
        total = f"{duration(capture.stutters.total_ms)} in all" if capture.stutters.count else ""
        yield Tile("Stutters", f"{capture.stutters.count:,}", total)


def _latency(capture: CaptureFigures) -> Finding:
    if not (latency := leading_latency(capture)):
        return Finding("Latency", f"Unknown. {_why_missing(capture, 'present_to_screen_time')}")
    series, mean_ms = latency
    name = capitalized(series_name(series))
    return Finding("Latency", f"{name} averaged {duration(mean_ms)}, {LATENCY_SPANS[series]}.")


def _steadiness(capture: CaptureFigures) -> Iterator[Finding]:
    stutters = capture.stutters
    if stutters is None:
        yield Finding("Steady", f"Stutters can't be counted. {_why_missing(capture, 'stutters')}")
        return
    if stutters.count:
        worst = [
            f"{duration(one.frame_time_ms)} at {one.end_s:.1f} s" for one in stutters.worst[:WORST_NAMED]
        ]
        total = f"{counted(stutters.count, 'stutter')} took {duration(stutters.total_ms)} in all"
        single = f"1 stutter took {listed(worst)}."
        yield Finding("Steady", f"{total}. The worst: {listed(worst)}." if stutters.count > 1 else single)
    else:
        yield Finding("Steady", "There were no stutters.")
    yield Finding("Steady", f"A stutter is {stutters.definition}.", essential=False)
    for name, key in LOWS.items():
        if getattr(capture, key) is None:
            yield Finding("Steady", f"There is no {name}. {_why_missing(capture, key)}", essential=False)
            break


def _screen(capture: CaptureFigures) -> Finding:
    share, rate = capture.not_displayed_share, capture.displayed_fps
    if share is None:
        return Finding("Screen", "The log doesn't say which frames reached the screen.")
    unseen = "Under 0.1%" if share < 0.001 else f"{share:.1%}"
    text = f"{unseen} of the frames never reached the screen" if share else "Every frame reached the screen"
    lows = _said(_lows(capture, "displayed ")) if capture.generation == "marked" else ""
    shown = "" if rate is None else f", which showed {rate:.1f} FPS{f', with {lows}' if lows else ''}"
    return Finding("Screen", f"{text}{shown}.")
