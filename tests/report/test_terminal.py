import re

import pytest
from framepath.reports.terminal.run import benchmark_summary

from framepath.analysis.run.summary import describe_run
from framepath.reports.text import printable
from framepath.results.stages import CONSECUTIVE
from framepath.results.writer import save

from support import odd_results
from support.captures import make_capture
from support.command import framepath, framepath_json
from support.synthetic import STAGES_MS, make_result


def shown(result, encoding="utf-8"):
    return benchmark_summary(describe_run(result), encoding).plain


def unwrapped(text):
    return " ".join(text.split())


def table_row(text, stage):
    return re.search(rf"^(.) {stage} +(.*)$", text, re.MULTILINE).groups()


def test_the_answer_comes_first_and_equals_the_json(tmp_path):
    save(make_result(screen=True), tmp_path / "a.framepath")
    summary = framepath_json("show", tmp_path / "a.framepath")
    text = framepath("show", tmp_path / "a.framepath", "--full").stdout
    answer = unwrapped("\n".join(text.splitlines()[:8]))
    score = summary["score"]
    assert f"{score['value']:.0f} (95% interval {score['ci_low']:.0f} to {score['ci_high']:.0f}" in answer
    for mode, stages in summary["latency_path"].items():
        for stage in "core_latency", "signal_to_first_display":
            assert f"{mode.title()} {stages[stage]['p50_ms']:.3f} ms median" in answer
    for stage in (*CONSECUTIVE, "core_latency"):
        figures = [stages[stage] for stages in summary["latency_path"].values()]
        expected = [f"{each[key]:.3f}" for each in figures for key in ("mean_ms", "p50_ms", "p99_ms")]
        assert table_row(text, stage)[1].split() == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp437", "cp1252", "ascii"])
def test_the_bar_shows_each_stages_share_without_colour(encoding):
    text = shown(make_result(noise=0), encoding)
    assert text.encode(encoding).decode(encoding) == text
    bar = re.search(r"^Baseline +[\d.]+ ms (.*)$", text, re.MULTILINE)[1]
    keys = {stage: table_row(text, stage)[0] for stage in CONSECUTIVE}
    assert len(set(keys.values())) == len(CONSECUTIVE)
    for stage, key in keys.items():
        assert bar.count(key) == pytest.approx(len(bar) * STAGES_MS[stage] / sum(STAGES_MS.values()), abs=1)


@pytest.mark.parametrize("name", odd_results.ODD_RESULTS)
def test_every_result_fits_80_columns_and_names_its_warnings(name):
    summary = describe_run(odd_results.ODD_RESULTS[name]())
    text = benchmark_summary(summary).plain
    assert max(map(len, text.splitlines())) <= 80
    assert not re.search(r"\b(None|nan)\b", text)
    assert all(unwrapped(printable(warning.message)) in unwrapped(text) for warning in summary.warnings)


def test_without_a_gpu_its_stages_are_missing_with_the_reason():
    text = shown(odd_results.without_gpu())
    assert set(table_row(text, "gpu_execution")[1].split()) == {"-"}
    assert "Core Latency missing. No GPU was measured." in unwrapped(text)
    assert "PC Score withheld." in unwrapped(text)
    assert odd_results.NO_DRIVER in unwrapped(text)


def test_a_bar_stops_at_a_missing_stage():
    text = shown(odd_results.without_clock())
    total_ms, bar = re.search(r"^Baseline +([\d.]+) ms (.*)$", text, re.MULTILINE).groups()
    assert float(total_ms) == pytest.approx(sum(STAGES_MS[stage] for stage in CONSECUTIVE[:3]), abs=0.002)
    assert table_row(text, "gpu_execution")[0] not in bar


def test_a_mode_that_is_absent_says_why():
    assert "The run stopped before Loaded." in shown(odd_results.interrupted())
    assert "Baseline was left out of the run." in shown(make_result(modes=("loaded",)))


def test_the_tail_names_its_stage_cause_and_period():
    text = unwrapped(shown(odd_results.hogged()))
    baseline, loaded = text.split("Baseline tail")[1].split("Loaded tail")
    assert "signal_to_consumer_wake" in baseline
    assert "The consumer waited for a CPU." in baseline
    assert int(re.search(r"recur every (\d+) ms", baseline)[1]) == pytest.approx(500, abs=10)
    assert "queued 30.000" in baseline
    assert "They waited for the previous frame. Backlog 100%" in loaded


@pytest.mark.portable
def test_a_strangers_text_stays_text(tmp_path):
    save(odd_results.from_a_stranger(), tmp_path / "a.framepath")
    text = framepath("show", tmp_path / "a.framepath").stdout
    assert text.startswith(r"</script><b>=1+1 [red]{x}\x1b[2J\u202e")
    assert not {"\x1b", "\u202e"} & set(text)


def test_show_takes_a_capture(tmp_path):
    save(make_capture(), tmp_path / "game.framepath")
    figures = framepath_json("show", tmp_path / "game.framepath")["capture"]
    assert f"{figures['average_fps']:.1f}" in framepath("show", tmp_path / "game.framepath").stdout


def test_show_takes_a_folder_of_repeats_and_refuses_a_mixed_one(tmp_path):
    for seed in range(3):
        save(make_result(seed=seed), tmp_path / "runs" / f"{seed}.framepath")
    spread = framepath_json("show", "runs", cwd=tmp_path)
    assert spread["runs"] == 3
    assert f"{spread['figures']['score']['mean']:.1f}" in framepath("show", "runs", cwd=tmp_path).stdout
    save(make_capture(), tmp_path / "runs" / "game.framepath")
    assert "runs mixes" in framepath("show", "runs", cwd=tmp_path, expect=1).stderr
