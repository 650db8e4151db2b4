"""What can be checked without a browser."""

import json
import re

import numpy as np
import pytest
from msgspec.structs import replace

from framepath.actions import Measure
from framepath.analysis.distribution import percentile
from framepath.errors import FramepathError, UsageError
from framepath.findings import Reason
from framepath.reports.html.glossary import Glossary
from framepath.reports.page import Page
from framepath.reports.pages.charts import curve
from framepath.reports.pages.glossary import GLOSSARY
from framepath.reports.terminal.screen import first_screen
from framepath.reports.write import report
from framepath.results.marks import MISSING
from framepath.results.writer import save

from support import odd_results
from support.answers import subject
from support.captures import make_capture
from support.command import framepath
from support.synthetic import make_result


def report_of(folder, *results):
    """The page without its scripts, and its figures."""
    paths = [folder / f"{index}.framepath" for index in range(len(results))]
    for result, path in zip(results, paths, strict=True):
        save(result, path)
    return page_of(paths, folder / "out.html")


def page_of(sources, output):
    report(*sources, output=output, force=True)
    page = output.read_text(encoding="utf-8").partition("</footer>")[0].partition("</style>")[2]
    figures = re.findall(r'<script type="application/json">(.*?)</script>', page)
    # A finding may open with "None", and nothing else may hold it.
    assert not re.search(r"\b((?<!<dd>)None|nan|inf)\b|None<", page)
    return page, [json.loads(figure) for figure in figures]


@pytest.mark.parametrize("name", odd_results.ODD_RESULTS)
def test_a_result_with_parts_missing_reports_alone_in_a_folder_and_compared(name, tmp_path):
    save(odd_results.ODD_RESULTS[name](), path := tmp_path / "runs" / "a.framepath")
    for sources, heading in (
        ([path], "Every figure"),
        ([path.parent], "Across"),
        ([path, path], "What changed"),
    ):
        assert heading in page_of(sources, tmp_path / "out.html")[0]


def linked(text, names=()):
    glossary = Glossary(Page("", "", "", terms=GLOSSARY, names=names), hints=True)
    return re.findall(r">(.*?)</a>", glossary(text))


@pytest.mark.parametrize(
    "text",
    [
        "Measure on a real PC. Real figures need real-time rights.",
        "Use --runs 6 or --threshold 5%, and keep it in runs/a or score.csv.",
        "It was interrupted while the game runs, by spike-maker, latency_tool or Stutterfix.exe.",
        "With priority=idle, they stand side by side.",
        "Low latency mode is the same.",
        Reason("Measure again.", Measure({"runs": 3, "label": "idle"})),
    ],
)
def test_no_flag_name_or_everyday_word_is_linked_as_a_term(text):
    assert linked(text, ["low latency mode"]) == []


def test_terms_are_linked_whole():
    terms = ["backlog", "run queue", "swap chains", "frames in flight", "frame cap", "study", "steps"]
    assert linked(", ".join(terms)) == terms
    assert linked("In 6 runs it is real, but the 0.1% low is not.") == ["runs", "real", "0.1% low"]


def test_discarded_frames_are_on_the_first_screen():
    run = subject("run-on-screen")
    frames = run.summary.presentation
    said = f"{frames.discarded / (frames.discarded + frames.displayed):.0%} of the frames were discarded"
    assert frames.discarded and said in " ".join(first_screen(run.page).plain.split())


def test_what_is_missing_says_why_and_is_not_drawn(tmp_path):
    page, figures = report_of(tmp_path, odd_results.without_gpu())
    for reason in "No GPU was measured.", "There is no time to the screen. The run was headless.":
        assert reason in page
    names = {trace["name"] for figure in figures for trace in figure["data"]}
    assert "CPU work" in names and "GPU work" not in names


def test_a_mode_that_was_left_out_of_repeats_has_that_as_its_reason(tmp_path):
    for seed in range(2):
        save(make_result(seed=seed, modes=("baseline",)), tmp_path / f"{seed}.framepath")
    page = page_of([tmp_path], tmp_path / "out.html")[0]
    assert re.search(r"No [^<]*under load[^<]*\. The run left out measuring under load\.", page)


def test_a_games_page_is_named_for_the_game_and_has_no_word_of_the_benchmark(tmp_path):
    for seed in range(2):
        capture = make_capture(seed=seed, label="")
        capture.system = replace(capture.system, gpu="Some GPU")
        save(capture, tmp_path / f"{seed}.framepath")
    page = page_of([tmp_path], tmp_path / "out.html")[0]
    assert "Some GPU" not in re.search("<h1>.*?</h1>", page)[0]
    assert "A software signal" not in page and "<dt>Frame time</dt>" in page


def test_a_capture_without_display_times_says_so(tmp_path):
    capture = make_capture(frames=30)
    for column in "display_interval_ns", "present_to_screen_time_ns", "displayed":
        capture.blocks[0].tables["presents"][column][:] = MISSING
    page, figures = report_of(tmp_path, capture)
    assert "t say when frames reached the screen." in page
    assert "Too few frames" in page
    assert [trace["name"] for trace in figures[0]["data"]] == ["Frame time", "Typical"]


@pytest.mark.parametrize("count", [10, 499, 500, 6000])
def test_a_curve_has_the_summarys_percentiles_and_ends_at_the_slowest_frame(count):
    values_ms = np.append(np.random.default_rng(0).lognormal(0, 1, count), np.nan)
    line = curve("", values_ms, 0)
    levels_ms = dict(zip(line.x.round(6)[:-4], line.y[:-4], strict=True))
    assert list(line.y[-4:]) == list(np.sort(values_ms)[-5:-1])
    for n, percent in (2, 50), (10, 90), (100, 99), (1000, 99.9):
        assert levels_ms.get(n) == pytest.approx(percentile(values_ms, percent))


def test_a_folder_shows_its_middle_run_in_detail(tmp_path):
    for seed, factor in enumerate((1.5, 2, 1)):

        def slow(mode, round_index, times_ms, factor=factor):
            for values_ms in times_ms.values():
                values_ms *= factor

        save(make_result(seed=seed, modes=("baseline",), adjust=slow), tmp_path / f"{seed}.framepath")
    assert "Run 1 in detail" in page_of([tmp_path], tmp_path / "out.html")[0]


def test_unlike_things_are_refused_and_nothing_is_written(tmp_path):
    result = make_result(blocks=1, signals=10)
    with pytest.raises(FramepathError, match="measure different things"):
        report_of(tmp_path, result, make_capture(frames=10))
    result.system = replace(result.system, gpu="Another GPU")
    save(result, tmp_path / "1.framepath", force=True)
    with pytest.raises(FramepathError, match="mixes machines"):
        report(tmp_path, output=tmp_path / "out.html")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0.framepath", "1.framepath"]


@pytest.mark.portable
def test_no_result_is_overwritten(tmp_path):
    for name in "runs/a", "other":
        save(make_result(blocks=1, signals=10), tmp_path / f"{name}.framepath")
    for name, message in ("runs/a", "is an input"), ("other", "named like a result"):
        with pytest.raises(UsageError, match=message):
            report(tmp_path / "runs", output=tmp_path / f"{name}.framepath", force=True)
        assert (tmp_path / f"{name}.framepath").read_bytes().startswith(b"SQLite")


@pytest.mark.portable
def test_the_command_overwrites_only_with_force(tmp_path):
    save(make_result(blocks=1, signals=10), tmp_path / "a.framepath")
    (tmp_path / "a.html").write_text("mine", encoding="ascii")
    assert "--force" in framepath("report", "a.framepath", "-o", "a.html", cwd=tmp_path, expect=1).stderr
    done = framepath("report", "a.framepath", "-o", "a.html", "--force", cwd=tmp_path)
    assert done.stdout == ""
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert page.startswith("<!doctype html>")
    assert tmp_path.name not in page
