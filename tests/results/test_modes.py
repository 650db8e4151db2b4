"""A new mode is one row in the table."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

import framepath
from framepath.results.writer import save

from support.synthetic import make_result

WITH_THE_ROW = """
import json, sys
from pathlib import Path
import support.third_mode
import framepath

folder = Path(sys.argv[1])
for name in "video", "plain":
    run, sides = [folder / f"{name}-a/0.framepath"], [folder / f"{name}-a", folder / f"{name}-b"]
    for kind, sources in ("run", run), ("repeats", sides[:1]), ("sides", sides):
        for suffix in "md", "html":
            framepath.report(*sources, output=folder / f"{name}-{kind}.{suffix}")
    answers = {"show": framepath.summarize(*run), "compare": framepath.compare(*sides)}
    (folder / f"{name}.json").write_text(json.dumps(answers))
"""


def run_with_video(seed, video_delay_ms):
    def adjust(mode, _round, times_ms):
        if mode == "video":
            times_ms["cpu_processing"] += video_delay_ms

    return make_result(seed=seed, modes=("baseline", "loaded", "video", "performance"), adjust=adjust)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modes")
    for side, video_delay_ms in ("a", 0), ("b", 2):
        for number in range(3):
            video = run_with_video(10 * video_delay_ms + number, video_delay_ms)
            plain = replace(video, blocks=[block for block in video.blocks if block.mode != "video"])
            plain.settings = replace(video.settings, modes=("baseline", "loaded", "performance"))
            for name, result in ("video", video), ("plain", plain):
                (folder / f"{name}-{side}").mkdir(exist_ok=True)
                save(result, folder / f"{name}-{side}/{number}.framepath")
    subprocess.run([sys.executable, "-c", WITH_THE_ROW, folder], cwd=Path(__file__).parents[1], check=True)
    return folder


def test_it_has_stages_a_rate_and_verdicts_and_leaves_the_score_alone(folder):
    video, plain = (json.loads((folder / f"{name}.json").read_text()) for name in ("video", "plain"))
    assert video["show"]["latency_path"]["video"]["core_latency"]["count"] == 600
    assert video["show"]["score"]["value"] > 0
    assert video["show"]["score"] == plain["show"]["score"]
    assert "video" in video["show"]["causes"]
    assert video["compare"]["metrics"]["video.core_latency.p50"]["verdict"] == "slower"
    assert video["compare"]["rates"]["video.fps"]["a"] == pytest.approx(100, rel=0.02)
    assert "in a video" in video["compare"]["headline"]


@pytest.mark.parametrize("kind", ["run", "repeats", "sides"])
@pytest.mark.parametrize("suffix", ["md", "html"])
def test_reports_name_it_only_where_it_ran(folder, kind, suffix):
    video, plain = (
        (folder / f"{name}-{kind}.{suffix}").read_text(encoding="utf-8").lower()
        for name in ("video", "plain")
    )
    assert "in a video" in video
    assert "in a video" not in plain


def test_a_release_that_lacks_the_mode_reads_the_rest(folder):
    video, plain = (framepath.summarize(folder / f"{name}-a/0.framepath") for name in ("video", "plain"))
    assert (video["score"], video["latency_path"]) == (plain["score"], plain["latency_path"])
