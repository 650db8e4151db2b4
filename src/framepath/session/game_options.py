"""The Game mode's options: their defaults and their limits."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from framepath.errors import UsageError
from framepath.results.game import (
    CAP_FPS_RANGE,
    CAP_PERCENT_RANGE,
    CPU_MS_RANGE,
    DEFAULT_CPU_MS,
    DEFAULT_FRAMES_IN_FLIGHT,
    GPU_MS_RANGE,
    MAX_FRAMES_IN_FLIGHT,
)
from framepath.results.modes import GAME
from framepath.results.records import LOADED_TARGET_MS, Settings
from framepath.session.options import flag

GAME_OPTIONS = ("frames_in_flight", "fps_cap", "just_in_time", "gpu_ms", "cpu_ms", "like")
RANGES = {"frames_in_flight": (1, MAX_FRAMES_IN_FLIGHT), "gpu_ms": GPU_MS_RANGE, "cpu_ms": CPU_MS_RANGE}
MEAN_SIGNAL_MS = 10
# A result has room for about twice as many.
MAX_FRAMES = 4_000_000


def game_options_in(options: Mapping[str, Any]) -> list[str]:
    """Those that are set. Any of them chooses the Game mode, where --only is left out."""
    return [name for name in GAME_OPTIONS if options.get(name) is not None and options[name] is not False]


def cap_text(given: object) -> str:
    """One spelling for each cap, so that 116 and "116.0" are the same setting."""
    text = str(given).strip().lower().removesuffix("fps")
    unit = "%" if text.endswith("%") else ""
    least, most = CAP_PERCENT_RANGE if unit else CAP_FPS_RANGE
    with suppress(ValueError):
        if least <= (number := float(text.removesuffix(unit))) <= most:
            return f"{number:g}{unit}"
    (slowest, fastest), (lowest, highest) = CAP_FPS_RANGE, CAP_PERCENT_RANGE
    raise UsageError(
        f"--fps-cap takes a rate from {slowest} to {fastest:,} FPS, or {lowest}% to {highest}% of the rate "
        f"that the GPU can hold; not {given!r}. Leave it out for no cap."
    )


def game_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that follow from those given. A run without the Game mode has none."""
    modes = given.get("modes", (GAME.key,) if game_options_in(given) else ())
    if GAME.key not in modes:
        return {}
    return {
        "modes": modes,
        "frames_in_flight": DEFAULT_FRAMES_IN_FLIGHT,
        "gpu_ms": None if given.get("like") else LOADED_TARGET_MS,
        "cpu_ms": DEFAULT_CPU_MS,
    }


def check_game(settings: Settings) -> None:
    values = {name: getattr(settings, name) for name in GAME_OPTIONS}
    if GAME.key not in settings.modes:
        if given := game_options_in(values):
            raise UsageError(f"{flag(given[0])} is an option of the Game mode. Add game to --only.")
        return
    if settings.backend == "none":
        raise UsageError("Game needs a GPU, so it can't be met with --backend none. Leave one of them out.")
    for name, (least, most) in RANGES.items():
        if values[name] is not None and not least <= values[name] <= most:
            raise UsageError(f"{flag(name)} takes a number from {least} to {most}, not {values[name]:g}.")
    if settings.fps_cap is not None:
        cap_text(settings.fps_cap)
    frame_ms = settings.gpu_ms or LOADED_TARGET_MS
    if settings.blocks * settings.signals * MEAN_SIGNAL_MS / frame_ms > MAX_FRAMES:
        raise UsageError(
            f"A run takes at most {MAX_FRAMES:,} frames of the Game mode. Lower --blocks or --signals, or "
            "raise --gpu-ms."
        )
