"""What a window on this machine offers, learnt from a moment's real run in one."""

from collections.abc import Mapping
from typing import Any, cast

from framepath.events import Status, Tell, tell_nobody
from framepath.results.modes import BASELINE
from framepath.results.presentation import Presentation
from framepath.session.job import make_job
from framepath.session.options import Options
from framepath.session.supervisor import supervise

WINDOW_OPTIONS = ("backend", "adapter", "headless", "windowed", "monitor", "present_mode", "presentmon")
TRIAL = {"only": BASELINE.key, "blocks": 1, "signals": 10}


def try_window(options: Mapping[str, Any], tell: Tell = tell_nobody) -> Presentation:
    """Its `present_mode` is None where these options give no window, and `reason` says why."""
    job = make_job(cast(Options, {name: options.get(name) for name in WINDOW_OPTIONS} | TRIAL))
    if job.settings.headless:
        return Presentation(reason="The run was asked to open no window.")
    # Its notices would be told again by the measurement itself.
    trying = Status("Trying the window", 0)
    result = supervise(job, lambda _: None, lambda news: tell(trying) if isinstance(news, Status) else None)
    return result.presentation
