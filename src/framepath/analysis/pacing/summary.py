"""What `pacing` and `show` say of a pacing experiment."""

from collections.abc import Sequence
from dataclasses import dataclass

from framepath.analysis.experiment.summary import ExperimentSummary, describe_experiment
from framepath.analysis.experiment.visits import Visits
from framepath.analysis.figures import FIGURES, MEAN, P99, Figure, figure_at
from framepath.analysis.pacing.choice import Choice, PacingSide, choose
from framepath.analysis.run.game import describe_game
from framepath.analysis.run.timeline import Timeline
from framepath.results.experiment import StoredExperiment
from framepath.results.modes import GAME

TO_THE_GPU = figure_at(GAME.key, "core_latency", MEAN)
TO_THE_SCREEN = figure_at(GAME.key, "signal_to_first_display", MEAN)
RATE = FIGURES[f"{GAME.key}.fps"]
V_SYNC = "fifo"
# Caps that the loop may not reach are tried on purpose, and the table shows the rate that each one gave.
OF_HIGH_CAPS = ("cap_above_gpu_rate", "cap_not_reached")
# A source of ScreenTime that reports late may miss the last rounds of an experiment that was stopped.
MIN_TIMED_ROUNDS_SHARE = 0.5


@dataclass
class PacingSummary(ExperimentSummary):
    figure: Figure
    """The latency that ranks the sides."""
    sides: list[PacingSide]
    """The reference first. Empty where the reference has no latency or no rate."""
    choice: Choice
    with_v_sync: Choice | None
    """For someone who keeps V-Sync on, where that is not the choice anyway. It needs time to the screen."""

    @property
    def on_screen(self) -> bool:
        return self.figure is TO_THE_SCREEN

    @property
    def just_in_time(self) -> PacingSide | None:
        return next((side for side in self.sides if side.game.just_in_time), None)

    @property
    def ranking(self) -> list[PacingSide]:
        """The choice, and then the others by their latency."""
        return sorted(self.sides, key=lambda side: (side is not self.choice.side, side.latency_ms))


def describe_pacing(stored: StoredExperiment) -> PacingSummary:
    experiment = describe_experiment(stored)
    visits = [Visits(name, results) for name, results in stored.results.items()]
    timed_rounds = min(len(each.values(TO_THE_SCREEN)) for each in visits)
    figure = TO_THE_SCREEN if timed_rounds > MIN_TIMED_ROUNDS_SHARE * experiment.rounds else TO_THE_GPU
    reference, *others = (_side(each, figure) for each in visits)
    if reference is None:
        return PacingSummary(
            **vars(experiment), figure=figure, sides=[], choice=Choice("cannot_tell", None), with_v_sync=None
        )
    # Most of what a present mode costs comes after the GPU, so only time to the screen can compare modes.
    sides = [reference] + [
        side
        for side in others
        if side and (figure is TO_THE_SCREEN or side.present_mode == reference.present_mode)
    ]
    experiment.warnings = [each for each in experiment.warnings if each.code not in OF_HIGH_CAPS]
    choice = choose(sides)
    return PacingSummary(
        **vars(experiment), figure=figure, sides=sides, choice=choice, with_v_sync=_with_v_sync(sides, choice)
    )


def _side(visits: Visits, figure: Figure) -> PacingSide | None:
    fps, latency_ms = visits.value(RATE), visits.value(figure)
    if not (fps and latency_ms):
        return None
    first, blocks = visits.side.first, [block for run in visits.runs for block in run.timeline.blocks]
    game = describe_game(first, Timeline(blocks))
    assert game
    window = first.presentation
    at_refresh = game.fps_cap and window.refresh_hz and abs(game.fps_cap - window.refresh_hz) < 1
    return PacingSide(
        name=visits.name,
        game=game,
        present_mode=window.present_mode,
        fps=fps,
        latency_ms=latency_ms,
        slowest_ms=visits.value(figure_at(GAME.key, figure.series, P99)),
        fps_by_round=visits.values(RATE),
        latency_by_round_ms=visits.values(figure),
        lasting=not (at_refresh and window.present_mode == V_SYNC),
    )


def _with_v_sync(sides: Sequence[PacingSide], choice: Choice) -> Choice | None:
    synced = [side for side in sides if side.present_mode == V_SYNC]
    if len(synced) < 2 or choice.side in synced or sides[0] in synced:
        return None
    return choose(synced)
