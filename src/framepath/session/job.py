"""Turns a user's options into a worker's job, and refuses wrong ones before anything is measured."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import psutil

from framepath.actions import Measure
from framepath.analysis.repeats.facts import fact_text
from framepath.errors import FramepathError, UsageError
from framepath.measure.messages import Job, ReusedLoad
from framepath.measure.plan import PRESETS
from framepath.results.modes import DEFAULT_MODES, MODES, measures_latency
from framepath.results.reader import MAX_BLOCKS, PathLike, Runs, load_runs
from framepath.results.records import Result, Settings
from framepath.results.sealing import seal_background, without_digest
from framepath.results.stages import INJECTABLE
from framepath.session.game_options import cap_text, check_game, game_defaults
from framepath.session.like import read_model
from framepath.session.options import OPTION_OF_SETTING, OPTIONS, Options, flag

MAX_SIGNALS_PER_BLOCK = 500_000
MAX_SIGNALS_PER_MODE = 3_000_000
MAX_INJECT_MS = 100
MAX_LABEL_CHARACTERS = 1000
REQUIREMENTS = ("gpu", "screen")
RANGES = {
    "blocks": (1, MAX_BLOCKS // len(DEFAULT_MODES)),
    "signals": (1, MAX_SIGNALS_PER_BLOCK),
    "seed": (0, 2**63 - 1),
}


def make_job(options: Options, earlier: Sequence[Result] = ()) -> Job:
    """`earlier` are the runs that this one is appended to: it takes their settings, label and load."""
    if unknown := options.keys() - OPTIONS.keys():
        raise UsageError(f"There is no option {min(unknown)}. There are: {', '.join(OPTIONS)}.")
    given, like = _given_settings(options), options.get("like")
    if model := None if like is None else read_model(like):
        given |= {"like": model.name, "like_fps": model.fps}
    if earlier:
        settings = earlier[0].settings
        _check_unchanged(given, settings)
        if settings.like and not model:
            raise UsageError(
                f"The earlier runs follow a capture of {settings.like}, which they don't hold.",
                Measure({"like": "CAPTURE"}),
            )
    else:
        blocks, signals = PRESETS[given.get("preset", Settings().preset)]
        defaults = {"blocks": blocks, "signals": signals} | game_defaults(given)
        try:
            settings = msgspec.convert(defaults | given, Settings)
        except msgspec.ValidationError as error:
            raise UsageError(f"An option has the wrong type: {error}.") from error
    _check(settings)
    check_game(settings)
    label = options.get("label") or (earlier[0].label if earlier else "")
    if len(label) > MAX_LABEL_CHARACTERS:
        raise UsageError(f"--label takes at most {MAX_LABEL_CHARACTERS} characters. Shorten it.")
    # A command line that is not in the terminal's encoding would otherwise fail the first commit.
    label = label.encode(errors="replace").decode()
    load, presentmon = _load(options.get("load_from"), earlier), _presentmon(options.get("presentmon"))
    job = Job(settings, label, load, presentmon, background=_background(options.get("background"), settings))
    return job._replace(gpu_times_ms=model.gpu_times_ms) if model else job


def _background(given: str | None, settings: Settings) -> str | None:
    if given is None and settings.background not in (None, "cpu"):
        raise UsageError(
            f"The earlier runs had the background load `{without_digest(settings.background or '')}`, and a "
            "command is never taken from a result.",
            Measure({"background": "COMMAND"}),
        )
    return given or settings.background


def _names(setting: str, value: str | Sequence[str], known: tuple[str, ...]) -> tuple[str, ...]:
    names = {name.strip().lower() for name in (value.split(",") if isinstance(value, str) else value)}
    if names - set(known) or (setting == "modes" and not names):
        raise UsageError(f"{flag(setting)} takes some of {','.join(known)}, not {value!r}.")
    return tuple(name for name in known if name in names)


def _given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    values = {name: options.get(OPTION_OF_SETTING.get(name, name)) for name in Settings.__struct_fields__}
    given = {name: value for name, value in values.items() if value is not None}
    for name, option in OPTIONS.items():
        if option.choices and name in given and given[name] not in option.choices:
            raise UsageError(f"{flag(name)} takes one of {', '.join(option.choices)}, not {given[name]!r}.")
    for name, known in ("modes", tuple(MODES)), ("require", REQUIREMENTS):
        if name in given:
            given[name] = _names(name, given[name], known)
    given |= {name: str(given[name]) for name in ("adapter", "monitor") if name in given}
    if "fps_cap" in given:
        given["fps_cap"] = cap_text(given["fps_cap"])
    if isinstance(background := given.get("background"), str):
        if not background.strip() or len(background) > MAX_LABEL_CHARACTERS or "\0" in background:
            raise UsageError(
                f"--background takes cpu, or a command of up to {MAX_LABEL_CHARACTERS} characters."
            )
        given["background"] = seal_background(background)
    for stage, delay_ms in given.get("inject_ms", {}).items():
        if stage not in INJECTABLE:
            raise UsageError(f"--inject can't delay {stage!r}. Choose from {', '.join(INJECTABLE)}.")
        if not 0 < delay_ms <= MAX_INJECT_MS:
            raise UsageError(f"--inject takes a delay above 0 and up to {MAX_INJECT_MS} ms, not {delay_ms}.")
    return given


def _check_unchanged(given: Mapping[str, Any], settings: Settings) -> None:
    for name, value in given.items():
        if value != (theirs := getattr(settings, name)):
            raise UsageError(
                f"--append keeps the folder's settings, where {flag(name)} is "
                f"{fact_text(msgspec.to_builtins(theirs))}. Leave the option out, or use another folder."
            )


def _check(settings: Settings) -> None:
    for name, (least, most) in RANGES.items():
        if not least <= getattr(settings, name) <= most:
            raise UsageError(f"{flag(name)} takes a number from {least} to {most:,}.")
    if settings.blocks * settings.signals > MAX_SIGNALS_PER_MODE:
        raise UsageError(
            f"A run takes at most {MAX_SIGNALS_PER_MODE:,} signals a mode. Lower --blocks or --signals, "
            "and repeat it with --runs."
        )
    cpus = psutil.Process().cpu_affinity()
    if settings.pin_consumer not in (None, *cpus):
        raise UsageError(f"--pin-consumer takes a CPU that this process may use: {fact_text(cpus)}.")

    no_gpu = {"--backend none": settings.backend == "none"}
    no_latency = {f"--only {','.join(settings.modes)}": not measures_latency(settings.modes)}
    no_window = no_gpu | {"--headless": settings.headless, **no_latency}
    for option, given, obstacles in [
        ("--windowed", settings.windowed, no_window),
        ("--monitor", settings.monitor is not None, no_window),
        ("--present-mode", settings.present_mode != "auto", no_window),
        ("--require screen", "screen" in settings.require, no_window),
        ("--require gpu", "gpu" in settings.require, no_gpu),
        ("--adapter", settings.adapter is not None, no_gpu),
        ("--inject", bool(settings.inject_ms), no_latency),
    ]:
        for obstacle, present in obstacles.items():
            if given and present:
                raise UsageError(f"{option} can't be met with {obstacle}. Leave one of them out.")


def load_of(results: Sequence[Result]) -> ReusedLoad | None:
    loads = {
        result.calibration.complexity: result.workload for result in results if result.calibration.complexity
    }
    if len(loads) > 1:
        raise FramepathError(
            f"These runs have different loads (complexity {fact_text(*loads)}), so there is no one load to "
            "reuse. Give one result, or a folder of repeats."
        )
    game = next((result.game_load for result in results if result.game_load), None)
    return next((ReusedLoad(*load, game) for load in loads.items()), None)


def _load(load_from: Runs | None, earlier: Sequence[Result]) -> ReusedLoad | None:
    folders = load_of(earlier)
    if load_from is None:
        return folders
    load = load_of(load_runs(load_from))
    if load is None:
        raise FramepathError(
            "That result has no load to reuse, since it did not measure under load on a GPU.",
            Measure({"load_from": None}),
        )
    if folders and folders.complexity != load.complexity:
        raise UsageError("--append keeps the folder's load, and --load-from names another. Leave it out.")
    return folders or load


def _presentmon(path: PathLike | None) -> Path | None:
    if path is None:
        return None
    if sys.platform != "win32":
        raise UsageError("--presentmon is for Windows. Here, ScreenTime comes from the compositor or driver.")
    return Path(path).absolute()
