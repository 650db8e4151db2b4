"""The zip for Windows, as its users meet it: no Python, uv or network, and a folder that can't be written."""

import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

import pytest

import framepath

import winebed
from support import needs
from support.captures import write_log
from support.measuring import SHORT_PACING, assert_paced, baseline

pytestmark = [pytest.mark.linux, pytest.mark.install, pytest.mark.timeout(900)]

CHECKOUT = Path(__file__).parents[2]
FOLDER = f"framepath-{framepath.__version__}"
UNPACKED, MOVED = "/tmp/Zoë's 測定 folder (1)", "/tmp/moved/Größe & Maß"
# A fresh Windows has no C++ runtime, so Wine's own must not stand in for the zip's.
OVERRIDES = winebed.ENVIRONMENT["WINEDLLOVERRIDES"] + ";msvcp140,vcruntime140,vcruntime140_1=n"
ANOTHER_PYTHON = {"PYTHONHOME": r"C:\absent", "PYTHONPATH": r"Z:\tmp\work\modules"}
EVERY_MODULE = """
import importlib, pkgutil, framepath
for module in pkgutil.walk_packages(framepath.__path__, "framepath."):
    try:
        importlib.import_module(module.name)
    except Exception as error:
        print(module.name, getattr(error, "name", None))
"""
AS_THE_TRACER = """
import subprocess
from framepath.tracing.tracer.protocol import tracer_command
start = tracer_command()
probe = "import sys; print(sys.flags.no_site, sys.pycache_prefix)"
print(subprocess.check_output([*start[: start.index("-c") + 1], probe], text=True))
"""
FETCH = """
import sys, urllib.request as web
opener = web.build_opener(web.ProxyHandler({}), web.HTTPCookieProcessor())
sys.stdout.buffer.write(opener.open(sys.argv[1], timeout=120).read())
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    needs.program("micromamba")
    into = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, CHECKOUT / "tools/package.py", "--no-presentmon", "--into", into], check=True
    )
    return into / f"{FOLDER}-windows-x64.zip"


class Pc:
    """A new Wine prefix, in which the unpacked zip is mounted read-only at `place`."""

    def __init__(self, root, archive):
        self.program, self.prefix, self.work = root / FOLDER, root / "prefix", root / "work"
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(root)
        self.prefix.mkdir()
        (self.work / "modules").mkdir(parents=True)
        (self.work / "modules" / "typer.py").write_text("raise SystemExit('The wrong typer was imported.')")
        self.call(["wineboot", "--init"], overrides=winebed.ENVIRONMENT["WINEDLLOVERRIDES"])

    @contextmanager
    def start(self, command, place=UNPACKED, overrides=OVERRIDES):
        mounts = [
            winebed.Mount("ro", self.program, place),
            winebed.Mount("rw", self.prefix, "/tmp/prefix"),
            winebed.Mount("rw", self.work, "/tmp/work"),
        ]
        variables = {"WINEPREFIX": "/tmp/prefix", "WINEDLLOVERRIDES": overrides} | ANOTHER_PYTHON
        line = winebed.ON_ONE_CORE + winebed.inside(mounts, "/tmp/work", variables, *map(str, command))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(line, encoding="cp1252", errors="replace", **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def call(self, command, expect=0, **options):
        with self.start(command, **options) as process:
            said, complained = process.communicate()
        assert "Traceback" not in complained, complained
        assert process.returncode == expect, said + complained
        return said

    def framepath(self, *arguments, place=UNPACKED, expect=0):
        return self.call([*launcher(place), *arguments], expect, place=place)


def launcher(place):
    return ["wine", "cmd", "/c", "call", PureWindowsPath("Z:", place, "framepath.cmd")]


@pytest.fixture(scope="module")
def pc(tmp_path_factory, archive):
    if os.geteuid() != 0:
        needs.missing("the right to enter the Wine test bed (root)")
    needs.program("mmdebstrap")
    winebed.ensure_root()
    return Pc(tmp_path_factory.mktemp("pc"), archive)


@pytest.fixture(scope="module")
def result(pc):
    name = "Zoë.framepath"
    said = pc.framepath("run", "-o", name, "--blocks", 1, "--signals", 20, "--require", "gpu")
    assert "latency" in said.lower()
    return name


def test_a_d3d12_run(pc, result):
    summary = framepath.summarize(pc.work / result)
    assert summary["complete"] and summary["workload"]["backend"] == "d3d12"
    assert summary["latency_path"]["loaded"]["core_latency"]["count"] == 20


def test_pacing(pc):
    assert_paced(json.loads(pc.framepath(*SHORT_PACING, "--json")))


def test_an_experiment_after_the_folder_was_moved(pc, result):
    sides = "--side", "one=echo undone", "--side", "two=echo applied"
    length = "--rounds", 2, "--signals", 10
    answer = json.loads(
        pc.framepath("experiment", "-o", "sides", *sides, *length, "--headless", "--json", place=MOVED)
    )
    assert answer["complete"] and answer["reference"] == "one"
    assert (answer["rounds"], answer["long_rounds"]) == (3, 1)


@pytest.mark.parametrize(
    ("suffix", "start"), [("html", b"<!doctype html"), ("png", b"\x89png")], ids=["html", "png"]
)
def test_a_report(pc, result, suffix, start):
    report = Path(result).with_suffix(f".{suffix}")
    pc.framepath("report", result, "-o", report)
    content = (pc.work / report).read_bytes()
    assert content[: len(start)].lower() == start and len(content) > 10_000


@pytest.mark.parametrize("place", [UNPACKED, MOVED], ids=["unpacked", "moved"])
def test_double_clicked_it_serves_the_app(pc, place):
    with pc.start(launcher(place), place) as app:
        # After a failure, the launcher waits for a key.
        app.stdin.close()
        address = next((found[0] for line in app.stdout if (found := re.search(r"http://\S+", line))), None)
        assert address, app.stderr.read()
        assert re.match(r"http://(127\.0\.0\.1|localhost):", address)
        beside_it = [needs.program("nsenter"), f"--target={app.pid}", "--net"]
        page = subprocess.check_output([*beside_it, sys.executable, "-c", FETCH, address]).lower()
    assert b"<html" in page and b"framepath" in page


def test_what_the_other_commands_load_is_there(pc):
    write_log(pc.work / "game.csv")
    (pc.work / "a.framepath").write_bytes((CHECKOUT / "tests/fixtures/format-1.framepath").read_bytes())
    pc.framepath("import", "game.csv", "-o", "game.framepath")
    pc.framepath("compare", "a.framepath", "a.framepath")
    for form in "parquet", "perfetto":
        pc.framepath("export", "a.framepath", "--format", form, "-o", f"a.{form}")
        assert (pc.work / f"a.{form}").stat().st_size > 10_000
    pc.framepath("run", "-o", "vulkan.framepath", "--backend", "vulkan", "--require", "gpu", *baseline(1, 5))


def test_every_module_imports_but_those_for_linux(pc):
    python = PureWindowsPath("Z:", UNPACKED, "python", "python.exe")
    (pc.work / "every_module.py").write_text(EVERY_MODULE)
    failed = dict(line.split() for line in pc.call(["wine", python, "every_module.py"]).splitlines())
    assert "framepath.host.linux" in failed
    for module, absent in failed.items():
        assert re.search("linux|wayland|x11|tracefs|mangohud", module) or absent in {
            "fcntl",
            "pwd",
            "resource",
        }, module


def test_the_tracer_loads_nothing_from_the_users_folders(pc):
    python = PureWindowsPath("Z:", UNPACKED, "python", "python.exe")
    (pc.work / "as_the_tracer.py").write_text(AS_THE_TRACER)
    assert pc.call(["wine", python, r"-Xpycache_prefix=C:\cache", "as_the_tracer.py"]).split() == [
        "1",
        "None",
    ]


def test_the_workers_bytecode_is_kept_in_the_users_cache(pc, result):
    assert any(pc.prefix.glob("drive_c/users/*/AppData/Local/framepath/Cache/bytecode/**/benchmark.*.pyc"))


def test_the_launcher_passes_on_the_exit_code(pc):
    pc.framepath("run", "--no-such-option", expect=2)


def test_it_is_small_and_every_part_has_its_licence(archive):
    assert archive.stat().st_size < 125e6
    with zipfile.ZipFile(archive) as opened:
        names = [name.removeprefix(f"{FOLDER}/") for name in opened.namelist()]
        parts = {
            line.split()[0] for line in opened.read(f"{FOLDER}/licences/PARTS.txt").decode().splitlines()
        }
    assert len({name.lower() for name in names}) == len(names)
    assert {"python", "vc14_runtime", "openssl", "numba", "llvmlite", "pyarrow"} <= parts
    assert parts - {"libsqlite"} == {name.split("/")[1] for name in names if name.startswith("licences/")} - {
        "PARTS.txt"
    }
