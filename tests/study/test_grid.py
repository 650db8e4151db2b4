"""Which logs are passes of one setting. The grid needs only names, facts and rates, so no file is written."""

import random
from itertools import product
from pathlib import Path

import pytest

from framepath.analysis.study.grid import Pass, grid_of
from framepath.results.capture import Capture
from framepath.results.machine import System
from framepath.results.records import Result


def a_pass(name, fps=100.0, application="game.exe", gpu=None, resolution=None):
    capture = Capture(application=application, resolution=resolution)
    return Pass(
        Path("logs", f"{name}.csv"), Result(kind="capture", capture=capture, system=System(gpu=gpu)), fps
    )


def cells(passes, **options):
    grid = grid_of(passes, **options)
    return {f"{cell.game}/{cell.setting}".lstrip("/"): len(cell.passes) for cell in grid.cells}


def expand(pattern):
    """As a shell expands braces."""
    if "{" not in pattern:
        return [pattern]
    before, rest = pattern.split("{", 1)
    choices, after = rest.split("}", 1)
    return [before + choice + tail for choice in choices.split(",") for tail in expand(after)]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("{old,new}/logs/run{1,2,3}", {"old": 3, "new": 3}),
        ("GAME/{high,low}-{1,2,3}", {"high": 3, "low": 3}),
        ("fsr{2,3}", {"fsr2": 1, "fsr3": 1}),
        ("fsr{1,2,3}", {"fsr1": 1, "fsr2": 1, "fsr3": 1}),
        ("fsr{2,3}-{1,2}", {"fsr2": 2, "fsr3": 2}),
        ("cap-{60,120}", {"cap-60": 1, "cap-120": 1}),
        ("cap ({60,120})", {"cap (60)": 1, "cap (120)": 1}),
        ("hags_{0,1}", {"hags_0": 1, "hags_1": 1}),
        ("kernel-6.{1,2,3}", {"kernel-6.1": 1, "kernel-6.2": 1, "kernel-6.3": 1}),
        ("mesa-{24,25}", {"mesa-24": 1, "mesa-25": 1}),
        ("{high,low}/run{1,2};stray", {"high": 2, "low": 2, "stray": 1}),
        ("{high,low}-{1,2,3};medium-1", {"high": 3, "low": 3, "medium": 1}),
        ("High-1;high-2;high_3;low 1;LOW2", {"high": 3, "low": 2}),
        ("RTX 4070{, (2), - Copy};RTX 4080{, (2)}", {"RTX 4070": 3, "RTX 4080": 2}),
        ("{RTX 4070,RTX 4070 (2),RTX 4080}/run{1,2}", {"RTX 4070": 4, "RTX 4080": 2}),
        ("high{,-2,-3};low{,-2}", {"high": 3, "low": 2}),
        ("high-{1,2,3};low-{4,5,6}", {"high": 3, "low": 3}),
        ("high-{0,2,4};low-{1,3,5}", {"high": 3, "low": 3}),
        ("{a,b}/game", {"a": 1, "b": 1}),
        ("{high,low}-{1,2}/log", {"high": 2, "low": 2}),
        ("rig-{1,2}/driver {x,y}", dict.fromkeys(expand("rig-{1,2} driver {x,y}"), 1)),
        ("pass {1,2,3}/{high,low}", {"high": 3, "low": 3}),
        ("{1,2,3}_{high,low}", {"high": 3, "low": 3}),
        ("{1,2}/run{1,2,3}", {"1": 3, "2": 3}),
        ("{high/h,low/l}{1,2,3}", {"high": 3, "low": 3}),
        ("{on,off}/FrameView_game.exe_2026_01_05T1{1,2}0000_Log", {"on": 2, "off": 2}),
        ("test-{1,2}_2026-01-05_1{1,2}-00-00", {"test-1": 2, "test-2": 2}),
        ("{4070,4080}/{high,low}/{1,2}", dict.fromkeys(expand("{4070,4080} {high,low}"), 2)),
    ],
)
def test_names_alone_decide_where_the_rates_agree(names, expected):
    assert cells([a_pass(name) for pattern in names.split(";") for name in expand(pattern)]) == expected


@pytest.mark.parametrize(
    ("name", "rates", "expected"),
    [
        ("on/run-{}", [76.5, 77.1, 60.7, 76.8], [4]),
        ("on/run-{}", [76.5, 60.7, 76.8], [3]),
        ("on/run-{}", [100 * 0.994**run for run in range(20)], [20]),
        ("on/run-{}", [100, 104, 95, 108, 98], [5]),
        ("on/run-{}", [60, 60, 60, 120], [1, 3]),
        ("on/run-{}", [120, 120.2, 144, 144.1], [2, 2]),
        ("mode-{}", [100, 101, 120], [1, 1, 1]),
        ("game_2026-01-05_10-00-0{}", [100, 100, 100, 110], [1, 3]),
    ],
)
def test_rates_part_what_names_would_pool(name, rates, expected):
    grid = grid_of([a_pass(name.format(number), fps) for number, fps in enumerate(rates, 1)])
    assert sorted(len(cell.passes) for cell in grid.cells) == expected
    assert bool(grid.doubts) == (len(expected) > 1)


def test_the_logs_own_facts_name_a_setting_in_every_game():
    gpus = {"a.exe": ["RTX 4070", "RX 7800"], "b.exe": ["RTX 4070"]}
    passes = [
        a_pass(f"CapFrameX-{game}-2026-01-0{day}T1{hour}0000", application=game, gpu=gpu)
        for game, own in gpus.items()
        for (day, gpu), hour in product(enumerate(own, 1), (1, 2))
    ]
    assert cells(passes) == {"a/RTX 4070": 2, "a/RX 7800": 2, "b/RTX 4070": 2}


def test_a_label_pools_logs_of_any_names_unless_they_disagree():
    assert len(cells([a_pass("morning"), a_pass("evening")])) == 2
    assert len(cells([a_pass("morning"), a_pass("evening")], labelled=True)) == 1
    assert len(cells([a_pass("morning"), a_pass("evening", 200)], labelled=True)) == 2


def test_one_games_programs_are_one_game_and_machines_are_settings():
    assert cells(
        [a_pass("dx11", application="bg3_dx11.exe"), a_pass("vk", application="bg3.exe")]
    ).keys() == {"dx11", "vk"}
    passes = [a_pass(name, application=None, gpu=name[:3]) for name in expand("{ann,bob}/{high,low}")]
    assert list(cells(passes)) == expand("{ann,bob} {high,low}")


GAMES = {
    "Far Cry 5": "FarCry5.exe",
    "Far Cry 6": "FarCry6.exe",
    "Half-Life": "hl.exe",
    "doom": "DOOMx64vk.exe",
}
GAMES |= {"The Witcher 3": "witcher3.exe", "Cyberpunk 2077": "Cyberpunk2077.exe"}
SETTINGS = [
    ["high", "very high", "low"],
    ["fsr1", "fsr2", "fsr3"],
    ["FSR 2", "FSR 3", "native"],
    ["cap-60", "cap-120", "uncapped"],
    ["RTX 4070", "RTX 4070 Ti", "RTX 4080"],
    ["1080p", "1440p", "4k"],
    ["dlss quality", "dlss performance", "native"],
]
UNCLEAR_SETTINGS = [["mode-1", "mode-2", "mode-3"], ["1", "2", "3"], ["a", "b", "c"], ["x", "x (2)", "x (3)"]]
LAYOUTS = ["{g}/{s}/{p}", "{s}/{g}/{p}", "{g}-{s}-{p}", "{s}_{g}_{p}", "{g}/{s} {p}", "{s}/logs/{g}-{p}"]
LAYOUTS += ["{g}/{s}/{g}_{s}_{p}", "{p}/{g}/{s}"]
MARKS = ["{}", "run{}", "Pass {}", "0{}", "#{}"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("programs_known", [True, False])
def test_every_layout_gives_the_same_grid_even_with_a_cell_missing(layout, programs_known):
    rng = random.Random(layout)
    for settings in SETTINGS:
        places = list(product(rng.sample(list(GAMES), 3), settings))[rng.randint(0, 1) :]
        mark = rng.choice(MARKS)
        passes = [
            a_pass(
                layout.format(g=g, s=s, p=mark.format(p)), application=GAMES[g] if programs_known else None
            )
            for (g, s), p in product(places, (1, 2, 3))
        ]
        assert cells(passes) == {f"{game}/{setting}": 3 for game, setting in places}


@pytest.mark.parametrize("seed", range(8))
def test_settings_that_differ_by_a_tenth_are_never_pooled(seed):
    rng = random.Random(seed)
    for _ in range(25):
        layout = rng.choice([*LAYOUTS, "{g}/{e}_2026-01-05_10-{n:02}-00", "{e}_2026-01-05_10-{n:02}-00"])
        settings, mark, known = rng.choice(SETTINGS + UNCLEAR_SETTINGS), rng.choice(MARKS), rng.random() < 0.7
        passes, truth = [], []
        for game, (step, setting) in product(rng.sample(list(GAMES), rng.randint(1, 3)), enumerate(settings)):
            count = rng.randint(1, 4)
            for number in range(1, count + 1):
                own = (
                    "" if count == 1 and "/{p}" not in layout and rng.random() < 0.5 else mark.format(number)
                )
                spelled = rng.choice([str, str.upper, str.title, lambda text: text.replace(" ", "_")])(
                    setting
                )
                name = layout.format(g=game, s=spelled, p=own, e=GAMES[game], n=len(passes)).strip("-_/ ")
                fps = 100 * 1.1**step * rng.uniform(0.99, 1.01)
                passes.append(a_pass(name, fps, GAMES[game] if known else None))
                truth.append(step)
        for cell in grid_of(passes).cells:
            assert len({truth[at] for at in cell.passes}) == 1, [str(passes[at].log) for at in cell.passes]
