"""Every term that a page explains."""

from collections.abc import Iterable

from framepath.analysis.names import capitalized
from framepath.reports.page import Term
from framepath.results.modes import LATENCY_MODES, MODES

MS_KEY = "1 ms is a thousandth of a second."
GAME_KEY = f"FPS is frames a second, and a 1% low is the FPS over the slowest 1% of frames. {MS_KEY}"
# What stands before a noun, where the same word could be a verb: "6 runs", but not "the game runs".
_COUNTING = ("a", "each", "every", "one", "two", "three", "the", "its", "their", "more", "few", "missing")
_AS_NOUN = "(?:{})".format("|".join([r"(?<=\d )", *(rf"(?<=\b{word} )" for word in _COUNTING)]))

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
    Term(
        "Typical", "The median, or p50: half of the frames were faster, and half were slower.", "typical(ly)?"
    ),
    Term(
        "Average", "The mean. Spikes pull it up, so it is often a little above the typical time.", "averages?"
    ),
    Term(
        "Slowest 1%",
        "As a figure, the time that 99 inputs in 100 stay under. The details call it p99.",
        r"slowest.1%|99 (inputs )?in 100",
    ),
    Term("Spike", "A frame that took much longer than the typical one.", "spikes?"),
    Term(
        "Refresh", "The monitor drawing one picture. At 60 Hz it does so 60 times a second.", "refresh(es)?"
    ),
    Term(
        "Time to the screen",
        "From an input until the system says that its frame is on the monitor. The panel's own delay is not "
        "in it.",
        "(to|reach(ed|es)?) the screen",
    ),
    Term(
        "Discarded",
        "A finished frame that was never shown, because a newer one replaced it before the next refresh. "
        "That is usual when there are more frames than refreshes.",
        "(?<=were )discarded|(?<=\\d )discarded",
    ),
    Term(
        "Step",
        "One part of a frame's way, such as CPU work. The steps add up to the latency.",
        "(?<!clock's )(?<!clear )(?<!as a )steps?(?! to the right)",
    ),
    Term(
        "Backlog",
        "Inputs that had to wait, because the frame before was not finished.",
        "(wake_without_)?backlog|wait(ed|ing)? for the (frame before|last frame)|behind the previous frame",
    ),
    Term(
        "Run queue",
        "Where a thread that is ready to run waits while others hold the CPU.",
        "run.queue(_wait)?|wait(ed|ing)? for a (free )?CPU",
    ),
    Term(
        "Wake-up", "The system waking the program after an input, and any wait for the last frame.", "wake-up"
    ),
    Term("CPU work", "A fixed simulation, in place of a game's logic.", "CPU work"),
    Term("Hand-over", "The pause between the CPU work and the first GPU command.", "hand-over"),
    Term("Driver time", "Sending the frame through the graphics driver until the GPU starts.", "driver time"),
    Term("Queue", "A frame waiting for the GPU to finish earlier ones.", "(?<!run )queue[sd]?"),
    Term(
        "Frames in flight",
        "Frames that have begun, and that the GPU has not finished.",
        "(frames? )?in flight",
    ),
    Term("Frame cap", "A limit on the frame rate, set in the game or the driver.", "(frame )?cap(s|ped)?"),
    Term(
        "Just in time",
        "Starting each frame so that it reaches the GPU as the last one leaves it, as a game's low-latency "
        "option does.",
        "just.in.time",
    ),
    Term("V-Sync", "Holding each frame until the monitor's next refresh, so that it never tears.", "V-Sync"),
    Term(
        "Swap chain",
        "The pictures that take turns in one window of a program. A log lists each one's frames apart.",
        "swap.chains?",
    ),
    Term("GPU work", "The graphics card drawing the frame.", "GPU work"),
    Term("Timer delay", "How much later than planned an input was sent.", "timer delay"),
    Term("Present call", "A program handing its frame to the system, to be shown.", "Present calls?"),
    Term("Interrupt", "A device stopping the CPU's work to be served by its driver.", "interrupts?|DPCs?"),
    Term(
        "PC Score",
        "Speed, latency and steadiness in one number. Higher is better. It is for comparing results, and is "
        "not a grade.",
        "(PC )?scores?",
    ),
    Term(
        "Speed tests",
        "Fixed work for the CPU and the GPU, timed flat out. The details call them Performance.",
        r"[CG]PU tests?|speed tests?",
    ),
    Term("FPS", "Frames a second. Higher is better.", "FPS"),
    Term("1% low, 0.1% low", "The FPS over the slowest 1%, or 0.1%, of the frames.", r"(0\.)?1% lows?"),
    Term("Displayed", "Counting the frames that reached the monitor, and no others.", "displayed"),
    Term("Frame time", "The time from one of the game's frames to the next.", "frame times?"),
    Term("Stutter", "A frame that took several times as long as those around it.", "stutter(s|ed)?"),
    Term(
        "Frame generation", "The GPU making up frames between the game's own.", "frame generation|generated"
    ),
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
        "±",
        "The 95% interval: the true value is very likely within this much of the figure.",
        "±|(?<!display )(?<!frame )(?<!log's )intervals?",
    ),
    Term(
        "Side",
        "One of the settings, or machines, that are compared.",
        "(?<!either )(?<!by )sides?(?! by side)",
    ),
    Term("Reference", "The first side. Every change is measured from it.", "reference"),
    Term(
        "Run", "One whole measurement. Repeating it shows how much is chance.", f"{_AS_NOUN}runs|(?<=1 )run"
    ),
    Term("Study", "A grid of games by settings, with one answer for them all.", "study"),
    Term("Pass", "In a study, one capture of one game with one setting.", f"{_AS_NOUN}pass(es)?"),
    Term(
        "Block",
        "A few seconds of a run. A run takes turns between its kinds of block.",
        f"(?:{_AS_NOUN}|(?<='s ))blocks?",
    ),
    Term("Round", "In an experiment, one short visit to every side, in random order.", f"{_AS_NOUN}rounds?"),
    Term("Visit", "In an experiment, a short measurement of one side.", f"{_AS_NOUN}visits?"),
    Term(
        "Real",
        "Too large and too steady to be chance. It may still be too small to feel.",
        r"real(?= (change|difference|gain|loss|slowdown)|, (but|small))|"
        r"(?:(?<=\bis )|(?<=\bare ))real(?! \w)",
    ),
    Term(
        "Threshold",
        "The smallest change that counts as mattering: 2%, unless you set it.",
        "thresholds?|to matter",
    ),
    Term("Provisional", "From too few runs to rule out chance.", "provisional"),
    Term(
        "Variation",
        "How much runs differ: their standard deviation over their average.",
        "varie[sd](?= by)|variation",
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
BENCHMARK_ONLY = (
    "Input",
    "Latency",
    "Average",
    "Time to the screen",
    "Step",
    "Queue",
    "Backlog",
    *(mode.name for mode in MODES.values()),
)
GAME_GLOSSARY = tuple(term for term in GLOSSARY if term.name not in BENCHMARK_ONLY)
MEANINGS = {term.name: term.meaning for term in GLOSSARY}


def over_time(terms: Iterable[Term]) -> tuple[Term, ...]:
    """In a history, a step is no part of a frame."""
    return (
        *(term for term in terms if term.name != "Step"),
        Term("Point", "In a history, the runs of one label.", f"{_AS_NOUN}points?"),
        Term("Step", "In a history, a change that lasts.", "steps?"),
    )


def modes_key(modes: Iterable[str | None]) -> str:
    """What these modes' names mean, in one sentence."""
    given = set(modes)
    said = [f"{MODES[key].name.lower()} is {MODES[key].gist}" for key in LATENCY_MODES if key in given]
    return f"{capitalized('; '.join(said))}." if said else ""
