"""Only a test that is marked `measures` may start a real worker."""

from contextlib import contextmanager
from unittest import mock

import pytest

from framepath.session import supervisor

MEASURING_COMMANDS = ("run", "experiment", "selftest", "doctor")
_allowed = True


def check_marked():
    if not _allowed:
        pytest.fail(
            "This test starts a real worker. Use the fixture `machine` (tests/support/fake_machine.py), or "
            "if the real one is the point, add @pytest.mark.measures."
        )


def check_command(arguments):
    """For a process of its own, whose worker we can't see."""
    if arguments and arguments[0] in MEASURING_COMMANDS and "--help" not in arguments:
        check_marked()


@contextmanager
def allowed(allow):
    start = supervisor.WorkerProcess.__init__

    def checked(*arguments, **named):
        check_marked()
        start(*arguments, **named)

    with (
        mock.patch(f"{__name__}._allowed", allow),
        mock.patch.object(supervisor.WorkerProcess, "__init__", checked),
    ):
        yield
