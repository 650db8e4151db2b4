"""What else a capture's figures could have been of: its steady part, or another program in its log."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from framepath.analysis.capture.breaks import Break, find_breaks, in_play
from framepath.analysis.capture.series import (
    capture_series_ms,
    capture_time_s,
    counted_ms,
    duration_s,
    low_fps,
)
from framepath.analysis.distribution import present
from framepath.results.capture import Capture
from framepath.results.records import Result
from framepath.results.trimming import kept_streams, trimmed, with_stream


class Part(Struct, kw_only=True, frozen=True):
    application: str | None
    process_id: int | None
    swap_chain: str | None
    from_s: float | None
    to_s: float | None
    cuts_s: list[tuple[float, float]]
    frames: int
    duration_s: float | None
    average_fps: float | None
    one_percent_low_fps: float | None
    point_one_percent_low_fps: float | None


def part_of(result: Result) -> Part:
    capture, frame_time_ms = result.capture or Capture(), counted_ms(result, "frame_time")
    known_ms = present(frame_time_ms)
    return Part(
        application=capture.application,
        process_id=capture.process_id,
        swap_chain=capture.swap_chain,
        from_s=capture.from_s,
        to_s=capture.to_s,
        cuts_s=capture.cuts_s,
        frames=len(frame_time_ms),
        duration_s=duration_s(result),
        average_fps=1000 / float(known_ms.mean()) if len(known_ms) else None,
        one_percent_low_fps=low_fps(known_ms, 1),
        point_one_percent_low_fps=low_fps(known_ms, 0.1),
    )


def breaks_in(result: Result) -> list[Break]:
    """A steady part is not searched again: its new ends would turn stutters into breaks."""
    if result.capture and result.capture.steady_only:
        return []
    return find_breaks(capture_time_s(result), capture_series_ms(result, "frame_time"))


def without_breaks(result: Result, breaks: Sequence[Break]) -> Result:
    """Its steady part, within the range that it has."""
    capture, time_s = result.capture or Capture(), capture_time_s(result)
    # A row with no frame time is no sign of play.
    play_s = time_s[in_play(time_s, breaks) & (capture_series_ms(result, "frame_time") > 0)]
    if not breaks or not len(play_s):
        return result
    first_s, last_s = float(play_s[0]), float(play_s[-1])
    steady = trimmed(
        result,
        first_s if breaks[0].from_s < first_s else capture.from_s,
        last_s if breaks[-1].to_s > last_s else capture.to_s,
        [(one.from_s, one.to_s) for one in breaks if first_s < one.from_s < last_s],
    )
    return replace(steady, capture=replace(steady.capture or capture, steady_only=True))


def other_programs(result: Result) -> list[Part]:
    return [part_of(with_stream(result, stream)) for stream in kept_streams(result)]
