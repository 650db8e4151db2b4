"""A result as Python's prompt and a notebook show it."""

from html import escape

from framepath.reports.page import FactList, Form, flattened
from framepath.reports.pages.names import counted
from framepath.reports.subject import subject_of
from framepath.reports.text import printable
from framepath.results.records import Result


def result_repr(result: Result) -> str:
    """A few lines. It describes nothing, so that it is quick and can't fail, even in a debugger."""
    modes = [block.mode for block in result.blocks]
    blocks = ", ".join(f"{modes.count(mode)} {mode}" for mode in dict.fromkeys(modes))
    state = "" if result.complete else ", incomplete"
    return (
        f"<framepath.Result {result.label[:60]!r}: {result.kind}{state}\n"
        f" cpu={result.system.cpu!r:.80}, gpu={result.system.gpu!r:.80}\n"
        f" {counted(len(modes), 'block')}{f' ({blocks:.80})' if blocks else ''}; "
        "see .table() and framepath.summarize()>"
    )


def result_html(result: Result) -> str:
    page = subject_of([result]).page
    lists = (each for each in flattened(page.answer, Form.TEXT) if isinstance(each, FactList))
    rows = [
        *((fact.topic, fact.text) for each in lists for fact in each.facts if fact.essential),
        ("Trust", " ".join([page.trust, *(warning.brief for warning in page.warnings)])),
    ]
    left = 'style="text-align:left"'
    cells = "".join(
        f"<tr><th {left}>{_text(topic)}</th><td {left}>{_text(text)}</td></tr>" for topic, text in rows
    )
    # The classes keep a notebook from reading a label's dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_text(page.title)}</b> '
        f"{_text(page.machine)}</p><p>{_text(page.headline)}</p><table>{cells}</table></div>"
    )


def _text(text: str) -> str:
    return escape(printable(text))
