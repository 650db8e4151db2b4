"""Takes out of logs' names whatever only tells one pass from the next."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from framepath.analysis.study.words import cut, key, names_a_setting, program_key, without

TOOL = re.compile(r"(?i)^(capframex|ocat|frameview|presentmon|pmcap|mangoapp)[-_]|(?<=\d)_log$")
TIME = re.compile(
    r"(?<!\d)(\d{4}[-_.]\d\d?[-_.]\d\d?([-_T ]\d\d?([-_.:]?\d\d?){2})?|(20)?\d{6}[-_T]\d{6})(?!\d)", re.ASCII
)
COPY = re.compile(r"(?i)(?<=\S)( ?\(1?\d\)|[-_ ]+\(?copy( \d+)?\)?)+$")
PASS = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:(run|pass|take|try|trial|rep|repeat|attempt|iteration|capture|lap)[-_ #.]*|#)\d{1,4}(?![^\W_]|\.\d)"
)
LAST_NUMBER = re.compile(r"(?<![0-9])(?<![0-9]\.)[0-9]{1,3}$")
NUMBER_OR_LETTER = re.compile(f"{LAST_NUMBER.pattern}|^[a-fA-F]$")
FIRST_NUMBER = re.compile(r"^[0-9]{1,3}(?=[-_ ])")
# A number after these is a version or an amount, though it may count 1, 2, 3.
TAKES_A_NUMBER = re.compile(
    r"(?i)(?<![a-z])((fsr|dlss|xess|fg|mfg|dx|ddr|pcie|gen|v|x)"
    r"|(cap|fps|msaa|threads|cores)[-_ ]?)$"
)


class PassMark(Enum):
    """What says that a log is one of several passes."""

    NONE = auto()
    TIME = auto()
    """A capture tool's time. It gives one to every log, of whatever setting."""
    NUMBER = auto()
    """A bare number that counts, which may yet count settings."""
    WORD = auto()
    """A word such as "run"."""


@dataclass
class LogName:
    parts: list[str]
    """Its folders below the one that all the logs share, and its own name without the ending."""
    application: str | None
    mark: PassMark = PassMark.NONE
    number: str = ""


def remove_pass_marks(names: Sequence[LogName]) -> None:
    for name in names:
        _remove_plain_marks(name)
    _remove_counts(names, -1, NUMBER_OR_LETTER)
    _remove_counts(names, -1, FIRST_NUMBER)
    for depth in range(2, max(len(name.parts) for name in names) + 1):
        _remove_counts(names, -depth, LAST_NUMBER)
    for name in names:
        # As in high/high-1.csv, which says "high" once.
        for at, folder in enumerate(name.parts):
            name.parts[at + 1 :] = [without(part, folder) for part in name.parts[at + 1 :]]
        name.parts = [part for part in name.parts if key(part)]


def _remove_plain_marks(name: LogName) -> None:
    if TIME.search(name.parts[-1]):
        name.mark, stem = PassMark.TIME, TOOL.sub("", name.parts[-1])
        if name.application and not names_a_setting(name.application):
            stem = without(stem, name.application)
        name.parts[-1] = cut(stem, *time.span()) if (time := TIME.search(stem)) else stem
    for at, part in enumerate(name.parts):
        name.parts[at] = own = COPY.sub("", part)
        if found := PASS.search(own):
            name.parts[at], name.mark, name.number = cut(own, *found.span()), PassMark.WORD, found[0]


def _remove_counts(names: Sequence[LogName], at: int, pattern: re.Pattern[str]) -> None:
    """Where names differ only in this number, and it counts. A log has one such number at most."""
    groups: dict[tuple[str, ...], list[tuple[LogName, re.Match[str]]]] = {}
    logs_in = Counter(tuple(name.parts[: at + 1 or None]) for name in names)
    for name in names:
        unnumbered = name.mark in (PassMark.NONE, PassMark.TIME) and len(name.parts) >= -at
        found = pattern.search(name.parts[at]) if unnumbered else None
        # Folders such as pc-1 and pc-2 that hold several logs each are no passes.
        if found and at < -1 and found.start() and logs_in[tuple(name.parts[: at + 1])] > 1:
            continue
        if found and not TAKES_A_NUMBER.search(found.string[: found.start()]):
            rest = list(name.parts)
            rest[at] = cut(found.string, *found.span())
            groups.setdefault((program_key(name.application), *map(key, rest)), []).append((name, found))
    unnumbered_names = {(program_key(name.application), *map(key, name.parts)) for name in names}
    # As in high-1, low-2, high-3, low-4: one count runs through the settings in turn.
    in_turn = sorted(number for group in groups.values() for number in _numbers(group))
    runs_through = 1 < len(groups) < len(in_turn) - 1 and in_turn[0] <= 1 and set(np.diff(in_turn)) == {1}
    counted = set(in_turn if runs_through else ())
    # The fullest first, since they show how the others are numbered.
    for stem, group in sorted(groups.items(), key=lambda each: (_numbers(each[1])[0], -len(each[1]))):
        numbers = _numbers(group)
        # A number that several logs share, each with a time of its own, is what they are passes of.
        shared = len(numbers) < len(group) and (at < -1 or group[0][0].mark is PassMark.TIME)
        joined = group[0][1].string[: group[0][1].start()][-1:].isalpha()
        numbers = [1, *numbers] if stem in unnumbered_names and numbers[0] == 2 and not joined else numbers
        if not shared and _counts(numbers, set() if joined and numbers != [1] else counted):
            counted |= set(numbers)
            for name, found in group:
                name.parts[at] = cut(found.string, *found.span())
                name.mark, name.number = PassMark.NUMBER, found[0]


def _numbers(group: Sequence[tuple[LogName, re.Match[str]]]) -> list[int]:
    texts = (found[0].lower() for _, found in group)
    return sorted({int(text) if text.isdigit() else ord(text) - ord("a") + 1 for text in texts})


def _counts(numbers: list[int], counted: set[int]) -> bool:
    """From the start, with a few discarded; or as other settings' passes do, or on from theirs."""
    if numbers == [0, 1]:
        return False  # Off and on.
    if numbers[0] <= 1 and len(numbers) > 1:
        return numbers[-1] <= 1.25 * len(numbers) + 1 or counted.issuperset(numbers)
    unbroken = len(numbers) == numbers[-1] - numbers[0] + 1 > 1
    return counted.issuperset(numbers) or (unbroken and numbers[0] - 1 in counted)
