"""What tracing costs a game's FPS: an experiment on an uncapped vkcube, with tracing off and on.

It needs Linux, MangoHud, Xvfb, the rights to trace and a quiet machine. A software GPU keeps every CPU busy,
so all of the tracer's work comes out of the frame rate.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import targets

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.desktops import xvfb

MAX_COST_PERCENT = 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--for", dest="length", default="5m")
    length = parser.parse_args().length
    with tempfile.TemporaryDirectory() as folder, xvfb() as server:
        command = [sys.executable, "-m", "framepath", "experiment", "-o", Path(folder, "cost"), "--json"]
        command += [
            "--vary",
            "trace=false,true",
            "--for",
            length,
            "--delay",
            "2s",
            "--silent",
            "--",
            "vkcube",
        ]
        done = subprocess.run(command, env=os.environ | server.env, stdout=subprocess.PIPE, check=True)
    fps = json.loads(done.stdout)["sides"][0]["rates"]["capture.average_fps"]
    cost, most = (-100 * fps[key] / fps["a"] for key in ("delta", "ci_low"))
    print(f"{fps['a']:.1f} FPS without a trace, and {fps['b']:.1f} with one.")
    print(f"It costs {cost:.2f} ± {most - cost:.2f}%.")
    targets.at_most("the most that tracing costs", most, MAX_COST_PERCENT, "%")
    targets.finish()


if __name__ == "__main__":
    main()
