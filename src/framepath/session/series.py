"""Runs that are kept: one in a file, or repeats in a folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Unpack, overload

from framepath.analysis.repeats.facts import check_repeats
from framepath.claims import writing
from framepath.errors import FramepathError, UsageError
from framepath.events import PROGRESS, Notice, Tell, as_part, tell_nobody
from framepath.measure.messages import Job
from framepath.results.reader import PathLike, load
from framepath.results.records import Result
from framepath.results.writer import ResultWriter
from framepath.session.job import load_of, make_job
from framepath.session.keeping import commit, without_bystanders
from framepath.session.options import Options
from framepath.session.result_folder import ResultFolder, check_run_count, file_writer
from framepath.session.supervisor import check_required, supervise


def measure(
    job: Job, writer: ResultWriter | None, tell: Tell, on_snapshot: Callable[[Result], None] | None = None
) -> Result:
    def keep(result: Result) -> None:
        # No file is made or replaced until there is something to show.
        if writer and result.blocks:
            commit(writer, result)
            # The file has the marks now, so a long run need not grow in memory.
            result.blocks[-1].tables = {}
        if on_snapshot:
            on_snapshot(result)

    try:
        result = supervise(job, keep, tell, path=writer.path if writer else None)
    except (FramepathError, KeyboardInterrupt):
        if writer and writer.created:
            tell(Notice(f"The blocks that were finished are in {writer.path}.", code=PROGRESS))
        raise
    check_required(result)
    return load(writer.path) if writer else without_bystanders(result)


class Series:
    """Repeats of one job, each in a fresh process, on one load. With no folder, they stay in memory."""

    def __init__(self, path: Path | None, options: Options, *, append: bool, force: bool) -> None:
        if append and path is None:
            raise UsageError("--append needs the folder to add to. Give it with -o.")
        self.folder = ResultFolder(path, append=append, force=force) if path else None
        self.results = [load(kept) for kept in self.folder.kept] if self.folder else []
        if any(result.kind != "benchmark" for result in self.results):
            raise FramepathError(f"{path} holds an imported capture. Use another folder.")
        check_repeats(self.results, str(path))
        self.job = make_job(options, self.results)

    def add_run(self, tell: Tell) -> Result:
        folder = self.folder
        writer = folder.next_writer(tell) if folder else None

        def on_snapshot(result: Result) -> None:
            if not result.blocks:
                name = folder.path if folder else "the series"
                check_repeats([*self.results, result], f"With this run, {name}")

        result = measure(self.job, writer, tell, on_snapshot)
        self.results.append(result)
        self.job = self.job._replace(load=self.job.load or load_of([result]))
        return result


@overload
def run(
    output: PathLike | None = None, *, force: bool = ..., progress: Tell = ..., **options: Unpack[Options]
) -> Result: ...
@overload
def run(
    output: PathLike | None = None,
    *,
    runs: int | None = ...,
    append: bool = ...,
    force: bool = ...,
    progress: Tell = ...,
    **options: Unpack[Options],
) -> Result | list[Result]: ...
def run(
    output: PathLike | None = None,
    *,
    runs: int | None = None,
    append: bool = False,
    force: bool = False,
    progress: Tell = tell_nobody,
    **options: Unpack[Options],
) -> Result | list[Result]:
    """Measures, as `framepath run` does, and saves to `output` if there is one.

    With `runs` or `append`, `output` is a folder, and the answer is a list of all its runs.
    """
    path = None if output is None else Path(output)
    if runs is None and not append:
        job = make_job(options)
        with writing(path):
            return measure(job, file_writer(path, progress, force=force) if path else None, progress)
    count = 1 if runs is None else runs
    check_run_count(count)
    with writing(path):
        series = Series(path, options, append=append, force=force)
        for index in range(count):
            series.add_run(as_part(progress, f"Run {index + 1} of {count}", index, count))
    return series.results
