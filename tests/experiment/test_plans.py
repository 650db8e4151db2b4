"""Plans, flags and schedules: everything before a process is started."""

from collections import Counter
from pathlib import Path

import psutil
import pytest

from framepath.errors import UsageError
from framepath.session.experiment.plan import make_plan, parse_plan, read_plan
from framepath.session.experiment.run import prepare

EXAMPLES = sorted((Path(__file__).parents[2] / "docs" / "plans").glob("*.toml"))
TWO = '[[side]]\nname = "a"\n[[side]]\nname = "b"\n'
COMMANDS = {"a": "true", "b": "true"}


def schedule(*plan, **given):
    return prepare(make_plan(*plan, **given))[0]


def test_several_vary_multiply_with_the_sides():
    plan = make_plan(
        sides=["x=echo a=b", "y=echo y"],
        holds=["y=hog"],
        vary=["priority=all", "inject.cpu_processing=0,0.02"],
    )
    assert len(plan.sides) == 8
    first, last = plan.sides[0], plan.sides[-1]
    assert (first.name, first.run) == ("x, priority=normal, inject.cpu_processing=0", "echo a=b")
    assert first.options == {"priority": "normal", "inject": None}
    assert (last.hold, last.options) == ("hog", {"priority": "high", "inject": {"cpu_processing": 0.02}})


def test_all_is_every_core_and_none_leaves_an_option_unset():
    _, jobs = prepare(make_plan(vary=["pin-consumer=none,all"]))
    assert [job.settings.pin_consumer for job in jobs] == [None, *psutil.Process().cpu_affinity()]


@pytest.mark.parametrize(
    ("vary", "switching"),
    [
        ("pin-consumer=none,0", "slice"),
        ("priority=normal,high", "slice"),
        ("trace=false,true", "slice"),
        ("background=none,cpu", "slice"),
        ("inject=none,cpu_processing=0.1+timer_lateness=0.1", "slice"),
        ("present-mode=fifo,mailbox", "run"),
        ("adapter=none,0", "run"),
        ("headless=false,true", "run"),
        ("env.LP_NUM_THREADS=1,2", "run"),
    ],
)
def test_it_switches_by_slice_wherever_the_option_allows(vary, switching):
    assert schedule(vary=[vary]).switching == switching


def test_a_minute_is_a_minute_in_seeded_random_order():
    planned = schedule(sides=["a", "b"])
    assert 58 < planned.duration_s <= 60
    assert {(one.modes, one.signals, one.long) for one in planned.rounds} == {(("baseline",), 50, False)}
    orders = Counter(one.order for one in planned.rounds)
    assert set(orders) == {(0, 1), (1, 0)}
    assert min(orders.values()) > 15
    assert planned == schedule(sides=["a", "b"]) != schedule(sides=["a", "b"], options={"seed": 1})


@pytest.mark.parametrize(
    ("duration", "settle"), [("60s", "50ms"), ("5min", "50ms"), ("20min", "5s"), ("8h", 0)]
)
def test_a_quarter_of_the_time_goes_to_long_rounds_spread_out(duration, settle):
    planned = schedule(sides=COMMANDS, duration=duration, settle=settle)
    long = [one for one in planned.rounds if one.long]
    assert 0.2 < 2 * sum(map(planned.seconds, long)) / planned.duration_s < 0.3
    assert long[0].signals >= 100 * max(4, 2 * planned.settle_s)
    assert 0 < long[0].number < len(planned.rounds) / 2 < long[-1].number
    assert len(planned.rounds) <= 2500


def test_a_commands_warmth_has_time_to_pass():
    assert schedule(sides=["a", "b"]).settle_s == 0.05
    assert schedule(sides=COMMANDS).settle_s == schedule(sides=["a"], holds=["b=hog"]).settle_s == 0.25


def test_even_a_short_experiment_with_commands_has_a_long_round():
    assert sum(one.long for one in schedule(sides=COMMANDS, duration="1s").rounds) == 1


def test_boots_are_balanced_and_sides_with_one_change_share_a_boot():
    sides = [{"name": "off", "manual": "Off"}, {"name": "on", "manual": "On"}]
    assert [one.order for one in schedule(sides=sides).rounds] == [(0, 1), (1, 0), (1, 0), (0, 1)]
    assert schedule(sides=sides, vary=["priority=all"]).rounds[2].order == (2, 3, 0, 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[[side]]\nname = "a\n', "line 2"),
        ('restore = "C:\\x\\y.cmd"\n', "single quotes"),
        (TWO + 'hodl = "x"', "`hodl`, at `side 2`. Did you mean `hold`?"),
        ('restor = "x"\n' + TWO, "Did you mean `restore`?"),
        (TWO + '[[side]]\nrun = "x"', "lacks the key `name`, at `side 3`"),
        (TWO + "run = 3", "side 2.run"),
        (TWO + 'run = " "', "run of side b is empty"),
        (TWO + '[[side]]\nname = "a"', "Two sides are named a"),
        (TWO + '[[side]]\nname = "\\u001b[31m"', "printable"),
        ('[[side]]\nname = "a"', "two sides or more"),
        (TWO + "options = { pin = 1 }", "Side b: there is no option pin"),
        (TWO + "options = { pin_consumer = 99999 }", "Side b: --pin-consumer takes a CPU"),
        (TWO + "options = { pin_consumer = true }", "pin_consumer takes CPU"),
        (TWO + "options = { inject = 3 }", "inject takes a table"),
        (TWO + 'options = { inject = { cpu_processing = "x" } }', "inject takes a table"),
        (TWO + "options = { seed = 1 }", "all sides share one --seed"),
        (TWO + "expect = { hag = true }", "expects hag"),
        (TWO + 'env = { "A=B" = "1" }', "variable 'A=B'"),
        ('for = "soon"\n' + TWO, "--for takes a time"),
        ("for = nan\n" + TWO, "--for takes a time"),
        ("rounds = 0\n" + TWO, "--rounds takes"),
        ('metrics = ["baseline.core_latncy.p50"]\n' + TWO, "nearest is baseline.core_latency.p50"),
        ('metrics = ["loaded.core_latency.p50"]\n' + TWO, "Add --only loaded"),
        ('threshold = "2"\n' + TWO, "no threshold"),
        ("vary = { pin-consumer = [] }", "takes a list"),
        ('vary = { trace = ["perhaps", "true"] }', "takes false,true"),
        ('vary = { adapter = "all" }', "doctor"),
        ("[vary.env]\n" + "".join(f"V{n} = [1, 2, 3]\n" for n in range(40)), "at most 512 sides"),
    ],
    ids=range(28),
)
def test_a_bad_plan_is_refused_with_its_line_or_key(text, words):
    with pytest.raises(UsageError) as refusal:
        schedule(parse_plan(text))
    assert words in str(refusal.value)


@pytest.mark.portable
def test_a_plan_as_notepad_saves_it_and_flags_that_overrule_it(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_bytes(
        ('for = "9s"\nsettle = "1s"\n' + TWO.replace('"b"', '"10 µs"'))
        .replace("\n", "\r\n")
        .encode("utf-8-sig")
    )
    plan = make_plan(path, duration="2min", sides=["c"])
    assert [side.name for side in plan.sides] == ["a", "10 µs", "c"]
    assert (plan.seconds("for"), plan.seconds("settle")) == (120, 1)
    path.write_bytes(TWO.encode("utf-16"))
    with pytest.raises(UsageError, match="UTF-8"):
        read_plan(path)


def test_every_command_can_be_shown_before_it_runs():
    sides = [{"name": "a", "run": "one", "env": {"LD_PRELOAD": "two"}}, {"name": "b", "hold": "three"}]
    plan = make_plan(sides=sides, restore="four", options={"background": "five"})
    assert {text for _, text in plan.commands()} == {"one", "LD_PRELOAD=two", "three", "four", "five"}


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_plans_are_accepted_and_undo_what_they_run(path):
    plan = make_plan(path)
    assert len(prepare(plan)[0].rounds) >= 4
    assert not any(side.run for side in plan.sides) or "FRAMEPATH_SAVED" in plan.restore
    # Since Windows 10 2004, another program's request does not set the resolution of our timers.
    assert not any("timeBeginPeriod" in (side.hold or "") for side in plan.sides)
