"""What the tests of reports and of the app both ask of a page."""

import sys
from pathlib import Path

from support import needs

AXE = Path(sys.prefix, "node_modules", "axe-core", "axe.min.js")
PHONE_PX = 390
SERIOUS = """async options => (await axe.run({ resultTypes: ["violations"], ...options })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`)"""


def assert_accessible(page):
    """In light, and its colours in dark too."""
    if not AXE.exists():
        needs.missing("axe-core")
    # Through the debugger, since the page's own policy lets no script in.
    page.evaluate(AXE.read_text(encoding="utf-8"))
    for theme, options in ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}), ("light", {}):
        page.emulate_media(color_scheme=theme)
        assert not (faults := page.evaluate(SERIOUS, options)), f"{theme}: {faults}"


def assert_fits(page, width_px=PHONE_PX):
    page.set_viewport_size({"width": width_px, "height": 800})
    page.wait_for_function(f"() => document.documentElement.scrollWidth <= {width_px}", timeout=30_000)
