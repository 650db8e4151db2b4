"""A setting that lingers, a machine that has changed, and other ways for a gate to pass wrongly."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import lingering
import pytest

import framepath as package
from framepath.errors import FramepathError
from framepath.processes import environment
from framepath.reports.pages.names import fact_name
from framepath.results.records import Workload
from framepath.session.experiment.plan import make_plan

from support.command import framepath, framepath_json

pytestmark = pytest.mark.usefixtures("machine")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def codes(answer):
    return {warning["code"] for warning in answer["warnings"]}


@pytest.mark.parametrize("way", lingering.WAYS)
def test_a_slowdown_that_lingers_does_not_pass(way):
    answer = lingering.simulate(way, 0.1, seed=0, duration="20s")
    assert answer["sides"][0]["gate"]["exit_code"] != 0
    assert "lingers" in codes(answer)


def test_identical_sides_pass_and_the_advised_settling_finds_the_slowdown():
    answer = lingering.simulate("slices", 0, seed=0, duration="30s")
    assert (answer["sides"][0]["gate"]["exit_code"], "lingers" in codes(answer)) == (0, False)
    (warning,) = [
        one for one in lingering.simulate("slices", 0.1, 0, "20s")["warnings"] if one["code"] == "lingers"
    ]
    answer = lingering.simulate("slices", 0.1, 0, "20s", settle=warning["value"])
    assert answer["sides"][0]["gate"]["exit_code"] == 3


@pytest.mark.parametrize(
    "sides", [["a", "b"], {"a": None, "b": {"env": {"MINE": "1"}}}], ids=["slices", "runs"]
)
@pytest.mark.parametrize("change", [{"cpu_affinity": "0"}, {"process_priority": "nice 10"}, {"driver": "2"}])
def test_rounds_of_a_machine_that_has_changed_are_not_pooled(machine, sides, change):
    first = {"cpu_affinity": "all", "process_priority": "nice 0", "driver": "1"}
    plan = {"output": "out", "sides": sides, "rounds": 3, "signals": 5}
    machine.set_facts(**first)
    machine.at_block(6, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        package.experiment(**plan)
    machine.set_facts(**change)
    with pytest.raises(FramepathError, match=f"no longer the same: {fact_name(min(change))} is"):
        package.experiment(**plan)
    assert package.summarize("out")["rounds"] == 1
    machine.restart(**first)
    assert package.experiment(**plan)["complete"]


def test_a_visit_by_hand_on_a_machine_that_has_changed_is_refused(machine):
    plan = {"output": "out", "sides": {"a": None, "b": {"manual": "Turn it on"}}, "signals": 5}
    machine.set_facts(process_priority="nice 0")
    for _ in range(2):
        package.experiment(**plan)
    machine.set_facts(process_priority="nice 10")
    with pytest.raises(FramepathError, match="no longer the same"):
        package.experiment(**plan)


def test_none_unsets_a_variable_that_is_exported(monkeypatch):
    monkeypatch.setenv("MINE", "exported")
    assert [environment(side.env).get("MINE") for side in make_plan(vary="env.MINE=none,1").sides] == [
        None,
        "1",
    ]
    sides = {"a": 'echo "${MINE-unset}" >> log'}
    package.experiment(sides=sides, vary="env.MINE=none,1", rounds=1, signals=5)
    assert set(Path("log").read_text().split()) == {"unset", "1"}


@pytest.mark.parametrize("lost", ["2-b/run-0002.framepath", "1-a/opening"])
def test_an_experiment_that_has_lost_a_file_is_unfinished_until_it_is_measured_again(lost):
    arguments = "-o", "out", "--side", "a=echo a", "--side", "b=echo b", "--runs", 5, "--only", "baseline"
    arguments += "--blocks", 1, "--signals", 100, "--threshold", "50%", "--fail-on-regression"
    framepath("experiment", *arguments)
    shutil.move(Path("out", lost), "elsewhere")
    answer = framepath_json("show", "out")
    assert (answer["complete"], answer["stop_reason"]) == (False, "Some of its result files are missing.")
    assert all(side["gate"]["exit_code"] == 4 for side in answer["sides"])
    answer = framepath_json("experiment", *arguments)
    assert (answer["complete"], answer["rounds"]) == (True, 5)


def test_with_a_broken_driver_the_gate_does_not_pass_on_the_cpus_stages(machine):
    arguments = "--side", "a", "--side", "b", "--rounds", 6, "--threshold", "50%", "--fail-on-regression"
    framepath("experiment", "-o", "asked", *arguments, "--backend", "none")
    machine.template.workload, machine.template.gpu_clock = Workload(no_gpu_reason="No driver."), None
    framepath("experiment", "-o", "broken", *arguments, expect=4)


def test_an_injected_delay_is_no_doubt_where_it_is_what_is_varied():
    varied = framepath("experiment", "-o", "a", "--vary", "inject.cpu_processing=0,1", "--rounds", 4).stdout
    assert "rely on" not in varied
    assert "injected" in codes(package.experiment(sides=["a", "b"], rounds=3, inject={"cpu_processing": 1}))


@pytest.mark.parametrize(
    ("exits", "verdict"),
    [("0", 0), ("3", 1), ("4 0", 0), ("4 3", 1), ("4 4", 125), ("1", 128), ("4 130", 128)],
)
def test_the_bisect_script_measures_an_undecided_commit_again_for_longer(tmp_path, exits, verdict):
    page = (Path(__file__).parents[2] / "docs" / "gate.md").read_text(encoding="utf-8")
    (script,) = [text for text in re.findall(r"#!/bin/sh\n(.*?)```", page, re.DOTALL) if "125" in text]
    stand_ins = f"""ninja() {{ :; }}
    framepath() {{ echo "$@" >> calls; return $(echo {exits} | cut -d' ' -f$(wc -l < calls)); }}\n"""
    done = subprocess.run(
        ["sh", "-c", stand_ins + script], env=os.environ | {"TMPDIR": str(tmp_path)}, check=False
    )
    calls = [line.split() for line in Path("calls").read_text().splitlines()]
    assert (done.returncode, len(calls)) == (verdict, len(exits.split()))
    assert len({call[2] for call in calls}) == len(calls)
    lengths_s = [
        make_plan(sides=["a", "b"], duration=call[call.index("--for") + 1]).seconds("for") for call in calls
    ]
    assert lengths_s == sorted(set(lengths_s))
    if len(calls) == 1 and not verdict:
        framepath(*calls[0], "--for", "10s", "--threshold", "50%")
