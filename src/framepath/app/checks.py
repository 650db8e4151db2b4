"""The tasks that look after framepath itself."""

from framepath.app.runner import Note, Task
from framepath.events import Status, Tell
from framepath.reports.pages.names import stage_name
from framepath.results.stages import INJECTABLE
from framepath.session.selftest import SelfTest, default_report_path

SELFTEST_S, DOWNLOAD_S = 60, 10


def selftest_task(*, headless: bool) -> Task:
    def work(tell: Tell) -> str:
        test = SelfTest(
            {"headless": headless},
            lambda event: tell(event._replace(text="Checking")) if isinstance(event, Status) else None,
        )
        failed = [check.name for check in test.run() if check.status == "failed"]
        if not failed:
            task.notes.append(
                Note("framepath found the delays that it planted, so it measures rightly here.")
            )
            return "./"
        test.write_report(path := default_report_path())
        names = ", ".join(
            stage_name(name, "") if name in INJECTABLE else name.replace("_", " ") for name in failed
        )
        advice = f"Close other programs and try again. If it still fails, report it with {path}."
        task.notes.append(Note(f"These checks failed: {names}. {advice}", "bad"))
        return "./"

    task = Task("Checking framepath's accuracy", work, "./", SELFTEST_S, covers_screen=not headless)
    return task


def presentmon_task() -> Task:
    def work(_tell: Tell) -> str:
        from framepath.presentmon.program import install

        install()
        task.notes.append(Note("PresentMon is installed."))
        return "./"

    task = Task("Downloading PresentMon", work, "./", DOWNLOAD_S)
    return task
