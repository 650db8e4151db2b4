"""--force, and the other ways in which a user's files could be lost."""

import errno
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

import framepath as package
from framepath.app import trash
from framepath.app.library import Library
from framepath.cli.pacing import CHART_NAME
from framepath.reports.destination import check_destination
from framepath.results.experiment import RECORD_NAME, load_experiment, read_record
from framepath.results.relabel import relabel
from framepath.results.writer import save

from support.command import framepath
from support.synthetic import make_result

pytestmark = pytest.mark.usefixtures("machine")

SHORT = "--only", "baseline", "--blocks", 1, "--signals", 5
SIDES = "--side", "a", "--side", "b", "--signals", 5
LOG = Path(__file__).parents[1] / "fixtures" / "logs" / "generation-off.csv"
RESULT = Path(__file__).parents[1] / "fixtures" / "format-1.framepath"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FRAMEPATH_STATE_DIR", str(tmp_path / "state"))


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


@pytest.mark.parametrize(
    ("first", "then", "count"),
    [
        (["run", "-o", "out", *SHORT, "--runs", 12], ["--runs", 2], "12 files"),
        (["run", "-o", "out/a.framepath", *SHORT], [], "1 file"),
        (["experiment", "-o", "out", *SIDES, "--rounds", 3], [], "3 files"),
        (["import", LOG, "-o", "out/a.framepath"], [], "1 file"),
        (["import", LOG, LOG.with_name("generation-on.csv"), "-o", "out"], [], "files"),
        (["report", RESULT, "-o", "out/a.md"], [], "1 file"),
        (["export", RESULT, "--format", "csv", "-o", "out/a.csv"], [], "1 file"),
    ],
    ids=["runs", "run", "experiment", "log", "logs", "report", "export"],
)
def test_what_force_replaces_is_kept_and_counted(first, then, count):
    assert "Replaced" not in framepath(*first, "--force").stderr
    before = contents(Path("out"))
    said = framepath(*first, *then, "--force").stderr
    assert not [name for name in contents(Path("out")) if name.startswith(".")]
    (kept,) = Path("state", "replaced").absolute().iterdir()
    assert contents(kept) == before
    assert f"{count}. " in said
    assert f"kept in {kept}" in said


def test_all_that_was_ever_replaced_is_counted_even_from_another_disk(monkeypatch):
    def across_disks(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "rename", across_disks)
    for _ in range(3):
        Path("a.md").write_bytes(bytes(500_000))
        said = framepath("report", RESULT, "-o", "a.md", "--force").stderr
    assert "now holds 1.5 MB" in said
    assert list(contents(Path("state", "replaced")).values()) == [bytes(500_000)] * 3


def test_force_works_for_a_user_with_no_folder_of_their_own(monkeypatch, tmp_path):
    Path("state").touch()
    Path("temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    Path("a.md").write_text("old")
    assert f"kept in {tmp_path / 'temp'}" in framepath("report", RESULT, "-o", "a.md", "--force").stderr
    assert list(contents(Path("temp")).values()) == [b"old"]


def test_a_command_with_force_in_it_goes_on_like_any_other(machine):
    plan = {"output": "out", "sides": ["a", "b"], "rounds": 4, "signals": 5, "force": True}
    machine.at_block(7, KeyboardInterrupt())
    with suppress(KeyboardInterrupt):
        package.experiment(**plan)
    package.experiment(**plan)
    assert [len(result.blocks) for result in load_experiment("out").results["a"]] == [2, 2]

    by_hand = plan | {"sides": {"a": None, "b": {"manual": "Turn it on"}}, "rounds": 2}
    assert [package.experiment(**by_hand)["complete"] for _ in range(4)] == [False, False, False, True]


def test_force_begins_again_where_it_is_added_or_the_machine_has_changed(machine):
    plan = {"output": "out", "sides": ["a", "b"], "rounds": 4, "signals": 5}
    for force in False, True:
        machine.at_block(len(machine.blocks) + 7, KeyboardInterrupt())
        with suppress(KeyboardInterrupt):
            package.experiment(**plan, force=force)
        assert load_experiment("out").rounds == [0, 1]
    machine.set_facts(driver="another")
    package.experiment(**plan, force=True)
    assert [len(result.blocks) for result in load_experiment("out").results["a"]] == [4]
    assert len(list(Path("state", "replaced").iterdir())) == 2


def test_force_replaces_an_experiment_whose_record_is_cut_short():
    arguments = "experiment", "-o", "out", *SIDES, "--rounds", 3
    framepath(*arguments)
    os.truncate(Path("out", RECORD_NAME), 40)
    assert "with --force" in framepath(*arguments, expect=1).stderr
    assert "Replaced 3 files" in framepath(*arguments, "--force").stderr
    assert read_record("out").complete


def test_the_files_that_macos_adds_block_nothing():
    framepath("run", "-o", "runs", *SHORT, "--runs", 1)
    framepath("experiment", "-o", "sides", *SIDES, "--rounds", 3)
    for path in list(Path().rglob("*.framepath")):
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\x16\7Mac OS X")
    framepath("run", "-o", "runs", "--append")
    framepath("run", "-o", "runs", *SHORT, "--runs", 1, "--force")
    assert package.summarize("sides")["complete"]


@pytest.mark.parametrize(
    "name", [f"x/{RECORD_NAME}", "x/notes.md", "x/1-a/notes.md", "link.md", "a.docx", "a"]
)
def test_a_report_replaces_nothing_in_its_input_and_has_a_known_ending(name):
    framepath("experiment", "-o", "x", *SIDES, "--rounds", 3)
    for notes in "x/notes.md", "x/1-a/notes.md":
        Path(notes).write_text("Mine.")
    Path("link.md").symlink_to(f"x/{RECORD_NAME}")
    before = contents(Path())
    framepath("report", "x", "-o", name, "--force", expect=2)
    if name.endswith(("json", "docx")):
        framepath("export", "x/1-a/run-0001.framepath", "--format", "csv", "-o", name, "--force", expect=2)
    assert contents(Path()) == before


@pytest.mark.parametrize("name", ["report.md", CHART_NAME])
def test_a_folders_own_report_may_be_written_again(name):
    framepath("run", "-o", "x", *SHORT, "--runs", 1)
    Path("x", name).touch()
    check_destination(Path("x", name), [Path("x")], force=True)


def test_the_app_lists_and_deletes_only_what_we_wrote(tmp_path):
    library = Library(tmp_path.resolve() / "library", tmp_path / "index")
    ours = library.folder / "ours"
    package.experiment(output=ours, sides={"a": "echo a", "b": "echo b"}, rounds=1, signals=5)
    written = contents(library.folder)
    mine = ["ours/thesis.txt", "ours/1-a/notes.txt", f"physics/{RECORD_NAME}", ".deleted/1/old/thesis.txt"]
    for path in (library.folder / name for name in mine):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
    assert list(library.paths()) == ["ours"]

    key = trash.delete(library, [ours])
    assert (library.paths(), (ours / "thesis.txt").exists()) == ({}, True)
    trash.restore(library, key)
    assert contents(library.folder).keys() == {*written, *mine}
    trash.delete(library, [ours])
    trash.empty(library)
    assert contents(library.folder).keys() == set(mine)


def test_a_renamed_log_keeps_its_date(tmp_path):
    library = Library(tmp_path.resolve(), tmp_path / "index")
    result, path = make_result(), library.folder / "a.framepath"
    result.created_utc = None
    save(result, path)
    os.utime(path, (1e9, 1e9))
    relabel(path, "New name")
    assert (library.entry(path).name, library.entry(path).created_s) == ("New name", 1e9)
