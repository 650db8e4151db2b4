"""The configuration that a game is recorded under: a copy of the user's, with logging changed."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

import platformdirs

# Whatever the user has for these would start, stop, thin out or publish the log.
OURS = ("control", "autostart_log", "output_file", "output_folder", "read_cfg")
EVERY_FRAME = {"log_interval": 0, "log_duration": 0, "log_versioning": 0, "permit_upload": 0}


def environment(
    command: Sequence[str], folder: Path, options: Mapping[str, object], base: Mapping[str, str] = os.environ
) -> dict[str, str]:
    """MangoHud's own `read_cfg` would parse `control` twice, and lose its socket the second time."""
    env = dict(base)
    inline = [
        re.sub(r"\\(.)", r"\1", part) for part in re.split(r"(?<!\\)[,:;]", env.pop("MANGOHUD_CONFIG", ""))
    ]
    lines = list(filter(None, inline))
    if not lines or any(re.fullmatch(r"\s*read_cfg(=[1-9])?\s*", line) for line in lines):
        lines = _users_file(command, env).splitlines() + lines
    kept = [line for line in lines if line.partition("=")[0].strip() not in OURS]
    ours = EVERY_FRAME | {"output_folder": folder, **options}
    config = folder / "MangoHud.conf"
    text = "\n".join([*kept, *(f"{name}={value}" for name, value in ours.items()), ""])
    config.write_text(text, "utf-8", errors="surrogateescape")
    return {"MANGOHUD_LOG_LEVEL": "off"} | env | {"MANGOHUD_CONFIGFILE": str(config)}


def _users_file(command: Sequence[str], env: Mapping[str, str]) -> str:
    for path in _candidates(command, env):
        with suppress(OSError):
            return path.read_text("utf-8", errors="surrogateescape")
    return ""


def _candidates(command: Sequence[str], env: Mapping[str, str]) -> Iterator[Path]:
    """In MangoHud's order. Any word may be the game: Steam's command names it after its own wrappers."""
    if chosen := env.get("MANGOHUD_CONFIGFILE"):
        yield Path(chosen)
        return
    folder = platformdirs.user_config_path("MangoHud")
    for word in map(PurePath, reversed(command)):
        if word.suffix.lower() == ".exe":
            yield folder / f"wine-{word.stem}.conf"
        if word.name != str(word):
            yield Path(word.parent, "MangoHud.conf")
        yield folder / f"{word.name}.conf"
        # A Flatpak keeps its own.
        yield Path.home() / ".var/app" / word.name / "config/MangoHud/MangoHud.conf"
    yield folder / "MangoHud.conf"
    yield Path("/etc/MangoHud.conf")
