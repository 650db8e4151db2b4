"""One experiment and one PresentMon at a time on a machine, and one writer in a folder.

A claim is a name in the kernel, which all users share. It leaves no file, and ends with its last process.
"""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from framepath.errors import FramepathError

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    ERROR_ALREADY_EXISTS = 183
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateMutexW.restype = wintypes.HANDLE

    class Claim:
        def __init__(self, name: str) -> None:
            # Another user's mutex can't be opened at all.
            self.handle = _kernel.CreateMutexW(None, False, f"Global\\{_kernel_name(name)}")
            self.held = bool(self.handle) and ctypes.get_last_error() != ERROR_ALREADY_EXISTS

        def close(self) -> None:
            handle, self.handle = self.handle, None
            if handle:
                _kernel.CloseHandle(wintypes.HANDLE(handle))

        def for_child(self) -> dict[str, Any]:
            """Popen's keywords for a process that is to hold it too."""
            os.set_handle_inheritable(self.handle, True)
            return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [self.handle]})}

else:
    import errno
    import socket

    class Claim:
        """An abstract socket's name. Nothing listens on it."""

        def __init__(self, name: str) -> None:
            self.socket, self.held = socket.socket(socket.AF_UNIX), True
            try:
                self.socket.bind(f"\0{_kernel_name(name)}")
            except OSError as error:
                # A system without such names can still import logs.
                self.held = error.errno != errno.EADDRINUSE

        def close(self) -> None:
            self.socket.close()

        def for_child(self) -> dict[str, Any]:
            """Popen's keywords for a process that is to hold it too."""
            return {"pass_fds": [self.socket.fileno()]}


def _kernel_name(name: str) -> str:
    return f"framepath-{hashlib.sha256(os.fsencode(name)).hexdigest()[:32]}"


@contextmanager
def claimed(name: str, refusal: str) -> Iterator[Claim]:
    with closing(Claim(name)) as claim:
        if not claim.held:
            raise FramepathError(refusal)
        yield claim


@contextmanager
def writing(path: Path | None) -> Iterator[None]:
    """Held from before a command looks at its folder or file until it has written the last of it."""
    if path is None:
        yield
        return
    refusal = f"Another framepath is writing to {path}. Let it finish, or choose another place."
    with claimed(f"writing {os.path.normcase(os.path.realpath(path))}", refusal):
        yield
