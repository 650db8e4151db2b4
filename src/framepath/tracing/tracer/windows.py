"""An ETW kernel session of our own, one for each block, logging to a file of limited size."""

import ctypes
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from ctypes import c_int32, c_uint32, c_uint64
from pathlib import Path

from framepath.tracing.tracer.protocol import NAME_PREFIX, Reply, TraceError

assert sys.platform == "win32"

WNODE_FLAG_TRACED_GUID = 0x20000
CLOCK_QPC = 1
EVENT_TRACE_FILE_MODE_SEQUENTIAL, EVENT_TRACE_SYSTEM_LOGGER_MODE = 0x1, 0x02000000
EVENT_TRACE_CONTROL_STOP, EVENT_TRACE_CONTROL_UPDATE, EVENT_TRACE_CONTROL_FLUSH = 1, 2, 3
EVENT_TRACE_FLAGS = {
    "PROCESS": 0x1,
    "THREAD": 0x2,
    "IMAGE_LOAD": 0x4,
    "CSWITCH": 0x10,
    "DPC": 0x20,
    "INTERRUPT": 0x40,
    "DISPATCHER": 0x800,
}
ERROR_ACCESS_DENIED, ERROR_NO_SYSTEM_RESOURCES, ERROR_WMI_INSTANCE_NOT_FOUND = 5, 1450, 4201
ERROR_DISK_FULL = 112
START_ERRORS = {
    # Windows wants room for the whole file, and 200 MB more on the system's drive.
    ERROR_DISK_FULL: "The disk is too full for the trace. Free 500 MB on the drive of the temporary folder.",
    ERROR_ACCESS_DENIED: "Windows refused the kernel trace. Run framepath from an administrator's terminal.",
    ERROR_NO_SYSTEM_RESOURCES: (
        "Windows has no kernel trace to spare. Close other tracing tools, such as LatencyMon or WPR."
    ),
}
BUFFER_KB, MIN_BUFFERS, MAX_BUFFERS, MAX_FILE_MB = 64, 512, 1024, 256
NAME_CHARACTERS = 1024
READ_BYTES = 2**22
TOKEN_ADJUST_PRIVILEGES, SE_PRIVILEGE_ENABLED = 0x20, 0x2
CURRENT_PROCESS = ctypes.c_void_p(-1)

advapi32 = ctypes.WinDLL("advapi32")


class Properties(ctypes.Structure):
    """WNODE_HEADER, the rest of EVENT_TRACE_PROPERTIES, and the two names that follow it."""

    _fields_ = (
        ("WnodeBufferSize", c_uint32),
        ("ProviderId", c_uint32),
        ("HistoricalContext", c_uint64),
        ("TimeStamp", c_uint64),
        ("Guid", ctypes.c_ubyte * 16),
        ("ClientContext", c_uint32),
        ("Flags", c_uint32),
        ("BufferSize", c_uint32),
        ("MinimumBuffers", c_uint32),
        ("MaximumBuffers", c_uint32),
        ("MaximumFileSize", c_uint32),
        ("LogFileMode", c_uint32),
        ("FlushTimer", c_uint32),
        ("EnableFlags", c_uint32),
        ("AgeLimit", c_int32),
        ("NumberOfBuffers", c_uint32),
        ("FreeBuffers", c_uint32),
        ("EventsLost", c_uint32),
        ("BuffersWritten", c_uint32),
        ("LogBuffersLost", c_uint32),
        ("RealTimeBuffersLost", c_uint32),
        ("LoggerThreadId", ctypes.c_void_p),
        ("LogFileNameOffset", c_uint32),
        ("LoggerNameOffset", c_uint32),
        ("LoggerName", ctypes.c_wchar * NAME_CHARACTERS),
        ("LogFileName", ctypes.c_wchar * NAME_CHARACTERS),
    )


class TokenPrivileges(ctypes.Structure):
    """TOKEN_PRIVILEGES, with one privilege."""

    _fields_ = (("PrivilegeCount", c_uint32), ("Luid", c_uint32 * 2), ("Attributes", c_uint32))


def enable_debug_privilege() -> None:
    """From 24H2 on, Windows hides drivers' addresses from some calls without it. A refusal stops nothing."""
    token, wanted = ctypes.c_void_p(), TokenPrivileges(PrivilegeCount=1, Attributes=SE_PRIVILEGE_ENABLED)
    if advapi32.OpenProcessToken(CURRENT_PROCESS, TOKEN_ADJUST_PRIVILEGES, ctypes.byref(token)):
        advapi32.LookupPrivilegeValueW(None, "SeDebugPrivilege", wanted.Luid)
        advapi32.AdjustTokenPrivileges(token, False, ctypes.byref(wanted), 0, None, None)
        ctypes.WinDLL("kernel32").CloseHandle(token)


def has_rights() -> bool:
    return bool(ctypes.WinDLL("shell32").IsUserAnAdmin())


def _properties(**fields: object) -> Properties:
    return Properties(
        WnodeBufferSize=ctypes.sizeof(Properties),
        Flags=WNODE_FLAG_TRACED_GUID,
        LoggerNameOffset=Properties.LoggerName.offset,
        LogFileNameOffset=Properties.LogFileName.offset,
        **fields,
    )


def _control(name: str, code: int, **fields: object) -> tuple[int, Properties]:
    outcome = _properties(**fields)
    return advapi32.ControlTraceW(c_uint64(0), name, ctypes.byref(outcome), code), outcome


def remove(name: str) -> bool:
    """Windows refuses while the session's tracer lives, since that holds the lock file open."""
    folder = Path(tempfile.gettempdir(), name)
    try:
        (folder / "lock").unlink(missing_ok=True)
    except OSError:
        return False
    _control(name, EVENT_TRACE_CONTROL_STOP)
    shutil.rmtree(folder, ignore_errors=True)
    return not folder.exists()


class EtwSession:
    def __init__(self, name: str) -> None:
        self.name = name
        self.log = Path(tempfile.gettempdir(), name, "kernel.etl")
        self.files = ExitStack()
        self.outcome: dict[str, object] = {}
        self.running = False
        self.lost_before = (0, 0)

    def open(self) -> None:
        enable_debug_privilege()
        for left_behind in Path(tempfile.gettempdir()).glob(f"{NAME_PREFIX}*"):
            remove(left_behind.name)
        # The log holds every process's command line, so only its owner may read it.
        self.log.parent.mkdir(mode=0o700)
        self.files.enter_context(self.log.with_name("lock").open("xb"))
        self.start()
        self.stop()
        if not self.log.exists():
            raise TraceError("The system accepted the kernel trace but wrote none, as Wine does.")
        self.log.unlink()

    def start(self, clock: int = CLOCK_QPC) -> None:
        wanted = _properties(
            Guid=tuple(uuid.uuid4().bytes),
            ClientContext=clock,
            BufferSize=BUFFER_KB,
            MinimumBuffers=MIN_BUFFERS,
            MaximumBuffers=MAX_BUFFERS,
            MaximumFileSize=MAX_FILE_MB,
            LogFileMode=EVENT_TRACE_FILE_MODE_SEQUENTIAL | EVENT_TRACE_SYSTEM_LOGGER_MODE,
            EnableFlags=sum(EVENT_TRACE_FLAGS.values()),
            LogFileName=str(self.log),
        )
        if status := advapi32.StartTraceW(ctypes.byref(c_uint64()), self.name, ctypes.byref(wanted)):
            raise TraceError(START_ERRORS.get(status, f"Windows did not start the trace (error {status})."))
        self.running, self.lost_before = True, (0, 0)

    def stop(self) -> None:
        self.running = False
        status, outcome = _control(self.name, EVENT_TRACE_CONTROL_STOP)
        # A session ends by itself once its file is full.
        if status not in (0, ERROR_WMI_INSTANCE_NOT_FOUND):
            raise TraceError(f"Windows did not stop the trace (error {status}).")
        self._note_losses(outcome, ended_early=bool(status))

    def _note_losses(self, outcome: Properties, *, ended_early: bool) -> None:
        """Windows counts from the session's start."""
        self.outcome = {
            "lost_events": max(outcome.EventsLost - self.lost_before[0], 0),
            "lost_buffers": max(outcome.LogBuffersLost - self.lost_before[1], 0),
            "ended_early": ended_early,
        }
        self.lost_before = outcome.EventsLost, outcome.LogBuffersLost

    def rest(self) -> None:
        """A session that has stopped costs nothing."""

    def read(self) -> Reply:
        """A session that is running carries on in another file."""
        finished = self.log
        if self.running:
            following = self.log.with_name(f"{uuid.uuid4().hex}.etl")
            _control(self.name, EVENT_TRACE_CONTROL_FLUSH)
            flags = sum(EVENT_TRACE_FLAGS.values())
            status, outcome = _control(
                self.name, EVENT_TRACE_CONTROL_UPDATE, EnableFlags=flags, LogFileName=str(following)
            )
            if status:
                raise TraceError(f"Windows did not carry on with the trace in a new file (error {status}).")
            self._note_losses(outcome, ended_early=False)
            self.log = following
        return self.outcome, self._drain(finished)

    def _drain(self, path: Path) -> Iterator[bytes]:
        with path.open("rb") as log:
            while part := log.read(READ_BYTES):
                yield part
        path.unlink()

    def symbols(self, addresses: Sequence[int]) -> list[str | None]:
        """The trace itself says where each driver is."""
        return [None] * len(addresses)

    def close(self) -> None:
        self.files.close()
        remove(self.name)
