"""What --full prints."""

import re

import pytest

from framepath.reports.pages.names import stage_name
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import whole_page
from framepath.reports.text import printable
from framepath.results.stages import CONSECUTIVE
from framepath.results.writer import save

from support import odd_results
from support.answers import KINDS, subject
from support.captures import make_capture
from support.command import framepath, framepath_json
from support.synthetic import STAGES_MS, make_result


def shown(result, encoding="utf-8"):
    return whole_page(subject_of([result]).page, encoding).plain


def unwrapped(text):
    return " ".join(text.split())


def table_rows(text, stage):
    return [row.split() for row in re.findall(rf"^{stage} +(.*)$", text, re.MULTILINE)]


def steps_bar(text):
    """The first mode's total, its bar, and each step's character."""
    total_ms, bar, legend = re.search(r"^Idle +([\d.]+) ms\n +(.*)\n(.*)$", text, re.MULTILINE).groups()
    return float(total_ms), bar, {name: key for key, name in re.findall(r"(\S) (\D+) \d+%", legend)}


def test_the_tables_equal_the_json(tmp_path):
    save(make_result(screen=True), tmp_path / "a.framepath")
    summary = framepath_json("show", tmp_path / "a.framepath")
    text, score = framepath("show", tmp_path / "a.framepath", "--full").stdout, summary["score"]
    assert f"{score['value']:.0f} (95% interval {score['ci_low']:.0f} to {score['ci_high']:.0f}" in unwrapped(
        text
    )
    for stage in (*CONSECUTIVE, "core_latency", "signal_to_first_display"):
        rows = zip(("baseline", "loaded"), table_rows(text, "Step, ms"), table_rows(text, stage), strict=True)
        for mode, columns, row in rows:
            figures, cells = summary["latency_path"][mode][stage], dict(zip(columns, row, strict=True))
            assert all(
                cells[name] == f"{figures[f'{name}_ms']:.3f}" for name in ("mean", "p50", "p99", "max")
            )


@pytest.mark.parametrize("encoding", ["utf-8", "cp437", "cp1252", "ascii"])
def test_the_bar_shows_each_stages_share_without_colour(encoding):
    _, bar, keys = steps_bar(shown(make_result(noise=0), encoding))
    assert bar.encode(encoding).decode(encoding) == bar
    assert len(set(keys.values())) == 4  # The hand-over is too short for a character.
    for stage in CONSECUTIVE:
        share = STAGES_MS[stage] / sum(STAGES_MS.values())
        assert bar.count(keys.get(stage_name(stage), "none")) == pytest.approx(len(bar) * share, abs=1)


@pytest.mark.parametrize("name", [*odd_results.ODD_RESULTS, *KINDS])
def test_every_page_fits_80_columns_and_names_its_warnings(name):
    page = (subject(name) if name in KINDS else subject_of([odd_results.ODD_RESULTS[name]()])).page
    text = whole_page(page).plain
    assert max(map(len, text.splitlines())) <= 80
    assert not re.search(r"\bnan\b|\bNone\b(?!\.| worth)", text)
    assert all(unwrapped(printable(warning.text)) in unwrapped(text) for warning in page.warnings)


def test_without_a_gpu_its_stages_are_missing_with_the_reason():
    text = shown(odd_results.without_gpu())
    assert set(table_rows(text, "gpu_execution")[0]) == {"-"}
    assert "Missing (-): No GPU was measured." in unwrapped(text)
    assert "Score None. No GPU was measured." in unwrapped(text)
    assert odd_results.NO_DRIVER in unwrapped(text)


def test_a_bar_stops_at_a_missing_stage():
    total_ms, _, keys = steps_bar(shown(odd_results.without_clock()))
    assert total_ms == pytest.approx(sum(STAGES_MS[stage] for stage in CONSECUTIVE[:3]), abs=0.01)
    assert list(keys) == ["Wake-up", "CPU work"]


def test_a_mode_that_is_absent_says_why():
    assert "The run stopped before measuring under load." in shown(odd_results.interrupted())
    assert "The run left out measuring when idle." in shown(make_result(modes=("loaded",)))


def test_the_tail_names_its_stage_cause_and_period():
    _, idle, loaded = unwrapped(shown(odd_results.hogged())).split("The slowest 1% lost")
    assert "Wake-up took" in idle
    assert int(re.search(r"waiting for a free CPU, every (\d+) ms", idle)[1]) == pytest.approx(500, abs=10)
    assert "It waited 30.0 ms for a CPU." in idle
    assert "100% of them waited for the frame before" in loaded


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("run-traced", "every 500 ms. What to try: Close it"),
        ("run-traced", "gpu.sys Interrupt 400 4.000 0.010"),
        ("run-on-screen", "the cause of its spikes. Use --trace."),
        ("capture", "At 5.11 s 120 ms"),
        ("comparison", "CPU work -49.8 ± 0.7 µs 0.200 to 0.150 ms (-24.9%) better"),
        ("experiment", "CPU work +203.4 ± 9.0 µs middle half +198."),
        ("repeats", "1022.6 to 1026.5"),
    ],
)
def test_full_adds_the_details(kind, said):
    assert said in unwrapped(whole_page(subject(kind).page).plain)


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
