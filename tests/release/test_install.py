"""Installing as users do, in clean venvs outside the checkout. It needs the package index and micromamba."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

import framepath as package

from support import needs
from support.command import framepath, framepath_json
from support.measuring import SHORT_PACING, assert_paced, baseline

pytestmark = [pytest.mark.linux, pytest.mark.install, pytest.mark.timeout(1200), pytest.mark.measures]

CHECKOUT = Path(__file__).parents[2]
OLDEST, NEWEST = "3.11", "3.15"
PIPX = "pipx==1.21.8"
NOBODY = 65534
UV = sys.executable, "-m", "uv"
OUTSIDE = os.environ | {
    "PYTHONPATH": "",
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
}


def call(*command, env=OUTSIDE):
    subprocess.run(list(map(str, command)), check=True, env=env)


@pytest.fixture(scope="module")
def public():
    """Other users can't enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def wheel(public):
    call(*UV, "build", "--quiet", "--wheel", "--out-dir", public, CHECKOUT)
    (built,) = public.glob("framepath-*-py3-none-any.whl")
    return built


@pytest.fixture(scope="module")
def python(public):
    @cache
    def of(version):
        folder = public / f"python{version}"
        call(
            needs.program("micromamba"),
            "create",
            "-qy",
            "-p",
            folder,
            "-c",
            "conda-forge",
            f"python={version}",
        )
        return folder / "bin" / "python"

    return of


@pytest.mark.parametrize(("tool", "source", "version"), [("uv", "git", NEWEST), ("pipx", "wheel", OLDEST)])
def test_it_installs_measures_and_finds_a_cap(python, wheel, tool, source, version):
    requirement = wheel if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        places = dict.fromkeys(("UV_TOOL_DIR", "PIPX_HOME", "PIPX_MAN_DIR"), str(home / "tools"))
        places |= dict.fromkeys(("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"), str(home / "bin"))
        install = [*UV, "tool", "install"] if tool == "uv" else [*UV, "tool", "run", PIPX, "install"]
        if tool == "pipx":
            install += ["--backend", "pip"]
        call(*install, "--python", python(version), requirement, env=OUTSIDE | places)
        options = {"command": [home / "bin" / "framepath"], "cwd": home}
        options["env"] = {"XDG_CACHE_HOME": name, "PYTHONPATH": ""}
        framepath("run", *baseline(1, 20), "--require", "gpu", "-o", "a.framepath", **options)
        framepath("report", "a.framepath", "-o", "a.html", **options)
        assert (
            package.summarize(home / "a.framepath")["latency_path"]["baseline"]["core_latency"]["count"] == 20
        )
        assert_paced(framepath_json(*SHORT_PACING, **options))


def test_an_ordinary_user_runs_a_read_only_install_and_an_upgrade_runs_no_stale_code(public, python, wheel):
    venv = public / "Zoë's 測定 folder"
    call(*UV, "venv", "--python", python(OLDEST), venv)
    # Copies, since this test changes the files and their modes.
    call(*UV, "pip", "install", "--python", venv, "--link-mode=copy", "--compile-bytecode", wheel)
    (home := public / "home of Zoë").mkdir()
    command = [venv / "bin" / "python", "-m", "framepath"]
    if os.geteuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        command = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *command]

    def cpu_of_frames(env):
        call("chmod", "-R", "a-w", venv)
        done = framepath(
            "run",
            *baseline(1, 5),
            "--backend",
            "none",
            "-o",
            "é.framepath",
            "--force",
            command=command,
            cwd=home,
            env=env | {"PYTHONPATH": ""},
        )
        call("chmod", "-R", "u+w", venv)
        return done.stderr, set(package.load(home / "é.framepath").blocks[0].tables["frames"]["consumer_cpu"])

    env = {"HOME": str(home), "XDG_CACHE_HOME": ""}
    assert "Compiling" in cpu_of_frames(env)[0]
    assert "Compiling" not in cpu_of_frames(env)[0]
    # The upgrade edits a function that the loop calls from another file, which Numba alone would miss.
    (host,) = venv.glob("lib/*/site-packages/framepath/host/linux.py")
    assert "return cpu if cpu >= 0 else MISSING" in host.read_text()
    host.write_text(host.read_text().replace("return cpu if cpu >= 0 else MISSING", "return 4242"))
    assert cpu_of_frames(env)[1] == {4242}

    said, cpus = cpu_of_frames({"HOME": str(venv), "XDG_CACHE_HOME": ""})
    assert "compiles anew" in said
    assert cpus == {4242}
