"""Markdown, pictures and notebooks."""

import html
import io
import re

import matplotlib.image
import pytest
from markdown_it import MarkdownIt

import framepath
from framepath.reports.markdown import markdown
from framepath.reports.page import FactList
from framepath.reports.picture.image import draw
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import first_screen
from framepath.reports.text import printable
from framepath.reports.write import render
from framepath.results.writer import save

from support import command, odd_results
from support.answers import experiment, subject
from support.rounds import make_experiment, save_experiment
from support.synthetic import make_result

LABEL = r"<img src=x> *a* _b_ [c](d) | `e` @you #12 http://f.g www.h.i :smile: $\bad{$ &amp; 測定"


def as_html(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def drawn_text(of):
    return " ".join(text.get_text() for text in draw(of.page).figure.texts)


@pytest.mark.parametrize("kind", ["run", "run-traced", "repeats", "capture", "comparison", "experiment"])
def test_a_finding_reads_the_same_everywhere(kind):
    page = subject(kind).page
    facts = [fact for each in page.answer if isinstance(each, FactList) for fact in each.facts]
    said = [page.headline, page.trust, *(fact.text for fact in facts if fact.essential)]
    forms = [
        " ".join(first_screen(page).plain.split()),
        words(as_html(markdown(page))),
        drawn_text(subject(kind)),
        words(render(subject(kind), ".html").decode().partition("</style>")[2].partition("<footer>")[0]),
    ]
    assert [(place, text) for place, form in enumerate(forms) for text in said if text not in form] == []


def test_labels_stay_text_in_markdown():
    rendered = as_html(markdown(experiment({"stock": 0, LABEL: 0.2, "- c\n# d": 0}, rounds=8).page))
    assert set(re.findall(r"<(\w+)", rendered)) <= {
        *("h3", "p", "strong", "code", "ul", "li", "details", "summary"),
        *("table", "thead", "tbody", "tr", "th", "td"),
    }
    assert LABEL in map(words, re.findall(r"<td.*?</td>", rendered))
    assert not re.search(r"@you|#12|http://|www\.|:smile:", re.sub("<code>.*?</code>", "", rendered))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_labels_stay_text_in_a_picture_whatever_the_users_settings():
    labelled = subject_of([make_result(label=LABEL)])
    with matplotlib.rc_context({"text.usetex": True}):
        assert render(labelled, ".png").startswith(b"\x89PNG")
    assert LABEL in drawn_text(labelled)


@pytest.mark.parametrize("kind", ["run", "capture", "repeats", "captures", "experiment"])
def test_a_picture_holds_the_machine_and_the_version_within_its_margins(kind):
    assert f"framepath {framepath.__version__}" in (text := drawn_text(subject(kind)))
    assert subject(kind).page.machine in text
    pixels = matplotlib.image.imread(io.BytesIO(render(subject(kind), ".png")))
    assert pixels.shape[1] == 1600
    assert all((edge == 1).all() for edge in (pixels[:20], pixels[-20:], pixels[:, :20], pixels[:, -20:]))
    assert pixels.min() < 0.2


@pytest.mark.parametrize("name", ["no blocks", "no clock", "Performance alone"])
def test_an_odd_result_can_be_shared(name):
    odd = subject_of([odd_results.ODD_RESULTS[name]()])
    assert render(odd, ".png").startswith(b"\x89PNG")
    assert odd.page.headline in words(as_html(render(odd, ".md").decode()))


def test_the_chart_of_games_has_fps_lows_and_latency_with_the_comparisons_intervals():
    games = subject("captures")
    keys = ["average_fps", "one_percent_low_fps", "point_one_percent_low_fps", "input_to_screen_time.mean"]
    for axes, key in zip(draw(games.page).figure.axes, keys, strict=True):
        expected = [rank.side.figures[f"capture.{key}"] for rank in games.comparison.ranking]
        assert [bar.get_width() for bar in axes.patches] == [each.value for each in expected]
        whiskers = [
            each.lines[2][0].get_segments()[0][:, 0] for each in axes.containers if hasattr(each, "lines")
        ]
        assert [(high - low) / 2 for low, high in whiskers] == pytest.approx([e.half_width for e in expected])


@pytest.mark.portable
def test_show_and_report_take_an_experiments_folder(tmp_path):
    folder = save_experiment(make_experiment({"stock": 0, "測定": 0.2}, rounds=8), tmp_path / "trial")
    assert "it hurts" in command.framepath("show", folder).stdout
    command.framepath("report", folder, "-o", tmp_path / "post.MD")
    assert "| 測定 |" in (tmp_path / "post.MD").read_text(encoding="utf-8")
    assert framepath.report(folder, output=tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_report_takes_a_folder_of_sides_and_results_in_memory(tmp_path):
    results = {name: make_result(seed=seed, label="", signals=20) for seed, name in enumerate(("old", "new"))}
    for name, result in results.items():
        save(result, tmp_path / "sides" / name / "1.framepath")
    text = framepath.report(tmp_path / "sides", output=tmp_path / "a.md").read_text(encoding="utf-8")
    assert text.startswith("### new against old")
    assert str(tmp_path) not in text
    for suffix in (".md",):
        assert framepath.report(*results.values(), output=tmp_path / f"b{suffix}").stat().st_size


def test_report_refuses_to_mislead_or_overwrite(tmp_path):
    result = make_result(signals=20)
    with pytest.raises(framepath.UsageError, match=r"\.html, \.md or \.png"):
        framepath.report(result, output=tmp_path / "a.jpg")
    (tmp_path / "a.md").write_text("mine")
    with pytest.raises(framepath.FramepathError, match="exists"):
        framepath.report(result, output=tmp_path / "a.md")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.md", "mine")]


def test_export_takes_its_format_from_the_name(tmp_path):
    result = make_result(signals=20)
    assert framepath.export(result, tmp_path / "a.parquet").read_bytes().startswith(b"PAR1")
    assert framepath.export(result, tmp_path / "a.txt", format="csv").read_text().startswith("mode,")
    with pytest.raises(framepath.UsageError, match="csv, parquet, perfetto"):
        framepath.export(result, tmp_path / "b.txt")


def test_a_notebook_gets_a_few_lines_and_a_small_table():
    result = odd_results.from_a_stranger()
    assert len(repr(result).splitlines()) == 3
    assert "\x1b" not in repr(result)
    markup = result._repr_html_()
    assert len(markup) < 4000
    assert "</script>" not in markup
    assert printable(odd_results.HOSTILE) in words(markup)


def test_a_results_table_has_real_nulls():
    result = make_result(screen=True, signals=40)
    frames = result.table().to_pandas()
    assert len(frames) == 2 * 4 * 40
    assert (frames["screen_time_ns"].isna() == (frames["displayed"] == 0)).all()
    assert frames["screen_time_ns"].isna().any()
