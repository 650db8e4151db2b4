"""PresentMon's console program: finding it, installing it, reading its complaints, and ending its capture."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs
import psutil

from framepath.claims import Claim
from framepath.errors import FramepathError
from framepath.output import STATE_VARIABLE
from framepath.processes import NO_CONSOLE_WINDOW, kill_all, with_descendants
from framepath.scratch import check_writable

VERSION = "2.5.1"
FILE_NAME = f"PresentMon-{VERSION}-x64.exe"
URL = f"https://github.com/GameTechDev/PresentMon/releases/download/v{VERSION}/{FILE_NAME}"
SHA256 = "9bec3083069f58f911e6a512f4806db51a27bd096103087bc1d05ef54c80a191"
# Ending PresentMon's default session would end the user's own capture.
SESSION = ["--session_name", "framepath"]
BUSY = "Another framepath is using PresentMon. Let it finish, and run again."
HOW_TO_INSTALL = "framepath can download it."
WINDOW_CLASS = "PresentMon"
# Over a minute of our presents, against its own 2048. It must be a power of two.
RING_BUFFER_PRESENTS = 8192
# Older releases refuse to start if given one of these.
NEWER_OPTIONS = (["--set_circular_buffer_size", str(RING_BUFFER_PRESENTS)], ["--track_hybrid_present"])
END_SESSION_S = HELP_S = 10
ANSWER_MS = 500
CLAIM_POLLS, CLAIM_POLL_S = 40, 0.05
DOWNLOAD_TIMEOUT_S = 60

EXIT_BAD_ARGUMENTS, EXIT_NO_SESSION = 1, 6
NEVER_STARTED = (EXIT_BAD_ARGUMENTS, EXIT_NO_SESSION)
LOSS = re.compile(r"\b[1-9]\d* (?:ETW (?:events|buffers) were lost|overflowed present events)")


def data_folder() -> Path:
    return platformdirs.user_data_path("framepath", appauthor=False)


def find_program(given: Path | None = None) -> Path | None:
    if given is not None:
        return given if given.is_file() else None
    # The Windows zip ships it beside its python.exe.
    for folder in Path(sys.prefix), data_folder():
        if (folder / FILE_NAME).is_file():
            return folder / FILE_NAME
    found = shutil.which("presentmon") or shutil.which(FILE_NAME)
    return Path(found).resolve() if found else None


class Release(NamedTuple):
    version: str | None
    options: list[str]
    """Those of NEWER_OPTIONS that it has."""


def identify(program: Path) -> Release:
    """From its help, which needs no rights. Raises OSError if it is no program."""
    try:
        text = _ask(program, "--help", timeout_s=HELP_S).decode(errors="replace")
    except subprocess.TimeoutExpired:
        text = ""
    version = re.search(r"PresentMon (\d+(?:\.\d+)+)", text)
    options = [word for option in NEWER_OPTIONS if option[0] in text for word in option]
    return Release(version[1] if version else None, options)


def _ask(program: Path, *arguments: str, timeout_s: float) -> bytes:
    return subprocess.run(
        [program, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=timeout_s,
        creationflags=NO_CONSOLE_WINDOW,
        check=False,
    ).stdout


def install(url: str = URL, sha256: str = SHA256) -> Path:
    """Downloads the makers' release. Call it only when the user has asked."""
    import pooch

    try:
        # pooch makes its temporary file with tempfile, which may never give up.
        check_writable(data_folder())
    except OSError as error:
        raise FramepathError(
            f"Can't write {data_folder()}: {error.strerror}. Get {url} yourself, and put it on PATH."
        ) from error
    pooch.get_logger().disabled = True
    downloader = pooch.HTTPDownloader(timeout=DOWNLOAD_TIMEOUT_S)
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", FILE_NAME, data_folder(), downloader=downloader))
    except ValueError as error:
        raise FramepathError(
            f"The download is not PresentMon {VERSION}: its SHA-256 differs, so it was deleted. "
            "A proxy may have replaced it; try another network."
        ) from error
    except OSError as error:
        raise FramepathError(
            f"PresentMon could not be downloaded ({type(error).__name__}). Check the connection, or get "
            f"{url} yourself, and put it in {data_folder()}."
        ) from error


def explain_absence(given: Path | None) -> str:
    return f"PresentMon was not found{' at the path that was given' if given else ''}. {HOW_TO_INSTALL}"


def explain_no_start(error: OSError) -> str:
    return (
        f"PresentMon could not be started (Windows error {getattr(error, 'winerror', None)}): the file is "
        f"not its console program, or something blocks it. {HOW_TO_INSTALL}"
    )


def explain_exit(status: int, stderr: str) -> str:
    """For a result that is shared, so it quotes none of PresentMon's words, which may hold a path."""
    if status == EXIT_NO_SESSION and "access denied" in stderr.lower():
        return (
            "PresentMon was denied access to event tracing. Run as an administrator, or join the Performance "
            "Log Users group and sign in again. A running anti-cheat program can deny it too."
        )
    if status == EXIT_NO_SESSION:
        cause = re.search(r"error code \d+|already running", stderr)
        return (
            f"PresentMon could not start its trace session ({cause[0] if cause else 'no reason given'}). "
            "Close other capture tools, and run as an administrator or in the Performance Log Users group."
        )
    if status == EXIT_BAD_ARGUMENTS:
        return f"PresentMon refused its options, so it is not version {VERSION}. {HOW_TO_INSTALL}"
    return f"PresentMon ended before the run did (status {status:#x}): it crashed or was ended. Run again."


def explain_loss(stderr: str) -> str | None:
    if not (losses := LOSS.findall(stderr)):
        return None
    return (
        f"PresentMon lost events ({'; '.join(losses)}), so its times may belong to other frames. "
        "Close busy programs and other capture tools, and run again."
    )


def capture_processes(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error, OSError):
        # The number may have passed to another program.
        if " ".join(SESSION) in " ".join(psutil.Process(pid).cmdline()):
            return with_descendants(pid)
    return []


def _windows(pid: int) -> Iterator[int]:
    """The user's own PresentMon has a window of the same class."""
    from win32more import UInt32
    from win32more.Windows.Win32.UI import WindowsAndMessaging as user32

    pids = {process.pid for process in capture_processes(pid)}
    window, owner = None, UInt32()
    while window := user32.FindWindowExW(user32.HWND_MESSAGE, window, WINDOW_CLASS, None):
        if user32.GetWindowThreadProcessId(window, owner) and owner.value in pids:
            yield window


def is_listening(pid: int) -> bool:
    """Its window answers only from its message loop, which it enters once its session has started."""
    from win32more.Windows.Win32.UI import WindowsAndMessaging as user32

    return any(
        user32.SendMessageTimeoutW(window, user32.WM_NULL, 0, 0, user32.SMTO_NORMAL, ANSWER_MS, None)
        for window in _windows(pid)
    )


def ask_to_quit(pid: int) -> None:
    """What its own Ctrl-C handler does."""
    from win32more.Windows.Win32.UI import WindowsAndMessaging as user32

    for window in _windows(pid):
        user32.PostMessageW(window, user32.WM_QUIT, 0, 0)


def claim_session() -> Claim:
    """Only its holder may start or end the session of our name, since a start takes that session over."""
    return Claim(f"presentmon {os.environ.get(STATE_VARIABLE, '')}")


def end_capture(program: Path, pid: int) -> None:
    """That of a worker which was just killed, and whose claim may take a moment to lapse."""
    kill_all(capture_processes(pid))
    for _ in range(CLAIM_POLLS):
        with closing(claim_session()) as claim:
            if claim.held:
                end_claimed_capture(program, pid)
                return
        time.sleep(CLAIM_POLL_S)


def end_claimed_capture(program: Path, pid: int) -> None:
    """An ETW session outlives a PresentMon that is killed, so a second one ends it."""
    kill_all(capture_processes(pid))
    with suppress(OSError, subprocess.TimeoutExpired):
        _ask(program, "--terminate_existing_session", *SESSION, timeout_s=END_SESSION_S)
