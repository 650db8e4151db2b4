"""Every mode, declared once: what it runs, which figures it has, and what it is called.

Results and options name a mode by its key. Other code asks this table about a key, and spells none out.
This module stays light, because `--help` imports it.
"""

from collections.abc import Iterable
from typing import NamedTuple


class Mode(NamedTuple):
    key: str
    name: str
    """For someone who has only played games: a heading, a row or a legend."""
    phrase: str
    """As it ends a sentence."""
    time_phrase: str
    """How one of its times is named: {} stands for the stage or the test."""
    gist: str = ""
    """For a latency mode, what ends "NAME is" beneath a first screen."""
    meaning: str = ""
    """For a latency mode, its entry in a page's glossary."""
    latency: bool = True
    """It answers signals, so it has every stage, tails, a trace and ScreenTime. If not, it times tests."""
    default: bool = True
    """It runs unless --only chooses."""
    scored: bool = True
    needs_load: bool = False
    """Its frames draw the calibrated load, so it needs a GPU."""
    has_rate: bool = False
    """The signals don't pace its frames, so it has the figure KEY.fps."""
    max_backlog_share: float = 1.0
    """A warning is due when more of its signals than this wait for an earlier frame."""
    queues: bool = False
    """Its frames may wait for the GPU behind others, so the stage before the GPU's work holds a queue."""

    @property
    def title(self) -> str:
        """As the manual and the figures' full names have it."""
        return self.key.title()


BASELINE = Mode(
    "baseline",
    "Idle",
    "when idle",
    "idle {}",
    gist="an almost empty frame",
    meaning="With an almost empty frame, so that the PC's own delays show.",
    max_backlog_share=0.05,
)
LOADED = Mode(
    "loaded",
    "Under load",
    "under load",
    "{} under load",
    gist="the best case at 120 FPS",
    meaning="With a frame that takes the GPU 8.3 ms. It is the best case at 120 FPS, since the frame starts "
    "the moment its input comes and does not queue; a game's lag is longer. The load is fitted to each GPU, "
    "so it can't rank GPUs.",
    needs_load=True,
    max_backlog_share=0.5,
)
GAME = Mode(
    "game",
    "Game loop",
    "in a game loop",
    "{} in a game loop",
    gist="a model of a game",
    meaning="A model of a game. It draws frame after frame, reads the inputs as each begins, and may run "
    "ahead of the GPU, so frames wait in a queue.",
    default=False,
    scored=False,
    needs_load=True,
    has_rate=True,
    queues=True,
)
PERFORMANCE = Mode("performance", "Speed tests", "in the speed tests", "{} time", latency=False)

# In the order in which they run and are shown.
MODES = {mode.key: mode for mode in (BASELINE, LOADED, GAME, PERFORMANCE)}

LATENCY_MODES = tuple(key for key, mode in MODES.items() if mode.latency)
DEFAULT_MODES = tuple(key for key, mode in MODES.items() if mode.default)
SCORED_LATENCY_MODES = tuple(key for key in LATENCY_MODES if MODES[key].scored)
LOAD_MODES = tuple(key for key, mode in MODES.items() if mode.needs_load)


def measures_latency(keys: Iterable[str]) -> bool:
    return any(key in LATENCY_MODES for key in keys)


def needs_load(keys: Iterable[str]) -> bool:
    return any(key in LOAD_MODES for key in keys)
