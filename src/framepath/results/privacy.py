"""Takes out of free text what a result must not hold, since people share results."""

import getpass
import platform
import re
from contextlib import suppress
from pathlib import Path

# It begins at a drive, a share, the home folder or the root, or it is a word with a separator and a suffix.
# A folder's name may hold spaces, and so may a file's, if it ends in a suffix.
_PART = r"""[^\s\\/'"]"""
PATH = re.compile(
    rf"""(?<![\w:/\\])(?:[A-Za-z]:|~|\.\.?)?[\\/]+(?={_PART})
    (?:{_PART}*[^\s\\/'".,:;](?:\ {_PART}+){{0,4}}?[\\/]+|\.+[\\/]+)*
    (?:[\w()-]+(?:\ [\w()-]+){{1,4}}\.\w+|{_PART}*[^\s\\/'".,:;)])?
    |(?<![\w:/\\.-])(?:[\w.-]+[\\/])+[\w.-]+\.[A-Za-z]\w*""",
    re.VERBOSE,
)
HOMES = r"(?:(?<=home[\\/])|(?<=users[\\/]))"


def _user_name() -> str:
    with suppress(OSError, KeyError, ImportError):
        return getpass.getuser()
    return ""


def _without_word(text: str, word: str, stand_in: str, *, before: str = "", after: str = "") -> str:
    pattern = rf"(?<![^\W_]){before}{re.escape(word)}{after}(?![^\W_])"
    return re.sub(pattern, stand_in, text, flags=re.IGNORECASE) if word else text


def without_identity(text: str) -> str:
    """For a user's own words. A name goes only from a path or an address, since it may be a common word."""
    text = text.encode(errors="replace").decode()
    with suppress(RuntimeError):
        if (home := Path.home()).name:
            pattern = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(home))))
            text = re.sub(rf"{pattern}(?![\w-])", "~", text, flags=re.IGNORECASE)
    for stand_in, name in ("HOST", platform.node()), ("USER", _user_name()):
        text = _without_word(text, name, stand_in, before=r"(?<=[\\/@])", after=r"(?=[\\/])")
        text = _without_word(text, name, stand_in, before="(?<=@)" if stand_in == "HOST" else HOMES)
    return re.sub(rf"(?<![^\W_]){re.escape(_user_name() or 'USER')}@", "USER@", text, flags=re.IGNORECASE)


def without_names(text: str) -> str:
    """The user's name and the host's go wherever they stand, as they did from all that 1.1.0 stored."""
    return _without_word(_without_word(without_identity(text), platform.node(), "HOST"), _user_name(), "USER")


def without_paths(text: str, *known: Path) -> str:
    """For an error's text. `known` are paths that it may name, which need not look like paths."""
    for path in known:
        for form in path.resolve(), path:
            text = re.sub(rf"(?<![\w/\\]){re.escape(str(form))}(?!\w)", "PATH", text)
    return _without_word(without_identity(PATH.sub("PATH", text)), platform.node(), "HOST")
