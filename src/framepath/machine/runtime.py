"""The library that Numba needs and a fresh Windows lacks. This file must load without it."""

import ctypes
import sys

from framepath.errors import FramepathError

CPP_RUNTIME = "MSVCP140.dll"
HOW_TO_INSTALL = (
    "Install Microsoft's Visual C++ Redistributable (x64): run "
    "`winget install Microsoft.VCRedist.2015+.x64`, or download "
    "https://aka.ms/vs/17/release/vc_redist.x64.exe. Then run this again."
)


def explain_missing_runtime(error: Exception) -> FramepathError | None:
    """Only once loading has failed, since a package may bring a copy of its own."""
    if sys.platform == "win32" and isinstance(error, ImportError | OSError):
        try:
            ctypes.WinDLL(CPP_RUNTIME)
        except OSError:
            return FramepathError(
                f"Measuring needs {CPP_RUNTIME}, which this Windows lacks. {HOW_TO_INSTALL}"
            )
    return None
