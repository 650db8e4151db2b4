import pytest

from framepath.reports.subject import Subject, subject_of
from framepath.reports.write import render


@pytest.fixture
def open_report(browser, tmp_path):
    """Every page must draw each chart, fit its width, and load with no complaint and no request."""
    contexts, complaints, requests = [], [], []
    output = tmp_path / "report.html"

    def opened(*sources, width=1200, touch=False):
        subject = sources[0] if isinstance(sources[0], Subject) else subject_of(sources)
        output.write_bytes(render(subject, ".html"))
        contexts.append(browser.new_context(offline=True, has_touch=touch, is_mobile=touch))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(output.as_uri())
        page.wait_for_selector("body.drawn")
        lines = page.locator(".chart").evaluate_all(
            "all => all.map(chart => chart.querySelectorAll('.scatterlayer path[d]').length)"
        )
        assert all(lines) and (lines or page.locator("figure .track").count())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield opened
    for context in contexts:
        context.close()
    assert complaints == []
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [output.as_uri()]
