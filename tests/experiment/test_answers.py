"""What an experiment says of simulated sides whose true effects are known."""

import pytest

from framepath.analysis.experiment.summary import describe_experiment
from framepath.reports.verdict.keys import experiment_json

from support.codes import Warnings
from support.rounds import make_experiment, save_experiment

MEDIAN, P99 = "baseline.core_latency.p50", "baseline.core_latency.p99"


def answer(effects, **options):
    found = experiment_json(describe_experiment(make_experiment(effects, **options)))
    return found, {side["name"]: side for side in found["sides"]}


def test_sides_are_ranked_with_their_stage_and_plain_advice():
    effects = {"stock": 0, "same": 0, "tiny": -0.012, "good": -0.1, "twin": -0.1, "bad": 0.1}
    found, sides = answer(effects, rounds=60)
    assert (found["kind"], found["reference"], found["rounds"]) == ("experiment", "stock", 60)
    assert sorted(found["best"]) == sorted(found["ranking"][:2]) == ["good", "twin"]
    assert found["ranking"][-1] == "bad"
    advice = {name: side["advice"]["kind"] for name, side in sides.items()}
    assert advice == {
        "same": "no_difference",
        "tiny": "too_small",
        "good": "keep",
        "twin": "keep",
        "bad": "hurts",
    }
    for name, side in sides.items():
        assert side["metrics"][MEDIAN]["delta_ms"] == pytest.approx(effects[name], abs=0.005)
        assert side["metrics"][MEDIAN]["real"] == (name != "same")
    assert sides["bad"]["stage"] == sides["bad"]["attribution"]["baseline"][0]["stage"] == "cpu_processing"
    assert (sides["bad"]["gate"]["status"], sides["same"]["gate"]["status"]) == ("regression", "pass")


def test_a_change_in_the_tail_alone_shows_in_p99_alone():
    _, sides = answer({"stock": 0, "spiky": lambda s: 3.0 * (s == 0.25)}, metrics=(P99, MEDIAN))
    metrics = sides["spiky"]["metrics"]
    assert (metrics[P99]["verdict"], metrics[MEDIAN]["verdict"]) == ("slower", "equivalent")


@pytest.mark.parametrize("statistic", ["mean", "p90", "p95", "p99.9", "max"])
def test_every_statistic_can_be_judged(statistic):
    key = f"baseline.core_latency.{statistic}"
    found, sides = answer({"stock": 0, "slow": 0.5}, rounds=101 if "." in statistic else 8, metrics=(key,))
    metric = sides["slow"]["metrics"][found["primary"][0]]
    assert metric["delta_ms"] == pytest.approx(metric["b_ms"] - metric["a_ms"])
    assert metric["ci_low_ms"] < metric["delta_ms"] < metric["ci_high_ms"]


@pytest.mark.parametrize("seed", range(3))
def test_a_setting_that_acts_after_two_seconds_is_never_called_equivalent(seed):
    effects = {"stock": 0, "late": lambda s: 0.5 * (s >= 2), "prompt": 0.5}
    found, sides = answer(effects, seed=seed, rounds=20, long_rounds=1)
    assert {metric["verdict"] for metric in sides["late"]["metrics"].values()} == {"inconclusive", None}
    assert (sides["late"]["advice"]["kind"], sides["late"]["gate"]["status"]) == ("cannot_tell", "undecided")
    assert "--settle 3s" in Warnings(found["warnings"])["acts_late"]
    assert sides["prompt"]["advice"]["kind"] == "hurts"


def test_without_its_long_visits_an_experiment_with_commands_rules_nothing_out():
    experiment = make_experiment({"stock": 0, "same": 0}, complete=False, applied="same", restore="undo it")
    experiment.record.long_rounds = 2
    found = experiment_json(describe_experiment(experiment))
    assert found["sides"][0]["metrics"][MEDIAN]["verdict"] == "inconclusive"
    warnings = Warnings(found["warnings"])
    assert "undo it" in warnings["still_applied"]
    assert "experiment_incomplete" in warnings


@pytest.mark.parametrize("rounds", [0, 1, 2])
def test_too_few_rounds_give_no_verdict_and_an_undecided_gate(rounds):
    summary = describe_experiment(make_experiment({"stock": 0, "bad": 1}, rounds=rounds))
    assert summary.exit_code == 4
    assert not any(side["metrics"][MEDIAN]["real"] for side in experiment_json(summary)["sides"])
    assert experiment_json(summary).keys() == answer({"a": 0, "b": 0}, rounds=3)[0].keys()


def test_a_folder_gives_the_same_answer(tmp_path):
    experiment = make_experiment({"stock": 0, "bad": 0.1}, rounds=6, long_rounds=1)
    saved = describe_experiment(save_experiment(experiment, tmp_path))
    assert experiment_json(saved) == experiment_json(describe_experiment(experiment))
