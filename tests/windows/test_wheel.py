"""The built wheel, in a venv of its own. `tools/winebed.py` builds it, and fetches what it depends on."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import framepath

from support import needs
from support.codes import Warnings
from support.measuring import baseline
from support.presentmon import HOOK

pytestmark = [pytest.mark.windows, pytest.mark.install, pytest.mark.measures]


def test_the_wheel_runs_from_an_awkward_path_into_a_legacy_code_page(tmp_path, stand_in):
    release = Path(os.environ.get("FRAMEPATH_RELEASE") or needs.missing("the Wine test bed's wheel"))
    folder = tmp_path / "Zoë's 測定 folder"
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env |= {"PYTHONIOENCODING": "cp437"}

    def run(*command):
        done = subprocess.run(
            list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, cwd=tmp_path, env=env
        )
        assert done.returncode == 0, done.stderr.decode("cp437")
        return done.stdout.decode("cp437")

    run(sys.executable, "-m", "venv", folder)
    python, program = folder / "Scripts" / "python.exe", folder / "Scripts" / "framepath.exe"
    (folder / "Lib" / "site-packages" / "dependencies.pth").write_text(str(release / "dependencies"))
    run(python, "-m", "pip", "install", "--no-index", *release.glob("*.whl"))
    assert "site-packages" in run(python, "-c", "import framepath; print(ascii(framepath.__file__))")

    # In a venv, the process that the supervisor starts is a launcher, and presents nothing.
    fake = stand_in("success")
    env |= fake.env | {"PYTHONPATH": str(HOOK)}
    result, options = folder / "a.framepath", ["--label", "測定", "--presentmon", fake.program]
    assert "latency" in run(program, "run", "-o", result, *baseline(2), *options).lower()
    summary = framepath.summarize(result)
    assert (summary["label"], summary["workload"]["backend"]) == ("測定", "d3d12")
    assert summary["presentation"]["displayed"] > 0
    assert "concurrent_run" not in Warnings(summary["warnings"])
    run(program, "report", result, "-o", folder / "a.html")
    assert "測定" in (folder / "a.html").read_text(encoding="utf-8")
