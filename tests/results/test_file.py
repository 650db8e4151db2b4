"""Writing a result, and reading one that is damaged or is a stranger's."""

import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest

from framepath import summarize
from framepath.errors import FramepathError
from framepath.results import reader
from framepath.results.file import FORMAT, checksum
from framepath.results.reader import load, load_runs
from framepath.results.writer import ResultWriter, save

from support.captures import make_capture
from support.command import framepath
from support.synthetic import make_result

pytestmark = pytest.mark.portable


def small(**fields):
    return make_result(blocks=2, signals=40, **fields)


@pytest.fixture
def path(tmp_path):
    save(small(), tmp_path / "run.framepath")
    return tmp_path / "run.framepath"


def edit(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def refusal(path):
    with pytest.raises(FramepathError) as caught:
        load(path)
    message = str(caught.value)
    assert str(path) in message
    assert "\n" not in message
    return message


@pytest.mark.parametrize("result", [small(screen=True, label="é\0</script>"), make_capture(frames=50)])
def test_a_result_reads_back_the_same(result, tmp_path):
    path = tmp_path / "a #1 100% é" / "r.framepath"
    save(result, path)
    assert summarize(load(path)) == summarize(result)


def test_every_committed_block_is_readable_while_the_run_goes_on(tmp_path):
    whole, writer = small(), ResultWriter(tmp_path / "run.framepath")
    for count in range(len(whole.blocks)):
        writer.commit(msgspec.structs.replace(whole, complete=False, blocks=whole.blocks[:count]))
        seen = load(writer.path)
        assert (len(seen.blocks), seen.complete) == (count, False)
    writer.commit(whole)
    assert summarize(load(writer.path)) == summarize(whole)


def test_blocks_can_be_stored_again_once_more_is_known(tmp_path):
    result, writer = small(), ResultWriter(tmp_path / "run.framepath")
    writer.commit(result)
    for block in result.blocks[:2]:
        block.tables["frames"]["consumer_cpu"][:] = 7
    writer.commit(result, again_from=1)
    stored = load(writer.path).blocks
    assert [block.tables["frames"]["consumer_cpu"][0] for block in stored[:2]] == [1, 7]
    assert len(stored) == len(result.blocks)


def test_an_old_file_is_kept_unless_forced_and_until_the_first_commit(path):
    with pytest.raises(FramepathError, match="--force"):
        ResultWriter(path)
    writer = ResultWriter(path, force=True)
    assert load(path).label == "simulated"
    writer.commit(small(label="new"))
    assert load(path).label == "new"
    assert list(path.parent.iterdir()) == [path]


def test_a_writer_killed_in_a_commit_leaves_the_earlier_blocks_and_reading_changes_nothing(path, tmp_path):
    killed = tmp_path / "killed" / "run.framepath"
    killed.parent.mkdir()
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        # With no cache to speak of, the changes reach the file before the commit.
        db.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE series SET data = zeroblob(9000)")
        for suffix in "", "-journal":
            shutil.copyfile(f"{path}{suffix}", f"{killed}{suffix}")
    before = {file: file.read_bytes() for file in killed.parent.iterdir()}
    assert before[killed] != path.read_bytes()
    assert summarize(load(killed)) == summarize(small())
    assert {file: file.read_bytes() for file in killed.parent.iterdir()} == before


@pytest.mark.parametrize("script", ["", "PRAGMA journal_mode = WAL"])
def test_reading_writes_nothing(path, script):
    edit(path, script)
    path.chmod(0o444)
    before = path.read_bytes()
    assert load(path).complete
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_what_is_no_result_at_all(tmp_path):
    path = tmp_path / "x.framepath"
    assert "Can't read" in refusal(path)
    assert "not a file" in refusal(tmp_path)
    path.touch()
    assert "is empty" in refusal(path)
    edit(path, "CREATE TABLE bookmarks (url TEXT)")
    assert "another program's database" in refusal(path)
    path.write_text("Application,ProcessID,SwapChainAddress\n")
    assert "framepath import" in refusal(path)


@pytest.mark.parametrize("kept_bytes", [1, 16, 99, 100, 4096, 20_000, -4096, -1])
def test_a_file_that_is_cut_short(path, kept_bytes):
    path.write_bytes(path.read_bytes()[:kept_bytes])
    assert "damaged or cut short" in refusal(path)


def test_a_newer_format(path):
    edit(path, f"PRAGMA user_version = {FORMAT + 1}; CREATE TABLE more (x)")
    assert "upgrade framepath" in refusal(path)


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, i, i FROM n WHERE i < 0"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"DROP TABLE series; CREATE VIEW series AS {ENDLESS}", "tables"),
        ("CREATE TRIGGER t AFTER INSERT ON records BEGIN DELETE FROM series; END", "tables"),
        ("ALTER TABLE series ADD COLUMN more AS (zeroblob(1000))", "tables"),
        ("UPDATE series SET data = zeroblob(length(data)) WHERE name = '0/frames/cpu_end'", "checksum"),
        ("UPDATE series SET name = '9/frames/cpu_end' WHERE name = '0/frames/cpu_end'", "checksum"),
        ("UPDATE records SET json = NULL", "checksum"),
        ("DELETE FROM series WHERE name = '1/signals/signal'", "a column is absent"),
        ("DELETE FROM records WHERE name = 'block/5'", "block/5 is absent"),
        ("INSERT INTO records SELECT * FROM records", "more than a result can"),
    ],
)
def test_a_file_that_was_tampered_with(path, script, cause):
    edit(path, script)
    assert cause in refusal(path)


def test_reading_is_bounded_in_size_and_time(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(reader, "MAX_BYTES", 1000)
        assert "which no result is" in refusal(path)
    rows = [(str(i), b"", checksum(str(i), b"")) for i in range(5000)]
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany("INSERT INTO series VALUES (?, ?, ?)", rows)
    monkeypatch.setattr(reader, "TIME_LIMIT_S", -1)
    assert "interrupted" in refusal(path)


def test_a_folder_gives_its_results_in_order(tmp_path):
    with pytest.raises(FramepathError, match="holds no"):
        load_runs(tmp_path)
    for label in "ba":
        save(small(label=label), tmp_path / f"{label}.framepath")
    (tmp_path / "notes.txt").touch()
    runs = load_runs([tmp_path, small(label="c"), str(tmp_path / "a.framepath")])
    assert [run.label for run in runs] == list("abca")


def test_the_user_sees_one_sentence(path):
    path.write_bytes(path.read_bytes()[:5000])
    done = framepath("show", path, expect=1)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
