"""What `show` and `compare` say of a capture."""

from framepath.analysis.capture.breaks import Break
from framepath.analysis.capture.parts import Part
from framepath.analysis.capture.sampled import SampledFrames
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
    average_fps_margin: float | None
    """How far an estimate may be off, either way."""
    displayed_fps: float | None
    one_percent_low_fps: float | None
    one_percent_low_definition: str = LOW_DEFINITION.format(percent=1)
    point_one_percent_low_fps: float | None
    point_one_percent_low_definition: str = LOW_DEFINITION.format(percent=0.1)
    not_displayed_share: float | None
    choice: str
    generation: str | None
    """`marked` row by row, `stated` without saying which rows, or `evident`, which is a guess."""
    rhythm: int | None
    """The length of the group of short and long frames that keeps repeating, if there is one."""
    displayed_one_percent_low_fps: float | None
    displayed_point_one_percent_low_fps: float | None
    """Both only under frame generation, from display intervals."""
    stutters: Stutters | None
    stutters_per_minute: float | None
    mistimed_frames: int | None
    """Those whose animation error is over half a typical frame's time."""
    mistimed_mean_ms: float | None
    gpu_power_w: float | None
    cpu_power_w: float | None
    gpu_energy_per_frame_j: float | None
    samples: SampledFrames | None
    breaks: list[Break]
    steady: Part | None
    """The figures without the breaks, if there are any."""
    other_programs: list[Part]
    missing: dict[str, str]
    """For each figure above that the log can't support, and each series, the reason as a sentence."""
