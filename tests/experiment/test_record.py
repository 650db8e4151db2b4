"""An experiment's folder as a stranger may send it, and what is taken out before anything is stored."""

import getpass
import json
import platform
from pathlib import Path

import pytest

from framepath.errors import FramepathError
from framepath.results.experiment import RECORD_NAME, is_experiment, load_experiment
from framepath.results.privacy import without_identity, without_paths
from framepath.results.writer import save

from support.synthetic import make_result

pytestmark = pytest.mark.portable

SIDES = [{"name": "a", "folder": "a"}, {"name": "b", "folder": "b"}]


def save_rounds(path, rounds, label):
    result = make_result()
    result.label, result.blocks = label, result.blocks[: len(rounds)]
    for block, number in zip(result.blocks, rounds, strict=True):
        block.round = number
    save(result, path)


def test_a_round_counts_once_and_only_when_all_sides_have_it(tmp_path):
    (tmp_path / RECORD_NAME).write_text(json.dumps({"sides": SIDES, "from_a_later_release": 1}))
    save_rounds(tmp_path / "a" / "run-1.framepath", [0, 1], "cut short")
    save_rounds(tmp_path / "a" / "run-2.framepath", [1, 2], "resumed")
    save_rounds(tmp_path / "b" / "run-1.framepath", [0, 1], "b")
    assert is_experiment(tmp_path)
    assert not is_experiment(tmp_path / "a")
    loaded = load_experiment(tmp_path)
    assert loaded.rounds == [0, 1]
    assert [(one.label, [block.round for block in one.blocks]) for one in loaded.results["a"]] == [
        ("cut short", [0]),
        ("resumed", [1]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[" * 100_000,
        " " * 2**22 + json.dumps({"sides": SIDES}),
        json.dumps({"sides": SIDES[:1]}),
        json.dumps({"sides": [SIDES[0], SIDES[0]]}),
        json.dumps({"sides": [SIDES[0], {"name": "b", "folder": "../elsewhere"}]}),
        json.dumps({"sides": SIDES, "planned_rounds": 10**12}),
    ],
    ids=range(7),
)
def test_a_damaged_record_is_refused(tmp_path, text):
    (tmp_path / RECORD_NAME).write_text(text)
    with pytest.raises(FramepathError, match="damaged"):
        load_experiment(tmp_path)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "Can't write /srv/jo/out.framepath: disk full. Free space.",
            "Can't write PATH: disk full. Free space.",
        ),
        (r"Can't write C:\Users\Jo Bloggs\My runs\a b.framepath: full.", "Can't write PATH: full."),
        (r"It failed (\\nas\share\x.dll).", "It failed (PATH)."),
        ("OSError(2, '/opt/x/libvulkan.so.1')", "OSError(2, 'PATH')"),
        ("Can't write secret/run-001.framepath: full.", "Can't write PATH: full."),
        (
            "disk I/O error; see https://example.org/a/b, 3 / 4.",
            "disk I/O error; see https://example.org/a/b, 3 / 4.",
        ),
    ],
)
def test_an_errors_text_keeps_its_words_and_loses_its_paths(text, kept):
    assert without_paths(text) == kept


def test_a_known_path_goes_even_if_it_looks_like_a_word():
    assert without_paths("Can't write my secret: full.", Path("my secret")) == "Can't write PATH: full."


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Set Power mode to max", "Set Power mode to max"),
        ("min/max clocks on gaming", "min/max clocks on gaming"),
        (f"Run {Path.home() / 'tune'}", f"Run {Path('~', 'tune')}"),
        (r"Open D:\Users\Max and /media/max/disk", r"Open D:\Users\USER and /media/USER/disk"),
        ("Log in as max@gaming", "Log in as USER@HOST"),
    ],
)
def test_a_name_goes_only_from_a_path_or_an_address(monkeypatch, text, kept):
    monkeypatch.setattr(getpass, "getuser", lambda: "max")
    monkeypatch.setattr(platform, "node", lambda: "gaming")
    assert without_identity(text) == kept
