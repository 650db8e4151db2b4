"""Any number of named sides: their ranking, the advice on each, and the words."""

import pytest
from msgspec.structs import replace

from framepath import compare, summarize
from framepath.analysis import figures
from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.conclusion import conclude
from framepath.analysis.comparison.of_runs import compare_runs
from framepath.analysis.comparison.result import Contrast, Focus, SideSummary
from framepath.analysis.comparison.threshold import parse_threshold
from framepath.analysis.repeats.sides import load_sides
from framepath.analysis.welch import Estimate
from framepath.reports.verdict.advice import advice_text
from framepath.reports.verdict.headline import headline
from framepath.results.marks import MISSING

from support.odd_results import without_gpu
from support.synthetic import make_result
from support.traces import traced_result

BASELINE = figures.FIGURES["baseline.core_latency.p50"]
ALONE = {"modes": ("baseline",)}


def from_rounds(overruled=None, **sides):
    """Each side is its change and that change's standard error, against 0.5 ms."""

    def contrast(name, delta, error):
        change = Change(BASELINE, 0.5, 0.5 + delta, Estimate(delta, error, 49), overruled)
        return Contrast(SideSummary(name, 50, {}), {BASELINE.key: change})

    return conclude(
        SideSummary("stock", 50, {}),
        [contrast(name, *side) for name, side in sides.items()],
        focus=Focus([BASELINE], [], [], [BASELINE]),
        threshold=parse_threshold("2%"),
        between=lambda _, a, b: Estimate(sides[b][0] - sides[a][0], sides[b][1], 49),
        round_s=1.2,
        unit="round",
    )


@pytest.mark.parametrize(
    ("side", "kind", "text", "exit_code"),
    [
        ((-0.05, 0.002), "keep", "keep it", 0),
        ((0.05, 0.002), "hurts", "it hurts", 3),
        ((0.004, 0.001), "too_small", "real, but too small to matter", 0),
        ((0.009, 0.002), "too_small", "real, but likely too small to matter", 4),
        ((0.001, 0.002), "no_difference", "no difference beyond ±5.1 µs", 0),
        ((0.015, 0.01), "cannot_tell", "can't tell: run for about 4 minutes", 4),
        ((0.001, 0.2), "cannot_tell", "can't tell: too noisy", 4),
    ],
)
def test_each_kind_of_advice(side, kind, text, exit_code):
    comparison = from_rounds(tuned=side)
    advice = comparison.contrasts[0].advice
    assert (advice.kind, advice_text(advice)) == (kind, text)
    assert comparison.exit_code == exit_code


@pytest.mark.parametrize("delta", [0.0, -0.05])
def test_overruled_evidence_gives_no_verdict_either_way(delta):
    comparison = from_rounds("The long visits disagree.", tuned=(delta, 0.001))
    change = comparison.contrasts[0].changes[BASELINE.key]
    assert (change.verdict, change.real, comparison.exit_code) == ("inconclusive", False, 4)
    assert "The long visits disagree." in headline(comparison)
    assert len(comparison.best) == 2


def test_the_correction_covers_all_sides():
    marginal = (0.012, 0.005)
    assert from_rounds(tuned=marginal).contrasts[0].changes[BASELINE.key].verdict == "slower"
    crowd = from_rounds(tuned=marginal, **dict.fromkeys("abcdef", (0.0, 0.005)))
    assert crowd.contrasts[0].changes[BASELINE.key].verdict == "inconclusive"


def test_the_best_are_those_that_cannot_be_told_from_the_first():
    comparison = from_rounds(bad=(0.05, 0.002), near=(-0.048, 0.002), top=(-0.05, 0.002), fair=(-0.02, 0.002))
    assert [rank.side.name for rank in comparison.ranking] == ["top", "near", "fair", "stock", "bad"]
    assert comparison.best == ["top", "near"]
    assert headline(comparison).startswith("top is best, and too close to tell from near. top is 50 ± 5 µs")
    tie = from_rounds(a=(0.001, 0.002), b=(-0.001, 0.002))
    assert headline(tie) == "No side can be told from stock in idle latency."


def test_a_side_that_cannot_be_compared_has_no_place(repeats):
    loaded = {"modes": ("loaded",), "signals": 30}
    other_load = repeats(seed=9, change={"calibration": {"complexity": 900.0}}, **loaded)
    comparison = compare_runs([repeats(**loaded), other_load, repeats(seed=5, **loaded)])
    assert [(rank.side.name, rank.place) for rank in comparison.ranking][-1] == ("B", None)
    assert "B" not in comparison.best


def test_sides_go_by_their_labels_then_their_folders_then_their_letters(folder):
    def runs(label):
        return [make_result(label=label, blocks=1, signals=2)]

    def names(*sources):
        return [side.name for side in load_sides(sources)]

    assert names(folder("x", runs("stock")), folder("y", runs("")), runs("")) == ["stock", "y", "C"]
    assert names(folder("x", runs("pc")), folder("y", runs("pc"))) == ["x", "y"]
    assert names(folder("x", runs("pc")), folder("x", runs("pc"))) == ["pc (A)", "pc (B)"]
    assert len(set(names(runs("pc"), runs("pc"), runs("pc (A)")))) == 3


def test_a_warning_that_all_sides_share_is_given_once(repeats):
    sides = [repeats(seed=10 * i, change={"system": {"on_battery": True}}, **ALONE) for i in range(3)]
    for run in sides[2]:
        run.system = replace(run.system, wine="9.0")
    warnings = compare_runs(sides).warnings
    assert [(each.code, each.about) for each in warnings] == [
        ("on_battery", "Every side"),
        ("wine", "C"),
    ]


def test_hundreds_of_runs_are_no_advice(repeats):
    comparison = compare(
        repeats(run_noise=0.3, **ALONE), repeats(run_noise=0.3, scale={"cpu_processing": 1.01}, **ALONE)
    )
    assert comparison["metrics"][BASELINE.key]["runs_needed"] > 30
    assert "runs a side" not in " ".join(comparison["details"])
    assert "An experiment" in comparison["details"][1]


def test_the_time_to_the_screen_leads_where_it_moved_most_and_is_stated_where_it_did_not(repeats):
    mailbox = repeats(screen=True, **ALONE)
    fifo = repeats(seed=5, screen=True, add_ms={"signal_to_consumer_wake": 2}, **ALONE)
    for frames in (block.tables["frames"] for run in fifo for block in run.blocks):
        frames["screen_time"][frames["screen_time"] != MISSING] += 34_000_000
    comparison = compare(mailbox, fifo)
    assert comparison["headline"].startswith(("B is 36", "B is 35."))
    assert comparison["headline"].endswith("slower than A in idle time to the screen.")
    assert "wake-up" in comparison["details"][0]
    same = compare(mailbox, repeats(seed=5, screen=True, **ALONE))
    assert "time to the screen" in " ".join([same["headline"], *same["details"]])


def test_without_a_gpu_the_cpus_stages_are_judged():
    def runs(seed, added_ms=0.0):
        made = [without_gpu(seed=seed + run) for run in range(3)]
        for result in made:
            result.settings = replace(result.settings, backend="none")
        for block in (block for result in made for block in result.blocks if block.mode == "baseline"):
            for mark in "cpu_end", "submit_start", "submit_end":
                block.tables["frames"][mark] += round(added_ms * 1e6)
        return made

    before, key = runs(0), "baseline.signal_to_submit_start.p50"
    slower = compare(before, runs(5, 0.05))
    assert (slower["primary"], slower["gate"]["exit_code"], slower["stage"]) == ([key], 3, "cpu_processing")
    assert compare(before, runs(5))["gate"]["exit_code"] == 0
    spread = summarize(before)["figures"]
    assert spread[key]["mean_ms"] == pytest.approx(0.261, rel=0.01)
    assert spread["baseline.cpu_processing.p50"]["count"] == 3


@pytest.mark.parametrize("statistic", ["mean", "p90", "p95", "p99.9", "p99_9", "max"])
def test_a_metric_may_be_any_statistic_of_show(statistic, long_run):
    comparison = compare(long_run, long_run, metrics=[f"baseline.core_latency.{statistic}"])
    shown = summarize(long_run)["latency_path"]["baseline"]["core_latency"]
    (key,) = comparison["primary"]
    assert comparison["metrics"][key]["a_ms"] == shown[f"{statistic.replace('.', '_')}_ms"]


@pytest.fixture(scope="module")
def long_run():
    return make_result(blocks=2, signals=2500, **ALONE)


def test_a_culprit_appears_or_goes_only_between_traced_sides(repeats):
    hogged, calm = traced_result(label="hogged"), traced_result(seed=1, label="calm", adjust=None)
    (culprit,) = summarize(hogged)["causes"]["baseline"]["culprits"]
    appeared, went = compare(calm, hogged), compare(hogged, calm)
    assert [(each["change"], each["name"]) for each in appeared["culprits"]] == [
        ("appeared", culprit["name"])
    ]
    assert went["details"][-1] == f"Gone from the causes of calm's spikes: {culprit['name']}."
    assert compare(hogged, traced_result(seed=2))["culprits"] == []
    untraced = compare(hogged, repeats(1, **ALONE))
    assert untraced["culprits"] == []
    assert "traced_on_one_side" in {warning["code"] for warning in untraced["warnings"]}


def test_words_of_a_later_release_crash_nothing(repeats):
    runs = repeats(
        2, signals=20, change={"calibration": {"status": "later"}, "workload": {"backend": "metal"}}
    )
    for run in runs:
        run.blocks[0].mode = "later"
        run.settings = replace(run.settings, modes=(*run.settings.modes, "later"))
    assert compare(*runs)["primary"] == [BASELINE.key, "loaded.core_latency.p50"]
    assert summarize(runs)["runs"] == 2
