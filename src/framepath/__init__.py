"""A PC latency benchmark: did this setting, driver or kernel change my latency, and in which stage?"""

from importlib import import_module
from typing import TYPE_CHECKING

from framepath.errors import FramepathError, UsageError
from framepath.version import __version__

if TYPE_CHECKING:
    from framepath.reports.export import export
    from framepath.reports.result_set import load
    from framepath.reports.subject import compare, history, summarize
    from framepath.reports.write import report
    from framepath.results.records import Result
    from framepath.session.experiment.run import experiment
    from framepath.session.importing import import_capture
    from framepath.session.pacing import pacing
    from framepath.session.series import run
    from framepath.session.trimming import trim

__all__ = [
    "FramepathError",
    "Result",
    "UsageError",
    "__version__",
    "compare",
    "experiment",
    "export",
    "history",
    "import_capture",
    "load",
    "pacing",
    "report",
    "run",
    "summarize",
    "trim",
]

# Imported on first use, so that --help answers at once.
_MODULES = {
    "export": "framepath.reports.export",
    "report": "framepath.reports.write",
    "experiment": "framepath.session.experiment.run",
    "import_capture": "framepath.session.importing",
    "Result": "framepath.results.records",
    "compare": "framepath.reports.subject",
    "history": "framepath.reports.subject",
    "pacing": "framepath.session.pacing",
    "load": "framepath.reports.result_set",
    "run": "framepath.session.series",
    "summarize": "framepath.reports.subject",
    "trim": "framepath.session.trimming",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'framepath' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
