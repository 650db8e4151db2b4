"""Fills a template, and puts the styles and scripts inside it."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2
import msgspec
from markupsafe import Markup

from framepath.analysis.figures import SCORE
from framepath.analysis.public import as_json
from framepath.analysis.run.performance import MEANINGS
from framepath.analysis.welch import MIN_RUNS
from framepath.reports import wording
from framepath.reports.html import axis
from framepath.reports.html.terms import Terms, anchor_of, meaning_of
from framepath.reports.text import ms, printable
from framepath.reports.wording import causes as causes_wording
from framepath.reports.wording.comparison import fact_name
from framepath.reports.wording.names import counted, credit, listed
from framepath.results.capture import CAPTURE_SERIES
from framepath.results.marks import PERFORMANCE_TESTS
from framepath.results.stages import CONSECUTIVE, STAGES

OWN_SCRIPTS = ("page.js", "save.js", "zoom.js", "charts.js")


def render(template: str, answer: wording.Answer, **context: object) -> str:
    page = _environment().get_template(f"{template}.html")
    return page.render(answer=answer, explained=Terms(answer), **context)


def _as_text(value: object) -> object:
    """Escaping alone would let a direction override through."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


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
        ms=ms,
        plain=wording.plain,
        duration=wording.duration,
        stage_name=wording.stage_name,
        fact_name=fact_name,
        counted=counted,
        listed=listed,
        fields=as_json,
        script_json=_script_json,
        extract=lambda key, record: record[key],
        only=lambda record, *keys: {key: record[key] for key in keys},
        without=lambda record, *keys: {key: value for key, value in record.items() if key not in keys},
    )
    environment.globals.update(
        scripts=[Markup(script) for script in scripts],
        script_sources=" ".join(f"'sha256-{digest}'" for digest in digests),
        wording=wording,
        causes_wording=causes_wording,
        credit=credit,
        anchor_of=anchor_of,
        meaning_of=meaning_of,
        axis=axis,
        MODE_NAMES=wording.MODE_NAMES,
        MODE_PHRASES=wording.MODE_PHRASES,
        SCORE=SCORE,
        MIN_RUNS=MIN_RUNS,
        STAGES=STAGES,
        CONSECUTIVE=CONSECUTIVE,
        PERFORMANCE_TESTS=PERFORMANCE_TESTS,
        TEST_MEANINGS=MEANINGS,
        CAPTURE_SERIES=CAPTURE_SERIES,
    )
    return environment
