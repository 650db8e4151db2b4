"""Adding, trimming and comparing games' logs, in Chromium, on the real server."""

import io
import shutil
from collections import Counter
from pathlib import Path

import pytest

from framepath.app import adding, renaming, trash
from framepath.app.history import own_runs
from framepath.app.library import Library
from framepath.app.selection import Selection, problem_with, sides_of
from framepath.results.reader import load

from support.app import Served
from support.browsing import assert_accessible, assert_fits
from support.library import assert_plain, click, click_twice, names, restart, row
from support.studies import HEADER, write_pass, write_study

FIXTURES = Path(__file__).parents[1] / "fixtures"
in_a_browser = pytest.mark.linux


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with Served(home / "library", home) as app:
        yield app


@pytest.fixture
def tab(tabs, served):
    shutil.rmtree(served.library)
    served.library.mkdir()
    page = tabs.new_page()
    page.goto(f"{served.address}library")
    return page


def drop(tab, *paths):
    """As from a file manager, so a folder arrives as one."""
    session = tab.context.new_cdp_session(tab)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    with tab.expect_navigation():
        for step in "dragEnter", "dragOver", "drop":
            session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 200, "data": data})


def overview(tab):
    return [line.split("\t") for line in tab.locator("#overview tr").all_inner_texts()]


def kept(served):
    return [load(path) for path in sorted(served.library.glob("added/**/*.framepath"))]


def write_log(path, **programs):
    """Each program's frame times, in ms."""
    rows = []
    for process, (name, times_ms) in enumerate(programs.items(), 1):
        at_s = 0
        for time_ms in times_ms:
            at_s += time_ms / 1000
            rows.append((at_s, f"{name}.exe,{process},0x{process},{at_s:.7f},{time_ms},{time_ms},0\n"))
    path.write_text(HEADER + "".join(line for _, line in sorted(rows)))
    return path


@in_a_browser
def test_a_dropped_folder_is_corrected_in_the_grid_and_kept_as_a_study(tab, served, tmp_path):
    write_study(tmp_path / "review", without=[("Doom", "medium"), ("Far Cry 6", "medium")], frames=200)
    (tmp_path / "review/notes.txt").write_text("hello")
    drop(tab, tmp_path / "review")
    restart(tab, served)
    assert names(tab) == []
    click(tab, "Check the files", "link")
    assert tab.get_by_role("alert").inner_text().startswith("review/notes.txt")
    assert overview(tab)[0] == ["Files", "high", "low", "medium"]
    assert overview(tab)[2] == ["Doom", "3", "3", "none"]
    tab.get_by_label("Setting", exact=True).nth(2).fill("Medium RT")
    tab.get_by_role("checkbox", name="Cyberpunk 2077/medium/run1.csv").uncheck()
    tab.get_by_label("Where review/Cyberpunk 2077/medium/run2.csv belongs").select_option("own")
    tab.get_by_label("whose is it?").fill("Sam")
    assert_plain(tab)
    assert_accessible(tab)
    assert_fits(tab)
    click_twice(tab, "Keep these")
    assert "Across 3 games, and against high" in tab.locator(".lead").inner_text()
    labels = Counter(result.label for result in kept(served))
    assert labels == {"high": 9, "low": 9, "Medium RT": 1, "Medium RT run2": 1}
    click(tab, "Reference and title", "link")
    tab.get_by_label("low").check()
    click(tab, "Show the report")
    assert "against low" in tab.locator(".lead").inner_text()
    for _ in range(3):
        tab.go_back()
    assert len(names(tab)) == 20 and not tab.get_by_role("alert").count()
    assert row(tab, "high").locator(".whose").inner_text().startswith("Sam: Ryzen 7")

    with tab.expect_navigation():
        tab.get_by_label("A whole folder").set_input_files(tmp_path / "review/Cyberpunk 2077")
    assert tab.locator("[name=file]:checked").count() == 1 and tab.locator(".copy").count() == 8
    click_twice(tab, "Discard")
    assert len(names(tab)) == 20 and not (served.library / adding.WAITING).exists()


@in_a_browser
def test_a_log_is_trimmed_on_its_chart_by_touch_and_its_program_chosen(tab, served, tmp_path):
    play_ms = [9.9, 10.1] * 500
    log = write_log(tmp_path / "evening.csv", doom=[500] * 6 + play_ms, quake=[20, 20.2] * 300)
    with tab.expect_navigation():
        tab.get_by_label("Files").set_input_files(log)
    click(tab, "Keep these")
    assert_plain(tab)
    click(tab, "Trim", "link")
    assert_plain(tab)
    assert_accessible(tab)
    click_twice(tab, "Keep the steady part")
    assert "100.0 FPS" in tab.locator(".lead").inner_text()

    click(tab, "Trim", "link")
    assert_fits(tab)
    box, touch = tab.locator("#trim svg").bounding_box(), tab.context.new_cdp_session(tab)
    for step, share in ("touchStart", 0.4), ("touchMove", 0.6), ("touchMove", 0.8), ("touchEnd", None):
        points = [{"x": box["x"] + share * box["width"], "y": box["y"] + 50}] if share else []
        touch.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": points})
    click(tab, "Keep this range")
    [result] = kept(served)
    assert (result.capture.from_s, result.capture.to_s) == pytest.approx((5, 10), abs=0.2)
    tab.go_back()
    assert float(tab.get_by_label("From second").input_value()) == pytest.approx(
        result.capture.from_s, abs=0.01
    )
    tab.get_by_label("quake.exe").check()
    click_twice(tab, "Use this program")
    assert kept(served)[0].capture.application == "quake.exe"
    restart(tab, served)
    assert all(part in row(tab, "evening").inner_text() for part in ("quake", "49.8"))
    drop(tab, log)
    assert "a copy of evening, in the library" in tab.locator(".copy").inner_text()
    assert tab.locator("#keep").is_disabled()


@in_a_browser
def test_an_odd_run_is_left_out_with_a_button(tab, served, tmp_path):
    for name, rates in {"off": [100] * 4, "on": [106, 106, 88, 106]}.items():
        for run, fps in enumerate(rates, 1):
            write_pass(tmp_path / f"logs/{name}/run-{run}.csv", fps, seed=(len(name), run))
    drop(tab, tmp_path / "logs")
    click(tab, "Keep these")
    assert "run 3 of on is odd" in tab.locator("#warnings").inner_text()
    click(tab, "Leave out run 3 of on", "link")
    assert tab.url.count("entry=") == 7 and "is odd" not in tab.locator("#answer").inner_text()
    assert len(kept(served)) == 8


def add(library, folder, owner=""):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    uploads = [
        adding.Upload(str(path.relative_to(folder.parent)), io.BytesIO(path.read_bytes())) for path in files
    ]
    dropped = adding.receive(library, uploads)
    chosen = {at: (file.game, file.name) for at, file in enumerate(dropped.files) if not file.copy_of}
    return adding.keep(library, dropped, chosen, owner)


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path.resolve() / "library", tmp_path / "index.json")


def test_different_games_are_not_compared_until_they_are_said_to_be_one(library, tmp_path):
    write_pass(tmp_path / "a/dx11.csv", 60, application="one.exe")
    write_pass(tmp_path / "b/dx12.csv", 70, application="two.exe")
    paths = add(library, tmp_path / "a") + add(library, tmp_path / "b")
    assert "different games" in problem_with(library.entries())
    key = renaming.rename(library, paths[1:], "dx12", "one")
    assert problem_with(library.entries()) is None
    assert renaming.undo(library, key) == 1
    assert sorted(entry.game for entry in library.entries()) == ["one", "two"]


def test_logs_of_one_name_and_unlike_rates_are_never_averaged(library, tmp_path):
    for fps in 60, 144:
        write_pass(tmp_path / f"{fps}/log.csv", fps)
        add(library, tmp_path / str(fps))
    sides = sides_of(library, Selection(list(library.paths())))
    assert sides.names == ["log (60 FPS)", "log (144 FPS)"]


def test_a_dropped_experiment_stays_whole_and_is_added_once(library):
    assert len(add(library, FIXTURES / "1.1.0-experiment", "Sam")) == 1
    assert add(library, FIXTURES / "1.1.0-experiment") == []
    assert [(entry.kind, entry.owner, entry.complete) for entry in library.entries()] == [
        ("experiment", "Sam", True)
    ]


def test_a_library_of_1_1_0_opens_whole(library, tmp_path):
    shutil.copytree(FIXTURES / "1.1.0-app", tmp_path, dirs_exist_ok=True)
    library = Library(library.folder, library.index_path)
    before = {path: path.read_bytes() for path in library.folder.rglob("*.framepath")}
    entries = {entry.name: entry for entry in library.entries()}
    kinds = {"My run": "run", "Friend": "run", "V-Sync off": "game", "mode-composed": "game"}
    assert {name: entry.kind for name, entry in entries.items()} == kinds
    assert entries["V-Sync off"].tiles[0].value == "118.1" and all(
        each.machine for each in own_runs([*entries.values()])
    )
    for entry in entries.values():
        assert sides_of(library, Selection([entry.key])).subject("").page.title == entry.name
    assert {path: path.read_bytes() for path in before} == before
    [deletion] = trash.deletions(library)
    assert list(deletion.names) == ["Evening session"] and trash.restore(library, deletion.key) == 1

    # A friend's run is not this PC's, even where it comes back to find its file's name taken.
    [path] = library.find([entries["Friend"].key])
    key = trash.delete(library, [path])
    path.write_text("in its place")
    trash.restore(library, key)
    assert [entry.name for entry in own_runs(library.entries())] == ["My run"]

    (tmp_path / "again").mkdir()
    shutil.copy(FIXTURES / "logs/ripple-none.csv", tmp_path / "again")
    assert add(library, tmp_path / "again") == []
