"""A page as one HTML file that works offline, with its styles and scripts inside it."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from itertools import groupby

import jinja2
import msgspec
from markupsafe import Markup

from framepath.findings import Severity
from framepath.reports.html import plotly, scale
from framepath.reports.html.glossary import Glossary
from framepath.reports.page import Form, Page, shown
from framepath.reports.text import printable

OWN_SCRIPTS = ("page.js", "save.js", "zoom.js", "charts.js")
NO_TOOLBAR = Markup()


def html_page(page: Page, toolbar: Markup = NO_TOOLBAR) -> str:
    """`toolbar` opens the body, and can hold no script. Its buttons take the place of commands."""
    template = _environment().get_template("document.html")
    return template.render(page=page, toolbar=toolbar, explained=Glossary(page, hints=not toolbar))


def escaping_environment(package: str) -> jinja2.Environment:
    """For that package's templates. Whatever they are given stays text."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _as_text(value: object) -> object:
    """Escaping alone would let a direction override through."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _script_json(value: object) -> Markup:
    """NaN becomes null, which Plotly draws as a gap. Without a `<`, nothing can end the script element."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


@cache
def _environment() -> jinja2.Environment:
    templates = files(__package__) / "templates"
    sources = files("plotly") / "package_data" / "plotly.min.js", *(templates / name for name in OWN_SCRIPTS)
    scripts = [source.read_text(encoding="utf-8") for source in sources]
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    environment = escaping_environment(__package__)
    environment.filters.update(
        script_json=_script_json,
        shown=lambda sections: shown(sections, Form.HTML),
        runs_of=lambda items, name: [list(run) for _, run in groupby(items, lambda i: getattr(i, name))],
    )
    environment.globals.update(
        scripts=[Markup(script) for script in scripts],
        script_sources=" ".join(f"'sha256-{digest}'" for digest in digests),
        plotly=plotly,
        scales=scale,
        Severity=Severity,
    )
    return environment
