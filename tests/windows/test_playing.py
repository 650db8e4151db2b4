"""An experiment on a running game, against the stand-in for PresentMon."""

import subprocess
import sys

import psutil
import pytest

from framepath import experiment
from framepath.processes import kill_all

from support.presentmon import eventually
from support.presentmon_script import HEADER

pytestmark = pytest.mark.windows

# Has the stand-in give a row for each of its frames, 0.2 s late. They are shorter at a high priority.
GAME = """
import ctypes, os, pathlib, sys, time
folder, kernel32, ticks, HIGH = pathlib.Path(sys.argv[1]), ctypes.windll.kernel32, ctypes.c_int64(), 0x80
def now():
    return kernel32.QueryPerformanceCounter(ctypes.byref(ticks)) and ticks.value
(folder / "game").write_text(str(os.getpid()))
last, rows = now(), []
with (folder / "output").open("ab", buffering=0) as output:
    while not time.sleep(0.01):
        ms = 5 if kernel32.GetPriorityClass(ctypes.c_void_p(-1)) == HIGH else 10
        while last + ms * 10_000 < now():
            last += ms * 10_000
            rows.append((last, f"game.exe,{os.getpid()},0x1,Other,{last},{ms},{3 * ms},1,1\\r\\n"))
            rows.append((last, f"private.exe,7,0x1,Other,{last},{ms},1,1,1\\r\\n"))
        while rows and rows[0][0] < last - 2_000_000:
            output.write(rows.pop(0)[1].encode())
"""


def test_sides_take_turns_under_one_presentmon(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr("framepath.session.experiment.game_plan.MIN_VISIT_S", 0.3)
    presentmon, named = stand_in("success", HEADER.encode()), tmp_path / "out"
    with subprocess.Popen([sys.executable, "-I", "-S", "-c", GAME, presentmon.folder]):
        try:
            path = presentmon.folder / "game"
            game = psutil.Process(int(eventually(lambda: path.exists() and path.read_text())))
            answer = experiment(
                output=named,
                vary={"priority": ["normal", "high"]},
                process=game.pid,
                presentmon=presentmon.program,
                delay=0,
                settle=0.2,
                duration=0.01,
                silent=True,
            )
            assert game.nice() == psutil.NORMAL_PRIORITY_CLASS
        finally:
            kill_all(presentmon.processes())
    (high,) = answer["sides"]
    assert high["rates"]["capture.average_fps"]["delta_percent"] == pytest.approx(100, abs=15)
    assert high["metrics"]["capture.present_to_screen_time.p50"]["delta_ms"] == pytest.approx(-15)
    assert answer["launch_options"]["priority=high"]["steam"] == 'cmd /c start "" /high %command%'
    assert [call["qpc_time"] for call in presentmon.calls()] == [True]
    assert not any(b"private" in file.read_bytes() for file in named.rglob("*.*"))
