"""Why Windows would not load a compiled module. This file must load without any."""

import sys

from framepath.errors import FramepathError

CPP_RUNTIME = "MSVCP140.dll"
HOW_TO_INSTALL = (
    "Install Microsoft's Visual C++ Redistributable (x64): run "
    "`winget install Microsoft.VCRedist.2015+.x64`, or download "
    "https://aka.ms/vs/17/release/vc_redist.x64.exe. Then run this again."
)
# Python's own words, whatever Windows's language.
IMPORT_FAILED = "DLL load failed"
ERROR_VIRUS_INFECTED, ERROR_INVALID_IMAGE_HASH, ERROR_ACCESS_DISABLED_BY_POLICY = 225, 577, 1260
ERROR_SYSTEM_INTEGRITY_POLICY_VIOLATION = 4551
BLOCKED = (
    ERROR_VIRUS_INFECTED,
    ERROR_INVALID_IMAGE_HASH,
    ERROR_ACCESS_DISABLED_BY_POLICY,
    ERROR_SYSTEM_INTEGRITY_POLICY_VIOLATION,
)
HOW_TO_UNBLOCK = (
    "Smart App Control or a virus scanner may have blocked it, since it is not signed. Look in Windows "
    "Security. A scanner can restore and allow the file. Smart App Control, under App & browser control, "
    "allows no exceptions: framepath then needs it turned off, which on some PCs only a reset of Windows "
    "undoes. If neither blocked it, the file is damaged: extract or install framepath again."
)


def explain_unloadable(error: BaseException) -> FramepathError | None:
    """NumPy and llvmlite raise errors of their own from Windows's, so the first of the chain counts."""
    if (earlier := error.__cause__ or error.__context__) and (explained := explain_unloadable(earlier)):
        return explained
    import_failed = isinstance(error, ImportError) and str(error).startswith(IMPORT_FAILED)
    if not (import_failed or getattr(error, "winerror", None) in BLOCKED):
        return None
    words = getattr(error, "strerror", None) or str(error)
    return explain_missing_runtime(error) or FramepathError(
        f'Windows would not load a part of framepath: "{words.strip()}" {HOW_TO_UNBLOCK}'
    )


def explain_missing_runtime(error: BaseException) -> FramepathError | None:
    """Only once loading has failed, since a package may bring a copy of its own."""
    if sys.platform == "win32" and isinstance(error, ImportError | OSError):
        try:
            import ctypes

            ctypes.WinDLL(CPP_RUNTIME)
        except ImportError:
            return None
        except OSError:
            return FramepathError(
                f"Measuring needs {CPP_RUNTIME}, which this Windows lacks. {HOW_TO_INSTALL}"
            )
    return None
