"""The process that measures. It reads one job, and answers with messages."""

import gc
import os
import pickle
import pkgutil
import queue
import signal
import sys
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from typing import NoReturn

from framepath.errors import FramepathError
from framepath.events import Status
from framepath.machine.runtime import explain_missing_runtime, explain_unloadable
from framepath.measure.messages import AnyJob, Call, CallResult, Heartbeat, Message, Request, VisitsJob

HEARTBEAT_S = 1
IMPORT_PATIENCE_S = 120
# Loading Numba makes objects that all stay, and at Python's default, a quarter of the start goes to them.
OBJECTS_A_COLLECTION = 100_000


class Worker:
    def __init__(self) -> None:
        gc.set_threshold(OBJECTS_A_COLLECTION)
        # Numba would load SciPy and its BLAS, with a pool of threads, for functions that we never compile.
        sys.modules["scipy.linalg.cython_blas"] = None  # type: ignore[assignment]
        # Drivers and layers print to stdout too, so the messages get a descriptor of their own.
        self.messages = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        # So do the requests: on Windows, a pending read of stdin would block every DLL that loads meanwhile.
        self.incoming = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), sys.stdin.fileno())
        self.job: AnyJob = pickle.load(self.incoming)
        self.requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
        self.on_any_exit = ExitStack()
        self.exiting = threading.Lock()
        self.sent_s = time.monotonic()

    def send(self, message: Message) -> None:
        if isinstance(message, Heartbeat) and time.monotonic() - self.sent_s < HEARTBEAT_S:
            return
        self.sent_s = time.monotonic()
        try:
            pickle.dump(message, self.messages)
            self.messages.flush()
        except OSError:
            self.exit(1)

    def exit(self, status: int) -> NoReturn:
        """At once: a timed thread may be inside a driver, using memory that an orderly exit would free."""
        self.exiting.acquire()
        try:
            self.on_any_exit.close()
            sys.stderr.flush()
        finally:
            os._exit(status)

    def listen(self) -> None:
        """The stream ends when the supervisor does, however that ends."""
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self.requests.put(pickle.load(self.incoming))
        self.exit(1)

    def work(self) -> None:
        if isinstance(self.job, Call):
            self.send(CallResult(pkgutil.resolve_name(self.job.function)(*self.job.arguments)))
        elif isinstance(self.job, VisitsJob):
            from framepath.measure.visits import serve_visits

            serve_visits(self.job.job, self.requests, self.send, self.on_any_exit)
        else:
            from framepath.measure.benchmark import run_benchmark

            run_benchmark(self.job, self.send, self.on_any_exit)

    def run(self) -> NoReturn:
        # A KeyboardInterrupt would unwind, and free memory that the timed threads are using.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        threading.Thread(target=self.listen, daemon=True).start()
        try:
            self.send(Status("Starting", 0, IMPORT_PATIENCE_S))
            self.work()
        except FramepathError as error:
            self.send(error)
            self.exit(error.exit_code)
        except Exception as error:
            if explained := explain_unloadable(error) or explain_missing_runtime(error):
                self.send(explained)
                self.exit(1)
            traceback.print_exc()
            self.send(FramepathError(f"Measuring failed unexpectedly ({error!r}). Report the lines above."))
            self.exit(1)
        self.exit(0)


if __name__ == "__main__":
    Worker().run()
