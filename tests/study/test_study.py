"""A reviewer's job, from raw folders to an answer, a picture and a table."""

import csv
import io
import shutil

import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest

import framepath as api
from framepath.analysis.figures import FIGURES
from framepath.analysis.study.overall import geometric_mean
from framepath.errors import FramepathError
from framepath.reports.picture.image import draw
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import first_screen
from framepath.reports.text import short_name

from support.captures import LOGS
from support.command import framepath, framepath_json
from support.studies import GAMES, write_pass, write_study

FPS = "capture.average_fps"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    rates = write_study(folder / "logs")
    api.import_capture(folder / "logs", folder / "results")
    return folder / "results", rates


@pytest.fixture
def copy(made, tmp_path):
    return shutil.copytree(made[0], tmp_path / "results")


def mean_ratio(rates, setting, reference, games=GAMES):
    return np.exp(np.mean([np.log(np.mean(rates[g, setting]) / np.mean(rates[g, reference])) for g in games]))


def folders(folder):
    found = [path.parent.relative_to(folder).as_posix() for path in folder.rglob("*.framepath")]
    return {name: found.count(name) for name in found}


@pytest.mark.parametrize("layout", ["{setting}/{game}/{run}.csv", "{game}-{setting}-{run}.csv"])
def test_every_layout_gives_the_same_answer_and_charts(made, tmp_path, layout):
    write_study(tmp_path / "logs", layout)
    printed = framepath("import", tmp_path / "logs", "-o", tmp_path / "results").stdout
    assert "Doom medium 3 160." in " ".join(printed.split())
    own, usual = subject_of([tmp_path / "results"]), subject_of([made[0]])
    assert (own.as_json(), own.page.answer) == (usual.as_json(), usual.page.answer)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["logs", "results"]


def test_the_mean_across_games_is_numpys(made):
    results, rates = made
    study = framepath_json("compare", results, "--reference", "Medium")
    assert (study["kind"], study["reference"], list(study["games"])) == ("study", "medium", list(GAMES))
    assert study == framepath_json("show", results, "--reference", "medium")
    assert [pair["rates"] for pair in study["games"]["Doom"]] == [
        pair["rates"] for pair in api.compare(results / "Doom", reference="medium")
    ]
    for setting in "high", "low":
        own = study["overall"][setting][FPS]
        assert own["ci_low"] < own["ratio"] == pytest.approx(mean_ratio(rates, setting, "medium"), rel=1e-9)
    assert "high, low, medium" in framepath("show", results, "--reference", "ultra", expect=2).stderr


def test_the_interval_covers_the_truth_about_19_times_in_20():
    rng, covered = np.random.default_rng(1), 0
    truth = np.array([[60, 90], [140, 150], [90, 120]])
    for passes in truth[:, :, None] * rng.normal(1, [[[0.01]], [[0.02]], [[0.04]]], (1000, 3, 2, 3)):
        ratio = geometric_mean(FIGURES[FPS], passes.tolist())
        covered += ratio.ci_low < np.prod(truth[:, 1] / truth[:, 0]) ** (1 / 3) < ratio.ci_high
    assert 930 <= covered <= 980


def test_a_missing_cell_is_shown_and_its_game_is_left_out_of_every_mean(made, copy):
    shutil.rmtree(copy / "Doom" / "low")
    subject = subject_of([copy])
    expected = mean_ratio(made[1], "medium", "high", ["Cyberpunk 2077", "Far Cry 6"])
    assert subject.as_json()["overall"]["medium"][FPS]["ratio"] == pytest.approx(expected)
    assert subject.as_json()["missing"] == {"Doom": ["low"]}
    assert "missing" in first_screen(subject.page).plain
    assert "low missing" in draw(subject.page).words
    assert "--reference" in framepath("compare", copy, "--fail-on-regression", expect=2).stderr
    done = framepath("compare", copy, "--reference", "high", "--csv", "--fail-on-regression", expect=4)
    rows = {(row["game"], row["name"]): row for row in csv.DictReader(io.StringIO(done.stdout))}
    assert (len(rows), rows["Doom", "low"]["runs"], rows["Doom", "low"][FPS]) == (9, "0", "")


def test_a_stray_log_changes_no_mean(made, copy, tmp_path):
    write_pass(tmp_path / "stray.csv", 500, application="DOOMx64.exe")
    api.import_capture(tmp_path / "stray.csv", copy, append=True)
    assert folders(copy)["Doom/stray"] == 1
    assert api.summarize(copy)["overall"] == api.summarize(made[0])["overall"]


def test_recordings_kept_by_setting_and_then_game_are_the_same_study(made, tmp_path):
    for game, setting in made[1]:
        shutil.copytree(made[0] / game / setting, tmp_path / setting / game)
    assert api.summarize(tmp_path)["overall"] == api.summarize(made[0])["overall"]


def test_the_earliest_setting_is_the_reference(tmp_path):
    for game in "doom", "quake":
        for hour, setting in (10, "zen"), (11, "cachy"):
            write_pass(
                tmp_path / "logs" / setting / f"{game}_2026-01-05_{hour}-00-00.csv", 60, application=game
            )
    api.import_capture(tmp_path / "logs", tmp_path / "results")
    study = api.summarize(tmp_path / "results")
    assert (study["reference"], list(study["games"])) == ("zen", ["doom", "quake"])
    assert study["overall"]["cachy"][FPS]["ci_low"] is None


def test_runs_under_another_cap_are_kept_apart(tmp_path):
    out, told = tmp_path / "out", []
    for run, fps in enumerate([120, 120, 144, 144, 120]):
        write_pass(tmp_path / f"{run}.csv", fps, seed=run)
        api.import_capture(tmp_path / f"{run}.csv", out, append=True, progress=told.append)
    (apart,) = (path for path in out.iterdir() if path.is_dir())
    assert (folders(out), len(told)) == ({".": 3, apart.name: 2}, 2)
    for path in list(apart.iterdir()):
        shutil.move(path, out)
    with pytest.raises(FramepathError, match="too unlike to be repeats"):
        api.summarize(out)


def test_a_picture_stands_alone_and_chooses_nothing(made, tmp_path):
    for source, game in (
        (made[0], "Doom"),
        (made[0] / "Doom", "DOOMx64"),
        (made[0] / "Doom" / "low", "DOOMx64"),
    ):
        words = draw(subject_of([source]).page).words
        assert all(
            each in words for each in (game, "2560x1440", "RTX 4070", "95% interval", "slowest frames")
        )
        assert not any(each in words.lower() for each in ("thousandth", "keep", "choice", "framepath report"))
    assert "Keep" not in subject_of([made[0]]).page.next_step.text


@pytest.mark.parametrize("inside", ["", "Doom", "Doom/low"])
def test_a_report_takes_a_title_and_figures(made, tmp_path, inside):
    options = "--title", "<My> review", "--metric", "capture.frame_time.p99"
    for name in "a.md", "a.html":
        framepath("report", made[0] / inside, "-o", tmp_path / name, *options)
    text = (tmp_path / "a.md").read_text(encoding="utf-8")
    assert text.startswith(r"### \<My\> review")
    assert "Slowest-1% frame time" in text
    assert "&lt;My&gt; review" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_long_names_keep_the_words_that_tell_them_apart():
    names = [
        f"1440p ultra preset with DLSS {mode} and ray tracing on at launch"
        for mode in ("Quality", "Balanced")
    ]
    names.append(names[0].replace("tracing on", "tracing off"))
    short = [short_name(name, names, 30) for name in names]
    assert max(map(len, short)) <= 30
    for text, words in zip(short, [{"Quality", "on"}, {"Balanced"}, {"off"}], strict=True):
        assert words <= set(text.split())


def test_a_study_is_one_table(copy, tmp_path):
    (copy / "Doom" / "low").rename(copy / "Doom" / "=low, 'sic'")
    loaded = api.load(copy)
    table = loaded.table()
    assert (len(loaded), len(table), table.column_names[:4]) == (
        27,
        27 * 600,
        ["game", "side", "run", "round"],
    )
    assert (
        table.slice(600, 1).to_pylist()[0].items()
        >= {"game": "Cyberpunk 2077", "side": "high", "run": 2}.items()
    )
    assert pyarrow.parquet.read_table(api.export(loaded, tmp_path / "a.parquet")) == table
    read = pyarrow.csv.read_csv(api.export(copy, tmp_path / "a.csv"))
    assert set(read["side"].to_pylist()) == {"high", "medium", "low", "'=low, 'sic'"}
    assert api.summarize(loaded)["kind"] == "study"
    with pytest.raises(FramepathError, match="holds one result"):
        api.export(copy, tmp_path / "a.pftrace")
    assert not (tmp_path / "a.pftrace").exists()


def test_an_experiment_is_one_table_and_takes_another_reference():
    folder = LOGS.parent / "1.1.0-experiment"
    table, summary = api.load(folder).table(), api.summarize(folder)
    sides = [side["name"] for side in summary["plan"]]
    assert list(dict.fromkeys(table["side"].to_pylist())) == sides
    assert set(table["round"].to_pylist()) == set(range(summary["rounds"]))
    assert table["game"].null_count == len(table)
    assert api.summarize(folder, reference=sides[1])["reference"] == sides[1]
