"""The kinds of answer that need a folder or the fake machine, beside those of answers.py."""

import pytest

import framepath
from framepath.analysis.experiment.summary import describe_experiment
from framepath.analysis.history.summary import read_history
from framepath.reports.subject import Subject, subject_of

from support.answers import subject
from support.fake_machine import FakeMachine
from support.game_traces import traced_capture
from support.histories import save_night
from support.play import make_play
from support.studies import write_study


def _measured(job, output, **options):
    with pytest.MonkeyPatch.context() as monkeypatch:
        FakeMachine().install(monkeypatch).has_screen = True
        job(output=output, **options)
    return subject_of([output])


def _study(folder):
    write_study(folder / "logs")
    framepath.import_capture(folder / "logs", folder / "study")
    return subject_of([folder / "study"])


def _history(folder):
    for night in range(12):
        save_night(folder / "nightly", night, delay_ms=0.2 * (night >= 6))
    return Subject(read_history(folder / "nightly"))


MADE_KINDS = {
    "history": _history,
    "game": lambda folder: _measured(framepath.run, folder / "a.framepath", only="game", preset="quick"),
    "pacing": lambda folder: _measured(framepath.pacing, folder / "pacing", duration="30s"),
    "study": _study,
    "capture-traced": lambda _: subject_of([traced_capture({100: "program", 200: "disk", 300: "worker"})]),
    "play": lambda _: Subject(describe_experiment(make_play({"stock": 1, "tweak": 0.9}, rounds=20))),
}


def any_kind(kind, folder):
    return MADE_KINDS[kind](folder) if kind in MADE_KINDS else subject(kind)
