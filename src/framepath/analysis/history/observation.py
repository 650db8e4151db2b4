"""The little that a history needs of one result. It is kept, so that each file is read once."""

import json
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from framepath.analysis.comparison.differences import GAME_SETTINGS, WORKLOAD_FIELDS
from framepath.analysis.comparison.focus import focus_on
from framepath.analysis.figures import FIGURES, SCORE, Figure, figure_at
from framepath.analysis.repeats.facts import Facts, fact_text, fingerprint
from framepath.analysis.repeats.run_figures import Run
from framepath.analysis.samples import CPU_PATH
from framepath.findings import Severity
from framepath.results.order import recorded_at
from framepath.results.records import Result
from framepath.results.stages import CONSECUTIVE

# Results that differ in one of these measure different things, and form separate series.
SERIES_FACTS = (
    "kind",
    "capture.application",
    "capture.resolution",
    "system.cpu",
    "system.gpu",
    "workload.backend",
    *(f"workload.{name}" for name in WORKLOAD_FIELDS),
    "settings.background",
)
# They say how long a run is, or what it drew by lot, and explain no step.
IDLE_FACTS = {f"settings.{name}" for name in ("preset", "modes", "blocks", "signals", "seed")}
# Mesa puts its own version, and the kernel's, in a GPU's name.
_VERSIONS = re.compile(r"\s*\([^()]*\b(?:LLVM|DRM)\b[^()]*\)")
WAKE, OWN_WAKE = CONSECUTIVE[0], "wake_without_backlog"
_TO_THE_SCREEN = ("signal_to_first_display", "signal_to_screen_time")


class Observation(Struct, kw_only=True):
    label: str
    time_s: float | None
    complete: bool
    doubtful: bool
    """It has a warning that is more than a note."""
    fingerprint: int
    series: dict[str, str]
    facts: dict[str, str]
    load: str
    game: str
    """The Game mode's options."""
    screen_source: str
    usual: list[str]
    """The figures to follow where the user names none."""
    values: dict[str, float | None]
    name: str = ""
    """What its point is called. Whoever knows where the result lies fills in this and the next two."""
    group: str = ""
    """Results that share it are one point."""
    link: str = ""


def parts_of(figure: Figure) -> list[Figure]:
    """The stages among which a change in it may lie."""
    if figure.key != f"{figure.mode}.{figure.series}.{figure.statistic.key}" or figure.kind == "capture":
        return []
    stages: dict[str, Sequence[str]] = {
        "core_latency": CONSECUTIVE,
        CPU_PATH.name: CONSECUTIVE[:3],
        **dict.fromkeys(_TO_THE_SCREEN, (*CONSECUTIVE, "gpu_end_to_screen_time")),
    }
    own = stages.get(figure.series, ())
    return [figure_at(figure.mode, stage, figure.statistic) for stage in (*own, *([OWN_WAKE] if own else []))]


def observe(result: Result, also: Sequence[str] = ()) -> Observation:
    """`also` holds the keys of figures to read beside the usual ones."""
    run = Run(result)
    focus = focus_on([[run.samples], [run.samples]])
    usual = [*focus.primary, *focus.watched, *([] if result.capture else [SCORE])]
    wanted = [*usual, *(FIGURES[key] for key in also if FIGURES[key].kind == result.kind)]
    values = {each.key: run.value(each) for figure in wanted for each in (figure, *parts_of(figure))}
    facts = {name: fact_text(*own) for name, own in Facts([result]).values.items() if name not in IDLE_FACTS}
    series = {name: _VERSIONS.sub("", facts.get(name, "none")) for name in SERIES_FACTS}
    if not result.capture:
        series["window"] = "a window" if result.presentation.present_mode else "no window"
    return Observation(
        label=result.label.strip(),
        time_s=_time_s(result),
        complete=result.complete,
        doubtful=any(warning.severity is not Severity.NOTE for warning in run.warnings),
        fingerprint=zlib.crc32(json.dumps([result.created_utc, *fingerprint(result)]).encode()),
        series=series,
        facts=facts,
        load=fact_text(result.calibration.complexity),
        game=fact_text(*(getattr(result.settings, name) for name in GAME_SETTINGS)),
        screen_source=fact_text(result.presentation.source, result.presentation.upper_bound),
        usual=[figure.key for figure in usual],
        values=dict.fromkeys(also) | values,
    )


def _time_s(result: Result) -> float | None:
    # A stranger's date may be one that no calendar here can show.
    with suppress(ValueError, OverflowError, OSError):
        if time := recorded_at(result):
            return time.astimezone().timestamp()
    return None
