"""`framepath import`, as users run it."""

import subprocess
import sys

import pytest

from framepath import summarize
from framepath.results.reader import load

from support.captures import write_log
from support.command import framepath, framepath_json

pytestmark = pytest.mark.portable


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "game.csv", 600)


def test_the_saved_result_has_the_figures_that_were_printed(log, tmp_path):
    output = tmp_path / "game.framepath"
    options = "--process", "game", "--swap-chain", "1f2a3b4c5d0", "--from", 1, "--to", 3, "--label", "after"
    summary = framepath_json("import", log, "-o", output, *options)
    assert summary == summarize(load(output))
    assert (summary["kind"], summary["label"]) == ("capture", "after")
    assert summary["capture"]["duration_s"] == pytest.approx(2, abs=0.03)
    assert tmp_path.name.encode() not in output.read_bytes()


def test_text_from_the_user_and_the_log_stays_text(tmp_path):
    log = write_log(tmp_path / "game.csv", 20, application="[red]\x1b[2Jgame.exe")
    done = framepath("import", log, "-o", tmp_path / "game.framepath", "--label", "</script><b>=1+1 :smile:")
    assert "</script><b>=1+1 :smile:" in done.stdout
    assert r"[red]\x1b[2Jgame.exe" in done.stdout
    assert "\x1b" not in done.stdout


def test_no_file_is_lost_by_mistake(log, tmp_path):
    output, original = tmp_path / "old.framepath", log.read_bytes()
    output.write_bytes(b"old")
    assert "--force" in framepath("import", log, "-o", output, expect=1).stderr
    assert "is an input" in framepath("import", log, "-o", log, "--force", expect=2).stderr
    assert "game.exe" in framepath("import", log, "-o", output, "--force", "--process", "x", expect=1).stderr
    assert (output.read_bytes(), log.read_bytes()) == (b"old", original)
    framepath("import", log, "-o", output, "--force")
    assert load(output).capture.rows == 600


def test_reading_captures_does_not_import_numba():
    code = "import sys, framepath.session.importing, framepath.presentmon.join; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
