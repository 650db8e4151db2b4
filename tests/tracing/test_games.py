"""`record --trace` with the real kernel. The games have real-time priority, for a busy machine."""

import json
import os
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest

from framepath.analysis.capture.summary import describe_capture
from framepath.events import Notice
from framepath.results.reader import load
from framepath.session.recording import record
from framepath.tracing import launch, rights

from support import needs
from support.command import framepath
from support.desktops import xvfb
from support.small_game import EXPECTED, small_game, verdicts

pytestmark = [pytest.mark.linux, pytest.mark.measures, pytest.mark.alone]

BURST_MS, PERIOD_MS = 90, 600
BURSTS = """
import os, sys, time
name, cpu, busy_s, period_s = sys.argv[1], int(sys.argv[2]), *map(float, sys.argv[3:])
with open("/proc/self/comm", "w") as file:
    file.write(name)
os.sched_setaffinity(0, {cpu})
os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
while True:
    time.sleep(period_s - time.monotonic() % period_s)
    until_s = time.monotonic() + busy_s
    while time.monotonic() < until_s:
        pass
"""


@contextmanager
def bursts(name, cpu):
    command = [sys.executable, "-I", "-S", "-c", BURSTS, name, cpu, BURST_MS / 1000, PERIOD_MS / 1000]
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            yield
        finally:
            process.kill()


def test_a_program_on_vkcubes_cpu_is_charged_what_it_took_and_a_decoy_is_not_named(tmp_path):
    needs.tracing(), needs.program("mangohud")
    (other, *_, cpu), output = needs.two_cpus(), tmp_path / "cube.framepath"
    cube = "taskset", "-c", cpu, "chrt", "-f", 5, needs.program("vkcube"), "--width", 64, "--height", 64
    options = "-o", output, "--for", "6s", "--delay", "0.5s", "--silent", "--trace", "--json"
    # The decoy's bursts come at the same moments.
    with xvfb() as server, bursts("planted", cpu), bursts("decoy", other):
        os.sched_setaffinity(server.process.pid, {cpu})
        os.sched_setscheduler(server.process.pid, os.SCHED_FIFO, os.sched_param(5))
        env = server.env | {"MANGOHUD_CONFIG": "fps_limit=30"}
        causes = json.loads(framepath("record", *options, "--", *cube, env=env).stdout)["causes"]
    assert (causes["status"], causes["source"], causes["reason"]) == ("ok", "tracefs", None)
    first = causes["capture"]["culprits"][0]
    assert (first["kind"], first["name"]) == ("process", "planted")
    assert first["each_ms"] == pytest.approx(BURST_MS, rel=0.1)
    assert first["period_ms"] == pytest.approx(PERIOD_MS, rel=0.1)
    assert b"decoy" not in output.read_bytes()


def test_each_stutter_of_a_small_game_gets_its_planted_cause(tmp_path):
    needs.tracing()
    with small_game(tmp_path) as options:
        (result,) = record(tmp_path / "game.framepath", options._replace(length_s=4.5))
    found = verdicts(result, tmp_path)
    right = Counter(planted for planted, cause in found if cause == EXPECTED[planted])
    assert right.keys() == EXPECTED.keys(), found
    assert right.total() >= 0.9 * len(found), found
    blamed = {one.name for one in describe_capture(result).causes.capture.culprits if one.kind == "process"}
    assert blamed == {"indexer"}


def test_without_rights_the_recording_is_kept_and_suspects_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(rights, "has_rights", lambda: False)
    monkeypatch.setattr(launch, "_relay", None)
    path, told = tmp_path / "game.framepath", []
    with small_game(tmp_path) as options, bursts("busybody", needs.two_cpus()[0]):
        record(path, options._replace(length_s=1), tell=told.append)
    summary = describe_capture(load(path))
    assert (summary.causes.status, summary.causes.reason) == ("unavailable", rights.HOW)
    assert summary.capture.stutters.count
    assert "No cause can be named. Tracing needs root." in framepath("show", path).stdout
    assert any(event.code == "suspects" for event in told if isinstance(event, Notice))
    assert b"busybody" not in path.read_bytes()
