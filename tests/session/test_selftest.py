import getpass
import json
import re
import socket
from pathlib import Path

import pytest

from framepath.analysis.causes.selftest import TRACE_CHECKS
from framepath.results.stages import INJECTABLE
from framepath.session import selftest

from support import desktops, needs
from support.command import faulty, framepath, framepath_json
from support.measuring import NO_DRIVER

pytestmark = [pytest.mark.linux, pytest.mark.measures]


def statuses(report):
    return {check["name"]: check["status"] for check in report["checks"]}


@pytest.mark.alone
def test_it_passes_on_a_sound_back_end_with_a_display_and_writes_nothing_personal(tmp_path):
    needs.tracing()
    path = tmp_path / "report.json"
    with desktops.weston() as server:
        report = framepath_json("selftest", "-o", path, "--trace", env=server.env)
    assert statuses(report) == dict.fromkeys(
        [*TRACE_CHECKS, *INJECTABLE, "order of marks", "GPU clock", "ScreenTime"], "passed"
    )
    text = path.read_text(encoding="utf-8")
    written = json.loads(text)
    assert (written["passed"], written["checks"], written["system"]["boot_id"]) == (
        True,
        report["checks"],
        None,
    )
    assert written["system"]["gpu"] and written["presentation"]["source"] == "wayland"
    assert len(text) < 20_000
    for personal in getpass.getuser(), socket.gethostname(), str(Path.home()), str(tmp_path), "pytest":
        assert not re.search(rf"(?<!\w){re.escape(personal)}(?!\w)", text)


def test_it_fails_when_two_marks_are_swapped(tmp_path, monkeypatch):
    # It fails every time, so there is no need to wait for that three times.
    monkeypatch.setattr(selftest, "ATTEMPTS", 1)
    env = {"XDG_STATE_HOME": str(tmp_path)}
    done = framepath("selftest", "--json", "--headless", command=faulty("swapped_marks"), expect=1, env=env)
    found = statuses(json.loads(done.stdout))
    assert found["cpu_end_to_submit_start"] == found["order of marks"] == "failed"
    assert found["ScreenTime"] == "not checked"
    assert "don't publish" in done.stderr
    (path,) = tmp_path.rglob("selftest.json")
    assert str(path) in done.stderr
    assert json.loads(path.read_bytes())["passed"] is False


def test_a_self_test_that_cannot_measure_still_writes_its_report(tmp_path):
    framepath("selftest", "--backend", "vulkan", "-o", tmp_path / "r.json", expect=1, env=NO_DRIVER)
    written = json.loads((tmp_path / "r.json").read_bytes())
    assert (written["passed"], written["stopped_in"]) == (False, "No delay")
