"""Figures and users' text, made fit for a terminal or a spreadsheet."""

import codecs
import json
import sys
import unicodedata

from rich.cells import cell_len, set_cell_size
from rich.console import Console

ABSENT = "-"
FORMULA_STARTS = ("=", "+", "-", "@")
SPELLINGS = {"µ": "u", "±": "+/-", "×": "x", "█": "#"}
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


def csv_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def ms(value_ms: float | None) -> str:
    return ABSENT if value_ms is None else f"{value_ms:.3f}"


def print_json(document: object) -> None:
    json.dump(document, sys.stdout, indent=2, allow_nan=False)
    print()
