"""A run keeps the screen and the machine awake, and leaves both as they were even when it is killed."""

import ctypes
import os
from contextlib import contextmanager

import psutil
import pytest

from support import desktops
from support.command import faulty, started, wait_until
from support.measuring import baseline

pytestmark = [pytest.mark.linux, pytest.mark.measures]

SAVER = (600, 300, 1, 1)
ALL_PLANES, Z_PIXMAP, COLOUR = ctypes.c_ulong(-1), 2, 0xFFFFFF


class SaverInfo(ctypes.Structure):
    _fields_ = (
        ("window", ctypes.c_ulong),
        ("state_and_kind", ctypes.c_int * 2),
        ("until_ms", ctypes.c_ulong),
        ("idle_ms", ctypes.c_ulong),
        ("event_mask", ctypes.c_ulong),
    )


class XClient:
    def __init__(self, server):
        self.x11 = x11 = ctypes.CDLL("libX11.so.6")
        x11.XOpenDisplay.restype = x11.XGetImage.restype = ctypes.c_void_p
        self.display = ctypes.c_void_p(x11.XOpenDisplay(server.env["DISPLAY"].encode()))
        self.root = ctypes.c_ulong(x11.XDefaultRootWindow(self.display))

    def saver(self):
        settings = [ctypes.c_int() for _ in SAVER]
        self.x11.XGetScreenSaver(self.display, *map(ctypes.byref, settings))
        return tuple(setting.value for setting in settings)

    def idle_ms(self):
        info = SaverInfo()
        ctypes.CDLL("libXss.so.1").XScreenSaverQueryInfo(self.display, self.root, ctypes.byref(info))
        return info.idle_ms

    def colour_at(self, x, y):
        image = ctypes.c_void_p(self.x11.XGetImage(self.display, self.root, x, y, 1, 1, ALL_PLANES, Z_PIXMAP))
        return self.x11.XGetPixel(image, 0, 0) & COLOUR


@contextmanager
def x_client(server):
    client = XClient(server)
    try:
        yield client
    finally:
        client.x11.XCloseDisplay(client.display)


def test_a_full_screen_run_holds_off_sleep_and_leaves_nothing_changed_when_killed(tmp_path):
    inhibit = tmp_path / "systemd-inhibit"
    inhibit.write_text('#!/bin/sh\necho $$ "$@" > "$0.called"\nshift $(($# - 1))\nexec "$1"\n')
    inhibit.chmod(0o755)
    arguments = "run", "-o", tmp_path / "a.framepath", *baseline(100, 50)
    with desktops.xvfb() as server, x_client(server) as client:
        client.x11.XSetScreenSaver(client.display, *SAVER)
        assert client.saver() == SAVER
        env = server.env | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        with started(*arguments, env=env, command=faulty("under_systemd")) as run:
            run.await_step("block 2 of")
            # Nobody touches this server, so only the run can turn its idle time back.
            readings_ms = [client.idle_ms()]
            wait_until(lambda: readings_ms.append(client.idle_ms()) or readings_ms[-1] < readings_ms[-2])
            # The picture is in the middle, with a black border.
            assert client.colour_at(desktops.WIDTH // 2, desktops.HEIGHT // 2) and not client.colour_at(
                99, 99
            )
            pid, *options = (tmp_path / "systemd-inhibit.called").read_text().split()
            holder = psutil.Process(int(pid))
            assert "--what=idle:sleep" in options and holder.status() != psutil.STATUS_ZOMBIE
            holder.parent().kill()
            run.outcome(1)
        wait_until(lambda: not run.survivors())
        assert client.saver() == SAVER
