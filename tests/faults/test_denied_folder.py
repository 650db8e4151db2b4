"""A folder that denies writing, as Program Files does, though `os.access` calls it writable."""

import ast
import os
from pathlib import Path

import pytest

import framepath
from framepath.errors import FramepathError
from framepath.output import check_output
from framepath.presentmon import program
from framepath.scratch import scratch_file, scratch_folder
from framepath.session.importing import scratch_near

pytestmark = pytest.mark.portable


@pytest.fixture
def denied(tmp_path, monkeypatch):
    tries = []

    def deny(name):
        real = getattr(os, name)

        def call(path, *arguments, **options):
            if not Path(path).is_relative_to(tmp_path):
                return real(path, *arguments, **options)
            tries.append(path)
            assert len(tries) < 10, "it keeps trying"
            raise PermissionError(13, "Access is denied")

        monkeypatch.setattr(os, name, call)

    deny("open")
    deny("mkdir")
    yield tmp_path
    monkeypatch.undo()


def test_an_output_is_refused_at_once(denied):
    with pytest.raises(FramepathError, match=r"Can't write .*denied"):
        check_output(denied / "a.framepath", force=False)


def test_an_import_is_refused_at_once(denied):
    with pytest.raises(FramepathError, match=r"Can't write .*denied"), scratch_near(denied / "results"):
        pass


def test_compiled_code_goes_without_its_cache(denied):
    from framepath import native

    assert not native._use_cache(denied)


def test_presentmon_is_not_downloaded(denied, monkeypatch):
    monkeypatch.setattr(program, "data_folder", lambda: denied)
    monkeypatch.setattr("pooch.retrieve", lambda *_, **__: pytest.fail("it began the download"))
    with pytest.raises(FramepathError, match=r"Can't write .*denied"):
        program.install()


def test_scratch_leaves_nothing(tmp_path):
    with scratch_file(tmp_path) as file, scratch_folder(tmp_path, ".a-") as folder:
        (folder / "left").touch()
        file.write(b"a\r\n\x1a\n")
        file.seek(0)
        assert file.read() == b"a\r\n\x1a\n"
    assert not list(tmp_path.iterdir())


def test_no_other_module_gives_tempfile_a_folder():
    sources = {path: path.read_bytes() for path in Path(framepath.__file__).parent.rglob("*.py")}
    giving = {
        path.name
        for path, source in sources.items()
        if b"tempfile" in source
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.keyword) and node.arg == "dir"
    }
    assert giving == {"scratch.py"}
