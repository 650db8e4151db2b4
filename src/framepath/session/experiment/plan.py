"""What an experiment is asked to do, from a TOML file, flags or Python."""

import itertools
import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from framepath.actions import Experiment
from framepath.errors import FramepathError, UsageError
from framepath.results.experiment import MAX_NAME_CHARACTERS, MAX_SIDES, MAX_TEXT_CHARACTERS
from framepath.results.machine import System
from framepath.results.privacy import without_identity
from framepath.results.reader import PathLike
from framepath.session.experiment.vary import Variant, checked_options, variants
from framepath.session.like import read_model
from framepath.session.options import flag, parse_time_s

MAX_PLAN_BYTES = 2**20
TIME_LIMITS_S = {
    "for": (0.001, 8 * 3600),
    "settle": (0, 120),
    "delay": (0, 3600),
    "command_timeout": (0.001, 3600),
}

Sides: TypeAlias = Mapping[str, str | Mapping[str, Any] | None] | Sequence[str | Mapping[str, Any]]
"""Names with their commands or tables, a plan's [[side]] tables, or texts as `--side` takes them."""
Vary: TypeAlias = Mapping[str, Any] | Sequence[str]


class PlannedSide(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    name: str
    run: str | None = None
    hold: str | None = None
    manual: str | None = None
    restart: bool = True
    """Whether the change by hand acts only after a restart."""
    options: dict[str, Any] = {}
    env: dict[str, str | None] = {}
    """None unsets a variable."""
    expect: dict[str, str | bool | int | float] = {}
    """Facts of the machine that show that this side is set."""


class Plan(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    PURPOSE: ClassVar[str | None] = None
    """Of a ready-made experiment, which has an answer of its own."""

    sides: list[PlannedSide] = field(default=[], name="side")
    save: str | None = None
    restore: str | None = None
    duration: str | float | None = field(default=None, name="for")
    settle: str | float | None = None
    rounds: int | None = None
    runs: int | None = None
    """In place of `rounds`: each visit is a fresh run, with the modes and the length that `run` has."""
    command_timeout: str | float | None = None
    metrics: list[str] = []
    threshold: str = "2%"
    options: dict[str, Any] = {}
    vary: dict[str, Any] = {}
    game: list[str] = []
    """The command of a game, to be measured in place of the benchmark. The keys below are as `record`'s."""
    process: str | None = None
    delay: str | float | None = None
    keep_open: bool = False
    silent: bool = False

    @property
    def has_game(self) -> bool:
        return bool(self.game or self.process)

    @property
    def needs_restarts(self) -> bool:
        return any(side.manual and side.restart for side in self.sides)

    def commands(self) -> list[tuple[str, str]]:
        """Every command that it would run, after what it is for: to be shown to whoever didn't write it."""
        listed = [("save", self.save), ("background", self.options.get("background"))]
        listed += [("game", shlex.join(self.game))]
        for side in self.sides:
            listed += [(f"{side.name}: run", side.run), (f"{side.name}: hold", side.hold)]
            listed += [(f"{side.name}: background", side.options.get("background"))]
            # A variable such as LD_PRELOAD, or another PresentMon, runs code as surely as a command does.
            listed += [(f"{side.name}: env", f"{name}={value or ''}") for name, value in side.env.items()]
            listed += [(f"{side.name}: presentmon", side.options.get("presentmon"))]
        listed += [("presentmon", self.options.get("presentmon")), ("restore", self.restore)]
        return [
            (what, str(text))
            for what, text in listed
            if text and not (what.endswith("background") and text == "cpu")
        ]

    def seconds(self, key: str) -> float | None:
        """Of `for`, `settle`, `delay` or `command_timeout`."""
        given = self.duration if key == "for" else getattr(self, key)
        return None if given is None else parse_time_s(flag(key), given, *TIME_LIMITS_S[key])


def read_plan(path: PathLike) -> Plan:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_PLAN_BYTES + 1)
    except OSError as error:
        raise FramepathError(f"Can't read {path}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_PLAN_BYTES:
        raise UsageError(f"{path} is over 1 MB, which no plan is. Check the path.")
    try:
        return parse_plan(data.decode("utf-8-sig"), str(path))
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save the plan as UTF-8.") from error


def parse_plan(text: str, name: str = "The plan") -> Plan:
    try:
        return _convert(tomllib.loads(text), name)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " Put a command that has backslashes in 'single quotes'." if "\\" in str(error) else ""
        raise UsageError(f"{name} is not valid TOML: {error}.{hint}") from error


def _convert(table: Mapping[str, Any], name: str) -> Plan:
    try:
        return msgspec.convert(table, Plan)
    except msgspec.ValidationError as error:
        text = re.sub(r"\$\.side\[(\d+)\]", lambda match: f"side {int(match[1]) + 1}", str(error)).replace(
            "$.", ""
        )
        if unknown := re.search(r"unknown field `(.*?)`", text):
            known = (PlannedSide if "`side " in text else Plan).__struct_encode_fields__
            nearest = get_close_matches(unknown[1], known, n=1)
            text += f". Did you mean `{nearest[0]}`" if nearest else f". The keys are {', '.join(known)}"
        text = text.replace("Object contains unknown field", "there is no key").replace(" - at ", ", at ")
        text = text.replace("Object missing required field", "it lacks the key")
        raise UsageError(f"{name} is wrong: {text}{'?' if 'Did you mean' in text else '.'}") from error


def make_plan(
    plan: Plan | PathLike | None = None,
    *,
    sides: Sides = (),
    holds: Mapping[str, str] | Sequence[str] = (),
    vary: Vary = (),
    options: Mapping[str, Any] = {},
    **keys: Any,
) -> Plan:
    """A checked plan with every side spelt out. What is given here adds to the file's, or overrules it."""
    base = Plan() if plan is None else plan if isinstance(plan, Plan) else read_plan(plan)
    given = {("for" if key == "duration" else key): value for key, value in keys.items() if value is not None}
    more = _convert(given | {"side": _side_tables(sides)}, "The experiment")
    base = replace(base, **{key: getattr(more, key) for key, value in keys.items() if value is not None})
    listed = [*base.sides, *more.sides]
    for name, command in _pairs(holds, "--hold", "NAME=COMMAND"):
        places = [index for index, side in enumerate(listed) if side.name == name]
        if places and listed[places[0]].hold:
            raise UsageError(f"Side {name} is given two processes to hold. Start both from one command.")
        if places:
            listed[places[0]] = replace(listed[places[0]], hold=command)
        else:
            listed.append(PlannedSide(name=name, hold=command))
    listed = [
        replace(side, options=checked_options(side.options, f"Side {side.name}", shared=False))
        for side in listed
    ]
    common = {name: value for name, value in options.items() if value is not None}
    common = checked_options(base.options, "[options]") | checked_options(common, "The experiment")
    if common.get("like") is not None:
        # Read once for all sides.
        common["like"] = read_model(common["like"])
    axes = variants([*base.vary.items(), *_pairs(vary, "--vary", "OPTION=V1,V2")], common)
    whole = replace(base, sides=_multiplied(listed, axes), options=common, vary={})
    _check(whole)
    return whole


def _side_tables(sides: Sides) -> list[Mapping[str, Any]]:
    if isinstance(sides, Mapping):
        return [
            {"name": name, **(how if isinstance(how, Mapping) else {"run": how})}
            for name, how in sides.items()
        ]
    tables: list[Mapping[str, Any]] = []
    for side in [sides] if isinstance(sides, str) else sides:
        if isinstance(side, str):
            name, equals, command = side.partition("=")
            side = {"name": name.strip(), "run": command if equals else None}
        tables.append(side)
    return tables


def _pairs(given: Mapping[str, Any] | Sequence[str], flag: str, form: str) -> list[tuple[str, Any]]:
    if isinstance(given, Mapping):
        return list(given.items())
    texts = [given] if isinstance(given, str) else given
    if wrong := [text for text in texts if "=" not in text]:
        raise UsageError(f"{flag} takes {form}, not {wrong[0]!r}.")
    return [(name.strip(), value) for name, _, value in (text.partition("=") for text in texts)]


def _multiplied(sides: list[PlannedSide], axes: list[list[Variant]]) -> list[PlannedSide]:
    if not axes:
        return sides
    # Cut short before it is spelt out, since a product of many lists is vast.
    choices = itertools.islice(itertools.product(*axes), MAX_SIDES + 1)
    product = itertools.product(sides or [PlannedSide(name="")], choices)
    multiplied = []
    for side, chosen in itertools.islice(product, MAX_SIDES + 1):
        for variant in chosen:
            options = side.options | variant.options
            if side.options.get("inject") and "inject" in variant.options:
                options["inject"] = side.options["inject"] | (variant.options["inject"] or {})
            name = f"{side.name}, {variant.name}" if side.name else variant.name
            side = replace(side, name=name, options=options, env=side.env | variant.env)
        multiplied.append(side)
    return multiplied


def _check(plan: Plan) -> None:
    if len(plan.sides) < 2:
        raise UsageError(
            "An experiment needs two sides or more. Give a plan, `--vary pin-consumer=0,1`, or "
            "`--side NAME=COMMAND` twice."
        )
    if len(plan.sides) > MAX_SIDES:
        raise UsageError(f"An experiment takes at most {MAX_SIDES} sides. Vary fewer values at a time.")
    if plan.runs is not None and plan.rounds is not None:
        raise UsageError("--runs and --rounds both count the visits to a side. Choose one.")
    sets_cores = any("cores" in (plan.options | side.options) for side in plan.sides)
    if not plan.has_game and (sets_cores or plan.delay is not None or plan.keep_open or plan.silent):
        raise UsageError(
            "cores, --delay, --keep-open and --silent are for an experiment on a game. Give its command "
            "after --, or on Windows its name with --process."
        )
    if any("\0" in word for word in plan.game):
        raise UsageError("The game's command holds a null character. Mend it.")
    texts = {"save": plan.save, "restore": plan.restore}
    names = set()
    for side in plan.sides:
        name = without_identity(side.name)
        if not name.strip() or len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
            raise UsageError(
                f"A side's name takes 1 to {MAX_NAME_CHARACTERS} printable characters, not "
                f"{side.name[:250]!r}."
            )
        if name in names:
            raise UsageError(f"Two sides are named {name}. Give each a name of its own.")
        names.add(name)
        texts |= {f"{key} of side {side.name}": getattr(side, key) for key in ("run", "hold", "manual")}
        for variable, value in side.env.items():
            if (
                not re.fullmatch(r"[^=\0]{1,100}", variable)
                or "\0" in (value or "")
                or len(value or "") > MAX_TEXT_CHARACTERS
            ):
                raise UsageError(
                    f"Side {side.name} can't set the variable {variable!r} to that. Mend its env."
                )
        if unknown := side.expect.keys() - set(System.__struct_fields__):
            raise UsageError(
                f"Side {side.name} expects {min(unknown)}, which is no recorded fact. `framepath doctor "
                "--json` lists them under system."
            )
    for what, text in texts.items():
        if text is not None and (not text.strip() or len(text) > MAX_TEXT_CHARACTERS or "\0" in text):
            raise UsageError(
                f"The {what} is empty, or is not text of up to {MAX_TEXT_CHARACTERS:,} characters. Mend it, "
                "or leave it out."
            )
    for key in TIME_LIMITS_S:
        plan.seconds(key)
    bare, setting = ([side.name for side in plan.sides if bool(side.run) == has] for has in (False, True))
    if bare and setting and not plan.restore:
        raise UsageError(
            f"Side {bare[0]} has no command, so it would be measured with {setting[0]} still applied. Add a "
            f"restore command that undoes {setting[0]}, or give {bare[0]} such a command of its own.",
            Experiment({"restore": "COMMAND"}),
        )
