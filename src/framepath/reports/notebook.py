"""A result as Python's prompt and a notebook show it."""

from html import escape

from framepath.reports.subject import subject_of
from framepath.reports.wording.names import counted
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
    answer = subject_of([result]).answer
    trust = " ".join([answer.trust, *(caution.brief for caution in answer.cautions)])
    rows = [
        *((finding.topic, finding.text) for finding in answer.findings if finding.essential),
        ("Trust", trust),
    ]
    cells = "".join(
        f'<tr><th style="text-align:left">{topic}</th><td style="text-align:left">{escape(text)}</td></tr>'
        for topic, text in rows
    )
    # The classes keep a notebook from reading a label's dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(answer.title)}</b> '
        f"{escape(answer.machine)}</p><p>{escape(answer.headline)}</p><table>{cells}</table></div>"
    )
