"""The one decision behind the headline, the star, the advice and the chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from framepath.analysis.experiment.visits import ByRound, change_in
from framepath.analysis.run.game import GameSummary
from framepath.analysis.welch import FALSE_ALARM, Estimate

Outcome: TypeAlias = Literal["gain", "no_gain", "cannot_tell"]

KEPT_FPS_SHARE = 0.95
# A setting whose interval reaches below this may cost far more frames than it seems to.
SURELY_KEPT_FPS_SHARE = 0.9
# Latencies that differ by less than this share are a tie, however precisely they were measured.
TIE_SHARE = 0.03
# "Nothing helps" is said only where every gain is surely below this share.
NO_GAIN_SHARE = 0.05
# Games take whole rates. A cap is rounded down, unless it is this close to the next rate.
ROUND_UP_FPS = 0.25


@dataclass(eq=False)
class PacingSide:
    name: str
    game: GameSummary
    present_mode: str | None
    fps: float
    latency_ms: float
    """The mean, since a queue that comes and goes can hide from a median."""
    slowest_ms: float | None
    """The 99th percentile."""
    fps_by_round: ByRound
    latency_by_round_ms: ByRound
    lasting: bool = True
    """False for a cap at the refresh rate under V-Sync: its queue may fill only after a minute."""

    @property
    def cap(self) -> int | None:
        """As it is typed into a game."""
        return None if self.game.fps_cap is None else int(self.game.fps_cap + ROUND_UP_FPS)

    def lag_against(self, other: "PacingSide") -> Estimate | None:
        return change_in(other.latency_by_round_ms, self.latency_by_round_ms)

    def fps_against(self, other: "PacingSide") -> Estimate | None:
        return change_in(other.fps_by_round, self.fps_by_round)


class Choice(NamedTuple):
    outcome: Outcome
    side: PacingSide | None
    """The reference where nothing helps, and None where the rounds can't tell."""


def choose(sides: Sequence[PacingSide]) -> Choice:
    """The least latency that keeps 95% of the best FPS. The first side is the reference.

    Just in time is no candidate, since most games don't offer it.
    """
    reference, *others = offered = [side for side in sides if side.lasting and not side.game.just_in_time]
    fastest = max(offered, key=lambda side: side.fps)
    candidates = [side for side in others if side.fps >= KEPT_FPS_SHARE * fastest.fps]
    # Bonferroni's correction: the best of several sides looks better than it is.
    level = FALSE_ALARM / max(len(candidates), 1)
    helpful = [s for s in candidates if _lags_more(reference, s, level) and _surely_keeps_frames(s, fastest)]
    if helpful:
        least = min(helpful, key=lambda side: side.latency_ms)
        tied = [side for side in helpful if not _lags_more(side, least, FALSE_ALARM)]
        return Choice("gain", min(tied, key=lambda side: _risk(side, reference)))
    if others and all(_surely_no_better(side, reference, fastest) for side in others):
        return Choice("no_gain", reference)
    return Choice("cannot_tell", None)


def _lags_more(side: PacingSide, other: PacingSide, level: float) -> bool:
    change = side.lag_against(other)
    return change is not None and change.p_value < level and change.delta > TIE_SHARE * other.latency_ms


def _surely_keeps_frames(side: PacingSide, fastest: PacingSide) -> bool:
    change = side.fps_against(fastest)
    return change is not None and side.fps - change.half_width >= SURELY_KEPT_FPS_SHARE * fastest.fps


def _surely_no_better(side: PacingSide, reference: PacingSide, fastest: PacingSide) -> bool:
    lag, rate = side.lag_against(reference), side.fps_against(fastest)
    return (lag is not None and rate is not None) and (
        lag.half_width - lag.delta < NO_GAIN_SHARE * reference.latency_ms
        or side.fps + rate.half_width < KEPT_FPS_SHARE * fastest.fps
    )


def _risk(side: PacingSide, reference: PacingSide) -> tuple[bool, bool, float]:
    """Orders a tie, the safest first.

    One frame in flight costs more frames the more CPU work a game has. Another present mode, or a cap, is
    one more thing to set. Of two caps, the lower has more room for a heavy scene.
    """
    return side.game.frames_in_flight == 1, side.present_mode != reference.present_mode, side.cap or 0
