"""The text that a person reads in each form of an answer."""

import json
from html.parser import HTMLParser
from unittest import mock

from markdown_it import MarkdownIt
from matplotlib.text import Text
from starlette.datastructures import ImmutableMultiDict

from framepath.app.context import App
from framepath.app.pages import reports
from framepath.reports.picture.image import draw
from framepath.reports.terminal.screen import first_screen, whole_page
from framepath.reports.write import render


class Visible(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.hidden = "", False
        self.feed(html)

    def handle_starttag(self, tag, _attributes):
        self.hidden = tag in ("script", "style")

    def handle_endtag(self, _tag):
        self.hidden = False

    def handle_data(self, data):
        self.text += "" if self.hidden else data


def strings_in(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return " ".join(map(strings_in, value)) if isinstance(value, list) else str(value)


def in_the_app(subject, folder):
    sides = mock.Mock(entries=[mock.Mock(kind="run")])
    sides.subject.return_value, sides.odd_runs.return_value = subject, []
    app = App(folder, folder)
    with (
        mock.patch.object(reports, "sides_of", return_value=sides),
        mock.patch.object(app.library, "find", return_value=[folder]),
        mock.patch.object(app.library, "entry", return_value=sides.entries[0]),
    ):
        return reports.report(app, ImmutableMultiDict({"entry": "any"})).body.decode()


def forms_of(subject, folder):
    """With single spaces. `folder` is for the app's own files."""
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    forms = {
        "terminal": first_screen(subject.page).plain,
        "full": whole_page(subject.page).plain,
        "json": strings_in(json.loads(json.dumps(subject.as_json()))),
        "html": Visible(render(subject, ".html").decode()).text,
        "markdown": Visible(markdown.render(render(subject, ".md").decode())).text,
        "picture": " ".join(text.get_text() for text in draw(subject.page).figure.findobj(Text)),
        "app": Visible(in_the_app(subject, folder)).text,
    }
    return {form: " ".join(text.split()) for form, text in forms.items()}
