"""Finding PresentMon, and downloading it from a server on the loopback interface."""

import hashlib
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from framepath.errors import FramepathError
from framepath.presentmon import program

pytestmark = pytest.mark.portable

RELEASE = b"MZ a program" * 1000
SHA256 = hashlib.sha256(RELEASE).hexdigest()


class Releases(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(RELEASE)))
        self.end_headers()
        self.wfile.write(RELEASE[:100] if self.path == "/cut" else RELEASE)

    def log_message(self, *_):
        pass


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(program, "data_folder", lambda: tmp_path / "data")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "data"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Releases) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_is_then_found_and_is_fetched_again_only_if_damaged(folder, server):
    assert program.find_program() is None
    path = program.install(server.url, SHA256)
    assert path.read_bytes() == RELEASE and program.find_program() == path == folder / program.FILE_NAME
    program.install(server.url, SHA256)
    assert len(server.asked) == 1
    path.write_bytes(b"damaged")
    assert program.install(server.url, SHA256).read_bytes() == RELEASE


def test_a_file_without_the_pinned_hash_is_not_kept(folder, server):
    with pytest.raises(FramepathError, match="SHA-256 differs"):
        program.install(server.url)
    assert not list(folder.iterdir())


@pytest.mark.parametrize("path", ["/gone", "/cut"])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(folder, server, path):
    with pytest.raises(FramepathError, match=r"could not be downloaded.*yourself, and put it in"):
        program.install(server.url + path, SHA256)
    assert not list(folder.iterdir())


def test_the_option_comes_before_our_folder_and_that_before_the_path(folder, tmp_path):
    on_path = tmp_path / "bin" / ("presentmon.exe" if os.name == "nt" else "presentmon")
    ours, given = folder / program.FILE_NAME, tmp_path / "given.exe"
    for path in on_path, ours:
        path.parent.mkdir()
        path.touch(0o755)
        assert program.find_program().samefile(path)
    assert program.find_program(given) is None
    given.touch()
    assert program.find_program(given) == given


def test_one_that_ships_beside_python_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    (tmp_path / program.FILE_NAME).touch()
    assert program.find_program() == tmp_path / program.FILE_NAME
