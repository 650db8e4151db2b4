"""The output path: refused before measuring, and never lost for nothing."""

import subprocess
from pathlib import Path

import pytest

import framepath as package

from support import needs
from support.command import COMMAND, faulty, framepath
from support.measuring import baseline

pytestmark = pytest.mark.portable

OLD = b"an earlier result"
# A small disk of the test's own, which goes away with its namespace.
ON_SMALL_DISK = 'mount -t tmpfs -o size=$1 tmpfs disk && shift && "$@"; status=$?; cp disk/* .; exit $status'


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "a.framepath").write_bytes(OLD)
    return path


@pytest.mark.parametrize(
    ("name", "cause"), [("a.framepath", "--force"), (".", "is a folder"), ("a.framepath/b", "Can't write")]
)
def test_a_path_that_is_taken_or_unwritable_is_refused_before_measuring(old, name, cause):
    done = framepath("run", "-o", name, cwd=old.parent, expect=1)
    assert cause in done.stderr
    assert "Starting" not in done.stderr
    assert old.read_bytes() == OLD


def test_force_overwrites(machine, old):
    framepath("run", "-o", old, "--force", *baseline(1, 5), "--backend", "none")
    assert package.load(old).complete
    assert set(old.parent.iterdir()) == {old}


@pytest.mark.linux
@pytest.mark.measures
def test_force_keeps_the_old_file_while_the_new_run_has_nothing_to_show(old):
    framepath(
        "run", "-o", old, "--force", *baseline(), "--headless", command=faulty("crash_at_once"), expect=1
    )
    assert old.read_bytes() == OLD
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.linux
@pytest.mark.measures
def test_a_disk_that_fills_up_keeps_the_finished_blocks(tmp_path):
    unshare = [needs.program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode:
        needs.missing("the right to make a mount namespace")
    (tmp_path / "disk").mkdir()
    command = [*unshare, "sh", "-c", ON_SMALL_DISK, "sh", "120k", *COMMAND]
    arguments = "run", "-o", Path("disk", "a.framepath"), *baseline(50), "--backend", "none"
    done = framepath(*arguments, command=command, cwd=tmp_path, expect=1)
    assert "disk is full" in done.stderr
    summary = package.summarize(tmp_path / "a.framepath")
    assert 0 < len(summary["blocks"]) < 50
    assert "disk" in next(
        warning["message"] for warning in summary["warnings"] if warning["code"] == "incomplete"
    )
