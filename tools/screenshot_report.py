"""Makes the manual's picture: the top of a result's HTML report. It needs `chromium` on the PATH."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from framepath.errors import FramepathError
from framepath.output import replacing
from framepath.reports.destination import check_destination
from framepath.reports.write import report

MARGIN_PX = 20


def screenshot(file: Path, chromium: str, width_px: int, theme: str, through: str) -> bytes:
    with sync_playwright() as playwright:
        # Chromium's sandbox refuses to run as root.
        browser = playwright.chromium.launch(executable_path=chromium, chromium_sandbox=os.geteuid() != 0)
        page = browser.new_page(
            viewport={"width": width_px, "height": 900}, device_scale_factor=1.5, color_scheme=theme
        )
        page.goto(file.as_uri())
        page.wait_for_selector("body.drawn")
        section = page.query_selector(f"#{through}") or page.query_selector("footer")
        box = section.bounding_box()
        clip = {"x": 0, "y": 0, "width": width_px, "height": box["y"] + box["height"] + MARGIN_PX}
        return page.screenshot(full_page=True, clip=clip)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, metavar="RESULT")
    parser.add_argument("output", type=Path, metavar="OUT.png", help="overwritten if it exists")
    parser.add_argument("--width", type=int, default=1120, help="in CSS pixels")
    parser.add_argument("--theme", choices=("light", "dark"), default="light")
    parser.add_argument("--through", default="answer", help="the id of the last section; `all` for the page")
    options = parser.parse_args()
    if options.output.suffix.lower() != ".png":
        parser.error("the last argument is the picture to write, and must end in .png")
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH; install it.")
    try:
        check_destination(options.output, options.sources, force=True)
        with tempfile.TemporaryDirectory() as folder:
            page = report(*options.sources, output=Path(folder, "report.html"))
            picture = screenshot(page, chromium, options.width, options.theme, options.through)
        with replacing(options.output) as partial:
            partial.write_bytes(picture)
    except FramepathError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
