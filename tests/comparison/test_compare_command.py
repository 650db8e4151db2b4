import csv
import io
import json
import os
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from framepath import compare
from framepath.analysis.figures import FIGURES, Figure, Statistic
from framepath.cli import app
from framepath.errors import UsageError
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import first_screen, whole_page
from framepath.results.experiment import RECORD_NAME
from framepath.results.writer import save

from support.captures import make_capture
from support.command import COMMAND, framepath

LABEL = "=1+1</script><b>[red]\x1b[2J"


def invoke(*arguments):
    return CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def before(folder, repeats):
    return folder("before", repeats(seed=100, label=""))


@pytest.fixture(scope="module")
def after(folder, repeats):
    return folder("after", repeats(label=LABEL, add_ms={"cpu_processing": 0.1}))


@pytest.fixture(scope="module")
def other_card(folder, repeats):
    change = {"system": {"gpu": "NVIDIA GeForce RTX 5090 Laptop GPU"}, "calibration": {"complexity": 557.25}}
    return folder("card", repeats(seed=20, scale={"gpu": 2}, change=change))


def test_the_answer_comes_first_and_fits_a_narrow_legacy_terminal(before, after):
    text = framepath(
        "compare", before, after, "--full", env={"COLUMNS": "80", "PYTHONIOENCODING": "cp437"}
    ).stdout
    lines = text.splitlines()
    assert lines[0].startswith("=1+1</script><b>[red]\\x1b[2J against before")
    assert "(18%) slower than before in idle latency; " in " ".join(text.split())
    assert max(map(len, lines)) <= 80
    assert "?" not in text
    assert "=1+1</script><b>[red]\\x1b[2J" in text
    row = next(line for line in lines if line.startswith("CPU work "))
    assert re.search(r" 0\.200 to 0\.300 ms \S+ +worse$", row)


def test_the_gate_sets_the_exit_code_and_leaves_the_json_clean(before, after, other_card):
    done = framepath("compare", before, after, "--json", "--fail-on-regression", expect=3)
    assert json.loads(done.stdout) == compare(before, after)
    assert str(before.parent.name) not in done.stdout
    assert "regression" in done.stderr
    assert "Gate for before: pass" in invoke(after, before, "--fail-on-regression").stdout
    assert invoke(after, before, "--fail-on-regression").exit_code == invoke(before, after).exit_code == 0
    assert invoke(before, before, other_card, "--fail-on-regression").exit_code == 4
    assert invoke(before, after, other_card, "--fail-on-regression").exit_code == 3


def test_many_sides_as_csv(before, after, other_card):
    done = invoke(before, after, other_card, "--csv", "--metric", "baseline.cpu_processing.p50")
    a, b, c = csv.DictReader(io.StringIO(done.stdout))
    assert (a["label"], a["score.verdict"], b["label"]) == ("before", "", "'=1+1</script><b>[red]\\x1b[2J")
    assert b["baseline.cpu_processing.p50.verdict"] == c["performance.gpu.p50.verdict"] == "slower"
    low_ms, value_ms, high_ms = (
        float(c[f"performance.gpu.p50{name}_ms"]) for name in (".ci_low", "", ".ci_high")
    )
    assert low_ms < value_ms < high_ms == pytest.approx(2, rel=0.02)
    assert (c["complexity"], c["gpu_clock_mhz"], c["loaded.core_latency.p50.delta_ms"]) == (
        "557.25",
        "1980.0",
        "",
    )
    assert "can't rank GPUs" in " ".join(done.stderr.split())


def test_many_sides_in_one_table(before, after, other_card):
    text = whole_page(subject_of([before, after, other_card]).page).plain
    assert "can't rank GPUs" in " ".join(text.split())
    rows = [line for line in text.splitlines() if re.match(r"\d[* ] ", line)]
    assert [row[:2] for row in rows] == ["1*", "2*", "3 "]
    assert "it hurts" in rows[2]


def test_missing_figures_print_as_missing(repeats):
    unlike = subject_of([repeats(1, signals=20), repeats(1, modes=("baseline",), screen=True)])
    assert "Not compared: Present call (- to 0.030 ms)" in " ".join(whole_page(unlike.page).plain.split())
    for sides in repeats(2, blocks=0, complete=False), [make_capture(seed=n, frames=30) for n in range(3)]:
        page = subject_of(sides).page
        assert not re.search(r"\b(None|nan)\b", first_screen(page).plain + whole_page(page).plain)


def test_bad_requests_get_a_sentence(before, after):
    assert "two sides" in framepath("compare", before, expect=2).stderr
    assert "Choose one" in framepath("compare", before, after, "--json", "--csv", expect=2).stderr


def test_a_mixed_folder_is_refused_by_name(before, folder, repeats):
    mixed = folder("mixed", repeats(2) + repeats(1, change={"system": {"driver": "2"}}))
    assert f"{mixed} mixes machines or settings" in framepath("compare", before, mixed, expect=1).stderr


def test_comparing_needs_no_compiler():
    code = (
        "import sys, framepath.reports.subject, framepath.reports.terminal.screen;"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], stdin=subprocess.DEVNULL).returncode == 0


def test_an_experiments_folder_is_left_to_show(tmp_path):
    (tmp_path / RECORD_NAME).touch()
    with pytest.raises(UsageError, match="framepath show"):
        invoke(tmp_path)


def test_a_folder_of_folders_gives_the_sides(repeats, tmp_path):
    for index, name in enumerate(("low", "high")):
        save(repeats(1, seed=index, signals=20)[0], tmp_path / name / "1.framepath")
    comparison = json.loads(invoke(tmp_path, "--json").stdout)
    assert (comparison["a"]["display_name"], comparison["b"]["display_name"]) == ("high", "low")


@pytest.mark.portable
@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_reader_that_leaves_early_does_not_change_the_gates_code(before, after, form):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "compare", before, after, "--fail-on-regression", *form]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (3, b"")


def test_a_new_figure_is_one_entry(before, after, monkeypatch, tmp_path):
    least = Statistic("min", "minimum", lambda samples_ms: float(samples_ms.min()))
    key = "baseline.cpu_processing.min"
    figure = Figure(key, "Best case", "the best case", "", "baseline", "cpu_processing", least, main=True)
    monkeypatch.setitem(FIGURES, key, figure)
    assert compare(before, after)["metrics"][key]["verdict"] == "slower"
    gated = invoke(before, after, "--metric", key, "--fail-on-regression")
    assert gated.exit_code == 3
    assert "in the best case" in " ".join(gated.stdout.split())
    assert f"{key}.verdict" in invoke(before, after, "--csv").stdout
    page = tmp_path / "page.html"
    CliRunner().invoke(app, ["report", str(before), str(after), "-o", str(page)], catch_exceptions=False)
    assert "Best case" in page.read_text(encoding="utf-8")
