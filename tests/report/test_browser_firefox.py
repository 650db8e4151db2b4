"""Saving and printing, which depend most on the browser, in Firefox."""

import base64

import pytest

from framepath.reports.subject import subject_of
from framepath.reports.write import render

from support.firefox import firefox, wait_for
from support.game_traces import traced_capture
from support.saved import BLUE, CAUTION, pixels_of, sheets, squeezed

pytestmark = pytest.mark.linux

# Of look.css: another program, among a stutter's causes.
ORANGE = (0xD5, 0x5E, 0x00)


def test_firefox_saves_charts_and_bars_and_prints_every_part(tmp_path):
    capture, report = subject_of([traced_capture({100: "program"})]), tmp_path / "report.html"
    report.write_bytes(render(capture, ".html"))
    with firefox(tmp_path / "profile", downloads=tmp_path) as browser:
        browser.tab("navigate", url=report.as_uri(), wait="complete")
        wait_for(lambda: browser.evaluate("document.body.matches('.drawn')"))
        for holds, colour in (".chart", BLUE), (".track", ORANGE):
            figure = f"document.querySelector('figure:has({holds})')"
            picture = tmp_path / browser.evaluate(f"fileName({figure})")
            browser.evaluate(f"{figure}.querySelector('figcaption button').click()")
            wait_for(lambda path=picture: path.exists() and b"IEND" in path.read_bytes()[-12:])
            assert pixels_of(picture, colour) > 100 and pixels_of(picture, CAUTION) > 5000
        printed = [squeezed(text) for text in sheets(base64.b64decode(browser.tab("print")["data"]))]

    for part in capture.page.headline, capture.page.trust:
        assert squeezed(part) in printed[0]
    # A chart's axis, and a table in a box that is closed on the screen.
    for part in "share of frames that were faster", "It is the log's only swap chain":
        assert squeezed(part) in "".join(printed)
    assert "Zoomin" not in "".join(printed)
