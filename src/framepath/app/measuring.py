"""The Measure button's task: one run, or repeats, into the library."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

import psutil
from msgspec import Meta
from msgspec.structs import replace

from framepath.app.choices import Choices, chosen_adapter
from framepath.app.entry import Entry
from framepath.app.history import own_runs
from framepath.app.library import Library, checked_name
from framepath.app.links import link
from framepath.app.runner import Task
from framepath.events import Tell, as_part
from framepath.measure.plan import plan_blocks
from framepath.measure.stimulus import SIGNALS_PER_S
from framepath.results.file import SUFFIX
from framepath.results.modes import DEFAULT_MODES
from framepath.results.reader import load
from framepath.results.records import Settings, Workload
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
    load_of: str = ""
    """The key of a result whose load to take."""
    one_core: bool = False


def run_seconds(choices: Choices) -> float:
    return _seconds(make_job(choices.options()).settings, DEFAULT_MODES)


def _seconds(settings: Settings, modes: tuple[str, ...]) -> float:
    blocks = plan_blocks(settings, modes, hardware=True)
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
    if choices.load_of:
        options["load_from"] = library.find([choices.load_of])[0]
    if choices.one_core:
        options["pin_consumer"] = psutil.Process().cpu_affinity()[-1]
    path = library.new_path(given or "run", SUFFIX if choices.runs == 1 else "")

    if choices.runs == 1:
        job, writer = make_job(options)._replace(started_by=STARTED_BY), ResultWriter(path)

        def take(tell: Tell) -> None:
            measure(job, writer, tell)

    else:
        series = Series(path, options, append=False, force=False)
        series.job = series.job._replace(started_by=STARTED_BY)

        def take(tell: Tell) -> None:
            for index in range(choices.runs):
                series.add_run(as_part(tell, f"Run {index + 1} of {choices.runs}", index, choices.runs))

    def work(tell: Tell) -> str:
        try:
            take(tell)
        finally:
            task.kept = keys_in(library, path)
        return link("report", entry=task.kept)

    title = f"Measuring {given}" if given else "Measuring this PC"
    task = Task(title, work, "./", choices.runs * run_seconds(choices), covers_screen=not choices.headless)
    return task


def more_runs_task(library: Library, like: Entry, count: int, keys: Sequence[str], total: int) -> Task:
    """Repeats of `like`, with its settings and load, for the comparison of `keys`."""
    first, path = load(library.find([like.key])[0]), library.new_path(like.name)
    series = Series(path, {}, append=False, force=False)
    # The series then refuses a run on a PC that is not as it was.
    series.results = [replace(first, label=like.name)]
    series.job = make_job({}, series.results)._replace(started_by=STARTED_BY)

    def work(tell: Tell) -> str:
        try:
            for index in range(count):
                series.add_run(as_part(tell, f"Run {index + 1} of {count}", index, count))
        finally:
            task.destination = link("more", entry=[*keys, *keys_in(library, path)], total=total)
        return task.destination

    settings = series.job.settings
    seconds = count * _seconds(settings, settings.modes)
    task = Task(f"Measuring {like.name}", work, "library", seconds, covers_screen=not settings.headless)
    return task


def keys_in(library: Library, path: Path) -> list[str]:
    """Of a result, or of those in a folder. There are none if nothing was saved."""
    return sorted(key for key, each in library.paths().items() if each.is_relative_to(path))
