"""A comparison as CSV, a row a side."""

import csv
from typing import TextIO

from framepath.analysis.comparison.result import Comparison, Contrast, SideSummary
from framepath.analysis.figures import FIGURES
from framepath.analysis.study.summary import Study
from framepath.reports.text import csv_text
from framepath.results.modes import LOADED


def write_csv(comparison: Comparison, file: TextIO) -> None:
    """An empty cell is a missing figure. Changes and verdicts are against the first side."""
    _write(_records(comparison), file)


def write_study_csv(study: Study, file: TextIO) -> None:
    """A row for each game and setting. A missing cell has 0 runs."""
    records: list[dict[str, object]] = []
    for game in study.games:
        compared = dict(zip(game.sides, _records(game.comparison), strict=True)) if game.comparison else {}
        for setting in study.settings:
            side = game.sides.get(setting)
            own = (
                {key + FIGURES[key].unit.suffix: each.value for key, each in side.figures.items()}
                if side
                else {}
            )
            place = {"game": csv_text(game.name), "name": csv_text(setting), "runs": side.runs if side else 0}
            records.append(place | compared.get(setting, own))
    _write(records, file)


def _write(records: list[dict[str, object]], file: TextIO) -> None:
    columns = dict.fromkeys(name for record in records for name in record)
    writer = csv.DictWriter(file, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)


def _records(comparison: Comparison) -> list[dict[str, object]]:
    pairs = zip(comparison.sides, [None, *comparison.contrasts], strict=True)
    return [_record(comparison, side, contrast) for side, contrast in pairs]


def _record(comparison: Comparison, side: SideSummary, contrast: Contrast | None) -> dict[str, object]:
    record: dict[str, object] = {
        "side": side.letter,
        "label": csv_text(side.label),
        "cpu": csv_text(side.cpu or ""),
        "gpu": csv_text(side.gpu or ""),
        "runs": side.runs,
        "provisional": int(contrast.provisional) if contrast else None,
        "complexity": side.complexity,
        "gpu_clock_mhz": side.gpu_clock_mhz.get(LOADED.key),
    }
    for figure in comparison.focus.main:
        key, unit, own = figure.key, figure.unit.suffix, side.figures[figure.key]
        change = contrast.changes.get(key) if contrast else None
        record |= {
            f"{key}{unit}": own.value,
            f"{key}.ci_low{unit}": own.ci_low,
            f"{key}.ci_high{unit}": own.ci_high,
            f"{key}.delta{unit}": change.delta if change and change.verdict else None,
            f"{key}.delta_ci_low{unit}": change.ci_low if change else None,
            f"{key}.delta_ci_high{unit}": change.ci_high if change else None,
            f"{key}.verdict": change.verdict if change else None,
        }
    rank = next(rank for rank in comparison.ranking if rank.side is side)
    return record | {
        "name": csv_text(side.name),
        "rank": rank.place,
        "among_best": int(rank.among_best),
        "advice": contrast.advice.kind if contrast else None,
    }
