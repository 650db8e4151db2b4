"""Why a game's stutters have no cause."""

from framepath.actions import TraceGame
from framepath.findings import Reason

NOT_TRACED = Reason("A traced recording names the cause of each stutter.", TraceGame())
FRAMES_DO_NOT_FIT = (
    "The frames don't fit the trace: no one thread of the game was running whenever a frame was logged. The "
    "game may present from several threads, or its log may be on another clock."
)
IN_A_CONTAINER = (
    "In a container the trace can't tell the game's threads from other programs'. Record outside it."
)


def spool_unwritable(cause: str | None) -> str:
    return f"The trace could not be written to the cache folder ({cause}). Free some space there."
