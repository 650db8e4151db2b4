"""Short Baseline runs, with and without known delays."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import platformdirs
import psutil
from msgspec.structs import replace

from framepath.analysis.causes.selftest import check_trace
from framepath.analysis.public import as_json
from framepath.analysis.run.selftest import (
    Check,
    check_clock,
    check_injection,
    check_order,
    check_screen_time,
)
from framepath.errors import FramepathError
from framepath.events import Event, Notice, Tell, as_part
from framepath.machine import suspects
from framepath.output import replacing
from framepath.processes import PYTHON
from framepath.results.modes import BASELINE
from framepath.results.records import Result
from framepath.results.replaced import set_file_aside
from framepath.results.stages import INJECTABLE
from framepath.session import hog
from framepath.session.job import make_job
from framepath.session.options import Options
from framepath.session.supervisor import supervise
from framepath.version import __version__

# Large beside a software adapter's noise, and small enough for a frame to end before the next signal.
DELAY_MS = 2.0
SHORT: Options = {"only": BASELINE.key, "blocks": 1, "signals": 200, "trace": False}
# A display that paces the frames would hide a delay.
UNPACED: Options = {"headless": True, "windowed": False, "present_mode": None}
TRACED_SIGNALS = 400
# A fault of the instrument shows every time. A machine that changed speed between two runs does not.
ATTEMPTS = 3


def default_report_path() -> Path:
    return platformdirs.user_log_path("framepath", appauthor=False) / "selftest.json"


@contextmanager
def planted_hog(cpu: int) -> Iterator[str]:
    """Gives its name. Closing its stdin ends it, so it can't outlive this process."""
    command = [*PYTHON, hog.__file__, str(cpu)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        assert process.stdout
        if not (name := process.stdout.readline().decode(errors="replace").strip()):
            raise FramepathError(
                "The process that the self-test plants did not start. Run it without tracing."
            )
        yield name


class SelfTest:
    """It keeps what it has found so far, so that a test that ends early can still be reported."""

    def __init__(self, options: Options, tell: Tell) -> None:
        self.options, self.tell = options, tell
        self.suspects: Notice | None = None
        self.presenting = make_job(options | SHORT)
        self.results: list[Result] = []
        self.checks: list[Check] = []
        self.step = ""
        self.complete = False

    def run(self) -> list[Check]:
        # First, so that the question of rights comes while the user is still there.
        if self.options.get("trace"):
            self.checks += self.find_planted_hog()
        plain = self.measure("No delay", {})
        for stage in INJECTABLE:
            if stage == "workload_submit_cpu_span" and plain.workload.no_gpu_reason:
                self.checks.append(Check(stage, "not checked", "There is no GPU to submit to."))
                continue
            for attempt in range(1, ATTEMPTS + 1):
                if attempt > 1:
                    plain = self.measure("No delay, again", {})
                check = check_injection(plain, self.measure(stage, {"inject": {stage: DELAY_MS}}))
                if check.status == "passed":
                    break
            self.checks.append(
                check._replace(detail=f"{check.detail} Attempt {attempt}.") if attempt > 1 else check
            )
        shown = plain if self.presenting.settings.headless else self.measure("ScreenTime", None)
        self.checks += [check_order(self.results), check_clock(self.results), check_screen_time(shown)]
        self.complete = True
        if self.suspects and any(check.status == "failed" for check in self.checks):
            self.tell(self.suspects)
        return self.checks

    def _pass_on(self, event: Event) -> None:
        """Every run names its suspects. The last run's are enough, and only to explain a failure."""
        if isinstance(event, Notice) and event.code == suspects.NOTICE_CODE:
            self.suspects = event
        else:
            self.tell(event)

    def find_planted_hog(self) -> list[Check]:
        cpu = psutil.Process().cpu_affinity()[-1]
        with planted_hog(cpu) as name:
            traced: Options = {"trace": True, "pin_consumer": cpu, "signals": TRACED_SIGNALS}
            return check_trace(self.measure("A planted culprit", traced), name)

    def measure(self, name: str, more: Options | None) -> Result:
        job = self.presenting if more is None else make_job(self.options | SHORT | UNPACED | more)
        runs = len(INJECTABLE) + 2 + bool(self.options.get("trace"))
        self.step = name
        part = as_part(self._pass_on, name, min(len(self.results), runs - 1), runs)
        self.results.append(supervise(job, lambda _: None, part))
        return self.results[-1]

    def write_report(self, path: Path, tell_replaced: Tell | None = None) -> None:
        """For a bug report: a result's facts about the machine, which identify nobody, and the checks."""
        last = self.results[-1] if self.results else None
        report = {
            "kind": "selftest",
            "framepath_version": __version__,
            "platform": sys.platform,
            "passed": self.complete and all(check.status != "failed" for check in self.checks),
            "stopped_in": None if self.complete else self.step,
            "checks": [check._asdict() for check in self.checks],
            "system": last and replace(last.system, boot_id=None),
            "workload": last and last.workload,
            "presentation": last and last.presentation,
        }
        with replacing(path) as partial:
            partial.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(msgspec.json.format(msgspec.json.encode(as_json(report))))
            if tell_replaced:
                set_file_aside(path, tell_replaced)
