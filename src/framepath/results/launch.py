"""A game's cores, priority and environment, as the line that starts the game with them."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from framepath.errors import UsageError
from framepath.results.experiment import ExperimentRecord, SideRecord
from framepath.results.sealing import SEALED

MAX_CORES = 4096
HIGH_PRIORITY_NICE = -10
# A variable's value is stored only where it names the side.
UNSTORED_VALUE = "VALUE"
STEAM_COMMAND = "%command%"


class Launch(NamedTuple):
    steam: str
    """For the game's launch options."""
    shortcut: str
    """With GAME in place of its program."""


def parse_cores(given: object) -> list[int]:
    """Numbers and ranges, joined by commas or, since --vary splits at those, by plus signs. `all` is []."""
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    cores: set[int] = set()
    for part in () if text.lower() in ("all", "none") else re.split(r"[,+]", text):
        found = re.fullmatch(r"\s*([0-9]{1,4})(?:-([0-9]{1,4}))?\s*", part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (1, 0)
        if not first <= last < MAX_CORES:
            raise UsageError(f"cores takes numbers and ranges, such as 0-3 or 0+2+4-7; not {text[:80]!r}.")
        cores.update(range(first, last + 1))
    return sorted(cores)


def _ranges(cores: list[int]) -> str:
    firsts, lasts = ([core for core in cores if core + step not in cores] for step in (-1, 1))
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def launch_of(record: ExperimentRecord, side: SideRecord, *, windows: bool) -> Launch | None:
    options = record.options | side.options
    env = {name: UNSTORED_VALUE if SEALED.fullmatch(value) else value for name, value in side.env.items()}
    cores = parse_cores(options.get("cores", "all"))
    return launch_with(cores, env, high=options.get("priority") == "high", windows=windows)


def launch_with(cores: list[int], env: Mapping[str, str], *, high: bool, windows: bool) -> Launch | None:
    """None where there is nothing to set."""
    if not (cores or env or high):
        return None
    if windows:
        words = ["cmd /c", *(f'set "{name}={value}" &&' for name, value in env.items()), 'start ""']
        words += ["/high"] * high + ([f"/affinity {sum(1 << core for core in cores):X}"] if cores else [])
        line = " ".join(words)
        return Launch(f"{line} {STEAM_COMMAND}", f'{line} "GAME"')
    words = [f"{shlex.quote(name)}={shlex.quote(value)}" for name, value in env.items()]
    words += [f"nice -n {HIGH_PRIORITY_NICE}"] * high + ([f"taskset -c {_ranges(cores)}"] if cores else [])
    # These variables act only under MangoHud, which the experiment had and a plain launch has not.
    words += ["mangohud"] * any(name.startswith("MANGOHUD") for name in env)
    line = " ".join(words)
    return Launch(f"{line} {STEAM_COMMAND}", f"{'env ' * bool(env)}{line} GAME")
