"""Whatever happens to the window, finished blocks are kept, the cause is named, and nothing hangs."""

import ctypes
import signal

import pytest

import framepath

from support import desktops
from support.command import faulty, started
from support.desktops import xdotool
from support.measuring import Measured, baseline, complaints, validation

pytestmark = [pytest.mark.linux, pytest.mark.measures]

CLIENT_MESSAGE = 33
XEVENT_LONGS = 24


def on_window(*action):
    return lambda server: xdotool(server, "search", "--name", "framepath", *action)


def ask_to_close(server):
    """As a window manager does."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(server.env["DISPLAY"].encode()))
    window = int(on_window()(server))
    kind, request = (x11.XInternAtom(display, name, False) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
    event = (ctypes.c_long * XEVENT_LONGS)(CLIENT_MESSAGE, 0, 0, 0, window, kind, 32, request)
    x11.XSendEvent(display, ctypes.c_ulong(window), False, ctypes.c_long(0), event)
    x11.XCloseDisplay(display)


def press_escape(server):
    xdotool(server, "mousemove", 100, 100, "key", "Escape")


def kill(server):
    server.process.kill()


def freeze(server):
    server.process.send_signal(signal.SIGSTOP)


CASES = {
    "resized": (desktops.xvfb, [], on_window("windowsize", 300, 200), 1, "resized from 640×360 to 300×200"),
    "closed": (desktops.xvfb, [], ask_to_close, 1, "window was closed"),
    "destroyed": (desktops.xvfb, [], on_window("windowclose"), 1, "window"),
    "hidden": (desktops.xvfb, [], on_window("windowunmap"), 1, "window was hidden"),
    "Esc on X11": (desktops.xvfb, [], press_escape, 130, "Esc"),
    "X server dies": (desktops.xvfb, [], kill, 1, "X server"),
    "Esc on Wayland": (desktops.weston, [], press_escape, 130, "Esc"),
    "compositor dies": (desktops.weston, [], kill, 1, "compositor"),
    "compositor dies in FIFO": (desktops.weston, ["--present-mode", "fifo"], kill, 1, "compositor"),
    "compositor freezes": (desktops.weston, [], freeze, 1, "compositor"),
    "compositor freezes in FIFO": (desktops.weston, ["--present-mode", "fifo"], freeze, 1, "compositor"),
}


def check_kept(path, said, cause):
    result = framepath.load(path)
    assert not result.complete
    assert result.blocks
    assert cause in result.stop_reason
    assert result.stop_reason in said


@pytest.mark.parametrize(("desktop", "options", "interfere", "status", "cause"), CASES.values(), ids=CASES)
def test_interference(tmp_path, desktop, options, interfere, status, cause):
    path = tmp_path / "a.framepath"
    arguments = "run", "-o", path, *baseline(30, 50), "--windowed", *options
    with desktop() as server, started(*arguments, env=server.env, command=faulty("none")) as run:
        run.await_step("block 2 of")
        interfere(server)
        check_kept(path, run.outcome(status), cause)
        assert not run.survivors()


def test_an_out_of_date_swap_chain_is_rebuilt_and_its_block_measured_again(tmp_path):
    with desktops.weston() as server:
        env = server.env | validation()
        run = Measured(tmp_path, *baseline(3, 20), env=env, command=faulty("out_of_date_twice"))
    assert run.result.complete and not complaints(run.done.stderr)
    assert run.done.stderr.count("was out of date") == 2
    assert run.summary["latency_path"]["baseline"]["signal_to_first_display"]["count"] == 60
    assert not run.timeline["screen_time_impossible"].any()


def test_until_a_block_is_measured_the_window_may_still_find_its_size(tmp_path):
    with desktops.xvfb() as server:
        run = Measured(tmp_path, *baseline(2, 10), "--windowed", env=server.env, command=faulty("sized_late"))
    assert (run.result.presentation.width, run.result.presentation.height) == (300, 200)
    assert run.summary["latency_path"]["baseline"]["present_call"]["count"] == 20


def test_a_swap_chain_that_stays_out_of_date_ends_the_run(tmp_path):
    path = tmp_path / "a.framepath"
    arguments = "run", "-o", path, *baseline(3, 10)
    with desktops.xvfb() as server, started(*arguments, env=server.env, command=faulty("out_of_date")) as run:
        check_kept(path, run.outcome(1), "out of date")
