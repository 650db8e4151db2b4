"""Adds a row to the table of modes. Modules read it as they are imported, so this comes before any."""

import importlib.util
import sys
from pathlib import Path

ROW = """Mode("video", "In a video", "in a video", "{} in a video", gist="a video's loop",
    meaning="As videos play.", default=False, scored=False, needs_load=True, has_rate=True)"""
ROWS = "GAME, PERFORMANCE)"

spec = importlib.util.find_spec("framepath.results.modes")
source = Path(spec.origin).read_text(encoding="utf-8")
assert source.count(ROWS) == 1
assert spec.name not in sys.modules
sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
exec(source.replace(ROWS, f"GAME, {ROW}, PERFORMANCE)"), vars(module))
