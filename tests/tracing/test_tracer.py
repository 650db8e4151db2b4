"""The tracer, against stand-ins for what a test machine can't be made to do."""

import ctypes
import errno
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from framepath.tracing import launch, rights
from framepath.tracing.link import TracerLink
from framepath.tracing.tracer.main import Tracer
from framepath.tracing.tracer.protocol import TraceError


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """A tracefs instance with 32 possible CPUs. Those outside `online` read as ENODEV, as the kernel's do."""
    from framepath.tracing.tracer import linux

    files = ["free_buffer", "options/disable_on_free", "events/header_page"]
    files += [f"events/{event}/format" for event in linux.NEEDED_EVENTS]
    files += [f"per_cpu/cpu{cpu}/{name}" for cpu in range(32) for name in ("stats", "trace_pipe_raw")]
    for name in files:
        (tmp_path / "ours" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "ours" / name).touch()
    online = set(range(12))

    def read(pipe, _size):
        cpu = int(Path(f"/proc/self/fd/{pipe}").readlink().parent.name.removeprefix("cpu"))
        raise OSError(errno.EAGAIN if cpu in online else errno.ENODEV, "")

    monkeypatch.setattr(linux, "INSTANCES", tmp_path)
    monkeypatch.setattr(linux, "os", SimpleNamespace(**vars(os) | {"read": read}))
    session = linux.TracefsSession("ours")
    with monkeypatch.context() as made_already:
        made_already.setattr(Path, "mkdir", lambda _: None)
        session.open()
    yield session, online
    session.close()


@pytest.mark.linux
def test_cpus_that_were_never_online_are_not_read_and_take_none_of_the_budget(desktop):
    session, online = desktop
    assert int((session.folder / "buffer_size_kb").read_text()) == 256 * 1024 // 12
    assert len(list(session.read()[1])) == 12
    online.add(20)
    session.start()
    assert len(list(session.read()[1])) == 13


@pytest.mark.linux
def test_doctor_is_not_ready_unless_a_trace_can_be_read(desktop, monkeypatch):
    tracer = Tracer("ours")
    tracer.session, online = desktop

    def ask(verb):
        try:
            list(tracer.answer(verb)[1] if verb != "close" else ())
        except OSError:
            return launch.TRACER_ENDED

    monkeypatch.setattr(launch, "rights", SimpleNamespace(obstacle=lambda: None, has_rights=lambda: True))
    monkeypatch.setattr(launch, "reach_tracer", lambda _: TracerLink())
    monkeypatch.setattr(launch, "_relay", SimpleNamespace(ask=ask, workers=()))
    assert launch.check_tracing().status == "ready"
    online.remove(3)
    assert launch.check_tracing().status == "unavailable"


@pytest.mark.windows
def test_a_full_disk_is_said_to_be_one(monkeypatch):
    from framepath.tracing.tracer import windows

    monkeypatch.setattr(windows, "advapi32", SimpleNamespace(StartTraceW=lambda *_: 112))
    with pytest.raises(TraceError, match="disk is too full"):
        windows.EtwSession("ours").start()


@pytest.mark.windows
def test_the_apps_request_for_rights_has_a_parent_window(monkeypatch):
    parents = []
    library = SimpleNamespace(
        GetForegroundWindow=lambda: 0x1234,
        ShellExecuteW=lambda parent, *_: parents.append(parent.value) or 42,
    )
    monkeypatch.setattr(ctypes, "WinDLL", lambda _: library)
    assert rights._elevate(["tracer"], by_dialog=True)
    assert parents == [0x1234]


@pytest.mark.windows
def test_the_tracer_enables_the_debug_privilege():
    from framepath.tracing.tracer import windows

    if not windows.has_rights():
        pytest.skip("only an administrator holds that privilege")
    windows.enable_debug_privilege()
    token_query, token, held = 0x8, ctypes.c_void_p(), ctypes.c_int32()
    assert windows.advapi32.OpenProcessToken(windows.CURRENT_PROCESS, token_query, ctypes.byref(token))
    # PRIVILEGE_SET: one privilege, all are necessary, its LUID (SeDebugPrivilege is 20), its attributes.
    assert windows.advapi32.PrivilegeCheck(token, (ctypes.c_uint32 * 5)(1, 1, 20, 0, 0), ctypes.byref(held))
    assert held.value
