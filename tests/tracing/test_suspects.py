import ctypes
import tempfile
from collections import Counter
from pathlib import Path

import psutil
import pytest

from framepath.machine.suspects import Reading, device_interrupts, suspects_between
from framepath.results.trace import Suspect
from framepath.session.selftest import planted_hog

from support.measuring import Measured, baseline

INTERRUPTS = """\
            CPU0       CPU1
  36:          7     156244  PCI-MSIX-0000:00:02.0    1-edge      nvme0q1
  16:          1          2  IO-APIC   16-fasteoi   ehci_hcd:usb1, i801_smbus
 LOC:      53162      70701  Local timer interrupts
"""


def test_devices_interrupts_are_summed_over_cpus():
    assert device_interrupts(INTERRUPTS) == {"nvme0q1": 156251, "ehci_hcd:usb1, i801_smbus": 3}


def test_programs_of_one_name_are_one_suspect_and_idle_ones_are_none():
    before = {(1, "process", "sh"): 50.0, (2, "process", "idle"): 99.0}
    after = {(1, "process", "cc"): 51.0, (2, "process", "idle"): 99.0, (3, "process", "cc"): 0.5}
    found = suspects_between(Reading(0, before, Counter(usb=10)), Reading(2, after, Counter(usb=2010, key=4)))
    assert found == [Suspect("process", "cc", cores=0.75), Suspect("interrupt", "usb", per_second=1000)]


@pytest.mark.linux
@pytest.mark.alone
@pytest.mark.measures
def test_an_untraced_run_names_a_busy_program_on_the_terminal_and_stores_no_name(tmp_path):
    with planted_hog(psutil.Process().cpu_affinity()[-1]) as name:
        run = Measured(tmp_path, "--backend", "none", *baseline(1, 100))
    (line,) = [line for line in run.done.stderr.splitlines() if line.startswith("Suspects")]
    assert name in line
    assert name.encode() not in run.path.read_bytes()
    assert all(suspect.kind != "process" for suspect in run.result.blocks[0].suspects)


@pytest.mark.windows
@pytest.mark.measures
def test_under_wine_a_traced_run_gives_the_reason_and_a_whole_result(tmp_path):
    with planted_hog(psutil.Process().cpu_affinity()[-1]) as name:
        run = Measured(tmp_path, "--trace", "--backend", "none", "--headless", *baseline(1, 100))
    assert name.endswith(".exe")
    assert run.summary["complete"]
    causes = run.summary["causes"]
    if run.result.system.wine:
        assert causes["status"] == "unavailable"
        assert "as Wine does" in causes["reason"]
        assert "as Wine does" in run.done.stderr
    else:
        assert causes["status"] == "ok" or "administrator" in causes["reason"]
    assert not list(Path(tempfile.gettempdir()).glob("framepath-trace-*"))


@pytest.mark.windows
def test_the_sessions_properties_are_laid_out_as_in_the_sdk():
    from win32more.Windows.Win32.System.Diagnostics import Etw

    from framepath.tracing.tracer import windows

    for theirs in Etw.EVENT_TRACE_PROPERTIES, Etw.WNODE_HEADER:
        shared = [name for name, *_ in theirs._fields_ if hasattr(windows.Properties, name)]
        shared = [name for name in shared if (theirs, name) != (Etw.WNODE_HEADER, "BufferSize")]
        assert len(shared) >= 4
        assert all(
            getattr(theirs, name).offset == getattr(windows.Properties, name).offset for name in shared
        )
    assert windows.Properties.LoggerName.offset == ctypes.sizeof(Etw.EVENT_TRACE_PROPERTIES)
    assert all(
        getattr(Etw, f"EVENT_TRACE_FLAG_{name}") == flag for name, flag in windows.EVENT_TRACE_FLAGS.items()
    )
    for name in "WNODE_FLAG_TRACED_GUID", "EVENT_TRACE_SYSTEM_LOGGER_MODE", "EVENT_TRACE_CONTROL_STOP":
        assert getattr(windows, name) == getattr(Etw, name)
