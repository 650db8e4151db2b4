"""Stored files give the same figures, and what a release's user docs show keeps working.

fixtures/interface.txt lists those names, a line for each place. NAME@N is an argument that may be given
in position N. The keys of one result, and of an experiment, are pinned by the stored files' JSON.
"""

import inspect
import json
import re
from pathlib import Path

import pytest
import typer

import framepath
from framepath.analysis.figures import FIGURES
from framepath.cli import app
from framepath.session.options import Options

from support.captures import make_capture
from support.command import framepath_json
from support.synthetic import make_result

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Sentences may be reworded.
PROSE = {"message", "finding", "cause", "next_step", "reason", "choice", "headline", "text", "what_to_try"}
# What is decided from the figures may be corrected, and so may the shares of the false-alarm rate.
DECIDED = re.compile(r"/(ranked_by|ranking|best|advice|details|p_adjusted|detectable_ms|runs_needed)\b")


def leaves(value, path=""):
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}/{key}")
    else:
        yield path, value


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.json")))
@pytest.mark.portable
def test_a_released_file_opens_with_the_same_figures(name):
    pinned = json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))
    found = framepath_json("show", FIXTURES / (name if (FIXTURES / name).is_dir() else f"{name}.framepath"))
    # Warnings may be added, so they are matched by their codes.
    for summary in pinned, found:
        summary["warnings"] = {warning["code"]: warning for warning in summary["warnings"]}
    found = dict(leaves(found))
    for key, value in leaves(pinned):
        if decided := DECIDED.search(key):
            assert any(each.startswith(key[: decided.end()]) for each in found), key
        elif isinstance(value, str) and " " in value and key.rpartition("/")[2] in PROSE:
            assert isinstance(found[key], str), key
        elif value not in ({}, []):
            assert found[key] == (pytest.approx(value, rel=1e-9) if isinstance(value, float) else value), key


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        yield from ((f"framepath {name}", flag) for parameter in command.params for flag in parameter.opts)
    yield from (("compare --metric", key) for key in FIGURES)


def python_api():
    for name in framepath.__all__:
        yield "framepath", name
        if inspect.isfunction(function := getattr(framepath, name)):
            for place, parameter in enumerate(inspect.signature(function).parameters.values()):
                positional = parameter.kind == parameter.POSITIONAL_OR_KEYWORD
                yield f"framepath.{name}()", parameter.name + (f"@{place}" if positional else "")
    yield from (("framepath.run()", name) for name in Options.__annotations__)
    result = make_result()
    yield from (("Result", name) for name in dir(result))
    yield from (("Result.blocks[n]", name) for name in dir(result.blocks[0]))


def json_keys():
    runs, games = (
        [[make(seed=seed + side) for seed in (0, 2, 4)] for side in (0, 1)]
        for make in (make_result, make_capture)
    )
    for command, output in (
        ("compare", framepath.compare(*runs)),
        ("compare", framepath.compare(*games)),
        ("show FOLDER", framepath.summarize(runs[0])),
        ("doctor", framepath_json("doctor")),
    ):
        for path, _ in leaves(output):
            # A list's index, or a figure's key, stands as *.
            keys = re.sub(r"/([0-9]+|[a-z]+[.][^/]+)", "/*", path).split("/")
            for depth, key in enumerate(keys):
                yield f"{command} --json {'/'.join(keys[:depth])}/", key


@pytest.mark.linux
@pytest.mark.measures
def test_no_documented_flag_key_or_argument_has_gone():
    lines = (FIXTURES / "interface.txt").read_text(encoding="utf-8").splitlines()
    places = dict(line.split(": ") for line in lines)
    pinned = {(place, name) for place, names in places.items() for name in names.split()}
    assert pinned
    assert pinned - {*flags(), *python_api(), *json_keys()} == set()
