"""A report as a reader uses it in Chromium: on a phone, on paper, zoomed and saved."""

import io
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from framepath.reports.picture.image import draw
from framepath.reports.subject import subject_of
from framepath.results.writer import save

from support import needs, odd_results
from support.answers import captures, runs, subject
from support.browsing import PHONE_PX, assert_accessible, assert_fits
from support.captures import make_capture
from support.made_kinds import MADE_KINDS, any_kind
from support.saved import CAUTION, first_sheet, pixels_of, squeezed
from support.synthetic import make_result

pytestmark = pytest.mark.linux

SHOWN_LABEL = r"</script><b>=1+1 [red]{x}\x1b[2J\u202e"
# A4 less its margins, at 96 pixels an inch.
PAPER_PX = 703
# What a browser leaves for the page, on a small laptop and on a phone.
LAPTOP_PX, PHONE_HEIGHT_PX = (1366, 657), 600
SPIKES_MS = [3.0, 7.0, 5.0]
BEYOND = """width => [...document.querySelectorAll("main :is(table, .main-svg, .track, p)")]
  .filter(each => each.checkVisibility() && each.getBoundingClientRect().right > width + 1)
  .map(each => each.outerHTML.slice(0, 120))"""
PICTURE_TEXT = "f => new DOMParser().parseFromString(pictureOf(f), 'text/xml').documentElement.textContent"
BROKEN_NUMBERS = r"""() => {
  const [broken, range] = [[], new Range()];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (text.parentElement.closest("script, svg")) continue;
    for (const found of text.data.matchAll(/\d[\d.x]*\d/g)) {
      range.setStart(text, found.index);
      range.setEnd(text, found.index + found[0].length);
      const lines = new Set([...range.getClientRects()].map(box => box.top));
      if (lines.size > 1) broken.push(text.parentElement.outerHTML);
    }
  }
  return broken;
}"""


def trust_ends_px(page):
    return page.locator("#trust").evaluate("line => line.getBoundingClientRect().bottom + scrollY")


@pytest.mark.parametrize("kind", ["run-traced", "repeats", "ranking", "captures", "experiment", *MADE_KINDS])
def test_every_kind_of_page_suits_a_screen_reader_paper_and_a_phone(open_report, kind, tmp_path):
    page = open_report(any_kind(kind, tmp_path), width=LAPTOP_PX[0])
    assert trust_ends_px(page) < LAPTOP_PX[1]
    assert_accessible(page)
    # MangoHud's own name for its cap is the one key that a reader must type.
    answer = page.locator("#answer").inner_text().replace("fps_limit", "")
    assert not re.search(r"`|\b[a-z]+_[a-z_]+\b|\bp99\b|Baseline", answer)

    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open], .frame)").count() == 0
    # A browser that prints runs no script, so the charts must shrink by their styles alone.
    page.evaluate(f"document.body.style.width = '{PAPER_PX}px'; document.body.style.margin = 0")
    assert page.evaluate(BEYOND, PAPER_PX) == []

    page.evaluate("document.body.removeAttribute('style')")
    page.emulate_media(media="screen")
    assert_fits(page)
    assert trust_ends_px(page) < PHONE_HEIGHT_PX
    page.wait_for_function(
        """() => [...document.querySelectorAll(".scroll")].every(each =>
          each.scrollWidth > each.clientWidth === !!each.previousElementSibling?.matches(".scroll-hint"))"""
    )


def test_a_wide_table_says_that_it_scrolls_and_a_term_is_explained_in_one_click(open_report):
    page = open_report(subject("run"), width=PHONE_PX)
    page.locator("#baseline summary").click()
    expect(page.locator("#baseline .scroll-hint")).to_be_visible()
    page.locator(".lead").get_by_role("link", name="idle").click()
    expect(page.locator(".meaning")).to_contain_text("almost empty frame")
    box = page.locator(".meaning").bounding_box()
    assert 0 <= box["x"] <= PHONE_PX - box["width"]
    page.keyboard.press("Tab")
    expect(page.locator(".meaning")).to_be_hidden()


@cache
def spiky_run():
    def spike(mode, round_index, times_ms):
        times_ms["cpu_processing"][777 + round_index] += SPIKES_MS[round_index]

    return make_result(blocks=3, signals=10_000, modes=("baseline",), noise=0.001, adjust=spike)


@pytest.fixture
def long_run(open_report):
    return open_report(spiky_run())


def drawn_frames(page):
    return page.locator("#time .chart").evaluate("c => c.data[0].x.map((x, at) => [x, c.data[0].y[at]])")


def test_thinning_keeps_the_spikes_and_the_keyboard_zooms_to_one_frame(long_run):
    page, status = long_run, long_run.locator(".in-view")
    drawn_ms = np.array([ms for _, ms in drawn_frames(page)], float)
    assert len(drawn_ms) < 2500 and np.isnan(drawn_ms).any()
    assert drawn_ms[drawn_ms > 1] - 0.541 == pytest.approx(SPIKES_MS, abs=0.01)
    expect(status).to_contain_text("30,000 frames")

    page.locator("#time .chart").focus()
    page.keyboard.press("w")
    in_view = int(status.inner_text().split()[0])
    # Every frame in view is drawn again, and one beyond each edge.
    assert in_view > 10 and len(drawn_frames(page)) == in_view + 2
    for _ in range(5):
        page.keyboard.press("+")
    expect(status).to_have_text(re.compile(r"One frame is in view. It took 7.54. ms .* CPU work\.$"))
    page.keyboard.press("0")
    expect(status).to_contain_text("30,000 frames")


def test_the_mouse_zooms_to_one_frame_whose_hover_names_its_step(long_run):
    page, status = long_run, long_run.locator(".in-view")
    area = page.locator("#time .nsewdrag").first
    area.scroll_into_view_if_needed()
    spike_s, _ = max(drawn_frames(page), key=lambda frame: frame[1] or 0)

    def spike_x():
        low, high = page.locator("#time .chart").evaluate("chart => chart.layout.xaxis.range")
        return box["x"] + box["width"] * (spike_s - low) / (high - low)

    for _ in range(8):
        box, before = area.bounding_box(), status.inner_text()
        if before.startswith("One frame"):
            break
        x, y = spike_x(), box["y"] + box["height"] / 2
        page.mouse.move(x - 40, y)
        page.mouse.down()
        page.mouse.move(x + 40, y, steps=3)
        page.mouse.up()
        expect(status).not_to_have_text(before)
        # Two presses within 300 ms are a double click.
        page.wait_for_timeout(350)
    expect(status).to_contain_text("One frame is in view. It took 7.54")
    page.locator("#time .point").nth(1).hover(force=True)
    expect(page.locator("#time .hovertext").first).to_contain_text("slowed most by CPU work")
    page.get_by_role("button", name="Show all").click()
    expect(status).to_contain_text("30,000 frames")


# The shell has a mouse that never goes away, and it would take the label down again.
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_a_tap_on_a_spike_names_it_and_keeps_the_zoom(open_report):
    page = open_report(spiky_run(), width=PHONE_PX, touch=True)
    page.get_by_role("button", name="Worst frame", exact=True).tap()
    expect(page.locator(".in-view")).not_to_contain_text("30,000 frames")
    zoomed, frames = page.locator(".in-view").inner_text(), drawn_frames(page)
    spike = page.locator("#time .point").nth(frames.index(max(frames, key=lambda frame: frame[1])))
    spike.scroll_into_view_if_needed()
    box = spike.bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("#time .hovertext").first).to_contain_text("slowed most by CPU work")
    page.wait_for_timeout(400)
    assert page.locator(".in-view").inner_text() == zoomed


def test_frames_fill_their_chart_and_small_spikes_show_beside_a_freeze(open_report):
    def spikes(mode, round_index, times_ms):
        if mode != "performance" and round_index == 2:
            times_ms["cpu_processing"][70] += 1
        if mode == "baseline" and round_index == 3:
            times_ms["cpu_processing"][-1] += 150

    run = subject_of([make_result(adjust=spikes)])
    page = open_report(run)
    panels = page.locator("#time .scatterlayer .trace:has(.point)").evaluate_all(
        """all => all.map(trace => [...trace.querySelectorAll(".point")]
          .map(point => point.getBoundingClientRect()).map(box => [box.x, box.y]))"""
    )
    width_px = page.locator("#time .nsewdrag").first.bounding_box()["width"]
    for points, taller in zip(panels, (1, 0), strict=True):
        x, y = np.array(points).T
        assert len(set(x // 5)) * 5 > 0.9 * width_px
        assert np.median(y) - np.sort(y)[taller] > 25
    # The pauses between blocks are cut out, yet a frame keeps the time that the rest of the page gives it.
    worst_s = float(re.search(r"at ([\d.]+) s", page.locator(".in-view").inner_text())[1])
    listed_s = float(re.search(r"at ([\d.]+) s", page.locator("#worst .frame").first.inner_text())[1])
    assert worst_s == pytest.approx(listed_s, abs=0.01)


def test_the_legend_hides_frames_and_a_percentile_is_hovered_in_words(open_report):
    page = open_report(make_result())
    status, idle = page.locator(".in-view"), page.locator("#time .legend").get_by_role("button", name="Idle")
    for count, lines in ("600 frames", 1), ("1,200 frames", 2):
        idle.click()
        expect(status).to_contain_text(count)
        expect(page.locator("#time .trace:has(.point)")).to_have_count(lines)

    page.locator("#percentiles .nsewdrag").first.scroll_into_view_if_needed()
    line = page.locator("#percentiles .js-line").first.bounding_box()
    page.mouse.move(line["x"] + line["width"] / 4, line["y"] + line["height"] - 5, steps=3)
    hover = page.locator("#percentiles .hoverlayer").first
    expect(hover).to_contain_text(re.compile(r"\d% under [\d.]+ ms"))
    assert hover.locator(".axistext").count() == 0


def test_no_name_breaks_inside_a_number(open_report):
    names = [f"{'x' * length}driver576.80_2560x1440_{'9876543,' * 6}" for length in (1, 4, 7)]
    page = open_report(*(captures(name, 10 * n, 10) for n, name in enumerate(names)), width=PHONE_PX)
    assert page.evaluate(BROKEN_NUMBERS) == []


def test_a_serious_doubt_is_on_the_first_sheet_and_on_every_saved_picture(open_report):
    doubted = subject_of([make_capture(frames=400)])
    page, said = open_report(doubted), [doubted.page.trust, doubted.page.warnings[0].title]
    pictures = page.locator("figure").evaluate_all(f"all => all.map({PICTURE_TEXT})")
    drawn = " ".join(text.get_text() for text in draw(doubted.page).figure.texts)
    for text in first_sheet(page.pdf()), drawn, *pictures:
        assert all(squeezed(part) in squeezed(text) for part in said), text
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as").first.click()
    assert pixels_of(download.value.path(), CAUTION) > 5000


def test_a_saved_picture_has_its_title_legend_and_machine_and_a_name_of_its_own(open_report):
    run = subject("run")
    page = open_report(run)
    figure = page.locator("#time figure")
    held = figure.evaluate(PICTURE_TEXT)
    for part in run.page.title, run.page.machine, "Latency over time", "Under load", run.page.credit:
        assert part in held
    assert "Zoom in" not in held

    names = page.locator("figure").evaluate_all("all => all.map(fileName)")
    assert len(set(names)) == len(names) == page.locator("figcaption button").count()
    # One that Plotly draws, and one of bars. Each must hold the first series' blue.
    for saved in figure, page.locator("#path figure").first:
        with page.expect_download() as download:
            saved.get_by_role("button", name="Save as").click()
        assert download.value.suggested_filename in names
        pixels = np.asarray(Image.open(io.BytesIO(download.value.path().read_bytes())).convert("RGB"))
        assert pixels.shape[0] > 2 * saved.bounding_box()["height"] - 100
        assert (pixels == (0x00, 0x72, 0xB2)).all(axis=2).sum() > 500


@pytest.mark.parametrize("sides", [1, 2])
def test_a_strangers_text_stays_text(open_report, sides):
    page = open_report(*[odd_results.from_a_stranger()] * sides, width=PHONE_PX)
    assert page.locator("h1").inner_text().startswith(SHOWN_LABEL)
    assert page.title().startswith(SHOWN_LABEL)
    assert not any(text.startswith("=1+1") for text in page.locator("b").all_text_contents())
    assert not {"\x1b", "\u202e"} & set(page.locator("body").text_content())


def test_sides_of_one_long_name_are_whole_and_told_apart(open_report):
    name = "the same very long label, as a reviewer would write it, with every setting of the game in it"
    page = open_report(runs(name), runs(name, 10), width=PHONE_PX)
    legend = page.locator("#percentiles .legend").first.locator("li").all_inner_texts()
    assert len(set(legend)) == 2 and all(name in each for each in legend)


def test_the_charts_follow_the_theme(open_report):
    page, inks = open_report(subject("capture")), []
    for theme in "dark", "light":
        page.emulate_media(color_scheme=theme)
        inks.append(page.evaluate("getComputedStyle(document.body).color"))
        expect(page.locator(".xtick text").last).to_have_css("fill", inks[-1], timeout=60_000)
    assert inks[0] != inks[1]


def test_the_screenshot_tool_makes_a_picture(tmp_path):
    needs.program("chromium")
    tool = Path(__file__).parents[2] / "tools" / "screenshot_report.py"
    save(make_result(), path := tmp_path / "a.framepath")
    subprocess.run([sys.executable, tool, path, tmp_path / "a.png"], check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
