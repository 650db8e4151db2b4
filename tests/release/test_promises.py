"""What has been released keeps working: result files, flags, JSON keys and the Python API.

A new flag, key or argument passes unpinned. Pin it by adding its line to fixtures/interface.txt.
"""

import inspect
import json
import re
from pathlib import Path
from typing import get_args, get_type_hints

import msgspec
import pytest
import typer

import framepath
from framepath.cli import app
from framepath.session.options import Options

from support.captures import make_capture
from support.command import framepath_json
from support.synthetic import make_result

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Sentences may be reworded.
PROSE = {"message", "finding", "cause", "next_step", "reason", "choice", "headline", "text", "what_to_try"}


def leaves(value, path=""):
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}/{key}")
    else:
        yield path, value


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.json")))
def test_a_released_file_opens_with_the_same_figures(name):
    pinned = json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))
    found = framepath_json("show", FIXTURES / (name if (FIXTURES / name).is_dir() else f"{name}.framepath"))
    # Warnings may be added, so they are matched by their codes.
    for summary in pinned, found:
        summary["warnings"] = {warning["code"]: warning for warning in summary["warnings"]}
    found = dict(leaves(found))
    for key, value in leaves(pinned):
        if isinstance(value, str) and " " in value and key.rpartition("/")[2] in PROSE:
            assert found[key], key
        elif value not in ({}, []):
            assert found[key] == (pytest.approx(value, rel=1e-9) if isinstance(value, float) else value), key


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        for parameter in command.params:
            yield from (f"framepath {name} {flag}" for flag in parameter.opts)


def fields(record):
    for name, kind in get_type_hints(record).items():
        yield f"{record.__name__}.{name}"
        for inner in kind, *get_args(kind):
            if inspect.isclass(inner) and issubclass(inner, msgspec.Struct):
                yield from fields(inner)


def python_api():
    for name in framepath.__all__:
        yield f"framepath.{name}"
        if inspect.isfunction(function := getattr(framepath, name)):
            for place, parameter in enumerate(inspect.signature(function).parameters.values()):
                positional = parameter.kind == parameter.POSITIONAL_OR_KEYWORD
                yield f"framepath.{name}({parameter.name}{f' at {place}' if positional else ''})"
    yield from (f"framepath.run({name})" for name in Options.__annotations__)
    yield from fields(framepath.Result)


def json_keys():
    """Those of one result, and of an experiment, are pinned by the released files."""
    sides = [[make_result(seed=seed + side) for seed in (0, 2, 4)] for side in (0, 1)]
    comparison, doctor = framepath.compare(*sides), framepath_json("doctor")
    outputs = {"compare": comparison, "show FOLDER": framepath.summarize(sides[0]), "doctor": doctor}
    for command, output in outputs.items():
        for path, _ in leaves(output):
            # A key such as baseline.core_latency.p50 is pinned apart from what it holds.
            yield f"{command} --json {re.sub(r'/([0-9]+|[a-z]+[.][^/]+)', '/*', path)}"
    games = [[make_capture(seed=seed + side) for seed in (0, 2, 4)] for side in (0, 1)]
    for key, rate in framepath.compare(*games)["rates"].items():
        yield from (f"compare --json /rates/{key}/{name}" for name in rate)
    yield from (f"compare --metric {key}" for key in comparison["metrics"])


@pytest.mark.linux
def test_no_flag_key_or_argument_has_gone():
    pinned = set((FIXTURES / "interface.txt").read_text(encoding="utf-8").splitlines())
    assert pinned
    assert pinned - {*flags(), *python_api(), *json_keys()} == set()
