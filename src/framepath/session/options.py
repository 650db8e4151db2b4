"""A run's options, declared once: for the command line, for Python and for an experiment's plan.

This module stays light, because `--help` imports it.
"""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, TypeAlias, TypedDict, get_args

from framepath.errors import UsageError
from framepath.results.modes import MODES

if TYPE_CHECKING:
    from framepath.results.reader import Runs
else:
    Runs = object

Preset: TypeAlias = Literal["quick", "standard", "long"]
BackendChoice: TypeAlias = Literal["auto", "d3d12", "vulkan", "none"]
PresentModeChoice: TypeAlias = Literal["auto", "immediate", "mailbox", "fifo"]
Priority: TypeAlias = Literal["normal", "high"]

SECONDS_PER_UNIT = {"ms": 0.001, "": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
TIME = re.compile(r"([+-]?[\d.]+(?:e[+-]?\d+)?) *(ms|s|min|m|h|)", re.ASCII)


class Option(NamedTuple):
    help: str
    metavar: str = ""
    kind: Literal["text", "number", "decimal", "switch", "path", "delays"] = "text"
    """How it is written on a command line."""
    choices: tuple[str, ...] = ()
    setting: str | None = None
    """The field of `Settings` that records it, where that has another name."""


def _one_of(choices: object, description: str) -> Option:
    return Option(description, "|".join(get_args(choices)), choices=get_args(choices))


class Options(TypedDict, total=False):
    """The flags of `framepath run`, as keywords. None is the same as leaving one out."""

    preset: Annotated[Preset | None, _one_of(Preset, "Under a minute, two minutes (the default), or ten.")]
    label: Annotated[str | None, Option("A name to store in the result.", "TEXT")]
    backend: Annotated[BackendChoice | None, _one_of(BackendChoice, "The graphics API.")]
    adapter: Annotated[int | str | None, Option("The GPU, as `doctor` lists it.", "INDEX|NAME")]
    headless: Annotated[bool | None, Option("Open no window.", kind="switch")]
    windowed: Annotated[bool | None, Option("Open a small window.", kind="switch")]
    monitor: Annotated[int | str | None, Option("The monitor, as `doctor` lists it.", "INDEX|NAME")]
    present_mode: Annotated[
        PresentModeChoice | None, _one_of(PresentModeChoice, "Auto takes the first that the driver has.")
    ]
    presentmon: Annotated[
        str | PathLike[str] | None, Option("PresentMon's console program (Windows).", "PATH", "path")
    ]
    load_from: Annotated[Runs | None, Option("Reuse this result's Loaded complexity.", "RESULT", "path")]
    only: Annotated[
        str | Sequence[str] | None,
        Option("The modes to measure.", ",".join(MODES), setting="modes"),
    ]
    blocks: Annotated[int | None, Option("Blocks a mode, in place of the preset's.", "N", "number")]
    signals: Annotated[
        int | None, Option("Measured signals a block, in place of the preset's.", "N", "number")
    ]
    seed: Annotated[int | None, Option("Seeds the signals' intervals and the particles.", "N", "number")]
    frames_in_flight: Annotated[
        int | None, Option("Game: frames that may be unfinished at once (2).", "1|2|3", "number")
    ]
    fps_cap: Annotated[
        float | str | None,
        Option("Game: a frame cap, or a share of the rate that the GPU can hold.", "FPS|N%"),
    ]
    just_in_time: Annotated[
        bool | None, Option("Game: start each frame so that it never queues.", kind="switch")
    ]
    gpu_ms: Annotated[float | None, Option("Game: a frame's GPU time (8.33).", "MS", "decimal")]
    cpu_ms: Annotated[float | None, Option("Game: a frame's CPU time (3).", "MS", "decimal")]
    like: Annotated[
        str | PathLike[str] | None,
        Option("Game: follow the GPU times of this capture or log.", "CAPTURE", "path"),
    ]
    pin_consumer: Annotated[int | None, Option("Keep the frame's thread on this CPU.", "CPU", "number")]
    priority: Annotated[Priority | None, _one_of(Priority, "The measuring process's priority.")]
    background: Annotated[
        str | None, Option("Measure under load: keep every CPU busy, or run a command.", "cpu|COMMAND")
    ]
    trace: Annotated[bool | None, Option("Trace the kernel, to name the cause of spikes.", kind="switch")]
    require: Annotated[
        str | Sequence[str] | None, Option("Fail where these can't be measured.", "gpu,screen")
    ]
    inject: Annotated[
        Mapping[str, float] | None,
        Option("Add a known delay to a stage. May be repeated.", "STAGE=MS", "delays", setting="inject_ms"),
    ]


OPTIONS: dict[str, Option] = {name: hint.__metadata__[0] for name, hint in Options.__annotations__.items()}
OPTION_OF_SETTING = {option.setting or name: name for name, option in OPTIONS.items()}


def flag(name: str) -> str:
    """Of an option, or of the setting that records it."""
    return "--" + OPTION_OF_SETTING.get(name, name).replace("_", "-")


def parse_time_s(option: str, given: str | float, least_s: float = 0, most_s: float = math.inf) -> float:
    """For every option that takes a length of time. A bare number is in seconds."""
    match = TIME.fullmatch(str(given).strip().lower())
    with suppress(ValueError):
        if match and least_s <= (seconds := float(match[1]) * SECONDS_PER_UNIT[match[2]]) <= most_s:
            return seconds
    limits = f"from {least_s:g} to {most_s:,g} s" if most_s < math.inf else f"of {least_s:g} s or more"
    raise UsageError(f"{option} takes a time {limits}, written like 60, 50ms, 90s, 5m or 1h; not {given!r}.")


def parse_delays_ms(texts: Sequence[str]) -> dict[str, float]:
    try:
        delays_ms = {stage.strip(): float(delay) for stage, delay in (text.split("=") for text in texts)}
    except ValueError:
        raise UsageError("--inject takes STAGE=MS, such as cpu_processing=0.5.") from None
    if len(delays_ms) < len(texts):
        raise UsageError("--inject names one stage twice. Give each stage one delay.")
    return delays_ms
