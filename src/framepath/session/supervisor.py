"""Starts a worker, keeps what it measures, and ends it if it falls silent."""

import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from msgspec.structs import replace

from framepath.actions import Measure
from framepath.errors import CommandError, FramepathError
from framepath.events import Notice, Status, Tell, raise_if_cancelled, tell_nobody
from framepath.measure import worker as worker_module
from framepath.measure.messages import (
    AnyJob,
    Call,
    CallResult,
    CaptureStarted,
    Job,
    Message,
    Request,
    Snapshot,
    VisitsJob,
)
from framepath.presentmon.program import end_capture
from framepath.processes import NO_CONSOLE_WINDOW, PYTHON, environment, kill_all, with_descendants
from framepath.results.privacy import without_paths
from framepath.results.records import Result
from framepath.session.commands import CommandRunner

WORKER_COMMAND = [*PYTHON, "-m", worker_module.__name__]
SILENCE_S = 30
POLL_S = 0.2
EXIT_S = 5
LOG_LINES = 40
XLIB_EXIT_STATUS = 1
INTERRUPTED = "It was interrupted (Ctrl-C or SIGTERM)."
# Any other signal was sent by someone.
CRASH_SIGNALS = {
    number
    for number in signal.Signals
    if number.name in {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP", "SIGSYS"}
}
OUT_OF_MEMORY_SIGNALS = {number for number in signal.Signals if number.name in {"SIGKILL", "SIGTERM"}}
# What Task Manager and taskkill, psutil, Stop-Process and Ctrl-C leave on Windows.
ENDED_STATUSES = (1, 15, 0xFFFFFFFF, 0xC000013A)

Reply = TypeVar("Reply", Snapshot, CallResult)


def supervise(job: Job, keep: Callable[[Result], None], tell: Tell, *, path: Path | None = None) -> Result:
    """Calls `keep` before the first block, after each, and at the end, however the run ends.

    `path` is where `keep` writes, which an error may name and the result must not.
    """
    result = None
    with CommandRunner() as commands, started_worker(with_tracer(job, tell), tell) as worker:
        try:
            if job.background:
                commands.hold_background(job.background)
            while not (result and result.complete):
                snapshot = worker.receive(Snapshot, tell)
                commands.check_held()
                blocks = (result.blocks if result else []) + ([snapshot.block] if snapshot.block else [])
                result = replace(fit_to_share(snapshot.result, job), blocks=blocks)
                keep(result)
            worker.let_exit()
            return result
        except (FramepathError, KeyboardInterrupt) as error:
            worker.kill()
            if result and result.blocks and not result.complete:
                result.stop_reason = stop_reason(error, path)
                # If the disk is the trouble, the first error says so.
                with suppress(FramepathError):
                    keep(result)
            raise


def call_in_worker(function: str, *arguments: object, tell: Tell = tell_nobody) -> Any:
    """For what loads a driver, which may crash or hang. `function` is named as `module:function`."""
    with started_worker(Call(function, arguments), tell) as worker:
        answer = worker.receive(CallResult, tell)
        worker.let_exit()
        return answer.value


def with_tracer(job: Job, tell: Tell) -> Job:
    """Called before each worker starts, since only this process has the terminal to ask for rights."""
    if not job.settings.trace:
        return job
    from framepath.tracing.launch import reach_tracer

    return job._replace(tracer=reach_tracer(tell))


def stop_reason(error: BaseException, path: Path | None) -> str:
    text = error.message if isinstance(error, FramepathError) else str(error)
    if isinstance(error, CommandError):
        text = error.without_output
    return without_paths(text, *([path] if path else [])) or INTERRUPTED


def check_required(result: Result) -> None:
    if "screen" in result.settings.require and result.presentation.reason:
        raise FramepathError(
            f"The time to the screen was required, and failed mid-run. {result.presentation.reason}"
        )


def fit_to_share(result: Result, job: Job) -> Result:
    """A driver's or another program's words may name a path."""

    def scrubbed(reason: str | None) -> str | None:
        return reason and without_paths(reason)

    return replace(
        result,
        started_by=job.started_by,
        presentation=replace(result.presentation, reason=scrubbed(result.presentation.reason)),
        workload=replace(result.workload, no_gpu_reason=scrubbed(result.workload.no_gpu_reason)),
    )


@contextmanager
def started_worker(job: AnyJob, tell: Tell, env: Mapping[str, str | None] = {}) -> Iterator["WorkerProcess"]:
    """It is ended on the way out, and what it printed is told."""
    with tempfile.TemporaryFile() as log:
        worker = WorkerProcess(job, log, env)
        try:
            yield worker
        finally:
            worker.kill()
            log.seek(0)
            for line in list(dict.fromkeys(log.read().decode(errors="replace").splitlines()))[-LOG_LINES:]:
                tell(Notice(line))


class WorkerProcess:
    def __init__(self, job: AnyJob, log: IO[bytes], env: Mapping[str, str | None]) -> None:
        self.process = subprocess.Popen(
            WORKER_COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment(env),
            # Clear of Ctrl-C, since the supervisor ends it.
            start_new_session=True,
            creationflags=NO_CONSOLE_WINDOW,
        )
        measuring = job.job if isinstance(job, VisitsJob) else job
        self.may_have_window = isinstance(measuring, Job) and not (
            measuring.settings.headless or measuring.settings.backend == "none"
        )
        self.capture: CaptureStarted | None = None
        self.inbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()
        self.send(job)

    def send(self, request: AnyJob | Request) -> None:
        assert self.process.stdin
        # A worker that has died is reported by its exit status.
        with suppress(OSError):
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as stream, suppress(EOFError, pickle.UnpicklingError):
            while True:
                message = pickle.load(stream)
                if isinstance(message, CaptureStarted):
                    self.capture = message
                elif isinstance(message, Snapshot):
                    self.may_have_window = message.result.presentation.present_mode is not None
                self.inbox.put(message)
        self.inbox.put(None)

    def receive(self, kind: type[Reply], tell: Tell) -> Reply:
        """The next message of this kind. Polls are counted, not timed, so that a suspend is no silence."""
        silent_polls, patience_s = 0, float(SILENCE_S)
        while silent_polls * POLL_S < patience_s:
            raise_if_cancelled()
            try:
                message = self.inbox.get(timeout=POLL_S)
            except queue.Empty:
                silent_polls += 1
                continue
            if message is None:
                raise self.exit_error()
            if isinstance(message, kind):
                return message
            if isinstance(message, FramepathError):
                raise message
            silent_polls = 0
            patience_s = SILENCE_S + (message.may_be_silent_s if isinstance(message, Status) else 0)
            if isinstance(message, Status | Notice):
                tell(message)
        raise FramepathError(
            f"The measuring process gave no sign of life for {patience_s:.0f} s, and was ended. A driver or "
            "the compositor has probably hung; look at the system's log."
        )

    def let_exit(self) -> None:
        """The result is whole, so a driver that hangs while it closes costs nothing but this wait."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(EXIT_S)
        self.capture = None

    def exit_error(self) -> FramepathError:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(EXIT_S)
        status = self.process.returncode or 0
        name = f"status {status:#x}" if status > 255 else f"status {status}"
        if status < 0:
            name = signal.strsignal(-status) or name
        if status < 0 and -status not in CRASH_SIGNALS:
            memory = ", or ran out of memory" if -status in OUT_OF_MEMORY_SIGNALS else ""
            return FramepathError(
                f"The measuring process was ended from outside ({name}){memory}. Run again."
            )
        if sys.platform == "win32" and status in ENDED_STATUSES:
            return FramepathError(f"The measuring process was ended from outside ({name}). Run again.")
        no_window = Measure({"headless": True}) if self.may_have_window else None
        if status == XLIB_EXIT_STATUS and no_window:
            return FramepathError(
                "A library ended the measuring process, as Xlib does when the X server ends or the window is "
                "destroyed. Run again, or try without a window.",
                no_window,
            )
        return FramepathError(
            f"The measuring process crashed or was ended ({name}). The usual cause is the GPU's driver: "
            f"update it{', or try without a window' if no_window else ''}.",
            no_window,
        )

    def kill(self) -> None:
        if self.process.poll() is None:
            kill_all(with_descendants(self.process.pid))
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(EXIT_S)
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()
        if self.capture:
            end_capture(*self.capture)
            self.capture = None
