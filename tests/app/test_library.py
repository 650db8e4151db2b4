"""The library, in Chromium, on the real server."""

import json
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from framepath.app import library as module
from framepath.reports.write import report
from framepath.results.file import checksum
from framepath.results.reader import load
from framepath.results.writer import save

from support.app import Served
from support.browsing import assert_accessible, assert_fits
from support.command import framepath_json
from support.library import click, click_twice, names, restart, row
from support.synthetic import make_result

pytestmark = pytest.mark.linux

FIXTURES = Path(__file__).parents[1] / "fixtures"
STRANGE = '"><img src=x onerror=alert(1)>{{7*7}}\u202e'
SHOWN = r'"><img src=x onerror=alert(1)>{{7*7}}\u202e'


def result(day, label, extra_ms=0.0, **facts):
    def slower(mode, _round, times_ms):
        if mode != "performance":
            times_ms["cpu_processing"] += extra_ms

    made = make_result(seed=day, blocks=2, label=label, adjust=slower)
    return replace(made, created_utc=f"2026-03-{day:02}T12:00:00+00:00", system=replace(made.system, **facts))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with Served(home / "library", home, env={"TZ": "UTC"}) as app:
        yield app


@pytest.fixture
def library(served):
    """Three runs on one driver, and three slower ones on the next."""
    shutil.rmtree(served.library)
    for day in range(1, 7):
        made = result(day, "old", driver="550") if day < 4 else result(day, "new", 0.3, driver="560")
        save(made, served.library / f"{day}.framepath")
    return served.library


@pytest.fixture
def tab(tabs, served, library):
    page = tabs.new_page()
    page.goto(f"{served.address}library")
    return page


def test_an_entry_has_its_date_figures_and_trust_and_a_damaged_one_its_reason(tab, library):
    (library / "cut.framepath").write_bytes((library / "1.framepath").read_bytes()[:5000])
    shutil.copytree(FIXTURES / "1.1.0-experiment", library / "test")
    (library / "test/experiment.json").write_text("{")
    save(replace(result(7, "cut short"), complete=False), library / "7.framepath")
    save(result(8, ""), library / "repeats/run-001.framepath")
    tab.reload()
    assert sorted(names(tab)) == sorted(
        ["cut.framepath", "test", "repeats", "cut short", *["new", "old"] * 3]
    )
    median_ms = framepath_json("show", library / "6.framepath")["latency_path"]["baseline"]["core_latency"]
    assert all(
        part in row(tab, "new").inner_text() for part in ("6 Mar 2026", f"{median_ms['p50_ms']:.2f} ms")
    )
    assert row(tab, "cut short").locator(".badge").inner_text() == "Unfinished"
    assert "cut.framepath is damaged or cut short" in row(tab, "cut.framepath").inner_text()
    assert "damaged" in row(tab, "test").inner_text()
    assert_accessible(tab)
    assert_fits(tab)
    click(tab, "repeats", "link")
    assert tab.locator("h1").inner_text() == "repeats"


def test_the_chart_has_this_pcs_runs_and_marks_what_changed(tab, library):
    save(result(9, "a friend's", cpu="Another"), library / "added/friend.framepath")
    save(result(10, "a twin's", driver="570"), library / "added/twin.framepath")
    tab.reload()
    click(tab, "See the chart, and what changed", "link")
    tab.wait_for_selector("body.drawn")
    chart = tab.locator(".chart").first
    values_ms = chart.evaluate("chart => chart.data[0].y")
    assert len(values_ms) == 6 and min(values_ms[3:]) > max(values_ms[:3])
    said = tab.locator("main").text_content()
    assert "560" in said and not any(theirs in said for theirs in ("a friend's", "a twin's"))
    assert_accessible(tab)
    chart.locator(".point").last.hover(force=True)
    chart.locator(".point").last.click(force=True)
    tab.wait_for_url("**/report?*")
    assert tab.locator("h1").inner_text() == "new"


def test_ticked_repeats_form_sides_and_the_report_is_saved_in_three_forms(tab, served, tmp_path):
    assert tab.locator("#compare").is_disabled()
    for name in "new", "old":
        row(tab, name).get_by_text("Tick all 3").click()
    click(tab, "Compare")
    saved = {}
    for form in "report", "picture", "Markdown":
        with tab.expect_download() as download:
            tab.get_by_role("link", name=f"Save the {form}").click()
        saved[Path(download.value.suggested_filename).suffix] = download.value.path().read_bytes()
    assert saved[".png"].startswith(b"\x89PNG")
    assert served.root.encode() not in saved[".html"] and b"Save the picture" not in saved[".html"]
    sides = [[served.library / f"{day}.framepath" for day in days] for days in ((1, 2, 3), (4, 5, 6))]
    assert saved[".md"] == report(*sides, output=tmp_path / "same.md").read_bytes()
    assert "slower" in tab.locator("body").inner_text()
    click(tab, "Library", "link")


def test_unlike_runs_under_one_name_are_sides_that_say_what_differs(tab, library):
    save(result(7, "old", driver="560"), library / "7.framepath")
    tab.reload()
    row(tab, "old").get_by_text("Tick all 4").click()
    click(tab, "Average them")
    assert "old (driver 560)" in tab.locator("#answer").inner_text()
    click(tab, "Reference and title", "link")
    assert tab.locator("fieldset label").all_inner_texts() == ["old (driver 550)", "old (driver 560)"]


def test_two_results_of_one_name_are_compared_and_swapped_and_titled(tab):
    for box in tab.get_by_role("checkbox").all()[:2]:
        box.check()
    click(tab, "Compare")
    click(tab, "Swap the sides", "link")
    click(tab, "Reference and title", "link")
    assert tab.locator("fieldset label").all_inner_texts() == ["new (2)", "new (1)"]
    tab.get_by_label("new (1)").check()
    tab.get_by_label("Title").fill("<My> review")
    click(tab, "Show the report")
    assert tab.locator("h1").inner_text() == "<My> review"
    assert "reference=new+%282%29" in tab.get_by_text("Swap the sides").get_attribute("href")
    with tab.expect_download() as download:
        tab.get_by_text("Save the Markdown").click()
    assert "review" in download.value.path().read_text().splitlines()[0]


def test_the_list_is_searched_sorted_and_grouped_and_says_whose_pc(tab, library):
    save(result(7, "old", driver="550"), library / "added/Sam/twin.framepath")
    save(result(8, "copied in", cpu="Another"), library / "repeats/run.framepath")
    save(replace(result(9, "mine"), started_by="app"), library / "9.framepath")
    (library / "added/This PC/Doom").mkdir(parents=True)
    shutil.copy(FIXTURES / "1.1.0-capture.framepath", library / "added/This PC/Doom")
    tab.reload()

    def choose(label, option):
        with tab.expect_navigation():
            tab.get_by_label(label).select_option(label=option)

    whose = [text.split(":")[0] for text in tab.locator(".entry .whose").all_inner_texts()]
    assert Counter(whose) == {"This PC": 8, "Sam": 1, "Another PC": 1}
    choose("Group by", "Game")
    assert tab.locator(".group h2").all_inner_texts() == ["Doom", "Not a game"]
    tab.get_by_text("Tick it").click()
    row(tab, "mine").get_by_role("checkbox").check()
    tab.get_by_text("is a game's log. Tick only one kind.").wait_for()
    assert tab.locator("#compare").is_disabled()
    choose("Sort by", "Oldest")
    assert names(tab)[1:4] == ["old"] * 3
    choose("Group by", "PC")
    tab.get_by_role("searchbox").fill("OLD")
    click(tab, "Search")
    assert [text.split(":")[0] for text in tab.locator(".group h2").all_inner_texts()] == ["This PC", "Sam"]
    row(tab, "old").get_by_text("Tick all 4").click()
    click(tab, "Compare")
    click(tab, "Reference and title", "link")
    assert tab.locator("fieldset label").all_inner_texts() == ["old (This PC)", "old (Sam)"]


def test_renaming_to_a_name_in_use_asks_first_and_is_undone_after_a_restart(tab, served):
    row(tab, "new").get_by_text("Tick all 3").click()
    click(tab, "Rename")
    tab.get_by_label("New name").fill("old")
    click(tab, "Rename")
    assert "in use, by 3 other results" in tab.get_by_role("alert").inner_text()
    assert load(served.library / "6.framepath").label == "new"
    click_twice(tab, "Rename anyway")
    assert names(tab) == ["old"] * 6
    restart(tab, served)
    tab.get_by_text("Renamed results").click()
    assert "new became old" in tab.locator(".deletion").inner_text()
    click_twice(tab, "Change back")
    assert names(tab) == ["new"] * 3 + ["old"] * 3 and not tab.get_by_role("alert").count()


def test_a_deletion_is_sent_once_and_back_ticks_nothing(tab):
    row(tab, "new").get_by_text("Tick all 3").click()
    click_twice(tab, "Delete")
    assert tab.locator(".message span").all_inner_texts() == ["Deleted 3 results."]
    tab.go_back()
    tab.reload()
    assert names(tab) == ["old"] * 3 and not tab.locator(":checked[name=entry]").count()
    tab.get_by_text("Deleted results").click()
    assert re.fullmatch(
        r"new \(3 results\)\s+Deleted on \d+ \w+ \d{4}, [\d:]+", tab.locator(".deletion span").inner_text()
    )


def stored(path):
    with closing(sqlite3.connect(path)) as db:
        return {
            name: data
            for table in ("records", "series")
            for name, data, _ in db.execute(f"SELECT * FROM {table}")
        }


def test_renaming_by_keyboard_changes_the_label_and_nothing_else(tab, library):
    path = library / "6.framepath"
    record = json.dumps(json.loads(stored(path)["result"]) | {"from_a_later_release": [1]}).encode()
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "UPDATE records SET json=?, crc32=? WHERE name='result'", (record, checksum("result", record))
        )
    before = stored(path)
    tab.get_by_role("checkbox").first.focus()
    for key in "Space", "Shift+Tab", "Shift+Tab":
        tab.keyboard.press(key)
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    tab.wait_for_function("() => document.activeElement.selectionEnd === 3")
    tab.keyboard.insert_text(STRANGE)
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    after = stored(path)
    assert json.loads(after.pop("result")) == json.loads(before.pop("result")) | {"label": STRANGE}
    assert after == before and load(path).label == STRANGE
    assert names(tab)[0] == SHOWN and not tab.locator("img").count()
    click(tab, SHOWN, "link")
    assert tab.locator("h1").inner_text() == SHOWN


def test_a_deletion_is_undone_at_once_or_later_until_it_is_made_final(tab, library):
    before = {path: path.read_bytes() for path in library.iterdir()}

    def delete_the_new():
        row(tab, "new").get_by_text("Tick all 3").click()
        click(tab, "Delete")
        assert names(tab) == ["old"] * 3

    delete_the_new()
    tab.wait_for_function("() => document.activeElement.textContent === 'Undo'")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    assert {path: path.read_bytes() for path in library.glob("*.framepath")} == before

    delete_the_new()
    save(result(9, "in its place"), library / "6.framepath")
    tab.get_by_text("Deleted results").click()
    click(tab, "Put back")
    assert names(tab) == ["in its place", *["new"] * 3, *["old"] * 3]

    row(tab, "new").get_by_text("Tick all 3").click()
    click(tab, "Delete")
    tab.get_by_text("Deleted results").click()
    tab.once("dialog", lambda dialog: dialog.accept())
    click(tab, "Delete these for good")
    assert len(list(library.rglob("*.framepath"))) == 4


def test_a_result_is_analysed_once_even_across_starts(library, tmp_path, monkeypatch):
    (library / "caf\udce9.framepath").write_bytes((library / "1.framepath").read_bytes())
    first = module.Library(library, tmp_path / "index").entries()
    read, read_entry = [], module.read_entry
    monkeypatch.setattr(
        module, "read_entry", lambda path, *rest: read.append(path) or read_entry(path, *rest)
    )
    assert module.Library(library, tmp_path / "index").entries() == first and len(first) == 7
    save(result(1, "replaced"), library / "1.framepath", force=True)
    assert "replaced" in [entry.name for entry in module.Library(library, tmp_path / "index").entries()]
    assert read == [library / "1.framepath"]
