"""A reviewer's logs: games by settings, with passes of known frame rates."""

import numpy as np

GAMES = {
    "Cyberpunk 2077": ("Cyberpunk2077.exe", 60),
    "Doom": ("DOOMx64.exe", 140),
    "Far Cry 6": ("fc6.exe", 90),
}
SPEEDS = {"high": 1, "medium": 1.2, "low": 1.5}
PREAMBLE = "//Processor=Ryzen 7 7800X3D\n//GPU=GeForce RTX 4070\n//Resolution=2560x1440\n"
HEADER = "Application,ProcessID,SwapChainAddress,TimeInSeconds,MsBetweenPresents,MsUntilDisplayed,Dropped\n"


def write_pass(path, fps, *, application="game.exe", frames=600, seed=0):
    """Gives the average FPS of what it wrote."""
    rng = np.random.default_rng(seed)
    times_ms = (1000 / fps * rng.normal(1, 0.004) * rng.lognormal(0, 0.05, frames)).round(4)
    rows = zip((times_ms.cumsum() / 1000).tolist(), times_ms.tolist(), strict=True)
    lines = (f"{application},42,0x1,{at_s:.7f},{ms},{1.5 * ms:.4f},0\n" for at_s, ms in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(PREAMBLE + HEADER + "".join(lines), encoding="utf-8")
    return 1000 / times_ms.mean()


def write_study(folder, layout="{game}/{setting}/run{run}.csv", *, without=(), frames=600):
    """Gives the passes' average FPS, by game and setting."""
    rates = {}
    for place, (game, (application, fps)) in enumerate(GAMES.items()):
        for step, (setting, speed) in enumerate(SPEEDS.items()):
            for run in (1, 2, 3) if (game, setting) not in without else ():
                path = folder / layout.format(game=game, setting=setting, run=run)
                own = {"application": application, "frames": frames, "seed": (place, step, run)}
                rates.setdefault((game, setting), []).append(
                    write_pass(path, fps * speed ** (1 - place / 4), **own)
                )
    return rates
