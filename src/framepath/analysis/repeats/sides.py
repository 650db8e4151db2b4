"""A side of a comparison: the repeats of one machine with one setting."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase

import numpy as np

from framepath.analysis.causes.summary import Causes, describe_causes
from framepath.analysis.figures import Figure
from framepath.analysis.repeats.facts import Facts, usable_repeats
from framepath.analysis.repeats.run_figures import Run, mean_of
from framepath.analysis.study.words import key
from framepath.analysis.welch import Sample
from framepath.errors import UsageError
from framepath.results.experiment import is_experiment
from framepath.results.file import SUFFIX
from framepath.results.reader import Runs, load_runs, result_paths
from framepath.results.records import Result


@dataclass
class Side:
    name: str
    runs: list[Run]
    source: str | None = None
    """The file's or folder's own name. Comparisons get shared, so never its path."""
    incomplete: int = 0
    copies: int = 0
    letter: str = ""
    origin: Runs | None = None

    @property
    def first(self) -> Result:
        return self.runs[0].result

    @property
    def label(self) -> str:
        """The runs' label where they have one between them, and otherwise the source."""
        labels = list(dict.fromkeys(run.result.label for run in self.runs if run.result.label))
        return labels[0] if len(labels) == 1 else self.source or ", ".join(labels)

    @cached_property
    def facts(self) -> Facts:
        return Facts([run.result for run in self.runs])

    @cached_property
    def causes(self) -> list[Causes]:
        """Of the runs that were traced."""
        traced = (run for run in self.runs if run.result.settings.trace)
        return [describe_causes(run.result, run.samples.timeline) for run in traced]

    @property
    def complexities(self) -> list[float]:
        return sorted({each for run in self.runs if (each := run.result.calibration.complexity) is not None})

    def values(self, figure: Figure) -> list[float]:
        return [value for run in self.runs if (value := run.value(figure)) is not None]

    def sample(self, figure: Figure, *, by_block: bool) -> Sample | None:
        values = self.values(figure)
        if not by_block:
            return sample_of(values, values)
        runs = (run for run in self.runs if run.value(figure) is not None)
        return sample_of(values, [value for run in runs for value in run.block_values(figure)])


def sample_of(run_values: Sequence[float], unit_values: Sequence[float]) -> Sample | None:
    mean = mean_of(run_values)
    if mean is None or len(unit_values) < 2:
        return None
    return Sample(mean, float(np.var(unit_values, ddof=1)), len(unit_values), len(run_values))


def sides_in(paths: Sequence[Path]) -> list[Path]:
    """One folder that holds folders of repeats, and no result of its own, stands for those, by name."""
    if len(paths) != 1 or not os.path.isdir(paths[0]) or result_paths(paths[0]):  # noqa: PTH112
        return list(paths)
    if is_experiment(paths[0]):
        raise UsageError(f"{paths[0]} is an experiment, whose sides are compared by `framepath show`.")
    return sorted(path for path in paths[0].iterdir() if path.is_dir() and result_paths(path)) or list(paths)


def find_reference(asked: str, sides: Sequence[Sequence[str | None]]) -> int:
    """Its place among the sides, each given by its name and any other that it has, such as its folder's."""
    for spelled in str, key, lambda name: key(Path(name).name.removesuffix(SUFFIX)):
        matches = [at for at, own in enumerate(sides) if spelled(asked) in map(spelled, filter(None, own))]
        if len(matches) == 1:
            return matches[0]
    listed = ", ".join(str(own[0]) for own in sides)
    raise UsageError(f"No one side is called {asked!r}. Choose the reference from: {listed}.")


def load_sides(sources: Sequence[Runs]) -> list[Side]:
    """A side goes by its label. Sides that share one go by their sources, and failing that get a letter."""
    sides = [_load_side(index, source) for index, source in enumerate(sources)]
    labels = [side.label.strip() for side in sides]
    for side, label in zip(sides, labels, strict=True):
        alike = [other for other, theirs in zip(sides, labels, strict=True) if theirs == label]
        by_source = len(alike) > 1 and len({other.source for other in alike} - {None}) == len(alike)
        side.name = (side.source if by_source else label) or side.letter
    # Again, because "x (A)" may be what a third side is called.
    while len(set(names := [side.name for side in sides])) < len(sides):
        for side in sides:
            if names.count(side.name) > 1:
                side.name += f" ({side.letter})"
    return sides


def letter_of(index: int) -> str:
    return ascii_uppercase[index] if index < len(ascii_uppercase) else f"S{index + 1}"


def _load_side(index: int, source: Runs) -> Side:
    name, results = letter_of(index), load_runs(source)
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    repeats = usable_repeats(results, str(path) if path else f"Side {name}")
    files = [file.stem for file in result_paths(path)] if path else []
    names = {id(each): files[at] if files else f"run {at + 1}" for at, each in enumerate(results)}
    runs = [Run(result, names[id(result)]) for result in repeats.results]
    own_name = path.resolve().name.removesuffix(".framepath") if path else None
    return Side(name, runs, own_name, repeats.incomplete, repeats.copies, letter=name, origin=source)
