"""A label or a side's name comes out as it went in, even where it is one of our words, a flag or markup."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from framepath.analysis.names import SERIES_NAMES
from framepath.findings.finding import WARNINGS
from framepath.reports.subject import subject_of

from support.answers import experiment
from support.captures import make_capture
from support.forms import forms_of
from support.synthetic import make_result

# A first screen and a picture shorten longer names.
LONGEST = 20
OUR_WORDS = ["headless", "Baseline", "Loaded", "p99", "signals", "ScreenTime", "Core Latency", "the", "score"]
KEYS = [*SERIES_NAMES, *WARNINGS, "capture.average_fps"]
FLAGS = ["--trace", "--force", "--append", "-o."]
MARKUP = ["<b>", "&lt;", "`a`", "*a*", "[red]", "[a](b)", "a|b", "{0}", "{{7*7}}", "%s", "$a$", r"\1", "# a"]
names = (
    st.lists(st.one_of(*map(st.sampled_from, (OUR_WORDS, KEYS, FLAGS, MARKUP))), min_size=1, max_size=3)
    .map(" ".join)
    .filter(lambda name: len(name) <= LONGEST)
)


def side(label, seed, *, trace=False):
    results = [make_result(seed=seed + n, label=label, blocks=2, modes=("baseline",)) for n in range(3)]
    return [
        replace(
            one, settings=replace(one.settings, trace=trace), system=replace(one.system, on_battery=trace)
        )
        for one in results
    ]


KINDS = {
    "run": lambda name: subject_of(side(name, 0)[:1]),
    "repeats": lambda name: subject_of([side(name, 0)]),
    "capture": lambda name: subject_of([make_capture(label=name, frames=600)]),
    "comparison": lambda name: subject_of([side("stock", 0), side(name, 10, trace=True)]),
    "experiment": lambda name: experiment({"stock": 0, name: -0.2}, rounds=6, applied=name),
}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=2)
@given(name=names)
@example(name="headless {0} <b> p99")
def test_a_name_is_unchanged_wherever_a_dull_one_would_stand(kind, name, tmp_path_factory):
    folder, dull = tmp_path_factory.mktemp("app"), re.sub(r"\S", "q", name)
    expected, found = forms_of(KINDS[kind](dull), folder), forms_of(KINDS[kind](name), folder)
    for form, text in expected.items():
        assert dull in text, form
        # Our own text may hold the name too.
        assert found[form].count(name) >= text.replace(dull, name).count(name), form
