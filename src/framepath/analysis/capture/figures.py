"""What `show` and `compare` say of a capture."""

from framepath.analysis.capture.stutters import Stutters
from framepath.analysis.distribution import Distribution
from framepath.results.capture import Capture

AVERAGE_DEFINITION = "1000 / mean ms of all frames"
LOW_DEFINITION = "1000 / mean ms of the slowest {percent:g}% of frames"


class CaptureFigures(Capture, kw_only=True, frozen=True):
    series: dict[str, Distribution]
    """By CAPTURE_SERIES. In the JSON they lie beside the other keys."""
    frames: int | None
    """None for a log that has a row every so often, not one a frame."""
    generated_frames: int
    trimmed_rows: int
    duration_s: float | None
    average_fps: float | None
    average_fps_definition: str = AVERAGE_DEFINITION
    displayed_fps: float | None
    one_percent_low_fps: float | None
    one_percent_low_definition: str = LOW_DEFINITION.format(percent=1)
    point_one_percent_low_fps: float | None
    point_one_percent_low_definition: str = LOW_DEFINITION.format(percent=0.1)
    not_displayed_share: float | None
    choice: str
    generation: str | None
    """`marked` row by row, `stated` without saying which rows, or `evident` from the presents' rhythm."""
    displayed_one_percent_low_fps: float | None
    displayed_point_one_percent_low_fps: float | None
    """Both only under frame generation, from display intervals."""
    stutters: Stutters | None
    stutters_per_minute: float | None
    missing: dict[str, str]
    """For each figure above that the log can't support, and each series, the reason as a sentence."""
