"""Every term that a page explains."""

from collections.abc import Iterable

from framepath.analysis.names import capitalized
from framepath.reports.page import Term
from framepath.results.modes import LATENCY_MODES, MODES

MS_KEY = "1 ms is a thousandth of a second."
GAME_KEY = f"FPS is frames a second, and a 1% low is the FPS over the slowest 1% of frames. {MS_KEY}"

_TERMS = (
    Term("ms", "A millisecond: a thousandth of a second. A frame at 60 FPS lasts 16.7 ms.", r"\bms\b"),
    Term("µs", "A microsecond: a thousandth of a millisecond.", "µs"),
    Term(
        "Input",
        "A software signal that framepath sends itself, about 100 times a second. It is not a click. "
        "The details call it a signal.",
        r"\binputs?\b(?! latency)",
    ),
    Term(
        "Latency",
        "The time from an input until the GPU has finished its frame. The mouse and the monitor add to it. "
        "The details call it Core Latency. Lower is better.",
        r"(?<!PC )(?<!input )(?<!click )(?<!display )(?<!CPU )\blatency\b",
    ),
    Term("CPU latency", "The part of latency that passes before the GPU is given anything.", "CPU latency"),
    *(
        Term(mode.name, f"{mode.meaning} The details call it {mode.title}.", rf"\b{mode.name}\b")
        for mode in MODES.values()
        if mode.latency
    ),
    Term("Typical", "The median, or p50: half of the frames were faster, and half were slower.", "typical"),
    Term(
        "Average", "The mean. Spikes pull it up, so it is often a little above the typical time.", "average"
    ),
    Term(
        "Slowest 1%",
        "As a figure, the time that 99 inputs in 100 stay under. The details call it p99.",
        r"slowest.1%|99 (inputs )?in 100",
    ),
    Term("Spike", "A frame that took much longer than the typical one.", "spike"),
    Term("Refresh", "The monitor drawing one picture. At 60 Hz it does so 60 times a second.", "refresh"),
    Term(
        "Time to the screen",
        "From an input until the system says that its frame is on the monitor. The panel's own delay is not "
        "in it.",
        "(to|reach(ed|es)?) the screen",
    ),
    Term(
        "Wake-up", "The system waking the program after an input, and any wait for the last frame.", "wake-up"
    ),
    Term("CPU work", "A fixed simulation, in place of a game's logic.", "CPU work"),
    Term("Hand-over", "The pause between the CPU work and the first GPU command.", "hand-over"),
    Term("Driver time", "Sending the frame through the graphics driver until the GPU starts.", "driver time"),
    Term("Queue", "A frame waiting for the GPU to finish earlier ones.", r"\bqueue"),
    Term("Frames in flight", "Frames that have begun, and that the GPU has not finished.", "in flight"),
    Term("GPU work", "The graphics card drawing the frame.", "GPU work"),
    Term("Timer delay", "How much later than planned an input was sent.", "timer delay"),
    Term("Present call", "A program handing its frame to the system, to be shown.", "Present call"),
    Term("Interrupt", "A device stopping the CPU's work to be served by its driver.", "interrupt|DPC"),
    Term(
        "PC Score",
        "Speed, latency and steadiness in one number. Higher is better. It is for comparing results, and is "
        "not a grade.",
        "score",
    ),
    Term(
        "Speed tests",
        "Fixed work for the CPU and the GPU, timed flat out. The details call them Performance.",
        r"[CG]PU test",
    ),
    Term("FPS", "Frames a second. Higher is better.", "FPS"),
    Term("1% low, 0.1% low", "The FPS over the slowest 1%, or 0.1%, of the frames.", "1% low"),
    Term("Displayed", "Counting the frames that reached the monitor, and no others.", "displayed"),
    Term("Frame time", "The time from one of the game's frames to the next.", "frame time"),
    Term("Stutter", "A frame that took several times as long as those around it.", "stutter"),
    Term("Frame generation", "The GPU making up frames between the game's own.", "generat(ion|ed)"),
    Term("PC latency", "From an input to the screen, by the game's own markers.", "PC latency"),
    Term(
        "Input latency", "From a key press or mouse event until its frame is on the screen.", "input latency"
    ),
    Term("Click latency", "From a mouse click until its frame is on the screen.", "click latency"),
    Term(
        "Display latency",
        "From the game handing over a frame until it is on the screen. It is only the last part of the delay "
        "that a player feels.",
        "display latency",
    ),
    Term(
        "±", "The 95% interval: the true value is very likely within this much of the figure.", "±|interval"
    ),
    Term("Side", "One of the settings, or machines, that are compared.", r"\bsides?\b"),
    Term("Reference", "The first side. Every change is measured from it.", "reference"),
    Term("Run", "One whole measurement. Repeating it shows how much is chance.", r"\bruns\b|1 run\b"),
    Term("Block", "A few seconds of a run. A run takes turns between its kinds of block.", r"\bblocks?\b"),
    Term("Round", "In an experiment, one short visit to every side, in random order.", r"\brounds?\b"),
    Term(
        "Real",
        "Too large and too steady to be chance. It may still be too small to feel.",
        r"\breal\b(?! figures)",
    ),
    Term(
        "Threshold",
        "The smallest change that counts as mattering: 2%, unless you set it.",
        "threshold|to matter",
    ),
    Term("Provisional", "From too few runs to rule out chance.", "provisional"),
    Term(
        "Variation",
        "How much runs differ: their standard deviation over their average.",
        "varie[sd]|variation",
    ),
)
CAPTIONS = {
    "Latency": "Latency is from an input to its finished frame.",
    "CPU latency": "CPU latency ends when the GPU is given the frame.",
    **{mode.name: f"{mode.name} is {mode.gist}." for mode in MODES.values() if mode.latency},
    "Slowest 1%": "The slowest 1% begins at the 99th percentile.",
    "1% low, 0.1% low": "A 1% or 0.1% low is the average rate over that share of the slowest frames.",
    "PC latency": "PC latency is from an input to the screen, by the game's markers.",
    "Input latency": "Input latency is from a key or the mouse to the screen.",
    "Click latency": "Click latency is from a click to the screen.",
    "Display latency": "Display latency is from the Present call to the screen.",
}
GLOSSARY = tuple(term._replace(caption=CAPTIONS.get(term.name, "")) for term in _TERMS)
# A game's answer uses these words too, in their everyday sense.
BENCHMARK_ONLY = ("Input", "Latency", "Average", "Time to the screen")
GAME_GLOSSARY = tuple(term for term in GLOSSARY if term.name not in BENCHMARK_ONLY)
MEANINGS = {term.name: term.meaning for term in GLOSSARY}


def modes_key(modes: Iterable[str | None]) -> str:
    """What these modes' names mean, in one sentence."""
    given = set(modes)
    said = [f"{MODES[key].name.lower()} is {MODES[key].gist}" for key in LATENCY_MODES if key in given]
    return f"{capitalized('; '.join(said))}." if said else ""
