"""A report as a file, in the form that its name asks for."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from framepath.analysis.history.summary import read_history
from framepath.errors import UsageError
from framepath.events import Tell, tell_nobody
from framepath.reports.destination import check_destination
from framepath.reports.pages.chosen import with_figures
from framepath.reports.subject import Subject, subject_of
from framepath.results.file import SUFFIX
from framepath.results.reader import PathLike, Runs
from framepath.results.replaced import replacing_recoverably

ENDINGS = (".html", ".htm", ".md", ".markdown", ".png")


def report(
    *sources: Runs,
    output: PathLike,
    force: bool = False,
    metrics: Sequence[str] = (),
    threshold: str = "2%",
    progress: Tell = tell_nobody,
    reference: str | None = None,
    title: str | None = None,
    history: bool = False,
) -> Path:
    """Writes a page (.html), a summary (.md) or a picture (.png), and gives its path.

    A source is a result, a result file, a folder or list of repeats, an experiment or a study. Several are
    compared, each with the first, and so are the folders in a folder.
    `metrics`, `threshold` and `reference` are `compare`'s. With `history`, the one source is a folder,
    whose results are charted in order of time.
    """
    path = Path(output)
    suffix = path.suffix.lower()
    # A result's name is refused next, with a better reason.
    if suffix not in (*ENDINGS, SUFFIX):
        raise UsageError(
            f"framepath writes no report named like {path.name}. End the name in .html, .md or .png."
        )
    check_destination(
        path, [Path(each) for each in sources if isinstance(each, str | os.PathLike)], force=force
    )
    if not history:
        subject = subject_of(sources, metrics=metrics, threshold=threshold, reference=reference)
    elif len(sources) == 1 and isinstance(sources[0], str | os.PathLike) and reference is None:
        subject = Subject(read_history(sources[0], metrics=metrics, threshold=threshold, tell=progress))
    else:
        raise UsageError("A history is one folder, and has no reference. Give that folder alone.")
    if metrics and subject.results:
        subject.page = with_figures(subject.page, subject.results, metrics)
    entitle(subject, title)
    content = render(subject, suffix)
    with replacing_recoverably(path, progress) as partial:
        partial.write_bytes(content)
    return path


def entitle(subject: Subject, title: str | None) -> None:
    if title and title.strip():
        subject.page = replace(
            subject.page, title=title, title_leads=True, names=[*subject.page.names, title]
        )


def render(subject: Subject, suffix: str) -> bytes:
    # Each writer's library is slow to import, and only one is needed.
    if suffix in (".md", ".markdown"):
        from framepath.reports.markdown import markdown

        return markdown(subject.page).encode()
    if suffix == ".png":
        from framepath.reports.picture.image import picture

        return picture(subject.page)
    from framepath.reports.html.document import html_page

    return html_page(subject.page).encode()
