"""First screens, as someone who has only played games reads them.

After changing one on purpose, run these tests with FRAMEPATH_UPDATE_SCREENS=1, and read the difference.
"""

import itertools
import os
import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from rich.cells import cell_len

from framepath.analysis.figures import FIGURES
from framepath.analysis.names import SERIES_NAMES
from framepath.reports.page import Table, Tiles
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import first_screen, whole_page
from framepath.reports.text import SPELLED
from framepath.results.trace import BlockTrace

from support import odd_results
from support.answers import KINDS, captures, experiment, runs, stutter, subject
from support.captures import make_capture
from support.synthetic import make_result

SCREENS = Path(__file__).parent / "screens"
JARGON = re.compile(r"[a-z]_[a-z]|`|\b(Baseline|Loaded|Core Latency|ScreenTime|p50|p99|nan)\b|(?<!-)\bsignal")
# Words that a player doesn't know, and the term that explains each.
NEED_EXPLAINING = {
    "idle": "Idle",
    "under load": "Under load",
    "µs": "µs",
    "±": "±",
    "wake-up": "Wake-up",
    "driver time": "Driver time",
    "cpu work": "CPU work",
    "1% low": "1% low, 0.1% low",
    "slowest-1%": "Slowest 1%",
    "stutter": "Stutter",
    "reference": "Reference",
    "rounds": "Round",
    "score": "PC Score",
}


def screen(of):
    return first_screen(of.page).plain


def section(of, kind):
    return next(each for each in of.page.answer if isinstance(each, kind))


def unwrapped(text):
    return " ".join(text.split())


def assert_fits(text):
    """`run` adds three lines."""
    assert len(text.splitlines()) <= 22
    assert max(map(cell_len, text.splitlines())) <= 80


@pytest.mark.parametrize("kind", KINDS)
def test_a_first_screen_is_as_it_was_last_read(kind):
    text, path = screen(subject(kind)) + "\n", SCREENS / f"{kind}.txt"
    if os.environ.get("FRAMEPATH_UPDATE_SCREENS"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")
    assert_fits(text)
    assert not JARGON.search(text)


@pytest.mark.parametrize("kind", KINDS)
def test_full_explains_the_first_screens_words(kind):
    page = subject(kind).page
    said = unwrapped(screen(subject(kind))).partition(page.key[:20])[0].lower()
    explained = {term.name: term.meaning for term in page.terms}
    full = unwrapped(whole_page(page).plain)
    needed = [name for word, name in NEED_EXPLAINING.items() if word in said]
    assert needed
    assert all(explained[name] in full for name in needed)


@pytest.mark.parametrize("name", odd_results.ODD_RESULTS)
def test_an_odd_result_fits_and_gives_its_gravest_warning(name):
    odd = subject_of([odd_results.ODD_RESULTS[name]()])
    text = screen(odd)
    assert_fits(text)
    assert not JARGON.search(text)
    assert all(warning.finding in unwrapped(text) for warning in odd.page.warnings[:1])


def test_every_series_has_a_plain_name():
    assert {figure.series for figure in FIGURES.values()} - set(SERIES_NAMES) == {"score"}


def test_warnings_are_ranked_and_those_left_out_are_counted():
    result = make_result(screen=True)
    result.presentation = replace(result.presentation, cross_gpu=True)
    for block in result.blocks:
        block.telemetry = replace(block.telemetry, steal_cores=1, gpu_throttling=["power"])
    result.system = replace(result.system, wine="10", on_battery=True)
    for block in result.blocks:
        block.telemetry = replace(
            block.telemetry, other_cpu_cores=2, lost_focus=True, occluded=True, other_framepath=True
        )
    troubled = subject_of([result])
    text, ranked = unwrapped(screen(troubled)), troubled.page.warnings
    assert_fits(screen(troubled))
    assert [each.code for each in ranked[:3]] == ["concurrent_run", "wine", "busy_machine"]
    shown = [text.count(each.finding) for each in ranked]
    assert shown == sorted(shown, reverse=True)
    assert set(shown) == {0, 1}
    assert f"{shown.count(0)} more warnings" in text
    assert "Don't rely on these figures" in text


def test_a_long_wait_for_the_frame_before_is_a_spike_even_under_load():
    def hang(mode, _round, times_ms):
        if mode == "loaded":
            times_ms["gpu_execution"][70] = 60

    assert "None worth hunting" in screen(subject("run-on-screen"))
    assert "Under load, the slowest 1% lost" in unwrapped(screen(subject_of([make_result(adjust=hang)])))


def test_many_sides_keep_the_best_and_the_worst():
    text = screen(experiment({f"core {n}": 0.3 * (n == 5) for n in range(24)}, rounds=8))
    rows = re.findall(r"^(\d+)\*? +core (\d+)", text, re.MULTILINE)
    assert_fits(text)
    assert (rows[0][0], rows[-1]) == ("1", ("24", "5"))
    assert f"{24 - len(rows)} more rows" in text


@pytest.mark.parametrize("letter", ["x", "測"])
def test_long_names_stay_apart_and_cost_no_part_of_the_answer(letter):
    long = letter * 190
    sides = [captures(f"{long} a", 0, 10), captures(f"{long} b", 20, 6, stutter)]
    for compared in sides, [*sides, captures(f"{long} c", 30, 9)]:
        text = screen(subject_of(compared))
        assert_fits(text)
        assert re.search("worse (in the )?0.1% low", unwrapped(text))
        assert re.search(r"\b164\.5(?: FPS|±3\.7)", text)


def test_a_warning_that_all_sides_share_is_given_once():
    sides = [runs(name, seed) for name, seed in (("a", 0), ("b", 10), ("c", 20))]
    for result in itertools.chain(*sides):
        result.system = replace(result.system, on_battery=True)
    assert unwrapped(screen(subject_of(sides))).count("ran on its battery") == 1


def test_an_experiment_that_has_no_round_yet_says_what_to_do():
    waiting = experiment(
        {"off": 0, "on": 0}, rounds=2, complete=False, next_side="on", next_step="Turn HAGS on"
    )
    assert "For on: Turn HAGS on. To carry on, give the same command again." in unwrapped(screen(waiting))


def test_a_capture_without_latency_says_so_and_has_no_tile_for_it():
    def no_latency(times_ms):
        times_ms["present_to_screen_time"][:] = times_ms["input_to_screen_time"][:] = float("nan")

    game = subject_of([make_capture(adjust=no_latency)])
    assert "Latency Unknown." in screen(game)
    assert [tile.name for tile in section(game, Tiles).tiles] == [
        "Average FPS",
        "1% low",
        "0.1% low",
        "Stutters",
    ]


def test_a_terminal_without_the_letter_mu_still_gets_the_unit():
    assert "12 ± 7 µs é".encode("ascii", SPELLED) == b"12 +/- 7 us ?"


def test_a_trace_that_failed_gives_its_reason_and_is_not_asked_for_again():
    result = make_result()
    for block in result.blocks[:1] + result.blocks[5:7]:
        block.tables["signals"]["deadline"][::20] -= 5_000_000
    assert "names the cause. Use --trace" in unwrapped(screen(subject_of([result])))
    result.settings = replace(result.settings, trace=True)
    for block in result.blocks:
        block.trace = BlockTrace(source="tracefs", reason="Tracing needs root.")
    text = unwrapped(screen(subject_of([result])))
    assert "Tracing needs root." in text
    assert "--trace" not in text


def test_a_reference_that_wins_on_fps_is_not_called_best_without_its_latency():
    def lag(times_ms):
        times_ms["input_to_screen_time"] += 40

    sides = [captures("generation", 0, 6, lag), captures("native", 10, 10), captures("upscaled", 20, 8)]
    compared = subject_of(sides)
    assert re.match(
        r"No side beats generation outright\..* better in average input latency", compared.page.headline
    )
    assert (
        section(compared, Table).body[1][-1].text
        == "a trade: better average input latency, worse average FPS"
    )
