"""Gets the tracer, and nothing else, its rights. The user is always asked first."""

import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from framepath.events import Status, Tell, raise_if_cancelled
from framepath.tracing.tracer.protocol import TraceError

if sys.platform == "win32":
    from framepath.tracing.tracer.windows import has_rights

    WOULD_ASK = "Tracing needs administrator rights for a small tracer, and Windows will ask you for them."
    HOW = (
        "Tracing needs administrator rights. Run it again from a terminal and answer Yes when Windows asks, "
        "or start it from an administrator's terminal."
    )
    HOW_BY_DIALOG = "Tracing needs administrator rights. Measure again and answer Yes when Windows asks."
else:
    from framepath.tracing.tracer.linux import has_rights

    WOULD_ASK = "Tracing needs root for a small tracer, and you will be asked first."
    HOW = (
        "Tracing needs root. Run it again from a terminal and agree to start the tracer with sudo. For "
        "scripts, mount tracefs with a group of yours: `mount -o remount,gid=GROUP,mode=770`."
    )
    HOW_BY_DIALOG = "Tracing needs root. Measure again, and give your password when the desktop asks for it."

__all__ = ["WOULD_ASK", "DeclinedError", "has_rights", "obstacle", "start"]

QUESTION = "Tracing needs root. Start a small tracer with sudo? Nothing else runs as root. [y/N] "
POLL_S = 0.1
SW_HIDE = 0
# ShellExecute's results up to this are errors.
LAST_SHELL_ERROR = 32


class DeclinedError(TraceError):
    pass


def obstacle() -> str | None:
    """What no rights would overcome."""
    if sys.platform == "linux":
        with suppress(OSError):
            if "tracefs" not in Path("/proc/filesystems").read_text():
                return "This kernel has no tracefs, so it can't be traced."
            if "[confidentiality]" in Path("/sys/kernel/security/lockdown").read_text():
                return "The kernel's lockdown forbids tracing. Boot with lockdown=integrity to allow it."
    return None


def start(command: list[str], tell: Tell, *, by_dialog: bool) -> None:
    if reason := obstacle():
        raise TraceError(reason)
    if has_rights():
        _run(command)
        return
    if not by_dialog and not all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        raise TraceError(HOW)
    tell(Status("Asking for the rights to trace", 0, needs_terminal=not by_dialog))
    if not _elevate(command, by_dialog):
        raise DeclinedError(HOW_BY_DIALOG if by_dialog else HOW)


if sys.platform == "win32":

    def _run(command: list[str]) -> None:
        nowhere = subprocess.DEVNULL
        tracer = subprocess.Popen(
            command, stdin=nowhere, stdout=nowhere, stderr=nowhere, creationflags=subprocess.CREATE_NO_WINDOW
        )
        threading.Thread(target=tracer.wait, daemon=True).start()

    def _elevate(command: list[str], by_dialog: bool) -> bool:
        """Windows' own dialog is the question."""
        import ctypes

        execute = ctypes.WinDLL("shell32").ShellExecuteW
        execute.restype = ctypes.c_ssize_t
        foreground = ctypes.WinDLL("user32").GetForegroundWindow
        foreground.restype = ctypes.c_void_p
        # With no parent, a background process's request only flashes in the taskbar. The browser is in front.
        parent = ctypes.c_void_p(foreground() if by_dialog else None)
        arguments = subprocess.list2cmdline(command[1:])
        return bool(execute(parent, "runas", command[0], arguments, None, SW_HIDE) > LAST_SHELL_ERROR)

else:

    def _run(command: list[str]) -> bool:
        """The tracer leaves its parent as soon as it has started, so this waits for the password alone."""
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        try:
            while True:
                raise_if_cancelled()
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(POLL_S) == 0
        finally:
            with suppress(PermissionError):
                process.kill()

    def _elevate(command: list[str], by_dialog: bool) -> bool:
        wrapper = ["pkexec", "--disable-internal-agent"] if by_dialog else ["sudo", "--"]
        if not shutil.which(wrapper[0]):
            raise TraceError(f"Tracing needs root, and {wrapper[0]} is not installed. Install it.")
        if not by_dialog:
            print(QUESTION, end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                return False
        return _run([*wrapper, *command])
