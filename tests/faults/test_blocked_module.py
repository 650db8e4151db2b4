"""Windows refuses to load a compiled module. An import hook stands in for Smart App Control."""

import subprocess
import sys
from pathlib import Path

import pytest

from framepath.machine.runtime import explain_unloadable

pytestmark = pytest.mark.portable

RESULT = Path(__file__).parents[1] / "fixtures" / "format-1.framepath"
# In Windows's own language.
WORDS = "Eine Anwendungssteuerungsrichtlinie hat diese Datei blockiert."
BLOCKING = f"""
import sys
blocked, kind = sys.argv.pop(1), sys.argv.pop(1)
class Policy:
    def find_spec(name, *_):
        if name == blocked and kind == "pyd":
            raise ImportError("DLL load failed while importing " + name.split(".")[-1] + ": {WORDS}")
        if name == blocked:
            error = OSError(22, "{WORDS}")
            error.winerror = 4551
            raise error
sys.meta_path.insert(0, Policy)
from framepath.__main__ import main
main()
"""


@pytest.mark.parametrize(
    ("module", "kind"),
    [("msgspec._core", "pyd"), ("numpy._core._multiarray_umath", "pyd"), ("numpy", "dll")],
)
def test_a_command_explains_it_without_a_traceback(module, kind):
    command = [sys.executable, "-c", BLOCKING, module, kind, "show", RESULT]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and WORDS in line and "Smart App Control" in line


def test_other_errors_are_not_blamed_on_windows():
    assert explain_unloadable(ModuleNotFoundError("No module named 'numba'")) is None
    assert explain_unloadable(PermissionError(13, "Access is denied")) is None
