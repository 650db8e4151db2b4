"""A fresh Windows has no C++ runtime."""

import pytest

from support.command import framepath, framepath_json
from support.measuring import baseline
from support.odd_machines import odd

pytestmark = [pytest.mark.windows, pytest.mark.measures]


def test_a_run_and_doctor_name_the_runtime_and_how_to_get_it(tmp_path):
    fresh = {"command": odd("fresh_windows"), "expect": 1}
    said = framepath("run", *baseline(1, 5), "--headless", cwd=tmp_path, **fresh).stderr
    for text in said, framepath_json("doctor", **fresh)["missing"][0]["message"]:
        assert "MSVCP140.dll" in text and "VCRedist" in text
