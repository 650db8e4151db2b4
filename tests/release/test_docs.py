"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from framepath.cli import app
from framepath.results.writer import save

from support import needs
from support.captures import write_log
from support.command import framepath
from support.shortened import SHORT_COMMAND
from support.synthetic import make_result

pytestmark = [pytest.mark.linux, pytest.mark.measures]

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/*.md"))]
FIXTURES = CHECKOUT / "tests" / "fixtures"


def blocks(page, *languages):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in fenced if language in languages]


def with_programs(folder, **scripts):
    """An environment in which each name runs its line of shell."""
    folder.mkdir()
    for name, line in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


# CI runs the README's commands itself.
@pytest.mark.parametrize("page", [p for p in PAGES[1:] if blocks(p, "sh", "python")], ids=lambda p: p.name)
def test_examples_run_in_order(page, tmp_path):
    shutil.copy(FIXTURES / "format-1.framepath", tmp_path / "result.framepath")
    for seed in range(6):
        save(make_result(seed=seed), tmp_path / ("before", "after")[seed % 2] / f"run-{seed}.framepath")
    write_log(tmp_path / "game.csv")
    write_log(tmp_path / "game-after.csv", seed=1)
    (tmp_path / "logs").mkdir()
    for seed, name in enumerate(["high", "medium", "low"] * 3):
        write_log(tmp_path / "logs" / f"{name}-{seed}.csv", 600, seed=seed)
    env = with_programs(tmp_path / "bin", framepath=f'exec {shlex.join(SHORT_COMMAND)} "$@"')
    for language, text in blocks(page, "sh", "python"):
        if "weston" in text:
            needs.program("weston")
        command = ["bash", "-ec", text] if language == "sh" else [sys.executable, "-c", text]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, f"{text}\n{done.stderr}"


def test_commands_that_are_too_long_to_run_have_real_flags():
    text = "".join(text for page in PAGES for _, text in blocks(page, "text", "bat", "bash")).replace(
        "\\\n", " "
    )
    lines = re.findall(r"^framepath(?:\.cmd)? ([a-z][^(\n]*)", text, re.MULTILINE)
    assert len(lines) > 5
    commands = typer.main.get_command(app).commands
    for name, *arguments in map(shlex.split, lines):
        commands[name].make_context(name, arguments)


@pytest.mark.parametrize(
    ("build", "gate", "expected"), [(0, 0, 0), (0, 3, 1), (0, 4, 125), (0, 1, 128), (1, 0, 125)]
)
def test_the_bisect_script_gives_git_its_codes(tmp_path, build, gate, expected):
    ((_, script),) = blocks(CHECKOUT / "docs" / "gate.md", "bash")
    env = with_programs(tmp_path / "bin", ninja=f"exit {build}", framepath=f"exit {gate}")
    assert subprocess.run(["sh", "-c", script], env=env).returncode == expected


def test_the_readmes_examples_are_real_output():
    sources = FIXTURES / "1.1.0-experiment", FIXTURES / "1.1.0-traced.framepath"
    for (_, example), source in zip(blocks(PAGES[0], "text"), sources, strict=True):
        assert example in framepath("show", source, env={"COLUMNS": "80"}).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    assert links
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
