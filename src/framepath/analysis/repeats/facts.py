"""Which results are repeats of one measurement, and so may be pooled."""

import json
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from framepath.actions import KeepApart
from framepath.analysis.public import as_json
from framepath.analysis.repeats.rates import frame_rate, unlike_rates
from framepath.errors import FramepathError
from framepath.findings.study import rates_unlike
from framepath.results.records import Result, Settings

# Free text, and requests whose outcome is a fact of its own.
UNLISTED = {
    "system.boot_id",
    "settings.backend",
    "settings.present_mode",
    "settings.require",
    "workload.no_gpu_reason",
    "presentation.reason",
    "presentation.offered_modes",
}
# The system and other programs change these by themselves, so runs that differ in them are still repeats.
UNSTEADY = {
    "system.timer_resolution_ms": "timer resolution in ms",
    "system.gpu_interrupt_affinity": "CPUs for the GPU's interrupt",
    "presentation.presentmon_mode": "way of presenting",
    "presentation.refresh_hz": "refresh rate",
    "capture.present_mode": "way of presenting",
}
FREE_TO_VARY = {
    *UNSTEADY,
    "settings.seed",
    "calibration.complexity",
    "framepath_version",
    "capture.log_format",
}
# Every release has looked for these, so None means that there was none. In a fact that was added later,
# None is all that an older file can say, and unknown is not different. The same goes for a game's log.
ALWAYS_RECORDED = {
    *(f"settings.{name}" for name in Settings.__struct_fields__),
    *(f"system.{name}" for name in ("os", "kernel", "wine", "cpu", "logical_cpus", "memory_gib", "gpu")),
    *(f"system.{name}" for name in ("driver", "gpu_interrupt_affinity", "governor", "power_plan", "hags")),
    *(f"system.{name}" for name in ("idle_states", "clock_source", "mitigations", "game_mode", "timer")),
    *(f"system.{name}" for name in ("timer_resolution_ms", "on_battery", "virtual_machine")),
    *(f"workload.{name}" for name in ("width", "height", "particles", "compiled_with", "compiled_for")),
    *(f"presentation.{name}" for name in ("source", "present_mode", "presentmon_mode", "session_type")),
    *(f"presentation.{name}" for name in ("compositor", "refresh_hz", "width", "height")),
    "calibration.complexity",
}
CAPTURE_FACTS = ("application", "resolution", "present_mode", "vsync", "log_format")


class Repeats(NamedTuple):
    results: list[Result]
    incomplete: int
    """How many runs were left out as incomplete, because there are complete ones."""
    copies: int
    """How many were left out as copies of another: a copy is no new evidence."""


class Facts:
    """What some results say about their machine and settings, by dotted name."""

    def __init__(self, results: Sequence[Result]) -> None:
        self._records = [_known_fields(result) for result in results]
        self._flat = [_flatten(record) for record in self._records]
        names = dict.fromkeys(name for run in self._flat for name in run)
        self.values = {name: self.of(name) for name in names}

    def of(self, name: str) -> list[object]:
        """A fact's distinct values, among the results that know it. An absent entry of a table is None."""
        field = ".".join(name.split(".")[:2])
        distinct: list[object] = []
        for record, flat in zip(self._records, self._flat, strict=True):
            if field in record and flat.get(name) not in distinct:
                distinct.append(flat.get(name))
        return distinct


def _known_fields(result: Result) -> dict[str, object]:
    fields: dict[str, object] = {"kind": result.kind, "framepath_version": result.framepath_version}
    for name in ("system",) if result.capture else ("system", "settings", "workload", "presentation"):
        fields |= {f"{name}.{field}": value for field, value in as_json(getattr(result, name)).items()}
    if result.capture:
        fields |= {f"capture.{name}": getattr(result.capture, name) for name in CAPTURE_FACTS}
    else:
        fields["calibration.complexity"] = result.calibration.complexity
    none_is_known = {"capture.application"} if result.capture else ALWAYS_RECORDED
    return {
        name: value
        for name, value in fields.items()
        if name not in UNLISTED and (value is not None or name in none_is_known)
    }


def _flatten(record: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in record.items():
        flat |= _flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def fact_text(*values: object) -> str:
    def text(value: object) -> str:
        if isinstance(value, list):
            return ",".join(map(text, value))
        if isinstance(value, float):
            return f"{value:g}"
        return "none" if value is None else value if isinstance(value, str) else json.dumps(value)

    return " / ".join(map(text, values))


def mixed_facts(results: Sequence[Result]) -> dict[str, list[object]]:
    """Those that repeats must share and these results don't, with their values."""
    # A run that was cut short may not have learnt how its frames were presented.
    finished = Facts([result for result in results if result.complete])
    return {
        fact: values
        for fact, values in Facts(results).values.items()
        if len(values) > 1
        and fact not in FREE_TO_VARY
        and (not fact.startswith("presentation.") or len(finished.of(fact)) > 1)
    }


def unlike_labels(results: Sequence[Result]) -> list[str]:
    """The runs' labels, if they have several. A game's passes are often each named after their log."""
    labels = list(
        dict.fromkeys(run.label.strip() for run in results if run.label.strip() and not run.capture)
    )
    return labels if len(labels) > 1 else []


def check_repeats(results: Sequence[Result], name: str = "The folder") -> None:
    """Refuses results that mix machines or settings: their spread would pass for noise."""
    mixed = mixed_facts(results)
    if "kind" in mixed:
        raise FramepathError(f"{name} mixes benchmarks and captures.", KeepApart())
    listed = [f"{fact} is {fact_text(*values)}" for fact, values in mixed.items()]
    if listed:
        more = f"; and {len(listed) - 3} more" if len(listed) > 3 else ""
        raise FramepathError(
            f"{name} mixes machines or settings ({'; '.join(listed[:3])}{more}), so its runs are not "
            "repeats.",
            KeepApart(over_time=True),
        )


def usable_repeats(results: Sequence[Result], name: str = "The folder") -> Repeats:
    if not results:
        raise FramepathError(f"{name} holds no result. Give a result, or a folder of repeats.")
    check_repeats(results, name)
    finished = [result for result in results if result.complete] or results
    distinct = list({fingerprint(result): result for result in finished}.values())
    if rates := unlike_rates([fps for result in distinct if (fps := frame_rate(result))]):
        raise FramepathError(rates_unlike(name, rates), KeepApart(over_time=True))
    return Repeats(distinct, len(results) - len(finished), len(finished) - len(distinct))


def fingerprint(result: Result) -> tuple[int, ...]:
    tables = (table for block in result.blocks for table in block.tables.values())
    return tuple(zlib.crc32(column.tobytes()) for table in tables for column in table.values())
