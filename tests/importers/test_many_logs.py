"""Several logs in one import."""

import shutil

import pytest

from framepath.errors import FramepathError
from framepath.results.reader import load_runs
from framepath.session.importing import import_capture

from support.captures import LOGS, write_log
from support.command import framepath, framepath_json


def write_logs(folder, *names):
    for seed, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_log(folder / name, 20, seed=seed)
    return folder


def saved(folder):
    return sorted(path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.framepath"))


def test_a_bad_file_is_skipped_with_its_reason(tmp_path):
    logs = write_logs(tmp_path / "logs", "a.csv", "ü b.CSV")
    for name in "hybrid-laptop-FrameView_Summary.csv", "capframex-linux.csv", "capframex-linux.json":
        shutil.copy(LOGS / name, logs)
    (logs / "empty.csv").touch()
    done = framepath("import", logs, tmp_path / "absent.csv", "-o", tmp_path / "out")
    assert saved(tmp_path / "out") == ["a/a", "capframex-linux/capframex-linux", "ü b/ü b"]
    for reason in (
        "Summary.csv is a summary",
        "empty.csv is empty",
        "Can't read",
        "Kept apart",
    ):
        assert reason in done.stderr
    assert "60.0" in done.stdout
    listed = framepath_json("import", logs, "-o", tmp_path / "out", "--force")
    assert (len(listed["imported"]), len(listed["skipped"])) == (3, 2)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a-1", "a-2", "a-3"], ["a-1", "a-2", "a-3"]),
        (["1080p-1", "1080p-2", "4k_1", "4k_2"], ["1080p/1080p-1", "1080p/1080p-2", "4k/4k_1", "4k/4k_2"]),
        (["on/a", "on/b", "off/a", "off/b"], ["off/a", "off/b", "on/a", "on/b"]),
        (["1/game", "2/game"], ["game", "game-2"]),
    ],
)
@pytest.mark.portable
def test_repeats_of_each_setting_share_a_folder(tmp_path, names, expected):
    import_capture(write_logs(tmp_path / "logs", *(f"{name}.csv" for name in names)), tmp_path / "out")
    assert saved(tmp_path / "out") == expected


@pytest.mark.portable
def test_old_results_are_neither_lost_nor_pooled_by_mistake(tmp_path):
    first, second, out = (
        write_logs(tmp_path / "x", "a.csv", "b.csv"),
        write_logs(tmp_path / "y", "a.csv"),
        tmp_path / "out",
    )
    import_capture(first, out)
    with pytest.raises(FramepathError, match=r"already holds a\.framepath.*--append"):
        import_capture(second, out)
    with pytest.raises(FramepathError, match=r"already holds b\.framepath"):
        import_capture(second, out, force=True)
    import_capture(second / "a.csv", out, append=True)
    assert (saved(out), len(load_runs(out))) == (["a", "a-2", "b"], 3)


def test_nothing_readable_is_an_error_and_writes_nothing(tmp_path):
    told = []
    with pytest.raises(FramepathError, match="None of the files"):
        import_capture([tmp_path / "a.csv", tmp_path / "b.csv"], tmp_path / "out", progress=told.append)
    assert (len(told), (tmp_path / "out").exists()) == (2, False)
