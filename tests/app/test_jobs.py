"""Each of the app's jobs, taken to its end in Chromium, on the fake machine and a stand-in for a game."""

import os
import re
import sys

import pytest

from framepath.results.experiment import read_record
from framepath.results.reader import load

from support import desktops
from support.app import Served, assert_plain
from support.browsing import PHONE_PX, assert_accessible, assert_fits

pytestmark = [pytest.mark.linux, pytest.mark.measures]

# It logs as MangoHud does, and is half as fast on one core.
GAME = """
import os, sys, time
if sys.argv[1] == "--version":
    sys.exit(print("v0.8.1"))
quit = os.path.dirname(sys.argv[0]) + "/quit"
options = dict(line.strip().split("=") for line in open(os.environ["MANGOHUD_CONFIGFILE"]))
with open(options["output_folder"] + "/game_2025-01-02_10-11-12.csv", "w", buffering=1) as log:
    log.write("os,cpu,gpu,ram\\nLinux,CPU,GPU,1\\n")
    log.write("fps,frametime,cpu_load,gpu_load,cpu_temp,gpu_temp,gpu_power,elapsed\\n")
    elapsed_ms = 0
    while not os.path.exists(quit):
        ms = 10 if len(os.sched_getaffinity(0)) > 1 else 20
        elapsed_ms += ms
        log.write(f"{1000 / ms},{ms},0,0,0,0,0,{elapsed_ms * 10**6}\\n")
        time.sleep(0.005)
os.remove(quit)
"""
PLAN = """rounds = 2
options = {{ headless = true, signals = 10 }}
[[side]]
name = "a"
run = "true"
[[side]]
name = "b"
run = "echo >> calls; {}"
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "mangohud").write_text(f"#!{sys.executable} -IS{GAME}")
    (home / "mangohud").chmod(0o755)
    env = {"PATH": f"{home}{os.pathsep}{os.environ['PATH']}", "MANGOHUD_CONFIGFILE": os.devnull}
    with (
        desktops.xvfb() as desktop,
        Served(home / "library", home, env=desktop.env | env, fake=True) as served,
    ):
        yield served
        (home / "quit").touch()


@pytest.fixture
def tab(tabs, app):
    tab = tabs.new_page()
    tab.set_viewport_size({"width": 1366, "height": 657})
    tab.goto(app.address)
    tab.locator("#found").wait_for()
    return tab


def control(tab, name):
    return tab.get_by_role("button", name=name).or_(tab.get_by_role("link", name=name)).first


def looked_at(tab, heading):
    tab.get_by_text(heading).first.wait_for()
    # With the folded parts, and without what is meant for the user to paste or read as a command.
    assert_plain(
        tab.evaluate(
            "document.querySelectorAll('details').forEach(d => d.open = true), document.body.innerText"
        )
    )
    assert not tab.locator("form[method=post]:not([action=cancel]):not(:has([name=once]))").count()


def send_twice(tab, name, touch=False):
    """A double click whose first request arrives, as it does unless the browser is quick to drop it."""
    control(tab, name).evaluate(
        "button => fetch(button.form.getAttribute('action'), "
        "{ method: 'POST', body: new URLSearchParams(new FormData(button.form, button)) })"
    )
    with tab.expect_navigation():
        control(tab, name).tap() if touch else control(tab, name).click()


def next_step(tab):
    tab.wait_for_url("**/report?*")
    looked_at(tab, "Save the report")
    assert not tab.locator(".message.bad").count()
    return tab.locator(".next").inner_text()


def restart(app):
    app.process.kill()
    app.process.wait()
    app.start()


def outlasts_back_and_a_restart(tab, app):
    """From a job's report. Neither may begin the job again, or lose its answer."""
    said, report, kept = (
        next_step(tab),
        tab.url.removeprefix(app.address),
        set(app.library.rglob("*.framepath")),
    )
    for move in tab.go_back, tab.reload:
        move()
        assert "/progress" not in tab.url and not tab.locator(".message.bad:visible").count()
    restart(app)
    tab.goto(app.address + report)
    assert next_step(tab) == said and set(app.library.rglob("*.framepath")) == kept
    return said


def play(tab, app, button):
    tab.get_by_label("The game's program").fill("true --token=hunter2")
    tab.evaluate(
        "for (const s of document.querySelectorAll('select[name$=_s]')) s.selectedOptions[0].value = 1"
    )
    send_twice(tab, button)
    tab.get_by_text("Waiting for the game to close").or_(tab.locator(".message.bad:visible")).wait_for()
    assert not tab.locator(".message.bad:visible").all_inner_texts()
    (app.library.parent / "quit").touch()
    said = outlasts_back_and_a_restart(tab, app)
    assert not any(
        b"hunter2" in path.read_bytes() for path in app.library.parent.rglob("*") if path.is_file()
    )
    return said


def test_a_harmful_change_is_turned_off_after_restarts_double_clicks_and_back(tab, app):
    harm = app.library.parent / "harm"
    control(tab, "Does this tweak help my game?").click()
    looked_at(tab, "A change that you make")
    assert_accessible(tab)
    form = tab.locator("#change")
    form.get_by_label("It needs a restart").check()
    form.get_by_label("Measure under load too").uncheck()
    form.get_by_label("Which setting?").fill("HAGS on")
    tab.keyboard.press("Enter")

    def step(number):
        looked_at(tab, f"Step {number} of 4")
        tab.locator("#instruction").wait_for()
        return tab.locator("#instruction").inner_text()

    assert step(1).startswith("Start with HAGS off.")
    send_twice(tab, "Start the test")
    tab.wait_for_url("**/test?entry=*")
    assert step(2) == "Turn HAGS on, and restart." and not tab.locator(".message").count()
    tab.go_back()
    assert "token=" in tab.url and step(2) == "Turn HAGS on, and restart."

    harm.touch()
    control(tab, "I've done that").click()
    looked_at(tab, "has not been restarted")
    [folder] = app.library.glob("*-hags*")
    assert len(list(folder.glob("*/*.framepath"))) == 1
    app.post("rename", entry=folder.name, label="Scheduling")
    for number, instruction in (2, "Turn HAGS on"), (3, "Leave HAGS on"), (4, "Turn HAGS off"):
        restart(app)
        tab.goto(f"{app.address}library")
        control(tab, "Carry on").click()
        assert step(number) == f"{instruction}, and restart."
        if number == 4:
            harm.unlink()
        send_twice(tab, "I've done that")
        tab.wait_for_url(re.compile(r"/(test|report)\?entry"))
        assert "delete this test." not in tab.locator("body").inner_text()
    assert "Leave HAGS off." in next_step(tab)
    assert (read_record(folder).complete, read_record(folder).label) == (True, "Scheduling")
    tab.go_back()
    looked_at(tab, "This test is finished")
    assert list(app.library.glob("*-hags*")) == [folder]


def test_a_frame_cap_is_found_by_touch_on_a_phone(browser, app):
    with browser.new_context(
        has_touch=True, is_mobile=True, viewport={"width": PHONE_PX, "height": 800}
    ) as phone:
        tab = phone.new_page()
        tab.set_default_timeout(120_000)
        tab.goto(app.address)
        looked_at(tab, "How fast does this PC respond")
        control(tab, "Which frame cap should I use?").tap()
        looked_at(tab, "Or follow a recording")
        assert_fits(tab)
        tab.get_by_label("Your game's FPS").fill("60")
        send_twice(tab, "Find my cap", touch=True)
        said = outlasts_back_and_a_restart(tab, app)
        [folder] = app.library.glob("*-frame-cap")
        record = read_record(folder)
        assert (record.purpose, record.complete) == ("pacing", True)
        assert float(record.options["gpu_ms"]) == pytest.approx(1000 / 60)
        # Its presets are too short here for a verdict.
        assert "Change nothing yet" in said and control(tab, "Run a longer test").is_visible()


def test_a_game_is_recorded_and_its_command_is_not_stored(tab, app):
    control(tab, "Why does my game stutter?").click()
    looked_at(tab, "The game's program")
    assert_accessible(tab)
    tab.get_by_label("Tracing").evaluate("box => box.checked = false")
    tab.get_by_role("textbox", name="Name").fill("Race")
    play(tab, app, "Start the game and record")
    [result] = map(load, app.library.glob("*-race*.framepath"))
    assert (result.kind, result.complete) == ("capture", True)
    refused = app.post("test", kind="cap", name=next(app.library.glob("*-race*")).name)
    assert refused.status == 400 and "type the game's frame rate" in refused.text.replace("&#39;", "'")
    assert_plain(re.sub("<[^>]*>", "", refused.text))


def test_a_tweak_is_tested_in_the_game(tab, app):
    control(tab, "Does this tweak help my game?").click()
    tab.locator("#tweak").get_by_role("button", name="Next").click()
    looked_at(tab, "All but the first core")
    assert "All cores" in play(tab, app, "Start the test")
    [folder] = app.library.glob("*-processor-cores")
    assert read_record(folder).complete and read_record(folder).game


def test_more_runs_are_taken_as_the_first_was(tab, app):
    tab.get_by_text("Choices").click()
    tab.get_by_role("textbox", name="Name").fill("Stock")
    send_twice(tab, "Measure this PC")
    next_step(tab)
    [first] = app.library.glob("*-stock*")
    tab.goto(f"{app.address}more?entry={first.name}&total=3")
    looked_at(tab, "needs 2 more")
    send_twice(tab, "Measure 2 more")
    looked_at(tab, "has enough")
    control(tab, "See the result").click()
    outlasts_back_and_a_restart(tab, app)
    runs = [load(first), *map(load, app.library.glob("*-stock/*.framepath"))]
    assert [(run.label, run.settings, run.calibration.complexity) for run in runs] == 3 * [
        ("Stock", runs[0].settings, runs[0].calibration.complexity)
    ]
    tab.goto(f"{app.address}?entry={first.name}&preset=long&one_core=true")
    assert tab.get_by_label("Length").input_value() == "long" and tab.get_by_label("Keep to one").is_checked()


def test_a_mended_plan_carries_on_and_a_longer_test_is_a_new_one(tab, app):
    plan = app.library / "mine.toml"
    plan.write_text(PLAN.format("test $(wc -l < calls) -lt 3"))
    control(tab, "Test a change").click()
    control(tab, "mine.toml").click()
    control(tab, "Run these commands").click()
    tab.get_by_role("alert").wait_for()
    [folder] = app.library.glob("*-mine")
    assert list(folder.glob("2-b/*.framepath")) and not read_record(folder).complete
    plan.write_text(PLAN.format("true"))
    tab.reload()
    control(tab, "Run these commands").click()
    next_step(tab)
    tab.goto(f"{app.address}test?like={folder.name}&longer=true&token=1")
    send_twice(tab, "Run these commands")
    outlasts_back_and_a_restart(tab, app)
    first, longer = map(read_record, sorted(app.library.glob("*-mine*")))
    assert first.complete and longer.complete and longer.duration_s > 2 * first.duration_s
