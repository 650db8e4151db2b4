"""The words in the names that people give their logs and folders."""

import re
import unicodedata
from collections.abc import Iterator

WORD = re.compile(r"(?:[^\s_\-.,#()\[\]]|(?<=\d)\.(?=\d))+")
SEPARATORS = " _-.,#"
# Words that name settings and hardware far more often than games.
SETTING_WORD = re.compile(
    r"(?i)(very|low(est)?|med(ium)?|mid|high(est)?|ultra|epic|extreme|min|max|quality|balanced|perf(ormance)?"
    r"|native|on|off|old|new|before|after|stock|default|baseline|tuned|oc|uv|(un)?cap(ped)?|vsync|reflex"
    r"|rt|pt|raster|fg|mfg|dlss|dlaa|fsr|xess|taa|msaa|dx|d3d|vulkan|vk|opengl|gl|dxvk|proton|wine|hags|rebar"
    r"|windows|win|linux|wayland|x11|windowed|borderless|fullscreen|driver|kernel|mesa|preset|setting"
    r"|rig|pc|bench|build|config|rtx|gtx|rx|arc|nvidia|geforce|amd|radeon|ryzen|intel|fhd|qhd|uhd)[\d.]*"
    r"|\d+(p|k|hz|fps|w|x\d*|x3d)"
)
# Many games run under each of these names.
ANY_GAME = frozenset(
    {"", "game", "main", "client", "launcher", "java", "javaw", "python", "preloader", "hl2"}
)
BUILD_WORDS = frozenset({"exe", "x64", "x86", "64", "shipping"})


def key(name: str) -> str:
    """Alike for "RTX 4070", "rtx_4070" and "RTX4070", but not for "1-10" and "11-0"."""
    words = " ".join(WORD.findall(unicodedata.normalize("NFKC", name).casefold()))
    return re.sub(r"(?<!\d) | (?!\d)", "", words)


def natural(name: str) -> list[str]:
    """For sorting, with 60 before 120."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]


def names_a_setting(name: str) -> bool:
    return any(map(SETTING_WORD.fullmatch, WORD.findall(name))) or not any(map(str.isalpha, name))


def program_key(application: str | None) -> str:
    """Alike for one game's programs, such as bg3.exe and bg3_dx11.exe. Empty if it doesn't tell the game."""
    words = WORD.findall((application or "").casefold())
    own = key(
        " ".join(word for word in words if word not in BUILD_WORDS and not SETTING_WORD.fullmatch(word))
    )
    return "" if own in ANY_GAME else own


def stretches(name: str) -> Iterator[tuple[int, int]]:
    """The start and end of every stretch of whole words."""
    words = list(WORD.finditer(name))
    return ((first.start(), last.end()) for at, first in enumerate(words) for last in words[at:])


def cut(name: str, start: int, end: int) -> str:
    before, after = name[:start], name[end:]
    if before.endswith(("(", "[")) and after.startswith((")", "]")):
        before, after = before[:-1], after[1:]
    return (before.rstrip(SEPARATORS) + after).strip(SEPARATORS)


def without(name: str, words: str) -> str:
    """Less the first stretch that spells these words."""
    wanted = key(words)
    found = (each for each in stretches(name) if key(name[slice(*each)]) == wanted)
    place = next(found, None) if wanted in key(name) else None
    return cut(name, *place) if place else name
