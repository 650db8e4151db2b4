"""One of each kind of thing that gets an answer."""

from functools import cache
from pathlib import Path

from framepath.analysis.experiment.summary import describe_experiment
from framepath.reports.subject import Subject, subject_of
from framepath.results.reader import load

from support import odd_results
from support.captures import make_capture
from support.rounds import make_experiment
from support.synthetic import make_result
from support.traces import traced_result

REAL_RUN = Path(__file__).parents[1] / "fixtures" / "format-1.framepath"


def runs(label, first_seed=0, added_ms=0.0, count=3):
    def adjust(mode, _round, times_ms):
        if mode != "performance":
            times_ms["cpu_processing"] += added_ms

    return [make_result(seed=first_seed + n, label=label, adjust=adjust) for n in range(count)]


def stutter(times_ms):
    times_ms["frame_time"][[500, 1200]] = 120, 45


def captures(label, first_seed, frame_time_ms, adjust=None):
    return [
        make_capture(
            seed=first_seed + n, label=label, frames=6000, frame_time_ms=frame_time_ms + n / 20, adjust=adjust
        )
        for n in range(3)
    ]


def experiment(effects, **options):
    return Subject(describe_experiment(make_experiment(effects, **options)))


KINDS = {
    "run": lambda: subject_of([load(REAL_RUN)]),
    "run-on-screen": lambda: subject_of([make_result(screen=True)]),
    "run-traced": lambda: subject_of([traced_result()]),
    "run-with-spikes": lambda: subject_of([odd_results.hogged()]),
    "run-without-gpu": lambda: subject_of([odd_results.without_gpu()]),
    "repeats": lambda: subject_of([runs("stock")]),
    "capture": lambda: subject_of([make_capture(adjust=stutter)]),
    "capture-repeats": lambda: subject_of([captures("high", 0, 10)]),
    "comparison": lambda: subject_of([runs("stock"), runs("tuned", 10, -0.05)]),
    "ranking": lambda: subject_of([runs("stock"), runs("tuned", 10, -0.05), runs("eco", 20, 0.2)]),
    "captures": lambda: subject_of(
        [captures("high", 0, 10), captures("medium", 10, 8), captures("low", 20, 6, stutter)]
    ),
    "experiment": lambda: experiment({"stock": 0, "performance": -0.05, "powersave": 0.2, "placebo": 0}),
}


@cache
def subject(kind):
    return KINDS[kind]()
