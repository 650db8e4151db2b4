"""What a test needs from the machine."""

import shutil

import psutil
import pytest


def missing(what):
    """Skips, except in CI: there conftest.py makes a failure of every skip."""
    pytest.skip(f"It needs {what}. `python3 dev.py test` installs the system's packages.")


def two_cpus():
    """Gives those that this process may use."""
    cpus = psutil.Process().cpu_affinity()
    return cpus if len(cpus) > 1 else missing("two CPUs")


def tracing():
    from framepath.tracing.launch import check_tracing

    if (check := check_tracing()).status != "ready":
        missing(f"the rights to trace ({check.detail})")


def program(name):
    return shutil.which(name) or missing(name)
