"""Who gets in, what a request can reach, and how the app starts and ends."""

import re
import shlex
import socket
import stat
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from framepath.app.guard import MAX_FORM_BYTES, MAX_UPLOAD_BYTES
from framepath.app.routes import LIGHT_PAGES, PAGES, STATIC
from framepath.results.reader import load
from framepath.results.writer import save

from support.app import FORM, Served
from support.command import framepath, wait_until
from support.synthetic import make_result

pytestmark = pytest.mark.portable

EVERY_REQUEST = [*PAGES, *LIGHT_PAGES, *(("GET", name) for name in STATIC), ("POST", "ticket")]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    save(make_result(blocks=1, label="outside"), home / "outside.framepath")
    save(make_result(blocks=1, label="inside"), home / "library" / "inside.framepath")
    with Served(home / "library", home) as served:
        yield served


def test_it_listens_on_loopback_alone(app):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", app.address)
    if sys.platform == "linux":
        listening = [one for one in psutil.Process(app.process.pid).net_connections() if not one.raddr]
        assert [one.laddr.ip for one in listening] == ["127.0.0.1"]


@pytest.mark.parametrize(("method", "page"), EVERY_REQUEST)
def test_a_request_needs_the_secret_our_host_and_our_origin(app, method, page):
    ours, port = f"http://{app.host}", urlsplit(app.address).port
    refused = [
        app.request(method, f"/{page}", Origin=ours),
        app.request(method, f"{app.root[:-2]}/{page}", Origin=ours),
        app.request(method, f"/%C3%A9/{page}", Origin=ours),
        app.request(method, app.root + page, Host=f"other.test:{port}", Origin=f"http://other.test:{port}"),
        app.request(method, app.root + page, Host=f"other.test:{port}"),
        app.request(method, app.root + page, Origin="http://other.test"),
        app.request(method, app.root + page, Origin=f"http://127.0.0.1:{port + 1}"),
        app.request(method, app.root + page, Origin="null"),
        *([app.request(method, app.root + page)] if method == "POST" else []),
    ]
    assert {reply.status for reply in refused} == {403}
    assert not any(app.root in f"{reply.headers}{reply.text}" for reply in refused)


def test_pages_say_what_they_may_load_and_set_no_cookie(app):
    reply = app.get("library")
    assert reply.status == 200 and "inside" in reply.text
    assert "default-src 'none'; script-src 'self'" in reply.headers["Content-Security-Policy"]
    assert "Set-Cookie" not in reply.headers
    report = app.get("report", entry="inside.framepath")
    assert "frame-ancestors 'none'" in report.headers["Content-Security-Policy"]
    assert "default-src 'none'" in report.text


def test_no_name_leads_out_of_the_library(app):
    outside = app.library.parent / "outside.framepath"
    outside.with_suffix(".toml").write_text('vary = { priority = "all" }')
    before = outside.read_bytes()
    names = ["../outside.framepath", "..%2Foutside.framepath", r"..\outside.framepath", str(outside)]
    for name in [*names, "..", ".", "", "inside.framepath\0", "x" * 5000]:
        replies = [
            app.get("report", entry=name),
            app.get("save", entry=name, **{"as": "md"}),
            app.get("test", entry=name),
            app.get("test", kind="plan", name=name.replace(".framepath", ".toml")),
            app.post("rename", entry=name, label="changed"),
            app.post("delete", entry=name),
            app.post("undo", deletion=name),
        ]
        assert {reply.status for reply in replies} == {400}, name
    assert app.request("GET", f"{app.root}../outside.framepath").status == 404
    assert outside.read_bytes() == before


@pytest.mark.linux
def test_no_link_leads_out_of_the_library(app):
    outside = app.library.parent / "outside.framepath"
    (app.library / "link.framepath").symlink_to(outside)
    (app.library / "up").symlink_to(app.library.parent)
    listed = app.get("library").text
    assert "leads out of the library" in listed and "outside" not in listed
    assert app.get("report", entry="link.framepath").status == 400
    assert app.get("report", entry="up/outside.framepath").status == 400
    assert app.post("rename", entry="link.framepath", label="changed").status == 400
    assert app.post("delete", entry="link.framepath").status == 303
    assert load(outside).label == "outside"


def test_a_request_that_is_too_long_is_refused_unread(app):
    ours = {"Origin": f"http://{app.host}", "Content_Type": FORM}
    for page, most in ("add", MAX_UPLOAD_BYTES), ("rename", MAX_FORM_BYTES):
        assert app.request("POST", app.root + page, Content_Length=str(most + 1), **ours).status == 413
    assert app.request("POST", f"{app.root}add", Transfer_Encoding="chunked", **ours).status == 411
    assert app.upload({f"{number}.csv": b"" for number in range(201)}).status == 400


def test_an_upload_becomes_a_result_or_nothing(app):
    before = set(app.library.parent.rglob("*"))
    plan = b'[[side]]\nname = "a"\nrun = "echo a"\n[[side]]\nname = "b"\n'
    log = (Path(__file__).parents[1] / "fixtures/logs/long-frames.csv").read_bytes()
    names = ["plan.toml", "../plan.toml ", "plan.framepath", "app.json", "..", "NUL.csv", "x" * 400]
    grid = app.upload(dict.fromkeys(names, plan) | {"../../game.csv": log}).headers["location"]
    said = app.request("GET", app.root + grid).text
    assert app.post("keep", drop=grid.partition("=")[2], file=0, game="../..", label="game").status == 303
    made = [path for path in set(app.library.parent.rglob("*")) - before if path.is_file()]
    [result] = [path for path in made if path.name != "index.json"]
    assert result.parents[2] == app.library / "added" and load(result).label == "game"
    assert said.count('role="alert"') == len(names) and "never taken from a page" in said


def test_a_choice_cannot_carry_a_command(app):
    extra = {"background": "echo a", "presentmon": "echo", "run": "echo a", "load_from": "../outside"}
    review = app.get("test", kind="change", name="a=echo b", **extra)
    assert review.status == 200 and "these commands" not in review.text and "echo a" not in review.text
    for wrong in {"preset": "echo"}, {"adapter": "echo"}, {"kind": "sweep", "name": "background=echo"}:
        assert app.get("test", **{"kind": "change", "name": "a"} | wrong).status == 400


def test_a_second_start_gives_the_first_ones_address(app):
    assert framepath(*app.arguments, env=app.env).stdout.strip() == app.address


@pytest.mark.linux
def test_the_browser_gets_an_address_that_works_once(app, tmp_path):
    opened = tmp_path / "opened"
    browser = f"sh -c 'echo \"$0\" > {opened}' %s"
    framepath(*app.arguments[:-1], env=app.env | {"BROWSER": browser})
    wait_until(opened.exists)
    ticket = urlsplit(opened.read_text().strip()).path
    assert app.root[:-1] not in ticket
    assert app.request("GET", ticket).headers["Location"] == app.root
    assert app.request("GET", ticket).status == 403
    [address] = app.library.parent.glob("framepath/app-*/address")
    assert stat.S_IMODE(address.parent.stat().st_mode) == 0o700


@pytest.mark.linux
def test_an_app_that_was_killed_leaves_the_way_free_and_close_ends_the_next(tmp_path):
    with Served(tmp_path / "library", tmp_path) as app:
        first = app.root
        app.process.kill()
        app.process.wait()
        app.start()
        assert app.request("GET", f"{first}library").status == 403
        assert "framepath is closed" in app.post("close").text
        assert app.process.wait(60) == 0


@pytest.mark.linux
def test_a_port_that_is_taken_and_a_library_that_is_a_file_are_explained(tmp_path):
    env = {"XDG_STATE_HOME": str(tmp_path)}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = framepath("app", "--library", tmp_path, "--port", taken.getsockname()[1], env=env, expect=1)
    assert "Leave --port out" in done.stderr
    (tmp_path / "file").touch()
    assert "--library" in framepath("app", "--library", tmp_path / "file", env=env, expect=1).stderr


@pytest.mark.linux
def test_the_desktop_entry_starts_the_app_on_its_library(tmp_path):
    library = tmp_path / 'my "100%" results'
    framepath("app", "--install-desktop-entry", "--library", library, env={"XDG_DATA_HOME": str(tmp_path)})
    lines = (tmp_path / "applications/framepath.desktop").read_text().splitlines()
    entry = dict(line.split("=", 1) for line in lines[1:])
    words = shlex.split(entry["Exec"].replace("\\\\", "\\").replace("%%", "%"))
    assert words == [sys.executable, "-P", "-m", "framepath", "app", "--library", str(library)]
    assert Path(entry["Icon"]).is_file()
