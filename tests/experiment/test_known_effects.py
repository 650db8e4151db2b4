"""Real experiments whose right answer is known. The effects are large, to show on a busy machine."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import framepath as package
from framepath.session.experiment import schedule

from support import needs

pytestmark = pytest.mark.measures

HOGS = 6
BURN = """
import time
until_s = time.process_time() + 0.1
while time.process_time() < until_s:
    pass
"""
HOG = """
import sys, psutil
psutil.Process().cpu_affinity([int(sys.argv[1])])
print(flush=True)
while True:
    pass
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_injected_delay_is_found_in_its_stage():
    answer = package.experiment(vary={"inject.cpu_processing": [0, 5]}, rounds=6, signals=20, backend="none")
    change = answer["sides"][0]["metrics"]["baseline.cpu_processing.p50"]
    assert answer["ranking"] == ["inject.cpu_processing=0", "inject.cpu_processing=5"]
    assert change["delta_ms"] > 4


def test_a_command_that_burns_a_core_and_changes_nothing_is_called_neither_faster_nor_slower(monkeypatch):
    monkeypatch.setattr(schedule, "LONG_VISIT_S", 0.5)
    Path("burn.py").write_text(BURN)
    sides = {"idle": "exit 0", "burns": subprocess.list2cmdline([sys.executable, "burn.py"])}
    answer = package.experiment(sides=sides, rounds=6, signals=10, threshold="0.2ms", backend="none")
    changes = [answer["sides"][0]["metrics"][key] for key in answer["primary"]]
    assert changes
    for change in changes:
        assert change["verdict"] in ("equivalent", "inconclusive") and change["delta_ms"] is not None


@pytest.mark.alone
@pytest.mark.portable
@pytest.mark.cores
def test_a_core_with_a_hog_ranks_last():
    ours, cpus = psutil.Process(), needs.two_cpus()
    command = [sys.executable, "-c", HOG, str(cpus[0])]
    hogs = [psutil.Popen(command, stdout=subprocess.PIPE, start_new_session=True) for _ in range(HOGS)]
    try:
        ours.cpu_affinity(cpus[:2])
        for hog in hogs:
            hog.stdout.readline()
        # Work that outlasts a time slice: a scheduler lets a short frame go ahead of any hog.
        answer = package.experiment(
            vary=["pin-consumer=all"], rounds=5, signals=20, backend="none", inject={"cpu_processing": 5}
        )
    finally:
        ours.cpu_affinity(cpus)
        for hog in hogs:
            for process in *hog.children(recursive=True), hog:
                process.kill()
            hog.communicate()
    assert answer["ranking"] == [f"pin-consumer={cpus[1]}", f"pin-consumer={cpus[0]}"]
