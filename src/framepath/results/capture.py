"""What an imported capture holds: one block of mode `capture`, a row for each frame of one swap chain."""

import re
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

# Each is stored as `<name>_ns`.
CAPTURE_SERIES = {
    "frame_time": "From the game's previous Present call to this one.",
    "display_interval": "From the previous frame on the screen to this one, generated frames included.",
    "present_to_screen_time": "From the Present call until the frame reached the screen.",
    "cpu_busy": "From the previous Present's return to this Present call.",
    "gpu_busy": "The time that the GPU spent working on the frame.",
    "input_to_present": "From a keyboard or mouse event to the Present call that followed it.",
    "input_to_screen_time": "From a keyboard or mouse event until its frame reached the screen.",
    "click_to_screen_time": "From a mouse click until its frame reached the screen.",
    "pc_latency": "From input to the screen, by the game's own latency markers.",
    "animation_error": "How far the game's step in time is from the frame's step on the screen.",
}

# `time_ns` counts from the swap chain's first row in the log, before any trimming. `displayed` is 1, 0 or
# missing. `generated` is 1 for a frame that the log labels as made by frame generation.
CAPTURE_TABLES = {
    "presents": ("time_ns", *(f"{name}_ns" for name in CAPTURE_SERIES), "displayed", "generated")
}
# A log with a row every so often, not one a frame, has no `frame_time_ns`. Its table has this column too.
SAMPLED_COLUMN = "sampled_frame_time_ns"

# Programs that draw beside a game: the desktop, launchers, browsers, and the overlays of capture tools.
NOT_GAMES = frozenset(
    f"{name}.exe"
    for name in (
        *("dwm", "explorer", "csrss", "shellexperiencehost", "startmenuexperiencehost", "searchhost"),
        *("applicationframehost", "textinputhost", "taskmgr", "windowsterminal", "gamebar"),
        *("steam", "steamwebhelper", "epicgameslauncher", "epicwebhelper", "discord"),
        *("chrome", "msedge", "msedgewebview2", "firefox"),
        *("capframex", "presentmon", "presentmonui", "frameview_x64", "obs64", "msiafterburner", "rtss"),
        *("nvidia overlay", "nvidia share", "radeonsoftware"),
    )
)
# Names that suggest an overlay, an upscaler or a launcher. A game may have one too, so these only come last.
COMPANION = re.compile(
    r"(?i)overlay|upscal|lossless|magpie|launcher|webhelper|overwolf|crosshair|wallpaper|streamlabs|^medal\.exe"
)

Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**53)]
Seconds: TypeAlias = Annotated[float, Meta(ge=0)]


class Stream(Struct, kw_only=True, frozen=True):
    """One swap chain of one process, with any that took its place."""

    application: str | None = None
    process_id: int | None = None
    swap_chain: str | None = None
    rows: Count = 0
    swap_chains: Count = 1
    """More than one where the program replaced its swap chain. `swap_chain` is then the busiest."""

    @property
    def may_be_game(self) -> bool:
        return (self.application or "").casefold() not in NOT_GAMES

    @property
    def is_companion(self) -> bool:
        return bool(COMPANION.search(self.application or ""))

    def __str__(self) -> str:
        process = "" if self.process_id is None else f"PID {self.process_id}"
        chain = "" if self.swap_chain is None else f"swap chain {self.swap_chain}"
        details = ", ".join(filter(None, [process, chain, f"{self.rows:,} rows"]))
        return f"{self.application or 'an unnamed program'} ({details})"


class Sensors(Struct, kw_only=True, frozen=True):
    """Means over the time of the frames that were kept."""

    gpu_power_w: float | None = None
    gpu_clock_mhz: float | None = None
    gpu_memory_clock_mhz: float | None = None
    gpu_temperature_c: float | None = None
    gpu_load_percent: float | None = None
    cpu_power_w: float | None = None
    cpu_clock_mhz: float | None = None
    cpu_temperature_c: float | None = None


class Capture(Stream, kw_only=True, frozen=True):
    """The stream that was imported, and how."""

    chosen_by: str = "only"
    """`only`, `option`, `most_frames`, or `only_game` where the others are all in NOT_GAMES."""
    other_streams: list[Stream] = []
    """The busiest of those that were left out and could be the game. Results get shared, so no others."""
    other_stream_count: Count = 0
    from_s: Seconds | None = None
    to_s: Seconds | None = None
    cuts_s: list[tuple[Seconds, Seconds]] = []
    """Stretches between those two that are left out."""
    steady_only: bool = False
    """It was trimmed to its steady part."""
    imported_from_s: Seconds | None = None
    imported_to_s: Seconds | None = None
    """The range beyond which a release up to 1.1.0 kept nothing, noted at its first trim."""
    present_modes: dict[str, Count] = {}
    generation_multiplier: float | None = None
    """FrameView's largest. It doesn't say which of its rows were generated."""
    gaps: Count = 0
    """Places where the log's clock shows that rows are absent."""
    cut_last_row: bool = False
    log_format: str | None = None
    """`presentmon`, which its relatives share, `mangohud`, `capframex` or `capframex_linux`."""
    run: Count | None = None
    """From 1, in a log that holds several."""
    recorded: str | None = None
    """When, in ISO 8601, as the log or its file's name says. Without a zone, it is by that PC's clock."""
    resolution: str | None = None
    vsync: bool | None = None
    sensors: Sensors = Sensors()
    other_gpu: str | None = None
    """The GPU that the log names, where its sensors show that another one drew."""
    sample_interval_ms: Seconds | None = None
    """Set where the log has a row every so often, not one a frame."""
    contradicted_rows: Count = 0
    """Rows whose frame time was longer than the log's clock allows. The clock's was taken."""
    early_screen_times: Count = 0
    """Frames said to reach the screen before an earlier frame did. The intervals around them were mended."""
    lost_events: Count = 0
    lost_buffers: Count = 0
    lost_presents: Count = 0
    """What PresentMon itself says it lost. Up to 1.1.0, `lost_events` was the sum of the three."""
    impossible_values: dict[str, Count] = {}
    """By series or sensor, the cells that can't be true. They are missing."""
    may_mix_programs: bool = False
    """The log names no program, and has no clock to show that its rows are those of one."""
    stated_rows: Count | None = None
    stated_s: Seconds | None = None
    """What the log's own facts say that it holds, where its rows fall short of that."""
    saved_parts: Count | None = None
    """Of a recording under an old MangoHud, which misses a few frames each time that it saves."""

    @property
    def present_mode(self) -> str | None:
        """The commonest."""
        return max(self.present_modes, key=self.present_modes.__getitem__, default=None)
