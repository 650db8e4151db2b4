import gc
import os
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import needs, real_runs
from support.fake_machine import FakeMachine
from support.turns import turn

# The tests start hundreds of processes, in each of which BLAS's idle threads would spin for a while.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(20_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=HealthCheck,
)
settings.load_profile("seeded")

# No test may open a window on the desktop of whoever runs it.
for variable in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
    if sys.platform == "linux":
        os.environ.pop(variable, None)

# Each test process is a machine of its own, which can run an experiment beside the others'.
STATE = tempfile.TemporaryDirectory(prefix="framepath-state-", ignore_cleanup_errors=True)
os.environ["FRAMEPATH_STATE_DIR"] = STATE.name

# Under nohup, or in a shell's background, these are ignored, which the tests' commands would inherit.
for name, handler in ("SIGHUP", signal.SIG_DFL), ("SIGINT", signal.default_int_handler):
    if sys.platform == "linux" and signal.getsignal(signal.Signals[name]) == signal.SIG_IGN:
        signal.signal(signal.Signals[name], handler)


@pytest.fixture
def machine(monkeypatch):
    """Runs and experiments measure this, on its own clock. See support/fake_machine.py."""
    return FakeMachine().install(monkeypatch)


@pytest.fixture(scope="module")
def browser(request):
    """Chromium's shell is the same engine at half the cost. A parameter can name another program."""
    from playwright.sync_api import sync_playwright

    program = needs.program(getattr(request, "param", "chromium-headless-shell"))
    with sync_playwright() as playwright:
        # Its sandbox refuses to run as root, and without a GPU it would emulate one.
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu"], chromium_sandbox=os.geteuid() != 0
        )


# They import what is installed on Linux alone.
LINUX_IMPORTS = (
    "release/test_download",
    "release/test_kills",
    "release/test_package",
    "report/test_browser_firefox",
    "report/test_browser_use",
    "tracing/test_kernel",
)
collect_ignore = [f"{name}.py" for name in LINUX_IMPORTS if sys.platform != "linux"]


def applies_here(item):
    marks = {mark.name for mark in item.iter_markers()}
    if sys.platform != "win32":
        return "windows" not in marks
    return "linux" not in marks and bool(marks & {"windows", "portable"})


def is_alone(item):
    return bool(item and item.get_closest_marker("alone"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not applies_here(item)])
    # The files that measure or browse take longest. Started early, they leave short ones to even out the end.
    slow = {
        item.path for item in items if item.get_closest_marker("measures") or "browser" in item.fixturenames
    }
    items[:] = sorted(
        filter(applies_here, items), key=lambda item: (not is_alone(item), item.path not in slow)
    )
    for item in items:
        # A file's tests share its fixtures, and those that run alone make the others wait only once.
        item.add_marker(pytest.mark.xdist_group("alone" if is_alone(item) else str(item.path)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI has all that the tests need, so a skip there is a check that has stopped running."""
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("real_logs"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI. {report.longrepr}"
    return report


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_logs") and not os.environ.get("FRAMEPATH_CAPTURES"):
        pytest.skip("FRAMEPATH_CAPTURES names no folder of other people's logs.")


# First, so that the wait for a turn does not count towards the test's time limit.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    with real_runs.allowed(bool(item.get_closest_marker("measures"))):
        if sys.platform != "linux" or not hasattr(item.config, "workerinput"):
            return (yield)
        folder, alone = Path(item.config.option.basetemp).parent, is_alone(item)
        with turn(folder, alone=alone, keep=alone and is_alone(nextitem)):
            return (yield)
