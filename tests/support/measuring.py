"""Short real runs."""

import ctypes
from pathlib import Path

import numpy as np

import framepath as package
from framepath.analysis.run.timeline import build_timeline

from support import needs
from support.codes import Warnings
from support.command import framepath

VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}
NO_DRIVER = {"VK_DRIVER_FILES": "/nonexistent.json", "VK_ICD_FILENAMES": "/nonexistent.json"}
LAYER_LIBRARY = "libVkLayer_khronos_validation.so"
SHORT_PACING = "pacing", "-o", "caps", "--headless", "--blocks", 2, "--signals", 10, "--cpu-ms", 1


def baseline(blocks=1, signals=100):
    return ["--only", "baseline", "--blocks", blocks, "--signals", signals]


def assert_paced(answer):
    """Two rounds show that every side can be measured, and are too few to recommend one."""
    assert answer["complete"] and answer["rounds"] == 2 and "recommended" in answer
    assert {"1 in flight", "cap at 97%", "just in time"} <= {side["name"] for side in answer["sides"]}


def validation():
    """The loader passes over a missing layer in silence, which would pass for a clean run."""
    try:
        ctypes.CDLL(LAYER_LIBRARY)
    except OSError:
        needs.missing("the Khronos validation layer")
    return VALIDATION


def complaints(text):
    return [
        line for line in text.splitlines() if any(word in line for word in ("Validation", "VUID", "SYNC-"))
    ]


class Measured:
    def __init__(self, folder, *arguments, **options):
        self.path = Path(folder, f"{len(list(Path(folder).iterdir()))}.framepath")
        self.done = framepath("run", "-o", self.path, *arguments, **options)
        self.result = package.load(self.path)
        self.summary = package.summarize(self.result)
        self.timeline = build_timeline(self.result)

    @property
    def warnings(self):
        return Warnings(self.summary["warnings"])

    def median_ms(self, stage):
        return np.nanmedian(self.timeline.stage_ms(stage))
