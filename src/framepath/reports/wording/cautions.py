"""Warnings as a person gets them: the gravest first, each once, with no code or key."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from framepath.actions import with_hint
from framepath.analysis.warning import ResultWarning
from framepath.findings.finding import WARNINGS
from framepath.reports.text import printable
from framepath.reports.wording.answer import Caution, Severity
from framepath.reports.wording.names import plain

if TYPE_CHECKING:
    from framepath.analysis.comparison.result import SharedWarning

# Each in order of gravity. A code that is in none of them calls for care, after those that are listed.
UNSOUND = (
    *("wrong_output", "no_game", "applications_differ", "injected", "software_adapter"),
    *("marks_out_of_order", "concurrent_run", "suspended", "wine"),
)
CARE = (
    *("still_applied", "acts_late", "experiment_incomplete"),
    *("incomplete", "ended_early", "no_gpu", "provisional", "gpu_marks_missing", "stall", "late_signals"),
    *("busy_machine", "throttling", "loads_differ", "occluded", "lost_focus", "several_streams"),
)
NOTES = (
    *("runs_disagree", "blocks_disagree", "few_samples", "clock_bracketed", "clock_per_frame"),
    *("clocks_differ", "window_copy", "cross_gpu", "generated_frames", "early_screen_times"),
    *("copies_left_out", "saved_in_parts", "cut_last_row", "hags_presentmon"),
)
ORDER = (*UNSOUND, *CARE, None, *NOTES)
# Drift of less than this share changes nothing that a person would do.
SERIOUS_DRIFT = 0.05

# Where the analysis's own sentence is for a specialist. Each may use the warning's value.
CLOCK = "The GPU's clock could be matched to the CPU's only within {:.3f} ms."
FINDINGS = {
    "blocks_disagree": "The PC's speed drifted during the run, so figures may be off by {:.1%}.",
    "backlog": "{:.0%} of the inputs had to wait for the frame before.",
    "clock_bracketed": CLOCK,
    "clock_per_frame": CLOCK,
    "gpu_marks_missing": "The GPU gave no usable time for {:,.0f} inputs, which are left out.",
    "marks_out_of_order": "The clock gave impossible times for {:,.0f} inputs, which are left out.",
    "few_samples": "The run was too short to judge its slowest frames: {:,.0f} inputs.",
    "few_frames": "There are too few frames for a 1% low: {:,.0f}.",
    "late_signals": "Something stalled the whole PC at times, for up to {:.1f} ms.",
    "stall": "The PC froze for {:,.0f} ms during the run.",
    "busy_machine": "Other programs kept {:.1f} CPU cores busy.",
    "steal_time": "This virtual machine's host took {:.2f} CPU cores away.",
    "loaded_off_target": "The GPU changed speed: the load took it {:.2f} ms at times, not 8.33.",
    "window_copy": "The slowest frames waited {:.2f} ms for a copy to the window.",
    "mailbox_paced": "V-Sync or a frame limit held up {:.0%} of the inputs.",
    "no_gpu": "No GPU was measured, only the CPU's steps.",
    "provisional": "There are too few runs to rule out chance.",
    "loads_differ": "The sides had different loads, so latency under load is not compared.",
    "clocks_differ": "The GPU's clock was less exact in some runs, which adds {:.3f} ms to each ±.",
}
# Empty where the answer's own next step says it.
NEXT_STEPS = {
    "blocks_disagree": "Repeat with --runs 6 to see small changes.",
    "backlog": "That wait counts as wake-up.",
    "clock_bracketed": "A newer driver may do better.",
    "clock_per_frame": "Compare it with other GPUs with care.",
    "provisional": "",
    "no_gpu": "",
    "few_samples": "Run it again without --signals.",
    "late_signals": "Latency misses that; --trace names the cause.",
    "busy_machine": "Close them and run again.",
    "steal_time": "Measure on a real PC.",
    "loads_differ": "Give them one load with --load-from.",
    "clocks_differ": "GPU work and the CPU's steps are unaffected.",
    "hags_presentmon": "framepath's own GPU times are unaffected.",
    "generated_frames": "Average FPS counts the game's own frames, and displayed FPS all.",
    "unlabelled_generation": "Judge smoothness by the displayed lows.",
}
QUOTES_A_COMMAND = ("still_applied",)
CAUSES = {"few_samples": "", "provisional": "One run can't show how much the next would differ."}


def _severity(warning: ResultWarning) -> Severity:
    if warning.code in ("blocks_disagree", "runs_disagree") and (warning.value or 0) >= SERIOUS_DRIFT:
        return Severity.CARE
    if warning.code in UNSOUND:
        return Severity.UNSOUND
    return Severity.NOTE if warning.code in NOTES else Severity.CARE


def caution_of(warning: ResultWarning, about: str = "") -> Caution:
    """`about` says whom it concerns."""
    if warning.code in WARNINGS:
        title, step = replace(warning, about=about).title, with_hint(warning.next_step, warning.action)
        return Caution(
            warning.code, Severity[warning.severity.name], *map(printable, (title, warning.cause, step))
        )
    code, template = warning.code, FINDINGS.get(warning.code)
    fits = template and (warning.value is not None or "{" not in template)
    finding = template.format(warning.value) if template and fits else plain(warning.finding)
    if not about and warning.runs > 1:
        about = f"In {warning.runs} runs"
    return Caution(
        code,
        _severity(warning),
        f"{printable(about)}: {finding}" if about else finding,
        CAUSES.get(code, plain(warning.cause)),
        printable(warning.next_step)
        if code in QUOTES_A_COMMAND
        else NEXT_STEPS.get(code, plain(warning.next_step)),
    )


def gravity(warning: ResultWarning) -> tuple[bool, int, int]:
    """Sorts the gravest first. A setting that was left on the machine comes before any doubt of a figure."""
    return (
        warning.code != "still_applied",
        _severity(warning),
        ORDER.index(warning.code if warning.code in ORDER else None),
    )


def _once(cautions: Iterable[Caution]) -> list[Caution]:
    return list({caution.finding: caution for caution in cautions}.values())


def cautions_of(warnings: Iterable[ResultWarning]) -> list[Caution]:
    return _once(map(caution_of, sorted(warnings, key=gravity)))


def shared_cautions(warnings: Iterable["SharedWarning"]) -> list[Caution]:
    ranked = sorted(warnings, key=lambda shared: gravity(shared.warning))
    return _once(caution_of(shared.warning, shared.about) for shared in ranked)
