"""The Measure button's task: one run, or repeats, into the library."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from framepath.app.choices import Choices, chosen_adapter
from framepath.app.history import own_runs
from framepath.app.library import Library, checked_name
from framepath.app.links import link
from framepath.app.runner import Task
from framepath.events import Tell, as_part
from framepath.measure.plan import plan_blocks
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.results.file import SUFFIX
from framepath.results.modes import DEFAULT_MODES
from framepath.results.reader import result_paths
from framepath.results.records import Workload
from framepath.results.survey import ListedAdapter
from framepath.results.writer import ResultWriter
from framepath.session.doctor import Diagnosis
from framepath.session.job import make_job
from framepath.session.series import Series, measure

STARTED_BY = "app"
# Starting the worker, opening the window and calibrating the load.
START_S = 8
MAX_RUNS = 20


class RunChoices(Choices, kw_only=True, frozen=True):
    label: str = ""
    runs: Annotated[int, Meta(ge=1, le=MAX_RUNS)] = 1
    same_load: bool = False


def run_seconds(choices: Choices) -> float:
    blocks = plan_blocks(make_job(choices.options()).settings, DEFAULT_MODES, hardware=True)
    return START_S + sum(block.settle_s + block.signals / SIGNALS_PER_S for block in blocks)


def earlier_load(library: Library, diagnosis: Diagnosis, adapter: ListedAdapter | None) -> Path | None:
    """The latest run on this card that had its load right. Only equal loads compare under load."""
    if adapter is None:
        return None
    alike = {
        "system.gpu": adapter.name,
        "workload.backend": adapter.backend,
        "workload.revision": str(Workload().revision),
    }
    for entry in own_runs(library.entries(), diagnosis.system.cpu):
        if entry.has_load and alike.items() <= entry.facts.items():
            return library.find([entry.key])[0]
    return None


def run_task(library: Library, diagnosis: Diagnosis, choices: RunChoices) -> Task:
    """Whatever is wrong with the choices is refused here, before anything starts."""
    given = checked_name(choices.label)
    label = given or f"Run of {datetime.now():%d %b, %H:%M:%S}"
    options = choices.options()
    options["label"] = label
    adapter = chosen_adapter(diagnosis, choices)
    options["load_from"] = earlier_load(library, diagnosis, adapter) if choices.same_load else None
    path = library.new_path(given or "run", SUFFIX if choices.runs == 1 else "")

    if choices.runs == 1:
        job, writer = make_job(options)._replace(started_by=STARTED_BY), ResultWriter(path)

        def work(tell: Tell) -> str:
            measure(job, writer, tell)
            return link("report", entry=library.key_of(path))

    else:
        series = Series(path, options, append=False, force=False)
        series.job = series.job._replace(started_by=STARTED_BY)

        def work(tell: Tell) -> str:
            for index in range(choices.runs):
                series.add_run(as_part(tell, f"Run {index + 1} of {choices.runs}", index, choices.runs))
            return link("report", entry=[library.key_of(each) for each in result_paths(path)])

    title = f"Measuring {given}" if given else "Measuring this PC"
    return Task(title, work, "./", choices.runs * run_seconds(choices), covers_screen=not choices.headless)
