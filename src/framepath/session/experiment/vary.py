"""Our own options as sides: which may differ, how fast each switches, and how `--vary` spells them."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from os import PathLike
from typing import Any, NamedTuple

import psutil

from framepath.errors import UsageError
from framepath.results.records import Result
from framepath.results.sealing import programs_of
from framepath.session.like import GameModel
from framepath.session.options import OPTIONS as RUN_OPTIONS
from framepath.session.options import Option, flag, parse_delays_ms
from framepath.session.window_trial import try_window

OPTIONS = RUN_OPTIONS | {"cores": Option("The cores that a game may use.", "0-3|0+2|all")}
# These switch between two blocks of one worker. The others need a new process or swap chain.
BY_SLICE = (
    *("pin_consumer", "priority", "inject", "trace", "background", "cores"),
    *("frames_in_flight", "fps_cap", "just_in_time", "gpu_ms", "cpu_ms"),
)
# Sides that differed in these would not be measured alike.
SHARED = ("preset", "label", "load_from", "only", "blocks", "signals", "seed", "require", "like")
SWITCH_WORDS = {"false": False, "off": False, "no": False, "true": True, "on": True, "yes": True}
TYPES: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "number": (int,),
    "decimal": (int, float),
    "switch": (bool,),
    "path": (str, PathLike),
    "delays": (Mapping,),
}
OTHER_TYPES: dict[str, tuple[type, ...]] = {
    "adapter": (int,),
    "monitor": (int,),
    "fps_cap": (int, float),
    "like": (Result, GameModel),
    "only": (list, tuple),
    "require": (list, tuple),
}


class Variant(NamedTuple):
    name: str
    options: dict[str, Any]
    env: dict[str, str | None]


def _option(key: str, where: str, *, shared: bool) -> str:
    name = key.strip().lstrip("-").replace("-", "_").lower()
    if name not in OPTIONS:
        nearest = get_close_matches(name, OPTIONS, n=1, cutoff=0)[0]
        raise UsageError(f"{where}: there is no option {key}. The nearest is {nearest}.")
    if name in SHARED and not shared:
        raise UsageError(f"{where}: all sides share one {flag(name)}. Give it to the whole experiment.")
    return name


def checked_options(options: Mapping[str, Any], where: str, *, shared: bool = True) -> dict[str, Any]:
    """Under their Python names. Their values' ranges are checked as a run's are."""
    checked = {}
    for key, value in options.items():
        name = _option(key, where, shared=shared)
        kind = OPTIONS[name].kind
        if name == "cores" and isinstance(value, int | list | tuple):
            value = option_text(value)
        fits = isinstance(value, TYPES[kind] + OTHER_TYPES.get(name, ())) and isinstance(value, bool) == (
            kind == "switch"
        )
        if isinstance(value, Mapping):
            fits = fits and all(isinstance(delay_ms, int | float) for delay_ms in value.values())
        elif isinstance(value, list | tuple) and not isinstance(value, GameModel):
            fits = fits and all(isinstance(word, str) for word in value)
        # From Python, load_from may be results.
        if not (
            fits or value is None or (name == "load_from" and not isinstance(value, int | float | Mapping))
        ):
            form = {"switch": "true or false", "delays": "a table, such as { cpu_processing = 0.02 }"}
            raise UsageError(f"{where}: {key} takes {form.get(kind, OPTIONS[name].metavar)}, not {value!r}.")
        checked[name] = value
    return checked


def option_text(value: object) -> str:
    """As `--vary` takes it."""
    if isinstance(value, Mapping):
        return "+".join(f"{stage}={delay_ms:g}" for stage, delay_ms in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def variants(varied: Sequence[tuple[str, Any]], common: Mapping[str, Any]) -> list[list[Variant]]:
    """For each option, its values in order. `common` are the options that all sides share."""
    axes: dict[str, list[Variant]] = {}
    for key, given in _with_whole_values(varied):
        # TOML reads `inject.cpu_processing = [...]` as a table.
        parts = (
            [(f"{key}.{part}", values) for part, values in given.items()]
            if isinstance(given, Mapping)
            else [(key, given)]
        )
        for whole_key, values in parts:
            axis = _axis(whole_key, values, common)
            if (name := axis[0].name.partition("=")[0]) in axes:
                raise UsageError(f"--vary names {name} twice. Give all its values at once: {name}=V1,V2.")
            axes[name] = axis
    return list(axes.values())


def _with_whole_values(varied: Sequence[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """A variable that is named several times gets one value from each, so its values may hold commas."""
    texts: dict[str, list[str]] = {}
    for key, given in varied:
        if key.startswith("env.") and isinstance(given, str):
            texts.setdefault(key, []).append(given)
    repeated = {key: values for key, values in texts.items() if len(values) > 1}
    return [
        (key, repeated.get(key, given) if isinstance(given, str) else given)
        for place, (key, given) in enumerate(varied)
        if not (key in repeated and isinstance(given, str) and key in dict(varied[:place]))
    ]


def _axis(key: str, given: object, common: Mapping[str, Any]) -> list[Variant]:
    listed = given.split(",") if isinstance(given, str) else given
    texts = (
        [option_text(value).strip() for value in listed] if isinstance(listed, list | tuple | range) else []
    )
    if not texts or "" in texts:
        raise UsageError(
            f"--vary {key} takes a list of values, such as pin-consumer=0,1. `none` leaves it unset."
        )
    head, _, part = key.partition(".")
    if head == "env" and part:
        if len(set(texts)) < len(texts):
            raise UsageError(
                f"--vary {key} has one value twice. Where values hold commas, give --vary {key}=VALUE once "
                "for each."
            )
        return [Variant(f"{part}={text}", {}, {part: None if text == "none" else text}) for text in texts]
    name = _option(head if head == "inject" else key, "--vary", shared=False)
    shown = flag(name).removeprefix("--") + (f".{part}" if part else "")
    texts = [one for text in texts for one in (_all(name, common) if text.lower() == "all" else [text])]
    # A side's name is stored, and a command's arguments and a file's folders must not be.
    names = programs_of(texts) if name == "background" else texts
    if OPTIONS[name].kind == "path":
        names = programs_of([f'"{text}"' for text in texts])
    return [
        Variant(f"{shown}={short}", {name: _value(name, part, text)}, {})
        for short, text in zip(names, texts, strict=True)
    ]


def _all(name: str, common: Mapping[str, Any]) -> list[str]:
    option = OPTIONS[name]
    if name == "pin_consumer":
        return [str(cpu) for cpu in psutil.Process().cpu_affinity()]
    if name == "present_mode":
        window = try_window({**common, name: None})
        if not window.offered_modes:
            raise UsageError(f"--vary present-mode=all needs a window. {window.reason}")
        if len(window.offered_modes) == 1:
            raise UsageError(f"This display has one present mode, {window.present_mode}, so none to vary.")
        return list(window.offered_modes)
    if name == "cores":
        return ["all"]
    if name == "frames_in_flight":
        return option.metavar.split("|")
    if option.kind == "switch":
        return ["false", "true"]
    if not option.choices:
        raise UsageError(
            f"--vary can't list all values of {flag(name)}. Name them; `framepath doctor` lists adapters "
            "and monitors."
        )
    return [choice for choice in option.choices if choice not in ("auto", "none")]


def _value(name: str, stage: str, text: str) -> object:
    option = OPTIONS[name]
    if text.lower() == "none" and "none" not in option.choices:
        return None
    try:
        if option.kind == "delays":
            if text.replace(".", "").strip("0") == "":
                return None
            delays_ms = parse_delays_ms([f"{stage}={text}"] if stage else text.split("+"))
            return {stage: delay_ms for stage, delay_ms in delays_ms.items() if delay_ms} or None
        if option.kind == "switch":
            return SWITCH_WORDS[text.lower()]
        if option.kind == "decimal":
            return float(text)
        return int(text) if option.kind == "number" else text.lower() if option.choices else text
    except (KeyError, ValueError):
        form = {"switch": "false,true", "decimal": "numbers"}.get(option.kind, "whole numbers")
        raise UsageError(f"--vary {flag(name)[2:]} takes {form}, not {text!r}.") from None
