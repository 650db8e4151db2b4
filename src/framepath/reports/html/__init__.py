"""One HTML file that works offline: a run, a capture, repeats, a comparison or an experiment."""

from markupsafe import Markup

from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.experiment.summary import ExperimentSummary
from framepath.analysis.repeats.spread import Spread
from framepath.analysis.run.summary import RunSummary
from framepath.reports.html.page import render
from framepath.reports.html.repeats import repeats_context
from framepath.reports.html.sides import comparison_context, experiment_context
from framepath.reports.html.single import result_context
from framepath.reports.subject import Subject

NO_TOOLBAR = Markup()


def html_page(subject: Subject, toolbar: Markup = NO_TOOLBAR) -> str:
    """`toolbar` opens the body. It can hold no script."""
    summary = subject.summary
    if isinstance(summary, RunSummary | CaptureSummary):
        template, context = "single", result_context(subject.results[0], summary)
    elif isinstance(summary, Spread):
        template, context = "repeats", repeats_context(summary, subject.results)
    elif isinstance(summary, ExperimentSummary):
        template, context = "experiment", experiment_context(summary)
    else:
        template, context = "comparison", comparison_context(summary, subject.sources)
    return render(template, subject.answer, toolbar=toolbar, **context)
