"""The real app in a process of its own."""

import http.client
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from framepath.results.machine import System
from framepath.session.options import OPTIONS

from support.shortened import FAKE, SHORT_COMMAND

FORM = "application/x-www-form-urlencoded"


def assert_plain(text):
    """It names no flag, command or key of ours."""
    keys = "|".join(name.replace("_", "[_-]") for name in OPTIONS if "_" in name and name != "just_in_time")
    facts = "|".join(name for name in System.__struct_fields__ if "_" in name)
    found = re.search(rf"(?<![\w-])--[a-z]|`framepath |\b({keys}|{facts})\b|\b({'|'.join(OPTIONS)})=", text)
    assert not found, text[max(found.start() - 80, 0) : found.end() + 80]


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class Served:
    """`home` takes the place of the user's own folders. With `fake`, it measures support/fake_machine.py."""

    def __init__(self, library, home, *, env=None, fake=False):
        self.command = [*SHORT_COMMAND, FAKE] if fake else SHORT_COMMAND
        self.library, self.errors = library, Path(home, "errors.txt")
        self.env = {f"XDG_{name}_HOME": str(home) for name in ("STATE", "DATA")} | (env or {})
        self.env["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(home)
        self.arguments = ["app", "--library", library, "--no-browser"]
        self.start()

    def start(self):
        with self.errors.open("ab") as errors:
            self.process = subprocess.Popen(
                [*self.command, *map(str, self.arguments)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | self.env,
                text=True,
            )
        with self.process.stdout:
            self.address = self.process.stdout.readline().strip()
        assert self.address, self.errors.read_text()
        self.host, self.root = urlsplit(self.address)[1:3]

    def stop(self):
        if sys.platform == "win32":
            # In a venv, the process that we started is only a launcher.
            self.post("close")
        else:
            self.process.send_signal(signal.SIGTERM)
        try:
            self.process.wait(60)
        finally:
            self.process.kill()
        assert "Traceback" not in self.errors.read_text(), self.errors.read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop()

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.host, timeout=240)
        try:
            connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
            answer = connection.getresponse()
            return Reply(answer.status, answer.headers, answer.read().decode(errors="replace"))
        finally:
            connection.close()

    def get(self, page="", **query):
        return self.request("GET", f"{self.root}{page}?{urlencode(query, doseq=True)}")

    def post(self, page, **fields):
        body = urlencode(fields, doseq=True)
        return self.request("POST", self.root + page, body, Origin=f"http://{self.host}", Content_Type=FORM)

    def upload(self, files):
        head = '--edge\r\nContent-Disposition: form-data; name="files"; filename="{}"\r\n\r\n'
        body = b"".join(head.format(name).encode() + content + b"\r\n" for name, content in files.items())
        headers = {"Origin": f"http://{self.host}", "Content_Type": "multipart/form-data; boundary=edge"}
        return self.request("POST", f"{self.root}add", body + b"--edge--\r\n", **headers)

    def wait_on(self, page):
        """As a page does: on its one connection, until its task ends. Gives what was said there."""
        events = self.get(page).text.partition('data-events="')[2].partition('"')[0]
        return self.request("GET", self.root + events).text if events else ""
