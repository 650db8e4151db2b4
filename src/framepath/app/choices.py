"""The options that a page may set. They are all words and numbers: none can hold a command or a path."""

import shutil
import sys

from msgspec import Struct

from framepath.errors import UsageError
from framepath.results.survey import Ability, ListedAdapter
from framepath.session.doctor import Diagnosis
from framepath.session.options import Options, Preset

NO_PROMPT = "Tracing needs your password, and this PC can't ask for it. That takes a desktop with polkit."


class Choices(Struct, kw_only=True, frozen=True):
    preset: Preset = "quick"
    adapter: int | None = None
    monitor: int | None = None
    trace: bool = False
    headless: bool = False

    def options(self) -> Options:
        given: Options = {"preset": self.preset}
        if self.adapter is not None:
            given["adapter"] = self.adapter
        if self.monitor is not None:
            given["monitor"] = self.monitor
        if self.trace:
            given["trace"] = True
        if self.headless:
            given["headless"] = True
        return given


def has_window(diagnosis: Diagnosis) -> bool:
    return diagnosis.present_mode is not None


def tracing_of(diagnosis: Diagnosis) -> Ability:
    """On Linux the app can ask for a password only through the desktop's own prompt."""
    can_ask = sys.platform == "win32" or (diagnosis.display is not None and shutil.which("pkexec"))
    if diagnosis.tracing.status == "needs_rights" and not can_ask:
        return Ability("unavailable", NO_PROMPT)
    return diagnosis.tracing


def adapters_of(diagnosis: Diagnosis) -> list[ListedAdapter]:
    """Those of the graphics API that a run takes by itself, the default first."""
    backend = next((adapter.backend for adapter in diagnosis.adapters if adapter.default), None)
    listed = [adapter for adapter in diagnosis.adapters if adapter.backend == backend]
    return sorted(listed, key=lambda adapter: not adapter.default)


def chosen_adapter(diagnosis: Diagnosis, choices: Choices) -> ListedAdapter | None:
    adapter = next((one for one in adapters_of(diagnosis) if choices.adapter in (None, one.index)), None)
    if adapter is None and choices.adapter is not None:
        raise UsageError("That graphics card is no longer there. Choose another.")
    return adapter
