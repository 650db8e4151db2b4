"""Debian's Firefox, driven by WebDriver BiDi. Playwright needs a build of its own."""

import json
import os
import signal
import subprocess
import time
from contextlib import closing, contextmanager

from websocket import create_connection

from support import needs

PATIENCE_S = 120


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def tab(self, command, **params):
        return self._send(f"browsingContext.{command}", context=self._context, **params)

    def evaluate(self, expression):
        """As if the user had clicked."""
        options = {"target": {"context": self._context}, "awaitPromise": True, "userActivation": True}
        outcome = self._send("script.evaluate", expression=expression, **options)
        assert outcome["type"] == "success", outcome
        return outcome["result"].get("value")


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@contextmanager
def firefox(profile, downloads):
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "dom.ipc.processPrelaunch.enabled": False,
        "browser.newtabpage.enabled": False,
    }
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    command = [needs.program("firefox-esr"), "--headless", "--profile", profile, "--remote-debugging-port=0"]
    environment = os.environ | {"HOME": str(profile)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            server = profile / "WebDriverBiDiServer.json"
            address = json.loads(wait_for(lambda: server.exists() and server.read_bytes()))
            url = f"ws://127.0.0.1:{address['ws_port']}/session"
            with closing(create_connection(url, PATIENCE_S, suppress_origin=True)) as socket:
                yield Firefox(socket)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
