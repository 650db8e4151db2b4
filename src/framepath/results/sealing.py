"""What is stored of a command or a variable, which may hold a password: a program's name, and a digest.

The digest shows whether a later command is the same one. Its salt never leaves this PC, so nobody who is
given a result can test guesses against it.
"""

import hmac
import os
import re
import secrets
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from framepath.output import private_folder
from framepath.results.privacy import without_names

DIGEST_CHARACTERS = 12
SALT_BYTES = 32
SEALED = re.compile(rf"(?:[\w.+-]+ )?#[0-9a-f]{{{DIGEST_CHARACTERS}}}")
# Only assignments whose end is certain are passed over. After any other, no word is taken for the program.
PROGRAM = re.compile(
    r"""\s*(?:\w+=(?:'[^']*'|"[^"$`\\]*"|[^\s'"`$\\;&|()<>])*+\s+|(?:sudo(?:\ -n)?|exec|env)\s+(?!-))*+
    @?("[^"=]*"|'[^'=]*'|[^\s;&|<>()'"=]+)(?![^\s;&|<>])""",
    re.VERBOSE,
)
UNNAMED = "command"
BUILT_IN_LOAD = "cpu"


@cache
def _salt(folder: Path) -> bytes:
    """Where it can't be kept, it lasts as long as this process, and a later one sees a changed command."""
    path, salt = folder / "salt", secrets.token_bytes(SALT_BYTES)
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
        # Two processes may both add one. Both then use the first.
        with path.open("r+b" if path.stat().st_size else "a+b") as file:
            if file.seek(0, os.SEEK_END) < SALT_BYTES:
                file.write(salt)
            file.seek(0)
            salt = file.read(SALT_BYTES)
    return salt


def digest(text: str) -> str:
    # Of the text as 1.1.0 stored it, so that its folders' commands still match.
    message = without_names(text).encode()
    return hmac.new(_salt(private_folder()), message, "sha256").hexdigest()[:DIGEST_CHARACTERS]


def program_of(command: str) -> str:
    found = PROGRAM.match(command)
    name = re.split(r"[\\/]", found[1].strip("'\""))[-1] if found else ""
    return name if re.fullmatch(r"[\w.+-]{1,60}", name) else UNNAMED


def programs_of(commands: Sequence[str]) -> list[str]:
    """Numbered where several run one program, so that each can name a side."""
    programs = list(map(program_of, commands))
    counts = Counter(programs)
    return [
        f"{name} {programs[: place + 1].count(name)}" if counts[name] > 1 else name
        for place, name in enumerate(programs)
    ]


def seal_command(command: str) -> str:
    """One that is sealed already stays as it is."""
    if SEALED.fullmatch(command):
        return command
    return f"{program_of(command)} #{digest(command)}"


def seal_background(load: str) -> str:
    return load if load == BUILT_IN_LOAD else seal_command(load)


def seal_value(value: str) -> str:
    return value if SEALED.fullmatch(value) else f"#{digest(value)}"


def without_digest(text: str) -> str:
    """For a reader, to whom the digest says nothing."""
    return text.rpartition("#")[0] + "…" if SEALED.fullmatch(text) else text


def without_output(stop_reason: str | None) -> str | None:
    """1.1.0 stored what a failed command printed."""
    return stop_reason and re.sub(r' It said: ".*', "", stop_reason, flags=re.DOTALL)
