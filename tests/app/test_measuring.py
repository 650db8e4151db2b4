"""Runs and experiments that Chromium starts, on lavapipe and on the fake machine."""

import re
import time

import psutil
import pytest

from framepath.results.reader import load

from support import desktops
from support.app import Served
from support.browsing import assert_accessible
from support.command import wait_until

pytestmark = [pytest.mark.linux, pytest.mark.measures]

PLAN = """rounds = 2
options = {{ headless = true, signals = 10 }}
restore = "echo restored >> log.txt"
[[side]]
name = "a"
[[side]]
name = "b"
run = "echo {} >> log.txt"
"""


@pytest.fixture(scope="module")
def desktop():
    with desktops.xvfb() as server:
        yield server


@pytest.fixture(scope="module")
def app(tmp_path_factory, desktop):
    home = tmp_path_factory.mktemp("home")
    with Served(home / "library", home, env=desktop.env) as served:
        yield served


@pytest.fixture(scope="module")
def fake_app(tmp_path_factory, desktop):
    home = tmp_path_factory.mktemp("home")
    with Served(home / "library", home, env=desktop.env, fake=True) as served:
        yield served


def opened(tabs, app, page=""):
    tab = tabs.new_page()
    tab.goto(app.address + page)
    return tab


def press(tab, name):
    """Reaches a control with Tab alone, and presses it."""
    control = tab.get_by_role("button", name=name, exact=True).or_(
        tab.get_by_role("link", name=name, exact=True)
    )
    control.first.wait_for()
    for _ in range(40):
        tab.keyboard.press("Tab")
        if control.and_(tab.locator(":focus")).count():
            with tab.expect_navigation():
                return tab.keyboard.press("Enter")
    raise AssertionError(f"Tab never reached {name}.")


def test_a_first_visit_shows_what_was_found_and_one_button_ends_on_the_report(tabs, app):
    tab = opened(tabs, app)
    assert tab.locator("h1").inner_text() == "Checking this PC"
    tab.locator("#found").wait_for()
    said = tab.locator("main").inner_text()
    assert "llvmpipe" in said and f"{desktops.WIDTH}×{desktops.HEIGHT}" in said
    assert re.search(r"It takes about \d+ seconds\. A test picture will cover your screen", said)
    assert_accessible(tab)
    press(tab, "Measure this PC")
    tab.wait_for_url("**/report?*")
    assert "typical latency" in tab.locator(".lead").inner_text()
    [result] = map(load, app.library.glob("*.framepath"))
    assert (result.complete, result.started_by, result.settings.preset) == (True, "app", "quick")
    assert result.presentation.present_mode and not result.settings.windowed


def test_choices_reach_the_runs_which_two_tabs_cannot_double_nor_a_closed_tab_stop(tabs, app):
    first, second = opened(tabs, app), opened(tabs, app)
    first.get_by_text("Choices").click()
    first.get_by_role("textbox", name="Name").fill("<b>mine")
    one_run = first.locator("#length").inner_text()
    first.get_by_role("combobox", name="Repeats").select_option("3")
    assert first.locator("#length").inner_text() != one_run
    before = set(app.library.rglob("*.framepath"))
    for tab in first, second:
        tab.get_by_role("button", name="Measure this PC").click()
        tab.wait_for_url("**/progress")
    assert second.locator("h1").inner_text() == "Measuring <b>mine"
    assert "a measurement is under way" in second.get_by_role("alert").first.inner_text()
    first.close()
    second.close()
    app.wait_on("progress")
    reopened = opened(tabs, app)
    assert "/report?" in reopened.url and "<b>mine" in reopened.locator("h1").inner_text()
    results = [load(path) for path in set(app.library.rglob("*.framepath")) - before]
    assert [(one.label, one.complete, one.started_by) for one in results] == [("<b>mine", True, "app")] * 3
    assert len({one.calibration.complexity for one in results}) == 1


def test_the_page_and_the_server_sleep_through_a_block_and_cancel_keeps_the_finished_ones(tabs, app):
    tab = opened(tabs, app)
    tab.get_by_text("Choices").click()
    tab.get_by_role("textbox", name="Name").fill("stopped")
    tab.get_by_label("Length").select_option("long")
    # The main thread, and those that it starts now, are the supervisor's, as on the command line.
    threads = [psutil.Process(one.id) for one in psutil.Process(app.process.pid).threads()[1:]]
    tab.get_by_role("button", name="Measure this PC").click()
    tab.get_by_text("block 1 of").wait_for()
    requests = []
    tab.on("request", requests.append)
    tab.evaluate(
        "() => { changes = 0; new MutationObserver(() => changes++)"
        ".observe(document, { subtree: true, childList: true, attributes: true }) }"
    )

    def activity():
        wakes = [thread.num_ctx_switches() for thread in threads if thread.is_running()]
        assert wakes and not tab.evaluate("document.getAnimations().length")
        return wakes, tab.evaluate("changes")

    def sleeps_a_while():
        before = activity()
        time.sleep(1.5)
        return activity() == before

    # On a busy machine the page may still be loading, or the block ending. What polls never sleeps so long.
    assert any(sleeps_a_while() for _ in range(5)) and requests == []
    for page in "", "library", "report", "save", "tests":
        assert app.get(page).headers["Location"] == "progress"

    tab.get_by_text(re.compile("block [2-9] of")).wait_for()
    assert tab.locator("progress").evaluate("bar => bar.value") > 0
    app.post("cancel", task="0")
    assert "Cancelling" not in app.get("progress").text
    press(tab, "Cancel")
    tab.get_by_role("link", name="See what was kept").wait_for()
    [result] = map(load, app.library.glob("*stopped.framepath"))
    assert result.blocks and not result.complete
    assert not [
        child for child in psutil.Process(app.process.pid).children() if "worker" in str(child.cmdline())
    ]


def test_a_ready_made_test_runs_to_its_report(tabs, fake_app):
    tab = opened(tabs, fake_app, "tests")
    tab.locator("#sweep").wait_for()
    assert_accessible(tab)
    tab.get_by_label("Full screen or a window").check()
    tab.locator("#sweep").get_by_role("button", name="Next").click()
    tab.get_by_role("button", name="Start the test").click()
    tab.wait_for_url("**/report?*")
    assert "In a window" in tab.locator("body").inner_text()
    results = [load(path) for path in sorted(fake_app.library.glob("*-a-window/*/*.framepath"))]
    assert [(one.settings.windowed, one.started_by) for one in results] == [(False, "app")] * 2 + [
        (True, "app")
    ] * 2


def test_a_plans_commands_run_only_as_they_were_shown(tabs, app):
    plan, log = app.library / "mine.toml", app.library / "log.txt"
    plan.write_text(PLAN.format("first"))
    tab = opened(tabs, app, "tests")
    press(tab, "mine.toml")
    assert tab.locator(".commands code").all_inner_texts() == [
        "echo first >> log.txt",
        "echo restored >> log.txt",
    ]
    assert app.post("test", kind="plan", name="mine.toml").headers["Location"].startswith("test?")
    plan.write_text(PLAN.format("second"))
    press(tab, "Run these commands and measure")
    assert "Nothing was started" in tab.get_by_role("alert").inner_text() and not log.exists()
    assert tab.locator(".commands code").first.inner_text() == "echo second >> log.txt"
    press(tab, "Run these commands and measure")
    plan.write_text(PLAN.format("third"))
    tab.get_by_text("Round 1 of").or_(tab.get_by_text("Trying each side")).wait_for()

    # The app is ended in mid-experiment, as by Ctrl-C.
    wait_until(lambda: log.exists() and log.read_text().endswith("second\n"))
    app.stop()
    tab.get_by_text("framepath has been closed").wait_for()
    assert set(log.read_text().split()) == {"second", "restored"} and log.read_text().endswith("restored\n")
    app.start()
    tab.goto(f"{app.address}library")
    press(tab, "Carry on")
    assert tab.locator(".commands code").first.inner_text() == "echo third >> log.txt"
    press(tab, "Delete this test")
    assert not tab.get_by_role("link", name="Carry on").count()
