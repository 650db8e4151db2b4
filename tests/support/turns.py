"""A lock between the suite's processes, which a test shares with others or holds alone. Linux."""

from contextlib import contextmanager


@contextmanager
def turn(folder, *, alone):
    import fcntl

    with (folder / "running.lock").open("w") as running:
        # flock isn't fair: without this queue, tests that share the lock would starve one that waits.
        with (folder / "waiting.lock").open("w") as waiting:
            fcntl.flock(waiting, fcntl.LOCK_EX)
            fcntl.flock(running, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield
