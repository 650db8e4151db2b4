"""What a report shows and draws in Chromium equals its JSON."""

import pytest

from framepath.results.stages import CONSECUTIVE
from framepath.results.writer import save

from support import odd_results
from support.answers import subject
from support.captures import make_capture
from support.command import framepath_json
from support.synthetic import make_result

pytestmark = pytest.mark.linux

COLUMNS = ("mean", "p50", "p90", "p95", "p99", "p99_9", "max")


def saved(result, path):
    save(result, path)
    return path


def repeats(folder, first_seed, extra_ms=0.0):
    def slower(mode, round_index, times_ms):
        if mode == "baseline":
            times_ms["cpu_processing"] += extra_ms

    for seed in range(first_seed, first_seed + 3):
        save(
            make_result(seed=seed, noise=0.1, adjust=slower, label=folder.name), folder / f"{seed}.framepath"
        )
    return folder


def assert_tables_equal(page, section, distributions):
    rows = dict(
        page.locator(f"#{section} tbody tr").evaluate_all(
            "rows => rows.map(row => [row.dataset.key, [...row.cells].slice(1).map(c => c.textContent)])"
        )
    )
    assert rows.keys() == distributions.keys()
    for name, figures in distributions.items():
        if not figures["count"]:
            (reason,) = rows[name]
            assert reason.endswith("."), name
            continue
        values_ms = [figures[f"{key}_ms"] for key in COLUMNS]
        texts = ["-" if value_ms is None else f"{value_ms:.3f}" for value_ms in values_ms]
        assert rows[name] == [*texts, str(figures["count"]), str(figures["missing"])], name


def numbers(locator):
    return [float(text.split()[0]) for text in locator.all_text_contents()]


def span_of(element, track):
    """Where an element lies along its track, from 0 to 1."""
    inner, outer = element.bounding_box(), track.bounding_box()
    left = (inner["x"] - outer["x"]) / outer["width"]
    return left, left + inner["width"] / outer["width"]


def assert_drawn_to_scale(row, change):
    """The band is the threshold either side of zero, which gives the scale."""
    track = row.locator(".track")
    left, right = span_of(track.locator(".band"), track)
    ms_a_track, zero = 2 * change["threshold_ms"] / (right - left), (left + right) / 2
    drawn_ms = [(end - zero) * ms_a_track for end in span_of(track.locator(".interval"), track)]
    assert drawn_ms == pytest.approx([change["ci_low_ms"], change["ci_high_ms"]], abs=0.015 * ms_a_track)


def test_a_benchmark(open_report, tmp_path):
    path = saved(odd_results.hogged(), tmp_path / "a.framepath")
    summary, page = framepath_json("show", path), open_report(path)
    paths = {mode: summary["latency_path"][mode] for mode in ("baseline", "loaded")}
    tiles = numbers(page.locator(".tile b"))
    assert tiles[:2] == pytest.approx([paths[mode]["core_latency"]["p50_ms"] for mode in paths], rel=0.01)
    assert tiles[-1] == round(summary["score"]["value"])
    for index, (mode, stages) in enumerate(paths.items()):
        assert_tables_equal(page, mode, stages | summary["diagnostics"][mode])

        edge = 0
        tracks = page.locator("#path figure").nth(index).locator(".track").all()
        for stage, track in zip(CONSECUTIVE, tracks[:-1], strict=True):
            share = stages[stage]["mean_ms"] / stages["core_latency"]["mean_ms"]
            assert span_of(track.locator("i"), track) == pytest.approx((edge, edge + share), abs=0.005)
            edge += share

        curve = page.locator("#percentiles .chart").nth(index).evaluate("chart => chart.data[0]")
        assert curve["y"][curve["x"].index(100)] == pytest.approx(stages["core_latency"]["p99_ms"], abs=1e-6)
        worst = page.locator("#worst figure").nth(index).locator(".caption b").all_inner_texts()
        assert worst == [f"{frame['latency_ms']:.3f} ms" for frame in summary["tails"][mode]["worst"]]
    lowest = page.locator(".chart").evaluate_all(
        "all => all.map(c => c.layout.yaxis).filter(y => y.type !== 'log').map(y => y.range[0])"
    )
    assert min(lowest) >= 0


def test_a_traced_runs_worst_frames_show_who_held_the_cpu(open_report):
    traced = subject("run-traced")
    page, causes = open_report(traced), traced.summary.causes.of_mode("baseline")
    name = causes.culprits[0].name
    assert page.locator("#causes .caption span").first.inner_text() == name
    frame = page.locator("#worst .frame").first
    assert f"The CPU was held by {name}" in frame.inner_text()
    track = frame.locator(".track.thin")
    left, right = span_of(track.locator(".program").first, track)
    worst = traced.summary.tails["baseline"].to_show.worst[0]
    (spans,) = (each.spans for each in causes.worst if each.signal_id == worst.signal_id)
    held = next(span for span in spans if span.name == name)
    held_ms = held.end_ms - max(held.start_ms, -worst.marks_ms["signal"])
    assert (right - left) * worst.latency_ms == pytest.approx(held_ms, rel=0.02)


def test_a_capture(open_report, tmp_path):
    capture = make_capture()
    capture.blocks[0].tables["presents"]["generated"][::3] = 1
    path = saved(capture, tmp_path / "game.framepath")
    figures, page = framepath_json("show", path)["capture"], open_report(path)
    assert numbers(page.locator("#rates td").first) == [round(figures["average_fps"], 1)]
    series = {name: each for name, each in figures.items() if isinstance(each, dict) and "p50_ms" in each}
    assert_tables_equal(page, "capture", series)
    curve = page.locator("#percentiles .chart").first.evaluate("chart => chart.data[0]")
    assert curve["y"][curve["x"].index(100)] == pytest.approx(series["frame_time"]["p99_ms"], abs=1e-6)


def test_a_comparison(open_report, tmp_path):
    sides = repeats(tmp_path / "before", 0), repeats(tmp_path / "after", 10, extra_ms=0.05)
    comparison, page = framepath_json("compare", *sides), open_report(*sides)
    assert page.locator(".lead").inner_text() == comparison["headline"] and "±" in comparison["headline"]
    rows = page.locator("#contrasts .estimate[data-key*='.']").evaluate_all(
        "rows => rows.map(row => [row.dataset.key, row.querySelector('b').textContent])"
    )
    shown_ms = {key: float(text.split()[0]) / (1000 if "µs" in text else 1) for key, text in rows}
    judged = {key: change["delta_ms"] for key, change in comparison["metrics"].items() if change["verdict"]}
    assert shown_ms == pytest.approx(judged, abs=0.0005)

    key = "baseline.core_latency.p50"
    row = page.locator(f'#contrasts [data-key="{key}"]')
    assert row.locator(".verdict").inner_text() == "worse"
    assert_drawn_to_scale(row, comparison["metrics"][key])


def test_an_experiment_has_every_interval_on_one_axis_and_its_rounds(open_report):
    experiment = subject("experiment")
    page, comparison = open_report(experiment), experiment.summary.comparison
    key = comparison.ranked_by.key
    for contrast in comparison.contrasts:
        change = contrast.changes[key]
        ends = {"ci_low_ms": change.delta - change.half_width, "ci_high_ms": change.delta + change.half_width}
        row = page.locator("#changes .estimate", has_text=contrast.side.name)
        assert_drawn_to_scale(row, ends | {"threshold_ms": change.threshold})
    lines = page.locator("#rounds .chart").first.evaluate("chart => chart.data.map(t => [t.name, t.y])")
    assert dict(lines) == {side.name: side.figures[key].runs for side in comparison.sides}


def test_games_get_bars_from_zero_with_intervals(open_report):
    games = subject("captures")
    page = open_report(games)
    ranked = [rank.side for rank in games.summary.ranking]
    for key in "capture.average_fps", "capture.one_percent_low_fps", "capture.input_to_screen_time.mean":
        bars, values = page.locator(f'.bars [data-key="{key}"]'), [side.figures[key].value for side in ranked]
        assert numbers(bars.locator("b")) == pytest.approx(values, abs=0.05)
        assert bars.locator(".interval").count() == len(ranked)
        widths = [bar.bounding_box()["width"] for bar in bars.locator(".fill").all()]
        assert [width / widths[0] for width in widths] == pytest.approx([v / values[0] for v in values], 0.01)


def test_a_folder(open_report, tmp_path):
    folder = repeats(tmp_path / "runs", 0)
    spread, page = framepath_json("show", folder), open_report(folder)
    for key, figure in spread["figures"].items():
        row = page.locator(f'#spread [data-key="{key}"]')
        assert numbers(row.locator("b")) == [
            pytest.approx(figure["mean" if key == "score" else "mean_ms"], 0.01)
        ]
        assert row.locator(".run").count() == 3
