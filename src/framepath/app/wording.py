"""Takes the terminal's advice out of a message. Results store such messages, so no source can be mended."""

import re
from collections.abc import Sequence

from framepath.session.options import OPTIONS, flag

OTHER_FLAGS = (
    "append delay for force from hold keep-open metric process rounds runs settle side silent to vary"
)
FLAGS = "|".join([*map(flag, OPTIONS), *(f"--{name}" for name in OTHER_FLAGS.split()), "--command-timeout"])
FLAG = re.compile(rf"(?<![\w-])({FLAGS})(?![\w-])")
FOR_A_TERMINAL = re.compile(rf"{FLAG.pattern}|`framepath [^`]*`| -o\b|after --")
SENTENCE_END, CLAUSE_END = re.compile(r"(?<=[.?]) "), re.compile(r"(?=, or |, and |; )")


def plain(message: str, names: Sequence[str] = ()) -> str:
    """The first sentence is the cause, and stays. Of the others, what names a flag or a command goes."""
    if not FOR_A_TERMINAL.search(message):
        return message
    if any(name in message and FOR_A_TERMINAL.search(f" {name}") for name in names):
        # The user's own name stays as it is.
        return message
    cause, *advice = SENTENCE_END.split(message)
    kept = [FLAG.sub(lambda found: f"“{found[1][2:].replace('-', ' ')}”", cause)]
    for sentence in advice:
        clauses = CLAUSE_END.split(sentence)
        count = next((n for n, clause in enumerate(clauses) if FOR_A_TERMINAL.search(clause)), len(clauses))
        if count:
            kept.append(sentence if count == len(clauses) else "".join(clauses[:count]) + ".")
    return " ".join(kept)
