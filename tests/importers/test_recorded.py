"""When a log was recorded."""

import pytest

from framepath import import_capture
from framepath.results.order import recorded_order

from support.captures import LOGS, make_capture, write_log


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("game_2026-01-05_10-12-07", "2026-01-05T10:12:07"),
        ("OCAT-game.exe-2026-01-05T101207", "2026-01-05T10:12:07"),
        ("FrameView_game.exe_2026_01_05T101207_Log", "2026-01-05T10:12:07"),
        ("pmcap-game.exe-260105-101207", "2026-01-05T10:12:07"),
        ("CapFrameX-game.exe-2026-01-05T1115", None),
        ("game_2026-13-45_10-12-07", None),
        ("high-1", None),
    ],
)
def test_the_time_in_a_name(tmp_path, name, expected):
    result = import_capture(write_log(tmp_path / f"{name}.csv", 20))
    assert (result.capture.recorded, result.created_utc) == (expected, None)


def test_the_logs_own_time_comes_before_its_names(tmp_path):
    log = write_log(tmp_path / "game_2026-01-05_10-12-07.csv", 20)
    log.write_text("//CreationDate=2019-03-30\n//CreationTime=12:01:36\n" + log.read_text("utf-8-sig"))
    assert import_capture(log).capture.recorded == "2019-03-30T12:01:36"
    assert import_capture(LOGS / "capframex-linux.csv").capture.recorded == "2025-01-01T12:00:00+00:00"


def test_an_order_is_known_only_from_times_that_can_be_compared(tmp_path):
    late, early = (import_capture(write_log(tmp_path / f"g_2026-01-05_{h}-00-00.csv", 20)) for h in (11, 10))
    runs = import_capture(LOGS / "capframex-two-runs.json")
    assert recorded_order([late, early]) == recorded_order(runs[::-1]) == [1, 0]
    for other in make_capture(), late, runs[0]:
        assert recorded_order([late, other]) is None
