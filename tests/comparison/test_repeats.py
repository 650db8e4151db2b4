"""Which runs may be pooled, and what their spread says."""

import numpy as np
import pytest
from msgspec.structs import replace

from framepath import compare, summarize
from framepath.analysis.names import series_name
from framepath.analysis.repeats.facts import check_repeats, usable_repeats
from framepath.errors import FramepathError
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import whole_page

from support.captures import make_capture

BASELINE = "baseline.core_latency.p50"
SMALL = {"signals": 5, "blocks": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"system": {"gpu": "Another GPU"}}, "system.gpu is Simulated GPU / Another GPU"),
        ({"system": {"mitigations": {"mds": "off"}}}, "system.mitigations.mds is none / off"),
        ({"settings": {"inject_ms": {"cpu_processing": 0.02}}}, "inject_ms"),
        ({"settings": {"pin_consumer": 0}}, "pin_consumer is none / 0"),
        ({"workload": {"profile": "software"}}, "profile"),
        ({"presentation": {"presentmon_running": True}}, "presentmon_running"),
    ],
)
def test_mixed_machines_or_settings_are_refused(repeats, change, message):
    with pytest.raises(FramepathError, match=message):
        check_repeats(repeats(2, **SMALL) + repeats(1, change=change, **SMALL))


def test_benchmarks_and_captures_do_not_mix_nor_do_two_games(repeats):
    with pytest.raises(FramepathError, match="benchmarks and captures"):
        check_repeats([*repeats(1, **SMALL), make_capture()])
    other = make_capture()
    other.capture = replace(other.capture, application="other.exe")
    with pytest.raises(FramepathError, match=r"game\.exe / other\.exe"):
        check_repeats([make_capture(), other])


def test_repeats_may_span_boots_seeds_and_labels(repeats):
    change = {"system": {"boot_id": "b", "timer_resolution_ms": 0.5}, "settings": {"seed": 7}}
    spread = summarize(repeats(2) + repeats(1, seed=5, label="again", change=change))
    assert (spread["runs"], spread["boots"]) == (3, 2)
    assert [warning["code"] for warning in spread["warnings"]] == ["unsteady_setting"]


def test_a_run_that_was_cut_short_is_left_out_and_does_not_spoil_its_folder(repeats):
    cut = repeats(1, seed=9, screen=True, complete=False, change={"presentation": {"status": "unavailable"}})
    whole = repeats(2, screen=True, **SMALL)
    cut[0].settings = whole[0].settings
    usable = usable_repeats(whole + cut)
    assert (len(usable.results), usable.incomplete) == (2, 1)
    assert len(usable_repeats(cut).results) == 1
    with pytest.raises(FramepathError, match="holds no result"):
        usable_repeats([])


def test_the_spread_is_of_the_figures_that_show_gives(repeats):
    runs = repeats(4)
    spread, scores = summarize(runs), [summarize(run)["score"]["value"] for run in runs]
    score = spread["figures"]["score"]
    assert (score["runs"], score["min"], score["max"]) == (scores, min(scores), max(scores))
    assert score["variation"] == pytest.approx(np.std(scores, ddof=1) / np.mean(scores))
    assert spread["warnings"] == []


def test_one_run_has_no_variation(repeats):
    figure = summarize(repeats(1))["figures"][BASELINE]
    assert figure["variation"] is figure["stdev_ms"] is None


@pytest.mark.parametrize(
    ("stage", "reading", "values", "cause"),
    [
        ("gpu_execution", "gpu_clock_mhz", [400, 360, 330, 300], "GPU ran at 300 to 400 MHz"),
        ("cpu_processing", "cpu_mhz", [5000, 4600, 4100, 3900], "CPU ran at 3900 to 5000 MHz"),
        (
            "signal_to_consumer_wake",
            "other_cpu_cores",
            [0, 0.1, 0.3, 0.4],
            "Other processes used 0.00 to 0.40",
        ),
        ("cpu_processing", "steal_cores", [0, 0.01, 0.02, 0.04], "hypervisor"),
        ("gpu_execution", "gpu_throttling", [[], [], ["thermal"], ["thermal"]], "throttled in 2 of 4 runs"),
        # A clock that moves the wrong way, or that belongs to the other chip, explains nothing.
        ("gpu_execution", "gpu_clock_mhz", [300, 330, 360, 400], "No recorded clock"),
        ("cpu_processing", "gpu_clock_mhz", [400, 360, 330, 300], "No recorded clock"),
    ],
)
def test_disagreement_names_the_stage_and_the_reading_that_moves_with_it(
    repeats, stage, reading, values, cause
):
    runs = [repeats(1, seed=i, modes=("baseline",), add_ms={stage: 0.02 * i})[0] for i in range(4)]
    for run, value in zip(runs, values, strict=True):
        for block in run.blocks:
            block.telemetry = replace(block.telemetry, **{reading: value})
    warning = summarize(runs)["warnings"][0]
    assert (warning["code"], warning["figure"]) == ("runs_disagree", BASELINE)
    assert f"most of all in {series_name(stage)}." in warning["message"]
    assert cause in warning["message"]


@pytest.mark.parametrize(("stage", "blamed"), [("cpu_processing", True), ("gpu_execution", False)])
def test_a_virtual_machines_host_is_the_likely_cause_of_an_unsteady_cpu_alone(repeats, stage, blamed):
    options = {"modes": ("baseline",), "change": {"system": {"virtual_machine": True}}}
    runs = [repeats(1, seed=i, add_ms={stage: 0.02 * i}, **options)[0] for i in range(4)]
    assert ("virtual machine's host" in summarize(runs)["warnings"][0]["cause"]) == blamed


def test_a_loose_score_names_its_component_and_prints_as_plain_text(repeats):
    runs = [repeats(1, seed=i, label="[red]\x1b[2J", scale={"cpu_multi": 1 + i / 3})[0] for i in range(3)]
    spread = summarize(runs)
    assert "most of all in all-core CPU test" in spread["warnings"][0]["message"]
    text = whole_page(subject_of([runs]).page).plain
    assert text.startswith("[red]\\x1b[2J: 3 runs")
    assert f"varies by {spread['figures']['score']['variation']:.1%}" in text


def test_captures_have_a_spread():
    spread = summarize([make_capture(seed=i, frame_time_ms=10 + i) for i in range(3)])
    assert spread["figures"]["capture.frame_time.p50"]["variation"] == pytest.approx(1 / 11, rel=0.05)
    assert spread["warnings"][0]["code"] == "runs_disagree"


def test_a_fact_that_an_older_file_lacks_is_unknown_and_not_different(repeats):
    old = repeats(1, **SMALL)
    new, other = (repeats(1, seed=1, change={"presentation": {"monitor": name}}, **SMALL) for name in "XY")
    check_repeats(old + new)
    assert compare(old, new)["differences"] == []
    with pytest.raises(FramepathError, match="monitor is X / Y"):
        check_repeats(old + new + other)
    assert [fact["field"] for fact in compare(old + new, other)["differences"]] == ["presentation.monitor"]
