"""A lock between the suite's processes, which a test shares with others or holds alone. Linux."""

from contextlib import contextmanager

_running = []


@contextmanager
def turn(folder, *, alone, keep):
    """With `keep`, the lock stays for this process's next test, so that no other slips in between."""
    import fcntl

    if not _running:
        _running.append((folder / "running.lock").open("w"))
        # flock isn't fair: without this queue, tests that share the lock would starve one that waits.
        with (folder / "waiting.lock").open("w") as waiting:
            fcntl.flock(waiting, fcntl.LOCK_EX)
            fcntl.flock(_running[0], fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
    try:
        yield
    finally:
        if not keep:
            _running.pop().close()
