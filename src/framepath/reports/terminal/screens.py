"""Prints whatever was described: its first screen, or every table."""

from rich.text import Text

from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.run.summary import RunSummary
from framepath.reports.subject import Subject
from framepath.reports.terminal.capture import capture_summary
from framepath.reports.terminal.first_screen import first_screen
from framepath.reports.terminal.layout import paragraph
from framepath.reports.terminal.run import benchmark_summary
from framepath.reports.text import console
from framepath.reports.wording.glossary import terms_of


def print_subject(subject: Subject, *, full: bool = False) -> None:
    out, summary = console(), subject.summary
    if not full:
        out.print(first_screen(subject.answer, out.encoding), soft_wrap=True)
        return
    if isinstance(summary, RunSummary):
        out.print(benchmark_summary(summary, out.encoding), soft_wrap=True)
    elif isinstance(summary, CaptureSummary):
        out.print(capture_summary(summary), soft_wrap=True)
    else:
        _print_several(subject)
    if terms := terms_of(subject.answer):
        lines = (paragraph("", f"{term.name}: {term.meaning}", 2) for term in terms)
        out.print("", Text("The first screen's words", "bold"), *lines, sep="\n", soft_wrap=True)


def _print_several(subject: Subject) -> None:
    from framepath.analysis.repeats.spread import Spread
    from framepath.reports.terminal.comparison import print_tables
    from framepath.reports.terminal.repeats import spread_summary

    out, answer = console(), subject.answer
    if isinstance(subject.summary, Spread):
        out.print(spread_summary(subject.summary))
    elif subject.comparison is subject.summary and subject.comparison:
        print_tables(subject.comparison)
    elif subject.comparison:
        out.print(Text(answer.title, "bold"), Text(answer.machine), "", sep="\n")
        print_tables(subject.comparison, each_side=True)
        if answer.next_step:
            out.print("", paragraph("Next", answer.next_step.text, 6), sep="\n", soft_wrap=True)
    else:
        out.print(first_screen(answer, out.encoding), soft_wrap=True)
