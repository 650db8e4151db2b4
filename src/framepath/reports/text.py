"""Figures and users' text, made fit for a terminal or a spreadsheet."""

import codecs
import json
import re
import sys
import unicodedata
from collections.abc import Callable, Sequence
from itertools import groupby

from rich.cells import cell_len, set_cell_size
from rich.console import Console

ABSENT = "-"
FORMULA_STARTS = ("=", "+", "-", "@")
SPELLINGS = {"µ": "u", "±": "+/-", "×": "x", "█": "#"}
MAX_WORDS = 60
_WORD_ENDS = " _,-"
_WORD_START = re.compile(f"(?<=[{_WORD_ENDS}])(?=[^{_WORD_ENDS}])")
SPELLED = "framepath_spelled"
"""For a stream's `errors`: "12 ?s" would lose its unit where the encoding has no µ."""


def _spelled(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(SPELLINGS.get(char, "?") for char in error.object[error.start : error.end]), error.end


codecs.register_error(SPELLED, _spelled)


def console(*, stderr: bool = False) -> Console:
    """It reads no markup or emoji codes, so that a label stays text. Style with rich.text.Text."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    """The text with control and direction characters spelled out, so that they can't act on a terminal."""
    acting = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in acting else char for char in text)


def shortened(text: str, most: int) -> str:
    """Cut in the middle, because names that are alike mostly differ at one end."""
    if cell_len(text) <= most:
        return text
    half = (most - 3) // 2
    return f"{set_cell_size(text, half).rstrip()}...{set_cell_size(text[::-1], half).rstrip()[::-1]}"


def told_apart(name: str, among: Sequence[str], fits: Callable[[str], bool]) -> str:
    """Leaves out the words that most of the names share until it fits, but never the last that tells it from
    one of them. It may still be too long."""
    words = _WORD_START.split(name)
    if fits(name) or len(words) > MAX_WORDS:
        return name
    bare = [word.rstrip(_WORD_ENDS) for word in words]
    others = [{word.rstrip(_WORD_ENDS) for word in _WORD_START.split(each)} for each in among if each != name]
    kept = set(range(len(words)))
    shared = [sum(word in other for other in others) for word in bare]
    telling = [at for at in kept if shared[at] < len(others)]

    def need(at: int) -> tuple[int, int]:
        """A word beside a telling one gives it its sense, as "tracing" does to "off"."""
        return -shared[at], -min((abs(2 * (at - each) + 1) for each in telling), default=at)

    for place in sorted(kept, key=need) if others else ():
        rest = {bare[at] for at in kept - {place}}
        if rest and not any(bare[place] not in other and rest <= other for other in others):
            kept.remove(place)
            runs = groupby(range(len(words)), kept.__contains__)
            name = "".join(
                "".join(words[at] for at in run) if stays else "... " for stays, run in runs
            ).strip()
            if fits(name):
                break
    return name


def short_name(name: str, among: Sequence[str], most: int) -> str:
    return shortened(told_apart(name, among, lambda text: cell_len(text) <= most), most)


def csv_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def ms(value_ms: float | None) -> str:
    return ABSENT if value_ms is None else f"{value_ms:.3f}"


def print_json(document: object) -> None:
    json.dump(document, sys.stdout, indent=2, allow_nan=False)
    print()
