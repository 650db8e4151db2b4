"""Runs the user's commands, holds their processes, and leaves none behind at any ending."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import msgspec
import psutil

from framepath.actions import Experiment
from framepath.claims import Claim
from framepath.errors import CommandError, FramepathError
from framepath.events import raise_if_cancelled
from framepath.processes import NO_CONSOLE_WINDOW, PYTHON
from framepath.session.process_tree import Command, ProcessTree
from framepath.session.tuning import TunedProcess

TIMEOUT_S = 30.0
POLL_S = 0.1
# Windows allows a variable 32,767 characters.
MAX_OUTPUT_BYTES = 32_000
GUARDIAN_COMMAND = [*PYTHON, "-m", "framepath.session.guardian"]
SPINNER = [sys.executable, "-I", "-S", "-c", "while True: pass"]
PASSWORD_ADVICE = "Run `sudo -v` just before framepath, or let the command run without one."


class CommandRunner:
    """A guardian process is told what is running, and cleans up if we are killed."""

    def __init__(self, timeout_s: float = TIMEOUT_S, claim: Claim | None = None) -> None:
        """The guardian holds `claim` until it has cleaned up."""
        self.timeout_s, self.claim = timeout_s, claim
        self.env: dict[str, str] = {}
        self.trees: dict[ProcessTree, str] = {}
        """Each with what a message calls it."""
        self.restore_if_killed: dict[str, object] = {}
        self.tuned: Sequence[TunedProcess] = ()
        self.guardian: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.end_all()
        finally:
            if self.guardian and self.guardian.stdin:
                with suppress(OSError):
                    self.guardian.stdin.close()
                _await_exit(self.guardian, self.timeout_s)

    def if_killed(
        self,
        restore: str | None,
        folder: Path | None = None,
        saved: Path | None = None,
        env: Mapping[str, str | None] = {},
    ) -> None:
        """The guardian runs `restore`, notes in the experiment's folder that it did, and deletes `saved`."""
        paths = {"folder": folder, "saved": saved}
        self.restore_if_killed = {name: str(path.absolute()) for name, path in paths.items() if path}
        self.restore_if_killed |= {"restore": restore, "restore_env": dict(env)}
        self._tell_guardian()

    def note_tuned(self, tuned: Sequence[TunedProcess]) -> None:
        """The guardian puts these processes' cores and priority back."""
        if tuned or self.tuned:
            self.tuned = tuned
            self._tell_guardian()

    def output_of(self, command: str, what: str) -> str:
        """Its standard output alone, as a shell's `$(...)` gives it. A single line loses its spaces too."""
        with tempfile.TemporaryFile() as stdout:
            self.run(command, what, stdout=stdout)
            stdout.seek(0)
            printed = stdout.read(MAX_OUTPUT_BYTES + 1)
        if len(printed) > MAX_OUTPUT_BYTES or b"\0" in printed:
            raise FramepathError(
                f"{what} must print text of at most {MAX_OUTPUT_BYTES:,} bytes. Have it keep more in a file."
            )
        text = printed.decode("oem", "replace") if sys.platform == "win32" else os.fsdecode(printed)
        return text.rstrip("\r\n") if "\n" in text.strip() else text.strip()

    def run(
        self,
        command: str,
        what: str,
        env: Mapping[str, str | None] = {},
        *,
        cancellable: bool = True,
        stdout: IO[bytes] | None = None,
    ) -> None:
        """Until it exits."""
        tree = self._start([command], what, env, held=False, stdout=stdout)
        # Popen's own timed wait polls, which would put a pause of varying length before the slice.
        waiter = threading.Thread(target=tree.roots[0].wait, daemon=True)
        waiter.start()
        deadline_s = time.monotonic() + self.timeout_s
        try:
            while waiter.join(POLL_S) or waiter.is_alive():  # type: ignore[func-returns-value]
                if cancellable:
                    raise_if_cancelled()
                self._refuse_prompt(tree)
                if time.monotonic() > deadline_s:
                    raise CommandError(
                        f"{what} did not finish in {self.timeout_s:g} s, and was ended.",
                        tree.last_words(),
                        "A program that keeps running must be a side's `hold`, and a slow one needs more "
                        "time.",
                        Experiment({"command_timeout": "TIME"}),
                    )
            if status := tree.roots[0].returncode:
                advice = PASSWORD_ADVICE if "password" in tree.last_words().lower() else "Mend the command."
                raise CommandError(f"{what} failed with status {status}.", tree.last_words(), advice)
        except BaseException:
            with suppress(FramepathError):
                self.end(tree)
            raise
        tree.release()
        del self.trees[tree]
        self._tell_guardian()

    def hold(self, command: str, what: str, env: Mapping[str, str | None] = {}) -> ProcessTree:
        return self._start([command], what, env, held=True)

    def hold_background(self, background: str) -> ProcessTree:
        cpus = len(psutil.Process().cpu_affinity())
        commands: list[Command] = [*[SPINNER] * cpus] if background == "cpu" else [background]
        return self._start(commands, "The background load", {}, held=True)

    def check_held(self) -> None:
        """What was measured without a process that should have been running is not what was asked for."""
        for tree, what in self.trees.items():
            self._refuse_prompt(tree)
            if (status := tree.failure()) is not None:
                raise CommandError(
                    f"{what} ended by itself, with status {status}.",
                    tree.last_words(),
                    "It must keep running until framepath ends it: mend it, or repeat it in a loop.",
                )

    def end(self, tree: ProcessTree) -> None:
        survivors = tree.end()
        what = self.trees.pop(tree)
        self._tell_guardian()
        if survivors:
            raise FramepathError(
                f"{what} could not be ended: {', '.join(survivors)} is still running, probably as another "
                "user. End it yourself, and run framepath as that user."
            )

    def end_all(self) -> None:
        if self.trees:
            try:
                self.end(next(reversed(self.trees)))
            finally:
                self.end_all()

    def _refuse_prompt(self, tree: ProcessTree) -> None:
        if tree.wants_terminal():
            raise FramepathError(
                f"{self.trees[tree]} stopped to ask for a password or an answer, which nobody can give while "
                f"measuring. {PASSWORD_ADVICE}"
            )

    def _start(
        self,
        commands: Sequence[Command],
        what: str,
        env: Mapping[str, str | None],
        *,
        held: bool,
        stdout: IO[bytes] | None = None,
    ) -> ProcessTree:
        tree = ProcessTree(uuid.uuid4().hex)
        self.trees[tree] = what
        self._tell_guardian()
        try:
            tree.start(commands, {**self.env, **env}, held=held, stdout=stdout)
        except OSError as error:
            self.end(tree)
            raise FramepathError(f"{what} could not be started: {error.strerror}.") from error
        self._tell_guardian()
        return tree

    def _tell_guardian(self) -> None:
        self.guardian = self.guardian or _start_guardian(self.claim)
        trees = [(tree.family.mark, tree.family.group) for tree in self.trees]
        state = {"trees": trees, "env": self.env, "timeout_s": self.timeout_s, **self.restore_if_killed}
        state["tuned"] = msgspec.to_builtins(self.tuned)
        assert self.guardian.stdin
        with suppress(OSError):
            self.guardian.stdin.write(json.dumps(state).encode() + b"\n")
            self.guardian.stdin.flush()


def _start_guardian(claim: Claim | None) -> "subprocess.Popen[bytes]":
    """Clear of the terminal's Ctrl-C, and of a signal to our group."""
    return subprocess.Popen(
        GUARDIAN_COMMAND,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
        creationflags=NO_CONSOLE_WINDOW,
        **(claim.for_child() if claim else {}),
    )


def _await_exit(guardian: "subprocess.Popen[bytes]", timeout_s: float) -> None:
    """Ctrl-C takes effect afterwards: only then is it known whether the user's setting is back."""
    deadline_s, interrupt = time.monotonic() + timeout_s, None
    while guardian.returncode is None and time.monotonic() < deadline_s:
        try:
            with suppress(subprocess.TimeoutExpired):
                guardian.wait(POLL_S)
        except KeyboardInterrupt as error:
            interrupt = error
    if interrupt:
        raise interrupt
