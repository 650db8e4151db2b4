"""Other people's logs, which the project doesn't hold. docs/developing.md says how to run these."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

from framepath import summarize
from framepath.analysis.capture.series import capture_series_ms, capture_time_s
from framepath.presentmon.join import join_presents
from framepath.presentmon.presents import presents_in_ticks
from framepath.results.marks import MISSING
from framepath.session.importing import import_capture

from support.captures import FREQUENCY_HZ

pytestmark = pytest.mark.real_logs

FOLDER = Path(os.environ.get("FRAMEPATH_CAPTURES", "absent"))


def gold_path(trace, suffix=""):
    return FOLDER / "presentmon" / "v2.5.1" / f"test_case_{trace}{suffix}.csv"


def gold(trace, suffix=""):
    return presents_in_ticks(gold_path(trace, suffix).read_bytes(), FREQUENCY_HZ)


@pytest.mark.parametrize("trace", [0, 1, 2])
def test_real_column_sets_agree_to_the_tick(trace):
    def screen_by_present(presents):
        keys = zip(presents.process_id, presents.swap_chain, presents.present_ticks, strict=True)
        return dict(zip(keys, presents.screen_ticks, strict=True))

    default, v1, v2 = (screen_by_present(gold(trace, suffix)) for suffix in ("", "_v1", "_v2"))
    assert len(default) >= 50
    assert default.keys() == v2.keys() <= v1.keys()
    assert all(v1[present] == screen for present, screen in default.items())
    assert all(v2[present] in (screen, MISSING) for present, screen in default.items())
    assert sum(v2[present] != screen for present, screen in default.items()) <= 1


@pytest.mark.parametrize("suffix", ["", "_v2"])
def test_real_rows_join_to_the_frames_that_made_them(suffix):
    """The v1 set, which has the presents that the others hold back, stands for our own frames."""
    unmatched = discarded = 0
    for trace in range(3):
        truth, presents = gold(trace, "_v1"), gold(trace, suffix)
        for process_id, chain in set(zip(presents.process_id, presents.swap_chain, strict=True)):
            ours = (truth.process_id == process_id) & (truth.swap_chain == chain)
            # A chain's first present only seeds PresentMon's state, so no set has it.
            ticks = np.append(truth.present_ticks[ours][0] - 100_000, truth.present_ticks[ours])
            rows = join_presents(presents, process_id, ticks - 30, ticks + 300)
            found = rows[rows >= 0]
            expected = (presents.process_id == process_id) & (presents.swap_chain == chain)
            assert rows[0] == -1
            assert found.tolist() == np.flatnonzero(expected).tolist()
            assert presents.present_ticks[found].tolist() == ticks[rows >= 0].tolist()
            unmatched += rows[-1] == -1
            discarded += (presents.displayed[found] == 0).sum()
    assert unmatched > 0
    assert discarded > 0


@pytest.mark.parametrize(
    "path", sorted(FOLDER.rglob("*.csv")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_every_real_log_imports_with_the_mean_frame_time_of_its_rows(path):
    capture = summarize(import_capture(path))["capture"]
    lines = [line for line in path.read_text("utf-8-sig").lower().splitlines() if not line.startswith("//")]
    chain = int(capture["swap_chain"], 16)
    rows = [row for row in csv.DictReader(lines) if int(row["swapchainaddress"], 16) == chain]
    if "msbetweenpresents" in rows[0]:
        times_ms = [float(row["msbetweenpresents"]) for row in rows]
    else:
        times_ms = np.diff([int(row["cpustartqpc"]) / 10_000 + float(row["cpubusy"]) for row in rows])
    assert (capture["frames"], capture["gaps"], capture["cut_last_row"]) == (len(rows), 0, False)
    assert capture["frame_time"]["mean_ms"] == pytest.approx(np.mean(times_ms))


@pytest.mark.parametrize("trace", [0, 1, 2])
def test_a_real_trace_has_the_same_times_in_every_column_set(trace):
    """v1 has more rows at a chain's end, and v2 can't know a chain's first intervals."""
    first = import_capture(gold_path(trace)).capture
    others = [gold_path(trace, "_v1"), gold_path(trace, "_v2")]
    if trace == 0:
        others += [FOLDER / "presentmon" / release / "test_case_0.csv" for release in ("v2.0.0", "v2.3.0")]
    for stream in [first, *first.other_streams]:
        if stream.rows < 2:
            continue
        options = {"process": stream.process_id, "swap_chain": stream.swap_chain}
        default = import_capture(gold_path(trace), **options)
        for path in others:
            other = import_capture(path, **options)
            assert capture_time_s(other)[: stream.rows] == pytest.approx(capture_time_s(default))
            for name in "frame_time", "display_interval", "present_to_screen_time", "gpu_busy":
                ours, theirs = (capture_series_ms(result, name)[: stream.rows] for result in (default, other))
                shared = ~np.isnan(ours + theirs)
                assert shared.sum() >= np.isfinite(ours).sum() - 2, (path, name)
                assert theirs[shared] == pytest.approx(ours[shared], abs=1e-6), (path, name)
