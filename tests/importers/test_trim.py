"""A trim and the chosen program are kept beside the whole log, so each can be changed or undone."""

import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from framepath import FramepathError, UsageError, import_capture, load, summarize, trim
from framepath.cli import app
from framepath.reports.subject import subject_of
from framepath.results import writer

from support.captures import LOGS, mangohud_log, simulate, table, text
from support.synthetic import make_result

PLAY_MS = np.full(1800, 1000 / 60)
PLAY_MS[[400, 1200]] = 120, 600
PLAY_FPS = 1000 / PLAY_MS.mean()
LOADING_MS, MENU_MS = np.full(6, 600.0), np.full(6000, 1000 / 600)


def saved(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    log = path.with_suffix(".csv")
    log.write_text(text(rows))
    import_capture(log, path.with_suffix(".framepath"), **options)
    return path.with_suffix(".framepath")


def game(path, *parts_ms):
    return saved(path, mangohud_log(np.concatenate(parts_ms)))


@pytest.mark.parametrize(
    "parts_ms",
    [(LOADING_MS, PLAY_MS), (MENU_MS, PLAY_MS), (PLAY_MS[:900], LOADING_MS, PLAY_MS[900:], MENU_MS)],
)
def test_the_steady_part_is_shown_beside_the_whole_and_can_be_taken(tmp_path, parts_ms):
    path = game(tmp_path / "game", *parts_ms)
    whole = summarize(path)
    assert whole["capture"]["average_fps"] == pytest.approx(1000 / np.concatenate(parts_ms).mean(), rel=1e-4)
    assert [(each["code"], each["action"]["steady"]) for each in whole["warnings"]] == [
        ("not_all_play", True)
    ]
    assert f"steady part averaged {PLAY_FPS:.1f} FPS" in subject_of([path]).page.headline
    for _ in range(2):
        steady = summarize(trim(path, steady=True))
        capture = steady["capture"]
        assert (capture["frames"], capture["stutters"]["count"], steady["warnings"]) == (1800, 2, [])
        assert capture["duration_s"] == pytest.approx(PLAY_MS[1:].sum() / 1000, rel=1e-4)
        assert {key: capture[key] for key in whole["capture"]["steady"]} == whole["capture"]["steady"]
    assert summarize(trim(path, undo=True)) == whole


def test_each_result_of_a_study_gets_its_own_range(tmp_path):
    paths = [
        game(tmp_path / "a" / "low" / "1", LOADING_MS, PLAY_MS),
        game(tmp_path / "a" / "high" / "1", PLAY_MS, MENU_MS),
        game(tmp_path / "b" / "1", PLAY_MS),
        game(tmp_path / ".replaced" / "1", LOADING_MS, PLAY_MS),
    ]
    untouched = [path.read_bytes() for path in paths[2:]]
    said = CliRunner().invoke(app, ["trim", str(tmp_path), "--steady"]).stdout
    assert [summarize(path)["capture"]["frames"] for path in paths[:3]] == [1800] * 3
    assert [path.read_bytes() for path in paths[2:]] == untouched
    assert (said.count(f"{PLAY_FPS:.1f} FPS"), said.count("Unchanged")) == (3, 1)


def test_passes_that_differ_only_in_their_breaks_are_one_setting(tmp_path):
    for number, lead_ms in enumerate([LOADING_MS, MENU_MS, np.tile(LOADING_MS, 3)], 1):
        game(tmp_path / "logs" / f"high-{number}", lead_ms, PLAY_MS).unlink()
    import_capture(tmp_path / "logs", tmp_path / "results")
    assert [
        warning["runs"]
        for warning in summarize(tmp_path / "results")["warnings"]
        if warning["code"] == "not_all_play"
    ] == [3]


def test_a_later_trim_gives_what_an_import_of_that_range_gives(tmp_path):
    rows = mangohud_log(np.full(1000, 10.0))
    for row in rows[503:]:
        row[6] = "100"
    rows[100][5] = "99999"
    path = saved(tmp_path / "game", rows, from_s=1, to_s=2)
    later = summarize(trim(path, from_s=6))
    assert later == summarize(import_capture(path.with_suffix(".csv"), from_s=6))
    whole = summarize(trim(path, undo=True))["capture"]
    assert [(each["gpu_power_w"], each["impossible_values"]) for each in (later["capture"], whole)] == [
        (100, {}),
        (145, {"gpu_clock_mhz": 1}),
    ]


CROWD = table(
    simulate(100)
    + simulate(300, application="rival.exe", process_id=7, seed=1)
    + simulate(200, application="chrome.exe", process_id=8, seed=2)
    + simulate(5, application="diary.exe", process_id=9, seed=3)
)


def test_the_program_can_be_chosen_again_and_again(tmp_path):
    path = saved(tmp_path / "game", CROWD, to_s=0.5)
    for name in "game", "rival", "game":
        assert summarize(trim(path, process=name)) == summarize(
            import_capture(path.with_suffix(".csv"), process=name)
        )
    with pytest.raises(FramepathError, match=r"Choose from rival.*import its log again"):
        trim(path, process="chrome")


def test_a_result_names_no_program_that_could_not_be_the_game(tmp_path):
    stored = saved(tmp_path / "game", CROWD).read_bytes()
    assert [name in stored for name in (b"game.exe", b"chrome", b"diary")] == [True, False, False]
    assert b"rival" not in saved(tmp_path / "recorded", CROWD, process=4242).read_bytes()


@pytest.mark.parametrize("name", ["format-1-capture", "1.1.0-capture"])
def test_an_older_releases_result_is_trimmed_and_comes_back_whole(tmp_path, name):
    path = shutil.copy(LOGS.parent / f"{name}.framepath", tmp_path)
    whole = summarize(path)["capture"]
    middle_s = (whole["from_s"] or 0) + whole["duration_s"] / 2
    assert summarize(trim(path, from_s=middle_s))["capture"]["frames"] == pytest.approx(
        whole["frames"] / 2, rel=0.1
    )
    floor = {"imported_from_s": whole["from_s"], "imported_to_s": whole["to_s"]}
    assert summarize(trim(path, undo=True))["capture"] == whole | floor


def test_nothing_changes_unless_every_result_can(tmp_path):
    long, short = game(tmp_path / "a", PLAY_MS), game(tmp_path / "b", PLAY_MS[:100])
    before = long.read_bytes()
    with pytest.raises(FramepathError, match=f"No frame of .*{short.name}"):
        trim(tmp_path, from_s=10)
    writer.save(make_result(blocks=2), tmp_path / "c.framepath")
    with pytest.raises(FramepathError, match="not a game's capture"):
        trim(tmp_path, from_s=1)
    assert long.read_bytes() == before


def test_an_interrupted_trim_loses_nothing(tmp_path, monkeypatch):
    path = game(tmp_path / "a", PLAY_MS)
    before = path.read_bytes()

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(writer, "checksum", interrupt)
    with pytest.raises(KeyboardInterrupt):
        trim(path, from_s=10)
    assert (path.read_bytes(), load(path).capture.from_s) == (before, None)


@pytest.mark.parametrize("options", [{}, {"undo": True, "steady": True}, {"from_s": 3, "to_s": 2}])
def test_senseless_options_are_refused(options):
    with pytest.raises(UsageError):
        trim("absent.framepath", **options)
