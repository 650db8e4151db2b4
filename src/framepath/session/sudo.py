"""Asks for sudo's password before an experiment, since nobody can type it while frames are timed."""

import math
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

from framepath.events import Status, Tell

# sudo remembers a password for 5 minutes by default, and the longest preset's block takes 200 s.
RENEW_AFTER_S = 60
STDIN = 0


class Sudo:
    """It does nothing unless a command names sudo. If it is refused, that command's own error says so."""

    def __init__(self, commands: Iterable[str]) -> None:
        named = any(re.search(r"(?<![\w.-])sudo\s", command) for command in commands)
        self.program = shutil.which("sudo") if named and sys.platform != "win32" else None
        self.renew_at_s = 0.0

    def ask(self, tell: Tell) -> None:
        if self.program and _has_terminal() and not self._validate("-n"):
            tell(Status("Asking for the password that the commands need", 0, needs_terminal=True))
            self._validate()

    def renew(self) -> None:
        """Between blocks, so that the password still holds for the last side and the restore."""
        if self.program and time.monotonic() >= self.renew_at_s:
            self._validate("-n")

    def _validate(self, *options: str) -> bool:
        assert self.program
        valid = not subprocess.run(
            [self.program, *options, "-v"], capture_output=True, check=False
        ).returncode
        self.renew_at_s = time.monotonic() + RENEW_AFTER_S if valid else math.inf
        return valid


def _has_terminal() -> bool:
    """A background job that asked would be stopped."""
    with suppress(OSError):
        return sys.platform != "win32" and os.tcgetpgrp(STDIN) == os.getpgrp()
    return False
