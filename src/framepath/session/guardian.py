"""Outlives a session that is killed: puts its game back, ends what it held, and runs its `restore`.

It reads the session's state, a line of JSON at each change, and acts on the last when the stream ends.
"""

import json
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def guard() -> None:
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGHUP", "SIGTERM"):
            signal.signal(number, lambda *_: None)
    state = {}
    for line in sys.stdin.buffer:
        with suppress(ValueError):
            state = json.loads(line)
    if state.get("tuned"):
        import msgspec

        from framepath.session.tuning import TunedProcess, put_back

        put_back(msgspec.convert(state["tuned"], list[TunedProcess], str_keys=True))
    # Windows has ended them already, with their job.
    if state.get("trees") and sys.platform != "win32":
        from framepath.session.process_tree import Family

        for mark, group in state["trees"]:
            Family(mark, group).end_as_orphans()
    if state.get("restore"):
        from framepath.processes import environment

        env = environment(state["env"] | state["restore_env"])
        subprocess.run(state["restore"], shell=True, env=env, timeout=state["timeout_s"], check=True)
        if saved := state.get("saved"):
            Path(saved).unlink(missing_ok=True)
        _note_restored(Path(state["folder"]))


def _note_restored(folder: Path) -> None:
    from framepath.results.experiment import read_record, write_record

    record = read_record(folder)
    record.applied = None
    write_record(folder, record)


if __name__ == "__main__":
    guard()
